"""Load the paper's data, the synthetic sample or a user's table."""

import math
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from lsqrepro import datasets
from lsqrepro.errors import InputError
from lsqrepro.io.column_selection import select_columns
from lsqrepro.io.limits import MAX_FEATURES
from lsqrepro.io.table import Table, make_trusted_table
from lsqrepro.settings import Settings
lazy from lsqrepro.io.formats import read_file
lazy from lsqrepro.io.raw_table import wrap_frame
lazy from lsqrepro.io.table_parsing import parse_table

type Source = str | PathLike[str] | pd.DataFrame | np.ndarray


def load(
    data: Source = "ccpp",
    sheet: str | int | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    missing: float | str | Sequence[float | str] | None = None,
) -> pd.DataFrame:
    """Read a table, without its totals and notes.

    Parameters
    ----------
    data : str, path, DataFrame or ndarray of shape (n_rows, n_columns), default "ccpp"
        A file, a table in memory, "ccpp" or "synthetic".
    sheet : str or int, optional
        A workbook's sheet, by name or by position from 1.
    decimal : {"point", "comma"}, optional
        The decimal separator. By default it is inferred.
    encoding : str, optional
        A text file's encoding. By default it is detected.
    missing : float, str or sequence of them, optional
        Numbers and words that stand for a missing value.

    Returns
    -------
    DataFrame
        Every column, indexed by `row`, the row number in the source.

    Raises
    ------
    InputError
        If the table is unreadable or ambiguous.
    """
    options = {"sheet": sheet, "decimal": decimal, "encoding": encoding, "missing": missing}
    return read_table(data, Settings.from_dict(options), limit_columns=False).frame


def read_table(source: Source, settings: Settings, limit_columns: bool = True) -> Table:
    """Read and parse a table.

    Parameters
    ----------
    source : str, path, DataFrame or ndarray of shape (n_rows, n_columns)
    settings : Settings
    limit_columns : bool, default True
        Whether to reject, before parsing it, a large file with more columns than a fit can use,
        unless `settings.features` selects some.

    Returns
    -------
    Table
    """
    if isinstance(source, str) and source in ("ccpp", "synthetic"):
        source = _load_builtin(source)
        if not settings.missing:
            return make_trusted_table(source)
    if isinstance(source, pd.DataFrame | np.ndarray):
        return parse_table(wrap_frame(source), settings)
    if not isinstance(source, str | PathLike):
        type_name = type(source).__name__
        raise InputError(f"data must be a path, a DataFrame or an array, not {type_name}.")

    path = Path(source).expanduser()
    if not path.is_file():
        raise InputError(f"There is no file {path.absolute()}. data is a file, ccpp or synthetic.")
    max_columns = MAX_FEATURES + 1 if limit_columns and not settings.features else math.inf
    try:
        return parse_table(read_file(path, settings, max_columns), settings)
    except MemoryError:
        advice = "Save only the rows and columns that you need."
        raise InputError(f"There is not enough memory to read {path.name}. {advice}") from None


def _load_builtin(name: str) -> pd.DataFrame:
    """Load "ccpp", with its rows numbered as the lines of UCI's file, or "synthetic"."""
    frame = datasets.load_ccpp(_read_values) if name == "ccpp" else datasets.make_synthetic()
    first_row = 2 if name == "ccpp" else 1
    return frame.set_axis(pd.RangeIndex(first_row, first_row + len(frame), name="row"))


def _read_values(path: Path) -> np.ndarray:
    """Read the [X, y] that a fit with the default settings would use."""
    return select_columns(read_table(path, Settings()), Settings()).values
