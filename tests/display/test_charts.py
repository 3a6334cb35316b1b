import pandas as pd
import pytest

from lsqrepro.display import plot_intervals

COLUMNS = ["value", "low", "high"]


@pytest.mark.parametrize("separate_panels", [False, True])
def test_plot_intervals_aligns_rows_by_name(separate_panels):
    estimates = pd.DataFrame([(2, 1, 5), (3, 2, 4)], ["a", "b"], COLUMNS)
    series = {"one": estimates, "two": estimates[::-1] + 1}
    all_axes = plot_intervals(series, "", "", separate_panels=separate_panels).figure.axes
    assert [label.get_text() for label in all_axes[0].get_yticklabels()] == ["a", "b"]
    assert all_axes[-1].lines[-1].get_xydata().round().tolist() == [[4, 1], [3, 0]]
    assert all_axes[-1].collections[-1].get_segments()[0].round().tolist() == [[3, 1], [5, 1]]


def test_plot_intervals_clips_the_axis_to_exclude_an_outlier():
    estimates = pd.DataFrame([*[(0, -0.01, 0.01)] * 4, (4, -1, 9)], columns=COLUMNS)
    plot = plot_intervals({"": estimates}, "", "", mark=0)
    assert plot.figure.axes[0].get_xlim() == pytest.approx((-0.1, 0.1))
    assert "beyond the axis" in plot.caption
    assert not plot_intervals({"": estimates[:4]}, "", "", mark=0).caption
    # The minimum is the best model, so it stays visible.
    assert plot_intervals({"": -estimates}, "", "", mark=0).figure.axes[0].get_xlim()[0] < -4
