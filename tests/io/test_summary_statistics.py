"""The numerical evidence that a row is a summary."""

import numpy as np
import pandas as pd
import pytest

from lsqrepro import InputError, load
from reading import make_measurements, make_shops, read_dataset, stack_labelled_rows, stack_rows

MIXED_AGGREGATION = {"a": "mean", "b": "mean", "y": "sum"}


def test_mixed_subtotal_raises():
    rows = make_measurements(0, 80).assign(a=lambda t: t.a - 10, b=1.0)
    summary = rows[:40].agg({"a": "sum", "b": "sum", "y": "mean"})
    with pytest.raises(InputError, match="Row 41 looks like a total"):
        load(stack_rows(rows[:40], summary, rows[40:]))


def test_unlabelled_std_after_total_raises():
    rows = make_measurements(0)
    with pytest.raises(InputError, match="Row 26 looks like a total"):
        load(stack_rows(rows, rows.sum(), rows.std()))


def test_total_of_missing_values_and_small_integers():
    incomplete = make_measurements(0).mask(np.eye(24, 3, dtype=bool))
    small = pd.DataFrame(np.random.RandomState(0).randint(1, 6, (20, 3)))
    for rows in (incomplete, small):
        assert len(load(stack_rows(rows, rows.sum()))) == len(rows)


def test_total_requires_minimum_digit_count():
    rows = pd.DataFrame({"x": [2, 1, 3, 5], "y": [3, 1, 4, 1]}, ["A", "B", "Total Wine", "C"])
    assert len(load(rows)) == 4
    assert len(load(rows.assign(x=[20, 11, 31, 5]))) == 3


@pytest.mark.parametrize(
    "settings",
    [
        np.column_stack([np.linspace(1.01, 9.01, 9), np.linspace(20.03, 60.03, 9)[::-1]]),
        np.array([[0, 0], [1, 0], [0, 1], [0.5, 0], [0, 0.25], [0.5, 0.5], [0, 0]]),
    ],
    ids=["balanced levels", "few levels"],
)
def test_design_centre_point_is_data(settings):
    y = np.random.RandomState(0).normal(50, 5, len(settings)).round(1)
    rows = np.column_stack([settings, y])
    centre = [*settings.mean(axis=0).round(4), y.mean().round(1)]
    assert len(load(np.vstack([rows, centre]))) == len(rows) + 1


def test_coincidental_round_sum_is_data():
    rows = np.array([[100, 5000], [400, 1000], [500, 6000], [200, 7000], [300, 2000]])
    assert len(load(rows)) == 5


def test_coincidental_counts_raise_until_marked():
    men = [13, 2, 3, 1, 0, 2, 1, 0, 4]
    women = [16, 1, 5, 0, 3, 1, 2, 3, 1]
    rows = pd.DataFrame({"men": men, "women": women, "wage": [31.1, *np.arange(28.3, 36)]})
    with pytest.raises(InputError, match="Row 1 looks like a total"):
        load(rows)
    assert len(load(rows.rename({0: "not a total"}))) == 9


def test_label_confirms_small_integers():
    rows = pd.DataFrame(np.random.RandomState(0).randint(0, 3, (12, 2)), columns=["x", "y"])
    assert len(load(pd.concat([rows, rows.describe()]))) == 12
    parts = [rows[:1], rows[:1].set_axis(["Subtotal"]), rows[1:], rows[1:].agg(["sum"])]
    assert len(load(pd.concat(parts))) == 12


@pytest.mark.parametrize(
    ("size", "label", "aggregation"),
    [
        (10, "Region {} Total", MIXED_AGGREGATION),
        (4, "Region {} Total", {"a": "sum", "b": "mean", "y": "sum"}),
        (10, "Region {} Average", "mean"),
        (120, "S.E.M.", "sem"),
    ],
)
def test_labelled_mixed_summaries_are_removed(size, label, aggregation):
    groups = [make_shops()[i : i + size] for i in range(0, 120, size)]
    parts = [
        part for i, g in enumerate(groups) for part in (g, (label.format(i), g.agg(aggregation)))
    ]
    assert np.array_equal(read_dataset(stack_labelled_rows(parts)).values, make_shops())


def test_describe_rows_are_removed(tmp_path):
    stack_labelled_rows([make_shops(), make_shops().describe().round(2)]).to_csv(
        tmp_path / "t.csv", index=False
    )
    assert np.array_equal(read_dataset(tmp_path / "t.csv").values, make_shops())
