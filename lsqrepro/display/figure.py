"""The style that all figures share, and a figure with its caption."""

import io
import unicodedata
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
lazy from IPython import display as ipython_display
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure
lazy from matplotlib.font_manager import fontManager, get_font
lazy from matplotlib.style import context as style_context
lazy from matplotlib.text import Text

from lsqrepro.display.formatting import make_caption_bundle
from lsqrepro.numerics.arrays import Array

# A colour-blind-safe palette: Okabe and Ito's colours, then some of Tol's.
_PALETTE = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#999933", "#882255", "#332288"]
POOLED = "#222222"
WEIGHTED = "#D55E00"
GREY = "#8C8C8C"
_COLOUR_BY_NAME = {
    **dict.fromkeys(
        ["pooled", "pooled plane", "pooled model", "pooled OLS", "pooled OLS fit", "OLS"], POOLED
    ),
    **dict.fromkeys(["weighted", "weighted model", "classifier", "the classifier"], WEIGHTED),
    "tie": GREY,
}
MAX_POINTS = 3000
_DEFAULT_FONT = "DejaVu Sans"
_STYLE = {
    "axes.prop_cycle": f"cycler(color={_PALETTE})",
    "axes.titlesize": 10,
    "figure.labelsize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.limits": (-4, 5),
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
}


def get_colour(index: int, name: str = "") -> str:
    """Return the colour of a cluster or series, which is the same in every figure.

    Parameters
    ----------
    index : int
        Index into a palette of 8 colours, which repeats.
    name : str, default=""
        The series' name. "pooled", "weighted", "tie" and their synonyms have fixed colours.

    Returns
    -------
    str
        A hexadecimal RGB colour.
    """
    return _COLOUR_BY_NAME.get(name, _PALETTE[index % len(_PALETTE)])


def plot_points(axes: Axes, x: Array, y: Array, labels: Array | None = None) -> None:
    """Draw a scatter plot of at most 3,000 points, sampled with a fixed seed.

    Parameters
    ----------
    axes : matplotlib.axes.Axes
    x, y : ndarray of shape (n_samples,)
    labels : ndarray of shape (n_samples,), optional
        Cluster index of each point, which selects its colour. By default all are grey.
    """
    sample = np.random.RandomState(0).permutation(len(x))[:MAX_POINTS]
    colours = GREY if labels is None else [get_colour(label) for label in labels[sample]]
    marker_size = np.clip(2000 / len(sample), 5, 22)
    axes.scatter(x[sample], y[sample], s=marker_size, c=colours, alpha=0.7, linewidths=0)


def format_axis_label(label: str, width: int = 32, fallback: str = "?") -> str:
    """Truncate a label, and escape it so that matplotlib does not parse it as mathematics.

    Parameters
    ----------
    label : str
    width : int, default=32
        Maximum width in characters, of which an East Asian wide character takes two.
    fallback : str, default="?"
        Returned if no installed font has one of the label's characters.

    Returns
    -------
    str
    """
    if not all(map(_find_font, label)):
        return fallback
    widths = np.cumsum([1 + (unicodedata.east_asian_width(char) == "W") for char in label])
    if widths.max(initial=0) > width:
        label = label[: int((widths < width).sum())] + "…"
    return label.replace("$", r"\$")


@cache
def _find_font(char: str) -> str | None:
    """Find a font family with a glyph for `char`, preferring matplotlib's default."""
    paths = {
        font.name: font.fname
        for font in fontManager.ttflist
        # A "Last Resort" font maps every character to a placeholder box.
        if (font.style, font.weight) == ("normal", 400)
        and "lastresort" not in font.name.lower().replace(" ", "")
    }
    for name in sorted(paths, key=lambda name: (name != _DEFAULT_FONT, "Sans" not in name, name)):
        with suppress(OSError, RuntimeError):  # an uninstalled or a bitmap font
            if get_font(paths[name]).get_char_index(ord(char)):
                return name
    return None


@dataclass(frozen=True)
class CaptionedFigure:
    """A figure that a notebook displays above its caption.

    Parameters
    ----------
    figure : matplotlib.figure.Figure
    caption : str
        Plain text, which is also the image's alt text.
    """

    figure: Figure
    caption: str

    def render(self, image_format: str = "png", dpi: int = 100) -> bytes:
        """Render the figure, without its caption.

        Parameters
        ----------
        image_format : str, default="png"
            Any format of `matplotlib.figure.Figure.savefig`.
        dpi : int, default=100

        Returns
        -------
        bytes
        """
        for text in self.figure.findobj(Text):
            fonts = {_find_font(char) or _DEFAULT_FONT for char in text.get_text() if char > "~"}
            text.set_fontfamily([_DEFAULT_FONT, *sorted(fonts - {_DEFAULT_FONT})])
        buffer = io.BytesIO()
        # Without matplotlib's version in it, an unchanged PNG keeps its bytes.
        metadata = {"Software": None} if image_format == "png" else None
        with style_context(["default", _STYLE]):
            self.figure.savefig(buffer, format=image_format, dpi=dpi, metadata=metadata)
        return buffer.getvalue()

    def _ipython_display_(self) -> None:
        image = {"image/png": b64encode(self.render()).decode(), "text/plain": "<figure>"}
        ipython_display.display(image, metadata={"image/png": {"alt": self.caption}}, raw=True)
        ipython_display.display(make_caption_bundle(self.caption), raw=True)


@contextmanager
def create_subplots(
    count: int = 1, columns: int = 3, height: float = 3.4, **options: Any
) -> Iterator[tuple[Figure, list[Axes]]]:
    """Create a grid of axes. The project's style applies inside the `with` block.

    Parameters
    ----------
    count : int, default=1
        Number of axes.
    columns : int, default=3
        Maximum number of axes in a row.
    height : float, default=3.4
        Height of each row, in inches.
    **options
        Passed to `matplotlib.figure.Figure.subplots`.

    Yields
    ------
    figure : matplotlib.figure.Figure
    axes : list of matplotlib.axes.Axes, of length `count`
    """
    columns = min(count, columns)
    row_count = -(-count // columns)
    with style_context(["default", _STYLE]):
        figure = Figure(figsize=(7.6, height * row_count))
        all_axes = list(figure.subplots(row_count, columns, squeeze=False, **options).flat)
        for unused_axes in all_axes[count:]:
            unused_axes.remove()
        for axes in all_axes[:count] if columns > 1 else []:
            # Fewer ticks leave room for five digits in each tick label.
            axes.locator_params("x", nbins=4 if columns == 2 else 3)
        yield figure, all_axes[:count]
