"""Parsing of delimited text."""

import numpy as np
import pandas as pd
import pytest

from lsqrepro import InputError, load
from reading import BODY, HEADER, TEXT, format_csv, insert_line, read_dataset


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "a.csv", "empty"),
        (HEADER, "a.csv", "no table"),
        (bytes(range(256)) * 9, "a.csv", "not a text file|no table"),
        (TEXT, "a.xlsx", "as a workbook"),
        (insert_line(350, "1,5,2.5,3.5"), "a.csv", "Row 352 has 4 cells"),
        (
            's\ta\ty\nA\t1\t2\n"\t3\t4\nB\t5\t6\n"\t7\t8\nC\t9\t9\n',
            "a.tsv",
            "Row 3 has an unmatched",
        ),
        (f"{HEADER}\n<0.1,<0.1,<0.1\n{BODY}", "a.csv", "Row 2, column 'area'"),
        (insert_line(9, "1.5,max,2.5"), "a.csv", "Row 11, column '温度'"),
        (TEXT.replace(".", ","), "a.csv", "Row 2 has 6 cells"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_malformed_file_raises(write_file, content, name, message):
    with pytest.raises(InputError, match=message):
        read_dataset(write_file(content, name))


def test_floats_round_trip(write_file):
    exact = pd.DataFrame(np.random.RandomState(0).normal(size=(500, 2)), columns=["x", "y"])
    assert np.array_equal(load(write_file(format_csv(exact))), exact)
