"""The notebooks' parameters without `lsqrepro run`, which removes no cell."""

import re
import warnings
from pathlib import Path

import pandas as pd
import pytest
from nbformat.v4 import new_code_cell
from papermill import PapermillExecutionError
from papermill.cli import papermill

import lsqrepro
from cli.command_helpers import get_run_description
from helpers import QUICK, execute_cells
from lsqrepro.cli import notebooks
from lsqrepro.display.summaries import PAPER_ONLY_NOTICE
from lsqrepro.model import PooledResults
from lsqrepro.resources import NOTEBOOKS

pytestmark = pytest.mark.usefixtures("in_tmp_path")

OUTPUT_REFERENCE = r"(table|figure|picture|output|panel)s? (above|below)"
DATA_NOTEBOOKS = [
    pytest.param(notebook, id=path.stem)
    for path in notebooks.find_notebooks()
    if "data" in notebooks.get_parameter_names(notebook := notebooks.read_notebook(path))
]


def run_papermill(path, *assignments):
    """Call papermill's command in this process, and return the executed notebook."""
    arguments = [str(path), "out.ipynb", "--no-request-save-on-cell-execute", "--no-progress-bar"]
    for assignment in assignments:
        arguments += ["-p", *assignment.split("=", 1)]
    papermill.main(arguments, standalone_mode=False)
    return notebooks.read_notebook(Path("out.ipynb"))


def test_papermill_accepts_every_setting(user_workbook):
    names = pd.read_excel(user_workbook, engine="calamine").columns
    method_settings = [
        *("k=3", "seed=2", "threshold=0.5", "cluster_on=features", "standardize=True"),
        *("weighting=by-equation", "groups=2"),
    ]
    input_settings = [
        *(f"data={user_workbook}", "missing=-999", "sheet=1", "decimal=point", "related_by=none"),
        *(f"target={names[1]}", f"features={names[0]},{names[3]}"),
    ]
    notebook = run_papermill(NOTEBOOKS / "07_weights.ipynb", *method_settings, *input_settings)
    description = get_run_description(notebook)
    for assignment in method_settings:
        assert assignment.replace("=", " = ") in description
    assert f"`{names[1]}` on `{names[0]}` and `` {names[3]} ``" in description


def test_papermill_fails_on_misspelt_setting():
    with pytest.raises(PapermillExecutionError, match="Did you mean 'threshold'"):
        run_papermill(NOTEBOOKS / "07_weights.ipynb", "data=synthetic", "treshold=1")


def test_saved_notebook_keeps_other_settings_under_papermill(user_run):
    path = user_run.directory / "notebooks" / "07_weights.ipynb"
    original = get_run_description(notebooks.read_notebook(path))
    rerun = get_run_description(run_papermill(path, "k=2"))
    assert "299 rows of your table" in rerun
    assert rerun == original.replace("k = 3", "k = 2")


@pytest.mark.parametrize("notebook", DATA_NOTEBOOKS)
def test_notebook_is_true_with_other_settings(notebook, ccpp_table):
    parameters = notebooks.select_parameters(notebook, {"k": 3, **QUICK})
    if "k" not in parameters:  # it fits no clusters
        parameters["features"] = "AT,RH"
    namespace = {}
    text = ""
    # A reader may run the cell that reads the settings again, after all the others.
    for cell in [*notebook.cells, new_code_cell("settings = read_settings(globals())")]:
        with warnings.catch_warnings(action="error", category=UserWarning):
            _, output = execute_cells([cell], namespace, **parameters)
        text += output.replace("\\n", "\n")
        if "paper-only" in notebooks.get_tags(cell):
            assert not output, cell.source
            assert not re.search(OUTPUT_REFERENCE, cell.source), cell.source
        elif cell.cell_type == "markdown":
            assert not re.search(r"[Cc]luster 4\b", cell.source), cell.source
    assert ("k = 3" if "k" in parameters else "fewer features") in text
    assert sum(PAPER_ONLY_NOTICE[-20:] in line for line in text.splitlines()) == 1
    assert not re.findall(r".*\b(?:nan|inf|[Cc]luster 4)\b.*", text)


@pytest.mark.parametrize("notebook", DATA_NOTEBOOKS)
def test_notebook_runs_on_40_rows_and_one_feature(notebook):
    lsqrepro.load("synthetic")[["A", "Y"]][:40].to_csv("t.csv", sep=";", decimal=",")
    parameters = notebooks.select_parameters(notebook, QUICK | {"data": "t.csv", "tables": "."})
    namespace, _ = execute_cells(notebook.cells, **parameters)
    fit = next(value for value in namespace.values() if isinstance(value, PooledResults))
    assert fit.features == ["A"]
    if any("conclusions.csv" in cell.source for cell in notebook.cells):
        assert len(pd.read_csv("conclusions.csv")) > 3
