"""report.md and the figures, and what pandoc and nbconvert make of them."""

import json
import re
import shutil
import subprocess
import zipfile
from base64 import b64decode
from html import unescape
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from nbconvert import LatexExporter
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from cli.command_helpers import call_main, get_outputs, read_run_notebooks
from helpers import require_resource
from lsqrepro import display
from lsqrepro.cli import notebooks, results
from lsqrepro.cli.report import write_report

NAMES = ["$a$ | b", "_c_ <b>d</b> *e*", r"f\(g\) \alpha", "[h](i.md) `j` @k", "价格 -- ~l~ &amp;"]
SECTIONS = [
    *("Summary", "Method", "Deviations from the paper", "Results", "Robustness", "Conclusions"),
    *("Software versions", "References"),
]
WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"


def split_sections(report):
    _, *parts = re.split(r"^# (.*)\n", report.partition("\n---\n")[2], flags=re.MULTILINE)
    return {title: text.strip() for title, text in zip(parts[::2], parts[1::2])}


def parse_html_tables(html):
    """Return the text of each table's cells."""
    tables = (re.findall(r"<t[dh]\b[^>]*>(.*?)</t[dh]>", part) for part in html.split("<table")[1:])
    return [[unescape(cell).replace("’", "'") for cell in cells] for cells in tables]


def get_tagged_html(notebook):
    """Return the HTML outputs of the report's cells, in the order of its sections."""
    tags = ("summary", "method", "deviations", "results", "robustness", "conclusions")
    cells = [cell for tag in tags for cell in notebooks.get_tagged_cells(notebook, f"report-{tag}")]
    outputs = get_outputs(new_notebook(cells=cells))
    return "".join(output.get("data", {}).get("text/html", "") for output in outputs)


def run_pandoc(*arguments, **options):
    program = require_resource(shutil.which("pandoc"), "pandoc is not installed")
    command = [program, "--fail-if-warnings", "--wrap=none", *arguments]
    return subprocess.check_output(command, text=True, **options)


@pytest.fixture(scope="module")
def committed_notebooks():
    return {path.stem: notebooks.read_notebook(path) for path in notebooks.find_notebooks()}


@pytest.fixture(scope="module")
def paper_directory(tmp_path_factory, committed_notebooks, paper_result):
    """The report and figures of the committed outputs."""
    directory = tmp_path_factory.mktemp("report")
    write_report(committed_notebooks, paper_result, directory)
    return directory


@pytest.fixture(scope="module")
def paper_report(paper_directory):
    return (paper_directory / "report.md").read_text()


@pytest.fixture(scope="module")
def markup_directory(tmp_path_factory):
    """A run of notebook 00 on columns named with markup, one of which appears in a note."""
    directory = tmp_path_factory.mktemp("private")
    table = pd.DataFrame(np.random.RandomState(0).normal(size=(200, 5)), columns=NAMES)
    table[NAMES[2]] = 1
    table.to_csv(directory / "mine.csv", index=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(results, "write_figure_1", lambda *_: None)
        call_main("run", "0", data=directory / "mine.csv", out=directory / "out")
    return directory / "out"


def test_report_has_sections_of_an_article(paper_report):
    assert list(split_sections(paper_report)) == SECTIONS
    assert "A partial replication" in paper_report
    assert "did not examine" not in paper_report


@pytest.mark.parametrize(
    ("section", "phrases"),
    [
        ("Summary", ["found by search", "differ from the paper's prose", "test RMSE"]),
        ("Method", ["root mean squared error", "| seed | 1 |"]),
        ("Deviations from the paper", ["reconstructions", "seed", "weights", "clustered"]),
        ("Results", ["| -0.062083 | +0.06208294 | misprint |"]),
        ("Robustness", ["seeds", "units", "bootstrap", "cross-validation"]),
        ("Conclusions", ["not supported"]),
        ("Software versions", [f"numpy {np.__version__}"]),
    ],
)
def test_section_states_required_facts(paper_report, section, phrases):
    text = split_sections(paper_report)[section]
    assert [phrase for phrase in phrases if phrase not in text] == []


def test_results_follow_order_of_paper(paper_report):
    items = re.findall(r"^\*+((?:Table|Eq\.|Fig\.) \d+) \((p?)", paper_report, re.MULTILINE)
    assert [item + printed for item, printed in items] == [
        *("Eq. 12", "Eq. 12p", "Table 2", "Eq. 13", "Eq. 13p", "Table 3", "Table 4"),
        *("Eq. 14", "Eq. 14p", "Table 5", "Fig. 1", "Table 6"),
    ]


def test_every_citation_has_a_reference(paper_report):
    sections = split_sections(paper_report)
    references = sections.pop("References").split("\n\n")
    pattern = r"([A-Z][^\W\d]+)(?:'s)?(?: et al\.)?(?: \(|, )((?:19|20)\d\d)[);]"
    citations = set(re.findall(pattern, " ".join(sections.values())))
    assert len(citations) >= len(references) > 5
    for author, year in citations:
        assert any(re.match(rf"[^(]*{author}[^(]*\({year}\)", line) for line in references), author


def test_paper_report_needs_no_notebook(paper_report):
    assert not re.findall(r".*(?:[Nn]otebook|\.ipynb|[Ee]xercise|The paper's run).*", paper_report)


def test_paper_report_has_only_characters_that_pdflatex_supports(paper_report):
    assert set(paper_report.replace("−", "")) <= set(bytes(range(256)).decode("cp1252", "ignore"))


def test_user_report_compares_classifier_with_ols(user_run):
    report = (user_run.directory / "report.md").read_text()
    sections = split_sections(report)
    assert list(sections) == SECTIONS
    assert re.search(r"test RMSE.*OLS|OLS.*test RMSE", sections["Summary"])
    assert "with other data or settings" in report
    pattern = r".*(?:[Nn]otebook|The paper's run|partial replication|power plant|\bMW\b).*"
    assert not re.findall(pattern, report)


def test_report_names_each_omitted_notebook(committed_notebooks, paper_result, tmp_path):
    """Omitting any notebook that has tagged cells adds a sentence to the summary."""
    contributors = {
        name: notebook
        for name, notebook in committed_notebooks.items()
        if any(tag.startswith("report-") for c in notebook.cells for tag in notebooks.get_tags(c))
    }
    overview = {"00_overview": contributors.pop("00_overview")}
    assert contributors
    for omitted in contributors:
        others = {name: new_notebook() for name in committed_notebooks if name != omitted}
        write_report(others | overview, paper_result, tmp_path)
        sections = split_sections((tmp_path / "report.md").read_text())
        assert "This run did not examine" in sections["Summary"], omitted
        assert "Robustness" not in sections


def test_cells_are_selected_by_tag_in_notebook_order(synthetic_result, tmp_path):
    def make_cell(source, *tags):
        return new_markdown_cell(source, metadata={"tags": [f"report-{tag}" for tag in tags]})

    passage = "> **The paper's run** (k = 4). One.\n>\n> Two ([notebook 05](05_a.ipynb#B))."
    overview = [make_cell("# Title\n\nBoth.", "method", "results"), make_cell("Untagged.")]
    executed = {
        "11_later": new_notebook(cells=[make_cell(passage, "results")]),
        "00_overview": new_notebook(cells=overview),
    }
    write_report(executed, synthetic_result, tmp_path)
    sections = split_sections((tmp_path / "report.md").read_text())
    assert sections["Method"] == "Both."
    assert sections["Results"] == "## Title\n\nBoth.\n\nOne.\n\nTwo."


def read_word_body(directory, *options):
    run_pandoc("report.md", *options, "-o", "report.docx", cwd=directory)
    with zipfile.ZipFile(directory / "report.docx") as archive:
        return ElementTree.fromstring(archive.read("word/document.xml"))[0]


def get_word_text(element):
    return "".join(text.text or "" for text in element.iter(f"{WORD}t"))


def test_word_gets_native_tables_equations_and_figure(markup_directory):
    body = read_word_body(markup_directory, "-L", "report.lua")
    tables = [
        [get_word_text(cell).replace("’", "'") for cell in table.iter(f"{WORD}tc")]
        for table in body.iter(f"{WORD}tbl")
    ]
    assert tables == parse_html_tables(get_tagged_html(read_run_notebooks(markup_directory)["00"]))
    assert len(tables) == 7
    assert len(body.findall(".//{*}oMathPara")) == 3
    assert len(body.findall(".//{*}drawing")) == 1
    assert "$$" not in get_word_text(body)
    # LibreOffice drops the terms after an empty cell of an equation.
    assert all(len(cell) for cell in body.findall(".//{*}mr/{*}e"))


def test_filter_marks_word_tables_and_labels_keep_with_next(paper_directory):
    blocks = list(read_word_body(paper_directory, "-L", "report.lua"))
    item_count = 0
    for previous, block in zip(blocks, blocks[1:]):
        if block.tag == f"{WORD}tbl" or get_word_text(previous).endswith("(printed)"):
            item_count += 1
            assert previous.find(f".//{WORD}pStyle").get(f"{WORD}val") == "TableCaption"
        for cell in block.iter(f"{WORD}tc"):
            (paragraph,) = cell.iter(f"{WORD}p")
            assert paragraph.find(f"{WORD}pPr/{WORD}keepNext") is not None
    assert item_count > 12


def test_filter_measures_each_latex_table_and_joins_equation_lines(paper_directory):
    plain = run_pandoc("report.md", "-t", "latex", cwd=paper_directory)
    filtered = run_pandoc("report.md", "-L", "report.lua", "-t", "latex", cwd=paper_directory)
    measured = "".join(re.findall(r"\\setbox0\\vbox\{.*?\\newpage", filtered, re.DOTALL))
    assert measured.count(r"\begin{longtable}") == plain.count(r"\begin{longtable}") > 8
    assert r"\caption" not in plain  # LaTeX would renumber the paper's tables
    assert re.search(r"454\.609274.*-1\.9775131.*-0\.2339164.*\+0\.0620829.*-0\.1580541", filtered)


def test_filter_lets_equation_longer_than_a_page_break(paper_directory):
    lines = " \\\\\n".join(f"y_{{{index}}} = x" for index in range(60))
    markdown = f"$$\n\\begin{{array}}{{l}}\n{lines}\n\\end{{array}}\n$$"
    latex = run_pandoc("-L", "report.lua", "-t", "latex", input=markdown, cwd=paper_directory)
    assert latex.startswith(r"{\allowdisplaybreaks\begin{align*}")
    assert re.findall(r"&y_\{(\d+)", latex) == [str(index) for index in range(60)]


def test_user_text_stays_text_and_no_directory_is_named(markup_directory):
    page = run_pandoc("report.md", "-t", "html", "--mathjax", cwd=markup_directory)
    expected = get_tagged_html(read_run_notebooks(markup_directory)["00"])
    assert parse_html_tables(page) == parse_html_tables(expected)
    prose = unescape(re.sub(r"<table.*?</table>", "", page, flags=re.DOTALL))
    assert [name for name in NAMES if name not in prose] == []
    report = (markup_directory / "report.md").read_text()
    assert "mine.csv" in report
    assert markup_directory.parent.name not in report
    assert "The paper's run" not in report


def test_random_text_in_table_stays_text():
    random = np.random.RandomState(0)
    tokens = [*"\\`*$|<>[]()#~^@&{}_-.!:=+% a1价", "--", "<b>", "&amp;", "\\("]
    texts = [" ".join("".join(random.choice(tokens, 8)).split()) for _ in range(400)]
    table = display.make_table(pd.DataFrame({"text": texts}), "Texts.")
    # nbconvert uses the second dialect.
    for dialect in ("markdown", "markdown+tex_math_double_backslash"):
        page = run_pandoc("-f", dialect, "-t", "html", input=table._repr_markdown_())
        assert parse_html_tables(page) == parse_html_tables(table._repr_html_())


def test_wide_table_is_split_by_columns():
    table = display.make_table(display.make_cluster_plane_frame(np.eye(12)), "Errors.")
    blocks = json.loads(run_pandoc("-t", "json", input=table._repr_markdown_()))["blocks"]
    assert [len(block["c"][2]) for block in blocks if block["t"] == "Table"] == [9, 5]


def test_nbconvert_gives_native_latex_tables(markup_directory):
    require_resource(shutil.which("pandoc"), "pandoc is not installed")
    notebook = read_run_notebooks(markup_directory)["00"]
    # nbconvert starts pandoc for each cell, so convert only the two that are checked.
    sources = ("make_symbol_table(result)", "make_paper_table(result, 5)")
    notebook.cells = [cell for cell in notebook.cells if cell.source in sources]
    latex, _ = LatexExporter().from_notebook_node(notebook)
    table_5 = latex.partition("As Table 5")[2].partition(r"\end{longtable}")[0]
    assert r"\begin{longtable}" in table_5
    assert "Verbatim" not in table_5
    assert r"x1: \$a\$ \textbar{} b" in " ".join(latex.split())


def test_every_figure_is_saved_under_its_caption(paper_directory, committed_notebooks):
    images = [
        b64decode(output.data["image/png"])
        for notebook in committed_notebooks.values()
        for output in get_outputs(notebook)
        if "image/png" in output.get("data", {})
    ]
    paths = list((paper_directory / "figures").iterdir())
    assert sorted(path.read_bytes() for path in paths) == sorted(images)
    assert "00-1-fig-1-reconstructed.png" in [path.name for path in paths]


def test_without_notebook_00_only_figures_are_written(synthetic_result, tmp_path):
    figures = [
        new_output("display_data", {"image/png": "AAAA"}, metadata={"image/png": {"alt": alt}})
        for alt in ("A/b: c. More.", "A/b: c. More.", "价格", "long " * 99)
    ]
    notebook = new_notebook(cells=[new_code_cell(outputs=figures)])
    write_report({"08_classes": notebook}, synthetic_result, tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["figures"]
    names = sorted(path.name for path in (tmp_path / "figures").iterdir())
    assert names[:3] == ["08-1-a-b.png", "08-2-a-b.png", "08-3.png"]
    assert len(names[3]) <= 80
