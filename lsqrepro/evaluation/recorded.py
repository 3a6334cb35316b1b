"""Load and summarise the results of tests/benchmarks/known_groups.py and cost.py."""

import pandas as pd

from lsqrepro.evaluation.baselines import CLASSIC_CLUSTERERS
from lsqrepro.evaluation.comparison import BY_ROW, CLASSIFIER
from lsqrepro.evaluation.cross_validation import compute_mean_interval
from lsqrepro.resources import DATA

REAL = ["iris", "wine"]  # the cases that are not simulated
COST_ROWS = 30_000  # the table size at which timings are compared
STEPS = ("steps 5 and 6 by cluster", "steps 5 and 6 by row")
_SETTING_LEVELS = ["case", "standardize", "k"]


def load_scores() -> pd.DataFrame:
    """Load each method's RMSE, adjusted Rand index and misclassification rate."""
    table = pd.read_csv(DATA / "known_groups.csv")
    return table.pivot_table(index=[*_SETTING_LEVELS, "draw"], columns="method", sort=False)


def select_best_rand_index(scores: pd.DataFrame) -> pd.DataFrame:
    """Select each method's index by case and draw, under its best setting for that case.

    Parameters
    ----------
    scores : DataFrame
        From `load_scores`.

    Returns
    -------
    DataFrame
        Adjusted Rand indices, with a row for each (case, draw) and a column for each method.
    """
    best_indices = {}
    for method, rand_indices in scores["rand"].items():
        setting_means = rand_indices.groupby(_SETTING_LEVELS, sort=False).transform("mean")
        best_settings = setting_means.groupby(["case", "draw"], sort=False).idxmax()
        best_indices[method] = rand_indices[best_settings].droplevel(["standardize", "k"])
    return pd.DataFrame(best_indices)


def compute_rand_advantage(scores: pd.DataFrame) -> pd.DataFrame:
    """Compute the classifier's index in its better reading, minus the best classic method's."""
    advantages = {}
    for case, indices in select_best_rand_index(scores).groupby("case", sort=False):
        best_reading = indices[[CLASSIFIER, BY_ROW]].mean().idxmax()
        best_baseline = indices[[*CLASSIC_CLUSTERERS]].mean().idxmax()
        advantages[case] = (indices[best_reading] - indices[best_baseline]).droplevel("case")
    return pd.DataFrame(advantages)


def compute_premise_effect(scores: pd.DataFrame) -> pd.DataFrame:
    """Compute the other methods' mean misclassification rate, minus that of the lowest RMSE.

    Only the methods that the paper names are compared, each time under the same setting.

    Parameters
    ----------
    scores : DataFrame
        From `load_scores`.

    Returns
    -------
    DataFrame of shape (n_draws, n_cases)
    """
    methods = [CLASSIFIER, BY_ROW, *CLASSIC_CLUSTERERS]
    rmse = scores["error"][methods]
    rates = scores["misclassified"][methods]
    is_lowest = rmse.eq(rmse.min(axis=1), axis=0)
    reduction = rates.mask(is_lowest).mean(axis=1) - rates[is_lowest].mean(axis=1)
    return reduction.groupby(["draw", "case"]).mean().unstack()[scores.index.unique("case")]


def compute_case_intervals(effects: pd.DataFrame) -> pd.DataFrame:
    """Estimate each case's mean. Halves of a real table overlap; simulated draws do not.

    Parameters
    ----------
    effects : DataFrame of shape (n_draws, n_cases)

    Returns
    -------
    DataFrame of shape (n_cases, 3)
        The columns `value`, `low` and `high`.
    """
    estimates = [compute_mean_interval(effects[case].dropna(), case in REAL) for case in effects]
    return pd.DataFrame(estimates, effects.columns)


def load_timings() -> pd.DataFrame:
    """Load each method's time in seconds, by row count and seed."""
    return pd.read_csv(DATA / "cost.csv", index_col=["rows", "seed"])
