"""A user's initial centres, clusterer and weights, and what refit keeps of them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.linear_model import LinearRegression
from sklearn.mixture import GaussianMixture

from lsqrepro import InputError, display, fit, load
from lsqrepro.evaluation import published_values


@pytest.fixture(scope="module")
def rows():
    return load("synthetic").to_numpy()[:500]


def compute_inverse_weights(E):
    return 1 / (E**2).sum(axis=0)


@pytest.mark.parametrize(
    "clusterer", [GaussianMixture(3, random_state=0), AgglomerativeClustering(5), DBSCAN(6)]
)
def test_clusterer_labels_feed_remaining_steps(rows, clusterer):
    result = fit(rows, clusterer=clusterer)
    assert not hasattr(clusterer, "n_features_in_")  # the user's object is left unfitted
    raw_labels = clusterer.fit_predict(rows)
    assert np.array_equal(result.labels, np.unique(raw_labels, return_inverse=True)[1])
    largest = result.cluster_sizes.argmax()
    cluster_rows = rows[result.labels == largest]
    reference = LinearRegression().fit(cluster_rows[:, :-1], cluster_rows[:, -1])
    assert_allclose(result.cluster_planes[largest, 1:], reference.coef_)
    assert len(display.make_paper_table(result, 5).frame) == result.k
    assert display.plot_figure_1(result).render()
    assert np.array_equal(result.refit(threshold=1).labels, result.labels)
    assert "clusterer" in result.refit(rows[:400]).departures


def test_clusterer_receives_seed_and_k(rows):
    result = fit(rows, clusterer=KMeans(6, n_init=1), seed=5)
    assert np.array_equal(result.labels, KMeans(6, n_init=1, random_state=5).fit_predict(rows))
    assert result.refit(k=3).k == 3 == fit(rows, clusterer=GaussianMixture(5), k=3).k
    assert fit(rows).refit(clusterer=GaussianMixture(2)).k == 2


def test_weighting_function_gives_normalised_weights(rows):
    result = fit(rows, weighting=compute_inverse_weights)
    expected = (
        compute_inverse_weights(result.cross_errors)
        / compute_inverse_weights(result.cross_errors).sum()
    )
    assert_allclose(result.weights, expected)
    assert_allclose(result.weighted, expected @ result.cluster_planes)
    assert_allclose(result.refit(threshold=1).weights, expected)
    assert_allclose(result.refit(weighting="computed").weights, fit(rows).weights)


def test_custom_steps_are_not_compared_with_paper(paper_result):
    for step, applicable_count in [
        ({"weighting": compute_inverse_weights}, 14),
        ({"clusterer": GaussianMixture(3)}, 6),
    ]:
        result = paper_result.refit(**step)
        assert list(result.departures) == list(step)
        assert f"{22 - applicable_count} not applicable" in published_values.format_status_counts(
            published_values.compare_published_values(result)
        )


def test_refit_keeps_init_until_replaced(rows):
    seeded = fit(rows, k=3)
    reversed_start = fit(rows, init=seeded.centres[::-1])
    assert np.array_equal(reversed_start.refit(threshold=1).labels, 2 - seeded.labels)
    assert np.array_equal(reversed_start.refit(seed=1).labels, seeded.labels)
    assert reversed_start.refit(k=2).k == 2


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"target": "1"}, "Give target to fit"),
        ({"values": np.ones((9, 2))}, "must hold the columns"),
        ({"clusterer": GaussianMixture}, "such as GaussianMixture"),
        ({"clusterer": "kmeans"}, "such as GaussianMixture"),
        ({"clusterer": DBSCAN(1e6)}, "2 to 50 clusters, not 1"),
        ({"clusterer": DBSCAN(), "k": 3}, "give no k"),
        ({"clusterer": KMeans(2), "init": np.eye(5)[:2]}, "init is for our k-means"),
        ({"weighting": lambda E: E}, "must return 4 weights"),
        ({"weighting": lambda E: -E[0]}, "none below zero"),
        ({"weighting": lambda E: E[0] * np.nan}, "must be finite"),
        ({"weighting": lambda E: E[0] * 0}, "weight of zero"),
    ],
)
def test_invalid_step_raises(rows, changes, message):
    with pytest.raises(InputError, match=message):
        fit(rows).refit(**changes)


def test_groups_is_limited_by_clusterer_cluster_count(rows):
    assert len(fit(rows, clusterer=AgglomerativeClustering(6), groups=5).planes) == 6
    with pytest.raises(InputError, match="at most k = 3, not 5"):
        fit(rows, clusterer=AgglomerativeClustering(3), groups=5)
