"""Exceptions whose message is meant for the user, and is shown without a traceback."""

from collections.abc import Callable
from typing import Any

type SuggestedSetting = tuple[str, Any]  # a name and its value, or ... if the user must choose one


def format_keyword(name: str, value: Any) -> str:
    """Format a setting as a Python keyword argument."""
    return f"{name}={'…' if value is ... else repr(value)}"


class InputError(ValueError):
    """The data or settings cannot be used.

    Parameters
    ----------
    cause : str
        What is wrong, with any row and column.
    *suggested_settings : tuple of (str, object)
        Settings of which any one resolves the error.
    """

    def __init__(self, cause: str, *suggested_settings: SuggestedSetting) -> None:
        super().__init__(cause, *suggested_settings)
        self.cause = cause
        self.suggested_settings = suggested_settings

    def format_message(self, format_setting: Callable[[str, Any], str] = format_keyword) -> str:
        """Return the cause, and the suggested settings in the caller's syntax."""
        suggestions = " or ".join(format_setting(*setting) for setting in self.suggested_settings)
        return f"{self.cause} Use {suggestions}." if suggestions else self.cause

    def __str__(self) -> str:
        return self.format_message()

    def _render_traceback_(self) -> list[str]:
        """Return the lines that IPython shows in place of the traceback."""
        return [f"InputError: {self}"]


class InsufficientSamplesError(InputError):
    """There are too few rows for this many clusters or coefficients."""


class RunError(RuntimeError):
    """A notebook or the book did not finish."""
