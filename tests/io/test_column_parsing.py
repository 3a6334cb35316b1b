"""Parsing of columns that hold text cells."""

import pandas as pd
import pytest

from lsqrepro import InputError, load
from reading import CLEAN, assert_clean, format_csv, insert_line, make_shops, read_dataset


@pytest.mark.parametrize("line", ["1.5,abc,2.5", "1.5,abc,def"])
@pytest.mark.parametrize("position", [0, 7, 350, 400])
def test_text_cell_error_names_row_and_column(write_file, line, position):
    path = write_file(insert_line(position, line))
    with pytest.raises(InputError, match=f"Row {position + 2}, column '温度' holds 'abc'"):
        read_dataset(path)


def test_text_cells_raise_only_in_used_column(write_file):
    for words in (["low"] * 399, [f"<{i}" for i in range(400)], [f"lost {i}" for i in range(150)]):
        path = write_file(format_csv(CLEAN.assign(extra=[*range(400 - len(words)), *words])))
        with pytest.raises(InputError, match="column 'extra'"):
            read_dataset(path, target="price")
        assert_clean(read_dataset(path, target="price", features="area,温度"))


def test_numbers_after_many_text_cells():
    table = pd.concat([CLEAN] * 3).assign(extra=[*map("lost {}".format, range(350)), *range(850)])
    with pytest.raises(InputError, match="Row 1, column 'extra'"):
        read_dataset(table, target="price")


def test_booleans_are_numbers(write_file):
    flags = CLEAN.assign(flag=CLEAN.index % 2 == 0)
    for source in (flags, write_file(format_csv(flags))):
        assert list(load(source).flag[:2]) == [1, 0]


def test_unit_error_raises_only_in_used_column(write_file):
    for cells in (CLEAN.price.map("{} kg".format), ["5%", *CLEAN.price[1:]]):
        path = write_file(format_csv(CLEAN.assign(extra=cells)))
        assert_clean(read_dataset(path, features=["area", "温度"], target="price"))
        with pytest.raises(InputError, match="'extra'"):
            read_dataset(load(path))


@pytest.mark.parametrize("template", ["{} kg/m3", "{} mg/100g", "Rs. {}", "USD {:.0f}", "{} sq ft"])
@pytest.mark.parametrize("step", [0.01, 60])
def test_target_with_unit_raises(template, step):
    y = (make_shops().y // step * step).round(2).map(template.format)
    with pytest.raises(InputError, match="column 'y'"):
        read_dataset(make_shops().assign(y=y))
