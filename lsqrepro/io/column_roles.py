"""Distinguish numeric columns of measurements from dates, identifiers and row numbers."""

import re

import numpy as np
import pandas as pd

from lsqrepro.io.number_parsing import normalize_text

EMPTY_COLUMN = "empty"
_ENTITY = "row|record|sample|case|line|obs|serial|subject|participant|patient"
_IDENTIFIER_NAME = re.compile(
    r".*[a-z]I[Dd]|(?i:(.*[ _.])?(id|idx)\.?|id[ _.].*|subject|participant|no\.|nr\.?|n°|#"
    rf"|({_ENTITY})[ _.]*(id|index|number|names|#)"
    rf"|({_ENTITY}|lfd|s|sl|sr)[ _./]*(no|nr|num|n°)\.?"
    r"|.*([序编編行]|样[品本])[号號])"
)
# These may also name a measurement, such as a price index or nitric oxide.
_AMBIGUOUS_NAME = re.compile(r"index|number|names|no|num|row|level_0|_n_|\.\.\.1|unnamed: .*")
# These name a row number only in a first column that counts from 0 or 1.
_COUNTER_NAME = re.compile(r"n|i|obs|observation|record|sample|case|line|1")
_PANDAS_INDEX_NAME = re.compile(r"Unnamed: .*|index|level_0")
_DATE_NAMES = ("date", "datetime", "timestamp", "日期")
_MIN_SERIAL_DATE = 25_000  # days since 1900, as a spreadsheet stores a date after 1968
_MIN_DISTINCT_SHARE = 0.9  # of the values in a column of row numbers


def is_identifier_name(name: str) -> bool:
    """Check whether a column's name, such as `PatientID` or `No.`, denotes an identifier."""
    return bool(_IDENTIFIER_NAME.fullmatch(name.lstrip("#% ") or "#"))


def infer_column_role(numbers: np.ndarray, names: list[str], index: int) -> tuple[str, str]:
    """Return what a column holds ("" for measurements), and why that is uncertain, if it is."""
    name = normalize_text(names[index].lstrip("#% ")).rstrip(".")
    if np.isnan(numbers[:1]).all() and np.isnan(numbers).all():
        return EMPTY_COLUMN, ""
    if name in _DATE_NAMES or name == "day" and numbers[0] > _MIN_SERIAL_DATE:
        return "dates", ""

    if (is_identifier := is_identifier_name(names[index])) or _AMBIGUOUS_NAME.fullmatch(name):
        values = numbers[~np.isnan(numbers)]
        if name.startswith("unnamed: ") and len(values) <= len(numbers) / 2:
            return "unnamed and mostly empty", ""
        is_integer = (values == np.rint(values)).all()
        is_dummy = (values.min(), values.max()) == (0, 1)  # such as state_ID, for Idaho
        if is_integer and is_identifier and not is_dummy:
            return "identifiers", ""
        is_saved_index = all(map(_PANDAS_INDEX_NAME.fullmatch, names[: index + 1]))
        if is_integer and (
            is_saved_index or len(pd.unique(values)) > _MIN_DISTINCT_SHARE * len(values)
        ):
            is_consecutive = (np.diff(values) == 1).all()
            return "row numbers", "" if is_consecutive else "may hold row numbers or measurements"
    may_count_rows = index == 0 and len(names) > 2 and _COUNTER_NAME.fullmatch(name)
    if (
        may_count_rows
        and numbers[0] in (0, 1)
        and (np.diff(numbers[~np.isnan(numbers)]) == 1).all()
    ):
        return "row numbers", ""
    return "", ""
