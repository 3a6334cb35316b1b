"""`lsqrepro sweep`: fit every combination of settings, and write one CSV file and one figure."""

import math
from collections.abc import Callable, Mapping
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from lsqrepro import display
from lsqrepro.cli import console
from lsqrepro.cli.output_directory import AtomicOutputDirectory
from lsqrepro.cli.sweep_figure import plot_sweep
from lsqrepro.errors import InputError
from lsqrepro.evaluation.cross_validation import (
    Learner,
    compute_mean_interval,
    compute_test_errors,
    make_classifier_learner,
    train_pooled_ols,
)
from lsqrepro.evaluation.dependence import RowGroups, find_row_groups, group_duplicate_rows
from lsqrepro.evaluation.published_values import compare_published_values
from lsqrepro.io.column_selection import select_columns
from lsqrepro.io.loading import read_table
from lsqrepro.model import ClassifierResults, PooledResults, fit_dataset, fit_pooled_dataset
from lsqrepro.settings import INPUT_SETTINGS, Settings

MAX_POINTS = 100_000

Baseline = tuple[RowGroups, pd.Series]  # a grouping of rows, and the test RMSE of OLS on its folds


def run_sweep(
    grid: Mapping[str, list[Any]], destination: Path | None, format_setting: Callable[..., str]
) -> None:
    """Fit each point of `grid`, which maps settings to lists of validated values.

    `format_setting` formats the settings that an error suggests.
    """
    if (point_count := math.prod(map(len, grid.values()))) > MAX_POINTS:
        raise InputError(f"The grid has {point_count:,} points; the limit is {MAX_POINTS:,}.")
    points = [dict(zip(grid, values)) for values in product(*grid.values())]
    varied = [name for name, values in grid.items() if len(values) > 1]
    # Input settings vary slowest, so the points that share a table are consecutive.
    fit_baselines = lru_cache(maxsize=1)(_fit_baselines)
    if not set(varied) & set(INPUT_SETTINGS):
        fit_baselines(_get_table_settings(points[0], grid))  # fail early on a bad file or column

    with AtomicOutputDirectory("sweep", destination) as staging:
        records = []
        for point in tqdm(points, unit="fit", leave=False, disable=None):
            try:
                pooled, baselines = fit_baselines(_get_table_settings(point, grid))
                result = fit_dataset(pooled.data, Settings.from_dict(point))
                metrics = _compute_metrics(result, pooled, baselines)
            except InputError as error:
                metrics = {"reason": error.format_message(format_setting)}
            records.append(point | metrics)
        table = pd.DataFrame(records)
        if "model" not in table:
            raise InputError(f"No point could be fitted. The first error: {table.reason[0]}")
        columns = [name for name in table if name not in ("features", "missing", "reason")]
        table = table.reindex(columns=[*columns, "reason"])
        cells = table.map(_escape_formula).convert_dtypes().set_index(columns[0])
        display.make_table(cells, "").save(staging.path, "sweep.csv")
        (staging.path / "sweep.png").write_bytes(plot_sweep(table, varied).render(dpi=150))
        output_directory = staging.publish()

    models = table[["model", "folds", "notes"]].dropna().drop_duplicates()
    for model, folds, notes in models.head().to_numpy():
        print(f"{model}. Cross-validation: {folds}. {notes}".strip())
    print(f"Fitted {table.model.count()} of {len(table)} points.")
    console.print_directories(staging, output_directory)


def _get_table_settings(point: dict[str, Any], grid: Mapping[str, list[Any]]) -> Settings:
    """Return the input settings of `point`, with the first seed of `grid`, for shared folds."""
    values = {name: point[name] for name in INPUT_SETTINGS if name in point}
    return Settings.from_dict(values | ({"seed": grid["seed"][0]} if "seed" in grid else {}))


def _fit_baselines(settings: Settings) -> tuple[PooledResults, list[Baseline]]:
    """Cross-validate OLS on grouped folds, and on random ones too if the errors are dependent."""
    data = select_columns(read_table(settings.data, settings), settings)
    pooled = fit_pooled_dataset(data, settings)
    row_groups = find_row_groups(pooled)
    groupings = [row_groups, group_duplicate_rows(pooled)] if row_groups else [row_groups]
    return pooled, [
        (grouping, _cross_validate(train_pooled_ols, pooled, grouping)) for grouping in groupings
    ]


def _cross_validate(learner: Learner, pooled: PooledResults, grouping: RowGroups) -> pd.Series:
    """Return the test RMSE of each fold. Every row of the table is used."""
    errors = compute_test_errors(
        {"model": learner}, pooled.data.values, grouping.group_labels, seed=pooled.settings.seed
    )
    return errors["model"]


def _compute_test_metrics(
    learner: Learner, pooled: PooledResults, baselines: list[Baseline]
) -> dict[str, Any]:
    (grouping, ols_errors), *random_baselines = baselines
    errors = _cross_validate(learner, pooled, grouping)
    difference = compute_mean_interval(errors - ols_errors)
    metrics = {
        "folds": grouping.label,
        "pooled_held_out_error": compute_mean_interval(ols_errors).value,
        "held_out_error": compute_mean_interval(errors).value,
        "held_out_difference": difference.value,
        "difference_low": difference.low,
        "difference_high": difference.high,
    }
    for grouping, ols_errors in random_baselines:
        errors = _cross_validate(learner, pooled, grouping)
        metrics["pooled_random_rows_error"] = compute_mean_interval(ols_errors).value
        metrics["random_rows_error"] = compute_mean_interval(errors).value
    return metrics


def _compute_metrics(
    result: ClassifierResults, pooled: PooledResults, baselines: list[Baseline]
) -> dict[str, Any]:
    # Cluster numbers depend on the seed; the order of the centroids, by y first, does not.
    cluster_order = np.lexsort(result.centres.T)
    return {
        "model": f"{result.target} on {', '.join(result.features)}",
        "rows": result.rows,
        "threshold_used": result.threshold,
        "pooled_error": result.pooled_error,
        "classifier_error": result.classifier_error,
        "own_planes_error": result.own_planes_error,
        **_compute_test_metrics(make_classifier_learner(result), pooled, baselines),
        "class_count": len(set(result.classes)),
        "classes": "; ".join(result.classes[cluster] for cluster in cluster_order),
        "reproduced": sum(v.status == "reproduced" for v in compare_published_values(result)),
        "notes": " ".join(result.notes),
    }


def _escape_formula(cell: Any) -> Any:
    """Prefix text that a spreadsheet would evaluate as a formula with an apostrophe."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@")) else cell
