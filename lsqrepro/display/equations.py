"""Display linear models as LaTeX equations in the paper's symbols, x1 … xp."""

import re
from collections.abc import Mapping

import numpy as np

from lsqrepro.display.formatting import (
    display_markdown,
    escape_markdown,
    format_title,
    get_exponent,
    make_format_spec,
)
from lsqrepro.evaluation.published_values import is_comparable, load_published_values
from lsqrepro.model import ClassifierResults, PooledResults
from lsqrepro.numerics.arrays import Array

_LEFT_SIDES = {"pooled": r"\hat y", "weighted": r"\tilde y"}
_QUANTITIES_BY_EQUATION = {12: ["pooled"], 14: ["weighted"], 15: ["weighted", "pooled"]}


def display_equation(result: ClassifierResults, number: int) -> None:
    """Display one of the paper's equations, then its published coefficients if comparable.

    Parameters
    ----------
    result : ClassifierResults
        For Eq. 12, a PooledResults is sufficient.
    number : {12, 13, 14, 15}
        The pooled OLS fit, the clusters' models, the weighted model, or the last with the first.
    """
    title = format_title(f"Eq. {number}", result)
    if number == 13:
        planes = {rf"\hat y_{{{m}}}": plane for m, plane in enumerate(result.cluster_planes, 1)}
        display_planes(planes, title, result)
        display_markdown(*map(escape_markdown, result.starved_notes))
    else:
        quantities = _QUANTITIES_BY_EQUATION[number]
        planes = {_LEFT_SIDES[quantity]: getattr(result, quantity) for quantity in quantities}
        display_planes(planes, title, result)

    published_terms: dict[str, list[str]] = {}
    for value in load_published_values():
        if value.where.startswith(f"Eq. {number}") and is_comparable(result, value.quantity):
            left_side = _LEFT_SIDES.get(value.quantity, rf"\hat y_{{{value.cluster}}}")
            sign = r"\pm " if value.survives == "magnitude" else "+"
            term = _format_term((sign + value.printed).replace("+-", "-"), int(value.term))
            published_terms.setdefault(rf"{left_side} = \cdots", []).append(term)
    if published_terms:
        _display_terms(f"Eq. {number} (printed)", published_terms)


def display_planes(equations: Mapping[str, Array], title: str, fit: PooledResults) -> None:
    """Display linear models as ``left side = intercept + slope x1 + …``.

    Parameters
    ----------
    equations : mapping of str to ndarray of shape (n_features + 1,)
        Each model's coefficients, intercept first, by its left side in LaTeX.
    title : str
        Markdown, displayed in bold above the equations.
    fit : PooledResults or ClassifierResults
        Its data and RMSE determine the number of digits.
    """
    terms = {}
    for left_side, plane in equations.items():
        coefficients = format_coefficients(plane, fit)
        terms[f"{left_side} ="] = [_format_term(text, j) for j, text in enumerate(coefficients)]
    _display_terms(title, terms)


def format_coefficients(plane: Array, fit: PooledResults) -> list[str]:
    """Format coefficients so that their rounding changes no prediction by 1e-4 of the RMSE.

    Parameters
    ----------
    plane : ndarray of shape (n_features + 1,)
        Intercept first.
    fit : PooledResults or ClassifierResults

    Returns
    -------
    list of str
        Each with its sign.
    """
    error_bounds = np.append(1, np.abs(fit.X).max(axis=0)) * len(plane)  # per unit of rounding
    texts = []
    for coefficient, error_bound in zip(plane, error_bounds):
        min_decimals = -get_exponent(2e-4 * fit.pooled_error / error_bound)
        default_decimals = min(7, 8 - get_exponent(coefficient))  # as in Eq. 14, up to nine digits
        spec = make_format_spec(coefficient, max(min_decimals, default_decimals))
        texts.append(format(coefficient, f"+{spec}").replace(",", ""))
    return texts


def _format_term(coefficient: str, j: int) -> str:
    """Format the term of feature `j` in LaTeX, where 0 is the intercept."""
    latex = re.sub(r"e(.\d+)", lambda match: rf"\times 10^{{{int(match[1])}}}", coefficient)
    return rf"{latex}\,x_{{{j}}}" if j else latex.removeprefix("+")


def _display_terms(title: str, equations: Mapping[str, list[str]]) -> None:
    """Display each left side and its terms, two to a line so that they fit a phone's width."""
    lines = [
        " ".join([r"\qquad {}" if j else left_side, *terms[j : j + 2]])
        for left_side, terms in equations.items()
        for j in range(0, len(terms), 2)
    ]
    body = " \\\\\n".join(lines)
    # One column: from a Word file, LibreOffice loses terms that are aligned at a sign.
    display_markdown(f"**{title}**\n\n$$\n\\begin{{array}}{{l}}\n{body}\n\\end{{array}}\n$$")
