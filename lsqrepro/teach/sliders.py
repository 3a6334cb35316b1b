"""Interactive figures. JupyterLab renders them on demand, and the book in advance."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from html import escape
from typing import Any

import numpy as np
lazy import IPython.display
lazy import ipywidgets

from lsqrepro.display import Panel, display_markdown, plot_panels
from lsqrepro.display.figure import CaptionedFigure
from lsqrepro.errors import InputError
from lsqrepro.numerics.arrays import Array
from lsqrepro.numerics.line import line
lazy from lsqrepro.display import plot_figure_1
lazy from lsqrepro.model import ClassifierResults


@dataclass(frozen=True)
class Sliders:
    """A figure that is redrawn when one of its sliders moves.

    Attributes
    ----------
    draw : callable
        Takes one value for each slider, in order, and returns a `CaptionedFigure`.
    controls : dict
        Maps each slider's label to its sequence of values and its initial value.
    """

    draw: Callable[..., CaptionedFigure]
    controls: dict[str, tuple[Sequence[Any], Any]]

    def render_frame(self, values: Sequence[Any]) -> tuple[bytes, str]:
        """Return the PNG and caption for `values`, or no bytes and the error if they fail."""
        try:
            figure = self.draw(*values)
        except InputError as error:
            return b"", error.cause
        return figure.render(), figure.caption

    def _ipython_display_(self) -> None:
        try:
            # An Image widget, unlike @interact, never waits for the browser to clear an output.
            image = ipywidgets.Image(layout={"max_width": "760px"})
        except ImportError:
            display_markdown(
                'The sliders need ipywidgets: in the checkout, run `pip install ".[lab]"`.'
            )
            return
        caption = ipywidgets.HTML()
        sliders = [
            ipywidgets.SelectionSlider(
                options=[(format_slider_value(value), value) for value in values],
                value=initial_value,
                description=label,
                continuous_update=False,
            )
            for label, (values, initial_value) in self.controls.items()
        ]

        def update_figure(_change: object = None) -> None:
            image.value, text = self.render_frame([slider.value for slider in sliders])
            image.layout.display = None if image.value else "none"
            caption.value = f"<em>{escape(text)}</em>"

        for slider in sliders:
            slider.observe(update_figure, "value")
        update_figure()
        IPython.display.display(ipywidgets.VBox([*sliders, image, caption]))


def format_slider_value(value: float) -> str:
    """Format with three significant digits or the whole integer part, and no exponent."""
    if abs(value) >= 100:
        return f"{value:,.0f}"
    return np.format_float_positional(value, 3, fractional=False, trim="-").replace("-", "−")


def make_line_sliders(points: Array) -> Sliders:
    """Make sliders for a line's intercept and slope, which show its squared residuals.

    Parameters
    ----------
    points : ndarray of shape (n_samples, 2)
        The columns are x and y.

    Returns
    -------
    Sliders
    """
    x, y = points.T

    def format_rss(intercept: float, slope: float) -> str:
        return f"RSS = {((y - intercept - slope * x) ** 2).sum():.2f}"

    def plot_line(*coefficients: float) -> CaptionedFigure:
        panel = Panel(points, lines={"": coefficients}, squares=True)
        caption = (
            f"The squares have the total area {format_rss(*coefficients)}. "
            f"The least-squares line has {format_rss(*line(x, y))}."
        )
        return plot_panels({format_rss(*coefficients): panel}, caption)

    intercepts = [n / 10 for n in range(51)]
    slopes = [n / 100 for n in range(101)]
    return Sliders(plot_line, {"intercept": (intercepts, 4.0), "slope": (slopes, 0.0)})


def make_kmeans_sliders(Z: Array, history: Sequence[tuple[Array, Array]]) -> Sliders:
    """Make a slider that steps through the iterations of k-means.

    Parameters
    ----------
    Z : ndarray of shape (n_samples, 2)
    history : sequence of (labels, centroids)
        One pair for each iteration, of shapes (n_samples,) and (n_clusters, 2).

    Returns
    -------
    Sliders
    """

    def plot_iteration(iteration: int) -> CaptionedFigure:
        panels = {f"iteration {iteration} of {len(history)}": Panel(Z, *history[iteration - 1])}
        caption = f"Iteration {iteration}. Each row takes the colour of its nearest centroid (×)."
        return plot_panels(panels, caption, names="z1 z2")

    return Sliders(plot_iteration, {"iteration": (range(1, len(history) + 1), 1)})


def make_class_sliders(result: ClassifierResults) -> Sliders:
    """Make sliders for `k` and `threshold`, which redraw Fig. 1.

    Parameters
    ----------
    result : ClassifierResults
        Gives the data, the other settings and the initial values.

    Returns
    -------
    Sliders
    """
    refit_cached = cache(lambda k: result.refit(k=k, groups=1))  # a threshold needs no new fit

    def plot_verdicts(k: int, threshold: float) -> CaptionedFigure:
        caption = f"As Fig. 1, with k = {k}."
        return plot_figure_1(replace(refit_cached(k), threshold=threshold), caption)

    scale = result.threshold or result.pooled_error / 50
    k_values = range(2, max(result.k, 8) + 1)
    thresholds = [n / 10 * scale for n in range(51)]
    controls = {"k": (k_values, result.k), "threshold": (thresholds, result.threshold)}
    return Sliders(plot_verdicts, controls)
