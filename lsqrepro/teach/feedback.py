"""Call a student's function on one test case, and describe how it fails."""

import io
import reprlib
import sys
import traceback
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from copy import deepcopy
from typing import Any

import numpy as np

_ITEM_NAMES = {"f": "number", "i": "number", "U": "string", "b": "truth value"}  # by dtype.kind
# A wrong formula can match a coarser rounding by chance.
_ROUNDING_FORMATS = [f".{n}f" for n in range(2, 7)] + [f".{n}g" for n in range(3, 7)]
_UNANSWERED = "not answered yet: the function returns nothing."


def describe_failure(
    function: Callable[..., Any],
    arguments: dict[str, Any],
    expected: Any,
    hint: str,
    forbidden_names: list[str],
) -> str | None:
    """Return the feedback on one case, or None if `function` returns `expected`."""
    copies = deepcopy(arguments)
    inputs = "".join(f"\n  given     {name} = {_format_value(arguments[name])}" for name in copies)
    try:
        actual, stdout, called_names = _call_traced(function, tuple(copies.values()))
    except NotImplementedError:  # nbgrader's stub
        return _UNANSWERED
    except Exception as error:
        location = _format_location(error, function)
        return f"not yet. It raised {type(error).__name__}{location}: {error}{inputs}"
    if actual is None and stdout:
        return "not yet. It prints, but returns nothing. Use `return` in place of `print`."
    if actual is None or actual is Ellipsis:
        return _UNANSWERED
    if violations := [name for name in forbidden_names if name in called_names]:
        return f"not yet. It calls `{violations[0]}`, which this exercise does not allow."
    if modified := [name for name in arguments if not _is_close(copies[name], arguments[name])]:
        return f"not yet. It modifies its argument `{modified[0]}`. Use a copy."
    details = (
        f"{inputs}\n  returned  {_format_value(actual)}\n  expected  {_format_value(expected)}"
    )
    if _describe_type(actual) != _describe_type(expected):
        types = f"{_describe_type(actual)}, and should return {_describe_type(expected)}"
        return f"not yet. It returns {types}.{details}"
    if _is_close(actual, expected):
        return None
    if any(_is_close(actual, _round_value(expected, spec)) for spec in _ROUNDING_FORMATS):
        return f"not yet. The result looks rounded. Keep every digit.{details}"
    advice = "Work this case by hand. A general hint, which may not be about your mistake:"
    return f"not yet. It returns a wrong value.{details}\n{advice}\n  {hint}"


def _call_traced(function: Callable[..., Any], arguments: tuple) -> tuple[Any, str, set[str]]:
    """Return a call's value, its stdout, and the qualified names of the functions it calls."""
    called_names = set()
    previous_profiler = sys.getprofile()
    sys.setprofile(lambda frame, event, _: called_names.add(frame.f_code.co_qualname))
    try:
        # nbgrader fails a test that writes to stderr, as a correct answer with a warning would.
        with redirect_stdout(io.StringIO()) as stdout, redirect_stderr(io.StringIO()):
            return function(*arguments), stdout.getvalue(), called_names
    finally:
        sys.setprofile(previous_profiler)


def _format_location(error: Exception, function: Callable[..., Any]) -> str:
    """Quote the line of `function` in the traceback, which may end inside a library."""
    name = getattr(function, "__name__", None)
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.line for frame in frames if frame.name == name and frame.line]
    return f" at `{lines[-1]}`" if lines else ""


def _describe_type(value: Any) -> str:
    """Describe the shape and item types. A list, tuple, array and Series are equivalent."""
    try:
        array = np.array(np.asarray(value).tolist())
    except ValueError:
        return f"a {type(value).__name__} whose items differ in shape"
    type_names = " and ".join(sorted({f"`{type(item).__name__}`" for item in array.flat}))
    item_name = _ITEM_NAMES.get(array.dtype.kind, f"{type_names} object")
    if array.ndim == 0:
        return f"a single {item_name}"
    shape = " × ".join(map(str, array.shape))
    return f"a list or array of {shape} {item_name}{'s' * (array.size != 1)}"


def _is_close(actual: Any, expected: Any) -> bool:
    """Compare strings exactly, and numbers to within floating-point error."""
    actual = np.array(np.asarray(actual).tolist())
    expected = np.asarray(expected)
    if actual.shape != expected.shape or expected.dtype.kind == "U":
        return np.array_equal(actual, expected)
    return np.allclose(actual, expected, rtol=1e-6, atol=1e-9)


def _round_value(value: Any, format_spec: str) -> Any:
    if isinstance(value, list):
        return [_round_value(item, format_spec) for item in value]
    return value if isinstance(value, str) else float(format(value, format_spec))


def _format_value(value: Any) -> str:
    """Format as a literal, with enough digits to show a difference that fails `_is_close`."""
    value = np.asarray(value).tolist() if hasattr(value, "__array__") else value
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_format_value, value))}]"
    if isinstance(value, float):
        return f"{round(value, 10):z.8g}"
    return f'"{value}"' if isinstance(value, str) else reprlib.repr(value)
