"""Totals are found by their numbers, and clean tables keep every row."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from lsqrepro import InputError, load
from reading import make_measurements, make_shops, read_dataset, stack_labelled_rows, stack_rows

SUMMARY_LIKE_NAMES = [
    "All Seasons",
    "Max Weber",
    "Total Fitness",
    "Sum Ting",
    "Mean Machine",
    "Count Basie",
]


def make_centred(random, n, p):
    rows = random.normal(size=(n, p))
    return rows - rows.mean(axis=0)


def make_factorial(random, n, p):
    """Make a factorial design whose last row is its centre."""
    levels = np.array([*product([100, 200], [2.5, 7.5], [40, 60])] * (1 + n // 30) + [(150, 5, 50)])
    return np.column_stack(
        [levels, (levels.sum(axis=1) + random.normal(0, 0.05, len(levels))).round(1)]
    )


def make_doses(random, n, p):
    dose = np.sort(random.choice([0, 100, 200, 300, 600], n))
    return np.column_stack([dose, dose * 0.0125, random.normal(50, 9, n).round(1)])


def make_prices(random, n, p):
    rows = (random.lognormal(5, 1, (n + 30, p)) // 50) * 50 + 49
    rows[random.randint(n), 0] = 999 if rows[:, 0].max() > 500 else 99
    return rows


CLEAN_GENERATORS = {
    "ratings": lambda random, n, p: random.randint(1, 6, (n, p)),
    "counts": lambda random, n, p: random.poisson(0.7, (n, p)),
    "mostly zeros": lambda random, n, p: random.randint(1, 90, (n, p)) * (random.rand(n, p) < 0.2),
    "marks up to 99": lambda random, n, p: random.randint(40, 100, (n + 10, p)),
    "signed": lambda random, n, p: random.randint(-99, 100, (n + 10, p)),
    "measurements": lambda random, n, p: random.normal(50, 9, (n, p)).round(1),
    "heavy tails": lambda random, n, p: random.lognormal(8, 2, (n, p)).round(2),
    "proportional": lambda random, n, p: np.outer(np.arange(1, n + 1), random.rand(p).round(2)),
    "doubling": lambda random, n, p: np.outer(2.0 ** np.arange(min(n, 30)), [1, 8, 1.37]),
    "centred": make_centred,
    "designed": make_factorial,
    "doses": make_doses,
    "prices": make_prices,
}


def add_subtotals(rows, size):
    groups = [rows[start : start + size] for start in range(0, len(rows), size)]
    return stack_rows(*(part for group in groups for part in (group, group.sum())), rows.sum())


WITH_SUMS = {
    "a total at the foot": lambda rows: stack_rows(rows, rows.sum()),
    "a total at the top": lambda rows: stack_rows(rows.sum(), rows),
    "a rounded total": lambda rows: stack_rows(rows, rows.sum().round()),
    "a total of unrounded parts": lambda rows: stack_rows(rows, (rows.sum() + 0.02).round(2)),
    "quarters and the year": lambda rows: add_subtotals(rows, 3),
    "halves and the whole": lambda rows: add_subtotals(rows, len(rows) // 2),
    "a numbered total": lambda rows: stack_rows(rows, rows.sum()).reset_index(),
    "in float32": lambda rows: stack_rows(rows, rows.sum()).astype("float32"),
}
SUSPECT_ROWS = {
    "a total with a rate": lambda rows: rows.sum().where(rows.columns != "b", 50),
    "sums beside a mean": lambda rows: rows.agg({"a": "mean", "b": "mean", "y": "sum"}),
    "a mean": lambda rows: rows.mean().round(2),
    "a total that misses a row": lambda rows: rows.drop(index=5).sum(),
    "a total that misses several": lambda rows: rows[3:].sum(),
}


@pytest.mark.parametrize("kind", CLEAN_GENERATORS)
def test_clean_tables_keep_all_rows(kind):
    random = np.random.RandomState(1)
    for _ in range(12):
        rows = CLEAN_GENERATORS[kind](random, random.choice([6, 12, 40, 400]), random.randint(2, 6))
        names = [f"Shop {i}" for i in range(len(rows))]
        for position, name in zip((0, -1), random.choice(SUMMARY_LIKE_NAMES, 2, replace=False)):
            names[position] = name
        for table in (rows, pd.DataFrame(rows).assign(name=names)):
            assert np.array_equal(read_dataset(table).values, rows)


@pytest.mark.parametrize("kind", WITH_SUMS)
@pytest.mark.parametrize("n", [24, 480])
def test_unlabelled_sums_are_removed(kind, n):
    for seed in range(3 if n < 100 else 1):
        data = read_dataset(WITH_SUMS[kind](rows := make_measurements(seed, n)))
        np.testing.assert_allclose(data.values, rows, rtol=1e-6)
        assert "totals" in data.notes[0]


@pytest.mark.parametrize("kind", SUSPECT_ROWS)
@pytest.mark.parametrize("n", [24, 480])
def test_suspected_summary_raises(kind, n):
    row = SUSPECT_ROWS[kind](rows := make_measurements(0, n))
    for table, row_number in ((stack_rows(rows, row), n + 1), (stack_rows(row, rows), 1)):
        with pytest.raises(InputError, match=f"Row {row_number} looks like a total"):
            load(table)


@pytest.mark.parametrize("label", ["average", "total loss", "total", "N", "SD"])
def test_category_named_like_summary_is_data(label):
    random = np.random.RandomState(0)
    for _ in range(10):
        rows = pd.DataFrame(random.randint(1, 4, (60, 2)))
        assert len(load(rows.assign(kind=random.choice([label, "other"], 60)))) == 60


@pytest.mark.parametrize("label", ["Grand Total", "Gesamtergebnis"])
@pytest.mark.parametrize("sizes", [[40], [6], [40, 10], [60, 20, 5]], ids=str)
@pytest.mark.parametrize("subtotal_above", [True, False])
def test_pivot_table_subtotals_are_removed(label, sizes, subtotal_above):
    def iter_outline(rows, sizes):
        for start in range(0, len(rows), sizes[0]):
            group = rows[start : start + sizes[0]]
            subtotal = [(f"Region of {group.index[0]}", group.sum())]
            inner = [*iter_outline(group, sizes[1:])] if sizes[1:] else [group]
            yield from subtotal + inner if subtotal_above else inner + subtotal

    table = stack_labelled_rows([*iter_outline(make_shops(), sizes), (label, make_shops().sum())])
    assert np.array_equal(read_dataset(table).values, make_shops())


@pytest.mark.parametrize("sizes", [(30, 1, 50), (400, 350, 500)], ids=str)
@pytest.mark.parametrize("subtotal_above", [True, False])
def test_grand_total_of_undetected_subtotals_raises(sizes, subtotal_above):
    groups = [make_measurements(seed, n) for seed, n in enumerate(sizes)]
    parts = [part for rows in groups for part in (rows, rows.sum())[:: -1 if subtotal_above else 1]]
    with pytest.raises(InputError, match=f"Row {sum(sizes) + 4} looks like a total"):
        load(stack_rows(*parts, stack_rows(*groups).sum()))


@pytest.mark.parametrize("label", ["Total 2023", "All regions"])
def test_inexact_labelled_total_raises(label):
    with pytest.raises(InputError, match=f"Row 121 is labelled '{label}'"):
        read_dataset(stack_labelled_rows([make_shops(), (label, 1.02 * make_shops().sum())]))


@pytest.mark.parametrize("skipped", [True, False])
def test_total_with_or_without_codes(skipped):
    table = make_shops()
    table.iloc[3, 0] = -999
    total = (table.replace(-999, np.nan) if skipped else table).sum()
    assert (
        len(read_dataset(stack_labelled_rows([table, ("All regions", total)]), missing=-999).y)
        == 119
    )


def make_provinces(position, label, ratio=1.02):
    """Insert a row whose `y` is `ratio` times the sum of the others, with typical rates."""
    rows = make_shops()
    national_row = (label, pd.Series({"a": 50, "b": 15, "y": ratio * rows.y.sum()}))
    return stack_labelled_rows([rows[:position], national_row, rows[position:]])


@pytest.mark.parametrize("position", [0, 57, 120])
@pytest.mark.parametrize("ratio", [0.98, 1, 1.02])
def test_national_total_raises_in_any_row(position, ratio):
    with pytest.raises(InputError, match=f"Row {position + 1} looks like a total.*'not a total'"):
        load(make_provinces(position, "Norland", ratio))


def test_large_row_far_from_sum_is_data():
    assert len(load(make_provinces(57, "Norland", ratio=1.05))) == 121


def test_marker_keeps_only_its_row():
    assert len(read_dataset(make_provinces(57, "Norland (not a total)")).y) == 121
    table = make_provinces(57, "Norland").assign(remark="")
    table.loc[3, "remark"] = "Not a total"
    with pytest.raises(InputError, match="Row 58"):
        load(table)
    table.loc[57, "remark"] = "Not a total"
    assert len(read_dataset(table).y) == 121


def test_marker_keeps_exact_sum():
    assert (
        len(load(stack_labelled_rows([make_shops(), ("not a total", make_shops().sum())]))) == 121
    )


def test_total_includes_row_that_subtotal_omits():
    rows = make_shops()[:20]
    table = stack_labelled_rows([rows, ("Subtotal", rows[1:].sum()), ("Total", rows.sum())])
    assert np.array_equal(read_dataset(table).values, rows)
