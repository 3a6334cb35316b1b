"""Properties of the classifier on seeded random tables, and its answers on degenerate ones."""

import inspect
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from lsqrepro import InputError, fit
from lsqrepro.evaluation.diagnostics import compare_with_statsmodels
from lsqrepro.model import fit_pooled
from lsqrepro.paper import predict_linear
from lsqrepro.settings import Settings


def make_table(seed=0, n=400, p=3):
    rng = np.random.RandomState(seed)
    X = rng.normal(size=(n, p)) * 3
    y = X.sum(axis=1) + 0.3 * X[:, 0] ** 2 + rng.normal(size=n)
    return pd.DataFrame(X).add_prefix("x").assign(y=y)


@pytest.mark.parametrize("seed", range(12))
def test_fit_matches_numpy_reference(seed):
    k, rows = 2 + seed % 4, make_table(seed, p=1 + seed % 5).to_numpy()
    result = fit(rows, k=k, seed=seed)
    design, y = np.column_stack([np.ones(len(rows)), rows[:, :-1]]), rows[:, -1]
    masks = [result.labels == m for m in range(k)]

    def compute_errors(plane):
        return np.sqrt([np.mean((y - design @ plane)[mask] ** 2) for mask in masks])

    planes = [np.linalg.lstsq(design[mask], y[mask])[0] for mask in masks]
    cross = np.column_stack([compute_errors(plane) for plane in planes])
    weights = (1 - cross.sum(axis=1) / cross.sum()) / (k - 1)
    assert_allclose(result.cluster_planes, planes)
    assert_allclose(result.cross_errors, cross)
    assert_allclose(result.weights, weights)
    assert_allclose(result.weighted_errors, compute_errors(weights @ planes))
    assert_allclose(result.pooled_errors, compute_errors(np.linalg.lstsq(design, y)[0]))
    assert result.own_planes_error <= result.pooled_error >= result.classifier_error - 1e-12
    for groups in range(1, k + 1):
        assert len(set(result.refit(groups=groups).classes)) <= min(k, 2 ** (groups + 1) - 1)
    assert result.refit(groups=k, threshold=0).classifier_error == pytest.approx(
        result.own_planes_error
    )


@pytest.mark.parametrize("factor", [1e-9, 1e9])
def test_common_scale_factor_keeps_classes(factor):
    before, after = fit(make_table()), fit(make_table() * factor)
    assert after.classes == before.classes
    assert_allclose(after.cross_errors, before.cross_errors * factor)


def test_large_offset_keeps_clusters_and_slopes():
    integers = (make_table() * 100).round()
    near, far = fit(integers), fit(integers + 1e14)
    assert np.array_equal(near.labels, far.labels)
    assert_allclose(far.cross_errors, near.cross_errors, atol=0.05)  # floats there are 0.016 apart
    assert_allclose(far.cluster_planes[:, 1:], near.cluster_planes[:, 1:], rtol=1e-12)


def test_standardize_removes_column_scales():
    unscaled, scaled = (fit(make_table() * f, standardize=True) for f in (1, [1e6, 1e-6, 1, 1]))
    assert_allclose(scaled.cross_errors, unscaled.cross_errors)
    assert_allclose(scaled.weighted * [1, 1e6, 1e-6, 1], unscaled.weighted)


@pytest.mark.parametrize("dtype", ["float32", "int16", "Int64"])
def test_narrow_dtypes_are_computed_in_float64(dtype):
    integers = (make_table() * 100).round()
    assert np.array_equal(fit(integers.astype(dtype)).cross_errors, fit(integers).cross_errors)


@pytest.mark.parametrize("p", [1, 50])
def test_planes_match_statsmodels(p):
    assert len(compare_with_statsmodels(fit(make_table(n=2000, p=p)))) == 5


@pytest.mark.parametrize("offset", [0, 1e7])
@pytest.mark.parametrize("standardize", [False, True])
def test_constant_and_collinear_columns_are_dropped_and_named(offset, standardize):
    base = make_table() + offset
    extended = base.assign(flat=0.1, both=base.x0 + 2 * base.x1)
    result = fit(extended, target="y", standardize=standardize)
    assert result.dropped_features == ["flat", "both"]
    assert "flat, both" in result.notes[-1]
    assert_allclose(result.pooled, fit(base).pooled)


def test_zero_column_does_not_drop_large_column():
    rows = make_table().assign(x0=lambda t: 1e12 * t.x0, flat=0.0)
    assert fit(rows, target="y").dropped_features == ["flat"]


def test_rank_deficient_cluster_uses_solution_nearest_pooled():
    rows = make_table().assign(
        switch=lambda t: 100.0 * (t.index % 2), y=lambda t: t.y + 5 * (t.index % 2)
    )
    result = fit(rows, target="y", k=2)
    assert "within cluster 2" in result.notes[-1]
    compare_with_statsmodels(result)
    for m, plane in enumerate(result.cluster_planes):
        # The one free direction moves the other cluster's rows up and down together.
        shifts = predict_linear(result.X[result.labels != m], plane - result.pooled)
        assert shifts.mean() == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_column_order_does_not_change_result(shared_data, seed):
    path, names = shared_data / "tables" / "ENB2012_data.xlsx", [f"X{j}" for j in range(1, 9)]
    shuffled = np.random.RandomState(seed).permutation(names)
    a, b = (fit(path, target="Y1", features=order, seed=seed) for order in (names, shuffled))
    assert np.array_equal(a.labels, b.labels)
    assert_allclose(a.cross_errors, b.cross_errors, rtol=1e-7)


@pytest.mark.parametrize("k", [None, 2, 4])
def test_starved_cluster_uses_pooled_plane_and_names_rows(k):
    rows = make_table()
    rows.loc[[6, 8], "y"] += 1e4
    result = fit(rows, k=k)
    (starved,) = result.starved
    assert result.k == (k or 2)
    assert result.cluster_sizes[starved] == 2
    assert np.array_equal(result.cluster_planes[starved], result.pooled)
    assert f"Cluster {starved + 1} is too small" in repr(result)
    assert "totals: 7, 9." in repr(result)
    assert result.own_planes_error <= result.pooled_error


def test_default_k_is_largest_without_starved_cluster():
    outcomes = set()
    for seed in range(20):
        rng = np.random.RandomState(seed)
        X = rng.normal(size=(300, 4))
        prices = np.column_stack([X, np.exp(12 + 0.5 * X[:, 0] + rng.normal(size=300))])
        unstarved_ks = [k for k in (4, 3, 2) if fit(prices, k=k).cluster_sizes.min() > 5]
        result = fit(prices)
        assert result.k == result.settings.k == [*unstarved_ks, 2][0]
        assert result.settings.seed == 1
        assert (f"So k = {result.k} is used." in " ".join(result.notes)) == (result.k < 4)
        outcomes.add((result.k, bool(result.starved)))
    assert outcomes == {(4, False), (3, False), (2, False), (2, True)}


def test_all_clusters_starved_gives_pooled_plane():
    rows = make_table(n=6)
    result, design = fit(rows), rows.assign(y=1).to_numpy()[:, [3, 0, 1, 2]]
    assert result.starved == [0, 1]
    assert result.classes == ["tie", "tie"]
    for plane in (result.weighted, fit_pooled(rows).pooled):
        assert_allclose(plane, np.linalg.lstsq(design, rows.y)[0])


def test_separate_X_and_y_raises_with_alternatives():
    with pytest.raises(InputError, match=r"ols\(X, y\)"):
        fit(make_table()[["x0"]], make_table().y)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.assign(y=t.x0 / 3 - t.x1 + 0.1), "fit is perfect"),
        (lambda t: t.assign(y=0.3), "fit is perfect"),
        (lambda t: t.assign(x0=1, x1=2, x2=3), "Every feature is constant"),
        (lambda t: pd.concat([t.head(3)[["x0", "y"]]] * 9), "3 distinct rows"),
        (lambda t: t.head(4), "too few"),
        (lambda t: make_table(p=18).iloc[[0, 1, 2, 3, 3]], "4 distinct rows are too few for 18"),
        (lambda t: t.head(0), "numeric target"),
        (lambda t: t.assign(x1=t.x1.mask(t.index == 6, -np.inf)), "Row 7, column 'x1' holds -inf"),
        (lambda t: t[["y"]], "at least one feature"),
        (lambda t: make_table(n=5, p=201), "limit is 200"),
    ],
)
def test_degenerate_table_raises_with_cause(change, message):
    with pytest.raises(InputError, match=message):
        fit(change(make_table()), k=4)


def test_input_is_copied_and_unchanged():
    rows = make_table().to_numpy(copy=True)
    result = fit(rows)
    assert np.array_equal(rows, make_table())
    rows[:] = 0
    assert np.array_equal(result.data.values, make_table())


def test_thread_count_does_not_change_result():
    code = (
        "import lsqrepro, numpy as np; r = np.random.RandomState(0).normal(size=(60000, 21));"
        "r[:, -1] += 5 * r[:, 0] ** 2; print(lsqrepro.fit(r).cross_errors.tobytes().hex())"
    )
    outputs = {
        subprocess.check_output([sys.executable, "-c", code], env=os.environ | threads)
        for threads in ({"OMP_NUM_THREADS": n, "OPENBLAS_NUM_THREADS": n} for n in "12")
    }
    assert len(outputs) == 1


@pytest.mark.parametrize("settings", [{}, {"standardize": True}, {"groups": 3}])
def test_predict_and_classify_accept_equivalent_inputs(settings):
    rows = make_table()
    result = fit(rows, **settings)
    assert list(result.classify(rows)) == [result.classes[m] for m in result.labels]
    features = rows.drop(columns="y")
    expected = result.predict(features.to_numpy())
    for equivalent in (
        rows.assign(y="?"),
        features[["x2", "x0", "x1"]],
        rows.assign(y=np.nan).to_numpy(),
    ):
        assert np.array_equal(result.predict(equivalent), expected)
    assert result.predict(features.iloc[0]) == pytest.approx(expected[:1])
    assert set(result.classify(features)) <= set(result.classes)
    with pytest.raises(InputError, match="no column 'x1'"):
        result.predict(rows.drop(columns="x1"))


def test_predict_matches_by_name_and_rejects_ambiguous_array():
    rows = make_table()[["y", "x0", "x1"]]
    result = fit(rows, target="y")
    assert result.predict(rows.iloc[0][["x1", "x0"]]) == pytest.approx(result.predict(rows)[:1])
    with pytest.raises(InputError, match="ambiguous"):
        result.predict(rows.to_numpy())


def test_collinearity_uses_stored_precision():
    rows = make_table().astype("float32")
    assert fit(rows.assign(both=rows.x0 + rows.x1), target="y").dropped_features == ["both"]


def test_tie_predicts_with_pooled_plane():
    result = fit(make_table(), threshold=1e6)
    assert_allclose(result.predict(make_table()), result.pooled[0] + result.X @ result.pooled[1:])


@pytest.mark.parametrize("seed", range(8))
def test_collinear_column_is_dropped_for_any_rounding(seed):
    rows = make_table(seed)
    assert fit(rows.assign(both=rows.x0 / 3 - rows.x1), target="y").dropped_features == ["both"]


def test_groups_does_not_change_weighted_errors():
    one, three = fit(make_table()), fit(make_table(), groups=3)
    assert_allclose(three.weighted_errors, one.weighted_errors)
    assert three.verdicts == one.classes != three.classes


def test_init_is_in_data_units():
    rows = make_table() * [100, 1, 0.01, 1] + 50
    result = fit(rows, standardize=True)
    restarted = fit(rows, standardize=True, init=result.centres[::-1])
    assert np.array_equal(restarted.labels, 3 - result.labels)


def test_fit_signature_lists_every_setting_with_its_default():
    defaults = {name: p.default for name, p in inspect.signature(fit).parameters.items()}
    for name, default in (vars(Settings()) | {"data": None}).items():
        assert defaults[name] == default
        assert f"\n{name} : " in inspect.getdoc(fit)


def test_refit_matches_dataframe_columns_by_name():
    table = make_table()
    result = fit(table)
    assert_allclose(result.refit(table[["y", "x2", "x0", "x1"]]).pooled, result.pooled)
    with pytest.raises(InputError, match="must hold the columns x0, x1, x2, y"):
        result.refit(table.drop(columns="y"))


@pytest.mark.parametrize("decimals", [0, 2])
def test_rounded_sum_of_features_is_named_as_nearly_collinear(decimals):
    table = make_table(p=4) * 3
    assert not fit(table.round(decimals)).notes
    table = table.assign(total=table.x0 + table.x1 + table.x3).round(decimals)
    (note,) = fit_pooled(table, target="y").notes
    assert note.startswith("Nearly collinear")
    assert ": x0, x1, x3, total." in note
