"""Comments and second tables among the rows."""

import pytest

from lsqrepro import InputError
from reading import assert_clean, insert_line, make_shops, read_dataset


@pytest.mark.parametrize("position", [0, 9, 400])
def test_commented_row_is_removed(write_file, position):
    for line in ("#1.5,2.5,3.5", "# 1.5,2.5,3.5"):
        assert_clean(read_dataset(write_file(insert_line(position, line))))


@pytest.mark.parametrize(
    ("header", "separator_text"),
    [
        ("name,a,b,y", "\nTable 2: another survey\n"),
        ("name,a,b,y", "# run 2\nname,a,b,y\n"),
        ("name,2019,2020,2021", "\nname,2019,2020,2021\n"),
        ("name,2019,2020,2021", "name,2022,2023,2024\n"),
    ],
)
def test_second_table_raises(tmp_path, header, separator_text):
    first, second = (make_shops(seed).to_csv(header=False, lineterminator="\n") for seed in (0, 1))
    (tmp_path / "t.csv").write_text(f"{header}\n{first}{separator_text}{second}")
    with pytest.raises(InputError, match="second table"):
        read_dataset(tmp_path / "t.csv")
