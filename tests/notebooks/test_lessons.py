"""Test what the lessons compute in their own cells, on tables with known answers."""

import ast
import re
import sys
from itertools import permutations

import numpy as np
import pytest
from numpy.testing import assert_allclose

import lsqrepro
from helpers import QUICK, execute_cells, load_notebook, run_command
from lsqrepro.cli import notebooks
from lsqrepro.cli.notebooks import get_tags
from notebooks.lesson_helpers import load_lesson_cells, make_house_table

# The notebooks that fit the user's table.
FITTING_NOTEBOOKS = [
    path.name[:2]
    for path in notebooks.find_notebooks()
    if any("\ndata = " in f"\n{cell.source}" for cell in notebooks.read_notebook(path).cells)
]


def make_outlier_table():
    """Simulate house prices with one outlier, which k-means gives a cluster of its own."""
    table = make_house_table(60)
    table.loc[7, "price"] = 1e5
    return table


def test_line_lesson_does_not_import_classifier(tmp_path):
    cells = [cell for cell in load_notebook("01").cells if get_tags(cell) & {"parameters", "setup"}]
    probe = "lsqrepro.line([0, 1], [1, 3]); import sys; print(*sys.modules)"
    script = "\n".join([*(cell.source for cell in cells), probe])
    stdout = run_command(sys.executable, "-c", script, cwd=tmp_path)
    modules = set(stdout.splitlines()[-1].split())
    assert "lsqrepro.numerics.line" in modules
    assert not modules & {"lsqrepro.model", "lsqrepro.paper", "lsqrepro.numerics.kmeans"}


def test_regression_lesson_prose_holds_for_largest_seed():
    namespace, output = execute_cells(load_lesson_cells("02"), seed=2**32 - 1)
    assert "OLS Regression Results" in output
    assert namespace["F"] > 100
    # Under the null hypothesis, with n = 50 and p = 2, within four standard errors.
    expected = np.array([2 / 49, 0, 47 / 45, 0.05])
    tolerances = np.array([0.005, 0.006, 0.14, 0.028])
    assert all(abs(namespace["means"]["mean"] - expected) < tolerances)


def test_overview_compares_no_published_value_on_other_data(execute_lesson):
    _, output = execute_lesson("00", make_house_table())
    assert "No published value applies" in output
    assert "(printed)" not in output


def test_classifier_lesson_matches_package_with_starved_cluster():
    namespace, _ = execute_cells(load_lesson_cells("04"), k=6, seed=11)
    assert namespace["result"].starved
    assert_allclose(namespace["cluster_planes"], namespace["result"].cluster_planes)


def test_classifier_lesson_uses_function_names_of_paper_module():
    sources = "\n".join(cell.source for cell in load_lesson_cells("04"))
    function_names = re.findall(r"^def (\w+)", sources, flags=re.MULTILINE)
    assert len(function_names) == 7
    assert set(function_names) <= set(vars(lsqrepro.paper))


def test_partition_table_matches_exhaustive_search(execute_lesson):
    namespace, output = execute_lesson("06", make_house_table(60), k=4, starts=8)
    result = namespace["result"]
    minima = namespace["minima"]
    assert len(minima) > 1
    assert minima.seeds.sum() == 8
    assert minima.WCSS.is_monotonic_increasing
    mismatch_counts = {}
    for seed in range(1, 9):
        labels = lsqrepro.kmeans(result.cluster_input, 4, seed).labels
        relabellings = [np.array(order)[labels] for order in permutations(range(4))]
        mismatch_counts[seed] = (relabellings != result.labels).sum(axis=1).min()
    assert list(minima["rows reassigned"]) == [mismatch_counts[s] for s in minima["first seed"]]
    assert f"{list(mismatch_counts.values()).count(0)} of 8 seeds reach" in output


def test_variant_table_orders_clusters_by_mean_target(execute_lesson):
    table = lsqrepro.load("synthetic").head(300)
    namespace, _ = execute_lesson("06", table, starts=2)
    variants = {
        "features and y, raw": {},
        "features only, raw": {"cluster_on": "features"},
        "features and y, standardised": {"standardize": True},
        "features only, standardised": {"cluster_on": "features", "standardize": True},
    }
    for name, settings in variants.items():
        fit = lsqrepro.fit(table, **settings)
        order = table.Y.groupby(fit.labels).mean().sort_values().index
        row = namespace["variants"].loc[name]
        assert row["cluster sizes"] == " / ".join(str(fit.cluster_sizes[m]) for m in order)
        assert row["verdicts"] == ", ".join(fit.verdicts[m] for m in order)


def test_run_settings_match_themselves_on_subsample():
    settings = {"data": "synthetic", "k": 5, "seed": 1, "starts": 1, "max_rows": 200}
    namespace, output = execute_cells(load_lesson_cells("06"), **settings)
    assert namespace["sample"].rows < namespace["result"].rows
    assert namespace["match_count"] >= 1
    assert "1 of 1 seeds reach" in output


def test_variant_table_reports_too_few_distinct_rows(execute_lesson):
    table = {"x": np.arange(60) % 2, "y": np.random.RandomState(0).normal(size=60)}
    namespace, _ = execute_lesson("06", table, k=4, starts=2)
    variants = namespace["variants"]
    assert "2 distinct rows" in variants.loc["features only, raw", "cluster sizes"]
    assert variants.loc["features and y, raw", "verdicts"].count(",") == 3


def test_classes_lesson_is_accurate_at_large_offset(execute_lesson):
    namespace, _ = execute_lesson("08", make_house_table() + 1e11)
    assert_allclose(namespace["D"], lsqrepro.fit(make_house_table()).differences, atol=0.01)


def test_threshold_range_is_unbounded_if_every_cluster_ties(execute_lesson):
    _, output = execute_lesson("08", make_house_table(), threshold=1000)
    assert re.search(r"for thresholds from [\d.]+ upwards\.", output)


@pytest.mark.parametrize("number", ["06", "07", "08", "09"])
def test_unlabelled_text_is_not_about_paper_run(execute_lesson, number):
    _, output = execute_lesson(number, make_outlier_table(), k=3, threshold=1e6, starts=2)
    first_line, _, other_lines = output.partition("\n")
    assert "“The paper's run”" in first_line
    assert "“The paper's run”" not in other_lines
    assert "is too small" in output
    prose = [
        cell.source
        for cell in load_notebook(number).cells
        if cell.cell_type == "markdown" and "paper-only" not in get_tags(cell)
    ]
    pattern = r"power plant|\b(MW|AT|[Cc]luster 4|reproduced|deviat\w+ from Eq|inf|nan)\b"
    assert not re.findall(pattern, "\n".join([output, *prose]))


def find_names(statement, context):
    """Return the non-local names that a statement loads (`ast.Load`) or assigns (`ast.Store`)."""
    names = set()
    local_names = set()
    for node in ast.walk(statement):
        match node:
            case ast.Name() if isinstance(node.ctx, context):
                names.add(node.id)
            case ast.comprehension():
                local_names |= find_names(node.target, ast.Store)
            case ast.arg():
                local_names.add(node.arg)
    return names - local_names


def find_dependent_cells(fit_cell, later_cells):
    """Yield the cells that use the fit, directly or through a variable or a function."""
    dependent_names = find_names(ast.parse(fit_cell.source), ast.Store)
    for cell in later_cells:
        is_dependent = False
        for statement in ast.parse(cell.source).body:
            uses_fit = bool(find_names(statement, ast.Load) & dependent_names)
            if isinstance(statement, ast.FunctionDef):
                dependent_names |= {statement.name} if uses_fit else set()
            elif uses_fit:
                dependent_names |= find_names(statement, ast.Store)
                is_dependent = True
            elif isinstance(statement, ast.Assign | ast.For):
                dependent_names -= find_names(statement, ast.Store)
        if is_dependent:
            yield cell


def capture_outcome(cell, namespace):
    """Return the cell's output, or its exception's type and message."""
    try:
        return execute_cells([cell], namespace)[1]
    except Exception as error:
        return f"{type(error).__name__}: {error}"


@pytest.mark.parametrize("number", FITTING_NOTEBOOKS)
def test_cells_after_failed_fit_raise_input_error(execute_lesson, number):
    namespace, _ = execute_lesson(number, make_house_table(80), **QUICK)
    cells = [
        cell
        for cell in load_lesson_cells(number)
        if cell.cell_type == "code" and "slider" not in get_tags(cell)
    ]
    fit_index = next(i for i, cell in enumerate(cells) if "FailedFit()" in cell.source)
    namespace["data"] = "missing.csv"
    with pytest.raises(lsqrepro.InputError, match="missing.csv"):
        execute_cells([cells[fit_index]], namespace)
    outcomes = {
        cell.source: capture_outcome(cell, namespace)
        for cell in find_dependent_cells(cells[fit_index], cells[fit_index + 1 :])
    }
    assert any(outcomes.values())
    # A cell with no output may succeed on stale variables, since it shows no earlier result.
    unexpected = {
        source: outcome
        for source, outcome in outcomes.items()
        if outcome and not outcome.startswith("InputError: The fit failed")
    }
    assert not unexpected, "\n\n".join(f"{s}\n--> {o[:200]}" for s, o in unexpected.items())
