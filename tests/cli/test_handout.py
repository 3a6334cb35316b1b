"""Handouts for students, and source notebooks for nbgrader."""

import dis
import errno
import inspect
import re
from importlib.util import find_spec
from pathlib import Path

import nbformat
import pytest
lazy from nbgrader.preprocessors import CheckCellMetadata, ClearSolutions

from helpers import execute_cells, require_resource
from lsqrepro.cli import notebooks
from lsqrepro.cli.handout import make_handout, write_handouts
from lsqrepro.cli.notebooks import get_tags
from lsqrepro.teach.exercises import check

LESSONS = notebooks.find_notebooks()[1:]
each_lesson = pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)


def read_cells(path):
    return notebooks.read_notebook(path).cells


def select_cells(cells, *tags):
    return [cell for cell in cells if get_tags(cell) & set(tags)]


def compile_cells(cells):
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    return compile(code, "<cells>", "exec")


def get_assigned_names(cells):
    """Return the global variables that `cells` assign."""
    instructions = dis.get_instructions(compile_cells(cells))
    return {i.argval for i in instructions if i.opname in ("STORE_NAME", "STORE_GLOBAL")} - {"_"}


def get_loaded_names(code):
    """Return the global variables that a code object reads, in its functions too."""
    instructions = dis.get_instructions(code)
    names = {i.argval for i in instructions if i.opname in ("LOAD_NAME", "LOAD_GLOBAL")}
    return names.union(*map(get_loaded_names, filter(inspect.iscode, code.co_consts)))


@pytest.fixture(scope="module")
def handout_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("handouts")
    write_handouts(notebooks.find_notebooks(), directory)
    return directory


@each_lesson
def test_solutions_and_answers_overwrite_no_notebook_variable(path, handout_directory):
    cells = read_cells(path)
    body_names = get_assigned_names(cell for cell in cells if "solution" not in get_tags(cell))
    answers = select_cells(read_cells(handout_directory / path.name), "answer")
    assert not body_names & get_assigned_names(select_cells(cells, "solution"))
    assert not body_names & get_assigned_names(answers)
    assert all(cell.source.startswith("def ") for cell in answers if cell.cell_type == "code")


@each_lesson
def test_handout_has_no_solutions_findings_or_outputs(path, handout_directory):
    original_cells = read_cells(path)
    handout = notebooks.read_notebook(handout_directory / path.name)
    nbformat.validate(handout)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in handout.cells)
    hidden = select_cells(original_cells, "solution", "check", "finding")
    hidden += [c for c in select_cells(original_cells, "paper-only") if c.cell_type == "markdown"]
    removed_ids = {cell.id for cell in original_cells} - {cell.id for cell in handout.cells}
    assert removed_ids == {cell.id for cell in hidden}
    text = "\n".join(c.source if c.cell_type == "markdown" else "code" for c in handout.cells)
    assert not re.search(r"^(#+) .*\n+(?!\1#)#", text, re.MULTILINE), "a section is empty"
    assert "What we found" not in text
    assert "**The paper's run** (" not in text


@each_lesson
def test_answer_cells_follow_each_exercise(path, handout_directory):
    cells = read_cells(handout_directory / path.name)
    exercises = select_cells(cells, "exercise")
    assert "How the checks work" in cells[cells.index(exercises[0]) - 1].source
    for exercise in exercises:
        index = cells.index(exercise) + 1
        expected = [("markdown", ["answer"])]
        if signature := re.search(r"rite `(\w+\(.*?\))`", exercise.source):
            assert cells[index].source == f"def {signature[1]}:\n    ...  # your code"
            expected = [("code", ["answer"]), ("code", ["check"]), ("code", ["answer"]), *expected]
        *inserted, following = cells[index : index + len(expected) + 1]
        assert [(c.cell_type, c.metadata) for c in inserted] == [
            (cell_type, {"tags": tags}) for cell_type, tags in expected
        ]
        assert not get_tags(following) & {"answer", "check"}


@each_lesson
def test_checks_report_unanswered_exercises(path, handout_directory):
    cells = select_cells(read_cells(handout_directory / path.name), "answer", "check")
    _, stdout = execute_cells(cells, {"check": check})
    assert stdout.count("not answered yet") == len(select_cells(read_cells(path), "check")) > 0


@each_lesson
def test_handout_reads_no_variable_of_a_removed_cell(path, handout_directory):
    cells = read_cells(handout_directory / path.name)
    removed_names = get_assigned_names(read_cells(path)) - get_assigned_names(cells)
    assert not removed_names & get_loaded_names(compile_cells(cells))


@each_lesson
def test_nbgrader_tests_pass_the_source_and_fail_the_release(path):
    require_resource(find_spec("nbgrader"), "the grading extra is not installed")
    source = make_handout(notebooks.read_without_outputs(path), [], nbgrader=True)
    nbformat.validate(source)
    CheckCellMetadata().preprocess(source, {})
    checks = select_cells(source.cells, "check")
    points = [cell.metadata.get("nbgrader", {}).get("points", 0) for cell in source.cells]
    assert sum(points) == len(checks) + len(select_cells(source.cells, "exercise"))
    namespace, _ = execute_cells(select_cells(source.cells, "parameters", "setup"))
    _, stdout = execute_cells(select_cells(source.cells, "answer", "check"), namespace)
    assert stdout.count(": correct.") == len(checks) > 0

    release, _ = ClearSolutions().preprocess(source, {})
    answers = select_cells(release.cells, "answer")
    assert {cell.source for cell in answers if cell.cell_type == "markdown"} == {"YOUR ANSWER HERE"}
    assert not any("return" in cell.source for cell in answers)
    execute_cells(answers, namespace)
    for cell in checks:
        with pytest.raises(AssertionError, match="not answered yet"):
            execute_cells([cell], namespace)


def test_links_lead_only_to_notebooks_in_the_handout(tmp_path):
    write_handouts(notebooks.find_notebooks(["0", "3", "4"]), tmp_path)
    text = "\n".join(cell.source for path in tmp_path.iterdir() for cell in read_cells(path))
    targets = set(re.findall(r"\]\((?!https?:|#)([^)#]+)", text))
    assert targets == {"00_overview.ipynb", "03_kmeans.ipynb", "04_classifier.ipynb"}
    assert "Next: 05 The " in text


def test_existing_file_is_skipped_and_still_linked(tmp_path):
    (tmp_path / "04_classifier.ipynb").write_text("a student's work")
    written, skipped = write_handouts(notebooks.find_notebooks(["3", "4"]), tmp_path)
    assert written == ["03_kmeans.ipynb"]
    assert skipped == ["04_classifier.ipynb"]
    assert (tmp_path / "04_classifier.ipynb").read_text() == "a student's work"
    assert "(04_classifier.ipynb)" in read_cells(tmp_path / "03_kmeans.ipynb")[-1].source


def test_full_disk_leaves_no_partial_file(tmp_path, monkeypatch):
    def write_truncated(path, content):
        path.write_text(content[:100].decode())
        assert not list(tmp_path.glob("*.ipynb"))  # in case the process is killed here
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", write_truncated)
    with pytest.raises(OSError, match="No space"):
        write_handouts(notebooks.find_notebooks(["3"]), tmp_path)
    assert not list(tmp_path.iterdir())
