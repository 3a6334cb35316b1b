"""Time lsqrepro beside its peers: `python tests/benchmarks/speed.py [PART ...]`.

fit        `fit` against KMeans and statsmodels, on the paper's data and two larger tables
shapes     the same on tables of other sizes and distributions
features   the estimator in a grid search, robust standard errors and categories
read       loading a CSV of a million rows, against pandas
scale      k-means' time per row and `fit`'s peak memory, up to ten million rows
commands   `lsqrepro fit` against the peer as a script
run        `lsqrepro run` against a loop of the papermill command, and each notebook's time
install    a fresh clone's first command against its second
tests      the README's test command against one run
million    a run on a million rows

With no part, all are timed. The two sides of a pair alternate, and each one's best time counts.
"""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import peer
import statsmodels.api as sm
from sklearn.model_selection import GridSearchCV, KFold

import lsqrepro
from lsqrepro import datasets
from lsqrepro.cli import notebooks
from lsqrepro.evaluation.dependence import RowGroups
from lsqrepro.evaluation.diagnostics import compute_robust_coefficients
from lsqrepro.numerics.kmeans import select_initial_rows
from lsqrepro.resources import ROOT

LSQREPRO = [sys.executable, "-m", "lsqrepro"]


def measure_seconds(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def measure_pair(action, peer_action, rounds, calls_per_round=1):
    """Return the best time of each action."""

    def measure_round(function):
        time.sleep(0.2)  # the other side's idle threads spin for a while
        return min(measure_seconds(function) for _ in range(calls_per_round))

    return np.min([[measure_round(action), measure_round(peer_action)] for _ in range(rounds)], 0)


def print_row(label, seconds, peer_seconds):
    print(f"| {label} | {seconds:.3g} s | {peer_seconds:.3g} s | {peer_seconds / seconds:.1f}× |")


def make_command(*arguments, **options):
    return partial(subprocess.run, arguments, check=True, capture_output=True, **options)


def make_run_command(directory, *arguments):
    return make_command(*LSQREPRO, "run", *arguments, "--out", directory / "run")


def resample_ccpp(row_count):
    """Resample and jitter CCPP's rows, so that a larger table has the same distribution."""
    rng = np.random.default_rng(row_count)
    rows = rng.choice(lsqrepro.load().to_numpy(), row_count)
    return (rows + rng.normal(0, 0.5, rows.shape)).round(2)


def write_million_rows(directory):
    path = directory / "million.csv"
    pd.DataFrame(resample_ccpp(10**6), columns=list("abcdy")).to_csv(path, index=False)
    return path


def iter_shapes(n):
    """Yield a label, the rows and k for tables of several distributions."""
    rng = np.random.default_rng(n)
    correlated = rng.normal(size=(n, 20)) + rng.normal(size=(n, 3)) @ rng.normal(size=(3, 20))
    for name, X, k in [
        ("correlated", correlated, 10),
        ("uniform", rng.uniform(size=(n, 2)), 8),
        ("skewed", rng.lognormal(0, 0.7, (n, 8)), 4),
        ("ratings", rng.integers(1, 6, (n, 10)), 5),
        ("mixed units", rng.normal(5, 1, (n, 6)) * 10.0 ** np.arange(6), 4),
        ("distant clusters", rng.normal(size=(n, 4)) + 1000 * rng.integers(2, size=(n, 1)), 4),
        ("many features", rng.normal(size=(n, 60)), 3),
        ("many clusters", rng.normal(size=(n, 3)), 25),
    ]:
        y = X @ (rng.normal(size=X.shape[1]) / X.std(axis=0)) + rng.normal(size=n)
        yield f"{n:,} × {X.shape[1]}, {name}, k = {k}", np.column_stack([X, y]), k


def compare_fit(label, rows, k):
    """Print the mean over three starts, since the number of iterations varies severalfold."""
    rows = np.ascontiguousarray(rows)
    table = pd.DataFrame(rows).add_prefix("c")
    repeats = (3, 5) if len(rows) < 10**5 else (2, 1)
    times = []
    for seed in (1, 2, 3):
        centres = rows[select_initial_rows(rows, k, seed)]
        fit = partial(lsqrepro.fit, table, k=k, init=centres)
        times.append(measure_pair(fit, partial(peer.fit, rows, centres), *repeats))
    print_row(label, *np.mean(times, axis=0))


def time_fit(_directory):
    compare_fit("CCPP", lsqrepro.load().to_numpy(), 4)
    compare_fit("800,000 rows like CCPP", resample_ccpp(800_000), 4)
    compare_fit("12,000 × 16 normal, k = 8", np.random.default_rng(0).normal(size=(12_000, 16)), 8)


def time_shapes(_directory):
    for row_count in (2000, 10**5):
        for label, rows, k in iter_shapes(row_count):
            compare_fit(label, rows, k)


def compare_features(row_count):
    table = pd.DataFrame(resample_ccpp(row_count), columns=list("abcdy"))
    X, y = table.drop(columns="y"), table.y
    rounds = 3 if row_count < 10**5 else 1

    search = GridSearchCV(lsqrepro.WeightedPlaneRegressor(), {"k": [2, 3, 4, 5]}, refit=False)
    rows = table.to_numpy()

    def search_with_peer():
        for (train, _), k in product(KFold().split(rows), search.param_grid["k"]):
            peer.fit(rows[train], rows[train][select_initial_rows(rows[train], k, 1)])

    times = measure_pair(partial(search.fit, X, y), search_with_peer, rounds)
    print_row(f"Grid search of 20 fits, {row_count:,} rows", *times)

    pooled = lsqrepro.fit_pooled(table)
    groups = RowGroups(np.arange(row_count) // 10, "site")
    model = sm.OLS(y, sm.add_constant(X))
    times = measure_pair(
        partial(compute_robust_coefficients, pooled, groups),
        partial(model.fit, cov_type="cluster-crv3", cov_kwds={"groups": groups.group_labels}),
        rounds,
    )
    print_row(f"CRV3 standard errors, {row_count:,} rows", *times)

    table["site"] = np.random.default_rng(0).choice(list("ABCDEF"), row_count)

    def fit_dummies_with_peer():
        dummies = pd.get_dummies(table.drop(columns="y"), drop_first=True, dtype=float)
        rows = np.column_stack([dummies, y])
        peer.fit(rows, rows[select_initial_rows(rows, 4, 1)])

    fit = partial(lsqrepro.fit, table, target="y", features=[*X, "site"])
    times = measure_pair(fit, fit_dummies_with_peer, rounds + 1)
    print_row(f"`fit` with a category, {row_count:,} rows", *times)


def time_features(_directory):
    for row_count in (500, 100_000):
        compare_features(row_count)


def time_read(directory):
    path = write_million_rows(directory)
    times = measure_pair(partial(lsqrepro.load, path), partial(pd.read_csv, path), 6)
    print_row("Loading a million rows", *times)


def time_scale(_directory):
    for row_count in (10**6, 10**7):
        rows = resample_ccpp(row_count)
        row_steps = row_count * lsqrepro.kmeans(rows, 4).steps
        nanoseconds = 1e9 * measure_seconds(partial(lsqrepro.kmeans, rows, 4)) / row_steps
        tracemalloc.start()
        lsqrepro.fit(rows)
        peak_ratio = tracemalloc.get_traced_memory()[1] / rows.nbytes
        tracemalloc.stop()
        print(f"{row_count:,} rows: {nanoseconds:.1f} ns a row and step; memory {peak_ratio:.1f}×")


def time_commands(_directory):
    script = make_command(sys.executable, peer.__file__, datasets.locate_ccpp())
    print_row("`lsqrepro fit`", *measure_pair(make_command(*LSQREPRO, "fit"), script, 5))


def time_run(directory):
    times = {}
    for path in notebooks.find_notebooks():
        papermill = make_command(sys.executable, "-m", "papermill", path, directory / path.name)
        times[path.stem[:2]] = min(measure_seconds(papermill) for _ in range(2))
    run_seconds = min(measure_seconds(make_run_command(directory)) for _ in range(2))
    print_row("`lsqrepro run`", run_seconds, sum(times.values()))
    for number, seconds in times.items():
        print(f"papermill {number}: {seconds:.1f} s, {seconds / times['07']:.1f}× notebook 07")


def time_install(directory):
    make_command("git", "clone", ROOT, directory / "clone")()
    environment = os.environ | {"LSQREPRO_CCPP": str(datasets.locate_ccpp())}
    run = make_command(sys.executable, "reproduce.py", cwd=directory / "clone", env=environment)
    first, second = measure_seconds(run), measure_seconds(run)
    print(f"first command: {first:.0f} s, {first / second:.1f}× a second run of {second:.0f} s")


def time_tests(directory):
    script = [sys.executable, ROOT / "reproduce.py"]
    make_command(*script, "test", "--version")()  # installs the extras
    suite = measure_seconds(make_command(*script, "test"))
    run = measure_seconds(make_run_command(directory))
    print(f"tests: {suite:.0f} s, {suite / run:.1f}× a run of {run:.0f} s")


def time_million(directory):
    seconds = measure_seconds(make_run_command(directory, "--data", write_million_rows(directory)))
    print(f"a run on a million rows: {seconds:.0f} s")


PARTS = {
    "fit": time_fit,
    "shapes": time_shapes,
    "features": time_features,
    "read": time_read,
    "scale": time_scale,
    "commands": time_commands,
    "run": time_run,
    "install": time_install,
    "tests": time_tests,
    "million": time_million,
}

if __name__ == "__main__":
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or every kernel would compile its imports
    if not set(sys.argv[1:]) <= PARTS.keys():
        sys.exit(__doc__)
    for name in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as directory:
            PARTS[name](Path(directory))
