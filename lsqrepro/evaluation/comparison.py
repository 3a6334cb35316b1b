"""§3.2: the errors of the classifier and its baselines on the same folds."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from lsqrepro import paper
from lsqrepro.evaluation.baselines import CLASSIC_CLUSTERERS, cluster_by_regression
from lsqrepro.evaluation.cross_validation import Fold, Predictor
from lsqrepro.evaluation.resampling import try_refit
from lsqrepro.model import ClassifierResults
from lsqrepro.numerics.arrays import Array

CLASSIFIER = "the classifier"
BY_ROW = "the classifier, by row"
POOLED = "pooled OLS"
PER_CLUSTER = "per-cluster OLS"
CLUSTERWISE = "clusterwise regression"

TRAINING = "training"
# The ways to assign a test row to a cluster.
RULES = ("by its features", "with y imputed")
LEAKY = "with its true y (leakage)"

# A baseline is the paper's step 2 with another clusterer, so it is a change of settings.
CLASSIC_BASELINES = {
    f"{name}, {scaling}": {"clusterer": clusterer, "standardize": standardize}
    for name, clusterer in CLASSIC_CLUSTERERS.items()
    for scaling, standardize in [("raw", False), ("standardised", True)]
}
BASELINES = CLASSIC_BASELINES | {
    CLUSTERWISE: {"clusterer": cluster_by_regression, "cluster_on": "all"}
}


def compute_training_errors(result: ClassifierResults) -> dict[str, float]:
    """Compute the training RMSE (Eq. 4) under each way of assigning planes to rows."""
    return {
        POOLED: result.pooled_error,
        CLASSIFIER: result.classifier_error,
        BY_ROW: paper.compute_rmse(result.absolute_residuals.min(axis=1), np.zeros(result.rows)),
        PER_CLUSTER: result.own_planes_error,
    }


def make_cluster_predictor(result: ClassifierResults) -> Predictor:
    """Make a predictor that uses the OLS fit of the nearest cluster, with no averaging.

    Parameters
    ----------
    result : ClassifierResults

    Returns
    -------
    callable
        Maps rows of [X] or [X, y] to predictions. A y affects only the choice of cluster.
    """
    return lambda rows: paper.predict_by_label(
        rows[:, result.feature_indices], result.cluster_planes, result.assign_clusters(rows)
    )


def compute_fold_errors(
    result: ClassifierResults, test: Array, baselines: Collection[str]
) -> pd.Series:
    """Compute each method's training RMSE, and its RMSE on `test` under each assignment rule."""
    errors = {(TRAINING, name): rmse for name, rmse in compute_training_errors(result).items()}
    predictors: dict[str, Predictor] = {CLASSIFIER: result.predict_array}
    for name in baselines:
        if baseline := try_refit(
            result, result.data.values, k=result.k, groups=1, **BASELINES[name]
        ):
            errors[TRAINING, name] = baseline.own_planes_error
            predictors[name] = make_cluster_predictor(baseline)

    X = test[:, :-1]
    imputed_y = paper.predict_linear(X[:, result.feature_indices], result.pooled)
    for rule, rows in zip([*RULES, LEAKY], [X, np.column_stack([X, imputed_y]), test]):
        errors[rule, POOLED] = paper.compute_rmse(test[:, -1], imputed_y)
        for name, predict in predictors.items():
            errors[rule, name] = paper.compute_rmse(test[:, -1], predict(rows))
    return pd.Series(errors)


def refit_folds(result: ClassifierResults, folds: list[Fold]) -> list[ClassifierResults | None]:
    """Refit the method on each fold's training rows. A fit that fails gives None."""
    return [try_refit(result, result.data.values[train]) for train, _ in folds]


def compare_baselines(
    result: ClassifierResults,
    folds: list[Fold],
    baselines: Collection[str] = BASELINES,
    refits: list[ClassifierResults | None] | None = None,
) -> pd.DataFrame:
    """Cross-validate the classifier and its baselines, with the clustering redone on each fold.

    Parameters
    ----------
    result : ClassifierResults
        Supplies the rows and the settings.
    folds : list of (train_indices, test_indices)
    baselines : collection of str, default=BASELINES
        Keys of `BASELINES`.
    refits : list or None, default=None
        The output of `refit_folds`, if it is already computed.

    Returns
    -------
    DataFrame of shape (n_folds, n_columns)
        RMSE, or NaN where a fit failed. The columns are (rule, method), where the rule is
        `TRAINING`, one of `RULES` or `LEAKY`.
    """
    errors = {
        fold: compute_fold_errors(refit, result.data.values[folds[fold][1]], baselines)
        for fold, refit in enumerate(refits or refit_folds(result, folds))
        if refit
    }
    columns = [(TRAINING, name) for name in [POOLED, CLASSIFIER, BY_ROW, PER_CLUSTER, *baselines]]
    columns += [
        (rule, name) for rule in [*RULES, LEAKY] for name in [POOLED, CLASSIFIER, *baselines]
    ]
    return pd.DataFrame(errors, pd.MultiIndex.from_tuples(columns), range(len(folds)), float).T
