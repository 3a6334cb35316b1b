"""Fig. 1, and the other figures that describe a fit."""

from collections.abc import Mapping
from typing import Any

import numpy as np
lazy from matplotlib.axes import Axes

from lsqrepro.display.figure import (
    GREY,
    MAX_POINTS,
    POOLED,
    WEIGHTED,
    CaptionedFigure,
    create_subplots,
    format_axis_label,
    get_colour,
    plot_points,
)
from lsqrepro.display.formatting import (
    format_number,
    format_title,
    get_column_labels,
    get_symbols,
    remove_rounding_noise,
    select_number_format,
)
from lsqrepro.model import ClassifierResults, PooledResults
from lsqrepro.numerics.arrays import Array


def plot_figure_1(result: ClassifierResults, title: str | None = None) -> CaptionedFigure:
    """Draw Fig. 1: each cluster's RMSE under the pooled and weighted models, and the difference.

    If some differences are near the threshold and others far beyond it, a third panel magnifies
    the range around the threshold.

    Parameters
    ----------
    result : ClassifierResults
    title : str, optional
        The caption's first sentence. By default it names Fig. 1.

    Returns
    -------
    CaptionedFigure
    """
    magnitudes = np.abs(result.differences)
    zoom_limit = 2.5 * result.threshold
    magnify = magnitudes.min() < zoom_limit and magnitudes.max() > 3 * result.threshold
    layout = _select_layout(result.k, [1, 1.5, 1] if magnify else [1, 1.5])
    with create_subplots(**layout) as (figure, (rmse_axes, difference_axes, *zoom_axes)):
        clusters = _set_cluster_ticks(rmse_axes, result.k)
        rmse_axes.bar(clusters - 0.2, result.pooled_errors, 0.4, color=POOLED)
        rmse_axes.bar(clusters + 0.2, result.weighted_errors, 0.4, color=WEIGHTED)
        rmse_axes.set(title="RMSE by cluster", ylabel=_append_unit("RMSE", result), ymargin=0.4)
        rmse_axes.legend(["ERROR (pooled)", "Error (weighted)"], loc="upper left", fontsize=8)
        _draw_differences(difference_axes, result, "ERROR − Error", annotate=True)
        for axes in zoom_axes:
            _draw_differences(axes, result, "The same, magnified", annotate=False)
            axes.set_ylim(-zoom_limit, zoom_limit)
        figure.supxlabel("cluster")
    caption = title or f"{format_title('Fig. 1', result)}."
    caption += (
        " Each cluster's RMSE under the pooled OLS fit (ERROR) and under the weighted model"
        " (Error), and the difference."
    )
    if result.threshold:
        threshold = format_number(result.threshold)
        caption += f" A difference inside the grey band, ±{threshold}, is a tie."
    if magnify:
        caption += " The magnified view cuts off the longer bars."
    return CaptionedFigure(figure, " ".join([caption, *result.starved_notes]))


def plot_differences(fits: Mapping[str, ClassifierResults], caption: str) -> CaptionedFigure:
    """Draw the RMSE differences of Fig. 1 for several fits, on a shared y-axis.

    Parameters
    ----------
    fits : mapping of str to ClassifierResults
        Each fit, by the title of its panel.
    caption : str

    Returns
    -------
    CaptionedFigure
    """
    largest_fit = max(fits.values(), key=lambda result: result.k)
    layout = _select_layout(largest_fit.k, [1] * len(fits))
    with create_subplots(**layout, sharey=True) as (figure, all_axes):
        for axes, (title, result) in zip(all_axes, fits.items()):
            _draw_differences(axes, result, format_axis_label(title, 40), annotate=True)
            caption += "".join(f" {title}: {note}" for note in result.starved_notes)
        figure.supxlabel("cluster")
        figure.supylabel(_append_unit("ERROR − Error", largest_fit))
    return CaptionedFigure(figure, caption)


def _select_layout(k: int, width_ratios: list[float]) -> dict[str, Any]:
    """Select one row of panels if the labels of `k` bars fit in each, and otherwise one column."""
    if k <= 4:
        return {"count": len(width_ratios), "height": 3.3, "width_ratios": width_ratios}
    return {"count": len(width_ratios), "height": 2.0, "columns": 1}


def _set_cluster_ticks(axes: Axes, k: int) -> Array:
    """Number the x-axis from 1 to `k`, and return those positions."""
    clusters = np.arange(1, k + 1)
    axes.set(xticks=clusters if k <= 25 else clusters[::2], xlim=(0.4, k + 0.6))
    return clusters


def _draw_differences(axes: Axes, result: ClassifierResults, title: str, annotate: bool) -> None:
    """Draw a bar for each cluster in its verdict's colour, over the threshold's grey band."""
    axes.use_sticky_edges = False  # leaves a margin for labels on both sides of zero
    axes.set(title=title, ymargin=0.25 if result.k <= 4 else 0.5)
    D = remove_rounding_noise(result.differences, result.pooled_error)
    colours = [get_colour(0, verdict) for verdict in result.verdicts]
    bars = axes.bar(_set_cluster_ticks(axes, result.k), D, 0.55, color=colours, zorder=2)
    axes.axhspan(-result.threshold, result.threshold, color=GREY, alpha=0.25, linewidth=0)
    axes.axhline(0, color=GREY, linewidth=0.8)
    if annotate and result.k <= 10:
        spec = select_number_format(D, 2 if np.abs(D).max() < 100 else 0)
        labels = [
            f"{difference:{spec}}\n{verdict}".replace("-", "−")
            for difference, verdict in zip(D, result.verdicts)
        ]
        axes.bar_label(bars, labels, padding=2, fontsize=7)


def plot_features(fit: PooledResults, caption: str) -> CaptionedFigure:
    """Plot the target against each feature, or the six that are most correlated with it.

    Parameters
    ----------
    fit : PooledResults or ClassifierResults
        With a ClassifierResults, the points are coloured by cluster.
    caption : str

    Returns
    -------
    CaptionedFigure
    """
    if len(fit.features) > 6:
        caption += " These are the 6 features most strongly correlated with y."
    features = sorted(_rank_features_by_correlation(fit)[:6])
    return _plot_against_features(fit, features, fit.y, _format_column_label(fit, -1, 32), caption)


def plot_by_cluster(
    result: ClassifierResults,
    values: Array,
    quantity: str,
    caption: str,
    feature: int | None = None,
) -> CaptionedFigure:
    """Plot one value for each row against a feature, coloured by cluster.

    Parameters
    ----------
    result : ClassifierResults
    values : ndarray of shape (n_samples,)
        In the unit of the target, such as residuals.
    quantity : str
        Label of the y-axis, to which the unit is appended.
    caption : str
    feature : int, optional
        Column index in ``result.X``. By default, the feature most correlated with the target.

    Returns
    -------
    CaptionedFigure
    """
    j = _rank_features_by_correlation(result)[0] if feature is None else feature
    plot = _plot_against_features(result, [j], values, _append_unit(quantity, result), caption)
    plot.figure.axes[0].axhline(0, color=GREY, linewidth=1)
    return plot


def _rank_features_by_correlation(fit: PooledResults) -> Array:
    """Sort the feature indices by descending absolute correlation with the target."""
    X = fit.X - fit.X.mean(axis=0)
    return np.argsort(-np.abs((fit.y - fit.y.mean()) @ X) / np.linalg.norm(X, axis=0), stable=True)


def _plot_against_features(
    fit: PooledResults, features: list[int], values: Array, ylabel: str, caption: str
) -> CaptionedFigure:
    """Draw a scatter plot of `values` against each of `features`."""
    columns = 2 if len(features) == 4 else 3
    height = 2.6 if len(features) > 1 else 3.4
    with create_subplots(len(features), columns, height, sharey=True) as (figure, all_axes):
        for axes, j in zip(all_axes, features):
            plot_points(axes, fit.X[:, j], values, getattr(fit, "labels", None))
            axes.set_xlabel(_format_column_label(fit, j, 20 if len(features) > 1 else 60))
        figure.supylabel(ylabel)
        if isinstance(fit, ClassifierResults) and fit.k <= 8:  # beyond that the colours repeat
            for m in range(fit.k):
                all_axes[0].scatter([], [], color=get_colour(m), label=f"cluster {m + 1}")
            figure.legend(loc="outside upper center", ncols=6, handletextpad=0)
    if fit.rows > MAX_POINTS:
        caption += f" The plot shows a random sample of {MAX_POINTS:,} of the {fit.rows:,} rows."
    return CaptionedFigure(figure, " ".join([caption, *getattr(fit, "starved_notes", [])]))


def _append_unit(quantity: str, fit: PooledResults) -> str:
    """Append the target's unit to the name of `quantity`."""
    return f"{quantity} ({fit.data.units[-1] or 'units of y'})"


def _format_column_label(fit: PooledResults, j: int, width: int) -> str:
    """Format the axis label of column `j`, or its symbol if no font can draw its name."""
    return format_axis_label(get_column_labels(fit)[j], width, fallback=get_symbols(fit)[j])
