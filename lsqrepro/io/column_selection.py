"""Select a table's target and features, and the rows in which all of them have a value."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from lsqrepro import datasets
from lsqrepro.errors import InputError
from lsqrepro.io.limits import MAX_FEATURES
from lsqrepro.io.missing_values import validate_no_codes
from lsqrepro.io.stacked_copies import find_first_copy, may_hold_copies
from lsqrepro.io.table import TEXT_COLUMN, Table
from lsqrepro.numerics.validation import MAX_MAGNITUDE, get_dtype_precision
from lsqrepro.settings import Settings, format_choices
lazy from lsqrepro.io.categories import encode_dummies, find_levels, parse_categories
lazy from lsqrepro.io.number_parsing import normalize_text


class InputSchema(NamedTuple):
    """The layout and format of the fitted table, so that new rows are read in the same way."""

    headers: list[list[str]]  # as in Table
    is_numeric: list[bool]  # for each column of the table
    decimal: str | None
    used_columns: list[int]  # the indices in the table of the features and the target
    column_names: list[str]  # of those columns, before dummy coding
    levels: dict[int, list[str]]  # of each category, by its index in `used_columns`
    settings: Settings


@dataclass(frozen=True)
class Dataset:
    """The numbers that a fit uses, and their origin.

    Attributes
    ----------
    values : ndarray of shape (n_samples, n_features + 1)
        [X, y], column-major, with categories dummy-coded.
    names : list of str
        Of the columns of `values`. A dummy variable is named `column_level`.
    source_rows : Index of shape (n_samples,)
        Each sample's row number in the source.
    rows_dropped : int
        The number of rows with a missing value.
    notes : list of str
        What was done to the table.
    ccpp_names : list of str
        UCI's name for each column if these are the CCPP data, and otherwise empty.
    in_uci_order : bool
        Whether these are the CCPP rows in the order of UCI's CSV file.
    precision : ndarray of shape (n_features + 1,)
        The relative rounding error of each column's stored dtype.
    schema : InputSchema
    unused_columns : DataFrame of shape (n_samples, n_unused)
        The table's other columns, which may identify groups of rows.
    """

    values: np.ndarray
    names: list[str]
    source_rows: pd.Index
    rows_dropped: int
    notes: list[str]
    ccpp_names: list[str]
    in_uci_order: bool
    precision: np.ndarray
    schema: InputSchema
    unused_columns: pd.DataFrame

    @property
    def X(self) -> np.ndarray:
        return self.values[:, :-1]

    @property
    def y(self) -> np.ndarray:
        return self.values[:, -1]

    @property
    def units(self) -> list[str]:
        return [datasets.CCPP_UNITS[name] for name in self.ccpp_names] or [""] * len(self.names)

    @property
    def sha256(self) -> str:
        """The hash of `values`, which does not depend on the file's format."""
        return datasets.compute_sha256(self.values)


def select_columns(table: Table, settings: Settings) -> Dataset:
    """Select the columns and rows of a fit, and dummy-code the text columns among its features.

    Parameters
    ----------
    table : Table
        From `read_table`.
    settings : Settings

    Returns
    -------
    Dataset
    """
    used, header = _resolve_columns(table, settings)
    dtypes = table.frame.dtypes.tolist()
    column_names = [header[j] for j in used]
    categories = {
        i: parse_categories(table.frame.iloc[:, j], settings)
        for i, j in enumerate(used)
        if dtypes[j].kind not in "fiu"
    }
    unused = [j for j in range(len(header)) if j not in used]
    measured = [j for j in unused if j not in table.exclusions and j not in table.errors]

    values = table.numbers.T[used].T
    validate_magnitude(values, table.frame.index, column_names)
    if not table.is_trusted:
        validate_no_codes(values, column_names, settings)
    for i, column in categories.items():
        values[:, i] = np.where(column.codes < 0, np.nan, column.codes)
    rows, rows_dropped, row_notes = _select_rows(table, values, column_names, measured)
    values = np.asfortranarray(values.T[:, rows].T)

    categories = {i: column[rows] for i, column in categories.items()}
    levels = {i: find_levels(column, column_names[i]) for i, column in categories.items()}
    names = _name_columns(column_names, levels)
    values = encode_dummies(values, categories, levels) if levels else values
    # A fit on some of the CCPP's columns is recognized together with the others.
    is_ccpp_subset = (len(values), len(used + measured)) == datasets.CCPP_SHAPE and measured
    ccpp_names, in_uci_order = datasets.identify_ccpp(
        table.numbers[:, used + measured][rows] if is_ccpp_subset else values
    )

    notes = [*table.notes, *row_notes, *_describe_columns(table, header, used, levels)]
    if not settings.features and values[0, 0] in (0, 1) and (np.diff(values[:, 0]) == 1).all():
        notes.append(f"{names[0]} only counts the rows; the setting features can leave it out.")
    # A dummy-coded column has lost its name, under which related_by looks for it.
    grouping = [
        used[i] for i in levels if match_columns(settings.related_by or "", [[column_names[i]]])
    ]
    columns = {header[j]: table.frame.iloc[:, j] for j in unused + grouping}
    unused_columns = pd.DataFrame(columns or None, table.frame.index, copy=False).iloc[rows]
    dummy_counts = [len(levels[i]) - 1 if i in levels else 1 for i in range(len(used))]
    is_numeric = [dtype.kind in "fiu" for dtype in dtypes]
    return Dataset(
        values,
        names,
        source_rows=unused_columns.index,
        rows_dropped=rows_dropped,
        notes=notes,
        ccpp_names=ccpp_names[: len(used)],
        in_uci_order=in_uci_order,
        precision=np.repeat([get_dtype_precision(dtypes[j]) for j in used], dummy_counts),
        schema=InputSchema(
            table.headers, is_numeric, table.decimal, used, column_names, levels, settings
        ),
        unused_columns=unused_columns,
    )


def _select_rows(
    table: Table, values: np.ndarray, names: list[str], measured: list[int]
) -> tuple[np.ndarray | slice, int, list[str]]:
    """Return an indexer of one copy of the complete rows, the incomplete row count, and notes."""
    rows: np.ndarray | slice = slice(None)  # which copies nothing
    notes = []
    rows_dropped = 0
    if (is_missing := np.isnan(values)).any():
        rows = np.flatnonzero(~is_missing.any(axis=1))
        rows_dropped = len(values) - len(rows)
        counts = ", ".join(f"{name} {n}" for name, n in zip(names, is_missing.sum(axis=0)) if n)
        notes.append(f"Rows dropped for a missing value: {rows_dropped} ({counts}).")
    if rows_dropped == len(values):
        all_notes = " ".join([*table.notes, *notes])
        raise InputError(f"No row has a value in every column used. {all_notes}")

    if not table.is_trusted and all(may_hold_copies(column[rows]) for column in values.T):
        # Rows that differ in an unused measurement are not copies.
        is_first = find_first_copy(np.column_stack([values, table.numbers[:, measured]])[rows])
        if not is_first.all():
            rows = np.arange(len(values))[rows][is_first]
            notes.append(
                f"The table holds {len(is_first) // len(rows)} copies of the same "
                f"{len(rows):,} rows, so only one copy is used."
            )
    return rows, rows_dropped, notes


def _name_columns(column_names: list[str], levels: dict[int, list[str]]) -> list[str]:
    """Name the columns after dummy coding, as pandas.get_dummies does."""
    names = []
    for i, name in enumerate(column_names):
        names += [f"{name}_{level}" for level in levels[i][1:]] if i in levels else [name]
    if len(names) - 1 > MAX_FEATURES:
        cause = f"There are {len(names) - 1} features; the limit is {MAX_FEATURES}."
        raise InputError(cause, ("features", ...))
    if len(set(names)) < len(names):
        name = max(names, key=names.count)
        raise InputError(f"A dummy variable would repeat the name {name!r}. Rename that column.")
    return names


def _describe_columns(
    table: Table, header: list[str], used: list[int], levels: dict[int, list[str]]
) -> list[str]:
    """Make the notes on the columns that are dummy-coded or left out."""
    notes = []
    if levels:
        references = (f"{header[used[i]]} ({levels[i][0]})" for i in levels)
        notes.append(f"Dummy-coded, with the reference level in brackets: {', '.join(references)}.")
    if reasons := {
        j: table.exclusions.get(j, "not chosen") for j in range(len(header)) if j not in used
    }:
        listing = ", ".join(f"{header[j]} ({reason})" for j, reason in reasons.items())
        advice = " A text column that is named in the setting features is dummy-coded."
        notes.append(
            f"Columns left out: {listing}.{advice if TEXT_COLUMN in reasons.values() else ''}"
        )
    return notes


def _resolve_columns(table: Table, settings: Settings) -> tuple[list[int], list[str]]:
    """Return the indices of the features and the target, and the header row that names them."""
    headers = table.headers or [list(table.frame)]
    feature_names = list(settings.features or [])
    if len(feature_names) == 1 and not match_columns(text := feature_names[0], headers):
        feature_names = text.split("," if "," in text else None)  # from papermill -p
    hint = "" if table.headers else " ".join(table.notes)  # why the columns are numbered
    features = [find_column(name, headers, hint) for name in feature_names]
    if settings.target:
        target = find_column(settings.target, headers, hint)
    else:
        target = _select_default_target(table, features)
    used = [*(features or _select_default_features(table, target)), target]

    header = select_header(headers, [*feature_names, *filter(None, [settings.target])])
    if settings.related_by not in (None, "order", "none"):
        find_column(str(settings.related_by), [header], "related_by may also be order or none.")
    for j in used:
        if used.count(j) > 1:
            raise InputError(f"Column {header[j]!r} is named twice among features and target.")
        if j in table.errors or j in table.exclusions:
            _validate_column(table, j, header[j], is_target=j == target)
    return used, header


def _select_default_target(table: Table, features: list[int]) -> int:
    """Select the last column of measurements, and never skip one that may hold some."""
    for j in reversed([j for j in range(table.frame.shape[1]) if j not in features]):
        if j not in table.exclusions:
            return j
        if j in table.errors:
            cause = f"{table.errors[j].cause} It may be the target."
            raise InputError(f"{cause} Correct it, or name the target.", ("target", ...))
    raise _make_too_few_columns_error(table)


def _select_default_features(table: Table, target: int) -> list[int]:
    used = [j for j in range(table.frame.shape[1]) if j not in table.exclusions or j == target]
    if len(used) < 2:
        raise _make_too_few_columns_error(table)
    for j in table.columns_after_gap:
        if used[1] < j <= used[-1]:
            cause = f"An empty column before {table.frame.columns[j]!r} may separate two tables."
            raise InputError(cause, ("features", ...))
    return [j for j in used if j != target]


def _make_too_few_columns_error(table: Table) -> InputError:
    roles = (f"{name} ({table.exclusions.get(j, 'numeric')})" for j, name in enumerate(table.frame))
    return InputError(
        f"A fit needs a numeric target and at least one feature. Found: {', '.join(roles)}. "
        "A text column that is named in the setting features is dummy-coded."
    )


def _validate_column(table: Table, index: int, name: str, is_target: bool) -> None:
    """Reject a column that is neither numeric nor, as a feature, a category."""
    dtype_kind = table.frame.dtypes.iloc[index].kind
    is_text = table.exclusions.get(index) == TEXT_COLUMN
    if dtype_kind in "fiu" or is_text and not is_target and dtype_kind not in "mMc":
        return
    setting = "target" if is_target else "features"
    if error := table.errors.get(index):
        cause = f"{error.cause} Correct it, or leave it out."
        raise InputError(cause, *error.suggested_settings, (setting, ...))
    raise InputError(f"Column {name!r} holds text or dates. Convert it to numbers.", (setting, ...))


def validate_magnitude(values: np.ndarray, row_numbers: pd.Index, names: list[str]) -> None:
    """Reject a value that is infinite or beyond MAX_MAGNITUDE."""
    if (values > MAX_MAGNITUDE).any() or (values < -MAX_MAGNITUDE).any():
        i, j = np.argwhere(np.abs(values) > MAX_MAGNITUDE)[0]
        raise InputError(
            f"Row {row_numbers[i]}, column {names[j]!r} holds {values[i, j]:g}, which is infinite "
            f"or beyond ±{MAX_MAGNITUDE:g}. Correct or empty the cell."
        )


def find_column(name: str, headers: list[list[str]], hint: str = "") -> int:
    """Return the index of the one column called `name`. `hint` is appended to the error."""
    if len(indices := match_columns(name, headers)) != 1:
        problem = "More than one column is called" if indices else "There is no column"
        raise InputError(f"{problem} {name!r}. {format_choices(name, headers[0])} {hint}".strip())
    return indices[0]


def select_header(headers: list[list[str]], names: list[str]) -> list[str]:
    """Select the header row that holds most of `names`."""
    return max(headers, key=lambda row: sum(bool(match_columns(name, [row])) for name in names))


def match_columns(name: str, headers: list[list[str]]) -> list[int]:
    """List the columns called `name` in the first header row that has one. An exact match wins."""
    for row in headers:
        if name in row:
            return [row.index(name)]
        key = _normalize_name(name)
        if indices := [j for j, other in enumerate(row) if _normalize_name(other) == key]:
            return indices
    return []


def _normalize_name(name: str) -> str:
    """Normalize a name, and strip the prefix of a commented header."""
    return normalize_text(name).lstrip("#% ") or name
