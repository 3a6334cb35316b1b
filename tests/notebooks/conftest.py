"""Fixtures that the tests of the notebooks share."""

import pandas as pd
import pytest

from helpers import execute_cells
from notebooks.lesson_helpers import load_lesson_cells


@pytest.fixture
def execute_lesson(tmp_path):
    """Return a function that executes a lesson on a table, and returns (namespace, output)."""

    def execute_on_table(number, table, **parameters):
        path = tmp_path / "table.csv"
        pd.DataFrame(table).to_csv(path, index=False)
        return execute_cells(load_lesson_cells(number), data=str(path), **parameters)

    return execute_on_table
