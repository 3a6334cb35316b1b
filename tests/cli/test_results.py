"""results.json, rows.csv and the tables of a run on the paper's data."""

import json

import numpy as np
import pandas as pd
import pytest

from cli.command_helpers import call_main, read_results
from lsqrepro.cli.results import write_results
from lsqrepro.settings import Settings


@pytest.fixture(scope="module")
def run_directory(tmp_path_factory, paper_result):
    directory = tmp_path_factory.mktemp("results")
    write_results(paper_result, Settings(), directory)
    return directory


def read_table(run_directory, name, **options):
    return pd.read_csv(run_directory / "tables" / f"{name}.csv", **options)


def test_figure_1_is_written_in_three_formats(run_directory):
    headers = {path.name: path.read_bytes()[:4] for path in run_directory.glob("figures/*")}
    expected = {"figure-1.png": b"\x89PNG", "figure-1.svg": b"<?xm", "figure-1.pdf": b"%PDF"}
    assert headers == expected


def test_planes_have_full_precision(run_directory):
    results = read_results(run_directory)
    planes = read_table(run_directory, "planes", index_col=0, dtype=str).map(float)
    expected = [results["pooled"], *results["cluster_planes"], results["weighted"]]
    assert planes.T.to_numpy().tolist() == expected


def test_published_values_have_full_precision(run_directory):
    expected = json.loads(call_main("fit", "--json"))["claims"]
    table = read_table(run_directory, "printed-values", dtype=str)
    assert list(table.computed) == [str(value["computed"]) for value in expected]
    assert list(table.status) == [value["verdict"] for value in expected]


def test_numbered_tables_match_results_json(run_directory, ccpp_table):
    results = read_results(run_directory)
    tables = {n: read_table(run_directory, f"table-{n}", index_col=0) for n in range(1, 7)}
    centroids = ccpp_table.groupby(
        pd.read_csv(run_directory / "rows.csv").cluster.to_numpy()
    ).mean()
    assert tables[1].loc[2, "plane 3"] == "E(2, 3)"
    np.testing.assert_allclose(tables[2].centre, centroids.to_numpy().ravel())
    np.testing.assert_allclose(tables[3], results["cross_errors"])
    np.testing.assert_allclose(tables[4].to_numpy().ravel(), results["weights"])
    np.testing.assert_allclose(tables[5].iloc[:, 0], results["pooled_errors"])
    np.testing.assert_allclose(tables[5].iloc[:, 1], results["weighted_errors"])
    class_sizes = tables[6]["rows, by cluster"].to_dict()
    assert class_sizes == {"weighted": 5023, "tie": 1740, "pooled": 2805}


def test_rows_csv_classes_follow_from_residuals(run_directory, ccpp_table):
    results = read_results(run_directory)
    rows = pd.read_csv(run_directory / "rows.csv")
    assert list(rows) == ["row", "cluster", "class", "row_class"]
    assert list(rows.row) == list(range(2, len(ccpp_table) + 2))
    design = np.column_stack([np.ones(len(ccpp_table)), ccpp_table[results["features"]]])
    y = ccpp_table.PE.to_numpy()
    squared_errors = pd.DataFrame(
        {model: (y - design @ results[model]) ** 2 for model in ("pooled", "weighted")}
    )
    cluster_mse = squared_errors.groupby(rows.cluster).transform("mean")
    for column, errors in {"class": cluster_mse**0.5, "row_class": squared_errors**0.5}.items():
        difference = errors.pooled - errors.weighted
        expected = np.select([difference > 0.1, difference < -0.1], ["weighted", "pooled"], "tie")
        assert list(rows[column]) == list(expected)
