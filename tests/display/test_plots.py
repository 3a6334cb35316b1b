from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from lsqrepro import fit
from lsqrepro.display import (
    plot_by_cluster,
    plot_differences,
    plot_features,
    plot_figure_1,
)
from lsqrepro.display.figure import format_axis_label


def assert_labels_inside(axes):
    corners = [corner for text in axes.texts for corner in text.get_window_extent().corners()]
    assert corners
    assert all(axes.get_window_extent().contains(*corner) for corner in corners)


def test_figure_1_draws_each_series_under_its_name_on_linear_axes(synthetic_result):
    result = synthetic_result.refit(threshold=0.3)
    rmse_axes, difference_axes, zoom_axes = plot_figure_1(result).figure.axes
    legend = rmse_axes.get_legend()
    names = {
        patch.get_facecolor(): text.get_text()
        for patch, text in zip(legend.get_patches(), legend.texts)
    }
    assert {
        names[bars[0].get_facecolor()]: list(bars.datavalues) for bars in rmse_axes.containers
    } == {
        "ERROR (pooled)": list(result.pooled_errors),
        "Error (weighted)": list(result.weighted_errors),
    }
    for axes in (difference_axes, zoom_axes):
        assert axes.get_yscale() == "linear"
        assert list(axes.containers[0].datavalues) == list(result.differences)
    assert difference_axes.get_ylim()[0] < result.differences.min() < zoom_axes.get_ylim()[0]
    assert [text.get_text().split()[1] for text in difference_axes.texts] == result.verdicts


@pytest.mark.parametrize(
    ("settings", "is_magnified"),
    [({}, True), ({"k": 3}, False), ({"threshold": 0}, False), ({"threshold": 5}, False)],
)
def test_figure_1_magnifies_only_if_a_small_bar_needs_it(paper_result, settings, is_magnified):
    plot = plot_figure_1(paper_result.refit(**settings))
    assert len(plot.figure.axes) == 2 + is_magnified
    assert ("magnified" in plot.caption) == is_magnified
    assert ("reconstructed" in plot.caption) == (not settings)


@pytest.mark.parametrize("k", [2, 4, 8])
def test_figure_1_labels_stay_inside_their_axes(synthetic_result, k):
    plot = plot_figure_1(synthetic_result.refit(k=k))
    plot.render()
    assert_labels_inside(plot.figure.axes[1])


def test_figure_1_caption_states_a_large_threshold(synthetic_result):
    assert "±1,000,000, is a tie" in plot_figure_1(replace(synthetic_result, threshold=1e6)).caption


def test_labels_of_adjacent_bars_do_not_overlap(synthetic_result):
    result = replace(synthetic_result, errors=np.array([[3, 2], [3, 2], [2, 2], [2, 9]]))
    assert result.verdicts[:2] == ["weighted", "weighted"]
    for plot in (plot_figure_1(result), plot_differences(dict.fromkeys("abc", result), "")):
        plot.render()
        left, right, *_ = (text.get_window_extent() for text in plot.figure.axes[1].texts)
        assert right.x0 - left.x1 > 2


def test_plot_differences_draws_each_fit_on_a_shared_axis(synthetic_result):
    fits = {f"k = {k}": synthetic_result.refit(k=k) for k in (4, 2, 3)}
    plot = plot_differences(fits, "")
    plot.render()
    assert len({axes.get_ylim() for axes in plot.figure.axes}) == 1
    for axes, (title, result) in zip(plot.figure.axes, fits.items(), strict=True):
        assert axes.get_title() == title
        assert list(axes.containers[0].datavalues) == list(result.differences)
        assert_labels_inside(axes)


@pytest.mark.parametrize("feature_count", [2, 6])
@pytest.mark.parametrize("maximum", [9e4, 5e5])
def test_long_tick_labels_do_not_overlap(feature_count, maximum):
    data = np.random.RandomState(0).uniform(maximum / 9, maximum, (200, feature_count + 1))
    plot = plot_features(fit(data), "")
    plot.render()
    for axes in plot.figure.axes:
        boxes = [label.get_window_extent() for label in axes.get_xticklabels()]
        assert all(right.x0 - left.x1 > 4 for left, right in pairwise(boxes))


@pytest.mark.filterwarnings("error")  # a missing glyph is a warning
def test_column_name_is_drawn_literally_or_replaced_by_its_symbol(make_scaled_frame):
    frame = make_scaled_frame().set_axis(["$a$ é", "\U0010fffd", "价格"], axis=1)
    plot = plot_features(fit(frame), "")
    assert plot.render().startswith(b"\x89PNG")
    assert [axes.get_xlabel() for axes in plot.figure.axes] == [r"x1: \$a\$ é", "x2"]
    assert plot.figure.get_supylabel() == format_axis_label("y: 价格", fallback="y")


def test_plot_by_cluster_draws_the_given_values(synthetic_result):
    plot = plot_by_cluster(synthetic_result, 2 * synthetic_result.y, "twice y", "")
    points = plot.figure.axes[0].collections[0].get_offsets()
    np.testing.assert_allclose(np.sort(points[:, 1]), np.sort(2 * synthetic_result.y))
