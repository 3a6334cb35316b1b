"""The sentence that says which rows stay together."""

import numpy as np
import pytest

from lsqrepro.display import describe_row_groups
from lsqrepro.evaluation.dependence import RowGroups

LABELS = np.arange(12) // 3


@pytest.mark.parametrize(
    ("row_groups", "expected"),
    [
        (RowGroups(LABELS, "$a$"), "a value of `$a$` stay together, in 4 groups."),
        (RowGroups(LABELS, by_order=True), "neighbouring rows stay together, in 4 groups."),
        (RowGroups(LABELS), "and folds rest on 4 distinct rows."),
        (RowGroups(np.arange(12)), "treated as independent."),
        (RowGroups(np.arange(12), inconclusive_reason="of this"), "checked**, because of this."),
    ],
)
def test_describe_row_groups(displayed_markdown, row_groups, expected):
    describe_row_groups(row_groups)
    assert displayed_markdown[0].endswith(expected)
