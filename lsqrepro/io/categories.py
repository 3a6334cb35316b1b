"""Dummy-code a text column, with its first level as the reference."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from lsqrepro.errors import InputError
from lsqrepro.io.limits import MAX_FEATURES
from lsqrepro.io.missing_values import get_missing_codes
from lsqrepro.io.number_parsing import infer_cell_type, normalize_text
from lsqrepro.io.raw_table import format_label
from lsqrepro.settings import Settings


def parse_categories(column: pd.Series, settings: Settings) -> pd.Categorical:
    """Convert cells to levels: in a Categorical's own order, and otherwise sorted."""
    is_categorical = isinstance(column.dtype, pd.CategoricalDtype)
    hashable_cells = (
        column.map(format_label, na_action="ignore") if column.dtype == object else column
    )
    codes, cells = pd.factorize(hashable_cells, sort=is_categorical)
    labels = [format_label(cell) for cell in cells.tolist()]
    levels = [label for label in dict.fromkeys(labels) if not _is_missing(label, settings)]
    index = pd.Index(levels if is_categorical else sorted(levels))
    level_codes = np.append(index.get_indexer(labels), -1)  # −1 is also an empty cell's code
    return pd.Categorical.from_codes(level_codes[codes], index)


def _is_missing(label: str, settings: Settings) -> bool:
    """Check for a missing value. "None" is a level, and with missing="none" so are NA and "-"."""
    text = normalize_text(label)
    if settings.missing == "none":
        return not text
    is_listed = any(
        text == normalize_text(format_label(code)) for code in get_missing_codes(settings)
    )
    return is_listed or text != "none" and infer_cell_type(text) == "missing"


def find_levels(categories: pd.Categorical, name: str) -> list[str]:
    """Return the levels that occur. Reject too few or too many of them."""
    levels = categories.remove_unused_categories().categories.tolist()
    max_count = min(MAX_FEATURES, max(2, len(categories) // 2))
    if not 2 <= len(levels) <= max_count:
        raise InputError(
            f"Column {name!r} holds text, with {len(levels):,} distinct values in "
            f"{len(categories):,} rows, but dummy coding needs from 2 to {max_count}. "
            "Merge its values, or leave it out.",
            ("features", ...),
        )
    return levels


def encode_dummies(
    numbers: np.ndarray, categories: Mapping[int, pd.Categorical], levels: Mapping[int, list[str]]
) -> np.ndarray:
    """Replace each column in `categories` by a 0/1 column for each of its levels but the first."""
    codes = {j: categories[j].set_categories(levels[j]).codes for j in levels}
    blocks = [
        np.arange(1, len(levels[j]))[:, None] == codes[j] if j in levels else column[None]
        for j, column in enumerate(numbers.T)
    ]
    return np.concatenate(blocks, dtype=float).T
