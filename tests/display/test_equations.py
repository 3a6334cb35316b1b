import re

import numpy as np
import pytest

from lsqrepro import fit
from lsqrepro.display import display_equation, display_planes
from lsqrepro.display.equations import format_coefficients


@pytest.mark.parametrize("offset", [0, 1.7e9, 1.7e12])
@pytest.mark.parametrize(("scale", "y_scale"), [(1, 1), (1e12, 1e-6), (1e-9, 1e12)])
def test_displayed_coefficients_reproduce_the_rmse(
    offset, scale, y_scale, make_scaled_frame, displayed_markdown
):
    result = fit(make_scaled_frame(offset, scale, y_scale), standardize=True)
    display_planes({"y": result.pooled}, "", fit=result)
    text = re.sub(r"\\times 10\^\{(.*?)\}", r"e\1", displayed_markdown[0].partition("=")[2])
    intercept, *slopes = map(float, re.findall(r"(?<= )[+-]?\d[\d.e-]*", text))
    rmse = np.sqrt(np.mean((result.y - intercept - result.X @ slopes) ** 2))
    assert rmse == pytest.approx(result.pooled_error, rel=1e-4)


def test_format_coefficients_rounding_noise_is_zero(make_scaled_frame):
    plane = np.array([-4.88e-16, 0.5, 4.88e-16])
    intercept, _, slope = format_coefficients(plane, fit(make_scaled_frame()))
    assert intercept == slope == "+0.0000000"


def test_display_equation_appends_the_published_coefficients(paper_result, displayed_markdown):
    display_equation(paper_result, 12)
    computed, published = displayed_markdown
    assert "(reconstructed)" in computed
    assert r"+0.0620829\,x_{3}" in computed
    assert r"\cdots \pm 0.233916\,x_{2}" in published
    assert r"-0.062083\,x_{3}" in published


def test_display_equation_omits_incomparable_published_values(paper_result, displayed_markdown):
    result = paper_result.refit(k=3)
    for number in (12, 13, 14, 15):
        display_equation(result, number)
    assert re.findall(r"Eq. (\d+) \(printed", "".join(displayed_markdown)) == ["12", "15"]
