"""fit(): from a table and settings to the paper's quantities, under the user's column names."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from lsqrepro import datasets, paper
from lsqrepro.custom_steps import CustomSteps
from lsqrepro.errors import InputError, InsufficientSamplesError
from lsqrepro.io.column_selection import Dataset, select_columns
from lsqrepro.io.loading import Source, read_table
from lsqrepro.numerics.arrays import EPS, Array, single_threaded
from lsqrepro.numerics.kmeans import assign_clusters, compute_centroids
from lsqrepro.numerics.qr import compute_r_factor
from lsqrepro.numerics.validation import validate_matrix
from lsqrepro.settings import INPUT_SETTINGS, METHOD_SETTINGS, PAPER_K, Settings
lazy from lsqrepro.io.new_rows import read_new_rows

MAX_UNREPORTED_VIF = 100  # ten times the textbook's limit, so that a note is rare
_PAPER_SETTINGS = Settings(k=PAPER_K, threshold=paper.THRESHOLD)
_NO_COLUMNS = pd.DataFrame()


@dataclass(frozen=True, repr=False)
class PooledResults:
    """The result of `fit_pooled`: the data that were used, and their OLS fit.

    Attributes
    ----------
    settings : Settings
    data : Dataset
    feature_indices : list of int
        The columns of ``data.X`` that are neither constant nor collinear.
    departures : dict of str to str
        How this run differs from our reconstruction of the paper's; empty if it does not.
    pooled : ndarray of shape (n_features + 1,)
        The intercept, then a slope for each of `features`.
    """

    settings: Settings
    data: Dataset
    feature_indices: list[int]
    departures: dict[str, str]
    pooled: Array

    @property
    def target(self) -> str:
        return self.data.names[-1]

    @property
    def features(self) -> list[str]:
        """Names of the features that have a coefficient."""
        return [self.data.names[j] for j in self.feature_indices]

    @property
    def dropped_features(self) -> list[str]:
        return [name for name in self.data.names[:-1] if name not in self.features]

    @property
    def X(self) -> Array:
        return _take_columns(self.data.X, self.feature_indices)

    @property
    def y(self) -> Array:
        return self.data.y

    @property
    def rows(self) -> int:
        return len(self.y)

    @property
    def rows_dropped(self) -> int:
        return self.data.rows_dropped

    @cached_property
    def pooled_error(self) -> float:
        """Training RMSE of the pooled plane."""
        return paper.compute_rmse(self.y, paper.predict_linear(self.X, self.pooled))

    @property
    def notes(self) -> list[str]:
        """Sentences on how the data were read, and on any collinearity."""
        notes = list(self.data.notes)
        if dropped := ", ".join(self.dropped_features):
            notes.append(f"Dropped as constant, or collinear with earlier features: {dropped}.")
        vifs = compute_r_factor(self.X, self.y).compute_vifs()[1:]
        if collinear := [name for name, v in zip(self.features, vifs) if v > MAX_UNREPORTED_VIF]:
            notes.append(
                f"Nearly collinear (variance inflation factor above {MAX_UNREPORTED_VIF}): "
                f"{', '.join(collinear)}. Their separate coefficients are imprecise. If one is "
                "computed from the others, remove it from the features."
            )
        return notes

    def __repr__(self) -> str:
        return "\n".join([*self._format_summary(), *self.notes])

    def _format_summary(self) -> list[str]:
        model = f"{self.target} on {', '.join(self.features)}"
        return [f"{model}: {self.rows:,} rows, pooled RMSE {_format_rounded(self.pooled_error)}"]


@dataclass(frozen=True, repr=False)
class ClassifierResults(PooledResults):
    """The result of `fit`: the paper's quantities, and our rule for new rows.

    It has the attributes of `PooledResults` too.

    Attributes
    ----------
    labels : ndarray of shape (n_samples,)
        Cluster of each row, from 0 (Table 2).
    cluster_planes : ndarray of shape (k, n_features + 1)
        Eq. 13.
    cross_errors : ndarray of shape (k, k)
        Entry [m, j] is the RMSE of plane j on cluster m (Table 3).
    weights : ndarray of shape (k,)
        Table 4.
    weighted : ndarray of shape (n_features + 1,)
        Eq. 14.
    planes : ndarray of shape (groups + 1, n_features + 1)
        The pooled plane, then the weighted plane of each bundle (Eq. 15).
    errors : ndarray of shape (k, groups + 1)
        RMSE of each of `planes` on each cluster (Table 5).
    threshold : float
    classes : list of str
        Class of each cluster (Table 6).
    scale : ndarray of shape (n_clustered_columns,)
        The divisor of each column that was clustered.
    custom_steps : CustomSteps
    """

    labels: Array
    cluster_planes: Array
    cross_errors: Array
    weights: Array
    weighted: Array
    planes: Array
    errors: Array
    threshold: float
    classes: list[str]
    scale: Array
    custom_steps: CustomSteps

    @property
    def k(self) -> int:
        return len(self.cluster_planes)

    @property
    def cluster_sizes(self) -> Array:
        return np.bincount(self.labels)

    @property
    def starved(self) -> list[int]:
        """Clusters that have too few rows for a fit, and use the pooled plane."""
        return paper.find_starved_clusters(self.labels, len(self.feature_indices))

    @cached_property
    def centres(self) -> Array:
        """Each cluster's mean of every column, y included, in the data's units."""
        return compute_centroids(self.data.values, self.labels)

    @property
    def cluster_input(self) -> Array:
        """The scaled columns that were clustered."""
        return self.data.values[:, : len(self.scale)] / self.scale

    @property
    def pooled_errors(self) -> Array:
        """ERROR of Table 5: the pooled plane's RMSE on each cluster."""
        return self.errors[:, 0]

    @cached_property
    def weighted_errors(self) -> Array:
        """Error of Table 5: the weighted plane's RMSE on each cluster."""
        if self.settings.groups == 1:
            return self.errors[:, 1]
        return paper.compute_cluster_rmse(self.X, self.y, self.labels, self.weighted[None])[:, 0]

    @property
    def differences(self) -> Array:
        """ERROR − Error, which Fig. 1 shows."""
        return self.pooled_errors - self.weighted_errors

    @property
    def verdicts(self) -> list[str]:
        """Each cluster's class under the paper's two planes, for any value of `groups`."""
        errors = np.column_stack([self.pooled_errors, self.weighted_errors])
        return paper.assign_classes(errors, self.threshold).tolist()

    @property
    def absolute_residuals(self) -> Array:
        """Each row's absolute residual under each of `planes`."""
        return np.abs(self.y[:, None] - paper.predict_linear(self.X, self.planes))

    @property
    def row_classes(self) -> Array:
        """Table 6 by row, with each row's absolute residuals in place of its cluster's RMSEs."""
        return paper.assign_classes(self.absolute_residuals, self.threshold)

    @property
    def selected_planes(self) -> Array:
        """Index in `planes` of each cluster's best plane. A tie goes to the pooled plane."""
        improvement = self.pooled_errors - self.errors.min(axis=1)
        return np.where(improvement <= self.threshold, 0, self.errors.argmin(axis=1))

    @property
    def classifier_error(self) -> float:
        """Training RMSE when each cluster uses its selected plane."""
        cluster_rmse = self.errors[np.arange(self.k), self.selected_planes]
        return paper.pool_cluster_rmse(cluster_rmse, self.labels)

    @property
    def own_planes_error(self) -> float:
        """Training RMSE when each cluster uses the plane that was fitted to it."""
        return paper.pool_cluster_rmse(self.cross_errors.diagonal(), self.labels)

    @property
    def starved_notes(self) -> list[str]:
        """A sentence for each starved cluster, to accompany any output that shows the clusters."""
        return [
            f"Cluster {m + 1} is too small for a plane of its own, and takes the pooled plane. "
            "Its rows, which may be outliers or totals: "
            f"{', '.join(map(str, self.data.source_rows[self.labels == m]))}."
            for m in self.starved
        ]

    @property
    def notes(self) -> list[str]:
        """Sentences on how the data were read, on collinearity, and on starved clusters."""
        notes = super().notes + self.starved_notes
        for m in np.setdiff1d(range(self.k), self.starved):
            factor = compute_r_factor(self.X[self.labels == m], self.y[self.labels == m])
            if len(factor.find_independent_features()) < len(self.feature_indices):
                notes.append(
                    f"Some features are constant or collinear within cluster {m + 1}. Of the "
                    "planes that fit it equally well, the one nearest the pooled plane is used."
                )
        return notes

    def classify(self, rows: Any) -> Array:
        """Give each new row the class of its nearest centre.

        Parameters
        ----------
        rows : path, DataFrame or array-like
            The features, and optionally the target, which then counts in the distance.

        Returns
        -------
        ndarray of str, of shape (n_rows,)
        """
        labels = self.assign_clusters(read_new_rows(rows, self.data, use_y=True))
        return np.array(self.classes, dtype=object)[labels]

    def predict(self, rows: Any) -> Array:
        """Predict the target of each new row, by the selected plane of its nearest centre.

        Parameters
        ----------
        rows : path, DataFrame or array-like
            The features. Any target is ignored.

        Returns
        -------
        ndarray of shape (n_rows,)
        """
        return self.predict_array(read_new_rows(rows, self.data, use_y=False))

    def predict_array(self, X: Array) -> Array:
        """Predict from a validated array with the columns of ``data.X``."""
        plane_indices = self.selected_planes[self.assign_clusters(X)]
        return paper.predict_by_label(X[:, self.feature_indices], self.planes, plane_indices)

    def assign_clusters(self, rows: Array) -> Array:
        """Label rows of [X] or of [X, y] by their nearest centre."""
        scale = self.scale[: rows.shape[1]]
        return assign_clusters(rows[:, : len(scale)] / scale, self.centres[:, : len(scale)] / scale)

    def refit(self, values: ArrayLike | None = None, **changes: Any) -> ClassifierResults:
        """Fit again, on other rows or with other settings.

        Parameters
        ----------
        values : DataFrame or array-like of shape (n_rows, n_features + 1), optional
            Other rows. A DataFrame is matched by name; an array has the features, then the target.
        **changes
            Any of `fit`'s parameters from `k` on. A new `k`, `seed`, `cluster_on` or `clusterer`
            discards an earlier `init`.

        Returns
        -------
        ClassifierResults
        """
        for name in changes.keys() & INPUT_SETTINGS:
            raise InputError(f"refit() keeps the table as it was read. Give {name} to fit().")
        # Some settings were derived from the previous fit, and must be derived again or be kept.
        implied: dict[str, Any] = {}
        if changes.keys() & {"k", "seed", "cluster_on", "clusterer"}:
            implied["init"] = None
        if changes.get("init") is not None or changes.get("clusterer") is not None:
            implied["k"] = None  # the new step has its own number of clusters
        if values is not None and _has_paper_target(self.data):
            implied["threshold"] = self.threshold  # the other rows are still in MW

        custom_steps, setting_changes = self.custom_steps.extract_steps(implied | changes)
        settings = Settings.from_dict(vars(self.settings) | setting_changes)
        data = self.data if values is None else _replace_rows(self.data, values)
        return fit_dataset(data, settings, custom_steps)

    def _format_summary(self) -> list[str]:
        clusters = enumerate(zip(self.cluster_sizes, self.classes), start=1)
        return [
            f"{super()._format_summary()[0]}, threshold {_format_rounded(self.threshold)}",
            *(f"  cluster {m}: {size:,} rows, {name}" for m, (size, name) in clusters),
        ]


def fit(
    table: Source | None = None,
    *unexpected: Any,
    data: str | PathLike[str] | None = None,
    target: str | int | None = None,
    features: Sequence[str | int] | None = None,
    sheet: str | int | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    missing: float | str | Sequence[float | str] | None = None,
    related_by: str | None = None,
    k: int | None = None,
    seed: int = Settings.seed,
    threshold: float | None = None,
    cluster_on: str = Settings.cluster_on,
    standardize: bool = Settings.standardize,
    weighting: paper.Weighting = Settings.weighting,
    groups: int = Settings.groups,
    init: ArrayLike | None = None,
    clusterer: Any = None,
    **unknown: Any,
) -> ClassifierResults:
    """Fit the paper's classifier (§2.2).

    Parameters
    ----------
    table : DataFrame, ndarray, path, "ccpp" or "synthetic", optional
        The features and the target. By default, the paper's data.
    data : path, "ccpp" or "synthetic", optional
        The same as `table`, under the name that flags and notebooks use.
    target : str, optional
        The column y. By default, the last numeric one.
    features : list of str, optional
        By default, the other numeric columns. A text column that is named here is dummy-coded.
    sheet : str or int, optional
        A workbook's sheet, by name or by position from 1.
    decimal : {"point", "comma"}, optional
        The decimal separator, if the file leaves it ambiguous.
    encoding : str, optional
        A text file's encoding. By default it is detected.
    missing : float, str or list, optional
        Markers of a missing value, such as -999; or "none".
    related_by : str, optional
        What makes errors dependent: a column, "order" or "none". By default it is detected.
    k : int, optional
        Number of clusters. By default 4, or fewer if a cluster is too small for a fit.
    seed : int, default=1
        Selects the initial centres, and the folds of cross-validation.
    threshold : float, optional
        RMSEs this close are a tie. By default 0.1 on the paper's data, and the same fraction of
        the pooled RMSE on other data.
    cluster_on : {"all", "features"}, default="all"
        Whether the target is among the clustered columns.
    standardize : bool, default=False
        Scale the clustered columns to unit variance.
    weighting : {"computed", "off-diagonal", "by-equation"} or callable, default="computed"
        A reading of Eq. 6, or a function from Table 3 to k non-negative weights.
    groups : int, default=1
        Number of weighted planes (§2.1), up to k.
    init : array-like of shape (k, n_clustered_columns), optional
        Initial centres, in the data's units.
    clusterer : scikit-learn clusterer, optional
        Used in place of k-means.

    Returns
    -------
    ClassifierResults

    Raises
    ------
    InputError
        If the table or a setting cannot be used, or an argument is not one of the above.
    """
    arguments = locals()
    if unexpected or "y" in unknown:
        raise InputError(
            "fit() takes one table that holds y too, as in fit(table, target='y'). For separate X "
            "and y, call WeightedPlaneRegressor().fit(X, y) or ols(X, y)."
        )
    names = [*INPUT_SETTINGS, *METHOD_SETTINGS, "init", "clusterer"]
    keywords = {name: arguments[name] for name in names} | unknown
    custom_steps, settings = CustomSteps().extract_steps(keywords)
    return fit_dataset(*_load_dataset(table, settings), custom_steps)


def fit_pooled(table: Source | None = None, **settings: Any) -> PooledResults:
    """Fit the pooled OLS model alone (step 1), which needs no clusters.

    Parameters
    ----------
    table, **settings
        As for `fit`.

    Returns
    -------
    PooledResults
    """
    return fit_pooled_dataset(*_load_dataset(table, settings))


def fit_pooled_dataset(data: Dataset, settings: Settings) -> PooledResults:
    """Run `fit_pooled` on a table that has already been read."""
    feature_indices = select_independent_features(data.values, data.precision)
    pooled = paper.fit_pooled_plane(_take_columns(data.X, feature_indices), data.y)
    return PooledResults(settings, data, feature_indices, _find_departures(data, settings), pooled)


@single_threaded
def fit_dataset(
    data: Dataset, settings: Settings, custom_steps: CustomSteps | None = None
) -> ClassifierResults:
    """Run `fit` on a table that has already been read."""
    custom_steps = custom_steps or CustomSteps()
    feature_indices = select_independent_features(data.values, data.precision)
    Z, scale = make_cluster_input(data.values, settings)
    if custom_steps.overrides_clustering:
        labels = custom_steps.find_clusters(Z, scale, settings)
    elif settings.k:
        labels = paper.find_clusters(Z, settings.k, settings.seed)
    else:
        labels = _find_default_clusters(Z, len(feature_indices), settings)

    k = int(labels.max()) + 1
    if settings.groups > k:
        raise InputError(f"groups must be at most k = {k}, not {settings.groups}.")
    if k < PAPER_K and not (settings.k or custom_steps.overrides_clustering):
        note = f"With k = {k + 1}, a cluster is too small for its own plane. So k = {k} is used."
        data = replace(data, notes=[*data.notes, note])
    if custom_steps.clusterer is None:  # a clusterer decides its own number of clusters
        settings = replace(settings, k=k)

    threshold = settings.threshold
    if threshold is None and _has_paper_target(data):
        threshold = paper.THRESHOLD
    classifier = paper.fit_classifier(
        _take_columns(data.X, feature_indices),
        data.y,
        Z,
        threshold=threshold,
        weighting=custom_steps.get_weighting(settings),
        groups=settings.groups,
        labels=labels,
    )
    return ClassifierResults(
        settings,
        data,
        feature_indices,
        departures=_find_departures(data, settings) | custom_steps.departures,
        scale=scale,
        custom_steps=custom_steps,
        **vars(classifier),
    )


def select_independent_features(rows: Array, precision: Array | float = EPS) -> list[int]:
    """Return the features of [X, y] that can have a coefficient. Raise if the method cannot run."""
    independent = compute_r_factor(rows[:, :-1], rows[:, -1]).find_independent_columns(precision)
    feature_count = target_index = rows.shape[1] - 1
    feature_indices = [j for j in independent if j != target_index]
    if not feature_indices:
        raise InputError("Every feature is constant, so no plane can be fitted. Choose others.")
    if target_index in independent and len(rows) > len(feature_indices) + 1:
        return feature_indices
    if (distinct_count := len(np.unique(rows, axis=0))) <= feature_count + 1:
        raise InsufficientSamplesError(
            f"{distinct_count} distinct rows are too few for {feature_count} features and an "
            "intercept. Add rows, or choose fewer features."
        )
    raise InputError(
        "The fit is perfect: the target is constant or an exact linear function of the "
        "features, so every RMSE is zero and the weights of Eq. 6 would be 0/0. Choose "
        "another target, or remove a feature that it was computed from."
    )


def make_cluster_input(values: Array, settings: Settings) -> tuple[Array, Array]:
    """Return the columns of [X, y] to cluster, and the scale that each was divided by."""
    columns = values if settings.cluster_on == "all" else values[:, :-1]
    if not settings.standardize:
        return columns, np.ones(columns.shape[1])
    scale = np.array([(column - column[0]).std() for column in columns.T])
    # A column that varies by rounding alone is constant, and must not be amplified.
    scale[scale <= EPS * np.abs(columns[0])] = 1
    return columns / scale, scale


def _load_dataset(table: Source | None, keywords: dict[str, Any]) -> tuple[Dataset, Settings]:
    """Validate the settings, and read the table that `table` or the keyword `data` gives."""
    sources = [source for source in (table, keywords.get("data")) if source is not None]
    if len(sources) > 1:
        raise InputError("Give either a table or data=, not both.")
    source = sources[0] if sources else Settings.data
    source_name = source if isinstance(source, str | PathLike) else "DataFrame"
    settings = Settings.from_dict(keywords | {"data": source_name})
    return select_columns(read_table(source, settings), settings), settings


def _find_default_clusters(Z: Array, n_features: int, settings: Settings) -> Array:
    """Use the largest k up to the paper's that leaves no cluster starved, or else the smallest."""
    min_k = min(max(settings.groups, 2), PAPER_K)
    for k in range(PAPER_K, min_k, -1):
        with suppress(InsufficientSamplesError):  # fewer than k distinct rows
            labels = paper.find_clusters(Z, k, settings.seed)
            if not paper.find_starved_clusters(labels, n_features):
                return labels
    return paper.find_clusters(Z, min_k, settings.seed)


def _replace_rows(data: Dataset, rows: ArrayLike) -> Dataset:
    if isinstance(rows, pd.DataFrame):
        rows = read_new_rows(rows, data, use_y=True)
    values = np.asfortranarray(validate_matrix(rows, "values"))
    if values.shape[1] != len(data.names):
        raise InputError(f"The rows must hold the columns {', '.join(data.names)}.")
    index = pd.RangeIndex(1, len(values) + 1)
    return replace(
        data, values=values, source_rows=index, ccpp_names=[], unused_columns=_NO_COLUMNS
    )


def _take_columns(X: Array, indices: list[int]) -> Array:
    return X if len(indices) == X.shape[1] else X[:, indices]  # avoids copying a large table


def _format_rounded(value: float) -> str:
    """Format `value` with four significant digits, and no exponent unless it is extreme."""
    return f"{float(f'{value:.4g}'):,.12g}"


def _has_paper_target(data: Dataset) -> bool:
    return data.ccpp_names[-1:] == ["PE"]


def _find_departures(data: Dataset, settings: Settings) -> dict[str, str]:
    """Describe each difference from our reconstruction of the paper's run."""
    departures = {}
    paper_settings = vars(_PAPER_SETTINGS)
    if not _has_paper_target(data):
        departures["data"] = "other data"
        paper_settings = paper_settings | {"threshold": None}
    elif len(data.names) < datasets.CCPP_SHAPE[1]:
        departures["data"] = "fewer features"
    elif not data.in_uci_order:
        departures["order"] = "the rows are in another order, so the seed selects other centres"
    for name in METHOD_SETTINGS:
        if (value := getattr(settings, name)) not in (None, paper_settings[name]):
            departures[name] = f"{name} = {value}"
    return departures
