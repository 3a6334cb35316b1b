"""Read the settings from a notebook's variables."""

from collections.abc import Mapping
from difflib import get_close_matches
from itertools import takewhile
from typing import Any, NoReturn

from lsqrepro.errors import InputError
from lsqrepro.settings import SETTING_NAMES, Settings, make_integer_validator, validate_setting

# Parameters that set how much work a notebook's experiments do.
COUNT_PARAMETERS = (
    *("starts", "seeds", "bootstraps", "simulations", "controls"),
    *("repeats", "trees", "max_rows"),
)
# The difflib ratio from which a name counts as a misspelling. A variable that was defined after
# the set-up may be the user's (`speed`), or a later edit of the parameters cell (`treshold`).
_PARAMETER_SIMILARITY = 0.8
_VARIABLE_SIMILARITY = 0.9


class FailedFit:
    """Placeholder that a notebook assigns before a fit, so that no earlier result outlives it.

    Any use of it raises `InputError`, which says that the fit failed.
    """

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):  # IPython probes for display methods
            raise AttributeError(name)
        self._raise_error()

    def _raise_error(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise InputError(repr(self))

    # Python looks up special methods on the class, so __getattr__ does not cover them.
    __array__ = __call__ = __float__ = __format__ = __getitem__ = __len__ = _raise_error

    def __repr__(self) -> str:
        return "The fit failed, so there is no result. Correct its error, and run its cell again."


def read_settings(namespace: Mapping[str, Any]) -> dict[str, Any]:
    """Validate the settings among a notebook's variables. The namespace is not modified.

    Parameters
    ----------
    namespace : mapping
        The notebook's ``globals()``.

    Returns
    -------
    dict
        Keyword arguments for `lsqrepro.fit`.

    Raises
    ------
    InputError
        If a value is invalid, or the parameters cell misspells a setting's name.
    """
    # A namespace keeps insertion order, and the parameters are defined before this import.
    parameters = list(takewhile(lambda name: name != "read_settings", namespace))
    counts = [name for name in COUNT_PARAMETERS if name in parameters]
    _validate_spelling(namespace, parameters, [*SETTING_NAMES, *counts])
    for name in counts:
        validate_setting(name, namespace[name], make_integer_validator(1, 100_000_000))
    given = {name: namespace[name] for name in SETTING_NAMES if name in namespace}
    validated = Settings.from_dict(given).to_dict()
    return {name: validated[name] for name in given}


def _validate_spelling(
    namespace: Mapping[str, Any], parameters: list[str], valid_names: list[str]
) -> None:
    """Reject a misspelt setting, which would have no effect. papermill only warns of one."""
    for name, value in namespace.items():
        if name in valid_names or not _has_setting_type(value):
            continue
        is_parameter = name in parameters
        cutoff = _PARAMETER_SIMILARITY if is_parameter else _VARIABLE_SIMILARITY
        for setting in get_close_matches(name.lower(), valid_names, n=1, cutoff=cutoff):
            # People choose names such as `feature` and `my_threshold` for their variables.
            is_derived_name = name in setting or setting in name
            if is_parameter or not is_derived_name:
                raise InputError(
                    f"There is no setting {name!r}. Did you mean {setting!r}? Change the name. "
                    f"In a running notebook, also run `del {name}` or restart the kernel."
                )


def _has_setting_type(value: Any) -> bool:
    is_name_list = isinstance(value, list) and all(isinstance(item, str) for item in value)
    return is_name_list or isinstance(value, str | int | float)
