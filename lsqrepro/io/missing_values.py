"""Mask the listed codes for missing values, and detect unlisted ones such as −999."""

import re
from collections.abc import Sequence

import numpy as np

from lsqrepro.errors import InputError
from lsqrepro.settings import Settings

type MissingCodes = Sequence[float | str]  # the numbers and words of the setting `missing`

_NINES = re.compile(r"-0\.99+|-9[9.]*|99[9.]*")
_SENTINEL = re.compile(r"-?99[9.]*|-[1-9]00+|-777+|-888+|-999\.\d+|-3276[78]")
_ADJACENT_CODE = re.compile(r"-?[789.]+")  # surveys put 98 or −8 beside 99 or −9

_MAX_CODE_COUNT = 4  # at one end of a column
_MAX_DESIGN_LEVELS = 5  # as few values, symmetric about 0, are an experiment's coded levels
_MIN_MAGNITUDE_RATIO = 1.5  # of an outlying code to the nearest other value
# The gap to an outlying code, over the distance from the median to the nearest other value.
# Prices have a long upper tail, in which a real 999 may be isolated.
_MIN_GAP_RATIOS = {-1: 1, 1: 3}
_SPIKE_NEIGHBOUR_COUNT = 4  # a repeated code's gap exceeds as many steps between other values
_PRICE_SAMPLE_SIZE = 10  # the nearest values: if most end in 9, they are prices


def get_missing_codes(settings: Settings) -> tuple[float | str, ...]:
    """Return the codes that `settings.missing` lists."""
    return settings.missing if isinstance(settings.missing, tuple) else ()


def mask_missing_codes(numbers: np.ndarray, missing: MissingCodes) -> np.ndarray:
    """Replace the numeric codes in `missing`, also as float32 stores them, by NaN."""
    if not (codes := [code for code in missing if not isinstance(code, str)]):
        return numbers
    is_code = np.isin(numbers, np.append(codes, np.array(codes, "f4")))
    return np.asfortranarray(np.where(is_code, np.nan, numbers))


def validate_no_codes(
    values: np.ndarray, names: list[str], settings: Settings, reference: np.ndarray | None = None
) -> None:
    """Reject likely codes unless `settings.missing` is "none". `reference` holds further rows."""
    if settings.missing == "none":
        return
    findings = []
    codes = set()
    for j, column in enumerate(values.T):
        for sign, extremum in ((-1, np.fmin), (1, np.fmax)):
            extreme = extremum.reduce(column, initial=0)
            if not (
                _matches_any(extreme, _NINES, _SENTINEL) or extreme < 0 and extreme.is_integer()
            ):
                continue
            sample = column if reference is None else np.append(reference[:, j], column)
            for code in _find_codes(sample[~np.isnan(sample)], sign):
                if count := (column == code).sum():
                    text = _format_code(code)
                    findings.append(
                        f"{names[j]!r} holds {text} in {count:,} of {len(column):,} rows"
                    )
                    codes.add(float(text))
    if findings:
        all_codes = (*get_missing_codes(settings), *sorted(codes))
        suggestion = [int(x) if isinstance(x, float) and x.is_integer() else x for x in all_codes]
        raise InputError(
            f"Column {', and '.join(findings)}. Such a number, apart from the rest of its "
            "column, often stands for a missing value."
            + ("" if reference is None else " Fit again to decide."),
            ("missing", suggestion if len(suggestion) > 1 else suggestion[0]),
            ("missing", "none"),
        )


def _find_codes(column: np.ndarray, sign: int) -> list[float]:
    """Find the likely codes at the low (`sign` −1) or the high (1) end of a column."""
    unique: tuple[np.ndarray, np.ndarray] = np.unique(column, return_counts=True)
    levels, counts = (array[::-sign] for array in unique)
    if len(levels) <= _MAX_DESIGN_LEVELS and levels[0] == -levels[-1]:
        return []
    is_nines = _matches_any(levels[0], _NINES)
    is_sentinel = _matches_any(levels[0], _SENTINEL)
    for code_count in range(min(_MAX_CODE_COUNT, len(levels) - 1), 0, -1):
        codes = levels[:code_count].tolist()
        other_levels = levels[code_count:]
        if not all(_matches_any(code, _ADJACENT_CODE, _SENTINEL) for code in codes[1:]):
            continue
        nearest = other_levels[0]
        gap = abs(codes[-1] - nearest)
        tail_length = abs(nearest - np.median(column[sign * column <= sign * nearest]))
        is_outlier = (
            abs(codes[-1]) > _MIN_MAGNITUDE_RATIO * sign * nearest
            and gap > _MIN_GAP_RATIOS[sign] * tail_length
        )
        is_spike = (
            counts[0] > 1
            and len(other_levels) > _SPIKE_NEIGHBOUR_COUNT
            and gap > abs(nearest - other_levels[_SPIKE_NEIGHBOUR_COUNT])
        )
        ends_in_nine = [_format_code(x).endswith("9") for x in other_levels[:_PRICE_SAMPLE_SIZE]]
        if is_sentinel and is_outlier or is_nines and is_spike and np.mean(ends_in_nine) <= 0.5:
            return codes
        are_only_negatives = codes[-1] < 0 <= nearest
        if are_only_negatives and (is_nines or is_spike or is_sentinel):
            return codes
    return []


def _matches_any(number: float, *patterns: re.Pattern) -> bool:
    return any(pattern.fullmatch(_format_code(number)) for pattern in patterns)


def _format_code(number: float) -> str:
    return f"{number:.0f}" if number.is_integer() else f"{number:.7g}"  # float32 has 7 digits
