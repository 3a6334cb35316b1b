import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from lsqrepro.book.links import LinkResolver
from lsqrepro.book.pages import convert_notebook, is_paper_run, read_parameters
from lsqrepro.display.summaries import PAPER_ONLY_NOTICE
from lsqrepro.errors import InputError


def make_notebook(*cells, data="ccpp"):
    parameters = new_code_cell('data = "ccpp"', metadata={"tags": ["parameters"]})
    injected = new_code_cell(f"data = {data!r}", metadata={"tags": ["injected-parameters"]})
    return new_notebook(cells=[parameters, injected, *cells])


def make_paper_only_cell():
    return new_markdown_cell("> A finding.", metadata={"tags": ["paper-only"]})


def convert_cells(*cells, data="ccpp"):
    return convert_notebook(make_notebook(*cells, data=data), LinkResolver({}), "", True).cells


@pytest.mark.parametrize("path", ["/home/my name's/t.csv", r"D:\a, b.c d\名字\t.csv"])
def test_data_path_is_replaced_by_its_file_name(path):
    outputs = [
        new_output("stream", text=f"{path} or {path!r}"),
        new_output("display_data", {"text/markdown": f"`{path}`"}),
        new_output("error", ename="OSError", evalue=path, traceback=["File /lib/ols.py"]),
    ]
    settings, cell = convert_cells(new_code_cell("fit()", outputs=outputs), data=path)
    stream, markdown, error = cell.outputs
    assert settings.source.replace('"', "'") == "data = 't.csv'"
    assert stream.text.replace('"', "'") == "t.csv or 't.csv'"
    assert markdown.data["text/markdown"] == "`t.csv`"
    assert error.traceback == ["OSError: t.csv"]


@pytest.mark.parametrize("name", ["Dose /mg/kg/day", "~/a/b/c", r"C:\a\b\c", "(/m2/s/y)"])
def test_column_name_that_resembles_a_path_is_kept(name):
    bundle = {"text/html": f"<td>{name}</td>", "text/markdown": f"fits `{name}`"}
    cell = new_code_cell("fit()", outputs=[new_output("display_data", dict(bundle))])
    target = new_code_cell(f"target = {name!r}", metadata={"tags": ["injected-parameters"]})
    settings, cell = convert_cells(target, cell, data="/home/me/t.csv")
    assert repr(name) in settings.source
    assert cell.outputs[0].data == bundle


@pytest.mark.parametrize("has_passage", [False, True])
def test_notice_about_paper_only_passages_is_kept_only_beside_them(has_passage):
    output = new_output("display_data", {"text/markdown": f"This run. {PAPER_ONLY_NOTICE}"})
    passages = [make_paper_only_cell()] if has_passage else []
    cell = convert_cells(*passages, new_code_cell("describe_run(result)", outputs=[output]))[-1]
    assert (PAPER_ONLY_NOTICE in cell.outputs[0].data["text/markdown"]) == has_passage


@pytest.mark.parametrize(
    ("source", "is_hidden"),
    [
        ("plot_figure_1(result)", True),
        ('make_table(\n    frame, "Caption."\n)', True),
        ("show.figure_1(result)", True),
        ('make_table(frame, "Caption.")\nx = 1', False),
        ("make_pipeline(scaler, model)", False),
    ],
)
def test_input_is_hidden_if_it_is_one_display_call(source, is_hidden):
    assert ("remove-input" in convert_cells(new_code_cell(source))[-1].metadata.tags) == is_hidden


def test_input_of_a_computed_sentence_is_hidden():
    cell = new_code_cell("x = 1\nprint(x)", metadata={"tags": ["sentence"]})
    assert "remove-input" in convert_cells(cell)[-1].metadata.tags


def test_jupyter_only_cell_is_removed():
    cell = new_markdown_cell("Press Shift and Enter.", metadata={"tags": ["jupyter-only"]})
    assert [cell.cell_type for cell in convert_cells(cell)] == ["code"]


def test_is_paper_run_requires_the_papers_data_and_passages():
    assert is_paper_run({"00": make_notebook(make_paper_only_cell())})
    assert not is_paper_run({"00": make_notebook()})
    assert not is_paper_run({"00": make_notebook(make_paper_only_cell(), data="mine.csv")})


def test_read_parameters_rejects_an_expression():
    cell = new_code_cell("k = int('3')", metadata={"tags": ["parameters"]})
    with pytest.raises(InputError, match="literals"):
        read_parameters(new_notebook(cells=[cell]))
