"""Measure the estimators' CPU time and peak memory on one thread, for docs/repair.md."""

import time
import tracemalloc
from functools import partial

import numpy as np
from sklearn.ensemble import RandomForestRegressor
from threadpoolctl import threadpool_limits

import lsqrepro
from lsqrepro import BoostedPlanes, ClusterPlanes, WeightedPlaneRegressor


def measure_cpu_seconds(function, repeats=1):
    durations = []
    for _ in range(repeats):
        start = time.process_time()
        function()
        durations.append(time.process_time() - start)
    return min(durations)


def make_nonlinear_rows(row_count):
    rng = np.random.RandomState(1)
    X = rng.uniform(-3, 3, (row_count, 4))
    return np.column_stack([X, np.sin(X[:, 0] * X[:, 1]) + X[:, 2] + rng.normal(size=row_count)])


def fit_and_predict(estimator, train, test):
    estimator.fit(train[:, :-1], train[:, -1]).predict(test[:, :-1])


def benchmark_ccpp():
    train, test = np.split(lsqrepro.load().to_numpy(), 2)
    for estimator in (
        WeightedPlaneRegressor(),
        ClusterPlanes(),
        BoostedPlanes(),
        RandomForestRegressor(random_state=1),
    ):
        seconds = measure_cpu_seconds(partial(fit_and_predict, estimator, train, test), repeats=3)
        print(f"{type(estimator).__name__}, half of CCPP: {seconds:.3f} s")


def benchmark_million_rows():
    rows = make_nonlinear_rows(10**6)
    # With a small learning rate, early stopping does not shorten the run.
    for estimator in (WeightedPlaneRegressor(), ClusterPlanes(), BoostedPlanes(learning_rate=0.01)):
        tracemalloc.start()
        seconds = measure_cpu_seconds(partial(fit_and_predict, estimator, rows, rows))
        peak_bytes = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"{type(estimator).__name__}, 10⁶ rows: {seconds:.1f} s, {peak_bytes / 1e6:.0f} MB")


if __name__ == "__main__":
    with threadpool_limits(1):
        benchmark_ccpp()
        benchmark_million_rows()
