"""General-purpose charts: scatter panels, curves and confidence intervals."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
lazy from matplotlib.axes import Axes

from lsqrepro.display.figure import (
    GREY,
    CaptionedFigure,
    create_subplots,
    format_axis_label,
    get_colour,
    plot_points,
)
from lsqrepro.numerics.arrays import Array

_LABEL_SPACING = 0.075  # as a fraction of the axes' height


@dataclass(frozen=True)
class Panel:
    """One scatter plot of `plot_panels`, with its overlays.

    Parameters
    ----------
    rows : ndarray of shape (n_samples, 2)
        The points (x, y).
    labels : ndarray of shape (n_samples,), optional
        Cluster index of each point, from 0.
    centres : ndarray of shape (n_clusters, 2), optional
    cluster_lines : ndarray of shape (n_clusters, 2), optional
        Intercept and slope of each cluster's line, drawn over that cluster. Requires `labels`.
    lines : mapping of str to (intercept, slope), optional
        Named lines, drawn across the panel.
    squares : bool, default=False
        Whether to draw the squared residuals from the first of `lines`.
    """

    rows: Array
    labels: Array | None = None
    centres: Array | None = None
    cluster_lines: Array | None = None
    lines: Mapping[str, Any] = field(default_factory=dict)
    squares: bool = False


def plot_panels(
    panels: Mapping[str, Panel], caption: str, columns: int = 3, names: str = "x y"
) -> CaptionedFigure:
    """Draw a grid of scatter plots.

    Parameters
    ----------
    panels : mapping of str to Panel
        Each panel, by its title.
    caption : str
    columns : int, default=3
        Maximum number of panels in a row.
    names : str, default="x y"
        The two axis labels, separated by a space.

    Returns
    -------
    CaptionedFigure
    """
    height = {1: 3.8, 2: 2.9}.get(min(columns, len(panels)), 2.6)
    with create_subplots(len(panels), columns, height) as (figure, all_axes):
        for axes, (title, panel) in zip(all_axes, panels.items()):
            axes.set(title=title, xlabel=names.split()[0], ylabel=names.split()[1])
            _draw_panel(axes, panel)
    return CaptionedFigure(figure, caption)


def _draw_panel(axes: Axes, panel: Panel) -> None:
    """Draw the points of `panel`, then its overlays."""
    x, y = panel.rows.T
    plot_points(axes, x, y, panel.labels)
    axes.margins(0.12)
    axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())  # the lines must not widen the limits
    x_limits = np.array(axes.get_xlim())
    for m, (centre_x, centre_y) in enumerate([] if panel.centres is None else panel.centres):
        axes.scatter(centre_x, centre_y, 110, get_colour(m), marker="X", edgecolors="black")
    if panel.cluster_lines is not None:
        for m, (intercept, slope) in enumerate(panel.cluster_lines):
            x_range = np.sort(x[panel.labels == m])[[0, -1]]
            axes.plot(x_range, intercept + slope * x_range, color=get_colour(m), linewidth=2)
            position = (x_range.mean(), y[panel.labels == m].max())
            axes.text(*position, str(m + 1), color=get_colour(m), va="bottom", weight="bold")
    line_labels = []
    for index, (name, (intercept, slope)) in enumerate(panel.lines.items()):
        colour = get_colour(-index if panel.labels is not None else index, name)
        predictions = intercept + slope * x_limits
        axes.plot(x_limits, predictions, "--" if name == "weighted" else "-", color=colour)
        line_labels.append((predictions[1], name, colour))
    _draw_line_labels(axes, line_labels)
    if panel.squares:
        intercept, slope = next(iter(panel.lines.values()))
        residuals = y - intercept - slope * x
        geometry = {"height": residuals, "width": -residuals, "bottom": y - residuals}
        axes.bar(x, **geometry, align="edge", color=get_colour(0), alpha=0.25)
        axes.set_aspect("equal")


def plot_curves(data: pd.DataFrame, caption: str, **properties: Any) -> CaptionedFigure:
    """Plot each column against the index, as a line labelled at its right end.

    Parameters
    ----------
    data : DataFrame
        Missing values are skipped.
    caption : str
    **properties
        Passed to `matplotlib.axes.Axes.set`, such as `xlabel` or `yscale`.

    Returns
    -------
    CaptionedFigure
    """
    with create_subplots() as (figure, (axes,)):
        line_labels = []
        for index, (name, column) in enumerate(data.dropna(axis=1, how="all").items()):
            # Colour 1, orange, is skipped: as a thin line it looks like the classifier's red.
            colour = get_colour(index + (index > 0), name)
            axes.plot(column.dropna(), "os^vD"[index % 5] + "-", color=colour, markersize=4)
            line_labels.append((column.dropna().iloc[-1], name, colour))
        axes.set(**properties)
        _draw_line_labels(axes, line_labels)
    return CaptionedFigure(figure, caption)


def _draw_line_labels(axes: Axes, line_labels: list[tuple[float, str, str]]) -> None:
    """Draw each (y, name, colour) at the right edge of `axes`, without overlaps."""
    axes.get_ylim()  # applies the pending autoscaling, which the transform depends on
    data_to_axes = axes.transData + axes.transAxes.inverted()
    upper_bound = 0.97
    for rank, (y, name, colour) in reversed(list(enumerate(sorted(line_labels)))):
        lower_bound = 0.03 + _LABEL_SPACING * rank
        position = np.clip(data_to_axes.transform((1, y))[1], lower_bound, upper_bound)
        axes.text(1.02, position, name, color=colour, transform=axes.transAxes, va="center")
        upper_bound = position - _LABEL_SPACING


def plot_intervals(
    series: Mapping[str, pd.DataFrame],
    caption: str,
    xlabel: str,
    mark: float | None = None,
    separate_panels: bool = False,
) -> CaptionedFigure:
    """Draw a forest plot: a point estimate and its interval for each row.

    Parameters
    ----------
    series : mapping of str to DataFrame
        Each series, by its name, with the columns `value`, `low` and `high`. Rows are matched
        across series by their index.
    caption : str
    xlabel : str
    mark : float, optional
        Position of a vertical reference line.
    separate_panels : bool, default=False
        Whether each series gets a separate panel.

    Returns
    -------
    CaptionedFigure
    """
    combined = pd.concat(series.values())
    names = combined.index.unique()
    count = len(series) if separate_panels else 1
    height = 1.2 + 0.27 * len(names)
    with create_subplots(count, count, height, sharex=True, sharey=True) as (figure, all_axes):
        for index, (name, estimates) in enumerate(series.items()):
            axes = all_axes[index if separate_panels else 0]
            rank = 0 if separate_panels else index  # among the series in this panel
            y = names.get_indexer(estimates.index) + rank / 5
            colour = get_colour(rank, name)
            label = format_axis_label(name, 40, fallback=f"series {index + 1}")
            axes.hlines(y, estimates.low, estimates.high, colour)
            axes.plot(estimates.value, y, "os"[rank % 2], color=colour, markersize=5, label=label)
            axes.set(title=label if separate_panels else "", xlabel=xlabel, ylim=(len(names), -1))
            if mark is not None:
                axes.axvline(mark, color=GREY, linewidth=1, zorder=0)
        all_axes[0].set_yticks(range(len(names)), names)
        if len(series) > count:
            figure.legend(loc="outside upper right", ncols=len(series))

        # Clip the axis, so that one very wide interval does not make the others unreadable.
        centre = combined.value.median() if mark is None else mark
        distances = (combined[["low", "high"]] - centre).abs().max(axis=1)
        limit = 10 * distances.median()
        if distances.max() > limit > 0:
            left = min(centre - limit, combined.value.min() - limit / 10)  # shows the minimum
            axes.set_xlim(*np.clip(axes.get_xlim(), left, centre + limit))
            caption += " The widest intervals extend beyond the axis."
    return CaptionedFigure(figure, caption)
