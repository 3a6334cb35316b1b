"""Detect a text file's encoding, separators and header from its first lines."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import dropwhile, islice, zip_longest
from typing import NamedTuple

import chardet

from lsqrepro.errors import InputError
from lsqrepro.io import limits
from lsqrepro.io.header_alignment import align_headers
from lsqrepro.io.header_detection import Rows, find_header, make_no_table_error
from lsqrepro.io.number_parsing import (
    SAMPLE_SIZE,
    infer_cell_type,
    infer_decimal,
    validate_unambiguous,
)

WHITESPACE = " "
DOUBLE_SPACE = "  "  # lets names and labels hold single spaces
# pandas' C parser takes one ASCII character, so these patterns are replaced by tabs.
SEPARATOR_PATTERNS = {DOUBLE_SPACE: r"\s{2,}|\t", "，": "，"}
_SEPARATORS = ("\t", ";", "|", ",", WHITESPACE, DOUBLE_SPACE, "，", ":")
_UNICODE_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
_WINDOWS_ENCODINGS = ("cp1252", "gb18030", "big5hkscs", "cp932", "cp949")


class Dialect(NamedTuple):
    encoding: str
    separator: str
    decimal: str | None
    skip_initial_space: bool
    header_rows: Rows
    first_data_index: int  # of the line, from 0
    column_count: int
    max_cell_count: int  # in the first rows of data
    notes: list[str]


class _SeparatorScore(NamedTuple):
    """How well a separator splits the first lines into a table."""

    digit_count: int = 0  # the characters that become numbers
    has_header: bool = False
    is_rectangular: bool = False


def detect_dialect(
    data: bytes, encoding: str | None, decimal: str | None, max_columns: float
) -> Dialect:
    """Detect how a file is written, and validate its shape. `encoding` and `decimal` override."""
    notes = []
    if encoding is None:
        encoding = detect_encoding(data)
        if encoding in _WINDOWS_ENCODINGS:
            notes.append(f"Read as {encoding}. If names look wrong, use the setting encoding.")
    lines = list(islice(iter_lines(data, encoding), SAMPLE_SIZE))
    separator = _detect_separator(lines)
    is_spaced = separator in (WHITESPACE, DOUBLE_SPACE)
    rows = list(split_lines(lines, separator))

    if not (header := find_header(rows, 2) or find_header(rows, 1)):
        raise make_no_table_error(rows, "the file")
    text_rows, start = header
    types_above = [infer_cell_type(cell) for cell in rows[start - 1]] if start else []
    if not (text_rows or is_spaced) and len(types_above) > 1 and set(types_above) == {"text"}:
        text_rows = [rows[start - 1]]  # far too few names, so the numbers hold the separator
    header_rows, column_count = align_headers(text_rows, rows, start, lines if is_spaced else [])
    # Counting lines takes a tenth of the parse time, and a row such as "1,2" takes four bytes.
    if len(data) > min(4 * limits.MAX_ROWS, limits.MAX_CELLS) or column_count > max_columns:
        line_count = data.count(b"\n") or data.count(b"\r")
        limits.validate_shape(line_count - SAMPLE_SIZE, column_count, max_columns)  # less titles
    if text_rows and not header_rows:
        row_number = rows.index(list(text_rows[-1])) + 1
        notes.insert(0, f"The words of row {row_number} do not name one column each.")

    decimal = decimal or infer_decimal(cell for row in rows[start:] for cell in row)
    if decimal is None and separator in ";\t":
        data_lines = islice(iter_lines(data, encoding), start, None)
        decimal = _search_decimal(data_lines, rows[start:], separator)
    return Dialect(
        encoding,
        separator,
        decimal,
        skip_initial_space=any(f"{separator} " in line or line[0] == " " for line in lines),
        header_rows=header_rows,
        first_data_index=start,
        column_count=column_count,
        max_cell_count=max(map(len, rows[start:])),
        notes=notes,
    )


def detect_encoding(data: bytes) -> str:
    """Detect the encoding from the non-ASCII lines, since digits would outweigh a few letters."""
    lines = () if data.isascii() else (line for line in io.BytesIO(data) if not line.isascii())
    # UTF-16 cannot be split into lines as bytes.
    sample = data[:4096] if b"\0" in data[:100] else b"".join(islice(lines, SAMPLE_SIZE))
    candidates = _UNICODE_ENCODINGS + _WINDOWS_ENCODINGS
    encoding = chardet.detect(sample, include_encodings=candidates, compat_names=False)["encoding"]
    if encoding is None:
        raise InputError("This is not a text file. Save it as CSV, xlsx, xls or ods.")
    return encoding


def iter_lines(data: bytes, encoding: str) -> Iterator[str]:
    """Decode `data` one line at a time."""
    return io.TextIOWrapper(io.BytesIO(data), encoding)


def convert_to_tabs(lines: Iterable[str], separator: str) -> Iterator[str]:
    """Replace a separator of SEPARATOR_PATTERNS by tabs."""
    return (re.sub(SEPARATOR_PATTERNS[separator], "\t", line.strip()) for line in lines)


def split_lines(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    """Split each line into cells."""
    if separator in SEPARATOR_PATTERNS:
        return split_lines(convert_to_tabs(lines, separator), "\t")
    if separator == WHITESPACE:
        lines = (" ".join(line.split()) for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _detect_separator(lines: list[str]) -> str:
    candidates = [separator for separator in _SEPARATORS if separator in "".join(lines)] or [","]
    scores = {separator: _score_rows(split_lines(lines, separator)) for separator in candidates}
    # A colon is the last resort, since it also splits a time of day into numbers.
    best = max(
        scores, key=lambda key: (key != ":" and scores[key].digit_count > 0, scores[key][:2])
    )
    if best != WHITESPACE:
        return best
    # Whitespace finds more digits by splitting "site 1", so a well-formed table takes precedence.
    for separator, (_, has_header, is_rectangular) in scores.items():
        adds_header = has_header and not scores[WHITESPACE].has_header
        if separator == DOUBLE_SPACE:  # a long number may leave only one space
            is_well_formed = adds_header and is_rectangular
        else:  # with no header, a comma may be the decimal separator
            is_well_formed = adds_header or is_rectangular and (has_header or separator in "\t;|")
        if is_well_formed and separator not in (WHITESPACE, ":"):
            return separator
    return WHITESPACE


def _score_rows(cell_rows: Iterable[list[str]]) -> _SeparatorScore:
    rows = [
        (len(row), [cell for cell in row if infer_cell_type(cell) == "number"]) for row in cell_rows
    ]
    widths = Counter(width for width, numbers in rows if len(numbers) >= 2)
    if not widths:
        return _SeparatorScore()
    modal_width, modal_count = widths.most_common(1)[0]
    full_rows = [numbers for width, numbers in rows if width == modal_width]
    # A comma at either end is a separator beside a space, not a decimal separator.
    digits = "".join(cell.strip(",") for row in full_rows if len(row) >= 2 for cell in row)
    rows_below_titles = dropwhile(lambda row: row[0] != modal_width, rows)
    has_one_width = all(width == modal_width for width, numbers in rows_below_titles if numbers)
    return _SeparatorScore(
        digit_count=len(digits.replace(" ", "")),
        has_header=not all(full_rows),
        is_rectangular=has_one_width and modal_count > len(rows) / 2,
    )


def _search_decimal(lines: Iterable[str], first_rows: Rows, separator: str) -> str | None:
    """Search the whole file, in which a thousand written as 1.000 may first occur far down."""
    pattern = re.compile(rf"(^|{separator})[ \"-]*\d+[.,]\d+[ \"]*({separator}|$)")
    rows = list(split_lines(islice(filter(pattern.search, lines), SAMPLE_SIZE), separator))
    if decimal := infer_decimal(cell for row in rows for cell in row):
        return decimal
    for number, column in enumerate(zip_longest(*first_rows, *rows, fillvalue=""), start=1):
        # With tabs, three decimals in every cell is an ordinary fixed format.
        if separator == ";" or any(cell.isdigit() for cell in column):
            validate_unambiguous(column, f"column {number}", ".,")
    return None
