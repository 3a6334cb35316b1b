import numpy as np
import pytest

from lsqrepro.display.formatting import format_interval, format_number, select_number_format


def test_select_number_format_distinguishes_close_values():
    spec = select_number_format([1.9681, 1.9684], 2)
    assert format(1.9681, spec) != format(1.9684, spec)


def test_select_number_format_ignores_a_range_of_rounding_noise():
    assert select_number_format([2, 2 + 1e-12], 3) == select_number_format([2], 3)


@pytest.mark.parametrize(
    ("value", "scale", "expected"),
    [(-4.88e-16, 1, "0.000"), (3e-7, 1e9, "0.000"), (4.88e-16, 1e-15, "4.88e−16")],
)
def test_format_number_rounding_noise_is_relative_to_scale(value, scale, expected):
    assert format_number(value, scale=scale) == expected


def test_format_interval_rounding_noise_is_zero():
    assert format_interval(-1e-16, 4.88e-16, scale=1) == "0.000 to 0.000"


def test_format_interval_without_upper_bound():
    assert format_interval(3.838, np.inf) == "3.838 upwards"
