"""Tables and functions that the tests of lsqrepro.io share."""

import numpy as np
import pandas as pd

from lsqrepro.io.column_selection import select_columns
from lsqrepro.io.loading import read_table
from lsqrepro.settings import Settings

_random = np.random.RandomState(0)
CLEAN = pd.DataFrame({"area": _random.uniform(500, 4000, 400), "温度": _random.normal(0, 5, 400)})
CLEAN = CLEAN.assign(price=CLEAN.area * 3 + _random.normal(0, 900, 400)).round(2)
TEXT = CLEAN.to_csv(index=False, lineterminator="\n")
HEADER, *LINES = TEXT.splitlines()
BODY = "\n".join(LINES) + "\n"
LABELLED = CLEAN.assign(site="New York")[["site", *CLEAN]]


def read_dataset(source, **settings):
    """Read the dataset that fit() would use."""
    return select_columns(read_table(source, Settings(**settings)), Settings(**settings))


def format_csv(table=CLEAN, **options):
    return table.to_csv(**{"index": False, "lineterminator": "\n"} | options)


def insert_line(position, line):
    return "\n".join([HEADER, *LINES[:position], line, *LINES[position:]]) + "\n"


def assert_clean(data):
    assert np.array_equal(data.values, CLEAN)
    assert data.rows_dropped == 0


def make_measurements(seed, n=24):
    random = np.random.RandomState(seed)
    rows = random.normal([10, 50, 200], [12, 10, 25], (n, 3))
    return pd.DataFrame(rows, columns=["a", "b", "y"]).round(2)


def stack_rows(*parts):
    rows = [part if part.ndim == 2 else part.to_frame().T for part in parts]
    return pd.concat(rows, ignore_index=True)


def make_shops(seed=0):
    random = np.random.RandomState(seed)
    a = random.uniform(10, 90, 120)
    b = random.uniform(1, 30, 120)
    table = pd.DataFrame({"a": a, "b": b, "y": 5 + 2 * a + b + random.normal(0, 5, 120)})
    return table.round(2).rename("shop {}".format)


def stack_labelled_rows(parts):
    """Stack DataFrames and (label, Series) pairs, with the labels in the column `name`."""
    frames = [p if isinstance(p, pd.DataFrame) else p[1].round(2).to_frame(p[0]).T for p in parts]
    return pd.concat(frames).reset_index(names="name")
