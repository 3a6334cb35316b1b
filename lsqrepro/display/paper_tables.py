"""The paper's Tables 1–6, all reconstructed, and the other tables that describe a fit."""

from pathlib import PureWindowsPath
from typing import Any

import numpy as np
import pandas as pd

from lsqrepro.display.equations import format_coefficients
from lsqrepro.display.formatting import format_title, get_column_labels, remove_rounding_noise
from lsqrepro.display.tables import Table, make_mixed_units_table, make_table
from lsqrepro.model import ClassifierResults, PooledResults
from lsqrepro.paper import get_plane_names

_DESCRIPTIONS = {
    1: "E(m, j) is the RMSE of cluster model j (plane j) on cluster m.",
    2: "Each cluster's size, centroid and range.",
    3: "The RMSE of each cluster model (plane) on each cluster.",
    4: "The weight of each cluster model (plane).",
    5: "Each cluster's RMSE under the pooled OLS fit and under the weighted model.",
    6: "The classes, assigned by cluster and by row.",
}
TABLE_NUMBERS = tuple(_DESCRIPTIONS)


def make_paper_table(result: ClassifierResults, number: int) -> Table:
    """Make one of the paper's tables from a fit.

    Parameters
    ----------
    result : ClassifierResults
    number : {1, 2, 3, 4, 5, 6}
        The table's number in the paper.

    Returns
    -------
    Table
    """
    caption = _format_caption(f"Table {number}", _DESCRIPTIONS[number], result)
    clusters = _make_cluster_index(result.k)
    match number:
        case 1:
            symbols = [[f"E({m}, {j})" for j in clusters] for m in clusters]
            return make_table(make_cluster_plane_frame(symbols), caption)
        case 2:
            return _make_cluster_table(result, caption)
        case 3:
            return make_table(make_cluster_plane_frame(result.cross_errors), caption)
        case 4:
            weights = pd.DataFrame({"weight": result.weights}, clusters.rename("plane"))
            return make_table(weights, caption, 6)
        case 5:
            return make_table(_make_rmse_frame(result), caption)
    return make_table(_make_class_frame(result), caption)


def _format_caption(item: str, description: str, result: ClassifierResults) -> str:
    """Join the title of `item`, its description and the notes on starved clusters."""
    return " ".join([f"{format_title(item, result)}.", description, *result.starved_notes])


def _make_cluster_index(k: int) -> pd.Index:
    """Number `k` clusters from 1, as the paper does."""
    return pd.RangeIndex(1, k + 1, name="cluster")


def make_cluster_plane_frame(values: Any) -> pd.DataFrame:
    """Label a square matrix in the layout of Tables 1 and 3.

    Parameters
    ----------
    values : array-like of shape (n_clusters, n_clusters)
        A row for each cluster, and a column for each cluster's linear model.

    Returns
    -------
    DataFrame
    """
    clusters = _make_cluster_index(len(values))
    return pd.DataFrame(values, clusters, [f"plane {m}" for m in clusters])


def _make_cluster_table(result: ClassifierResults, caption: str) -> Table:
    """Make Table 2."""
    data = pd.DataFrame(np.column_stack([result.X, result.y]), columns=get_column_labels(result))
    frame = data.groupby(result.labels + 1).agg(["size", "mean", "min", "max"])
    frame = frame.stack(level=0).rename_axis(["cluster", "column"])
    frame.columns = ["rows", "centre", "lowest", "highest"]
    ranges = (frame.highest - frame.lowest).groupby("column").transform("median")
    return make_mixed_units_table(frame.reset_index("column"), caption, ranges / 10)


def _make_rmse_frame(result: ClassifierResults) -> pd.DataFrame:
    """Make the values of Table 5."""
    columns = {
        "ERROR (pooled)": result.pooled_errors,
        "Error (weighted)": result.weighted_errors,
        "difference": remove_rounding_noise(result.differences, result.pooled_error),
        "verdict": result.verdicts,
    }
    if result.settings.groups > 1:
        columns |= dict(zip(get_plane_names(result.settings.groups)[1:], result.errors.T[1:]))
        columns["class"] = result.classes
    return pd.DataFrame(columns, _make_cluster_index(result.k))


def _make_class_frame(result: ClassifierResults) -> pd.DataFrame:
    """Make the values of Table 6."""
    cluster_classes = np.array(result.classes)
    row_classes = result.row_classes
    names = ["weighted", "tie", "pooled"]
    if result.settings.groups > 1:
        names = sorted({*cluster_classes, *row_classes})
    records = []
    for name in names:
        clusters = ", ".join(map(str, _make_cluster_index(result.k)[cluster_classes == name]))
        row_count = result.cluster_sizes[cluster_classes == name].sum()
        records.append([clusters or None, row_count, np.sum(row_classes == name)])
    columns = ["clusters", "rows, by cluster", "rows, by row"]
    return pd.DataFrame(records, pd.Index(names, name="class"), columns)


def make_settings_table(result: ClassifierResults) -> Table:
    """Tabulate the settings that a fit used. A file is named without its directory.

    Parameters
    ----------
    result : ClassifierResults

    Returns
    -------
    Table
    """
    settings = vars(result.settings) | {
        "data": PureWindowsPath(result.settings.data).name,  # splits at either separator
        "target": result.target,
        "features": tuple(result.features),
        "threshold": f"{result.threshold:.6g}",
    }
    texts = {
        name: ", ".join(map(str, value)) if isinstance(value, tuple) else str(value)
        for name, value in settings.items()
        if value is not None
    }
    frame = pd.DataFrame({"value": texts}).rename_axis("setting")
    return make_table(frame, "The settings of this run.")


def make_symbol_table(fit: PooledResults) -> Table:
    """Tabulate the column, mean and standard deviation behind each of x1 … xp and y.

    Parameters
    ----------
    fit : PooledResults or ClassifierResults

    Returns
    -------
    Table
    """
    data = np.column_stack([fit.X, fit.y])
    std = (data - data[0]).std(axis=0)  # shifted, for accuracy at a large offset
    columns = {"mean": data.mean(axis=0), "standard deviation": std}
    frame = pd.DataFrame(columns, get_column_labels(fit))
    return make_mixed_units_table(frame, "The key to the symbols.", std)


def make_planes_table(result: ClassifierResults) -> Table:
    """Tabulate the coefficients of Eq. 12 to 14, with a column for each linear model."""
    cluster_planes = {f"cluster {m}": plane for m, plane in enumerate(result.cluster_planes, 1)}
    planes = {"pooled": result.pooled, **cluster_planes, "weighted": result.weighted}
    terms = pd.Index(["intercept", *get_column_labels(result)[:-1]], name="term")
    frame = pd.DataFrame(planes, terms)
    caption = _format_caption("Eq. 12 to 14", "The coefficients of each linear model.", result)
    return Table(frame, caption, frame.apply(format_coefficients, fit=result))
