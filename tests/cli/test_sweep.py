"""sweep.csv and sweep.png."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

import lsqrepro
from cli.command_helpers import call_main
from lsqrepro.cli.sweep_figure import plot_sweep
from lsqrepro.display import CaptionedFigure
from lsqrepro.evaluation import cross_validation, dependence

pytestmark = pytest.mark.usefixtures("in_tmp_path")


@pytest.fixture
def no_rendering(monkeypatch):
    monkeypatch.setattr(CaptionedFigure, "render", lambda *_, **__: b"")


def test_sweep_writes_one_row_per_point(user_workbook):
    target = pd.read_excel(user_workbook, engine="calamine").columns[2]
    input_settings = {"data": user_workbook, "target": target, "missing": -999}
    assert "3 of 4 points" in call_main("sweep", k=[2, 3], groups=[1, 3], **input_settings)
    table = pd.read_csv("runs/sweep-001/sweep.csv")
    assert list(table.k) == [2, 2, 3, 3]
    assert set(table.target) == {"'" + target}
    assert list(table.reason.str.contains("at most k", na=False)) == [False, True, False, False]
    assert Path("runs/sweep-001/sweep.png").stat().st_size > 10_000


def test_errors_match_scikit_learn_on_folds_of_first_seed(no_rendering):
    call_main("sweep", data="synthetic", k=3, seed=[5, 2], out="s")
    point = pd.read_csv("s/sweep.csv").iloc[1]
    result = lsqrepro.fit("synthetic", k=3, seed=2)
    X, y, labels = result.X, result.y, result.labels
    folds = cross_validation.make_folds(dependence.find_row_groups(result).group_labels, seed=5)

    def compute_ols_residuals(train, test):
        return y[test] - LinearRegression().fit(X[train], y[train]).predict(X[test])

    def compute_classifier_residuals(train, test):
        return y[test] - lsqrepro.fit(result.data.values[train], k=3, seed=2).predict(X[test])

    def compute_rmse(residuals):
        return np.mean(residuals**2) ** 0.5

    cluster_residuals = [compute_ols_residuals(labels == m, labels == m) for m in range(3)]
    ols_errors = [compute_rmse(compute_ols_residuals(*fold)) for fold in folds]
    classifier_errors = [compute_rmse(compute_classifier_residuals(*fold)) for fold in folds]
    cluster_order = np.argsort([y[labels == m].mean() for m in range(3)])
    expected = {
        "rows": 2000,
        "threshold_used": result.threshold,
        "pooled_error": compute_rmse(compute_ols_residuals(labels >= 0, labels >= 0)),
        "classifier_error": result.classifier_error,
        "own_planes_error": compute_rmse(np.concatenate(cluster_residuals)),
        "pooled_held_out_error": np.mean(ols_errors),
        "held_out_error": np.mean(classifier_errors),
        "held_out_difference": np.mean(classifier_errors) - np.mean(ols_errors),
        "class_count": len(set(result.classes)),
        "classes": "; ".join(np.take(result.classes, cluster_order)),
    }
    assert point.difference_low < point.held_out_difference < point.difference_high
    assert len(set(expected.values())) == len(expected)  # so that a swap would be detected
    assert point[list(expected)].to_dict() == pytest.approx(expected)


def test_equal_partitions_have_equal_classes(ccpp_table, no_rendering):
    first, second = (lsqrepro.fit(ccpp_table, k=2, seed=seed) for seed in (1, 3))
    np.testing.assert_array_equal(first.labels, 1 - second.labels)
    assert first.classes != second.classes
    call_main("sweep", k=2, seed=[1, 3], out="s")
    assert list(pd.read_csv("s/sweep.csv").classes) == ["weighted; pooled"] * 2


def test_test_error_uses_every_row_of_large_table(no_rendering):
    """The one outlier is a test row in half of the folds, and then dominates their RMSE."""
    random = np.random.RandomState(0)
    table = pd.DataFrame(random.normal(size=(40_000, 2)), columns=["x", "y"])
    table.loc[39_000, "y"] = 2000
    table.to_csv("large.csv", index=False, float_format="%.4f")
    call_main("sweep", data="large.csv", k=2, cluster_on="features", related_by="none", out="s")
    expected = (np.sqrt(1 + 2000**2 / 20_000) + 1) / 2
    assert pd.read_csv("s/sweep.csv").pooled_held_out_error[0] == pytest.approx(expected, rel=0.01)


def test_earlier_sweep_is_kept(no_rendering):
    outputs = [call_main("sweep", data="synthetic", k=k, out="s") for k in (2, 3)]
    assert ["s-earlier-001" in stdout for stdout in outputs] == [False, True]
    assert list(pd.read_csv("s-earlier-001/sweep.csv").k) == [2]


@pytest.fixture(scope="module")
def sweep_table():
    columns = [
        *("pooled_error", "classifier_error", "own_planes_error", "pooled_held_out_error"),
        *("held_out_error", "difference_low", "held_out_difference", "difference_high"),
    ]
    table = pd.DataFrame(np.arange(32.0).reshape(4, 8), columns=columns)
    return table.assign(k=[2, 2, 3, 3], data=["/a/one.csv", "/a/two.csv"] * 2, class_count=2)


@pytest.fixture(scope="module")
def sweep_axes(sweep_table):
    return plot_sweep(sweep_table, ["k", "data"]).figure.axes


def test_figure_labels_each_error(sweep_table, sweep_axes):
    plotted = {
        (axes.get_ylabel(), markers.get_label()): sweep_table.columns[
            int(markers.get_offsets()[0, 1])
        ]
        for axes in sweep_axes[:2]
        for markers in axes.collections
    }
    assert plotted == {
        ("training RMSE", "pooled OLS fit"): "pooled_error",
        ("training RMSE", "classifier"): "classifier_error",
        ("training RMSE", "each cluster's OLS fit"): "own_planes_error",
        ("test RMSE", "pooled OLS fit"): "pooled_held_out_error",
        ("test RMSE", "classifier"): "held_out_error",
    }


def test_figure_shows_confidence_intervals(sweep_table, sweep_axes):
    markers, intervals = sweep_axes[2].collections
    np.testing.assert_array_equal(markers.get_offsets()[:, 1], sweep_table.held_out_difference)
    bounds = np.array(intervals.get_segments())[:, :, 1]
    np.testing.assert_array_equal(bounds, sweep_table[["difference_low", "difference_high"]])


def test_figure_shows_every_varied_setting(sweep_axes):
    plotted = {}
    for axes in sweep_axes[4:]:
        labels = [label.get_text() for label in axes.get_yticklabels()]
        plotted[axes.get_ylabel()] = [labels[int(y)] for _, y in axes.collections[0].get_offsets()]
    assert plotted == {"k": ["2", "2", "3", "3"], "data": ["one.csv", "two.csv"] * 2}
