"""Refreshing the committed outputs."""

from nbformat import v4

from cli.command_helpers import make_notebook
from lsqrepro.cli import notebooks
from lsqrepro.cli.refresh import refresh_outputs


def test_refresh_changes_only_outputs(tmp_path, monkeypatch):
    path = tmp_path / "00_tiny.ipynb"
    notebook = make_notebook("print(k)")
    path.write_bytes(notebooks.serialize_notebook(notebook))
    monkeypatch.setattr(notebooks, "find_notebooks", lambda names: [path])
    refresh_outputs(["00"])
    notebook.cells[0].execution_count = 1
    notebook.cells[1].update(execution_count=2, outputs=[v4.new_output("stream", text="4\n")])
    assert path.read_bytes() == notebooks.serialize_notebook(notebook)
