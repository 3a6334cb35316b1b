"""Find, read and serialize notebooks, and set their parameters."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

lazy import nbformat

from lsqrepro.errors import InputError
from lsqrepro.resources import NOTEBOOKS
from lsqrepro.settings import SETTING_NAMES

Notebook = Any  # nbformat's NotebookNode, which is untyped
_ASSIGNMENT = re.compile(r"^(\w+) = (.+?)(?=  #|$)", re.MULTILINE)  # in a parameters cell
_FILE_LINK = re.compile(r"\[([^\[\]]*)\]\(([\w./-]+\.[a-z]+)(?:#[^)]*)?\)")


def find_notebooks(names: Sequence[str] = (), directory: Path = NOTEBOOKS) -> list[Path]:
    """Return the sorted paths of the notebooks with these numbers or names; by default, all."""
    paths = sorted(directory.glob("[0-9][0-9]_*.ipynb"))
    if not names or "all" in names:
        return paths
    paths_by_alias = {
        alias: path
        for path in paths
        for alias in (path.stem, path.stem[:2], str(int(path.stem[:2])), path.stem[3:])
    }
    for name in names:
        if Path(name).stem not in paths_by_alias:
            choices = ", ".join(path.stem for path in paths)
            raise InputError(f"There is no notebook {name!r}. Choose from: {choices}.")
    return sorted({paths_by_alias[Path(name).stem] for name in names})


def read_notebook(path: Path) -> Notebook:
    return nbformat.read(path, as_version=4)


def serialize_notebook(notebook: Notebook) -> bytes:
    return (nbformat.writes(notebook) + "\n").encode()


def get_tags(cell: Any) -> set[str]:
    return set(cell.metadata.get("tags", []))


def get_tagged_cells(notebook: Notebook, tag: str) -> list[Any]:
    return [cell for cell in notebook.cells if tag in get_tags(cell)]


def read_without_outputs(path: Path) -> Notebook:
    notebook = read_notebook(path)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.update(outputs=[], execution_count=None)
    return notebook


def strip_links(text: str, available_files: Collection[str] = ()) -> str:
    """Replace each Markdown link to a file by its text, unless it is in `available_files`."""
    return _FILE_LINK.sub(lambda link: link[0] if link[2] in available_files else link[1], text)


def get_parameter_names(notebook: Notebook) -> list[str]:
    (cell,) = get_tagged_cells(notebook, "parameters")
    return [name for name, _ in _ASSIGNMENT.findall(cell.source)]


def select_parameters(notebook: Notebook, values: Mapping[str, Any]) -> dict[str, Any]:
    """Return the `values` that `notebook` declares. None is omitted, to keep the default."""
    names = get_parameter_names(notebook)
    return {name: values[name] for name in names if values.get(name) is not None}


def record_parameters(notebook: Notebook, values: Mapping[str, Any]) -> None:
    """Rewrite papermill's record of the parameters, and make the settings the defaults.

    A later papermill call replaces the injected cell, so only defaults survive it.
    """
    values = select_parameters(notebook, values)
    lines = {name: f"{name} = {value!r}" for name, value in values.items()}
    setting_lines = {name: line for name, line in lines.items() if name in SETTING_NAMES}
    (cell,) = get_tagged_cells(notebook, "parameters")
    cell.source = _ASSIGNMENT.sub(lambda match: setting_lines.get(match[1], match[0]), cell.source)
    for injected_cell in get_tagged_cells(notebook, "injected-parameters"):
        injected_cell.source = "\n".join(["# Parameters", *lines.values()])
        notebook.metadata.papermill.parameters = values
