import numpy as np
import pandas as pd
import pytest

from lsqrepro import datasets
from lsqrepro.evaluation.cross_validation import make_folds
from lsqrepro.evaluation.gap_statistic import compute_gap_increments, compute_gaps


@pytest.mark.parametrize("cluster_count", [1, 3])
def test_gap_rule_selects_true_cluster_count(cluster_count):
    Z = datasets.make_blobs(cluster_count, 0, 600 // cluster_count)
    gaps, standard_errors = compute_gaps(Z, 4, make_folds(np.arange(600)), seed=1)
    increments = compute_gap_increments(gaps, standard_errors).mean()
    assert (increments <= 0).idxmax() == cluster_count


def test_compute_gap_increments_subtracts_next_standard_error():
    gaps = pd.DataFrame([[0, 1, 1.05, 2]], columns=[1, 2, 3, 4])
    standard_errors = pd.Series([0.5, 0.1, 0.2, 0.3], gaps.columns)
    increments = compute_gap_increments(gaps, standard_errors)
    assert list(increments.loc[0]) == pytest.approx([0.9, -0.15, 0.65])
