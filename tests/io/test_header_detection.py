"""Detection of header rows."""

import pytest

from reading import BODY, TEXT, assert_clean, format_csv, read_dataset


def test_headerless_columns_are_numbered(write_file):
    for content in (BODY, format_csv(header=False, index=True)):
        assert_clean(read_dataset(write_file(content)))
    assert read_dataset(write_file(BODY), target=2).names[:-1] == ["1", "3"]


@pytest.mark.parametrize("header", ["0,1,2", "2019,2020,2021", "2020,2015,2010"])
def test_numeric_header(write_file, header):
    assert_clean(read_dataset(write_file(f"{header}\n{BODY}")))


def test_names_keep_comment_characters(write_file):
    path = write_file(f"# of rooms,% male,price\n{BODY}")
    assert read_dataset(path).names == ["# of rooms", "% male", "price"]
    assert read_dataset(write_file(f"# {TEXT}"), target="area").names[-1] == "# area"
