"""Unpack a file, and pass it to the reader for its suffix."""

import csv
import gzip
import io
import zipfile
import zlib
from pathlib import Path
from typing import IO

import pandas as pd

from lsqrepro.errors import InputError
from lsqrepro.io import limits
from lsqrepro.io.raw_table import RawTable
from lsqrepro.settings import Settings
lazy from lsqrepro.io.arff import read_arff
lazy from lsqrepro.io.binary_formats import read_binary
lazy from lsqrepro.io.delimited import read_delimited
lazy from lsqrepro.io.dialect import detect_dialect
lazy from lsqrepro.io.excel import read_workbook

_WORKBOOK_SUFFIXES = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_BINARY_SUFFIXES = {".dta", ".parquet", ".sav"}
_READ_ERRORS = OSError, EOFError, zlib.error, zipfile.BadZipFile, csv.Error, pd.errors.ParserError
_CHUNK_BYTES = 2**20
_PREVIEW_BYTES = 100 * _CHUNK_BYTES  # of unpacked text, whose shape may already exceed a limit


def read_file(path: Path, settings: Settings, max_columns: float) -> RawTable:
    """Read the cells of a file, which may be in a gzip or zip archive."""
    try:
        name, data = _unpack_file(path, settings, max_columns)
        suffix = Path(name).suffix.lower()
        if not data:
            raise InputError(f"{name} is empty.")
        if suffix in _WORKBOOK_SUFFIXES:
            return read_workbook(data, settings.sheet)
        if settings.sheet:
            raise InputError(f"{name} is not a workbook, so the setting sheet does not apply.")
        if suffix in _BINARY_SUFFIXES:
            return read_binary(name, data, max_columns)
        if suffix == ".arff":
            return read_arff(data, settings.encoding, max_columns)
        return read_delimited(data, path if name == path.name else None, settings, max_columns)
    except UnicodeError as error:
        cause = f"Cannot read {path.name} as text: {error}."
        raise InputError(cause, ("encoding", ...)) from None
    except _READ_ERRORS as error:
        raise InputError(f"Cannot read {path.name}: {str(error).strip()}") from None


def _unpack_file(path: Path, settings: Settings, max_columns: float) -> tuple[str, bytes]:
    """Return the name and content of the file, or of the one file that it archives."""
    _validate_file_size(path.name, path.stat().st_size)
    if path.suffix.lower() == ".gz":
        return path.stem, _read_stream(path.stem, gzip.open(path), settings, max_columns)
    if path.suffix.lower() != ".zip":
        return path.name, path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        members = [
            member
            for member in archive.infolist()
            if not member.is_dir() and not Path(member.filename).name.startswith(".")
        ]
        if len(members) != 1 or members[0].flag_bits & 1:
            content = "an encrypted file" if len(members) == 1 else f"{len(members)} files"
            raise InputError(f"{path.name} holds {content}. Unpack it, and name the table.")
        name = members[0].filename
        _validate_file_size(name, members[0].file_size)
        return name, _read_stream(name, archive.open(members[0]), settings, max_columns)


def _read_stream(
    name: str, stream: IO[bytes] | gzip.GzipFile, settings: Settings, max_columns: float
) -> bytes:
    """Read and close a stream in chunks, since read(limit) would allocate the whole limit."""
    is_delimited = Path(name).suffix.lower() not in {
        *_WORKBOOK_SUFFIXES,
        *_BINARY_SUFFIXES,
        ".arff",
    }
    with stream, io.BytesIO() as buffer:
        while buffer.write(stream.read(_CHUNK_BYTES)):
            _validate_file_size(name, buffer.tell())
            if is_delimited and buffer.tell() == _PREVIEW_BYTES:
                detect_dialect(buffer.getvalue(), settings.encoding, "point", max_columns)
        return buffer.getvalue()


def _validate_file_size(name: str, byte_count: int) -> None:
    is_workbook = Path(name).suffix.lower() in _WORKBOOK_SUFFIXES
    limit = limits.MAX_WORKBOOK_BYTES if is_workbook else limits.MAX_TEXT_BYTES
    limits.validate_size(name, byte_count, limit)
