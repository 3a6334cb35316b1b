"""Fixtures that the tests of the commands share."""

import pytest

from lsqrepro.cli import execution, results


@pytest.fixture
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def no_figure_1(monkeypatch):
    monkeypatch.setattr(results, "write_figure_1", lambda *_: None)


@pytest.fixture
def no_kernels(monkeypatch, no_figure_1):
    """Make `lsqrepro run` save its notebooks unexecuted."""
    monkeypatch.setattr(execution, "execute_notebooks", lambda *arguments: arguments[-1]())
