"""Parsing of single cells."""

import pytest

from lsqrepro.io.number_parsing import parse_number
from reading import CLEAN, format_csv, read_dataset


@pytest.mark.parametrize(
    ("cell", "decimal", "expected"),
    [
        ("5%", "point", 0.05),
        ("0,7 %", "comma", 0.007),
        ("(1.1%)", "point", -0.011),
        ("1e2％", "point", 1),
        ("$5", "point", 5),
    ],
)
def test_percentage_is_fraction(cell, decimal, expected):
    assert parse_number(cell, decimal) == expected


def test_percentages_agree_in_text_and_workbook(write_file, tmp_path):
    table = CLEAN[:40].assign(area=(CLEAN.area / 100).round(4))
    table.to_excel(tmp_path / "a.xlsx", index=False)
    path = write_file(format_csv(table.assign(area=table.area.map("{:.2%}".format))))
    assert read_dataset(path).sha256 == read_dataset(tmp_path / "a.xlsx").sha256
