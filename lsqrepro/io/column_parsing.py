"""Parse a column whose dtype is not numeric."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lsqrepro.errors import InputError
from lsqrepro.io.column_roles import is_identifier_name
from lsqrepro.io.missing_values import MissingCodes
from lsqrepro.io.number_parsing import (
    SAMPLE_SIZE,
    UNIT_SYMBOLS,
    infer_cell_type,
    normalize_text,
    parse_number,
    validate_unambiguous,
)

# 17.26 kg, 80 m², 3.1 ± 0.2, <0.1 or EUR 17.26, but not Shop 17 or 31.01.2024.
_AMOUNT = re.compile(
    r"([<>≤≥~] ?|(USD|EUR|GBP|JPY|CNY|INR|CHF|Rs) ?|[^\W\d]+[$.]? ?(?=[\d,]+[.,]\d))?"
    r"[-−+]?\d+([.,\s]\d{3})*([.,]\d+)?( ?[^\d\s]{0,12}| ?\S*[^\W\d]/\w+| ?[ck]?m[23]|"
    r" ?(sq|cu|fl|deg)\.? \w+| ?[±(][\d., ]+\)?)"
)
# These may be quantities too: 1:23:45, 2 h 5 min, kr 120 or =B2*C2.
_QUANTITY = re.compile(r"^\W*[^\W\d]{0,3}\W*\d|\d[.,]\d|^=")
_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(rf"\s*\d+([-/. ])(\d\d?|{_MONTH})\1\d+")
_UNIT_SYMBOL = re.compile(f"[{UNIT_SYMBOLS}]")
_ZERO_PADDED_CODE = re.compile(r"0\d+[A-Z][A-Z\d]*")  # 000011K: no amount is written so
_MAX_QUANTITY_SHARE = 1 / 4  # of the cells in a column that is certainly text
_MIN_AMOUNTS_PER_UNIT = 5  # fewer distinct amounts, such as "36 months", are categories


class ParsedColumn(NamedTuple):
    numbers: np.ndarray  # NaN where a cell has none
    text_cells: pd.Series  # indexed by row number
    is_text: bool = False  # labels or dates, rather than numbers with some invalid cells
    error: InputError | None = None  # why it is not numeric, though it may hold measurements


def parse_column(column: pd.Series, decimal: str | None, missing: MissingCodes) -> ParsedColumn:
    """Parse each distinct cell once, and decide whether the column is numeric or text."""
    if column.dtype.kind in "mMc":
        error = make_text_cell_error(column[:2].astype(str)) if column.dtype.kind != "M" else None
        return ParsedColumn(np.full(len(column), np.nan), column[:0].astype(str), True, error)
    try:
        codes, uniques = pd.factorize(column)
    except TypeError, NotImplementedError:  # lists or dicts in the cells
        return parse_column(column.map(str), decimal, missing)
    cells = uniques.to_numpy(dtype=object)
    if decimal is None:
        validate_unambiguous(cells[:SAMPLE_SIZE], f"column {column.name!r}", ",")

    sample = [*cells[:SAMPLE_SIZE], *cells[SAMPLE_SIZE :: 1 + len(cells) // SAMPLE_SIZE]]
    values: list[float | None] = [None] * len(cells)  # None for text
    if len(cells) <= len(sample) or "number" in map(infer_cell_type, sample):  # else all are labels
        values = [parse_number(cell, decimal or "point") for cell in cells]
    if "mean" in sample:  # the labels of pandas' describe() are not numbers
        values = [None if cell in ("25%", "50%", "75%") else x for cell, x in zip(cells, values)]
    if missing_words := {normalize_text(code) for code in missing if isinstance(code, str)}:
        values = [
            np.nan if normalize_text(cell) in missing_words else x for cell, x in zip(cells, values)
        ]
    values.append(np.nan)  # for the code −1 of an empty cell
    numbers = np.array(values, dtype=float)[codes]
    text_cells = column[np.array([value is None for value in values])[codes]].astype(str)
    if text_cells.empty:
        error = None if "-" in missing_words else _check_dashes(cells, column.name)
        return ParsedColumn(
            numbers, text_cells, error=error or _check_units(cells, values, column.name)
        )

    valid_numbers = numbers[~np.isnan(numbers)]
    # One word, however often it is repeated, does not turn many distinct numbers into text.
    is_mostly_text = len(valid_numbers) < len(text_cells) and len(
        set(valid_numbers)
    ) < values.count(None)
    first_cells = text_cells[:SAMPLE_SIZE]
    has_codes = any(map(_ZERO_PADDED_CODE.fullmatch, first_cells))
    if is_mostly_text and (has_codes or is_identifier_name(str(column.name))):
        return ParsedColumn(numbers, text_cells, is_text=True)
    if not is_mostly_text or _are_amounts(sample):
        return ParsedColumn(numbers, text_cells, error=make_text_cell_error(text_cells))
    quantities = first_cells[
        [bool(_QUANTITY.search(x)) and not _DATE.match(x) for x in first_cells]
    ]
    may_be_numeric = len(quantities) > _MAX_QUANTITY_SHARE * len(first_cells)
    return ParsedColumn(
        numbers, text_cells, True, make_text_cell_error(quantities) if may_be_numeric else None
    )


def make_text_cell_error(text_cells: pd.Series) -> InputError:
    """Make the error that names the first text cell of a numeric column."""
    location = f"Row {text_cells.index[0]}, column {text_cells.name!r}"
    text = text_cells.iloc[0]
    suggestions = [("missing", text.strip())] if (text_cells == text).all() else []
    return InputError(f"{location} holds {text!r}, which is not a plain number.", *suggestions)


def _are_amounts(cells: Sequence[Any]) -> bool:
    """Check whether most of these distinct cells hold a number and a unit."""
    amounts = filter(_AMOUNT.fullmatch, (str(cell).strip() for cell in cells))
    units = [re.sub(r"[-−\d.,\s]", "", amount) for amount in amounts]
    return len(units) > max(len(cells) / 2, _MIN_AMOUNTS_PER_UNIT * len(set(units)))


def _check_units(cells: np.ndarray, values: list, name: str) -> InputError | None:
    """Return an error if a column mixes percentages with other numbers, or two currencies."""
    nonzero_cells = (cell for cell, value in zip(cells, values) if abs(value) > 0)
    examples = {"".join(_UNIT_SYMBOL.findall(normalize_text(x))): str(x) for x in nonzero_cells}
    if "%" not in examples:
        examples.pop("", None)  # accounts give the currency in their first row only
    if len(examples) < 2:
        return None
    first, second, *_ = examples.values()
    return InputError(f"Column {name!r} mixes {first!r} with {second!r}, whose units differ.")


def _check_dashes(cells: np.ndarray, name: str) -> InputError | None:
    """Return an error if a column is in the accounting format, where a padded dash means zero."""
    dashes = [x for x in cells if isinstance(x, str) and x.strip(f"{UNIT_SYMBOLS} ") == "-"]
    bare_dashes = [dash for dash in dashes if dash.strip() == "-"]
    if any(dash.endswith(" ") or len(bare_dashes) < len(dashes) for dash in bare_dashes):
        cause = f"Column {name!r} holds a bare dash, which in accounts may be zero or missing."
        return InputError(f"{cause} If it is zero, write 0.", ("missing", "-"))
    return None
