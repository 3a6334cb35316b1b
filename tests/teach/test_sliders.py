"""The sliders' figures, and the widgets that display them in JupyterLab."""

import numpy as np
import pytest

import lsqrepro
from lsqrepro.display import plot_figure_1
from lsqrepro.teach.sliders import (
    format_slider_value,
    make_class_sliders,
    make_kmeans_sliders,
    make_line_sliders,
)

POINTS = np.array([[0.0, 1], [1, 3], [2, 6]])


@pytest.fixture
def get_widgets(monkeypatch):
    """get_widgets(sliders) returns what a notebook displays: the sliders, image and caption."""
    displayed = []
    monkeypatch.setattr("IPython.display.display", displayed.append)
    return lambda sliders: sliders._ipython_display_() or displayed.pop().children


@pytest.mark.parametrize(
    ("value", "expected"),
    [(1400.2, "1,400"), (13695.0, "13,695"), (99.96, "100"), (13.69, "13.7"), (0.1 * 3, "0.3")]
    + [(0.0000123456, "0.0000123"), (-0.5, "−0.5"), (0.0, "0"), (8, "8")],
)
def test_format_slider_value_has_no_exponent(value, expected):
    assert format_slider_value(value) == expected


def test_line_sliders_report_current_and_minimum_rss():
    frame = make_line_sliders(POINTS).draw(1, 2)
    minimum_rss = np.polyfit(*POINTS.T, 1, full=True)[1][0]
    assert frame.figure.axes[0].get_title() == "RSS = 1.00"
    assert f"RSS = {minimum_rss:.2f}" in frame.caption


def test_kmeans_sliders_plot_the_centroids_of_the_iteration():
    history = [(np.array([0, 1, 1]), POINTS[:2]), (np.array([0, 0, 1]), POINTS[1:])]
    axes = make_kmeans_sliders(POINTS, history).draw(2).figure.axes[0]
    centroids = np.vstack([markers.get_offsets() for markers in axes.collections[1:]])
    assert np.array_equal(centroids, POINTS[1:])


@pytest.mark.parametrize(("k", "threshold"), [(3, 99.0), (5, 0.0)])
def test_class_sliders_match_a_new_fit(synthetic_result, k, threshold):
    expected = lsqrepro.fit("synthetic", k=k, threshold=threshold)
    png, _ = make_class_sliders(synthetic_result).render_frame([k, threshold])
    assert png == plot_figure_1(expected).render()


def test_image_and_caption_update_with_the_slider(get_widgets, synthetic_result):
    sliders = make_class_sliders(synthetic_result.refit(threshold=1400))
    k, threshold, image, caption = get_widgets(sliders)
    initial_png = bytes(image.value)
    assert threshold.label == "1,400"
    assert "k = 4" in caption.value
    k.value = 2
    assert bytes(image.value) != initial_png
    assert "k = 2" in caption.value


def test_more_clusters_than_rows_show_the_error_and_no_image(get_widgets):
    result = lsqrepro.fit(lsqrepro.load("synthetic").head(7), k=2)
    k, _, image, caption = get_widgets(make_class_sliders(result))
    k.value = 8
    assert image.layout.display == "none"
    assert "8" in caption.value
    k.value = 2
    assert image.layout.display is None
    assert "Fig. 1" in caption.value
