"""Each setting's name, default and validator, shared by flags, keywords and notebook parameters."""

import codecs
import math
import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from numbers import Real
from typing import Any, Self

from lsqrepro.errors import InputError

PAPER_K = 4
MAX_K = 50
WEIGHTINGS = ("computed", "off-diagonal", "by-equation")
_DECIMAL_COMMA = re.compile(r"(?<![-\d,.(\[])(-?\d+),(\d+)(?![,.]?\d)")  # -99,9 but not 97,98,99

# A validator returns the normalised value, or raises ValueError with what it expected.
type Validator[T] = Callable[[Any], T]


def make_integer_validator(minimum: int, maximum: int) -> Validator[int]:
    """Return a validator of integers from `minimum` to `maximum`."""

    def validate_integer(value: Any) -> int:
        number = _parse_number(value)
        if not (minimum <= number <= maximum and number.is_integer()):
            raise ValueError(f"a whole number from {minimum:,} to {maximum:,}")
        return int(number)

    return validate_integer


def _make_choice_validator(*choices: str) -> Validator[str]:
    def validate_choice(value: Any) -> str:
        if value not in choices:
            raise ValueError(" or ".join(map(repr, choices)))
        return value

    return validate_choice


def _parse_number(value: Any) -> float:
    """Convert a number or its text to a float. Anything else gives NaN."""
    if isinstance(value, bool) or not isinstance(value, str | Real):
        return math.nan
    try:
        return float(value)
    except ValueError:
        return math.nan


def _validate_non_negative(value: Any) -> float:
    if not 0 <= _parse_number(value) < math.inf:
        raise ValueError("a finite number, 0 or more")
    return float(value)


def _validate_boolean(value: Any) -> bool:
    text = str(value).lower()
    if text not in ("true", "false", "1", "0"):
        raise ValueError("true or false")
    return text in ("true", "1")


def _validate_name(value: Any) -> str:
    # papermill -p converts the name of a headerless file's column to a number.
    if not isinstance(value, str | Real | os.PathLike) or not str(value).strip():
        raise ValueError("a name")
    return str(value)


def _validate_name_list(value: Any) -> tuple[str, ...]:
    values = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    if not (names := tuple(map(_validate_name, values))):
        raise ValueError("one or more names")
    return names


def _validate_encoding(value: Any) -> str:
    try:
        "".encode(codecs.lookup(str(value)).name)  # raises for codecs that are not text encodings
    except LookupError:
        raise ValueError("the name of a text encoding, such as 'utf-8' or 'big5'") from None
    return str(value)


def _parse_missing_values(
    texts: tuple[str, ...], decimal: str | None
) -> tuple[float | str, ...] | str:
    """Split the setting `missing` into numbers and words. papermill passes a tuple as its text."""
    markers: list[float | str] = []
    for text in texts:
        if decimal == "comma":
            text = _DECIMAL_COMMA.sub(r"\1.\2", text)
        elif decimal is None and _DECIMAL_COMMA.search(text):
            raise InputError(
                f"missing={text!r} may have a decimal comma, or list two values. "
                "Write a decimal point, or put a space after the comma."
            )
        if re.fullmatch(r"\(.*,.*\)|\[.*[,\d'\"]\]", text):  # but "(null)" is a word
            text = text[1:-1]
        for item in text.replace("−", "-").split(","):
            numbers = [_parse_number(word) for word in item.split()]
            # "-9 -8" is two numbers, but "no data" is one marker.
            markers += numbers if all(map(math.isfinite, numbers)) else [item.strip(" '\"")]
    return "none" if [str(marker).lower() for marker in markers] == ["none"] else tuple(markers)


def _define_setting(default: Any, validator: Validator[Any], description: str) -> Any:
    return field(default=default, metadata={"validator": validator, "help": description})


@dataclass(frozen=True)
class Settings:
    """Validated settings. The defaults are the paper's, or our reconstruction of them."""

    data: str = _define_setting(
        "ccpp", _validate_name, "a file, ccpp (the paper's data) or synthetic"
    )
    target: str | None = _define_setting(
        None, _validate_name, "the column y; by default the last numeric one"
    )
    features: tuple[str, ...] | None = _define_setting(
        None, _validate_name_list, "the columns x; by default the other numeric ones"
    )
    sheet: str | None = _define_setting(
        None, _validate_name, "a workbook's sheet, by name or by position from 1"
    )
    decimal: str | None = _define_setting(
        None,
        _make_choice_validator("point", "comma"),
        "point or comma: the decimal separator, if 1,234 is ambiguous",
    )
    encoding: str | None = _define_setting(
        None, _validate_encoding, "a text file's encoding, if its names are garbled"
    )
    missing: tuple[float | str, ...] | str | None = _define_setting(
        None, _validate_name_list, "numbers or words that mark a missing value, as -999; or none"
    )
    related_by: str | None = _define_setting(
        None,
        _validate_name,
        "what makes errors dependent: a column, order or none; by default it is detected",
    )
    k: int | None = _define_setting(
        None,
        make_integer_validator(2, MAX_K),
        "the number of clusters; by default 4, or fewer if one is too small",
    )
    seed: int = _define_setting(
        1, make_integer_validator(0, 2**32 - 1), "selects k-means' initial centres and the folds"
    )
    threshold: float | None = _define_setting(
        None,
        _validate_non_negative,
        "RMSEs this close are a tie; by default the paper's 0.1 on its data, "
        "and the same fraction of the pooled RMSE on other data",
    )
    cluster_on: str = _define_setting(
        "all", _make_choice_validator("all", "features"), "all or features: the columns to cluster"
    )
    standardize: bool = _define_setting(
        False, _validate_boolean, "scale columns to unit variance for k-means"
    )
    weighting: str = _define_setting(
        "computed",
        _make_choice_validator(*WEIGHTINGS),
        f"the reading of Eq. 6: {', '.join(WEIGHTINGS)}",
    )
    groups: int = _define_setting(
        1, make_integer_validator(1, MAX_K), "weighted planes beside the pooled one, up to k"
    )

    def __post_init__(self) -> None:
        for setting in fields(self):
            value = getattr(self, setting.name)
            if value is not None or setting.default is not None:
                value = validate_setting(setting.name, value, setting.metadata["validator"])
                # The syntax of `missing` depends on `decimal`, which is validated before it.
                if setting.name == "missing":
                    value = _parse_missing_values(value, self.decimal)
                object.__setattr__(self, setting.name, value)
        if self.k and self.groups > self.k:
            raise InputError(f"groups must be at most k = {self.k}, not {self.groups}.")

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Self:
        """Validate the names and the values."""
        for name in values.keys() - SETTING_NAMES:
            raise InputError(f"There is no setting {name!r}. {format_choices(name, SETTING_NAMES)}")
        return cls(**values)

    def to_dict(self) -> dict[str, Any]:
        """Return the settings as JSON values."""
        return {name: list(v) if isinstance(v, tuple) else v for name, v in vars(self).items()}


SETTING_NAMES = tuple(setting.name for setting in fields(Settings))
# The settings before `k` select the rows and columns; the others configure the method.
INPUT_SETTINGS = SETTING_NAMES[: SETTING_NAMES.index("k")]
METHOD_SETTINGS = SETTING_NAMES[SETTING_NAMES.index("k") :]


def validate_setting[T](name: str, value: Any, validator: Validator[T]) -> T:
    """Apply `validator`, and report a failure with the setting's name and value."""
    try:
        return validator(value)
    except ValueError as expected:
        raise InputError(f"{name} must be {expected}, not {value!r}.") from None


def format_choices(name: str, choices: Collection[str]) -> str:
    """List the valid `choices`, after the one that is most similar to `name`."""
    similar = get_close_matches(name, choices, n=1)
    suggestion = f"Did you mean {similar[0]!r}? " if similar else ""
    return f"{suggestion}Choose from: {', '.join(choices)}."
