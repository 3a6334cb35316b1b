"""Limits on the size of the input, which are checked before it is parsed."""

import math

from lsqrepro.errors import InputError

MAX_ROWS = 20_000_000
MAX_FEATURES = 200
MAX_CELLS = 250_000_000
MAX_TEXT_BYTES = 2_000_000_000
MAX_WORKBOOK_BYTES = 200_000_000
MAX_UNPACKED_WORKBOOK_BYTES = 500_000_000
# A smaller table is parsed quickly, and then its features are counted exactly.
_LARGE_TABLE_CELLS = 10_000_000


def validate_size(name: str, byte_count: int, limit: int) -> None:
    """Reject a file that is larger than `limit` bytes."""
    if byte_count > limit:
        raise InputError(
            f"{name} is too large: the limit is {limit / 1e6:,.0f} MB. "
            "Save the rows and columns that you need as CSV."
        )


def validate_shape(row_count: int, column_count: int = 1, max_columns: float = math.inf) -> None:
    """Reject a table with too many rows or cells, or a large one with too many columns."""
    if row_count > MAX_ROWS:
        raise InputError(f"The table has {row_count:,} rows or more; the limit is {MAX_ROWS:,}.")
    if row_count * column_count > MAX_CELLS:
        raise InputError(
            f"The table has {row_count:,} rows or more of {column_count:,} columns; the limit is "
            f"{MAX_CELLS:,} cells. Save only the rows and columns that you need."
        )
    if column_count > max_columns and row_count * column_count > _LARGE_TABLE_CELLS:
        cause = f"The table has {column_count:,} columns; the limit is {MAX_FEATURES} features."
        raise InputError(cause, ("features", ...))
