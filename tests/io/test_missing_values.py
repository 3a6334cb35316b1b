"""Missing values, and the detection of their codes."""

import numpy as np
import pandas as pd
import pytest

from lsqrepro import InputError, load
from reading import CLEAN, insert_line, make_measurements, make_shops, read_dataset


@pytest.mark.parametrize("missing_text", ["", "NA", "?", "n/a", "NaN", "***"])
@pytest.mark.parametrize("position", [0, 350])
def test_missing_value_drops_row(write_file, missing_text, position):
    data = read_dataset(write_file(insert_line(position, f"1.5,{missing_text},2.5")))
    assert np.array_equal(data.values, CLEAN)
    assert data.rows_dropped == 1
    assert position + 2 not in data.source_rows


@pytest.mark.parametrize("word", ["no data", "-"])
def test_missing_setting_accepts_words(write_file, word):
    data = read_dataset(write_file(insert_line(9, f"1.5,{word} ,2.5")), missing=[word.upper(), -9])
    assert np.array_equal(data.values, CLEAN)
    assert data.rows_dropped == 1


def test_minus_99_among_negatives_is_data():
    rows = pd.DataFrame({"profit": [-99, -60, -20, 5, 30, 44, 80], "y": [3, 1, 4, 1, 5, 9, 2]})
    assert len(read_dataset(rows).values) == 7


@pytest.mark.parametrize("levels", [[-200, 0, 200], [899, 949, 999], [949, 999]])
def test_design_level_is_data(levels):
    rows = make_measurements(0).assign(a=np.resize(levels, 24))
    assert np.array_equal(read_dataset(rows).values, rows)


@pytest.mark.parametrize("code", [-9999, -999, -999.9, -200, -99, 999, 9999, 99999])
@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_code_raises_without_setting(code, dtype):
    rows = make_measurements(0).astype(dtype)
    rows.loc[[3, 8], "a"] = np.dtype(dtype).type(code)
    with pytest.raises(InputError, match=f"'a' holds {code} in 2 of 24 rows.*missing={code} or"):
        read_dataset(rows)
    assert read_dataset(rows, missing=code).rows_dropped == 2
    assert list(load(rows, missing=code).a.isna()) == [i in (3, 8) for i in range(24)]
    assert np.array_equal(read_dataset(rows, missing="none").values, rows)
    assert len(read_dataset(rows, features="b").values) == 24
    assert rows.a.notna().all()


@pytest.mark.parametrize("code", [-9, -9.99, -1, 99])
def test_small_code_among_ages_raises(code):
    rows = make_measurements(0, 60).assign(
        a=np.random.RandomState(0).randint(18, 80, 60).astype(float)
    )
    rows.loc[[3, 8, 20], "a"] = code
    with pytest.raises(InputError, match=f"'a' holds {code} in 3 of 60"):
        read_dataset(rows)


def test_negative_outlier_is_data():
    rows = make_measurements(0)
    rows.loc[3, "a"] = -774
    assert len(read_dataset(rows).values) == 24


def test_error_lists_all_codes():
    random = np.random.RandomState(0)
    gas = [-200] * 90 + [*random.lognormal(5, 1, 10).round()]
    rows = pd.DataFrame({"gas": gas, "smoker": [0, 1, 99, 999] * 25, "y": random.rand(100)})
    with pytest.raises(InputError, match=r"-200 in 90 .*missing=\[-200, 99, 999\]"):
        read_dataset(rows)


@pytest.mark.parametrize("codes", [(-9999, 9999), (-999, -998), (999, 998), (-99, -88)])
def test_unlisted_second_code_raises(codes):
    table = make_shops()
    table.iloc[::10, 0], table.iloc[5::10, 0] = codes
    with pytest.raises(InputError) as error:
        read_dataset(table)
    assert error.value.suggested_settings[0] == ("missing", sorted(codes))
    with pytest.raises(InputError, match=f"{codes[0]} in 12") as error:
        read_dataset(table, missing=codes[1])
    assert error.value.suggested_settings[0] == ("missing", [codes[1], codes[0]])
