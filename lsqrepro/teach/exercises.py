"""Test a student's function on the cases in exercises.toml."""

import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from lsqrepro.teach.feedback import describe_failure

EXERCISES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
_INTEGER_ARGUMENTS = {"cells", "seeds"}


def check(number: str, function: Callable[..., Any], *, raise_on_failure: bool = False) -> None:
    """Test the answer to an exercise, and print "correct" or the first case that it fails.

    Parameters
    ----------
    number : str
        The exercise's number, such as ``"1.2"``.
    function : callable
        The student's function. It receives the exercise's arguments by position.
    raise_on_failure : bool, default=False
        Raise the feedback on a wrong or missing answer, as a test in nbgrader must.

    Raises
    ------
    AssertionError
        If a case fails and `raise_on_failure` is true.
    """
    exercise = EXERCISES[str(number)]
    forbidden_names = exercise.get("forbidden", [])
    for arguments, expected in load_cases(str(number)):
        failure = describe_failure(function, arguments, expected, exercise["hint"], forbidden_names)
        if failure:
            break
    message = f"Exercise {number}: {failure or 'correct.'}"
    if failure and raise_on_failure:
        raise AssertionError(message)
    print(message)


def load_cases(number: str) -> list[tuple[dict[str, Any], Any]]:
    """Return the arguments and the expected value of each test case of an exercise."""
    cases = EXERCISES[number]["cases"]
    return [(_make_arguments(cases[0] | case), case["expected"]) for case in cases]


def _make_arguments(case: dict[str, Any]) -> dict[str, Any]:
    """Convert a case's lists to arrays, which is what the notebooks pass."""
    arguments = {name: value for name, value in case.items() if name != "expected"}
    for name, value in arguments.items():
        if isinstance(value, list):
            arguments[name] = np.array(value, int if name in _INTEGER_ARGUMENTS else float)
    return arguments
