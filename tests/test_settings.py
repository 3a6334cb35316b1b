"""Validation of the settings, from typed values and from text."""

import re

import numpy as np
import pytest

from lsqrepro import InputError, fit
from lsqrepro.resources import ROOT
from lsqrepro.settings import SETTING_NAMES, Settings


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"treshold": 1}, "Did you mean 'threshold'"),
        ({"k": 1}, "k must be a whole number from 2 to 50"),
        ({"k": 51}, "k must"),
        ({"k": 2.5}, "k must"),
        ({"missing": []}, "missing must"),
        ({"encoding": "base64"}, "encoding must"),
        ({"seed": True}, "seed must"),
        ({"seed": -1}, "seed must"),
        ({"threshold": "nan"}, "threshold must"),
        ({"threshold": -0.1}, "threshold must"),
        ({"groups": 5}, "at most k = 4"),
        ({"standardize": "maybe"}, "true or false"),
        ({"weighting": "equal"}, "'computed' or"),
        ({"features": []}, "one or more names"),
        ({"target": "YY"}, "Did you mean 'Y'"),
        ({"target": "A", "features": ["a", "B"]}, "named twice"),
        ({"data": "ccpp"}, "not both"),
    ],
)
def test_invalid_setting_raises(values, message):
    with pytest.raises(InputError, match=message):
        fit("synthetic", **values)


def test_text_and_typed_values_are_equal():
    typed = Settings(k=np.int64(3), threshold=0.5, standardize=False, features=("1",), target="2")
    assert typed == Settings(k="3", threshold="0.5", standardize="false", features=1, target=2)
    assert Settings.from_dict(typed.to_dict()) == typed


def test_manual_lists_every_setting():
    manual = (ROOT / "docs" / "usage.md").read_text()
    assert set(SETTING_NAMES) <= set(re.findall(r"^\| `(\w+)`", manual, flags=re.MULTILINE))


@pytest.mark.parametrize(
    ("text", "decimal", "expected"),
    [
        ("(-999, -9)", None, (-999, -9)),
        ("(-999,)", None, (-999,)),
        ("[-999]", None, (-999,)),
        ("(97,98)", None, (97, 98)),
        ("['no data', -9]", None, ("no data", -9)),
        ("-999,-9", None, (-999, -9)),
        ("97,98,99", None, (97, 98, 99)),
        ("-9 −8", None, (-9, -8)),
        ("-99.9,9", None, (-99.9, 9)),
        ("-99,9", "point", (-99, 9)),
        ("-99,9", "comma", (-99.9,)),
        ("-99,9, -9,99", "comma", (-99.9, -9.99)),
        ("(null)", None, ("(null)",)),
        ("[NA]", None, ("[NA]",)),
        ("None", None, "none"),
    ],
)
def test_missing_is_parsed_from_text(text, decimal, expected):
    settings = Settings(missing=text, decimal=decimal)
    assert settings.missing == expected
    assert Settings.from_dict(settings.to_dict()) == settings


def test_missing_with_ambiguous_comma_raises():
    with pytest.raises(InputError, match="may have a decimal comma"):
        Settings(missing="-99,9")
