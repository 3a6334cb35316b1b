"""Find the header and the first row of data among the first rows of a sheet or text file."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from lsqrepro.errors import InputError
from lsqrepro.io.number_parsing import (
    SAMPLE_SIZE,
    infer_cell_type,
    is_comment,
    normalize_text,
    parse_number,
)

type Rows = Sequence[Sequence[Any]]

YEARS = frozenset(range(1800, 2101))  # common as column names
_CENSORED_VALUE = re.compile(r"[<>] ?[\d.,]+|n\.d\.|err")
_JOINED_NUMBERS = re.compile(r'\d"*[,;\t|] ?"*-?\d')
_MAX_NUMERIC_TITLE_ROWS = 2  # more rows of numbers above the header are another table


def find_header(rows: Rows, min_columns: int) -> tuple[Rows, int] | None:
    """Return the header rows and the first data row's index, if `min_columns` hold numbers."""
    types = [[infer_cell_type(cell) for cell in row] for row in rows]
    numeric_rows = [row for row in types if row.count("number") >= min_columns]
    number_counts = Counter(
        j for row in numeric_rows for j, cell in enumerate(row) if cell == "number"
    )
    numeric_columns = sorted(
        j for j, count in number_counts.items() if count > len(numeric_rows) / 2
    )
    type_counts = [Counter(row[j] for j in numeric_columns if j < len(row)) for row in types]
    majority = len(numeric_columns) / 2
    clean_indices = [
        i
        for i, counts in enumerate(type_counts)
        if counts["number"] > majority and not counts["text"]
    ]
    if len(numeric_columns) < min_columns or not clean_indices:
        return None

    start = clean_indices[0]
    # Rows of data with missing values or stray text may precede the first clean row.
    while start and _may_be_data(rows[start - 1], type_counts[start - 1]):
        start -= 1
    headers: list[Sequence[Any]] = []
    partial_headers = []  # units or subheadings under some of the names
    for i in reversed(range(start)):
        if type_counts[i]["text"] + sum(map(_is_year, rows[i])) > majority:
            headers.insert(0, rows[i])
        elif headers:
            break
        elif type_counts[i]["text"]:
            partial_headers.append(rows[i])
    headers += reversed(partial_headers) if headers else []
    # Below the names, a row that holds a measurement is data, however much text it also has.
    while len(headers) > 1 and headers[-1] is rows[start - 1] and _has_measurement(headers[-1]):
        del headers[-1]
        start -= 1

    types_above = [types[i] for i in range(start) if rows[i] and not is_comment(rows[i][0])]
    numeric_title_count = sum(row.count("number") > row.count("text") + 1 for row in types_above)
    if numeric_title_count > _MAX_NUMERIC_TITLE_ROWS:
        raise make_second_table_error(start)
    while not any(str(cell).strip("-: \t") for cell in rows[start]):  # blank, or a ruled line
        start += 1
    if _is_numeric_header(rows[start:], numeric_columns, has_names=bool(headers)):
        return [*headers, rows[start]], start + 1
    return headers, start


def make_second_table_error(row_number: int) -> InputError:
    """Make the error for a second table that starts at `row_number`."""
    advice = "Keep one table in the file, or join the two under one header."
    return InputError(f"A second table seems to start at row {row_number}. {advice}")


def make_no_table_error(rows: Rows, location: str) -> InputError:
    """Make the error for `rows` that hold no table of numbers."""
    filled_rows = [cells for row in rows[:SAMPLE_SIZE] if (cells := [x for x in row if x != ""])]
    unsplit_rows = [
        row for row in filled_rows if len(row) == 1 and _JOINED_NUMBERS.search(str(row[0]))
    ]
    if len(unsplit_rows) > len(filled_rows) / 2:
        return InputError(
            f"Each row of {location} is in a single cell. Remove the quotation marks "
            "around the rows, or split them with a spreadsheet's Text to Columns."
        )
    return InputError(f"Found no table of numbers in the first {SAMPLE_SIZE} rows of {location}.")


def _may_be_data(row: Sequence[Any], type_counts: Counter[str]) -> bool:
    text_count = type_counts["text"]
    return not text_count or type_counts["number"] - sum(map(_is_year, row)) >= text_count


def _is_year(cell: Any) -> bool:
    return parse_number(cell, "point") in YEARS


def _has_measurement(row: Sequence[Any]) -> bool:
    # In a row of units, 1 marks a dimensionless quantity.
    return any(
        _CENSORED_VALUE.fullmatch(normalize_text(cell))
        or infer_cell_type(cell) == "number"
        and not _is_year(cell)
        and parse_number(cell, "point") != 1
        for cell in row
    )


def _is_numeric_header(rows: Rows, numeric_columns: list[int], has_names: bool) -> bool:
    """Check whether the first row is 0, 1, 2, … or years, above rows that are unlike it."""
    cells = [normalize_text(x) for j, x in enumerate(rows[0]) if j in numeric_columns and x != ""]
    numbers = [parse_number(cell.strip("()"), "point") for cell in cells]
    width = len(numbers)
    is_sequence = width > 1 and any(numbers == list(range(n, n + width)) for n in (0, 1, 2))
    # Yearbooks put (1), (2), … or 栏次, 1, 2, … under the names.
    if is_sequence and (cells[0].startswith("(") or normalize_text(rows[0][0]) in ("甲", "栏次")):
        return True
    if has_names or width < 2:
        return False
    body = [
        [parse_number(row[j], "point") for j in numeric_columns if j < len(row)] for row in rows[1:]
    ]
    if YEARS.issuperset(numbers) and len(set(numbers)) == width:
        return not any(YEARS.issuperset(row[-width:]) for row in body[:3] if row)
    # Small integers could be data, unless the columns below them hold fractions.
    fraction_count = sum(bool(value is None or value % 1 > 0) for row in body for value in row)
    is_mostly_fractions = fraction_count > len(body) * width / 2
    return is_sequence and numbers[0] != 2 and width > 2 and is_mostly_fractions
