"""The paper's method and two alternatives to it, as scikit-learn regressors."""

lazy from lsqrepro.estimators.boosted_planes import BoostedPlanes
lazy from lsqrepro.estimators.cluster_planes import ClusterPlanes
lazy from lsqrepro.estimators.weighted_plane import WeightedPlaneRegressor

__all__ = ["BoostedPlanes", "ClusterPlanes", "WeightedPlaneRegressor"]
