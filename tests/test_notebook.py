"""read_settings(): which of a notebook's variables are settings, and which are misspellings."""

from operator import attrgetter

import numpy as np
import pytest
from nbformat.v4 import new_code_cell

from helpers import execute_cells
from lsqrepro import InputError
from lsqrepro.cli import notebooks
from lsqrepro.notebook import COUNT_PARAMETERS, FailedFit, read_settings
from lsqrepro.settings import SETTING_NAMES

PARAMETERS = "k = None\nthreshold = None\nseeds = 100\nbootstraps = 200\ntables = None"
SETUP = "from lsqrepro.notebook import read_settings"


def make_namespace(*sources):
    return execute_cells(map(new_code_cell, sources), {"np": np})[0]


@pytest.mark.parametrize("after_setup", [False, True])
@pytest.mark.parametrize(
    ("source", "setting"),
    [
        ("K = 3", "k"),
        ("import math\nK = 3", "k"),
        ("treshold = 1", "threshold"),
        ("Seed = 2", "seed"),
        ("standardise = True", "standardize"),
        ("featurs = ['A', 'B']", "features"),
        ("bootsraps = 10", "bootstraps"),
    ],
)
def test_misspelt_setting_raises_on_every_call(source, setting, after_setup):
    namespace = make_namespace(PARAMETERS, *([SETUP, source] if after_setup else [source, SETUP]))
    names = list(namespace)
    for _ in range(2):
        with pytest.raises(InputError, match=f"Did you mean '{setting}'"):
            read_settings(namespace)
    assert list(namespace) == names


@pytest.mark.parametrize("source", ["group = 2", "feature = 'A'", "bootstrap = 1000", "sed = 2"])
def test_similar_name_raises_only_among_parameters(source):
    with pytest.raises(InputError, match="Did you mean"):
        read_settings(make_namespace(PARAMETERS, source, SETUP))
    assert read_settings(make_namespace(PARAMETERS, SETUP, source))["k"] is None


@pytest.mark.parametrize(
    "source",
    [
        "speed = 3.5",
        "K = np.eye(2); Data = np.ones(3)",
        "weights = [0.5, 0.5]; dataset = 'iris'",
        "thresholds = [0.1, 0.2]",
        "controls = [np.ones(2)]",
    ],
)
def test_user_variables_are_ignored_and_kept(source):
    namespace = make_namespace(PARAMETERS, SETUP, f"k = 3; {source}")
    names = list(namespace)
    assert read_settings(namespace) == {"k": 3, "threshold": None}
    assert list(namespace) == names


@pytest.mark.parametrize("value", [0, 2.5, "many"])
def test_invalid_count_raises(value):
    with pytest.raises(InputError, match="bootstraps must be a whole number"):
        read_settings(make_namespace(PARAMETERS, SETUP, f"bootstraps = {value!r}"))


@pytest.mark.parametrize("path", notebooks.find_notebooks(), ids=lambda path: path.stem)
def test_integer_parameters_are_settings_or_counts(path):
    notebook = notebooks.read_notebook(path)
    cells = [cell for cell in notebook.cells if "parameters" in notebooks.get_tags(cell)]
    defaults, _ = execute_cells(cells)
    del defaults["__builtins__"]
    assert notebooks.get_parameter_names(notebook) == list(defaults)
    integer_names = {name for name, value in defaults.items() if type(value) is int}
    assert integer_names <= {*SETTING_NAMES, *COUNT_PARAMETERS}


@pytest.mark.parametrize("use", [attrgetter("pooled"), len, list, float, np.mean, "{:.2f}".format])
def test_failed_fit_raises_on_any_use(use):
    with pytest.raises(InputError, match="The fit failed"):
        use(FailedFit())
