"""Functions that the tests of the notebooks share."""

import re
from io import StringIO
from itertools import takewhile

import numpy as np
import pandas as pd

from helpers import load_notebook


def load_lesson_cells(number):
    """Return a notebook's cells up to its exercises."""
    cells = load_notebook(number).cells
    return list(takewhile(lambda cell: not cell.source.startswith("## Exercises"), cells))


def make_house_table(row_count=300):
    """Simulate a price that is linear in size and quadratic in age."""
    rng = np.random.RandomState(0)
    size = rng.uniform(50, 250, row_count)
    age = rng.randint(0, 80, row_count)
    price = 5 * size + 0.02 * (age - 40) ** 2 + rng.normal(0, 5, row_count)
    return pd.DataFrame({"size": size, "age": age, "price": price})


def read_stored_table(number, caption):
    """Parse the table whose caption contains `caption`, from a notebook's committed outputs."""
    cells = load_notebook(number).cells
    bundles = [output.get("data", {}) for cell in cells for output in cell.get("outputs", [])]
    (text,) = [data["text/markdown"] for data in bundles if caption in data.get("text/plain", "")]
    lines = [re.sub(r" ?\| ?", "|", line)[1:-1] for line in text.splitlines() if line[:1] == "|"]
    return pd.read_csv(StringIO("\n".join(lines)), sep="|", skiprows=[1], index_col=0)
