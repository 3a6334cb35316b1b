"""Unparsed cells, with their column names and row numbers."""

from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lsqrepro.errors import InputError
from lsqrepro.io.header_detection import Rows


class RawTable(NamedTuple):
    """What the reader of a format returns. Fields of the same name are as in Table."""

    cells: pd.DataFrame
    headers: list[list[str]]
    notes: list[str]
    columns_after_gap: Sequence[int] = ()
    decimal: str | None = None
    row_labels: pd.Series = pd.Series(dtype=object)  # a DataFrame's index may label a total
    may_hold_formulas: bool = False


def join_header(header_rows: Rows, body: pd.DataFrame) -> RawTable:
    """Name the numbered columns of `body`, and drop its empty rows and columns."""
    is_filled = body.notna().to_numpy()
    if not is_filled.all():
        is_named = [any(j < len(row) and row[j] != "" for row in header_rows) for j in body]
        body = body.loc[is_filled.any(axis=1), is_filled.any(axis=0) | is_named]
    columns_after_gap = (np.flatnonzero(np.diff(body.columns) > 1) + 1).tolist()

    # The fullest header row names the columns, and the others (units, a translation) are aliases.
    # An empty cell, as under a merged one, is filled from another header row.
    header_rows = sorted(header_rows, key=lambda row: -sum(cell != "" for cell in row))
    headers = []
    for row in header_rows:
        candidates = zip_longest(row, *header_rows, fillvalue="")
        filled_row = [next((cell for cell in cells if cell != ""), "") for cells in candidates]
        headers.append(make_column_names(filled_row, list(body)))
    alias_rows = (" ".join(map(str, row)).strip() for row in header_rows[1:])
    notes = [f"Read as a further header row: {text}." for text in alias_rows]
    if not headers:
        notes = ["There is no header, so the columns are named 1, 2, …"]
    return RawTable(_set_axes(body, headers, body.index), headers, notes, columns_after_gap)


def wrap_frame(data: pd.DataFrame | np.ndarray) -> RawTable:
    """Wrap a DataFrame or an array, without copying it."""
    if data.ndim != 2:
        raise InputError(f"data must have two dimensions, not the shape {data.shape}.")
    row_numbers = pd.RangeIndex(1, len(data) + 1)
    if isinstance(data, np.ndarray):
        return RawTable(_set_axes(pd.DataFrame(data, copy=False), [], row_numbers), [], [])
    index = data.index
    if index.name == "row" and index.dtype.kind == "i" and index.is_unique:  # from load()
        row_numbers = index
    headers = [make_column_names(data.columns.tolist(), range(data.shape[1]))]
    table = RawTable(_set_axes(data, headers, row_numbers), headers, [])
    if index.dtype.kind == "O":
        return table._replace(row_labels=pd.Series(list(map(str, index)), row_numbers))
    return table


def _set_axes(cells: pd.DataFrame, headers: list[list[str]], rows: pd.Index) -> pd.DataFrame:
    names = headers[0] if headers else [str(j + 1) for j in range(cells.shape[1])]
    cells = cells.set_axis(rows.rename("row"))
    return cells if cells.columns.tolist() == names else cells.set_axis(names, axis=1)


def make_column_names(header: Sequence[Any], indices: Sequence[int]) -> list[str]:
    """Make unique names for the columns at `indices`. An unnamed one is numbered from 1."""
    names = {}
    for j in indices:
        cell = header[j] if j < len(header) else ""
        levels = cell if isinstance(cell, tuple) else [cell]
        text = " ".join(map(format_label, levels))
        names[j] = " ".join(text.lstrip("\ufeff").split()) or f"Unnamed: {j + 1}"
    counts = Counter(names.values())
    return [name if counts[name] == 1 else f"{name} (column {j + 1})" for j, name in names.items()]


def format_label(cell: Any) -> str:
    """Format a cell as a name or a category. A workbook stores 2020 as 2020.0."""
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell).strip()
