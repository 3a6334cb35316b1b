"""A table that is stacked on copies of itself is fitted once."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from lsqrepro import load
from lsqrepro.io.new_rows import read_new_rows
from reading import CLEAN, assert_clean, read_dataset


@pytest.mark.parametrize("copy_count", [2, 5])
def test_first_copy_keeps_its_order_and_duplicates(copy_count):
    sheet = pd.concat([CLEAN, CLEAN[:7]])
    copies = [sheet, *(sheet.sample(frac=1, random_state=seed) for seed in range(1, copy_count))]
    table = pd.concat(copies, keys=[*"abcde"[:copy_count]], names=["sheet"]).reset_index(level=0)
    data = read_dataset(table.assign(ID=range(len(table))))
    assert np.array_equal(data.values, sheet)
    assert set(data.unused_columns.sheet) == {"a"}
    assert f"{copy_count} copies of the same 407 rows" in data.notes[0]


def test_restarting_index_does_not_distinguish_copies():
    assert_clean(read_dataset(pd.concat([CLEAN, CLEAN[::-1]]).reset_index()))


def test_load_and_predict_keep_every_copy():
    table = pd.concat([CLEAN] * 2)
    assert len(load(table)) == 800
    assert len(read_new_rows(table, read_dataset(table), use_y=False)) == 800


def test_copies_with_missing_values():
    data = read_dataset(pd.concat([CLEAN.mask(np.eye(400, 3, dtype=bool))] * 2))
    assert np.array_equal(data.values, CLEAN[3:])


def test_unused_measurement_distinguishes_copies():
    panel = pd.concat([CLEAN.assign(year=year) for year in (2020, 2021)])
    assert len(read_dataset(panel, features=["area"], target="price").y) == 800


def test_partial_copy_is_kept():
    assert len(read_dataset(pd.concat([CLEAN, CLEAN[:398]])).y) == 798


def test_few_distinct_rows_with_even_counts_are_kept():
    rows = np.repeat([*product([0, 1, 2], [0, 1])], [40, 22, 8, 16, 30, 4], axis=0)
    assert np.array_equal(read_dataset(rows).values, rows)
