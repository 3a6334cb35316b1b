import os
import shutil

import numpy as np
import pytest
import statsmodels.api as sm
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from playwright.sync_api import sync_playwright

from book.browser import PHONE, build_site
from helpers import load_notebook, require_resource
from lsqrepro.cli import notebooks
from lsqrepro.display import make_table
from lsqrepro.display.formatting import make_caption_bundle


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The book of the committed notebooks."""
    return build_site(tmp_path_factory.mktemp("book") / "the site")


@pytest.fixture(scope="session")
def paper_index(site):
    """The item and URL of each row of the front page's index."""
    front_page = BeautifulSoup((site / "index.html").read_bytes(), "html.parser")
    return [(row.td.text, row.a["href"]) for row in front_page.select("article tbody tr")]


@pytest.fixture(scope="session")
def run_site(user_run, tmp_path_factory):
    """The book of part of a run on a user's table, whose column names need escaping."""
    directory = tmp_path_factory.mktemp("run")
    (directory / "notebooks").mkdir()
    shutil.copy(user_run.directory / "results.json", directory)
    for path in notebooks.find_notebooks(["0", "5", "8"], user_run.directory / "notebooks"):
        shutil.copy(path, directory / "notebooks")
    return build_site(directory / "site", directory)


def make_overflow_cells():
    formulas = [f"$$\n{'x + ' * term_count}1\n$$" for term_count in (12, 40)]
    tables = [
        "\n".join("|" + f"{cell}|" * 8 for cell in ("column", "-", text))
        for text in ("1234567890", "a long sentence that fills a cell of its own")
    ]
    details = f"<details><summary>Collapsed</summary>\n\n{formulas[1]}\n\n</details>"
    blocks = ["# Overflow", f"> Inline, ${'x + ' * 10}1$.", *formulas, *tables, details]
    html = make_table([[1234567.0] * 8] * 2, "Numbers.")._repr_html_()
    return [
        new_markdown_cell("\n\n".join(blocks)),
        new_code_cell("table", outputs=[new_output("display_data", {"text/html": html})]),
    ]


def make_output_cells():
    data = np.random.RandomState(0).normal(size=(50, 3))
    summary = sm.OLS(data[:, 0], sm.add_constant(data[:, 1:])).fit().summary()
    outputs = [
        new_output("display_data", make_caption_bundle("A figure's caption.")),
        new_output("display_data", {"text/html": summary.as_html()}),
        new_output("stream", text=summary.as_text()),
    ]
    return [new_markdown_cell("# Outputs"), new_code_cell("summary", outputs=outputs)]


def make_search_cells():
    return [
        new_markdown_cell("# Search\n\n## In code"),
        new_code_cell("kurtosis = kurtosis + kurtosis + kurtosis + kurtosis"),
        new_markdown_cell("## In prose\n\nThe kurtosis, as Tüfekci says, is no normal quantity."),
        new_markdown_cell("## Repeated\n\nKurtosis is kurtosis. The quantity is normal: $R^{2}$."),
        new_markdown_cell("## Defined\n\nThe **kurtosis** is a moment (峰度系数)."),
        new_markdown_cell("## The kurtosis\n\nIt is nonlinear."),
        new_markdown_cell("## Kurtosis applied\n\nThe kurtosis, and the kurtosis again."),
        new_markdown_cell("## Solutions"),
        new_markdown_cell("**3.1** The answer is skewness.", metadata={"tags": ["solution"]}),
        new_code_cell("def compute_skewness(): ...", metadata={"tags": ["solution"]}),
    ]


@pytest.fixture(scope="session")
def sample_site(tmp_path_factory):
    """The book of a run directory without results.json, whose notebooks are test cases."""
    directory = tmp_path_factory.mktemp("sample")
    (directory / "notebooks").mkdir()
    for name, cells in {
        "01_overflow": make_overflow_cells(),
        "02_outputs": make_output_cells(),
        "03_search": make_search_cells(),
    }.items():
        notebook = new_notebook(cells=cells, metadata=load_notebook("00").metadata)
        path = directory / "notebooks" / f"{name}.ipynb"
        path.write_bytes(notebooks.serialize_notebook(notebook))
    return build_site(directory / "site", directory)


@pytest.fixture(scope="module")  # not longer, since Playwright keeps an event loop running
def shared_page():
    """One tab and its error log, since opening a tab costs more than loading a page."""
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    executable = next(filter(None, map(shutil.which, names)), None)
    require_resource(executable, "Chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable)
        page = browser.new_page(offline=True, viewport=PHONE, has_touch=True)
        errors = []
        page.on("request", lambda r: r.url.startswith(("file:", "data:")) or errors.append(r.url))
        page.on("requestfailed", lambda r: "ABORTED" in r.failure or errors.append(r.url))
        page.on("pageerror", lambda error: errors.append(error))
        yield page, errors


@pytest.fixture
def page(shared_page):
    """A phone's page, which fails its test on a script error, missing file or network request."""
    page, errors = shared_page
    errors.clear()
    page.set_viewport_size(PHONE)
    page.emulate_media(color_scheme="light")
    yield page
    assert not errors
