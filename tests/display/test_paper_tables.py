from dataclasses import replace

import numpy as np
import pytest

from lsqrepro import fit
from lsqrepro.display import make_paper_table, make_settings_table, make_symbol_table
from lsqrepro.display.paper_tables import make_planes_table


def parse_numbers(cells):
    return np.array([float(cell.replace(",", "")) for cell in cells])


@pytest.mark.parametrize(("offset", "scale"), [(1.7e12, 1e-4), (0, 1e-12), (1.7e9, 1e20)])
def test_tables_keep_their_precision_at_any_offset_and_scale(offset, scale, make_scaled_frame):
    result = fit(make_scaled_frame(offset, scale))
    assert all(make_paper_table(result, 2).cells.groupby("column").centre.nunique() == result.k)
    table = make_symbol_table(result)
    std = table.frame["standard deviation"]
    np.testing.assert_allclose(parse_numbers(table.cells["standard deviation"]), std, rtol=5e-3)
    assert all(abs(parse_numbers(table.cells["mean"]) - table.frame["mean"]) < std / 100)


def test_symbol_table_mean_of_centred_columns_is_zero(make_scaled_frame):
    frame = make_scaled_frame()
    table = make_symbol_table(fit((frame - frame.mean()) / frame.std()))
    assert table.frame["mean"].any()
    assert not parse_numbers(table.cells["mean"]).any()


def test_table_5_difference_of_rounding_noise_is_zero(synthetic_result):
    result = replace(synthetic_result, errors=np.tile([2 + 4.88e-16, 2], (4, 1)))
    assert result.differences.all()
    assert set(make_paper_table(result, 5).cells.difference) == {"0.0000"}


def test_only_the_paper_run_is_captioned_reconstructed(paper_result, synthetic_result):
    assert make_paper_table(paper_result, 3).caption.startswith("Table 3 (reconstructed)")
    for result in (synthetic_result, paper_result.refit(k=3)):
        assert "reconstructed" not in make_paper_table(result, 3).caption


def test_table_2_describes_each_cluster(synthetic_result):
    y = synthetic_result.y[synthetic_result.labels == 1]
    row = make_paper_table(synthetic_result, 2).frame.loc[2].iloc[-1]
    expected = [len(y), y.mean(), y.min(), y.max()]
    assert list(row[["rows", "centre", "lowest", "highest"]]) == pytest.approx(expected)


def test_planes_table_saves_full_precision(synthetic_result):
    frame = make_planes_table(synthetic_result).frame
    assert frame["cluster 3"].tolist() == synthetic_result.cluster_planes[2].tolist()


@pytest.mark.parametrize("path", ["/home/me/mine.csv", r"C:\Users\me\mine.csv"])
def test_settings_table_omits_the_directory(synthetic_result, path):
    result = replace(synthetic_result, settings=replace(synthetic_result.settings, data=path))
    assert make_settings_table(result).cells.value["data"] == "mine.csv"


def test_settings_table_joins_multiple_values(make_scaled_frame):
    values = make_settings_table(fit(make_scaled_frame(), missing=[-999, -1])).cells.value
    assert values["missing"] == "-999.0, -1.0"
    assert values["features"] == "t, x"
