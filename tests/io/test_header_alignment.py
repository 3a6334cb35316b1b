"""Column names in aligned text."""

import numpy as np
import pytest

from reading import CLEAN, assert_clean, read_dataset


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("  Body mass    Height      Age", ["Body mass", "Height", "Age"]),
        ("#      mass    height      age", ["mass", "height", "age"]),
        ("  Body mass                Age", None),
        ("# Measured since 1958", None),
        ("# Three measured columns", None),
    ],
)
def test_names_must_align_with_columns(write_file, header, names):
    rows = "".join(f"{a:11.2f}{b:10.2f}{c:9.2f}\n" for a, b, c in CLEAN.to_numpy())
    data = read_dataset(write_file(f"{header}\n{rows}", "a.txt"))
    assert_clean(data)
    assert data.names == (names or ["1", "2", "3"])
    assert names or "row 1 do not name one column each" in data.notes[0]


@pytest.mark.parametrize("first_complete_row", [20, 200, 350])
@pytest.mark.parametrize("index", [False, True])
def test_last_column_starts_late(write_file, first_complete_row, index):
    table = CLEAN.set_axis(["area", "heat", "price"], axis=1)
    table.loc[: first_complete_row - 1, "price"] = np.nan
    data = read_dataset(write_file(table.to_string(index=index, na_rep=""), "a.txt"))
    assert data.names == list(table)
    assert np.array_equal(data.values, CLEAN[first_complete_row:])
