"""The slides that nbconvert makes with notebooks/slides.py."""

import sys

import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from helpers import load_notebook, run_command
from lsqrepro.cli.notebooks import serialize_notebook
from lsqrepro.resources import NOTEBOOKS

pytestmark = pytest.mark.xdist_group("slides")

ALT_TEXT = 'A "quoted" <b>.'
IMAGE = new_output("display_data", {"image/png": "AAAA"}, metadata={"image/png": {"alt": ALT_TEXT}})
SENTENCE = new_output("display_data", {"text/markdown": "computed"})
CELLS = [
    new_markdown_cell(
        "# title\n\n[notebook](02_a.ipynb#Eq.-3) [page](c.md) [site](https://a.test)"
    ),
    new_code_cell("parameters", metadata={"tags": ["parameters"]}),
    new_code_cell("setup", metadata={"tags": ["setup"]}),
    new_code_cell("# comment\nfit"),
    new_markdown_cell("## heading"),
    new_code_cell("plot", outputs=[IMAGE]),
    new_code_cell("describe", outputs=[SENTENCE], metadata={"tags": ["sentence"]}),
    new_markdown_cell("explanation"),
    new_markdown_cell("derivation"),
    new_code_cell("slider", metadata={"tags": ["slider"]}),
    new_markdown_cell("## exercises"),
    new_markdown_cell("first", metadata={"tags": ["exercise"]}),
    new_markdown_cell("second", metadata={"tags": ["exercise"]}),
    new_markdown_cell("## solutions", metadata={"tags": ["solution"]}),
    new_code_cell("check", metadata={"tags": ["check"]}),
]


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    """The parsed slides of CELLS and of notebook 12, by name."""
    directory = tmp_path_factory.mktemp("slides")
    inputs = {"example": new_notebook(cells=CELLS), "lesson": load_notebook("12")}
    for name, notebook in inputs.items():
        (directory / f"{name}.ipynb").write_bytes(serialize_notebook(notebook))
    config = NOTEBOOKS / "slides.py"
    run_command(sys.executable, "-m", "nbconvert", "--config", config, "*.ipynb", cwd=directory)
    return {
        name: BeautifulSoup((directory / f"{name}.slides.html").read_bytes(), "html.parser")
        for name in inputs
    }


def test_slides_follow_headings_and_tags(pages):
    slides = pages["example"].select(".slides > section")
    assert [" ".join(slide.get_text(" ").replace("¶", "").split()) for slide in slides] == [
        "title notebook page site",
        "# comment fit",
        "heading plot computed explanation",
        "derivation",
        "exercises first second",
    ]


def test_slides_keep_alt_text_and_link_to_no_file(pages):
    assert [image["alt"] for image in pages["example"].select("section img")] == [ALT_TEXT]
    targets = [link["href"] for link in pages["example"].select("a[href]")]
    assert [target for target in targets if not target.startswith("#")] == ["https://a.test"]


def test_lesson_has_slides_with_figures_and_no_solutions(pages):
    assert len(pages["lesson"].select(".slides > section")) >= 10
    assert pages["lesson"].select("section img[alt]")
    assert pages["lesson"].text.count("12.2") >= 1
    assert "Solutions" not in pages["lesson"].text
