"""Steps that a user supplies in Python, in place of the paper's."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
lazy from sklearn.base import clone

from lsqrepro import paper
from lsqrepro.errors import InputError
from lsqrepro.numerics.arrays import Array
from lsqrepro.numerics.validation import validate_matrix
from lsqrepro.settings import MAX_K, Settings

_DEPARTURES = {
    "init": "initial centres were given",
    "clusterer": "another clusterer than k-means",
    "weighting": "the weights come from a function",
}


@dataclass(frozen=True)
class CustomSteps:
    """The arguments of `fit` that are objects, and so cannot be stored as settings."""

    init: Any = None  # the initial centres of k-means, in the data's units
    clusterer: Any = None  # a scikit-learn clusterer, or a function of (Z, k, seed)
    weighting: Callable[[Array], Any] | None = None  # maps Table 3 to a weight for each plane

    def extract_steps(self, keywords: dict[str, Any]) -> tuple[Self, dict[str, Any]]:
        """Return a copy with the steps among `keywords`, and the keywords that are settings."""
        settings = dict(keywords)
        steps = {name: settings.pop(name) for name in keywords.keys() & {"init", "clusterer"}}
        if "weighting" in settings:
            steps["weighting"] = (
                settings.pop("weighting") if callable(settings["weighting"]) else None
            )
        return replace(self, **steps), settings

    @property
    def overrides_clustering(self) -> bool:
        return self.init is not None or self.clusterer is not None

    @property
    def departures(self) -> dict[str, str]:
        return {name: _DEPARTURES[name] for name, step in vars(self).items() if step is not None}

    def find_clusters(self, Z: Array, scale: Array, settings: Settings) -> Array:
        """Label each row of `Z`, whose columns have been divided by `scale`."""
        if self.clusterer is None:
            centres = validate_matrix(self.init, "init")
            if centres.shape[1] == len(scale):  # k-means rejects any other shape
                centres = centres / scale
            return paper.find_clusters(Z, settings.k or len(centres), settings.seed, centres)
        if self.init is not None:
            raise InputError("init is for our k-means. Set a clusterer's initial centres on it.")
        if callable(self.clusterer) and not isinstance(self.clusterer, type):
            raw_labels = self.clusterer(Z, settings.k, settings.seed)
        else:
            raw_labels = _configure_clusterer(self.clusterer, settings).fit_predict(Z.copy())
        distinct, labels = np.unique(raw_labels, return_inverse=True)
        if not 2 <= len(distinct) <= MAX_K:
            raise InputError(f"The clusterer must find 2 to {MAX_K} clusters, not {len(distinct)}.")
        return labels

    def get_weighting(self, settings: Settings) -> paper.Weighting:
        """Return the setting `weighting`, or the user's function with its output validated."""
        if (function := self.weighting) is None:
            return settings.weighting

        def compute_valid_weights(E: Array) -> Array:
            weights = validate_matrix(function(E.copy()), "weights").ravel()
            if len(weights) != len(E) or weights.min() < 0:
                raise InputError(f"weighting must return {len(E)} weights, none below zero.")
            bundles = paper.partition_planes(E, settings.groups)
            if not all(weights[bundle].any() for bundle in bundles):
                raise InputError("The planes to be averaged all have a weight of zero.")
            return weights / weights.sum()

        return compute_valid_weights


def _configure_clusterer(clusterer: Any, settings: Settings) -> Any:
    """Clone `clusterer`, and set any given k, and the seed unless it has one."""
    if isinstance(clusterer, type) or not hasattr(clusterer, "fit_predict"):
        raise InputError("clusterer must be one of scikit-learn's, such as GaussianMixture(4).")
    clusterer = clone(clusterer)
    params = clusterer.get_params()
    unseeded = [name for name in params if name.endswith("random_state") and params[name] is None]
    clusterer.set_params(**dict.fromkeys(unseeded, settings.seed))
    if settings.k:
        k_parameter = "n_clusters" if "n_clusters" in params else "n_components"
        if k_parameter not in params:
            raise InputError(f"{type(clusterer).__name__} takes no cluster count, so give no k.")
        clusterer.set_params(**{k_parameter: settings.k})
    return clusterer
