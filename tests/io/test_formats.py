"""Archives, and files whose content does not match their suffix."""

import gzip
import zipfile

import pytest

from lsqrepro import InputError, load
from reading import LABELLED, TEXT, assert_clean, insert_line, read_dataset


def test_gzip_and_zip_archives(write_file, tmp_path):
    assert_clean(read_dataset(write_file(gzip.compress(TEXT.encode()), "a.csv.gz")))
    LABELLED.rename(columns={"温度": "heat"}).to_stata(tmp_path / "a.dta", write_index=False)
    assert_clean(read_dataset(tmp_path / "a.dta"))
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w") as archive:
        archive.write(tmp_path / "a.dta", "data/a.dta")
        archive.writestr("__MACOSX/._a.dta", "")
    assert_clean(read_dataset(path))
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("b.csv", TEXT)
    with pytest.raises(InputError, match="holds 2 files"):
        load(path)


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("<html><table><tr><td>1", "a.xls", "holds HTML"),
        ("s\ta\ty\nA b\t1\t2\nB\t\t3\t4\nC\t5\t6\nD\t7\t9\n", "a.tsv", "Row 3 .* doubled"),
        ("".join(f'"{line}"\n' for line in TEXT.splitlines()), "a.csv", "in a single cell"),
        (insert_line(9, " -   , 2.5 , 3.5 "), "a.csv", "'area' holds a bare dash.*missing='-'"),
        (TEXT, "a.csv.gz", "Cannot read a.csv.gz"),
        (TEXT, "a.dta", "Cannot read a.dta"),
    ],
    ids=range(6),
)
def test_error_names_cause(write_file, content, name, message):
    with pytest.raises(InputError, match=message):
        read_dataset(write_file(content, name))
