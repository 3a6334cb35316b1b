"""`python reproduce.py refresh [NOTEBOOK ...]`: rewrite the committed outputs and Fig. 1."""

import sys
from collections.abc import Sequence

import lsqrepro
from lsqrepro import display
from lsqrepro.cli import execution, hide_rfc3987_syntax, notebooks
from lsqrepro.errors import InputError, RunError
from lsqrepro.resources import ROOT


def refresh_outputs(names: Sequence[str]) -> None:
    """Execute the notebooks with these numbers or names, and store their outputs in place."""
    paths = notebooks.find_notebooks(names)
    executed = {path.stem: notebooks.read_without_outputs(path) for path in paths}
    execution.execute_notebooks(executed, {})
    for path in paths:
        notebook = notebooks.read_notebook(path)
        # Copy only the outputs: papermill's metadata hold timestamps, which differ between runs.
        for cell, new_cell in zip(notebook.cells, executed[path.stem].cells, strict=True):
            if cell.cell_type == "code":
                cell.update(outputs=new_cell.outputs, execution_count=new_cell.execution_count)
        path.write_bytes(notebooks.serialize_notebook(notebook))


if __name__ == "__main__":
    hide_rfc3987_syntax()
    try:
        refresh_outputs(sys.argv[1:])
        (ROOT / "docs" / "figure-1.png").write_bytes(display.plot_figure_1(lsqrepro.fit()).render())
    except (InputError, RunError) as error:
        sys.exit(str(error))
