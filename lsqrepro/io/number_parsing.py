"""Parse one cell as a number, a missing value or text."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from numbers import Real
from typing import Any

from lsqrepro.errors import InputError

SAMPLE_SIZE = 300  # the rows or cells from which a table's format is inferred
UNIT_SYMBOLS = "$€£¥₹₩%"
_DECISIVE_VOTE_COUNT = 20  # of cells with one decimal separator, to outvote a typing error
_FORMULA_ERROR = r"#[\w/¡¿]+[!?]|#nv|err:\d+"
_MISSING = re.compile(rf"|#?n/?a|<na>|na[nt]|null|none|\?|\.+|-+|\*+|{_FORMULA_ERROR}")
_TO_ASCII = str.maketrans("−–—’", "---'")
_REMOVE_SYMBOLS = str.maketrans("", "", UNIT_SYMBOLS)
_ACCOUNTING_NEGATIVE = re.compile(r"\((.+)\)|(.+)-|- (.+)")
_INTEGER_PARTS = {
    ".": r"\d+|[1-9]\d{0,2}([, ']\d{3})+|[1-9]\d?(,\d\d)+,\d{3}",  # the last is India's
    ",": r"\d+|[1-9]\d{0,2}([. ']\d{3})+",
}
_NUMBERS = {
    decimal: re.compile(rf"[+-]?((({integer})([{char}]\d*)?|[{char}]\d+)(e[+-]?\d+)?|inf(inity)?)")
    for decimal, (char, integer) in zip(["point", "comma"], _INTEGER_PARTS.items())
}
_TO_PYTHON = {"point": str.maketrans("", "", ", '"), "comma": str.maketrans(",", ".", ". '")}


def normalize_text(cell: Any) -> str:
    """Normalize case, whitespace and full-width forms, for comparison."""
    return " ".join(unicodedata.normalize("NFKC", str(cell)).casefold().split())


def parse_number(cell: Any, decimal: str) -> float | None:
    """Parse a cell with this decimal separator. Return NaN if it is missing, and None for text."""
    if not isinstance(cell, str) and isinstance(cell, Real | Decimal):
        return float(cell)
    text = normalize_text(cell).translate(_TO_ASCII)
    digits = text.translate(_REMOVE_SYMBOLS).strip()
    if digits == "-" and text != "-":  # the accounting format writes zero as $-
        return 0.0
    if negative := _ACCOUNTING_NEGATIVE.fullmatch(digits):
        digits = "-" + "".join(negative.groups("")).strip()
    if _NUMBERS[decimal].fullmatch(digits):
        literal = digits.translate(_TO_PYTHON[decimal])
        # Shifting the decimal point rounds once, so 0.7% is exactly the float 0.007.
        return float(Decimal(repr(float(literal))).scaleb(-2) if "%" in text else literal)
    return math.nan if _MISSING.fullmatch(text) else None


def infer_cell_type(cell: Any) -> str:
    """Classify a cell as "number", "missing" or "text", under either decimal separator."""
    if isinstance(cell, str) and _NUMBERS["point"].fullmatch(cell):  # the fast path
        return "number"
    number = parse_number(cell, "point")
    if number is None:
        return "text" if parse_number(cell, "comma") is None else "number"
    return "missing" if math.isnan(number) else "number"


def is_comment(first_cell: Any) -> bool:
    """Check whether a cell starts a comment. #N/A does not, nor does a spreadsheet's ####."""
    return bool(re.match(r"\s*#(?!#+$)", str(first_cell))) and infer_cell_type(first_cell) == "text"


def infer_decimal(cells: Iterable[Any]) -> str | None:
    """Infer the decimal separator from the cells that parse with only one of the two."""
    votes: Counter[str] = Counter()
    for cell in cells:
        candidates = [decimal for decimal in _NUMBERS if parse_number(cell, decimal) is not None]
        if len(candidates) == 1:
            votes[candidates[0]] += 1
            if votes[candidates[0]] == _DECISIVE_VOTE_COUNT:
                break
    return votes.most_common(1)[0][0] if votes else None


def validate_unambiguous(cells: Iterable[Any], location: str, characters: str) -> None:
    """Reject a number such as 1,234, which holds one of `characters` and parses both ways."""
    for cell in cells:
        if isinstance(cell, str) and set(characters) & set(cell):
            with_point = parse_number(cell, "point")
            with_comma = parse_number(cell, "comma")
            if with_point is not None and with_comma is not None and not math.isnan(with_point):
                raise InputError(
                    f"{cell.strip()!r} in {location} could be {with_point:g} or {with_comma:g}, "
                    "and no other cell shows the decimal separator.",
                    ("decimal", "point"),
                    ("decimal", "comma"),
                )
