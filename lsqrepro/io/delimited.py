"""Split a delimited text file into cells, with pandas' C parser."""

import io
import warnings
from pathlib import Path

import pandas as pd

from lsqrepro.errors import InputError
from lsqrepro.io.dialect import (
    DOUBLE_SPACE,
    SEPARATOR_PATTERNS,
    WHITESPACE,
    Dialect,
    convert_to_tabs,
    detect_dialect,
    iter_lines,
    split_lines,
)
from lsqrepro.io.number_parsing import infer_cell_type, is_comment
from lsqrepro.io.raw_table import RawTable, join_header
from lsqrepro.settings import Settings

_MAX_INSPECTED_ROWS = 20


def read_delimited(
    data: bytes, path: Path | None, settings: Settings, max_columns: float
) -> RawTable:
    """Detect the dialect of `data`, and parse it. From its `path`, pandas uses several cores."""
    dialect = detect_dialect(data, settings.encoding, settings.decimal, max_columns)
    try:
        body = _parse_body(data, path, dialect, dialect.max_cell_count)
    except pd.errors.ParserError:  # a longer row further down, most often a footnote
        rows = split_lines(iter_lines(data, dialect.encoding), dialect.separator)
        body = _parse_body(data, path, dialect, max(map(len, rows)))
    body.index += dialect.first_data_index + 1

    if b'"' in data:
        _validate_quotes(body, dialect.separator)
    _validate_row_lengths(body, dialect.column_count)
    body = body.iloc[:, : dialect.column_count]
    if dialect.separator in (WHITESPACE, DOUBLE_SPACE):
        body = _mask_short_rows(body)
    table = join_header(dialect.header_rows, body)
    return table._replace(notes=dialect.notes + table.notes, decimal=dialect.decimal)


def _parse_body(data: bytes, path: Path | None, dialect: Dialect, cell_count: int) -> pd.DataFrame:
    source: Path | io.IOBase = path or io.BytesIO(data)
    separator = dialect.separator
    if separator in SEPARATOR_PATTERNS:
        lines = convert_to_tabs(iter_lines(data, dialect.encoding), separator)
        source = io.StringIO("\n".join(lines))
        separator = "\t"
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        return pd.read_csv(
            source,
            compression=None,
            sep=separator.replace(WHITESPACE, r"\s+"),
            encoding=dialect.encoding,
            header=None,
            names=range(cell_count),
            skiprows=dialect.first_data_index,
            skip_blank_lines=False,
            skipinitialspace=dialect.skip_initial_space,  # only where needed, as it is slower
            keep_default_na=False,
            na_values=[""],
            decimal="," if dialect.decimal == "comma" else ".",
        )


def _validate_quotes(body: pd.DataFrame, separator: str) -> None:
    """Reject a quoted cell that spans rows of data."""
    for _, column in body.select_dtypes(exclude="number").items():
        for row_number, cell in zip(body.index, column.to_numpy(dtype=object)):
            fields = cell.split(separator) if isinstance(cell, str) and "\n" in cell else []
            if len(fields) >= body.shape[1] and "number" in map(infer_cell_type, fields):
                raise InputError(
                    f'Row {row_number} has an unmatched ", which quotes the rows below it. '
                    "Remove that character, or save the table as a workbook."
                )


def _validate_row_lengths(body: pd.DataFrame, column_count: int) -> None:
    """Reject a row of data that has numbers beyond the last column."""
    long_rows = body[body.iloc[:, column_count:].notna().any(axis=1)]
    long_rows = long_rows[~long_rows[0].map(is_comment).astype(bool)]
    for row_number, row in long_rows.head(_MAX_INSPECTED_ROWS).iterrows():
        types = [infer_cell_type(cell) for cell in row]
        if "number" in types[column_count:] and types.count("number") > column_count / 2:
            advice = "If a number or a label holds the separator, put it in quotes."
            if row.count() <= column_count:
                advice = "A tab or other separator is doubled there. Remove the extra one."
            raise InputError(
                f"Row {row_number} has {row.last_valid_index() + 1} cells, but the table has "
                f"{column_count} columns. {advice}"
            )


def _mask_short_rows(body: pd.DataFrame) -> pd.DataFrame:
    """Mark all numbers of a short row as missing: whitespace does not show which cell is empty."""
    is_short = body.iloc[:, -1].isna() & body.iloc[:, 0].notna()
    if is_short.any():
        body = body.astype(object)
        body[is_short] = body[is_short].map(
            lambda cell: cell if infer_cell_type(cell) == "text" else "NA"
        )
    return body
