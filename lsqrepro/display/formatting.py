"""Format numbers and names for computed sentences, tables and captions."""

import re
from collections.abc import Iterable
from html import escape

import numpy as np
from numpy.typing import ArrayLike
lazy from IPython import display as ipython_display

lazy from lsqrepro.model import PooledResults

MISSING = "not available"
# A value below this fraction of the scale of its operands is floating-point error.
_NOISE_RTOL = 1e-12
# What Markdown or pandoc could parse as markup. An underscore inside a word is literal.
_MARKUP = re.compile(r"[`*$|<>\[\]#~^@&{}]|-(?=-)|\.(?=\.)|(?<![^\W_])_|_(?![^\W_])")


def remove_rounding_noise(values: ArrayLike, scale: float) -> np.ndarray:
    """Replace floating-point error with exact zeros, before a difference is displayed.

    Parameters
    ----------
    values : array-like
    scale : float
        Magnitude of the operands that `values` were computed from: an RMSE for a difference of
        RMSEs, or 1 for a relative difference.

    Returns
    -------
    ndarray
        `values`, with 0 where the magnitude is below ``1e-12 * scale``.
    """
    return np.where(np.abs(np.asarray(values)) < _NOISE_RTOL * scale, 0.0, values)


def select_number_format(values: ArrayLike, decimals: int) -> str:
    """Select one format spec for `values`, adapting `decimals` to their magnitude and range.

    Fixed decimals hide rounding noise, so outputs are the same on every machine.
    """
    numbers = np.asarray(values, dtype=float)
    finite = numbers[np.isfinite(numbers)]
    if not finite.any():
        return f"z.{decimals}f"
    magnitude = np.abs(finite).max()
    significant_digits = min(decimals, 3)
    decimals = min(decimals, 10 - get_exponent(magnitude))  # a large number needs fewer
    decimals = max(decimals, significant_digits - 1 - get_exponent(magnitude))  # a small one more
    if np.ptp(finite) > 1e-8 * magnitude:  # a smaller range is rounding noise
        decimals = max(decimals, 1 - get_exponent(np.ptp(finite)))
    return make_format_spec(magnitude, decimals)


def make_format_spec(value: float, decimals: int) -> str:
    """Make the format spec that rounds `value` to `decimals`, in scientific notation if extreme."""
    exponent = get_exponent(value)
    decimals = min(decimals, 16 - exponent)
    # Scientific notation always shows one digit, even of noise that should round to zero.
    if -6 < exponent < 15 or exponent < -decimals - 1:
        return f"z,.{max(decimals, 0)}f"
    return f"z.{max(decimals + exponent, 0)}e"


def get_exponent(value: float) -> int:
    """Return the decimal exponent of `value`, treating 0.0999…9 as 0.1."""
    return int(np.floor(np.log10(abs(value)) + 1e-9)) if value else 0


def format_number(value: float, decimals: int = 3, scale: float = 0) -> str:
    """Format a number for a sentence, with a typographic minus sign.

    Parameters
    ----------
    value : float
        NaN is formatted as "not available".
    decimals : int, default=3
        Decimal places. A small value gets more, and a value of 1,000 or more gets none.
    scale : float, default=0
        For a difference, the magnitude of its operands. Rounding noise is then formatted as zero.

    Returns
    -------
    str
    """
    if np.isnan(value):
        return MISSING
    value = float(remove_rounding_noise(value, scale))
    spec = select_number_format(value, decimals if abs(value) < 1000 else 0)
    return format(value, spec).replace("-", "−")


def format_interval(low: float, high: float, decimals: int = 3, scale: float = 0) -> str:
    """Format an interval as "low to high", with the same precision for both bounds.

    Parameters
    ----------
    low, high : float
        The bounds. `high` may be infinite. If either is NaN, the result is "not available".
    decimals : int, default=3
        Decimal places. A small or narrow interval gets more.
    scale : float, default=0
        As in `format_number`.

    Returns
    -------
    str
    """
    if np.isnan(low + high):
        return MISSING
    if high == np.inf:
        return f"{format_number(low, decimals, scale)} upwards"
    low, high = remove_rounding_noise([low, high], scale)
    spec = select_number_format([low, high], decimals)
    return f"{low:{spec}} to {high:{spec}}".replace("-", "−")


def format_code(text: str) -> str:
    """Format text as a Markdown code span, in which no character is markup.

    Parameters
    ----------
    text : str
        Any single line, such as a column name. It may contain backticks.

    Returns
    -------
    str
    """
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{text}{padding}{fence}"


def escape_markdown(text: str) -> str:
    """Escape text so that Markdown renders it literally, on one line.

    Parameters
    ----------
    text : str

    Returns
    -------
    str
    """
    # nbconvert would parse a doubled backslash before a bracket as mathematics.
    escaped = _MARKUP.sub(r"\\\g<0>", " ".join(text.split()).replace("\\", "\0"))
    return escaped.replace("\0", "&#92;")


def make_caption_bundle(text: str) -> dict[str, str]:
    """Make the MIME bundle of a caption. The CSS classes stop MathJax from parsing a `$`."""
    html = f'<p class="mathjax_ignore tex2jax_ignore"><em>{escape(text)}</em></p>'
    return {"text/html": html, "text/markdown": f"*{escape_markdown(text)}*", "text/plain": text}


def format_list(items: Iterable[object]) -> str:
    """Join items as "a, b and c".

    Parameters
    ----------
    items : iterable
        Each is converted with `str`. If there is none, the result is "none".

    Returns
    -------
    str
    """
    *leading, last = [str(item) for item in items] or ["none"]
    return f"{', '.join(leading)} and {last}" if leading else last


def get_symbols(fit: PooledResults) -> list[str]:
    """Return the paper's symbols for the columns: x1 … xp, then y.

    Parameters
    ----------
    fit : PooledResults or ClassifierResults

    Returns
    -------
    list of str, of length n_features + 1
    """
    return [*(f"x{j + 1}" for j in range(len(fit.feature_indices))), "y"]


def get_column_labels(fit: PooledResults) -> list[str]:
    """Return "x1: name (unit)" for each feature, then the same for the target.

    The symbol comes first, so that no name can start a formula in a spreadsheet.

    Parameters
    ----------
    fit : PooledResults or ClassifierResults

    Returns
    -------
    list of str, of length n_features + 1
    """
    data = fit.data
    return [
        f"{symbol}: {data.names[j]}" + (f" ({data.units[j]})" if data.units[j] else "")
        for symbol, j in zip(get_symbols(fit), [*fit.feature_indices, -1])
    ]


def format_title(item: str, fit: PooledResults) -> str:
    """Format the title of `item` ("Table 3"), which only the paper's run may claim as its own."""
    return f"As {item}, for this run" if fit.departures else f"{item} (reconstructed)"


def display_markdown(*sentences: str) -> None:
    """Display computed sentences as one paragraph.

    Parameters
    ----------
    *sentences : str
        Markdown, joined with spaces. Empty strings are skipped.
    """
    if text := " ".join(filter(None, sentences)):
        ipython_display.display({"text/markdown": text, "text/plain": text}, raw=True)
