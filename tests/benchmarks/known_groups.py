"""Score every method against true labels, and write data/known_groups.csv for the notebooks."""

from itertools import product

import numpy as np
import pandas as pd
from sklearn.datasets import load_iris, load_wine
from sklearn.metrics import adjusted_rand_score

from lsqrepro import datasets, fit
from lsqrepro.evaluation import comparison, cross_validation, recorded
from lsqrepro.evaluation.baselines import CLASSIC_CLUSTERERS, cluster_by_regression
from lsqrepro.evaluation.comparison import BY_ROW, CLASSIFIER, CLUSTERWISE
from lsqrepro.evaluation.resampling import count_label_mismatches
from lsqrepro.resources import DATA

DRAW_COUNT = 20


def compute_scores(rows, true_labels, seed):
    """Score every method under four settings: raw or standardised, and the true k or 4."""
    scores = {}
    for standardize, k in product([False, True], [len(set(true_labels)), 4]):
        result = fit(rows, k=k, standardize=standardize, seed=seed, missing="none")
        errors = comparison.compute_training_errors(result)
        partitions = {
            CLASSIFIER: np.array(result.classes)[result.labels],
            BY_ROW: result.row_classes,
        }
        for name, clusterer in (CLASSIC_CLUSTERERS | {CLUSTERWISE: cluster_by_regression}).items():
            baseline = result.refit(clusterer=clusterer, k=k)
            partitions[name] = baseline.labels
            errors[name] = baseline.own_planes_error
        for name, labels in partitions.items():
            scores[standardize, k, name] = {
                "error": errors[name],
                "rand": adjusted_rand_score(true_labels, labels),
                "misclassified": count_label_mismatches(true_labels, labels) / len(labels),
            }
    return pd.DataFrame(scores).T.rename_axis(["standardize", "k", "method"])


def iter_draws():
    """Yield (case, draw, rows, true labels) for simulated tables and halves of the real ones."""
    for draw in range(DRAW_COUNT):
        for case, (rows, true_labels) in datasets.make_regimes(draw).items():
            yield case, draw, rows, true_labels
    for case, load_dataset in zip(recorded.REAL, (load_iris, load_wine)):
        rows, true_labels = load_dataset(return_X_y=True)
        for draw, (train, _) in enumerate(cross_validation.make_folds(np.arange(len(rows)))):
            yield case, draw, rows[train], true_labels[train]


def main():
    scores = {
        (case, draw): compute_scores(rows, true_labels, draw)
        for case, draw, rows, true_labels in iter_draws()
    }
    table = pd.concat(scores, names=["case", "draw"])
    table.to_csv(DATA / "known_groups.csv", float_format="%.4g", lineterminator="\n")


if __name__ == "__main__":
    main()
