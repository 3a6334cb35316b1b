"""Measure the error rates of the tests in notebooks 05 and 11, in percent of simulated tables.

`dependent`: dependent errors were detected. `unchecked`: independence could not be checked.
`rejected`: linearity was rejected. `coverage`: the slope's 95% confidence interval covers it.
Then come the diagnoses, and the claims whose Monte Carlo p-value is at most 0.05.
Develop on seeds below the default.
"""

import argparse
from itertools import product
from typing import NamedTuple

import pandas as pd
import simulations
from threadpoolctl import threadpool_limits

import lsqrepro
from lsqrepro.evaluation import claim_tests, dependence, diagnostics, mixture
from lsqrepro.evaluation.null_models import NullModel
from lsqrepro.model import fit_pooled


class Case(NamedTuple):
    generator: object
    is_linear: bool = False  # whether the true slope of x1 is 1
    shape: tuple | None = None  # rows and features; by default `simulations.draw_shape`
    transform: object = None  # a function of the table and the seed


def repeat_rows(table, seed):
    return table.iloc[[*range(len(table))] * 20].sample(frac=1, random_state=seed)


CASES = {
    "normal noise": Case(simulations.make_normal, is_linear=True),
    "skewed noise": Case(simulations.make_skewed, is_linear=True),
    "heavy-tailed noise": Case(simulations.make_heavy_tailed, is_linear=True),
    "uniform noise": Case(simulations.make_uniform, is_linear=True),
    "heteroscedastic noise": Case(simulations.make_heteroscedastic, is_linear=True),
    "12 sites": Case(simulations.make_sites, is_linear=True),
    "trend with AR(1)": Case(simulations.make_trend, is_linear=True),
    "the same, 60 rows": Case(simulations.make_trend, is_linear=True, shape=(60, 1)),
    "25 rows, repeated": Case(
        simulations.make_normal, is_linear=True, shape=(25, 2), transform=repeat_rows
    ),
    "discrete target": Case(simulations.make_normal, transform=simulations.discretize_target),
    "sorted step": Case(simulations.make_sorted_step),
    "sorted logarithm": Case(simulations.make_sorted_logarithm),
    "square, 120 × 10": Case(simulations.make_square, shape=(120, 10)),
    "parabola with AR(1)": Case(simulations.make_parabolic_series, shape=(2000, 1)),
    "wave": Case(simulations.make_wave),
    "interaction": Case(simulations.make_interaction),
    "multiplicative noise": Case(simulations.make_multiplicative),
    "parallel mixture": Case(simulations.make_parallel_mixture),
    "crossing mixture": Case(simulations.make_crossing_mixture),
    "minority mixture": Case(simulations.make_minority_mixture),
}
DIAGNOSES = ["linear", "nonlinear", "mixture", "cannot tell"]
# The Monte Carlo tests refit the classifier 38 times, so they run on these cases only.
MONTE_CARLO_CASES = [
    "normal noise",
    "wave",
    "multiplicative noise",
    "parallel mixture",
    "minority mixture",
]


def evaluate_table(name, seed, run_diagnosis):
    """Simulate one table of a case, and return the outcome of each test on it."""
    case = CASES[name]
    shape = case.shape or simulations.draw_shape(seed)
    table = simulations.simulate_table(case.generator, seed, *shape)
    if case.transform:
        table = case.transform(table, seed)
    fit = fit_pooled(table, target="y", missing="none")
    row_groups = dependence.find_row_groups(fit)
    outcomes = {
        "case": name,
        "row_count": fit.rows,
        "dependent": bool(row_groups),
        "unchecked": bool(row_groups.inconclusive_reason),
        "rejected": diagnostics.check_linearity(fit, row_groups).outcome == "rejected",
    }
    if case.is_linear:
        slope = diagnostics.compute_robust_coefficients(fit, row_groups).iloc[1]
        outcomes["coverage"] = slope["2.5%"] <= 1 <= slope["97.5%"]
    if not run_diagnosis:
        return outcomes

    nonlinear = NullModel(fit, row_groups, nonlinear=True)
    kind = mixture.diagnose_structure(fit, nonlinear).kind
    outcomes |= {candidate: candidate == kind for candidate in DIAGNOSES}
    if name in MONTE_CARLO_CASES:
        result = lsqrepro.fit(table, target="y", missing="none")
        null_models = {"linear": NullModel(fit, row_groups), "nonlinear": nonlinear}
        tests = claim_tests.run_monte_carlo_tests(result, null_models, mixture.NULL_TABLE_COUNT)
        outcomes |= (tests.p_value <= mixture.SIGNIFICANCE_LEVEL).to_dict()
    return outcomes


def print_rates(title, outcomes):
    by_case = outcomes.drop(columns="row_count").set_index("case").astype(float)
    by_case = by_case.groupby("case", sort=False)
    rates = 100 * by_case.mean()
    rates[["tables", "diagnosed"]] = by_case.count().reindex(columns=["rejected", "linear"])
    print(title, rates.to_string(float_format="{:.0f}".format, na_rep=""), sep="\n", end="\n\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=200, help="tables of each case")
    parser.add_argument("--diagnosed", type=int, default=70, help="of those, tables to diagnose")
    parser.add_argument("--seed", type=int, default=200_000, help="seed of the first table")
    arguments = parser.parse_args()
    runs = product(CASES, range(arguments.tables))
    outcomes = pd.DataFrame(
        evaluate_table(name, seed, run_diagnosis=index < arguments.diagnosed)
        for seed, (name, index) in enumerate(runs, start=arguments.seed)
    )
    print_rates("All tables", outcomes)
    print_rates("200 rows or more", outcomes[outcomes.row_count >= 200])


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
