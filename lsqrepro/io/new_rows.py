"""Read new rows into the columns of a fitted dataset."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from lsqrepro.errors import InputError
from lsqrepro.io.column_selection import (
    Dataset,
    InputSchema,
    find_column,
    match_columns,
    select_header,
    validate_magnitude,
)
from lsqrepro.io.loading import read_table
from lsqrepro.io.missing_values import get_missing_codes, validate_no_codes
from lsqrepro.settings import format_choices
lazy from lsqrepro.io.categories import encode_dummies, parse_categories
lazy from lsqrepro.io.raw_table import make_column_names
lazy from lsqrepro.io.table_parsing import parse_numbers


def read_new_rows(rows: Any, fitted: Dataset, use_y: bool) -> np.ndarray:
    """Match, parse and dummy-code new rows as the fitted table was.

    Parameters
    ----------
    rows : path, DataFrame, Series, dict, list of dicts or array-like
        Named columns are matched by name, and those of an array by its width.
    fitted : Dataset
    use_y : bool
        Whether to read the target too, if the rows have it.

    Returns
    -------
    ndarray of shape (n_rows, n_features) or (n_rows, n_features + 1)
        X, or [X, y], in the columns of `fitted.values`.
    """
    schema = fitted.schema
    rows = _convert_rows(rows, schema)
    if isinstance(rows, pd.DataFrame):
        cells = rows.iloc[:, _match_by_name(rows, schema, use_y)]
    else:
        cells = pd.DataFrame(rows[:, _match_by_position(rows, schema, use_y)], copy=False)
    if not len(cells):
        raise InputError("There are no new rows.")

    names = schema.column_names[: cells.shape[1]]
    cells = cells.set_axis(names, axis=1)
    categories = {j: _parse_levels(cells.iloc[:, j], j, schema) for j in schema.levels}
    cells = cells.assign(**{names[j]: np.nan for j in categories})
    values = parse_numbers(cells, schema.decimal, get_missing_codes(schema.settings))
    values = encode_dummies(values, categories, schema.levels) if categories else values
    if (is_missing := np.isnan(values)).any():
        i, j = np.argwhere(is_missing)[0]
        raise InputError(f"Row {cells.index[i]} has no value for {fitted.names[j]!r}.")
    validate_magnitude(values, cells.index, fitted.names)
    validate_no_codes(values, fitted.names, schema.settings, reference=fitted.values)
    return values


def _convert_rows(rows: Any, schema: InputSchema) -> pd.DataFrame | np.ndarray:
    """Convert `rows` to a DataFrame if its columns have names, and otherwise to an array."""
    first_name = schema.column_names[0]
    has_one_feature = len(schema.column_names) == 2
    match rows:
        case pd.DataFrame():
            return rows
        case str() | PathLike():
            return _read_file(rows, schema)
        case pd.Series():
            is_column = has_one_feature and not match_columns(first_name, [[*map(str, rows.index)]])
            return rows.to_frame(rows.name or first_name) if is_column else rows.to_frame().T
        case Mapping():
            return pd.DataFrame({name: pd.Series(cells) for name, cells in rows.items()})
        case [Mapping(), *_] if all(isinstance(row, Mapping) for row in rows):
            return pd.DataFrame(rows)
    array = rows if isinstance(rows, np.ndarray) else np.array(rows, dtype=object)
    if array.ndim == 1:
        return array[:, None] if has_one_feature else array[None, :]
    return array


def _read_file(path: str | PathLike[str], schema: InputSchema) -> pd.DataFrame:
    settings = replace(schema.settings, sheet=None)
    try:
        table = read_table(path, settings)
    except InputError as error:
        if ("decimal", schema.decimal) not in error.suggested_settings:
            raise
        table = read_table(path, replace(settings, decimal=schema.decimal))  # too few rows show it
    indices = range(table.frame.shape[1])
    header = select_header(table.headers, schema.column_names) if table.headers else indices
    return table.frame.set_axis(header, axis=1)


def _parse_levels(column: pd.Series, index: int, schema: InputSchema) -> pd.Categorical:
    """Parse a category of the new rows, which must hold only levels of the fitted table."""
    categories = parse_categories(column, schema.settings)
    for i in np.flatnonzero(~categories.isin(schema.levels[index])):
        cell = str(column.iloc[i])
        raise InputError(
            f"Row {column.index[i]}, column {column.name!r} holds {cell!r}, which is not a level "
            f"of the fitted rows. {format_choices(cell, schema.levels[index])}"
        )
    return categories


def _match_by_name(rows: pd.DataFrame, schema: InputSchema, use_y: bool) -> list[int]:
    labels = rows.columns.tolist()
    # pandas numbers the columns of an array from 0, where a fit numbers them from 1.
    if labels == list(range(len(labels))) and not (schema.headers and "0" in schema.headers[0]):
        return _match_by_position(rows.to_numpy(), schema, use_y)
    if not schema.headers and any(isinstance(label, Integral) for label in labels):
        raise InputError(
            "The columns are numbered, but may start from 0 or 1. Give an array, or name them "
            f"with the strings {', '.join(map(repr, schema.column_names))}."
        )
    header = make_column_names(labels, range(len(labels)))
    # The names may come from any one header row of the fitted table.
    aliases = [[row[j] for j in schema.used_columns] for row in schema.headers]
    names = select_header([schema.column_names, *aliases], header)
    required_names = names if use_y and match_columns(names[-1], [header]) else names[:-1]
    return [find_column(name, [header]) for name in required_names]


def _match_by_position(array: np.ndarray, schema: InputSchema, use_y: bool) -> list[int]:
    """Match an array that holds the used columns or the whole fitted table, with or without y."""
    used = schema.used_columns
    column_count = len(schema.is_numeric)
    layouts = [used] if schema.levels else [used, np.flatnonzero(schema.is_numeric).tolist()]
    if any(isinstance(cell, str) for cell in array.flat[:column_count]):
        layouts.append(list(range(column_count)))
    layouts += [[j for j in layout if j != used[-1]] for layout in layouts]
    required = used if use_y else used[:-1]
    matchings = {
        tuple(layout.index(j) for j in required if j in layout)
        for layout in layouts
        if array.shape[1:] == (len(layout),)
    }
    if len(matchings) != 1:
        problem = "is ambiguous" if matchings else "does not match"
        raise InputError(
            f"An array of shape {array.shape} {problem}, given the columns of the fitted table. "
            f"Give a DataFrame with the columns {', '.join(schema.column_names[:-1])}."
        )
    return list(matchings.pop())
