"""`lsqrepro handout`: write the notebooks for students, or as source notebooks for nbgrader."""

import ast
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell

from lsqrepro.cli import notebooks
from lsqrepro.cli.notebooks import Notebook, get_tags, strip_links

_INSTRUCTIONS = (
    "**How the checks work.** Where an exercise asks for a function, complete it and run "
    "its cell. Then run the `check`, which calls it on other data and says *correct* or "
    "what is wrong. So the function must work from its arguments alone, and `return` its "
    "result unrounded. Experiment inside `run_experiment`, where your variables cannot "
    "overwrite the notebook's."
)
_EXPERIMENT_STUB = "def run_experiment():\n    ...  # print what you find\n\n\nrun_experiment()"
# nbgrader's cell types "Autograded answer", "Autograder tests" and "Manually graded answer".
_NBGRADER_METADATA: dict[str, dict[str, Any]] = {
    "function": {"solution": True, "grade": False, "locked": False},
    "check": {"solution": False, "grade": True, "locked": True, "points": 1},
    "text": {"solution": True, "grade": True, "locked": False, "points": 1},
}


def write_handouts(
    paths: Sequence[Path], out: Path, nbgrader: bool = False
) -> tuple[list[str], list[str]]:
    """Write a handout of each notebook. No existing file is overwritten.

    Parameters
    ----------
    paths : sequence of Path
        The notebooks. Links to any other file become plain text.
    out : Path
        The output directory.
    nbgrader : bool, default=False
        Write source notebooks for nbgrader, which include the marked solutions.

    Returns
    -------
    written, skipped : list of str
        The file names that were written, and those that existed already.
    """
    out.mkdir(parents=True, exist_ok=True)
    names = [path.name for path in paths]
    skipped = [name for name in names if (out / name).exists()]
    pending = [path for path in paths if path.name not in skipped]
    for path in pending:
        handout = make_handout(notebooks.read_without_outputs(path), names, nbgrader)
        temporary = out / f".{path.name}.partial"  # an interrupted write leaves no notebook
        try:
            temporary.write_bytes(notebooks.serialize_notebook(handout))
            temporary.rename(out / path.name)
        finally:
            temporary.unlink(missing_ok=True)
    return [path.name for path in pending], skipped


def make_handout(
    notebook: Notebook, link_targets: Collection[str], nbgrader: bool = False
) -> Notebook:
    """Remove the findings and solutions, and insert answer cells after each exercise."""
    if any("answer" in get_tags(cell) for cell in notebook.cells):
        return notebook  # the assignment's worksheet, which has its answer cells and points
    original_cells = notebook.cells
    notebook.cells = []
    exercises = [cell for cell in original_cells if "exercise" in get_tags(cell)]
    solutions = [cell for cell in original_cells if get_tags(cell) & {"solution", "check"}]
    for cell in original_cells:
        if cell in exercises[:1]:
            notebook.cells.append(new_markdown_cell(_INSTRUCTIONS, id="how-checks-work"))
        is_markdown = cell.cell_type == "markdown"
        is_finding = "finding" in get_tags(cell) or (is_markdown and "paper-only" in get_tags(cell))
        if is_finding or cell in solutions:
            continue
        cell.source = strip_links(cell.source, link_targets) if is_markdown else cell.source
        notebook.cells.append(cell)
        if cell in exercises:
            notebook.cells += _make_answer_cells(cell.source.split("**")[1], solutions, nbgrader)
    return notebook


def _make_answer_cells(number: str, solutions: Sequence[Any], nbgrader: bool) -> list[NotebookNode]:
    """Make the cells of one exercise: a function and its check if it has them, then text."""

    def make_cell(role: str, source: str) -> NotebookNode:
        cell_id = f"answer-{number.replace('.', '-')}-{role}"
        metadata: dict[str, Any] = {"tags": ["check" if role == "check" else "answer"]}
        if nbgrader and role in _NBGRADER_METADATA:
            identity = {"schema_version": 3, "grade_id": cell_id}
            metadata["nbgrader"] = identity | _NBGRADER_METADATA[role]
        new_cell = new_markdown_cell if role == "text" else new_code_cell
        return new_cell(source, id=cell_id, metadata=metadata)

    # nbgrader replaces the whole of a Markdown solution with its own prompt.
    (model_answer,) = (cell.source for cell in solutions if cell.source.startswith(f"**{number}**"))
    text_cell = make_cell("text", model_answer if nbgrader else f"*Your answer to {number}:*")
    code = "\n".join(cell.source for cell in solutions if cell.cell_type == "code")
    call = re.search(rf'check\("{number}", (\w+)', code)
    if not call:
        return [text_cell]
    return [
        make_cell("function", _format_function(call[1], code, nbgrader)),
        make_cell("check", f"{call[0]}, raise_on_failure=True)" if nbgrader else f"{call[0]})"),
        make_cell("experiment", _EXPERIMENT_STUB),
        text_cell,
    ]


def _format_function(name: str, code: str, nbgrader: bool) -> str:
    """Format a function of `code` as a stub, or with its body between nbgrader's delimiters."""
    functions = (node for node in ast.parse(code).body if isinstance(node, ast.FunctionDef))
    function = next(node for node in functions if node.name == name)
    body = code.split("\n")[function.body[0].lineno - 1 : function.end_lineno]
    solution = ["    ### BEGIN SOLUTION", *body, "    ### END SOLUTION"]
    signature = f"def {name}({ast.unparse(function.args)}):"
    return "\n".join([signature, *(solution if nbgrader else ["    ...  # your code"])])
