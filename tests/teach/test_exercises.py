"""The exercises, their test cases and the feedback. nbval runs the worked solutions."""

import ast
import inspect
import io
import re
import sys
from contextlib import redirect_stdout
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell
from scipy.spatial.distance import cdist

from helpers import execute_cells, load_notebook
from lsqrepro import kmeans, line, ols, paper
from lsqrepro.cli import notebooks
from lsqrepro.cli.notebooks import get_tags
from lsqrepro.numerics.kmeans import compute_inertia
from lsqrepro.teach.exercises import EXERCISES, check, load_cases

COMMON_MISTAKES = {
    "1.2": lambda x, y: line(x, y).slope,
    "1.3": lambda x, y: [line(x, y + step).slope for step in np.eye(len(y))],
    "2.2": lambda y, fitted: np.sqrt(((y - fitted) ** 2).sum() / (len(y) - 1)),
    "2.3": lambda X, y: [ols(column, y).rmse for column in X.T],
    "3.2": lambda Z, c: pd.DataFrame(Z).groupby(abs(Z[:, None] - c).sum(2).argmin(1)).mean(),
    "3.3": lambda Z, k, seeds: compute_inertia(Z, kmeans(Z, k, seeds[0]).labels),
    "4.2": lambda A, B, t: ["pooled" if d > t else "weighted" if d < -t else "tie" for d in A - B],
    "5.2": lambda X, j: 1 - ols(np.delete(X, j, 1), X[:, j]).rmse ** 2 / X[:, j].var(),
    "6.2": lambda Z: Z.std(0) / Z.std(0).sum(),
    "7.2": lambda E: (1 / (E**2).sum(1)) / (1 / (E**2).sum(1)).sum(),
    "8.2": lambda y, a, b, tau: np.mean(abs(y - a) - abs(y - b) <= tau),
    "9.2": lambda errors, tau: len(set(errors.argmin(1))),
    "10.2": lambda train, test: ols(test[:, :-1], test[:, -1]).rmse,
    "11.2": lambda samples, D, tau: (np.sign(samples) == np.sign(D)).all(1).mean(),
    "12.2": lambda y, fitted, cells, rate: fitted + rate * (y - fitted),
    "13.2": lambda numerators, denominators: np.mean(numerators / denominators),
}
each_exercise = pytest.mark.parametrize("number", EXERCISES)


def get_feedback(number, function):
    with redirect_stdout(io.StringIO()) as stdout:
        check(number, function)
    return stdout.getvalue().removeprefix(f"Exercise {number}: ").rstrip()


def select_cells(cells, tag):
    return [cell for cell in cells if tag in get_tags(cell)]


def read_code(number):
    """Return the code of the notebook that holds exercise `number`."""
    cells = load_notebook(number.split(".")[0]).cells
    return "\n".join(cell.source for cell in cells if cell.cell_type == "code")


def load_function(number, name):
    """Define one function of an exercise's notebook, with that notebook's imports alone."""
    nodes = ast.parse(read_code(number)).body
    imports = [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
    (definition,) = (node for node in nodes if getattr(node, "name", None) == name)
    namespace, _ = execute_cells([new_code_cell(ast.unparse(ast.Module([*imports, definition])))])
    return namespace[name]


@cache
def load_solution(number):
    """Return the function that the notebook passes to `check`."""
    return load_function(number, re.search(rf'check\("{number}", (\w+)\)', read_code(number))[1])


def parse_feedback(feedback):
    """Return the arguments, the returned value and the expected value that `feedback` shows."""
    literals = re.findall(r"^  (?:given +\w+ =|returned|expected) +(.*)", feedback, re.MULTILINE)
    values = map(ast.literal_eval, literals)
    *arguments, returned, expected = (np.array(v) if np.ndim(v) else v for v in values)
    return arguments, returned, expected


def assert_close(actual, expected):
    is_close = np.allclose if np.asarray(actual).dtype.kind in "fi" else np.array_equal
    assert is_close(actual, expected)


@each_exercise
def test_solution_passes(number):
    assert get_feedback(number, load_solution(number)) == "correct."


@each_exercise
def test_cases_are_small_and_use_the_solution_parameter_names(number):
    parameters = list(inspect.signature(load_solution(number)).parameters)
    for arguments, _ in load_cases(number):
        assert list(arguments) == parameters
        assert sum(map(np.size, arguments.values())) <= 20


@each_exercise
def test_function_that_ignores_any_argument_fails(number):
    # If two cases differ in one argument alone and expect different values, then every
    # function that ignores that argument fails one of them.
    cases = load_cases(number)
    untested = set(cases[0][0])
    for (first, first_expected), (second, second_expected) in combinations(cases, 2):
        differing = {name for name in first if not np.array_equal(first[name], second[name])}
        if len(differing) == 1 and first_expected != second_expected:
            untested -= differing
    # The exercise shows that a point's influence on the slope does not depend on y.
    assert untested == ({"y"} if number == "1.3" else set())


@pytest.mark.parametrize(
    ("number", "mistake"),
    [
        ("2.3", lambda X, y: [ols(X[:, max(j - 1, 0) : j + 1], y).rmse for j in range(len(X.T))]),
        (
            "3.2",
            lambda Z, centroids: pd.DataFrame(Z).groupby(cdist(Z, centroids).argmin(1)).median(),
        ),
        ("3.3", lambda Z, k, seeds: load_solution("3.3")(Z, k, range(len(seeds)))),
        ("3.3", lambda Z, k, seeds: load_solution("3.3")(Z, k, [1])),
        ("4.2", lambda A, B, tau: load_solution("4.2")(A, B, 0.999 * tau)),
        ("5.2", lambda X, j: 1 / (1 - np.corrcoef(X.T)[j, j - 1] ** 2)),
        ("5.2", lambda X, j: load_solution("5.2")(X, 0)),
        ("8.2", lambda y, a, b, tau: np.mean(abs(abs(y - a) - abs(y - b)) < tau)),
        ("9.2", lambda errors, tau: len({tuple(row < row.min() + tau) for row in errors})),
        ("9.2", lambda errors, tau: load_solution("9.2")(errors, 1)),
        ("10.2", lambda train, test: load_solution("10.2")(train[:, [0, -1]], test[:, [0, -1]])),
        ("11.2", lambda samples, _, tau: load_solution("11.2")(samples, samples[0], tau)),
        ("11.2", lambda samples, D, tau: load_solution("11.2")(abs(samples), abs(D), tau)),
        (
            "12.2",
            lambda y, f, cells, v: f + v * pd.Series(y - f).groupby(cells).transform("median"),
        ),
        ("13.2", lambda numerators, denominators: np.sqrt(np.prod(numerators / denominators))),
    ],
)
def test_subtle_mistake_fails(number, mistake):
    assert "wrong value" in get_feedback(number, mistake)


@each_exercise
def test_feedback_shows_a_reproducible_case_and_the_hint(number):
    feedback = get_feedback(number, COMMON_MISTAKES[number])
    arguments, returned, expected = parse_feedback(feedback)
    assert_close(returned, COMMON_MISTAKES[number](*arguments))
    assert_close(expected, load_solution(number)(*arguments))
    assert feedback.endswith(f"may not be about your mistake:\n  {EXERCISES[number]['hint']}")


@each_exercise
def test_constant_is_neither_correct_nor_rounded(number):
    expected_values = [np.asarray(expected) for _, expected in load_cases(number)]
    constants = {item for value in expected_values for item in value.flat}
    if expected_values[0].dtype.kind != "U":
        constants |= {round(c, n) for c in constants for n in range(4)} | {-1, 0, 1, np.nan, np.inf}
    for constant in constants:
        outputs = iter([np.full(value.shape, constant) for value in expected_values])
        assert "wrong value" in get_feedback(number, lambda *_, outputs=outputs: next(outputs))


def test_wrong_value_feedback_format():
    assert get_feedback("1.2", lambda x, y: 1).splitlines()[:5] == [
        "not yet. It returns a wrong value.",
        "  given     x = [1, 2]",
        "  given     y = [4, 5]",
        "  returned  1",
        "  expected  2.8",
    ]


def test_wrong_type_feedback_shows_the_value():
    feedback = get_feedback("4.2", lambda *_: ["weighted", None, "pooled"])
    assert "3 `NoneType` and `str` objects, and should return a list or array of 3 str" in feedback
    assert 'returned  ["weighted", None, "pooled"]' in feedback
    assert 'expected  ["weighted", "tie", "pooled"]' in feedback


def raise_not_implemented(value):
    raise NotImplementedError


@pytest.mark.parametrize("number", ["1.2", "3.2", "4.2"])  # a scalar, a matrix and strings
@pytest.mark.parametrize(
    ("transform", "message"),
    [
        (lambda value: np.array([value]), "It returns a list or array of 1 "),
        (lambda value: (value, [1, [2]]), "a tuple whose items differ"),
        (lambda value: {"answer": value}, "It returns a single `dict` object"),
        (lambda value: (item for item in [value]), "`generator`"),
        (lambda value: [], "of 0 numbers"),
        (str, "It returns a single string"),
        (print, "Use `return`"),
        (lambda value: None, "not answered yet"),
        (raise_not_implemented, "not answered yet"),
        (lambda value: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_other_failures_are_named_without_the_hint(number, transform, message):
    solution = load_solution(number)
    feedback = get_feedback(number, lambda *arguments: transform(solution(*arguments)))
    assert message in feedback
    assert "hint" not in feedback


@pytest.mark.parametrize("function", [lambda x, y: 1, lambda x, y: None, raise_not_implemented])
def test_raise_on_failure_raises_the_feedback(function):
    with pytest.raises(AssertionError) as raised:
        check("1.2", function, raise_on_failure=True)
    assert str(raised.value) == f"Exercise 1.2: {get_feedback('1.2', function)}"


def test_correct_function_writes_nothing_to_stderr(capsys):
    def compute_slope(x, y):
        print("a warning", file=sys.stderr)
        return x @ y / (x @ x)

    check("1.2", compute_slope, raise_on_failure=True)
    assert capsys.readouterr() == ("Exercise 1.2: correct.\n", "")


@pytest.mark.parametrize("number", ["1.2", "1.3", "2.2", "3.2", "3.3", "6.2", "8.2"])
@pytest.mark.parametrize("format_spec", [".2f", ".4f", ".3g"])
def test_rounded_result_is_reported(number, format_spec):
    solution = load_solution(number)
    round_values = np.vectorize(lambda value: float(format(value, format_spec)))
    assert "rounded" in get_feedback(number, lambda *arguments: round_values(solution(*arguments)))


def test_small_error_is_not_reported_as_rounding():
    solution = load_solution("2.2")
    assert "wrong value" in get_feedback("2.2", lambda *arguments: 1.001 * solution(*arguments))


@pytest.mark.parametrize("number", ["1.3", "4.2"])
@pytest.mark.parametrize("container", [list, tuple, pd.Series, lambda v: np.array(v, object)])
def test_any_sequence_type_and_printing_are_accepted(number, container):
    def compute_answer(*arguments):
        print("debug output")
        return container(load_solution(number)(*arguments))

    assert get_feedback(number, compute_answer) == "correct."


def test_exception_quotes_the_student_line():
    def compute_shares(Z):
        return np.linalg.inv(Z[:1])

    assert "LinAlgError at `return np.linalg.inv(Z[:1])`" in get_feedback("6.2", compute_shares)


def test_modified_argument_is_named():
    def compute_rmse(y, fitted):
        y -= fitted
        return np.sqrt(np.mean(y**2))

    assert "modifies its argument `y`" in get_feedback("2.2", compute_rmse)


def test_argument_may_be_modified_and_restored():
    def compute_influences(x, y):
        influences = []
        for i in range(len(y)):
            original_slope = line(x, y).slope
            y[i] += 1
            influences.append(line(x, y).slope - original_slope)
            y[i] -= 1
        return influences

    assert get_feedback("1.3", compute_influences) == "correct."


@pytest.mark.parametrize("number", [n for n in EXERCISES if "forbidden" in EXERCISES[n]])
def test_forbidden_functions_are_those_that_the_exercise_names(number):
    exercises = select_cells(load_notebook(number.split(".")[0]).cells, "exercise")
    (question,) = (cell.source for cell in exercises if cell.source.startswith(f"**{number}**"))
    for name in EXERCISES[number]["forbidden"]:
        assert inspect.isfunction(load_function(number, name))
        assert f"`{name}`" in question


def test_forbidden_function_is_detected_under_an_alias():
    name = EXERCISES["3.2"]["forbidden"][0]
    alias = load_function("3.2", name)

    def run_lloyd_iteration(Z, centroids):
        return pd.DataFrame(Z).groupby(alias(Z, centroids)).mean()

    assert f"It calls `{name}`" in get_feedback("3.2", run_lloyd_iteration)


def test_nested_function_may_have_a_forbidden_name():
    def classify_clusters(*arguments):
        def assign_classes():
            return load_solution("4.2")(*arguments)

        return assign_classes()

    assert get_feedback("4.2", classify_clusters) == "correct."


def test_package_function_is_forbidden_and_the_profiler_is_restored():
    def classify_clusters(ERROR, Error, tau):
        return paper.assign_classes(np.column_stack([ERROR, Error]), tau)

    profiler = sys.getprofile()
    assert "It calls `assign_classes`" in get_feedback("4.2", classify_clusters)
    assert sys.getprofile() is profiler


@pytest.mark.parametrize("path", notebooks.find_notebooks()[1:], ids=lambda path: path.stem)
def test_each_exercise_has_a_solution_and_a_passing_check(path):
    cells = notebooks.read_notebook(path).cells
    exercises = {cell.source.split("**")[1]: cell for cell in select_cells(cells, "exercise")}
    heading, *solutions = select_cells(cells, "solution")
    assert len(exercises) >= 2
    assert heading.source.startswith("## Solutions")
    assert all(get_tags(cell) & {"solution", "check"} for cell in cells[cells.index(heading) : -1])
    solved = [cell.source.split("**")[1] for cell in solutions if cell.source.startswith("**")]
    assert solved == list(exercises)
    checked = [number for number, cell in exercises.items() if "rite `" in cell.source]
    for number in checked:
        solution = load_solution(number)
        assert f"`{solution.__name__}{inspect.signature(solution)}`" in exercises[number].source
    outputs = [cell.outputs[0].text for cell in select_cells(cells, "check")]
    assert outputs == [f"Exercise {number}: correct.\n" for number in checked]
