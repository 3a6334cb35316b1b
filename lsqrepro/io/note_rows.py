"""Find the comments, footnotes and repeated headers among a table's rows."""

import numpy as np
import pandas as pd

from lsqrepro.io.column_parsing import ParsedColumn
from lsqrepro.io.header_detection import YEARS, make_second_table_error
from lsqrepro.io.number_parsing import is_comment, normalize_text

_MAX_YEAR_SHIFT = 50  # between the header's years and those of a second table


def find_note_rows(
    numbers: np.ndarray,
    row_numbers: pd.Index,
    columns: dict[int, ParsedColumn],
    headers: list[list[str]],
) -> list[int]:
    """Return the row numbers of the notes. Reject text that starts a second table."""
    _validate_year_header(numbers, row_numbers, headers[0])
    note_rows = _find_comments(columns[0]) if 0 in columns else set()
    data_rows = row_numbers[~np.isnan(numbers).all(axis=1)] if columns else row_numbers
    if len(data_rows) in (0, len(numbers)):
        return list(note_rows)

    text = pd.DataFrame({j: column.text_cells for j, column in columns.items()})
    header_rows = set()
    for row, all_cells in text.drop(index=data_rows, errors="ignore").sort_index().iterrows():
        cells = all_cells.dropna().map(normalize_text)
        if any(all(cells[j] == normalize_text(names[j]) for j in cells.index) for names in headers):
            header_rows.add(row)
        if cells.iloc[0].startswith("#") or row > data_rows[-1]:
            note_rows.add(row)

        # Directly below data, a header only starts a new page, and other text is a typing error.
        continues_table = row - 1 in data_rows or row - 1 in header_rows
        is_header = sum(not columns[j].is_text for j in cells.index) > 1
        is_title = row - 1 not in row_numbers and row not in note_rows
        if data_rows[0] < row < data_rows[-1] and (is_header or is_title) and not continues_table:
            last_data_row = data_rows[data_rows < row][-1]
            raise make_second_table_error(row_numbers[row_numbers > last_data_row][0])
    return list(note_rows | header_rows)


def _find_comments(first_column: ParsedColumn) -> set[int]:
    """Find the rows that start with #, unless the column's labels are written that way."""
    text = first_column.text_cells
    candidates = text[["#" in cell for cell in text.to_numpy(dtype=object)]]
    if first_column.is_text and len(candidates) > len(first_column.numbers) / 2:
        return set()
    if first_column.is_text:
        candidates = candidates[~candidates.str.match(r"#\d+(?: |$)")]  # as in "#1 Fan"
    return {row for row, cell in candidates.items() if is_comment(cell)}


def _validate_year_header(numbers: np.ndarray, row_numbers: pd.Index, names: list[str]) -> None:
    """Reject a second header of years, which would pass for a row of data."""
    years = {
        j: int(name) for j, name in enumerate(names) if name.isdecimal() and int(name) in YEARS
    }
    if len(years) > 1:
        shifts = numbers[:, list(years)] - list(years.values())
        is_header = (np.ptp(shifts, axis=1) == 0) & (np.abs(shifts[:, 0]) < _MAX_YEAR_SHIFT)
        if is_header.any():
            raise make_second_table_error(row_numbers[is_header][0])
