"""The names in docs/api.md are stable, so that users' saved notebooks keep executing."""

import ast
import inspect
import pkgutil
import re

import pytest

from helpers import TESTS, execute_cells
from lsqrepro.cli import notebooks
from lsqrepro.resources import NOTEBOOKS, ROOT

API_ROWS = re.findall(r"^\| `(lsqrepro[\w.]*)` \|(.*)", (ROOT / "docs/api.md").read_text(), re.M)
PUBLIC_NAMES = {
    f"{module}.{name}" for module, names in API_ROWS for name in re.findall(r"`(\w+)`", names)
}
STORED = TESTS / "stored" / "version-0.4"


def find_used_names(path):
    """Return the qualified names of the objects from lsqrepro that a notebook uses."""
    cells = notebooks.read_notebook(path).cells
    nodes = [n for c in cells if c.cell_type == "code" for n in ast.walk(ast.parse(c.source))]
    imported = {"lsqrepro": "lsqrepro"}
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.module.startswith("lsqrepro"):
            imported |= {a.asname or a.name: f"{node.module}.{a.name}" for a in node.names}
    modules = {
        alias for alias, name in imported.items() if inspect.ismodule(pkgutil.resolve_name(name))
    }
    attributes = {
        f"{imported[node.value.id]}.{node.attr}"
        for node in nodes
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) in modules
    }
    return attributes | {name for alias, name in imported.items() if alias not in modules}


def test_notebooks_use_only_public_names():
    paths = [*NOTEBOOKS.glob("*.ipynb"), *NOTEBOOKS.glob("assignment/*.ipynb")]
    used_names = set().union(*map(find_used_names, paths))
    assert "lsqrepro.fit" in used_names
    assert used_names - PUBLIC_NAMES == set()


def test_public_functions_exist_and_document_their_parameters():
    objects = {name: pkgutil.resolve_name(name) for name in PUBLIC_NAMES}
    undocumented = {
        name
        for name, function in objects.items()
        if inspect.isfunction(function) and inspect.signature(function).parameters
        if "Parameters\n---" not in inspect.getdoc(function)
    }
    assert undocumented == set()


def test_stored_notebook_executes_with_its_stored_results():
    cells = notebooks.read_notebook(STORED / "executed.ipynb").cells
    _, stdout = execute_cells(cells)
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    stored_text = " ".join(o.get("text") or o.data.get("text/plain", "") for o in outputs)
    stored_numbers = set(re.findall(r"\d\.\d{4,}", stored_text))
    assert len(stored_numbers) > 20
    assert stored_numbers <= set(re.findall(r"\d\.\d{4,}", stdout))


def test_stored_handout_executes_unanswered(synthetic_result):
    cells = notebooks.read_notebook(STORED / "handout.ipynb").cells
    namespace, stdout = execute_cells(cells, data="synthetic")
    assert namespace["result"].pooled == pytest.approx(synthetic_result.pooled)
    assert "not answered yet" in stdout
