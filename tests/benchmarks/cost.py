"""Time the classifier and its baselines, and write data/cost.csv for notebooks 10 and 11.

Every method gets one thread. "k-means" is the package's, so that it and the classifier, whose
second step it is, differ in the method alone.
"""

import time

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import lsqrepro
from lsqrepro import datasets, paper
from lsqrepro.evaluation import baselines
from lsqrepro.evaluation.comparison import CLASSIFIER
from lsqrepro.evaluation.recorded import STEPS
from lsqrepro.resources import DATA

ROW_COUNTS = (1_000, 3_000, 10_000, 30_000, 100_000, 300_000, 1_000_000)
MAX_SECONDS = 3  # a method that takes longer is not run on the next size


def make_methods(rows, seed):
    result = lsqrepro.fit(rows, seed=seed)
    return {
        CLASSIFIER: lambda: paper.fit_classifier(result.X, result.y, rows, seed=seed),
        "k-means": lambda: lsqrepro.kmeans(rows, 4, seed),
        "fuzzy ISODATA": lambda: baselines.cluster_fuzzy_isodata(rows, 4, seed),
        "CLARANS": lambda: baselines.cluster_clarans(rows, 4, seed),
        "clusterwise regression": lambda: baselines.cluster_by_regression(rows, 4, seed),
        STEPS[0]: lambda: paper.assign_classes(
            paper.compute_cluster_rmse(result.X, result.y, result.labels, result.planes), 0.1
        ),
        STEPS[1]: lambda: result.row_classes,
    }


def measure_seconds(function):
    """Return the minimum time of up to five calls. Only a fast function is called repeatedly."""
    durations = []
    while len(durations) < 5 and sum(durations) < 0.3:
        start = time.perf_counter()
        function()
        durations.append(time.perf_counter() - start)
    return min(durations)


def main():
    timings = {}
    slow_methods = set()
    for row_count in ROW_COUNTS:
        for seed in range(1, 6):
            rows = np.asfortranarray(datasets.make_synthetic(row_count, seed))
            timings[row_count, seed] = {
                name: measure_seconds(function)
                for name, function in make_methods(rows, seed).items()
                if name not in slow_methods
            }
        last_timings = timings[row_count, seed]
        slow_methods |= {name for name, seconds in last_timings.items() if seconds > MAX_SECONDS}
    table = pd.DataFrame(timings).T.rename_axis(["rows", "seed"])
    table.to_csv(DATA / "cost.csv", float_format="%.4g", lineterminator="\n")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
