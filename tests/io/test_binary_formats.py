"""Stata, SPSS and Parquet files."""

import subprocess
import sys
import zipfile

import numpy as np
import pyreadstat
import pytest

from reading import CLEAN, TEXT, assert_clean, read_dataset

SURVEY = CLEAN.rename(columns={"温度": "heat"}).assign(rating=np.resize([1, 2, 3, 4], 400))
VALUE_LABELS = {"rating": {1: "poor", 2: "other", 3: "other"}}


@pytest.mark.parametrize("suffix", ["dta", "sav"])
@pytest.mark.parametrize("in_archive", [False, True])
def test_value_labels_do_not_replace_numbers(tmp_path, suffix, in_archive):
    path = tmp_path / f"a.{suffix}"
    writer = pyreadstat.write_sav if suffix == "sav" else pyreadstat.write_dta
    writer(SURVEY, path, variable_value_labels=VALUE_LABELS)
    if in_archive:
        with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
            archive.write(path, path.name)
        path = tmp_path / "a.zip"
    data = read_dataset(path)
    assert np.array_equal(data.values, SURVEY)
    assert data.notes == ["Read as the stored numbers, and not their value labels: rating."]


@pytest.mark.parametrize("index", ["area", ["area", "温度"]])
def test_parquet_index_becomes_first_columns(tmp_path, index):
    CLEAN.set_index(index).to_parquet(tmp_path / "a.parquet")
    data = read_dataset(tmp_path / "a.parquet")
    assert_clean(data)
    assert data.names == list(CLEAN)


@pytest.mark.parametrize("index", [range(400), np.random.RandomState(0).permutation(400)])
def test_parquet_unnamed_index_is_not_fitted(tmp_path, index):
    CLEAN.set_axis(index).to_parquet(tmp_path / "a.parquet")
    assert_clean(read_dataset(tmp_path / "a.parquet"))


def test_missing_library_is_named(write_file):
    script = """
import sys
sys.modules.update(pyarrow=None, pyreadstat=None)
import lsqrepro
for path in sys.argv[1:]:
    try:
        lsqrepro.load(path)
    except lsqrepro.InputError as error:
        print(error)
"""
    paths = [write_file(TEXT, name) for name in ("a.parquet", "a.sav")]
    output = subprocess.check_output([sys.executable, "-c", script, *paths], text=True)
    assert "pip install pyarrow" in output
    assert "pip install pyreadstat" in output
