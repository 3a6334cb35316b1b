"""The paper's experiment, against values that separate code in R gave."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import lsqrepro
from lsqrepro.evaluation import diagnostics, published_values
from lsqrepro.evaluation.resampling import count_label_mismatches
from lsqrepro.paper import partition_planes
from lsqrepro.settings import WEIGHTINGS


def count_statuses(result):
    return Counter(claim.status for claim in published_values.compare_published_values(result))


def test_planes_weights_and_errors_match_r(paper_result):
    assert list(paper_result.cluster_sizes) == [2668, 1740, 2355, 2805]
    expected = {
        "pooled": [454.6092743, -1.9775131, -0.2339164, 0.0620829, -0.1580541],
        "weighted": [358.5143631, -1.5801303, -0.1737244, 0.1437114, -0.1472738],
        "weights": [0.2697969, 0.2523248, 0.2632034, 0.2146749],
        "pooled_errors": [4.238125, 4.805612, 4.860889, 4.426171],
        "weighted_errors": [4.113361, 4.723785, 4.672865, 8.264498],
    }
    for name, values in expected.items():
        assert_allclose(getattr(paper_result, name), values, atol=5e-7, rtol=0, err_msg=name)
    assert_allclose(
        paper_result.cross_errors[3], [9.392570, 7.198071, 13.621067, 4.055755], atol=5e-7
    )


def test_table_6_by_cluster_and_by_row(paper_result):
    assert paper_result.classes == ["weighted", "tie", "weighted", "pooled"]
    assert Counter(paper_result.row_classes) == {"weighted": 3636, "tie": 276, "pooled": 5656}


def test_two_groups_match_r(paper_result):
    assert [list(group + 1) for group in partition_planes(paper_result.cross_errors, 2)] == [
        [1, 4],
        [3, 2],
    ]
    assert paper_result.refit(groups=2).classes == ["bundle 1"] * 3 + ["pooled"]


def test_default_run_reproduces_published_values(paper_result):
    assert count_statuses(paper_result) == {"reproduced": 21, "misprint": 1}
    assert [
        c.where
        for c in published_values.compare_published_values(paper_result)
        if c.status == "misprint"
    ] == ["Eq. 12, x3"]
    assert paper_result.departures == {}


@pytest.mark.parametrize(
    ("change", "inapplicable"),
    [
        ({"k": 3}, 16),
        ({"standardize": True}, 16),
        ({"cluster_on": "features"}, 16),
        ({"weighting": "off-diagonal"}, 8),
        ({"threshold": 0.2}, 4),
        ({"groups": 2}, 4),
        ({"target": "AT"}, 22),
        ({"features": ["AT", "V"]}, 22),
    ],
)
def test_changed_setting_makes_values_not_applicable(ccpp_table, change, inapplicable):
    result = lsqrepro.fit(ccpp_table, **change)
    assert count_statuses(result)["not applicable"] == inapplicable
    assert not count_statuses(result)["differs"]
    assert len(result.departures) == 1


def test_clusters_and_columns_are_matched_before_comparison(ccpp_table, paper_result):
    renumbered = lsqrepro.fit(ccpp_table, init=paper_result.centres[::-1])
    assert renumbered.classes == paper_result.classes[::-1]
    assert count_statuses(renumbered) == count_statuses(
        lsqrepro.fit(ccpp_table, features=["RH", "AT", "AP", "V"])
    )
    assert count_statuses(renumbered) == count_statuses(paper_result)


def test_other_partition_differs(ccpp_table):
    assert count_statuses(lsqrepro.fit(ccpp_table, seed=4))["differs"] > 0


def test_ccpp_is_identified_by_values(ccpp_table):
    shuffled = ccpp_table.sample(frac=1, random_state=0).set_axis(list("abcde"), axis=1)
    assert list(lsqrepro.fit(shuffled).departures) == ["order"]
    assert lsqrepro.fit(ccpp_table.set_axis(list("abcde"), axis=1)).departures == {}
    subset = lsqrepro.fit(ccpp_table[:500])
    assert subset.settings.data == "DataFrame"
    assert "data" in subset.departures
    assert lsqrepro.fit(ccpp_table, features=["AT"]).threshold == 0.1
    assert "data" in lsqrepro.fit(ccpp_table.assign(PE=ccpp_table.PE.to_numpy()[::-1])).departures
    assert "data" in lsqrepro.fit(ccpp_table.assign(PE=ccpp_table.PE + 1e-6)).departures


def test_alternative_weightings_deviate_as_in_r(paper_result):
    planes = [paper_result.refit(weighting=name).weighted for name in WEIGHTINGS]
    computed, *others = [
        published_values.compute_eq_14_deviation(plane, paper_result) for plane in planes
    ]
    assert computed < 5e-8
    assert_allclose(others, [1.2e-3, 4.0e-2], rtol=0.02)


@pytest.mark.parametrize(("units", "verdict"), [(0.49, "reproduced"), (0.51, "differs")])
def test_tolerance_is_half_of_last_printed_digit(paper_result, units, verdict):
    perturbed = paper_result.weighted.copy()
    perturbed[3] = 0.1437114 + units * 1e-7
    claims = published_values.compare_published_values(
        replace(paper_result, weighted=perturbed), "weighted"
    )
    assert [claim.status for claim in claims] == [*["reproduced"] * 2, verdict, "reproduced"]


def test_label_mismatches_use_one_to_one_matching():
    assert count_label_mismatches(np.array([0, 0, 1, 1, 2, 2]), np.array([0, 0, 0, 0, 1, 2])) == 3


def test_synthetic_data_has_no_applicable_values(synthetic_result):
    assert count_statuses(synthetic_result) == {"not applicable": 22}
    assert synthetic_result.threshold == pytest.approx(synthetic_result.pooled_error * 0.1 / 4.557)


@pytest.mark.parametrize("name", ["pooled", "cluster_planes"])
def test_disagreement_with_statsmodels_raises(synthetic_result, name):
    assert len(diagnostics.compare_with_statsmodels(synthetic_result)) == 5
    perturbed = getattr(synthetic_result, name).copy()
    perturbed.flat[-1] += 1e-7
    with pytest.raises(AssertionError, match="off statsmodels'"):
        diagnostics.compare_with_statsmodels(replace(synthetic_result, **{name: perturbed}))


def test_refit_on_ccpp_subset_keeps_threshold(paper_result, synthetic_result):
    assert paper_result.refit(paper_result.data.values[:900]).threshold == 0.1
    subset = synthetic_result.refit(synthetic_result.data.values[:900])
    assert subset.threshold == pytest.approx(subset.pooled_error * 0.1 / 4.557)
