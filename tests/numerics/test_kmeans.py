"""k-means against scikit-learn, the partitions that R finds, and its own definition."""

import numpy as np
import pytest
from sklearn.cluster import KMeans

from lsqrepro import InputError, kmeans
from lsqrepro.numerics.kmeans import (
    assign_clusters,
    compute_centroids,
    compute_inertia,
    select_initial_rows,
)
from lsqrepro.numerics.kmeans_bounds import DistanceBounds


def make_gaussian_table(seed):
    rng = np.random.RandomState(seed)
    n, width = rng.choice([40, 500, 20_000 if seed < 4 else 100]), rng.randint(1, 8)
    return rng.normal(size=(n, width)) * rng.uniform(1, 5, width), rng.randint(2, 9)


def make_edge_case(kind, seed):
    """Tables that strain float32, the candidate sets or the rule for ties."""
    rng = np.random.RandomState(seed)
    n, width = rng.choice([30, 400, 7000]), rng.randint(1, 6)
    Z = rng.normal(size=(n, width))
    if kind == "ties":
        Z = rng.randint(12, size=(n, width)) * 0.1
    if kind == "far apart":
        Z += 10.0 ** rng.randint(2, 7) * rng.randint(2, size=(n, 1))
    if kind == "heavy tails":
        Z /= rng.normal(size=(n, 1))
    if kind == "outliers":
        Z[rng.randint(n, size=2), 0] = 10.0 ** rng.randint(3, 101, size=2)
    if kind == "fill values":
        cells = rng.randint(n, size=4), rng.randint(width, size=4)
        Z[cells] = 10.0 ** rng.choice([12, 20, 100]) * np.array([1, -1, 1, -1])
    return Z, rng.randint(2, 9)


EDGE_CASES = ["round", "ties", "far apart", "heavy tails", "outliers", "fill values"]


def mark_all_ambiguous(bounds, centres, labels, sizes):
    return np.arange(len(labels)), np.full(len(labels), len(centres), labels.dtype)


def assert_hartigan_optimal(Z, labels):
    n, current = np.bincount(labels), (np.arange(len(Z)), labels)
    distances = ((Z[:, None] - compute_centroids(Z, labels)) ** 2).sum(axis=2)
    removal_gain = distances[current] * (n / np.maximum(n - 1, 1))[labels]
    insertion_cost = distances * n / (n + 1)
    insertion_cost[current] = np.inf
    assert (insertion_cost.min(axis=1) >= removal_gain * (1 - 1e-8)).all()


@pytest.mark.parametrize("seed", range(20))
def test_lloyd_matches_scikit_learn(seed):
    Z, k = make_gaussian_table(seed)
    start = Z[np.random.RandomState(seed).choice(len(Z), k, replace=False)]
    reference = KMeans(k, init=start, n_init=1, tol=0, max_iter=10_000).fit(Z)
    result = kmeans(Z, k, seed, hartigan=False)
    assert np.array_equal(result.labels, reference.labels_)
    np.testing.assert_allclose(result.centres, reference.cluster_centers_, atol=1e-10)


@pytest.mark.parametrize("seed", range(20))
def test_result_is_hartigan_optimal(seed):
    Z, k = make_gaussian_table(seed)
    assert_hartigan_optimal(Z, kmeans(Z, k, seed).labels)


@pytest.mark.parametrize("kind", EDGE_CASES)
def test_edge_cases_are_hartigan_optimal(kind):
    for seed in range(20):
        Z, k = make_edge_case(kind, seed)
        result = kmeans(Z, k, seed)
        assert_hartigan_optimal(Z, result.labels)
        centre_errors = np.abs(result.centres - compute_centroids(Z, result.labels))
        assert (centre_errors <= 1e-9 * (1 + compute_centroids(np.abs(Z), result.labels))).all()


@pytest.mark.parametrize("kind", EDGE_CASES)
def test_bounds_do_not_change_result(kind, monkeypatch):
    tables = [make_edge_case(kind, seed) for seed in range(20)]
    bounded_results = [kmeans(Z, k) for Z, k in tables]
    monkeypatch.setattr(DistanceBounds, "find_moves", mark_all_ambiguous)
    for (Z, k), bounded in zip(tables, bounded_results):
        exact = kmeans(Z, k)
        assert np.array_equal(bounded.labels, exact.labels)
        assert (bounded.steps, bounded.moves) == (exact.steps, exact.moves)


@pytest.mark.parametrize("seed", range(12))
def test_ties_ignore_column_order_layout_and_scale(seed):
    Z, k = make_edge_case("ties", seed)
    labels = kmeans(Z, k).labels
    for equivalent in (Z[:, ::-1], np.asfortranarray(Z), Z * 1e-9, Z * 7e9, Z * 9e99, Z * 1e-90):
        assert np.array_equal(kmeans(equivalent, k).labels, labels)


def test_tie_goes_to_first_centre():
    assert list(assign_clusters(np.array([[0.3]]), np.array([[9], [0.5], [0.1]]))) == [1]


@pytest.mark.parametrize("offset", [1e8, 1e14, -1e14])
def test_offset_does_not_change_labels(offset):
    Z = np.random.RandomState(0).randint(12, size=(3000, 3))
    assert np.array_equal(kmeans(Z + offset, 5).labels, kmeans(Z, 5).labels)


def test_fill_value_does_not_cancel_small_values():
    Z = np.array([1e20] * 20 + [1, 2, 3, 11, 12, 13])
    assert list(kmeans(Z, 3, init=[1e20, 1, 13]).labels[-7:]) == [0, 1, 1, 1, 2, 2, 2]


@pytest.mark.parametrize("outlier", [1e35, 1e37, 2e37, 3e37, 1e39])
def test_float32_underflow_does_not_change_labels(outlier):
    Z = np.random.RandomState(0).normal(size=(90, 2))
    with_outlier = np.vstack([Z, [outlier, 0]])
    labels = kmeans(with_outlier, 4, init=with_outlier[[0, 1, 2, -1]]).labels
    assert np.array_equal(labels[:-1], kmeans(Z, 3, init=Z[:3]).labels)


@pytest.mark.parametrize("k", [254, 255, 256])
def test_k_near_uint8_limit(k):
    Z = np.random.RandomState(k).normal(size=(700, 2))
    result = kmeans(Z, k)
    assert result.labels.dtype == int
    assert len(set(result.labels)) == k
    assert_hartigan_optimal(Z, result.labels)


def test_hartigan_moves_never_raise_inertia():
    """In small clusters, moves that each help often harm when they are made together."""
    for seed in range(100):
        Z = np.random.RandomState(seed).normal(size=(16, 3))
        lloyd, moved = kmeans(Z, 5, hartigan=False), kmeans(Z, 5)
        gain = compute_inertia(Z, lloyd.labels) - compute_inertia(Z, moved.labels)
        assert gain > 0 if moved.moves else gain == 0
        assert_hartigan_optimal(Z, moved.labels)


@pytest.mark.parametrize("gap", [0, 1e4])
def test_bounds_skip_most_rows(gap, monkeypatch):
    """The speed, counted in rows so that no clock is needed."""
    rng, counts, find_moves = np.random.RandomState(0), [], DistanceBounds.find_moves
    Z = rng.normal(size=(20_000, 2)) + gap * rng.randint(2, size=(20_000, 1))

    def count_rows(bounds, centres, labels, sizes):
        indices, estimates = find_moves(bounds, centres, labels, sizes)
        counts.append((len(bounds.stack[-1].indices), np.sum(estimates == len(centres))))
        return indices, estimates

    monkeypatch.setattr(DistanceBounds, "find_moves", count_rows)
    kmeans(Z, 6)
    candidate_fraction, ambiguous_fraction = np.mean(counts, axis=0) / len(Z)
    assert candidate_fraction < 0.5
    assert ambiguous_fraction < 0.02


def test_seed_1_gives_paper_clusters_in_order(ccpp_table):
    assert list(np.bincount(kmeans(ccpp_table, 4).labels)) == [2668, 1740, 2355, 2805]


def test_ccpp_converges_to_r_partitions(ccpp_table):
    Z = ccpp_table.to_numpy()
    inertias = {round(compute_inertia(Z, kmeans(Z, 4, seed).labels), 3) for seed in range(60)}
    assert inertias == {1979370.648, 1979370.511}


def test_seed_3_needs_hartigan_moves(ccpp_table):
    assert sorted(np.bincount(kmeans(ccpp_table, 4, seed=3).labels)) == [1740, 2355, 2668, 2805]
    assert sorted(np.bincount(kmeans(ccpp_table, 4, seed=3, hartigan=False).labels))[0] != 1740


def test_empty_cluster_is_refilled():
    Z = np.array([0, 1, 2, 10, 11, 12, 30, 31.0])
    labels = kmeans(Z, 3, init=[1, 11, 1e6]).labels
    assert list(labels) == [0, 0, 0, 1, 1, 1, 2, 2]


def test_refill_tie_goes_to_first_row():
    assert list(kmeans([0.1, 0.3, 0.5], 2, init=[0.3, 100], hartigan=False).labels) == [1, 0, 0]


def test_initial_rows_are_distinct():
    Z = np.array([[0.0]] * 200 + [[1.0], [2.0]])
    assert sorted(Z[select_initial_rows(Z, 3, seed=1), 0]) == [0, 1, 2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 3}, "only 2 distinct rows"),
        ({"k": 3, "init": [0, 1, 2]}, "only 2 distinct rows"),
        ({"k": 1}, "2 or more"),
        ({"k": 2, "init": [[0, 0], [1, 1]]}, "2 centres of 1 columns"),
    ],
)
def test_invalid_arguments_raise(options, message):
    with pytest.raises(InputError, match=message):
        kmeans([0, 0, 1, 1], **options)
