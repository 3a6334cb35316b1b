"""Identifiers, row numbers and empty columns."""

import numpy as np
import pytest

from lsqrepro import InputError
from reading import CLEAN, assert_clean, format_csv, read_dataset


def test_measurement_named_index():
    assert read_dataset(CLEAN.rename(columns={"price": "Index"})).names[-1] == "Index"


@pytest.mark.parametrize(
    "name", ["ID", "userId", "id_student", "Subject", "Case No.", "No.", "编号"]
)
@pytest.mark.parametrize("position", [0, 3])
def test_repeated_identifier_is_used_only_by_name(name, position):
    table = CLEAN.copy()
    table.insert(position, name, np.arange(400) // 8 + 1)
    data = read_dataset(table)
    assert_clean(data)
    assert data.unused_columns[name].nunique() == 50
    assert read_dataset(table, features=[name], target="price").names == [name, "price"]


@pytest.mark.parametrize(
    ("name", "values"),
    [("NO", [3, 8]), ("Number", [3, 8]), ("paid", [3, 8]), ("state_ID", [0, 1]), ("ID", [0.5, 2])],
)
def test_measurement_with_identifier_like_name(name, values):
    assert name in read_dataset(CLEAN.assign(**{name: values * 200}), target="price").names


@pytest.mark.parametrize(("name", "first_code"), [("unit", 11), ("ID", 110_000)])
def test_alphanumeric_codes_are_text(name, first_code):
    codes = [f"{first_code + 37 * i:06}K" for i in range(400)]
    assert_clean(read_dataset(CLEAN.assign(**{name: codes})))


def test_empty_last_column_raises_only_in_workbook(write_file, tmp_path):
    table = CLEAN.assign(cost=np.nan)
    for source in (table, write_file(format_csv(table))):
        assert_clean(read_dataset(source))
    table.to_excel(tmp_path / "a.xlsx", index=False)
    with pytest.raises(InputError, match="'cost' is empty, as formulas are.*target="):
        read_dataset(tmp_path / "a.xlsx")
