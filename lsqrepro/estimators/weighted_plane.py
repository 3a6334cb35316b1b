"""WeightedPlaneRegressor: the paper's method behind scikit-learn's estimator interface."""

from typing import Any, Self

import numpy as np
import pandas as pd

from lsqrepro.custom_steps import CustomSteps
from lsqrepro.errors import InputError
from lsqrepro.estimators.base import BaseRegressor
from lsqrepro.estimators.cluster_planes import ClusterPlanes
from lsqrepro.io.column_selection import select_columns
from lsqrepro.io.table import make_trusted_table
from lsqrepro.model import ClassifierResults, fit_dataset
from lsqrepro.numerics.arrays import Array
from lsqrepro.numerics.qr import compute_r_factor
from lsqrepro.paper import Weighting
from lsqrepro.settings import Settings


class WeightedPlaneRegressor(BaseRegressor):
    """The paper's classifier as a regressor, with the predictions of ``fit(...).predict``.

    Parameters
    ----------
    k : int or None, default=None
        Number of clusters. None means 4, or fewer if a cluster is too small for a linear model.
    seed : int, default=1
        Selects the initial centres of k-means.
    threshold : float or None, default=None
        Largest difference in RMSE that is a tie. None scales the paper's to the pooled RMSE.
    cluster_on : {"all", "features"}, default="all"
        Whether k-means clusters on y as well as X. `predict` never needs y.
    standardize : bool, default=False
        Scale the columns to unit variance for k-means.
    weighting : {"computed", "off-diagonal", "by-equation"} or callable, default="computed"
        The reading of Eq. 6, or a function from Table 3 to the weights.
    groups : int, default=1
        Number of weighted planes, up to `k`. It is unrelated to a splitter's `groups`.
    clusterer : scikit-learn clusterer or None, default=None
        Replaces k-means.

    Attributes
    ----------
    result_ : ClassifierResults or None
        What `lsqrepro.fit` returns, with the features named x1, x2, … It is None if y is an exact
        linear function of X: the weights are then 0/0, and `predict` evaluates that function.
    """

    def __init__(
        self,
        k: int | None = None,
        *,
        seed: int = 1,
        threshold: float | None = None,
        cluster_on: str = "all",
        standardize: bool = False,
        weighting: Weighting = "computed",
        groups: int = 1,
        clusterer: Any = None,
    ) -> None:
        self.k = k
        self.seed = seed
        self.threshold = threshold
        self.cluster_on = cluster_on
        self.standardize = standardize
        self.weighting = weighting
        self.groups = groups
        self.clusterer = clusterer

    def fit(self, X: Any, y: Any) -> Self:
        """Run the paper's six steps.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)

        Returns
        -------
        self
        """
        X, y = self._validate_training_data(X, y)
        custom_steps, parameters = CustomSteps().extract_steps(self.get_params(deep=False))
        settings = Settings(data="DataFrame", **parameters)
        # An estimator uses all of X, so bypass the detection of totals and index columns.
        names = [*(f"x{j + 1}" for j in range(X.shape[1])), "y"]
        table = make_trusted_table(pd.DataFrame(np.column_stack([X, y]), columns=names))
        self.result_: ClassifierResults | None = None
        try:
            self.result_ = fit_dataset(select_columns(table, settings), settings, custom_steps)
        except InputError:
            independent_columns = compute_r_factor(X, y).find_independent_columns()
            has_residuals = X.shape[1] in independent_columns
            if has_residuals or len(y) <= len(independent_columns) + 1:
                raise
            self._exact_fit = ClusterPlanes(k=1).fit(X, y)
        self._is_fitted = True
        return self

    def predict(self, X: Any) -> Array:
        """Predict y with the plane that the class of each row's nearest cluster selects.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        X = self._validate_features(X)
        return self.result_.predict_array(X) if self.result_ else self._exact_fit.predict(X)
