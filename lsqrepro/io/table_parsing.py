"""Parse the cells of a raw table, and remove its totals and notes."""

import numpy as np
import pandas as pd

from lsqrepro.errors import InputError
from lsqrepro.io.column_parsing import ParsedColumn, make_text_cell_error, parse_column
from lsqrepro.io.column_roles import EMPTY_COLUMN, infer_column_role
from lsqrepro.io.limits import validate_shape
from lsqrepro.io.missing_values import MissingCodes, get_missing_codes, mask_missing_codes
from lsqrepro.io.note_rows import find_note_rows
from lsqrepro.io.number_parsing import SAMPLE_SIZE, infer_decimal
from lsqrepro.io.raw_table import RawTable
from lsqrepro.io.summary_rows import NumberedRows, find_summary_rows
from lsqrepro.io.table import TEXT_COLUMN, Table
from lsqrepro.settings import Settings

_MAX_LISTED_ROWS = 10


def parse_table(raw: RawTable, settings: Settings) -> Table:
    """Parse the numbers, remove the rows that are not data, and classify the columns."""
    validate_shape(len(raw.cells))
    frame = raw.cells
    notes = list(raw.notes)
    missing = get_missing_codes(settings)
    text_indices = _find_unparsed_columns(frame)
    sample = (
        cell for row in zip(*(frame.iloc[:SAMPLE_SIZE, j] for j in text_indices)) for cell in row
    )
    decimal = settings.decimal or raw.decimal or infer_decimal(sample)
    numbers, columns = _parse_cells(frame, text_indices, decimal, missing)

    if removed_rows := _find_non_data_rows(raw, numbers, columns, missing):
        listing = ", ".join(map(str, removed_rows[:_MAX_LISTED_ROWS]))
        ellipsis = ", …" if len(removed_rows) > _MAX_LISTED_ROWS else ""
        notes.append(f"Rows left out as totals, notes or repeated headers: {listing}{ellipsis}.")
        frame = frame.drop(index=removed_rows)
        numbers, columns = _parse_cells(frame, text_indices, decimal, missing)

    exclusions, errors = _classify_columns(raw, numbers, columns)
    masked_numbers = mask_missing_codes(numbers, missing)
    for j in range(frame.shape[1]):
        if j in columns and not (columns[j].is_text or columns[j].error):
            frame.isetitem(j, masked_numbers[:, j])
        elif j not in columns and missing:
            frame.isetitem(j, frame.iloc[:, j].mask(np.isnan(masked_numbers[:, j])))
    return Table(
        frame,
        masked_numbers,
        raw.headers,
        notes,
        decimal,
        raw.columns_after_gap,
        exclusions,
        errors,
    )


def parse_numbers(cells: pd.DataFrame, decimal: str | None, missing: MissingCodes) -> np.ndarray:
    """Parse cells that must all be numbers or missing values. No row is removed."""
    cells = cells.infer_objects()
    numbers, columns = _parse_cells(cells, _find_unparsed_columns(cells), decimal, missing)
    for column in columns.values():
        if len(column.text_cells) or column.error:
            raise InputError((column.error or make_text_cell_error(column.text_cells)).cause)
    return mask_missing_codes(numbers, missing)


def _find_unparsed_columns(frame: pd.DataFrame) -> list[int]:
    return [j for j, dtype in enumerate(frame.dtypes) if dtype.kind not in "fiu"]


def _parse_cells(
    frame: pd.DataFrame, text_indices: list[int], decimal: str | None, missing: MissingCodes
) -> tuple[np.ndarray, dict[int, ParsedColumn]]:
    """Return the frame as floats, and the result of parsing each column in `text_indices`."""
    columns = {j: parse_column(frame.iloc[:, j], decimal, missing) for j in text_indices}
    numeric_frame = frame.copy(deep=False) if columns else frame
    for j, column in columns.items():
        numeric_frame.isetitem(j, np.nan if column.is_text else column.numbers)
    return np.asfortranarray(numeric_frame.to_numpy(dtype=float)), columns


def _find_non_data_rows(
    raw: RawTable, numbers: np.ndarray, columns: dict[int, ParsedColumn], missing: MissingCodes
) -> list[int]:
    """Return the row numbers of the notes and the summary rows."""
    row_numbers = raw.cells.index
    note_rows = find_note_rows(numbers, row_numbers, columns, raw.headers or [list(raw.cells)])
    if text_indices := [j for j, column in columns.items() if column.is_text]:
        numbers = np.asfortranarray(np.delete(numbers, text_indices, axis=1))
    table = NumberedRows(numbers, row_numbers).drop_rows(note_rows)
    text_columns = [raw.row_labels, *(column.text_cells for column in columns.values())]
    return sorted(note_rows + find_summary_rows(table, text_columns, missing))


def _classify_columns(
    raw: RawTable, numbers: np.ndarray, columns: dict[int, ParsedColumn]
) -> tuple[dict[int, str], dict[int, InputError]]:
    """Return `Table.exclusions` and `Table.errors`."""
    names = raw.cells.columns.tolist()
    exclusions = {j: TEXT_COLUMN for j, column in columns.items() if column.is_text}
    errors = {j: column.error for j, column in columns.items() if column.error}
    for j, values in enumerate(numbers.T):
        if j in exclusions or j in errors and np.isnan(values).all():
            continue
        role, ambiguity = infer_column_role(values, names, j)
        # A name that stands apart from the table is a remark, not the head of a column.
        is_in_table = j not in raw.columns_after_gap and not names[j].startswith("Unnamed: ")
        if role == EMPTY_COLUMN and raw.may_hold_formulas and is_in_table:
            ambiguity = "is empty, as formulas are until a spreadsheet has saved their values"
        if role:
            exclusions[j] = role
        if ambiguity:
            errors[j] = InputError(f"Column {names[j]!r} {ambiguity}.")
    return exclusions, errors
