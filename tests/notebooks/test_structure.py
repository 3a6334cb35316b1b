"""Test what nbval cannot see: unexecuted cells, parameters, links, tags and terms."""

import ast
import re
from dataclasses import fields

import pytest

from lsqrepro.book.links import make_anchor
from lsqrepro.cli import notebooks
from lsqrepro.cli.notebooks import get_tags
from lsqrepro.resources import ROOT
from lsqrepro.settings import METHOD_SETTINGS, PAPER_K, SETTING_NAMES, Settings

NOTEBOOKS = {path.name: notebooks.read_notebook(path) for path in notebooks.find_notebooks()}
parametrize_notebook = pytest.mark.parametrize("name", NOTEBOOKS)


def get_cells(name, cell_type):
    return [cell for cell in NOTEBOOKS[name].cells if cell.cell_type == cell_type]


def get_prose(name):
    return "\n".join(cell.source for cell in get_cells(name, "markdown"))


def get_headings(name):
    return re.findall(r"^#+ (.+)", get_prose(name), flags=re.MULTILINE)


def get_parameters(name):
    (cell,) = [cell for cell in get_cells(name, "code") if "parameters" in get_tags(cell)]
    assignments = ast.parse(cell.source).body
    return {node.targets[0].id: ast.literal_eval(node.value) for node in assignments}


@parametrize_notebook
def test_only_sliders_are_skipped(name):
    for cell in get_cells(name, "code"):
        tags = get_tags(cell)
        skip_tags = {tag for tag in tags if tag.startswith(("nbval", "skip", "raises"))}
        assert skip_tags == ({"skip-execution", "nbval-skip"} if "slider" in tags else set())


@parametrize_notebook
def test_cells_were_executed_in_order_without_warnings(name):
    cells = [cell for cell in get_cells(name, "code") if "slider" not in get_tags(cell)]
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    for output in (output for cell in cells for output in cell.outputs):
        assert output.output_type != "error"
        assert output.get("name") != "stderr"


@parametrize_notebook
def test_parameters_match_default_settings(name):
    parameters = get_parameters(name)
    defaults = {field.name: field.default for field in fields(Settings)}
    if "data" in parameters:
        expected_absent = METHOD_SETTINGS if name.startswith("05") else ()  # it does not cluster
        assert set(SETTING_NAMES) - set(parameters) == set(expected_absent)
    else:
        defaults["k"] = PAPER_K  # simulated data have enough rows
    assert parameters == {key: defaults.get(key, value) for key, value in parameters.items()}


def test_links_point_to_existing_headings():
    pages = [path.read_text() for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]]
    text = "\n".join([*map(get_prose, NOTEBOOKS), *pages])
    links = re.findall(r"\]\((?:[./\w]*/)?(\w+\.ipynb)(?:#([^)]+))?\)", text)
    assert len(links) > 40
    broken_links = [
        f"{name}#{fragment}"
        for name, fragment in links
        if fragment not in ["", *map(make_anchor, get_headings(name))]
    ]
    assert broken_links == []


def test_overview_indexes_every_equation_table_and_figure():
    items = [*(f"Eq. {n}" for n in range(1, 16)), *(f"Table {n}" for n in range(1, 7)), "Fig. 1"]
    prose = get_prose("00_overview.ipynb")
    index = " ".join(re.findall(r"^\|([^|]+)\|.*\.ipynb#", prose, flags=re.MULTILINE))
    assert [item for item in items if not re.search(rf"{item}\b", index)] == []


@parametrize_notebook
def test_paper_only_prose_is_labelled_quotation(name):
    for cell in get_cells(name, "markdown"):
        if "paper-only" in get_tags(cell):
            lines = [line for line in cell.source.splitlines() if line and line[0] != "#"]
            assert lines[0].startswith("> **The paper's run** (")
            assert all(line.startswith(">") for line in lines)


@parametrize_notebook
def test_computed_sentences_have_no_branches(name):
    """A computed sentence reports numbers, and must not select an explanation."""
    for cell in get_cells(name, "code"):
        if "sentence" in get_tags(cell):
            nodes = ast.walk(ast.parse(cell.source))
            assert not any(isinstance(node, ast.If | ast.IfExp) for node in nodes), cell.source


@pytest.mark.parametrize("name", [name for name in NOTEBOOKS if "01" < name < "10"])
def test_summary_section_is_tagged_as_finding(name):
    cells = NOTEBOOKS[name].cells
    first_lines = [cell.source.partition("\n")[0] for cell in cells]
    section = cells[first_lines.index("## What we found") : first_lines.index("## Exercises")]
    assert all(get_tags(cell) & {"finding", "paper-only"} for cell in section)
