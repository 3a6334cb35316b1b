"""Convert a notebook into a page of the book."""

import ast
import re
from collections.abc import Mapping
from pathlib import PureWindowsPath
from typing import Any

from nbformat.v4 import new_markdown_cell, new_notebook

from lsqrepro import display
from lsqrepro.book.links import LinkResolver
from lsqrepro.cli.notebooks import Notebook, get_tagged_cells, get_tags
from lsqrepro.display.summaries import PAPER_ONLY_NOTICE
from lsqrepro.errors import InputError

# The label of a collapsed code cell, by its tag.
_COLLAPSED = {"parameters": "settings", "setup": "set-up", "solution": "code", "check": "check"}
# Earlier releases had no `jupyter-only` tag for these sentences.
_JUPYTER_TEXT = r"(?m)^Next: .*|(In JupyterLab, |Change one and run the notebook)[^.]*\."
# A cell that is one call of a display function. Earlier releases called them as `show.name`.
_DISPLAY_CALL = re.compile(rf"(show\.\w+|{'|'.join(display.__all__)})\(.*(\n[ )].*)*")


def is_paper_run(notebooks: Mapping[str, Notebook]) -> bool:
    """Test that all notebooks use the paper's data, and that `run` kept the paper-only cells."""
    return all(
        read_parameters(notebook).get("data", "ccpp") == "ccpp" for notebook in notebooks.values()
    ) and any(get_tagged_cells(notebook, "paper-only") for notebook in notebooks.values())


def convert_notebook(
    notebook: Notebook, resolver: LinkResolver, sliders: str, is_run: bool
) -> Notebook:
    """Return the notebook for myst-nb, with the Markdown `sliders` in place of the slider cell."""
    cells: list[Any] = []
    is_in_solution = False  # if so, the last of `cells` closes that solution's <details>
    parameters = read_parameters(notebook)
    # The table's path, as text and as a literal, becomes its name. Windows has both separators.
    data_path = parameters.get("data", "")
    replacements = dict.fromkeys(
        [data_path, repr(data_path)[1:-1]], PureWindowsPath(data_path).name
    )
    if not get_tagged_cells(notebook, "paper-only"):
        replacements[PAPER_ONLY_NOTICE] = ""
    for cell in notebook.cells:
        if get_tags(cell) & {"injected-parameters", "jupyter-only"}:
            continue
        if is_run and "parameters" in get_tags(cell):
            lines = [
                f"{n} = {value!r}" for n, value in parameters.items() if value not in (None, "")
            ]
            cell.source = _replace_all("\n".join(lines), replacements)
        for output in cell.get("outputs", []):
            _rewrite_output(output, resolver, replacements)
        if cell.cell_type != "code":
            cell.source = resolver.resolve_links(re.sub(_JUPYTER_TEXT, "", cell.source))
        elif "slider" in get_tags(cell):
            cell = new_markdown_cell(sliders)
        else:
            _set_myst_metadata(cell, is_in_solution)
        number = re.match(r"\*\*([\d.]+)\*\*", cell.source)
        if number and "exercise" in get_tags(cell):
            label = f'<strong class="numbered">Exercise {number[1]}</strong>'
            cell.source = label + cell.source[number.end() :]
        if number and "solution" in get_tags(cell):
            summary = f'<details><summary class="numbered">Solution {number[1]}</summary>\n\n'
            cell.source = summary + cell.source[number.end() :].lstrip()
            cells += [cell, new_markdown_cell("</details>")]
            is_in_solution = True
        elif is_in_solution and get_tags(cell) & {"solution", "check"}:
            cells.insert(-1, cell)
        else:
            cells.append(cell)
    return new_notebook(cells=cells, metadata=notebook.metadata)


def _set_myst_metadata(cell: Any, is_in_solution: bool) -> None:
    """Translate the tags of a code cell into myst-nb's tags and options."""
    tags = get_tags(cell)
    options: dict[str, Any] = {}
    for tag in () if is_in_solution else tags & _COLLAPSED.keys():
        tags.add("hide-cell")
        options = {f"code_prompt_{v}": f"{v.title()} {_COLLAPSED[tag]}" for v in ("show", "hide")}
    if "sentence" in tags or _DISPLAY_CALL.fullmatch(cell.source):
        tags.add("remove-input")
    for output in cell.outputs:
        if "alt" in (image := output.get("metadata", {}).get("image/png", {})):
            options["image"] = {"alt": image["alt"]}
    cell.metadata = {"tags": sorted(tags), "mystnb": options}


def _rewrite_output(output: Any, resolver: LinkResolver, replacements: Mapping[str, str]) -> None:
    """Apply `replacements` to the text of `output`, and reduce a traceback to its message."""
    bundle = output.get("data", output)
    for mime_type in [key for key in bundle if key.startswith("text")]:
        bundle[mime_type] = _replace_all(bundle[mime_type], replacements)
    if "text/markdown" in bundle:
        bundle["text/markdown"] = resolver.resolve_links(bundle["text/markdown"])
    if "traceback" in output:
        output.traceback = [_replace_all(f"{output.ename}: {output.evalue}", replacements)]


def read_parameters(notebook: Notebook) -> dict[str, Any]:
    """Parse the notebook's defaults and injected parameters, without executing them."""
    tags = {"parameters", "injected-parameters"}
    source = "\n".join(cell.source for cell in notebook.cells if get_tags(cell) & tags)
    try:
        return {
            ast.unparse(statement.targets[0]): ast.literal_eval(statement.value)
            for statement in ast.parse(source).body
            if isinstance(statement, ast.Assign)
        }
    except SyntaxError, ValueError:
        raise InputError("A notebook's settings must be literals, such as k = 3.") from None


def _replace_all(text: str, replacements: Mapping[str, str]) -> str:
    """Replace each key of `replacements` in `text` by its value."""
    for old, new in replacements.items():
        text = text.replace(old, new)
    return text
