"""Oversized input is rejected before it is parsed."""

import gzip
import zipfile

import numpy as np
import pandas as pd
import pytest

from lsqrepro import InputError, load
from lsqrepro.io import formats, limits
from reading import CLEAN, TEXT, assert_clean, format_csv, read_dataset


@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_CELLS", "MAX_TEXT_BYTES"])
def test_text_limits_precede_parsing(write_file, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 50)
    monkeypatch.delattr(pd, "read_csv")
    with pytest.raises(InputError, match="the limit is"):
        load(write_file(TEXT))


def test_wide_file_is_rejected_before_parsing_unless_features_are_named(write_file, monkeypatch):
    rows = np.random.RandomState(0).randint(9, size=(310, 202))
    path = write_file(
        gzip.compress(format_csv(pd.DataFrame(rows).add_prefix("x")).encode()), "a.csv.gz"
    )
    monkeypatch.setattr(limits, "_LARGE_TABLE_CELLS", 1000)
    monkeypatch.setattr("lsqrepro.io.dialect.SAMPLE_SIZE", 10)  # for speed
    assert load(path).shape == rows.shape
    assert read_dataset(path, features=["x0"]).names == ["x0", "x201"]
    monkeypatch.delattr(pd, "read_csv")
    with pytest.raises(InputError, match="202 columns; the limit is 200 features"):
        read_dataset(path)


def test_parquet_rows_are_counted_from_metadata(tmp_path, monkeypatch):
    CLEAN.to_parquet(tmp_path / "a.parquet")
    monkeypatch.setattr(limits, "MAX_ROWS", 50)
    monkeypatch.delattr("pyarrow.parquet.ParquetFile.read")
    with pytest.raises(InputError, match="400 rows or more"):
        load(tmp_path / "a.parquet")


def test_workbook_size_is_checked_before_unpacking(tmp_path, monkeypatch):
    CLEAN.to_excel(path := tmp_path / "a.xlsx")
    monkeypatch.setattr(limits, "MAX_UNPACKED_WORKBOOK_BYTES", 2 * path.stat().st_size)
    monkeypatch.delattr(zipfile.ZipFile, "open")
    with pytest.raises(InputError, match="unpacked workbook is too large"):
        load(path)


def test_gzip_size_is_checked_while_unpacking(write_file, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TEXT_BYTES", len(TEXT) - 1)
    with pytest.raises(InputError, match="a.csv is too large"):
        load(write_file(gzip.compress(TEXT.encode()), "a.csv.gz"))


def test_small_gzip_does_not_allocate_limit(write_file, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TEXT_BYTES", 2**60)
    assert_clean(read_dataset(write_file(gzip.compress(TEXT.encode()), "a.csv.gz")))


def test_memory_error_becomes_input_error(write_file, monkeypatch):
    monkeypatch.setattr(pd, "read_csv", lambda *args, **kwargs: np.empty(2**58))
    with pytest.raises(InputError, match="not enough memory to read table.csv"):
        load(write_file(TEXT))


def test_wide_gzip_is_rejected_before_it_is_unpacked(write_file, monkeypatch):
    line = ",".join(["1.5"] * 300) + "\n"
    truncated_archive = gzip.compress(line.encode() * 2000)[:-20]
    monkeypatch.setattr("lsqrepro.io.dialect.SAMPLE_SIZE", 10)  # for speed
    monkeypatch.setattr(formats, "_PREVIEW_BYTES", formats._CHUNK_BYTES)
    monkeypatch.setattr(limits, "_LARGE_TABLE_CELLS", 1000)
    with pytest.raises(InputError, match="300 columns"):
        read_dataset(write_file(truncated_archive, "a.csv.gz"))
