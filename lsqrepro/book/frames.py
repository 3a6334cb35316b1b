"""Static sliders: a frame for each slider position is rendered when the book is built."""

import io
import json
import math
import sys
from collections.abc import Mapping
from html import escape
from itertools import product
from pathlib import Path
from typing import Any

from IPython.display import Markdown
from PIL import Image
lazy from nbformat.v4 import new_code_cell, new_notebook

from lsqrepro.errors import InputError
from lsqrepro.resources import NOTEBOOKS
from lsqrepro.settings import SETTING_NAMES
from lsqrepro.teach.sliders import Sliders, format_slider_value
lazy from lsqrepro.book.pages import read_parameters
lazy from lsqrepro.cli.execution import execute_notebooks
lazy from lsqrepro.cli.notebooks import (
    Notebook,
    get_tagged_cells,
    get_tags,
    read_notebook,
    select_parameters,
)
lazy from lsqrepro.model import fit

MAX_FRAMES = 121
# `lsqrepro run` rewrites or removes these cells, so they may differ from the installed ones.
_REWRITTEN_TAGS = {"parameters", "injected-parameters", "paper-only"}


def render_sliders(
    notebooks: Mapping[str, Notebook], data_sha256: str | None, site: Path
) -> dict[str, str]:
    """Write the frames into `site`, and return the Markdown for each notebook's slider cell.

    The kernels execute the installed notebooks. Of `notebooks`, which may come from someone
    else's run directory, only the values of the parameters are used.
    """
    markdown = {}
    renderers = {}
    parameters = {}
    for name in filter(lambda name: _get_slider_code(notebooks[name]), notebooks):
        try:
            renderer = _make_renderer(name, notebooks[name], site)
            # papermill injects names as code, so only the installed notebook's are passed.
            parameters[name] = select_parameters(renderer, read_parameters(notebooks[name]))
            if "data" in parameters[name]:
                parameters[name]["data"] = _locate_data(parameters[name], data_sha256)
            renderers[name] = renderer
        except InputError as error:
            print(f"{name} has no sliders: {error.cause}.", file=sys.stderr)
            markdown[name] = f"*The sliders that belong here could not be drawn: {error.cause}.*"
    execute_notebooks(renderers, parameters)
    return markdown | {
        name: renderer.cells[-1].outputs[-1].data["text/markdown"]
        for name, renderer in renderers.items()
    }


def _get_slider_code(notebook: Notebook) -> list[str]:
    """Return the source of each code cell up to and including the slider's, if there is one."""
    cells = [
        c for c in notebook.cells if c.cell_type == "code" and not get_tags(c) & _REWRITTEN_TAGS
    ]
    end = next((i + 1 for i, cell in enumerate(cells) if "slider" in get_tags(cell)), 0)
    return [cell.source for cell in cells[:end]]


def _make_renderer(name: str, notebook: Notebook, site: Path) -> Notebook:
    """Make a notebook that executes the installed `name` up to its slider, then `write_frames`."""
    installed = read_notebook(NOTEBOOKS / name) if (NOTEBOOKS / name).exists() else new_notebook()
    if _get_slider_code(installed) != _get_slider_code(notebook):
        raise InputError("the notebook was edited, or run by another version of lsqrepro")
    *setup, slider = _get_slider_code(installed)
    call = f"write_frames(\n{slider}\n, {str(site)!r}, {name[:2]!r}, {MAX_FRAMES})"
    # In one cell, the notebook's own figures are not rendered.
    code = "\n".join([*setup, f"from {__name__} import write_frames", call])
    cells = [*get_tagged_cells(installed, "parameters"), new_code_cell(code)]
    return new_notebook(cells=cells, metadata=installed.metadata)


def _locate_data(parameters: Mapping[str, Any], expected_sha256: str | None) -> str:
    """Check that the run's table is unchanged, and name it for a kernel in another directory."""
    try:
        result = fit(**{name: parameters[name] for name in parameters.keys() & SETTING_NAMES})
    except InputError:  # whose message may contain a path
        raise InputError("the table could not be read when the book was built") from None
    if expected_sha256 not in (None, result.data.sha256):
        raise InputError("the table has changed since the run")
    path = Path(parameters["data"])
    return str(path.resolve() if path.is_file() else parameters["data"])


def write_frames(sliders: Sliders, site: str, prefix: str, max_frames: int) -> Markdown:
    """Write about `max_frames` images into `site`, and return the element that displays them."""
    max_positions = round(max_frames ** (1 / len(sliders.controls)))
    controls = []
    grid = []
    for name, (values, initial) in sliders.controls.items():
        stride = math.ceil((len(values) - 1) / (max_positions - 1)) or 1
        positions = sorted({*values[::stride], initial})
        labels = [format_slider_value(value) for value in positions]
        controls.append({"name": name, "labels": labels, "initial": positions.index(initial)})
        grid.append(positions)

    Path(site, "_frames").mkdir(exist_ok=True)
    frames = []
    for index, values in enumerate(product(*grid)):
        png, caption = sliders.render_frame(values)
        file = f"_frames/{prefix}-{index}.webp" if png else None
        if file:  # the same pixels in under a third of the bytes
            Image.open(io.BytesIO(png)).save(Path(site, file), lossless=True, method=1)
        frames.append({"file": file, "caption": caption})
    data = escape(json.dumps({"controls": controls, "frames": frames}))
    return Markdown(f'<div class="sliders mathjax_ignore" data-sliders="{data}"></div>')
