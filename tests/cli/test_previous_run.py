"""`lsqrepro run --from`, on new runs and on the stored runs of every release."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import lsqrepro
from cli.command_helpers import STORED_RUNS, call_main, read_results, read_run_notebooks
from lsqrepro.cli import execution
from lsqrepro.cli.main import main

pytestmark = pytest.mark.usefixtures("in_tmp_path", "no_kernels")


def assert_same_numbers(old, new):
    assert old["versions"].keys() <= new["versions"].keys()
    explicit = {name: value for name, value in old["settings"].items() if value is not None}
    assert explicit.items() <= new["settings"].items()
    for key in old.keys() - {"settings", "given", "versions", "notes", "departures"}:
        if np.asarray(old[key]).dtype.kind == "f":
            np.testing.assert_allclose(new[key], old[key], rtol=1e-9, err_msg=key)
        else:
            assert new[key] == old[key], key


def test_stored_runs_cover_every_release():
    paths = STORED_RUNS.glob("*/results.json")
    versions = {read_results(path.parent)["versions"]["lsqrepro"] for path in paths}
    assert versions >= {"0.1.0", "0.2.0", "0.3.0"}


@pytest.mark.parametrize("name", ["format-1", "version-0.3"])
def test_stored_run_is_repeated_into_same_directory(name):
    stored = STORED_RUNS / name
    shutil.copytree(stored, "old")
    assert "changed" not in call_main("run", "--from", "old", out="old")
    old = read_results("old-earlier-001")
    new = read_results("old")
    assert old == read_results(stored)
    assert list(read_run_notebooks("old")) == list(read_run_notebooks(stored))
    assert_same_numbers(old, new)
    assert new["notes"] == old["notes"]
    assert new["departures"] == old["departures"]
    assert Path("old/rows.csv").read_bytes() == (stored / "rows.csv").read_bytes()


@pytest.mark.parametrize("name", ["smaller-k", "further-seed", "no-clusters"])
def test_stored_run_with_fallback_clustering_is_repeated(name):
    """Where k = 4 failed, version 0.2 tried a smaller k, then further seeds, then no clusters."""
    shutil.copy(STORED_RUNS / name / "table.csv", ".")
    assert "changed" not in call_main("run", "5", "--from", STORED_RUNS / name, out="a")
    call_main("run", "--from", "a", out="b")
    assert_same_numbers(read_results(STORED_RUNS / name), read_results("a"))
    assert read_results("b") == read_results("a")


def test_stored_relative_path_is_absolute_in_kernels(monkeypatch):
    injected = {}
    monkeypatch.setattr(
        execution, "execute_notebooks", lambda _, parameters, *__: injected.update(parameters)
    )
    shutil.copy(STORED_RUNS / "smaller-k" / "table.csv", ".")
    call_main("run", "7", "--from", STORED_RUNS / "smaller-k")
    assert Path(injected["07_weights"]["data"]).is_absolute()


def test_repeat_pins_columns_and_detects_changed_values(monkeypatch):
    table = lsqrepro.load("synthetic")[:300]
    table.insert(1, "twice A", 2 * table.A)  # collinear, so it is dropped from the middle
    path = Path("mine.csv").resolve()
    table.to_csv(path, index=False)
    call_main("run", "0", data="mine.csv", k=2, standardize=True, out="a")
    first = read_results("a")
    assert first["dropped_features"] == ["twice A"]
    Path("other").mkdir()
    monkeypatch.chdir("other")

    table.assign(later=table.B**2).to_csv(path, index=False)
    assert "changed" not in call_main("run", "--from", "../a")
    repeated = read_results("runs/001")
    for key in first.keys() - {"settings", "given", "notes"}:
        assert repeated[key] == first[key], key
    assert list(read_run_notebooks("runs/001")) == ["00"]

    assert "B on A, C" in call_main("run", "--from", "../a", target="B")
    assert "Y on A, C:" in call_main("run", "--from", "../a", features=["A", "C"])
    assert "Y on A, B, C, D:" in call_main("run", "--from", "../a", data="synthetic")

    table[1:].to_csv(path, index=False)
    assert "The data have changed" in call_main("run", "--from", "../a")
    table.drop(columns="Y").to_csv(path, index=False)
    assert main(["run", "--from", "../a"]) == 2


def test_repeat_with_categorical_feature_detects_new_level():
    table = lsqrepro.load("synthetic")[:300]
    table.insert(0, "site", ["north", "south", "west"] * 100)
    table.to_csv("mine.csv", index=False)
    call_main("run", "7", data="mine.csv", features=["A", "site"], out="a")
    assert read_results("a")["features"] == ["A", "site_south", "site_west"]
    assert "changed" not in call_main("run", "--from", "a", out="b")
    assert read_results("b") == read_results("a")

    table.assign(later=table.B**2).to_csv("wider.csv", index=False)
    assert "Y on A, site_south" in call_main("run", "--from", "a", data="wider.csv")
    table.loc[:20, "site"] = "up"
    table.to_csv("mine.csv", index=False)
    assert "The data have changed" in call_main("run", "--from", "a")
