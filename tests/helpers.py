"""Constants and functions that several test modules share."""

import ast
import io
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path

import pytest

from lsqrepro import InputError, datasets
from lsqrepro.cli import notebooks
from lsqrepro.notebook import COUNT_PARAMETERS

TESTS = Path(__file__).resolve().parent
# Parameters that shorten a notebook's experiments.
QUICK = dict.fromkeys(COUNT_PARAMETERS, 4) | {"max_rows": 600, "repeats": 1}
# Column names that are markup in LaTeX, HTML, a spreadsheet and Markdown.
SPECIAL_NAMES = ["面积 $a$", "_b|<b>c</b>", '=1+"d"', "`价格`"]


def require_resource(resource, reason):
    """Return `resource` if it is truthy. Otherwise skip the test, or fail it in CI."""
    if not resource:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
    return resource


@cache
def get_ccpp_error():
    """Return the reason why the CCPP data are unavailable, or None."""
    try:
        datasets.locate_ccpp()
    except InputError as error:
        return str(error).partition(". ")[0]
    return None


def load_notebook(number):
    """Read the committed notebook with this number or name."""
    (path,) = notebooks.find_notebooks([number])
    return notebooks.read_notebook(path)


def execute_cells(cells, namespace=None, **parameters):
    """Execute code cells in this process, and return their namespace and their text output.

    As in a kernel, a cell's last expression is displayed, but no figure is rendered.
    `parameters` are injected after the parameters cell, as papermill does.
    """
    namespace = {} if namespace is None else namespace
    with redirect_stdout(io.StringIO()) as stdout:
        for cell in cells:
            tags = notebooks.get_tags(cell)
            if cell.cell_type != "code" or "skip-execution" in tags:
                continue
            statements = ast.parse(cell.source).body
            exec(compile(ast.Module(statements[:-1], []), "<cell>", "exec"), namespace)
            exec(compile(ast.Interactive(statements[-1:]), "<cell>", "single"), namespace)
            if "parameters" in tags:
                namespace |= parameters
    return namespace, stdout.getvalue()


def run_command(*command, cwd, **variables):
    """Return the stdout of a command that must succeed. It sees only installed packages."""
    # As in an activated environment, since nbgrader calls alembic by name.
    search_path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    environment = os.environ | {"PYTHONPATH": "", "PATH": search_path} | variables
    process = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return process.stdout


def install_package(requirement, directory):
    """Install into a new environment that reuses this one's libraries. Return its command."""
    prefix = directory / "environment"
    venv.create(prefix, symlinks=sys.platform != "win32")
    paths = sysconfig.get_paths("venv", {"base": prefix, "platbase": prefix})
    Path(paths["purelib"], "libraries.pth").write_text(sysconfig.get_path("purelib"))
    python = shutil.which("python", path=paths["scripts"])
    options = ["--ignore-installed", "--no-deps", "--no-index", "--no-build-isolation"]
    run_command(python, "-m", "pip", "install", *options, requirement, cwd=directory)
    script = "import lsqrepro; print(lsqrepro.__file__)"
    assert Path(run_command(python, "-c", script, cwd=directory).strip()).is_relative_to(prefix)
    return shutil.which("lsqrepro", path=paths["scripts"])
