"""Weka's ARFF files."""

import numpy as np
import pytest

from lsqrepro import InputError, load

ARFF_HEADER = """% a comment
@RELATION shops
@attribute 'shop name' string
@attribute city{Zürich, 北京}
@attribute "floor area" real
@attribute y numeric
@data
"""


def test_strings_quotes_and_missing_values(write_file):
    body = "'Al\\'s, Inc.',Zürich,1.5,2\n% note\n\n\"B\" , 北京 , ? , 3\nC\t北京\t2.125\t5,\n"
    table = load(write_file(ARFF_HEADER + body, "a.arff"))
    assert table["shop name"].tolist() == ["Al's, Inc.", "B", "C"]
    assert table.city.tolist() == ["Zürich", "北京", "北京"]
    np.testing.assert_array_equal(table[["floor area", "y"]], [[1.5, 2], [np.nan, 3], [2.125, 5]])


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("A,北京,1,2\nB,北京,1,5,2\n", "Row 2 under @data has 5 cells"),
        ("A,北京,1,2\nB,北京,,2\n", "Row 2 under @data has 3 cells"),
        (",,,\n", "Row 1 under @data has 0 cells"),
        ("A,北京,1,2\n{0 A, 1 北京, 2 1, 3 2}\n", "sparse"),
        ("", "no rows"),
    ],
)
def test_malformed_data_raises(write_file, body, message):
    with pytest.raises(InputError, match=message):
        load(write_file(ARFF_HEADER + body, "a.arff"))
