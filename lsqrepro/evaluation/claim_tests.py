"""Tests of the paper's claims, which data/claims.csv lists (notebook 11).

An effect is positive if its claim is true. A claim that makes several comparisons is judged by
the one with the smallest effect.
"""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from lsqrepro.evaluation import comparison, recorded
from lsqrepro.evaluation.baselines import CLASSIC_CLUSTERERS
from lsqrepro.evaluation.comparison import BY_ROW, CLASSIFIER, PER_CLUSTER, POOLED, RULES, TRAINING
from lsqrepro.evaluation.cross_validation import Fold, compute_mean_intervals
from lsqrepro.evaluation.mixture import NULL_TABLE_COUNT, SIGNIFICANCE_LEVEL, Diagnosis
from lsqrepro.evaluation.null_models import NullModel
from lsqrepro.evaluation.resampling import match_clusters, try_refit
from lsqrepro.model import ClassifierResults
from lsqrepro.resources import DATA

_ROUNDING_RTOL = 1e-9
_STATUS_BY_OUTCOME = {"rejected": "not supported", "not rejected": "supported"}


def compute_test_statistics(result: ClassifierResults) -> dict[str, float]:
    """Compute, by claim, the statistics that latent classes would increase."""
    rmse = comparison.compute_training_errors(result)
    has_classes = len(set(result.classes)) > 1
    return {
        "cluster_models": float(_subtract_rmse(rmse[POOLED], rmse[PER_CLUSTER])),
        "better_model": float(_subtract_rmse(rmse[POOLED], rmse[CLASSIFIER])),
        "classes": np.abs(result.differences).max() if has_classes else 0.0,
        "minimum_by_row": float(_subtract_rmse(rmse[PER_CLUSTER], rmse[BY_ROW])),
    }


def run_monte_carlo_tests(
    result: ClassifierResults, null_models: Mapping[str, NullModel], table_count: int
) -> pd.DataFrame:
    """Test each statistic of `compute_test_statistics` against the null models.

    Parameters
    ----------
    result : ClassifierResults
    null_models : mapping of str to NullModel
    table_count : int
        Number of tables to simulate from each null model.

    Returns
    -------
    DataFrame of shape (n_statistics, 2 + 2 * n_null_models)
        The observed `value`; the largest one-sided `p_value` over the null models; and the
        central 95% of each null distribution, from `NAME_low` to `NAME_high`. The p-value is NaN
        if fewer than 19 tables of some null model can be fitted.
    """
    observed = pd.Series(compute_test_statistics(result))
    tests = pd.DataFrame({"value": observed, "p_value": 0.0})
    for name, null_model in null_models.items():
        refits = (try_refit(result, null_model.simulate_table(seed)) for seed in range(table_count))
        statistics = [compute_test_statistics(refit) for refit in refits if refit]
        null = pd.DataFrame(statistics, columns=observed.index, dtype=float)
        p_values = (1 + (null >= observed).sum()) / (1 + len(null))
        tests["p_value"] = np.maximum(
            tests.p_value, p_values if len(null) >= NULL_TABLE_COUNT else np.nan
        )
        tests[[f"{name}_low", f"{name}_high"]] = null.quantile([0.025, 0.975]).T
    return tests


def estimate_effects(
    result: ClassifierResults,
    folds: list[Fold],
    gap_increments: pd.DataFrame,
    baselines: Collection[str] = comparison.CLASSIC_BASELINES,
) -> dict[str, pd.DataFrame]:
    """Estimate the effects that need cross-validation.

    Parameters
    ----------
    result : ClassifierResults
    folds : list of Fold
    gap_increments : DataFrame of shape (n_folds, n_cluster_counts)
        From `gap_statistic.compute_gap_increments`.
    baselines : collection of str, default=comparison.CLASSIC_BASELINES

    Returns
    -------
    dict of str to DataFrame of shape (n_comparisons, 3)
        By claim, the `value` of each comparison and its 95% confidence interval, `low` to `high`.
    """
    refits = comparison.refit_folds(result, folds)
    rmse = comparison.compare_baselines(result, folds, baselines, refits)
    # Each method predicts by whichever of its rules has the lower mean test RMSE.
    test_rmse = {
        method: min((rmse[rule, method] for rule in RULES), key=pd.Series.mean)
        for method in [CLASSIFIER, *baselines]
    }

    def compare_rmse(errors: Mapping[str, pd.Series], method: str) -> pd.DataFrame:
        return pd.DataFrame(
            {name: _subtract_rmse(errors[name], errors[method]) for name in baselines}
        )

    # The gap rule must pass each smaller k, and stop at this one.
    k_effects = {f"k = {k}": gap_increments[k] for k in range(1, result.k)}
    k_effects[f"k = {result.k + 1}"] = -gap_increments[result.k]
    margins = [compute_verdict_margins(result, refit) if refit else {} for refit in refits]
    effects_by_fold = {
        "k": pd.DataFrame(k_effects),
        "stability": pd.DataFrame(margins),
        "minimum_by_cluster": compare_rmse(rmse[TRAINING], CLASSIFIER),
        "minimum_by_row": compare_rmse(rmse[TRAINING], BY_ROW),
        "prediction": compare_rmse(test_rmse, CLASSIFIER),
    }
    return {claim: compute_mean_intervals(effect) for claim, effect in effects_by_fold.items()}


def _subtract_rmse(first: float | pd.Series, second: float | pd.Series) -> np.ndarray:
    """Return `first - second`, or zero where that is rounding noise."""
    return np.where(np.isclose(first, second, rtol=_ROUNDING_RTOL, atol=0), 0, first - second)


def compute_verdict_margins(
    result: ClassifierResults, refit: ClassifierResults
) -> dict[str, float]:
    """Compute how far each cluster's difference in `refit` is from changing `result`'s verdict."""
    if len(set(result.verdicts)) == 1:
        return {"a single class": 0.0}
    differences = refit.differences[match_clusters(result, refit.centres)]
    margins = {
        "weighted": differences - refit.threshold,
        "pooled": -differences - refit.threshold,
        "tie": refit.threshold - np.abs(differences),
    }
    return {f"cluster {m + 1}": margins[verdict][m] for m, verdict in enumerate(result.verdicts)}


def estimate_recorded_effects(
    scores: pd.DataFrame, timings: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    """Estimate the effects that do not depend on the table, as `estimate_effects` returns them.

    Parameters
    ----------
    scores : DataFrame
        From `recorded.load_scores`.
    timings : DataFrame
        From `recorded.load_timings`.
    """
    premise = recorded.compute_case_intervals(recorded.compute_premise_effect(scores))
    milliseconds = 1000 * timings.loc[recorded.COST_ROWS]
    by_cluster, by_row = recorded.STEPS
    cost = milliseconds[[*CLASSIC_CLUSTERERS]].sub(milliseconds[CLASSIFIER], axis=0)
    saving = (milliseconds[by_row] - milliseconds[by_cluster]).to_frame("")
    return {
        "true_labels": recorded.compute_case_intervals(recorded.compute_rand_advantage(scores)),
        "premise_simulated": premise.drop(recorded.REAL),
        "premise_real": premise.loc[recorded.REAL],
        "cost": compute_mean_intervals(cost, 0),  # the timings are independent
        "saving": compute_mean_intervals(saving, 0),
    }


def evaluate_effect(intervals: pd.DataFrame) -> dict[str, object]:
    """Return a claim's status, its weakest comparison and a confidence interval for the minimum."""
    intervals = intervals.dropna()
    if intervals.empty:
        return {"status": "not testable", "value": np.nan}
    minimum = intervals.min()
    status = "inconclusive"
    if minimum.low > 0:
        status = "supported"
    elif minimum.high <= 0:
        status = "not supported"
    return {"status": status, "comparison": intervals.value.idxmin(), **minimum}


def get_classes_status(statistic: float, p_value: float, is_mixture: bool) -> str:
    """Return the status of the claim of distinct classes.

    The p-value alone is too weak to refute it, and too small under multiplicative noise.
    """
    if statistic == 0:
        return "not supported"
    return "supported" if is_mixture and p_value <= SIGNIFICANCE_LEVEL else "inconclusive"


def evaluate_claims(
    result: ClassifierResults,
    diagnosis: Diagnosis,
    monte_carlo_tests: pd.DataFrame,
    effects: dict[str, pd.DataFrame],
) -> pd.DataFrame:
    """Assign a status to each claim. A user's table gets only the claims that depend on it.

    Parameters
    ----------
    result : ClassifierResults
    diagnosis : Diagnosis
    monte_carlo_tests : DataFrame
        From `run_monte_carlo_tests`.
    effects : dict of str to DataFrame
        From `estimate_effects`.

    Returns
    -------
    DataFrame
        A row for each claim, with the columns of data/claims.csv and of `monte_carlo_tests`, the
        `status`, the weakest `comparison`, and the confidence interval from `low` to `high`.
    """
    rows = monte_carlo_tests.to_dict("index")
    for claim in ("cluster_models", "better_model"):
        rows[claim]["status"] = "true by construction"
    classes = rows["classes"]
    classes["status"] = get_classes_status(
        classes["value"], classes["p_value"], diagnosis.kind == "mixture"
    )
    rows["linearity"] = {
        "status": _STATUS_BY_OUTCOME.get(diagnosis.linearity.outcome, "inconclusive"),
        "p_value": diagnosis.linearity.p_value,
    }
    if result.data.ccpp_names or result.settings.data == "synthetic":
        effects = effects | estimate_recorded_effects(
            recorded.load_scores(), recorded.load_timings()
        )
        rows["class_count"] = {"status": "true by construction"}
        rows["efficiency"] = {"status": "not testable"}
    for claim, intervals in effects.items():
        rows[claim] = rows.get(claim, {}) | evaluate_effect(intervals)
    claims = pd.read_csv(DATA / "claims.csv", index_col="key")
    columns = ["status", "comparison", "low", "high", *monte_carlo_tests]
    return claims.join(pd.DataFrame([*rows.values()], [*rows], columns), how="inner")
