"""Fixtures: the reference data, and the builds and runs that tests share."""

import importlib
import inspect
import io
import pkgutil
import shutil
import sys
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pytest
from filelock import FileLock

import lsqrepro
from helpers import (
    QUICK,
    SPECIAL_NAMES,
    get_ccpp_error,
    install_package,
    require_resource,
    run_command,
)
from lsqrepro import datasets
from lsqrepro.cli import notebooks
from lsqrepro.cli.main import main
from lsqrepro.resources import NOTEBOOKS, ROOT

SHARED_DATA = ROOT.parent / "shared" / "data"
USER_SETTINGS = {
    "target": SPECIAL_NAMES[-1],
    "features": SPECIAL_NAMES[:-1],
    "sheet": "1",
    "decimal": "point",
    "encoding": "utf-8",
    "missing": [-999.0, -1.0],
    "related_by": "order",
    "k": 3,
    "seed": 2,
    "threshold": 0.25,
    "cluster_on": "features",
    "standardize": True,
    "weighting": "by-equation",
    "groups": 2,
}


class CompletedRun(NamedTuple):
    """A finished `lsqrepro run`. Its directory is shared, so copy a file before changing it."""

    directory: Path
    stdout: str
    settings: dict


def load_run(directory, settings):
    return CompletedRun(directory / "out", (directory / "stdout.txt").read_text(), settings)


@pytest.fixture(scope="session", autouse=True)
def resolve_imports():
    """Resolve every import first. One that resolved during a test would keep its monkeypatch."""
    for module_info in pkgutil.walk_packages(lsqrepro.__path__, "lsqrepro."):
        if module_info.name != "lsqrepro.__main__":
            with suppress(ImportError):  # of an extra that is not installed
                inspect.getmembers(importlib.import_module(module_info.name))


@pytest.fixture(scope="session")
def ccpp_table():
    require_resource(not get_ccpp_error(), get_ccpp_error())
    return lsqrepro.load()


@pytest.fixture(scope="session")
def paper_result(ccpp_table):
    return lsqrepro.fit(ccpp_table)


@pytest.fixture(scope="session")
def synthetic_result():
    return lsqrepro.fit("synthetic")


@pytest.fixture(scope="session")
def shared_data():
    require_resource(SHARED_DATA.is_dir(), "the reference tables are not in ../shared/data")
    return SHARED_DATA


@pytest.fixture(scope="session")
def create_once(tmp_path_factory, worker_id):
    """create_once(name, populate) returns a directory that one worker has populated for all."""
    worker_root = tmp_path_factory.getbasetemp()
    session_root = worker_root if worker_id == "master" else worker_root.parent

    def get_directory(name, populate):
        directory = session_root / name
        marker = session_root / f"{name}.done"
        with FileLock(session_root / f"{name}.lock"):
            if not marker.exists():
                assert not directory.exists(), f"{name} has failed in an earlier test"
                directory.mkdir()
                populate(directory)
                marker.touch()
        return directory

    return get_directory


@pytest.fixture(scope="session")
def user_workbook(create_once):
    """A workbook of 300 rows, with a missing-value code and names that need escaping."""
    filename = "my {table} 表.xlsx"

    def write_workbook(directory):
        table = lsqrepro.load("synthetic").drop(columns="D")[:300].set_axis(SPECIAL_NAMES, axis=1)
        table.iloc[7, 0] = -999
        with pd.ExcelWriter(directory / filename) as writer:
            table.to_excel(writer, index=False)
            writer.sheets["Sheet1"]["C1"].data_type = "s"  # text, though it starts with =

    return create_once("user-workbook", write_workbook) / filename


@pytest.fixture(scope="session")
def source_copy(create_once):
    """A copy of the checkout, with a file where a user would put the data."""

    def copy_checkout(directory):
        ignored = shutil.ignore_patterns(".git", ".venv", "runs", ".*_cache", "__pycache__")
        shutil.copytree(ROOT, directory, ignore=ignored, dirs_exist_ok=True)
        (directory / "data" / "ccpp.csv").write_text("not to be shipped")

    return create_once("source", copy_checkout)


@pytest.fixture(scope="session")
def wheel(create_once, source_copy):
    def build_wheel(directory):
        command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", directory]
        run_command(*command, cwd=source_copy)

    return next(create_once("wheel", build_wheel).glob("*.whl"))


@pytest.fixture(scope="session")
def paper_run(create_once, ccpp_table, wheel):
    """Every notebook, on the paper's data and settings, run by a copy installed from a wheel."""

    def run_installed(directory):
        shutil.copyfile(datasets.locate_ccpp(), directory / "copy.csv")
        command = [install_package(wheel, directory), "run", "--out", "out"]
        stdout = run_command(*command, cwd=directory, LSQREPRO_CCPP="copy.csv")
        (directory / "stdout.txt").write_text(stdout)

    return load_run(create_once("paper-run", run_installed), {})


@pytest.fixture(scope="session")
def user_run(create_once, user_workbook):
    """The notebooks that use a table, on `user_workbook`, with every setting changed.

    Their experiments are shortened, which the command has no option for.
    """
    settings = {"data": str(user_workbook), **USER_SETTINGS}
    arguments = ["run"]
    for name, value in settings.items():
        values = [] if value is True else value if isinstance(value, list) else [value]
        arguments += ["--" + name.replace("_", "-"), *map(str, values)]
    select_parameters = notebooks.select_parameters

    def select_quick_parameters(notebook, values):
        return select_parameters(notebook, QUICK | values)

    def run_in_process(directory):
        inputs = {path: path.read_bytes() for path in [user_workbook, *NOTEBOOKS.glob("*.ipynb")]}
        with pytest.MonkeyPatch.context() as patch, redirect_stdout(io.StringIO()) as stdout:
            patch.setattr(notebooks, "select_parameters", select_quick_parameters)
            assert main([*arguments, "--out", str(directory / "out")]) == 0
        assert inputs == {path: path.read_bytes() for path in inputs}
        (directory / "stdout.txt").write_text(stdout.getvalue())

    return load_run(create_once("user-run", run_in_process), settings)
