"""Argument parsing, exit codes, and the commands that start no kernel."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from nbformat.v4 import new_code_cell

from cli.command_helpers import call_main
from helpers import execute_cells
from lsqrepro.cli.main import format_flag, main
from lsqrepro.resources import ROOT

pytestmark = pytest.mark.usefixtures("in_tmp_path")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run --treshold 1", "Did you mean '--threshold'"),
        ("fit --cluster_on=all", "Did you mean '--cluster-on'"),
        ("handout --out class --k 3", "Choose from: --nbgrader, --out, --help."),
        ("run --k 1", "k must be"),
        ("run --timeout 0", "timeout must be"),
        ("run 99", "no notebook '99'"),
        ("run assignment", "no notebook 'assignment'"),
        ("run --data nothing.csv", "There is no file"),
        ("run --from nowhere", "Cannot read a run"),
        ("run --data synthetic --target Z", "no column 'Z'"),
        ("run --data synthetic --out .", "contains the working directory"),
        ("sweep --data synthetic --k 2 99", "k must be"),
        ("sweep --data synthetic --target Z --k 2 3", "no column 'Z'"),
        ("sweep --data synthetic --target Y2 Z", "No point could be fitted"),
        ("book nowhere --out site", "not a run "),
        ("handout 99 --out class", "no notebook '99'"),
    ],
)
def test_invalid_arguments_exit_with_2_and_write_nothing(arguments, message, capsys):
    assert main(arguments.split()) == 2
    assert message in capsys.readouterr().err
    assert set(Path().rglob("*")) <= {Path("runs")}


def test_error_suggests_settings_as_flags(user_workbook, capsys):
    assert main(["fit", "--data", str(user_workbook)]) == 2
    assert "--missing -999" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("cluster_on", ..., "--cluster-on …"),
        ("features", ("a b", "c"), '--features "a b" c'),
        ("missing", "none", "--missing none"),
    ],
)
def test_format_flag(name, value, expected):
    assert format_flag(name, value) == expected


def test_fit_prints_tables_and_departures():
    stdout = call_main("fit", data="synthetic", k=3, groups=2)
    assert re.findall(r"^As Table (\d)", stdout, re.MULTILINE) == list("123456")
    assert "synthetic" in stdout
    assert "other data; k = 3; groups = 2" in stdout
    assert "not applicable" not in stdout


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["1", "kmeans"], ["01_least_squares_line", "03_kmeans"]),
        (["assignment"], ["worksheet"]),
        (["assignment", "3"], ["03_kmeans", "worksheet"]),
    ],
)
def test_handout_selects_notebooks(names, expected):
    assert f"Wrote {len(expected)} notebook" in call_main("handout", *names, out="class")
    assert sorted(path.stem for path in Path("class").iterdir()) == expected


def test_handout_marks_solutions_only_with_nbgrader():
    call_main("handout", "3", out="plain")
    call_main("handout", "3", nbgrader=True, out="source")
    assert "BEGIN SOLUTION" in Path("source/03_kmeans.ipynb").read_text()
    assert "BEGIN SOLUTION" not in Path("plain/03_kmeans.ipynb").read_text()


def test_help_does_not_import_numpy():
    command = [sys.executable, "-X", "importtime", "-m", "lsqrepro", "--help"]
    process = subprocess.run(command, capture_output=True, text=True)
    assert "sweep" in process.stdout
    assert "argparse" in process.stderr
    assert "numpy" not in process.stderr


def test_only_the_command_hides_rfc3987_syntax():
    script = """
import sys
from lsqrepro.cli import execution, main, notebooks
main.main(["fit", "--k", "0"])
print("rfc3987_syntax" in sys.modules)
main.main()
print(sys.modules["rfc3987_syntax"])
"""
    process = subprocess.run([sys.executable, "-c", script, "fit", "--k", "0"], capture_output=True)
    assert process.stdout.split() == [b"False", b"None"]


def test_manual_python_example_runs():
    manual = (ROOT / "docs" / "usage.md").read_text()
    source = re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1]
    namespace, _ = execute_cells([new_code_cell(source)])
    assert namespace["low"] < namespace["value"] < namespace["high"]
