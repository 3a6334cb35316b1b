"""The paper's method in the usual tools. As a script: `python peer.py FILE.csv`."""

import sys

import numpy as np
import pandas as pd
import statsmodels.api as sm
from sklearn.cluster import KMeans


def fit(rows, centres):
    """Return the weighted plane, and each cluster's RMSE under it and the pooled plane."""
    k = len(centres)
    labels = KMeans(k, init=centres, n_init=1, tol=0, max_iter=100_000).fit(rows).labels_
    design, y = sm.add_constant(rows[:, :-1]), rows[:, -1]
    clusters = [(design[labels == m], y[labels == m]) for m in range(k)]
    pooled = sm.OLS(y, design).fit().params
    planes = np.array([sm.OLS(y, X).fit().params for X, y in clusters])

    def compute_errors(planes):
        return np.sqrt([((y[:, None] - X @ planes.T) ** 2).mean(axis=0) for X, y in clusters])

    cross = compute_errors(planes)
    weighted = (1 - cross.sum(axis=1) / cross.sum()) / (k - 1) @ planes
    return weighted, compute_errors(np.array([pooled, weighted]))


if __name__ == "__main__":
    rows = pd.read_csv(sys.argv[1]).to_numpy()
    print(*fit(rows, rows[np.random.RandomState(1).choice(len(rows), 4, replace=False)]))
