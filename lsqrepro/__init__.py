"""Helpers for the notebooks that reproduce Wang, Zhao and Xie's least squares classifier (2017)."""

# Lazy imports let `lsqrepro --help` answer without numpy, and `fit` run without scikit-learn.
lazy from lsqrepro.errors import InputError
lazy from lsqrepro.estimators import BoostedPlanes, ClusterPlanes, WeightedPlaneRegressor
lazy from lsqrepro.evaluation.cross_validation import compare
lazy from lsqrepro.io.loading import load
lazy from lsqrepro.model import fit, fit_pooled
lazy from lsqrepro.numerics.kmeans import kmeans
lazy from lsqrepro.numerics.line import line
lazy from lsqrepro.numerics.ols import ols

__all__ = [
    "BoostedPlanes",
    "ClusterPlanes",
    "InputError",
    "WeightedPlaneRegressor",
    "compare",
    "fit",
    "fit_pooled",
    "kmeans",
    "line",
    "load",
    "ols",
]
