"""Simulated tables with a known data-generating process.

Each generator takes a random state and the features, and returns the columns that it sets.
Its "y" is added to a linear function of the features, in which x1 has the slope 1.
"""

import numpy as np
import pandas as pd
from scipy.signal import lfilter


def draw_noise(random, X):
    """Draw normal noise with a standard deviation of 1."""
    return random.normal(size=len(X))


def draw_autocorrelated_noise(random, X, autocorrelation):
    """Draw stationary AR(1) noise with a standard deviation of 1."""
    burn_in = 100
    series = lfilter([1], [1, -autocorrelation], random.normal(size=burn_in + len(X)))
    return series[burn_in:] * np.sqrt(1 - autocorrelation**2)


def make_normal(random, X):
    return {"y": draw_noise(random, X)}


def make_skewed(random, X):
    return {"y": random.exponential(size=len(X)) - 1}


def make_heavy_tailed(random, X):
    return {"y": random.standard_t(3, len(X))}


def make_uniform(random, X):
    return {"y": random.uniform(-2, 2, len(X))}


def make_heteroscedastic(random, X):
    x1 = np.exp(0.75 * X[:, 0])
    return {"x1": x1, "y": x1 * draw_noise(random, X)}


def make_sites(random, X):
    site = random.randint(12, size=len(X))
    x1 = X[:, 0] + random.normal(size=12)[site]
    y = random.normal(size=12)[site] + draw_noise(random, X)
    return {"x1": x1, "site": [f"site {chr(65 + index)}" for index in site], "y": y}


def make_trend(random, X):
    return {"x1": np.linspace(-2, 2, len(X)), "y": draw_autocorrelated_noise(random, X, 0.8)}


def make_sorted_step(random, X):
    x1 = np.sort(X[:, 0])
    return {"x1": x1, "y": 5 * (x1 > 0.3) + draw_noise(random, X)}


def make_sorted_logarithm(random, X):
    x1 = np.sort(np.exp(X[:, 0]))
    return {"x1": x1, "y": 4 * np.log(x1) + draw_noise(random, X)}


def make_square(random, X):
    return {"y": 3 * X[:, 0] ** 2 + draw_noise(random, X)}


def make_wave(random, X):
    return {"y": 2 * np.sin(2 * X[:, 0]) + draw_noise(random, X)}


def make_interaction(random, X):
    return {"y": 1.5 * X[:, 0] * X[:, -1] + draw_noise(random, X)}


def make_multiplicative(random, X):
    return {"y": 10 * np.exp(0.5 * X[:, 0] + 0.6 * draw_noise(random, X))}


def make_parabolic_series(random, X):
    x1 = np.linspace(-2, 2, len(X))
    return {"x1": x1, "y": 2 * x1**2 + draw_autocorrelated_noise(random, X, 0.8)}


def make_parallel_mixture(random, X):
    component = random.uniform(size=len(X)) < random.uniform(0.35, 0.5)
    return {"y": 4 * component + draw_noise(random, X)}


def make_crossing_mixture(random, X):
    sign = random.choice([-1, 1], len(X))
    return {"y": 4 * sign * X[:, 0] + draw_noise(random, X)}


def make_minority_mixture(random, X):
    component = random.uniform(size=len(X)) < 0.1
    return {"y": 8 * component + draw_noise(random, X)}


def simulate_table(generator, seed, row_count=600, feature_count=3):
    """Return a table of correlated standard normal features x1, x2, ... and the target y."""
    random = np.random.RandomState(seed)
    common_factor = random.normal(size=(row_count, 1))
    X = 0.5 * common_factor + np.sqrt(0.75) * random.normal(size=(row_count, feature_count))
    names = [f"x{index + 1}" for index in range(feature_count)]
    table = pd.DataFrame(X, columns=names).assign(**generator(random, X))
    slopes = np.append(1, random.normal(size=feature_count - 1))
    return table.assign(y=table.y + table[names] @ slopes)


def discretize_target(table, seed):
    """Turn y into a 0/1 outcome, a rating from 1 to 5 or a Poisson count, as `seed` selects."""
    score = (table.y - table.y.mean()) / table.y.std()
    targets = [
        1 * (score > 0),
        (3 + score).round().clip(1, 5),
        np.random.RandomState(seed).poisson(np.exp(1 + 0.5 * score)),
        np.random.RandomState(seed).poisson(40 + 3 * score),
    ]
    return table.assign(y=targets[seed % len(targets)])


def draw_shape(seed):
    """Draw 60 to 2,000 rows and 1 to 40 features, log-uniformly, with 3 rows or more a feature."""
    random = np.random.RandomState([seed, 1])
    row_count, feature_count = np.exp(random.uniform(np.log([60, 1]), np.log([2001, 41])))
    return int(row_count), int(min(feature_count, row_count / 3))
