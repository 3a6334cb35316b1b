"""Read Weka's ARFF. scipy's reader ignores surplus cells, and rejects strings and non-ASCII."""

import re
from contextlib import suppress
from itertools import takewhile

import pandas as pd

from lsqrepro.errors import InputError
from lsqrepro.io.dialect import detect_encoding, iter_lines
from lsqrepro.io.limits import validate_shape
from lsqrepro.io.raw_table import RawTable, wrap_frame

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)", re.IGNORECASE)
_CELL = re.compile(rf"{_QUOTED}|[^,\s](?:[^,\t]*[^,\s])?")


def read_arff(data: bytes, encoding: str | None, max_columns: float) -> RawTable:
    """Read a dense ARFF file. Its rows are numbered from the first one after @data."""
    lines = map(str.strip, iter_lines(data, encoding or detect_encoding(data)))
    header = takewhile(lambda line: not line.lower().startswith("@data"), lines)
    names = [_unquote_text(match[1]) for line in header if (match := _ATTRIBUTE.match(line))]
    validate_shape(data.count(b"\n"), len(names), max_columns)
    rows = [_CELL.findall(line) for line in lines if line and not line.startswith("%")]
    if not rows or any(row[0].startswith("{") for row in rows if row):
        raise InputError("The ARFF file has no rows under @data, or sparse ones. Save it as CSV.")
    for row_number, row in enumerate(rows, start=1):
        if len(row) != len(names):
            raise InputError(
                f"Row {row_number} under @data has {len(row)} cells, but {len(names)} attributes "
                "are declared. Correct the row, and quote any value that holds a comma."
            )
    columns = [_convert_column(cells) for cells in zip(*rows)]
    return wrap_frame(pd.concat(columns, axis=1).set_axis(names, axis=1))._replace(decimal="point")


def _convert_column(cells: tuple[str, ...]) -> pd.Series:
    with suppress(ValueError):  # the fast path for numbers
        return pd.Series([float("nan" if cell == "?" else cell) for cell in cells])
    return pd.Series(map(_unquote_text, cells))


def _unquote_text(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text[1:-1]) if text[0] in "'\"" else text
