"""Compare each value that the paper prints with the one that we compute."""

import csv
from collections import Counter
from dataclasses import dataclass, replace
from itertools import permutations
from typing import Any

from lsqrepro import datasets
from lsqrepro.model import ClassifierResults, PooledResults
from lsqrepro.numerics.arrays import Array
from lsqrepro.resources import DATA
from lsqrepro.settings import PAPER_K

_RELATIONS = {"weighted": "ERROR > Error", "tie": "ERROR = Error", "pooled": "ERROR < Error"}
# `seed` is not among these: the paper gives none, so every seed is compared.
_CLUSTERING_SETTINGS = {"data", "k", "cluster_on", "standardize", "clusterer"}
_DEPENDENCIES = {
    "rows": {"data"},
    "pooled": {"data"},
    "cluster_planes": _CLUSTERING_SETTINGS,
    "weighted": {*_CLUSTERING_SETTINGS, "weighting"},
    "verdicts": {*_CLUSTERING_SETTINGS, "weighting", "threshold", "groups"},
}


@dataclass(frozen=True)
class PublishedValue:
    """One row of data/printed.csv, and the corresponding value of a fit.

    Attributes
    ----------
    where : str
        The location in the paper.
    quantity : {"rows", "pooled", "cluster_planes", "weighted", "verdicts"}
        The attribute of the fit that holds the value.
    cluster, term : str
        The paper's cluster number and feature number, from 1, or "" if there is none.
    printed : str
        The value as printed.
    survives : {"whole", "magnitude", "inferred"}
        How much of the value our copy of the paper retains.
    computed : float, int, str or None, default=None
        None if the fit cannot be compared.
    """

    where: str
    quantity: str
    cluster: str
    term: str
    printed: str
    survives: str
    computed: Any = None

    @property
    def digits(self) -> int:
        """The number of printed decimal places."""
        return len(self.printed.partition(".")[2])

    def compute_deviation(self, computed: float) -> float:
        """Compute the absolute difference from `printed`, ignoring a sign that is lost."""
        comparable = abs(computed) if self.survives == "magnitude" else computed
        return abs(comparable - float(self.printed))

    @property
    def status(self) -> str:
        """One of "reproduced", "misprint" (only the sign differs), "differs", "not applicable"."""
        if self.computed is None:
            return "not applicable"
        if not self.term:
            return "reproduced" if str(self.computed) == self.printed else "differs"
        tolerance = 0.5 * 10.0**-self.digits
        if self.compute_deviation(self.computed) <= tolerance:
            return "reproduced"
        return "misprint" if self.compute_deviation(-self.computed) <= tolerance else "differs"


def load_published_values(*quantities: str) -> list[PublishedValue]:
    """Read data/printed.csv.

    Parameters
    ----------
    *quantities : str
        The values of `PublishedValue.quantity` to keep; by default, all.

    Returns
    -------
    list of PublishedValue
    """
    with (DATA / "printed.csv").open(newline="") as file:
        values = [PublishedValue(**row) for row in csv.DictReader(file)]
    return [value for value in values if not quantities or value.quantity in quantities]


def is_comparable(fit: PooledResults, quantity: str) -> bool:
    """Return whether `fit` has the paper's value of every setting that affects `quantity`.

    Parameters
    ----------
    fit : PooledResults or ClassifierResults
    quantity : str
        A value of `PublishedValue.quantity`.

    Returns
    -------
    bool
    """
    return not _DEPENDENCIES[quantity] & set(fit.departures)


def compare_published_values(fit: PooledResults, *quantities: str) -> list[PublishedValue]:
    """Pair each published value with the value of `fit`, where the two are comparable.

    Parameters
    ----------
    fit : PooledResults or ClassifierResults
        A `PooledResults` has only the quantities "rows" and "pooled".
    *quantities : str
        The values of `PublishedValue.quantity` to keep; by default, all.

    Returns
    -------
    list of PublishedValue
    """
    return [
        _attach_computed(value, fit) if is_comparable(fit, value.quantity) else value
        for value in load_published_values(*quantities)
    ]


def _attach_computed(value: PublishedValue, fit: Any) -> PublishedValue:
    computed = getattr(fit, value.quantity)
    if value.cluster:
        computed = computed[match_paper_clusters(fit)[0][int(value.cluster) - 1]]
    if not value.term:
        return replace(value, computed=_RELATIONS.get(computed, computed))
    return replace(value, computed=float(reorder_to_paper(computed, fit)[int(value.term)]))


def reorder_to_paper(coefficients: Array, fit: PooledResults) -> Array:
    """Put the coefficients of a fit to the CCPP data in the paper's order of features.

    Parameters
    ----------
    coefficients : ndarray of shape (..., 5)
        Intercept first, then the features in the order of `fit`.
    fit : PooledResults

    Returns
    -------
    ndarray of shape (..., 5)
    """
    feature_names = list(datasets.CCPP_UNITS)[:-1]
    return coefficients[..., [0, *(fit.data.ccpp_names.index(name) + 1 for name in feature_names)]]


def match_paper_clusters(result: ClassifierResults) -> tuple[tuple[int, ...], float]:
    """Find the numbering of the clusters that agrees best with Eq. 13.

    Parameters
    ----------
    result : ClassifierResults
        A fit to the CCPP data with k = 4.

    Returns
    -------
    permutation : tuple of int
        The index in `result` of each of the paper's clusters.
    deviation : float
        The largest absolute difference from a coefficient of Eq. 13.
    """
    planes = reorder_to_paper(result.cluster_planes, result)
    values = load_published_values("cluster_planes")

    def compute_max_deviation(permutation: tuple[int, ...]) -> float:
        return max(
            value.compute_deviation(planes[permutation[int(value.cluster) - 1], int(value.term)])
            for value in values
        )

    best_permutation = min(permutations(range(PAPER_K)), key=compute_max_deviation)
    return best_permutation, compute_max_deviation(best_permutation)


def compute_eq_14_deviation(coefficients: Array, result: ClassifierResults) -> float:
    """Compute the largest absolute difference from a printed coefficient of Eq. 14.

    Parameters
    ----------
    coefficients : ndarray of shape (5,)
        Intercept first, then the features in the order of `result`.
    result : ClassifierResults

    Returns
    -------
    float
    """
    ordered = reorder_to_paper(coefficients, result)
    values = load_published_values("weighted")
    return max(value.compute_deviation(ordered[int(value.term)]) for value in values)


def format_status_counts(values: list[PublishedValue]) -> str:
    """Count each status, as in "22 published values: 21 reproduced, 1 misprint".

    Parameters
    ----------
    values : list of PublishedValue

    Returns
    -------
    str
    """
    counter = Counter(value.status for value in values)
    counts = ", ".join(f"{count} {status}" for status, count in counter.most_common())
    return f"{len(values)} published values: {counts}"
