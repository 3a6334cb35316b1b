"""pytest hooks that must also apply to notebooks/, which tests/conftest.py does not cover."""

import json
import os
import sys
from pathlib import Path

import pytest

lazy from helpers import get_ccpp_error, require_resource

# jsonschema imports this optional parser, which no test needs, for a second in each worker.
sys.modules.setdefault("rfc3987_syntax", None)


def pytest_configure(config):
    if ccpp_path := os.environ.get("LSQREPRO_CCPP"):  # tests and kernels change directory
        os.environ["LSQREPRO_CCPP"] = str(Path(ccpp_path).expanduser().absolute())
    if config.getoption("numprocesses"):  # each worker has one core
        os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Send tests that share a kernel or a run to one worker, so that no other waits for it."""
    for item in items:
        runs = {"paper_run", "user_run"}.intersection(getattr(item, "fixturenames", ()))
        if item.path.suffix == ".ipynb":
            item.add_marker(pytest.mark.xdist_group(item.path.stem))
        elif runs and not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(min(runs)))


def pytest_runtest_setup(item):
    if item.path.suffix == ".ipynb":
        cells = json.loads(item.path.read_bytes())["cells"]
        if any('data = "ccpp"' in "".join(cell["source"]) for cell in cells):
            require_resource(not get_ccpp_error(), get_ccpp_error())
