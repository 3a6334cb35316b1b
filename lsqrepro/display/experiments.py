"""Describe the rows that an experiment uses, and its test error."""

import numpy as np
import pandas as pd

from lsqrepro.display.formatting import (
    display_markdown,
    escape_markdown,
    format_interval,
    format_list,
    format_number,
    remove_rounding_noise,
)
from lsqrepro.model import ClassifierResults
lazy from lsqrepro.evaluation.comparison import CLASSIFIER, POOLED
lazy from lsqrepro.evaluation.cross_validation import Fold, compute_mean_interval
lazy from lsqrepro.evaluation.dependence import RowGroups


def describe_sample(result: ClassifierResults, sample: ClassifierResults) -> None:
    """Display whether `sample`, from `draw_subsample`, holds all the rows of `result`.

    Parameters
    ----------
    result, sample : ClassifierResults
    """
    if sample is result:
        display_markdown(f"The experiments below use all {result.rows:,} rows.")
    else:
        display_markdown(
            f"To save time, the experiments below use a **subsample** of {sample.rows:,}",
            f"of the {result.rows:,} rows, stratified by cluster. Its verdicts are",
            f"{format_list(sample.verdicts)}; those of all rows are",
            f"{format_list(result.verdicts)}.",
        )


def format_folds(folds: list[Fold]) -> str:
    """Format a sentence that says which rows `folds`, from `make_folds`, train and test on.

    Parameters
    ----------
    folds : list of (train_indices, test_indices)

    Returns
    -------
    str
        It gives the size of the training subsample, if there is one.
    """
    row_count = sum(len(test) for _, test in folds[:2])
    train_counts = [len(train) for train, test in folds if len(train) + len(test) < row_count]
    subsample = f"a subsample of {max(train_counts):,} rows from " if train_counts else ""
    return (
        f"Each fit is trained on {subsample}one half of the {row_count:,} rows, "
        "and tested on the whole other half."
    )


def describe_test_error(fold_rmse: pd.DataFrame, folds: list[Fold], row_groups: RowGroups) -> None:
    """Display the classifier's test error against pooled OLS, from an RMSE for each fold.

    Parameters
    ----------
    fold_rmse : DataFrame of shape (n_folds, n_methods)
        Test RMSE, with the columns `CLASSIFIER` and `POOLED`.
    folds : list of (train_indices, test_indices)
    row_groups : RowGroups
        The groups that the folds keep whole.
    """
    classifier_rmse, pooled_rmse = fold_rmse[[CLASSIFIER, POOLED]].mean()
    differences = remove_rounding_noise(fold_rmse[CLASSIFIER] - fold_rmse[POOLED], pooled_rmse)
    difference, low, high = compute_mean_interval(differences)
    if np.isnan(difference):
        display_markdown(
            "The classifier cannot be fitted to half of the rows, so cross-validation cannot tell",
            "how it predicts against pooled ordinary least squares (OLS).",
        )
        return
    direction = "better" if difference < 0 else "worse"
    verdict = (
        "**cannot tell** whether the classifier predicts new rows better or worse"
        if low <= 0 <= high
        else f"shows that the classifier predicts new rows **{direction}**"
    )
    display_markdown(
        f"Cross-validation {verdict} than pooled ordinary least squares (OLS).",
        f"On {escape_markdown(row_groups.label)}, its test RMSE is",
        f"{format_number(classifier_rmse, 2)} against {format_number(pooled_rmse, 2)},",
        f"and is the higher in {np.sum(differences > 0)} of {len(folds)} folds.",
        f"The difference is {format_number(difference, 2)}, with a 95% confidence interval of",
        f"{format_interval(low, high, 2)}. {format_folds(folds)}",
    )
