"""`lsqrepro run` with the project's notebooks."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

import lsqrepro
from cli.command_helpers import (
    call_main,
    get_outputs,
    get_run_description,
    read_results,
    read_run_notebooks,
)
from helpers import QUICK, execute_cells, load_notebook
from lsqrepro.cli import notebooks
from lsqrepro.cli.notebooks import get_tagged_cells
from lsqrepro.settings import INPUT_SETTINGS, METHOD_SETTINGS, SETTING_NAMES

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def test_run_writes_all_tables(paper_run):
    assert json.loads(call_main("fit", "--json")) == read_results(paper_run.directory)
    assert {path.stem for path in paper_run.directory.glob("tables/*")} == {
        *(f"table-{number}" for number in range(1, 7)),
        *("planes", "printed-values", "coefficients", "conclusions", "held-out"),
    }


def test_run_prints_status_counts(paper_run):
    statuses = pd.read_csv(paper_run.directory / "tables" / "conclusions.csv").verdict
    assert "21 reproduced, 1 misprint" in paper_run.stdout
    assert f"Assessed {len(statuses)} claims" in paper_run.stdout
    assert f"{sum(statuses == 'not supported')} not supported" in paper_run.stdout
    assert f"Results: {paper_run.directory}" in paper_run.stdout


def test_papermill_completes_every_notebook(paper_run):
    for number, notebook in read_run_notebooks(paper_run.directory).items():
        assert notebook.metadata.papermill.duration > 0, number
        assert {cell.metadata.papermill.status for cell in notebook.cells} == {"completed"}


def test_installed_run_writes_report_and_every_figure(paper_run):
    directory = paper_run.directory
    image_count = sum(
        "image/png" in output.get("data", {})
        for notebook in read_run_notebooks(directory).values()
        for output in get_outputs(notebook)
    )
    assert len(list(directory.glob("figures/[0-9][0-9]-*.png"))) == image_count
    assert "Combined Cycle Power Plant. UCI" in (directory / "report.md").read_text()
    assert (directory / "report.lua").is_file()


def test_run_reproduces_committed_outputs(paper_run):
    def get_texts(notebook):
        """Return the outputs without the images, which depend on the platform."""
        return [
            output.get("text")
            or {mime: v for mime, v in output.data.items() if mime != "image/png"}
            for output in get_outputs(notebook)
        ]

    executed = read_run_notebooks(paper_run.directory)
    for path in notebooks.find_notebooks():
        assert get_texts(executed[path.stem[:2]]) == get_texts(notebooks.read_notebook(path)), path


def test_every_setting_reaches_every_notebook(user_run):
    expected = user_run.settings
    assert set(expected) == set(SETTING_NAMES)
    assert read_results(user_run.directory)["settings"] == expected
    for number, notebook in read_run_notebooks(user_run.directory).items():
        values, _ = execute_cells(get_tagged_cells(notebook, "parameters"))
        description = get_run_description(notebook)
        # Notebook 05 fits no clusters.
        method_settings = [name for name in METHOD_SETTINGS if number != "05" or name in values]
        for name in [*INPUT_SETTINGS, *method_settings]:
            assert values[name] == expected[name], number
        for name in method_settings:
            assert f"{name} = {expected[name]}" in description, number
        assert " 299 rows" in description


def test_user_run_skips_notebooks_without_data(user_run):
    assert list(read_run_notebooks(user_run.directory)) == [
        "00",
        *(f"{n:02}" for n in range(5, 13)),
    ]
    assert "01, 02, 03, 04, 13" in user_run.stdout
    assert "not applicable" not in user_run.stdout
    published_values = read_results(user_run.directory)["claims"]
    assert {value["verdict"] for value in published_values} == {"not applicable"}


def test_user_run_does_not_mention_power_plant(user_run):
    for number, notebook in read_run_notebooks(user_run.directory).items():
        bundles = [output.get("data", {}) for output in get_outputs(notebook)]
        texts = [cell.source for cell in notebook.cells]
        texts += [bundle.get("text/plain", "") for bundle in bundles]
        pattern = r"power plant|CCPP|\bMW\b|\b(?:AT|AP|RH|PE)\b|9,?568|°C"
        assert "299 rows of your table" in get_run_description(notebook)
        assert not re.findall(pattern, "".join(texts)), number
        assert not any("<b>c" in bundle.get("text/html", "") for bundle in bundles)
        assert not any(output.get("name") == "stderr" for output in get_outputs(notebook)), number


def test_user_run_csv_files_hold_no_formula(user_run):
    paths = list(user_run.directory.rglob("*.csv"))
    assert len(paths) > 10
    for path in paths:
        cells = pd.read_csv(path, header=None, dtype=str).fillna("").to_numpy().flat
        assert not any(cell.startswith(("=", "+", "@")) for cell in cells), path


def test_user_run_names_original_file_and_no_temporary_path(user_run, user_workbook):
    """The snapshot has the original's filename, so each mention must have its directory too."""
    filename = user_workbook.name.split()[1]  # results.json escapes the non-ASCII rest
    in_original_directory = rf"{user_workbook.parent.name}[\\/]+my {re.escape(filename)}"
    for path in [user_run.directory / "results.json", *user_run.directory.glob("notebooks/*")]:
        text = path.read_text()
        path_count = len(re.findall(rf"[\\/]my {re.escape(filename)}", text))
        assert len(re.findall(in_original_directory, text)) == path_count > 0, path
        assert ".partial-" not in text, path
    assert ".partial-" not in user_run.stdout


def test_departure_removes_paper_only_cells(ccpp_table, no_kernels):
    call_main("run", "7", seed=2, out="out")
    assert get_tagged_cells(load_notebook("7"), "paper-only")
    assert not get_tagged_cells(read_run_notebooks("out")["07"], "paper-only")


def test_synthetic_data_selects_every_notebook(no_kernels):
    call_main("run", data="synthetic", out="out")
    assert len(read_run_notebooks("out")) == len(notebooks.find_notebooks())


def test_results_json_is_computed_from_snapshot(no_kernels, monkeypatch):
    table = lsqrepro.load("synthetic")
    table[:300].to_csv("mine.csv", index=False)
    copyfile = shutil.copyfile

    def copy_then_modify(original, snapshot):
        copyfile(original, snapshot)
        table[:150].to_csv("mine.csv", index=False)
        return snapshot

    monkeypatch.setattr(shutil, "copyfile", copy_then_modify)
    call_main("run", "7", data="mine.csv", out="out")
    assert read_results("out")["rows"] == 300
    assert len(lsqrepro.load("mine.csv")) == 150


def test_default_k_is_not_injected(no_kernels):
    lsqrepro.load("synthetic")[["A", "B", "Y"]][:15].to_csv("few.csv", index=False)
    call_main("run", "3", "6", data="few.csv", out="out")
    saved = read_run_notebooks("out")
    lesson, _ = execute_cells(get_tagged_cells(saved["03"], "parameters"))
    clusters, _ = execute_cells(
        saved["06"].cells, **notebooks.select_parameters(saved["06"], QUICK)
    )
    assert clusters["result"].k == read_results("out")["settings"]["k"] < 4
    assert lesson["k"] == 4


def test_earlier_run_is_kept(no_kernels):
    call_main("run", "7", "8", data="synthetic", out="d")
    assert "d-earlier-001" in call_main("run", "--from", "d", out="d")
    assert "d-earlier-002" in call_main("run", "7", data="synthetic", k=3, out="d")
    assert sorted(path.name for path in Path().iterdir()) == ["d", "d-earlier-001", "d-earlier-002"]
    assert list(read_run_notebooks("d-earlier-002")) == ["07", "08"]
    assert list(read_run_notebooks("d")) == ["07"]


def test_table_too_small_for_cluster_models_uses_pooled_fit(no_kernels):
    table = lsqrepro.load("synthetic")[:9]
    table.to_csv("few.csv", index=False)
    call_main("run", "05", data="few.csv", out="a")
    reference = LinearRegression().fit(table.drop(columns="Y"), table.Y)
    execute_cells(read_run_notebooks("a")["05"].cells, tables=".")
    results = read_results("a")
    saved = pd.read_csv("coefficients.csv").coefficient
    for coefficients in (saved, results["pooled"], *results["cluster_planes"]):
        np.testing.assert_allclose(coefficients, [reference.intercept_, *reference.coef_])
