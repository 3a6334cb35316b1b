"""Imports point one way, so each part can be read without those that come after it."""

import ast
import subprocess
import sys

import pytest

from lsqrepro.resources import ROOT

# A part may import itself, and those on earlier lines.
LAYERS = [
    {"errors", "resources"},
    {"settings", "numerics"},
    {"paper", "datasets", "notebook"},
    {"io", "custom_steps"},
    {"model"},
    {"estimators"},
    {"evaluation"},
    {"display", "__init__"},
    {"teach"},
    {"cli", "book"},
    {"__main__"},
]
RANK = {part: rank for rank, parts in enumerate(LAYERS) for part in parts}
# The command builds the book, and the book reads notebooks and runs as the commands do.
MUTUAL_IMPORTS = {"cli", "book"}


def iter_imported_parts(path):
    """Yield the part of lsqrepro that each import in the file refers to."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), f"a relative import in {path.name}"
            prefix = [node.module] if isinstance(node, ast.ImportFrom) else []
            for alias in node.names:
                package, _, module = ".".join([*prefix, alias.name]).partition(".")
                part = module.partition(".")[0]
                if package == "lsqrepro":
                    yield part if part in RANK else "__init__"


@pytest.mark.parametrize("part", sorted(RANK.keys() - {"__init__"}))
def test_part_imports_only_lower_layers(part):
    package = ROOT / "lsqrepro"
    paths = [*package.glob(f"{part}.py"), *package.glob(f"{part}/**/*.py")]
    assert paths
    for path in paths:
        for imported in set(iter_imported_parts(path)) - {part}:
            assert RANK[imported] < RANK[part] or {part, imported} == MUTUAL_IMPORTS, path.name


def test_every_part_has_a_layer():
    package = ROOT / "lsqrepro"
    parts = {path.relative_to(package).parts[0] for path in package.rglob("*.py")}
    assert {part.removesuffix(".py") for part in parts} == RANK.keys()


@pytest.mark.parametrize(
    ("call", "unused_modules"),
    [
        ("line([1, 2], [3, 5])", {"pandas", "lsqrepro.model"}),
        ("fit('synthetic')", {"lsqrepro.cli", "chardet", "sklearn", "statsmodels", "matplotlib"}),
    ],
)
def test_call_imports_only_required_modules(call, unused_modules):
    script = f"import sys, lsqrepro; lsqrepro.{call}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not unused_modules & set(loaded)
