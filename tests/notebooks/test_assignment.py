"""The teacher's notebook, the students' worksheet, and grading with nbgrader."""

import csv
import hashlib
import re
import shutil
import sys
import unicodedata
from importlib.util import find_spec

import nbformat
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import yaml
from scipy import stats

from helpers import execute_cells, require_resource, run_command
from lsqrepro import InputError, ols
from lsqrepro.cli import notebooks
from lsqrepro.cli.main import main
from lsqrepro.evaluation.baselines import cluster_by_regression
from lsqrepro.resources import NOTEBOOKS

pytestmark = pytest.mark.xdist_group("assignment")

TEACHER = NOTEBOOKS / "assignment" / "teacher.ipynb"
WORKSHEET = TEACHER.with_stem("worksheet")
SECRET = 'a "secret" of 秘密 \\ words'
STUDENTS = ["王伟", "Zoë O'Neil, Jr.", "王伟", "=1+1", "007", "../Con"]


def write_tables(out, students, secret=SECRET):
    """Execute the teacher's notebook in this process, without solving the worksheets."""
    cells = notebooks.read_notebook(TEACHER).cells
    cells = [cell for cell in cells if not cell.source.startswith("def solve_worksheet")]
    namespace = {"solve_worksheet": lambda table: {"diagnosis": "", "verdicts": ""}}
    execute_cells(cells, namespace, students=students, secret=secret, out=out)


def read_files(directory):
    paths = [path for path in directory.rglob("*") if path.is_file()]
    contents = {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}
    return dict(sorted(contents.items()))


def read_tables(directory):
    return [data for name, data in read_files(directory).items() if name.endswith("table.csv")]


def read_key(directory):
    with (directory / "key.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def small_class(tmp_path_factory, wheel):
    """The output of the manual's command for STUDENTS, with the files of a wheel."""
    directory = tmp_path_factory.mktemp("teacher")
    (directory / "class.yaml").write_text(
        yaml.safe_dump({"students": STUDENTS, "secret": SECRET}, allow_unicode=True)
    )
    shutil.unpack_archive(wheel, directory / "installed", "zip")
    (teacher,) = directory.rglob("assignment/teacher.ipynb")
    command = [sys.executable, "-m", "papermill", teacher, "made.ipynb", "-f", "class.yaml"]
    run_command(*command, cwd=directory, PYTHONPATH=str(directory / "installed"))
    return directory / "assignment"


@pytest.fixture(scope="module")
def large_class(tmp_path_factory):
    """The output directory for 120 students, their key and their tables."""
    directory = tmp_path_factory.mktemp("large-class")
    write_tables(directory, [f"s{n}" for n in range(120)])
    key = pd.read_csv(directory / "key.csv")
    tables = [pd.read_csv(directory / "students" / name / "table.csv") for name in key.folder]
    return directory, key, tables


def test_tables_equal_those_of_release_0_3(small_class, large_class):
    directories = [small_class, large_class[0]]
    assert [hashlib.sha256(b"".join(read_tables(d))).hexdigest() for d in directories] == [
        "06aff99bedb8f095610d3006dd61bb8a6a2eaac4a6da4e31b182cd301df1ddcb",
        "7c7452f0a4e42f9402e650410d78e5a61e6ca04e6987fd2974e392dc0de12290",
    ]


def test_key_keeps_its_column_names(small_class):
    assert ",".join(read_key(small_class)[0]).startswith(
        "student,folder,truth,form,noise,diagnosis,verdicts,pooled_error,own_planes_error,"
        "controls_with_classes,gain,gain_low,gain_high,left,left_control_low,left_control_high"
    )


def test_diagnosis_finds_each_kind(small_class):
    key = read_key(small_class)
    assert {row["truth"] for row in key} == {"linear", "nonlinear", "mixture"}
    assert [row["diagnosis"] for row in key] == [row["truth"] for row in key]


def format_expected_output(row):
    """Return the numbers that the worksheet prints, in order, from a row of the key."""
    columns = ["pooled_error", "own_planes_error", "linearity_p_value"]
    columns += ["gain", "gain_low", "gain_high", "dip_p_value"]
    columns += ["left", "left_control_low", "left_control_high"]
    return [row[column] for column in columns]


def test_worksheet_runs_unanswered_and_agrees_with_the_key(small_class, monkeypatch):
    row = read_key(small_class)[0]
    monkeypatch.chdir(small_class / "students" / row["folder"])
    namespace, stdout = execute_cells(notebooks.read_notebook("worksheet.ipynb").cells)
    result = namespace["result"]
    assert row["verdicts"].split() == result.verdicts
    assert re.findall(r"-?\d+\.\d+", stdout)[-8:] == format_expected_output(row)[2:]
    assert not re.search(r"\b(linear|nonlinear|mixture|rejected)\b", stdout.split("Test of")[1])

    null_tables = map(namespace["null_model"].simulate_table, range(20))  # question 2
    class_counts = [len(set(result.refit(table).verdicts)) for table in null_tables]
    assert int(row["controls_with_classes"]) == 20 - class_counts.count(1)


def test_worksheet_points_match_its_questions():
    cells = notebooks.read_notebook(WORKSHEET).cells
    stated = re.findall(r"\*\*\d\.\*\* \((\d) point", "\n".join(cell.source for cell in cells))
    points = [cell.metadata.nbgrader.points for cell in cells if "nbgrader" in cell.metadata]
    assert points == list(map(int, stated)) == [1, 1, 2, 2, 2, 2]


def test_nbgrader_grades_a_lesson_and_each_student_table(small_class, tmp_path):
    require_resource(find_spec("nbgrader"), "the grading extra is not installed")

    def run_nbgrader(*arguments):
        run_command(sys.executable, "-m", "nbgrader", *arguments, cwd=tmp_path)

    # One assignment holds both notebooks, which saves two processes.
    source = tmp_path / "source" / "homework"
    assert main(["handout", "01", "assignment", "--nbgrader", "--out", str(source)]) == 0
    (lesson,) = (path.name for path in source.glob("01_*"))
    run_nbgrader("generate_assignment", "homework")

    model_answers = {
        cell.id: cell.source for cell in notebooks.read_notebook(source / lesson).cells
    }
    wrong_answer = model_answers["answer-1-2-function"].replace("return ", "return 1 + ")
    rows = read_key(small_class)[:2]
    for row, answers in zip(rows, [model_answers, {"answer-1-2-function": wrong_answer}]):
        submission = tmp_path / "submitted" / row["folder"] / "homework"
        shutil.copytree(small_class / "students" / row["folder"], submission)
        notebook = notebooks.read_notebook(tmp_path / "release" / "homework" / lesson)
        # The checks need only the imports, and the lesson's figures are slow to render.
        required_tags = {"parameters", "setup", "answer", "check"}
        notebook.cells = [c for c in notebook.cells if notebooks.get_tags(c) & required_tags]
        for cell in notebook.cells:
            cell.source = answers.get(cell.id, cell.source)
        (submission / lesson).write_bytes(notebooks.serialize_notebook(notebook))
    run_nbgrader("autograde", "homework", "--Execute.timeout=600")
    run_nbgrader("export")

    grades = pd.read_csv(tmp_path / "grades.csv", index_col="student_id")
    assert grades.score.to_dict() == {rows[0]["folder"]: 2, rows[1]["folder"]: 0}
    assert list(grades.max_score) == [15, 15]  # 2 checks, 3 written answers, and the worksheet's 10
    for row in rows:  # each worksheet was executed on its student's table
        graded = tmp_path / "autograded" / row["folder"] / "homework" / WORKSHEET.name
        outputs = [o for c in notebooks.read_notebook(graded).cells for o in c.get("outputs", [])]
        stdout = "".join(output.get("text", "") for output in outputs)
        assert "error" not in {output.output_type for output in outputs}
        assert re.findall(r"-?\d+\.\d+", stdout) == format_expected_output(row)


@pytest.mark.parametrize("path", [TEACHER, WORKSHEET], ids=lambda path: path.stem)
def test_notebook_is_stored_unexecuted(path):
    nbformat.validate(notebooks.read_notebook(path))
    assert notebooks.read_notebook(path) == notebooks.read_without_outputs(path)


def test_student_files_differ_only_in_digits(large_class):
    directory, _, _ = large_class
    files = read_files(directory / "students")
    tables = read_tables(directory)
    names = ["table.csv", "worksheet.ipynb"]
    assert set(files) == {f"{n + 1:02}_s{n}/{name}" for n in range(120) for name in names}
    assert len(set(tables)) == 120
    assert len({re.sub(rb"\d", b"0", table) for table in tables}) == 1
    assert set(files.values()) - set(tables) == {WORKSHEET.read_bytes()}


def test_kinds_are_equally_common_and_have_equal_summary_statistics(large_class):
    _, key, tables = large_class
    assert stats.chisquare(key.truth.value_counts()).pvalue > 0.001
    fits = [sm.OLS(table.Y, sm.add_constant(table.drop(columns="Y"))).fit() for table in tables]
    summaries = [
        [*table.mean(), *table.std(), *abs(fit.params[1:]), fit.ssr, fit.rsquared]
        for table, fit in zip(tables, fits)
    ]
    by_kind = [rows for _, rows in pd.DataFrame(summaries).groupby(key.truth)]
    assert len(by_kind) == 3
    assert stats.f_oneway(*by_kind).pvalue.min() > 0.001


def test_question_5_hints_meet_the_rubric_tolerance(large_class):
    _, key, tables = large_class
    for row, table in zip(key.itertuples(), tables):
        X = table.drop(columns="Y").to_numpy()
        y = table.Y.to_numpy()
        labels = np.zeros(len(y))
        if row.truth == "nonlinear":
            z = stats.zscore(table[row.form[-1]])
            X = np.column_stack([X, *(z**degree for degree in range(2, 6))])
        elif row.truth == "mixture":
            k = 3 if row.form.startswith("three") else 2
            labels = cluster_by_regression(table.to_numpy(), k, seed=1)
        residuals = [ols(X[labels == m], y[labels == m]).resid for m in np.unique(labels)]
        assert np.concatenate(residuals).std() == pytest.approx(row.noise, rel=0.15)
        if row.truth != "linear":  # the wrong model must not earn the points
            assert ols(X[:, :3], y).rmse > 1.15 * row.noise


def test_table_depends_only_on_name_and_secret(small_class, tmp_path):
    tables = read_tables(small_class)
    decomposed_name = unicodedata.normalize("NFD", f" {STUDENTS[1]}\n")
    write_tables(tmp_path / "reordered", ["new student", decomposed_name, STUDENTS[0]])
    assert read_tables(tmp_path / "reordered")[1:] == [tables[1], tables[0]]
    write_tables(tmp_path / "new-secret", STUDENTS, SECRET + "!")
    assert len({*tables, *read_tables(tmp_path / "new-secret")}) == 2 * len(STUDENTS)


def test_key_escapes_names_for_spreadsheets(small_class):
    assert (small_class / "key.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert [(row["student"], row["folder"]) for row in read_key(small_class)] == [
        ("王伟", "01_王伟"),
        ("Zoë O'Neil, Jr.", "02_Zoë_O_Neil_Jr"),
        ("王伟", "03_王伟"),
        ("'=1+1", "04_1_1"),
        ("'007", "05_007"),
        ("'../Con", "06_Con"),
    ]


def test_any_name_gets_a_unique_portable_directory(tmp_path):
    students = ["ann", "Ann", "a/b", "a\\b", "..", "🙂", "प्रिया", "𠮷" * 300, 'x\n"y"\0']
    write_tables(tmp_path, students)
    names = [row["folder"] for row in read_key(tmp_path)]
    assert names == sorted(path.name for path in (tmp_path / "students").iterdir())
    assert len({name.casefold() for name in names}) == len(set(read_tables(tmp_path))) == 9
    assert not re.search(r'[<>:"/\\|?*. ]', "".join(names))
    assert "07_प्रिया" in names


@pytest.mark.parametrize("edited", ["key.csv", "students/02_b/worksheet.ipynb"])
def test_nothing_is_written_if_an_existing_file_differs(tmp_path, edited):
    write_tables(tmp_path, ["a", "b"])
    write_tables(tmp_path, ["a", "b"])  # identical files are no conflict
    (tmp_path / edited).write_text("marked")
    (tmp_path / "students" / "01_a" / "table.csv").unlink()
    original_files = read_files(tmp_path)
    with pytest.raises(InputError, match=f"{edited.split('/')[-1]} already exists"):
        write_tables(tmp_path, ["a", "b"])
    assert read_files(tmp_path) == original_files


@pytest.mark.parametrize(
    ("students", "secret", "message"),
    [
        ([], SECRET, "list of names"),
        ("Ann, Bo", SECRET, "list of names"),
        (["Ann", False], SECRET, "Student 2 was read as False"),  # as YAML reads the name No
        ([" "], SECRET, "Student 1"),
        (["Ann"], "autumn", "at least 16"),
        (["Ann"], 10**20, "must be text"),
    ],
)
def test_invalid_parameters_are_rejected(tmp_path, students, secret, message):
    with pytest.raises(InputError, match=message):
        write_tables(tmp_path, students, secret)
    assert not read_files(tmp_path)
