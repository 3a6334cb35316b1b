"""The parsed table that read_table() returns."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from lsqrepro.errors import InputError

TEXT_COLUMN = "text or dates"  # the value in `Table.exclusions` for such a column


class Table(NamedTuple):
    """A table without its totals and notes. Columns are identified by their index."""

    frame: pd.DataFrame  # indexed by row number; a text or invalid column is unparsed
    numbers: np.ndarray  # the frame as column-major floats, NaN where a cell has no number
    headers: list[list[str]]  # the names in each header row; empty if the columns are numbered
    notes: Sequence[str] = ()
    decimal: str | None = None  # the decimal separator, "point" or "comma", if it is known
    columns_after_gap: Sequence[int] = ()  # those that follow an empty column
    exclusions: Mapping[int, str] = {}  # why a column is not used by default
    errors: Mapping[int, InputError] = {}  # of columns that may hold measurements
    is_trusted: bool = False  # it is not searched for missing-value codes or stacked copies


def make_trusted_table(frame: pd.DataFrame) -> Table:
    """Wrap a frame of floats, all of whose rows and columns are known to be data."""
    return Table(frame, frame.to_numpy(), [frame.columns.tolist()], is_trusted=True)
