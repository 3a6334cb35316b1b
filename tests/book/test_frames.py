import re
from io import BytesIO

import numpy as np
import pytest
from nbformat.v4 import new_code_cell
from PIL import Image

import lsqrepro
from book.browser import assert_nothing_is_clipped, open_page
from helpers import load_notebook
from lsqrepro.book import frames
from lsqrepro.cli.notebooks import get_tagged_cells, record_parameters
from lsqrepro.display import plot_figure_1

pytestmark = pytest.mark.xdist_group("book")

CLASSES = "08_classes.ipynb"


def assert_frame_equals(page, site, plot):
    frame = Image.open(site / page.locator(".sliders img").get_attribute("src"))
    assert np.array_equal(frame.convert("RGB"), Image.open(BytesIO(plot.render())).convert("RGB"))


def test_line_sliders_change_the_rss(page, site):
    sliders = open_page(page, site, "01_least_squares_line.html").locator(".sliders")
    initial_rss, minimum_rss = map(float, re.findall(r"= (\d+\.\d+)", sliders.inner_text()))
    sliders.get_by_label("intercept").press("Home")
    sliders.get_by_label("slope").press("End")
    assert sliders.locator("output").all_inner_texts() == ["0", "1"]
    assert minimum_rss < float(re.findall(r"= (\d+\.\d+)", sliders.inner_text())[0]) != initial_rss


def test_kmeans_slider_changes_the_iteration(page, site):
    sliders = open_page(page, site, "03_kmeans.html").locator(".sliders")
    sliders.locator("input").press("ArrowRight")
    iteration = int(sliders.locator("output").inner_text())
    assert iteration > 1
    assert f" {iteration}." in sliders.locator("p").inner_text()


def test_class_sliders_show_figure_1_and_keep_their_state_after_back(paper_result, page, site):
    sliders = open_page(page, site, "08_classes.html").locator(".sliders")
    assert_frame_equals(page, site, plot_figure_1(paper_result))
    sliders.locator("input").first.press("End")
    sliders.get_by_label("threshold").press("Home")
    expected = plot_figure_1(paper_result.refit(k=8, threshold=0))
    assert_frame_equals(page, site, expected)

    open_page(page, site, "search.html")
    page.go_back()
    page.wait_for_selector("html.layout-complete")
    assert sliders.locator("output").all_inner_texts() == ["8", "0"]
    assert_frame_equals(page, site, expected)


def test_run_sliders_use_its_table_and_settings(page, user_run, run_site):
    open_page(page, run_site, "08_classes.html")
    result = lsqrepro.fit(**user_run.settings | {"groups": 1})
    assert_frame_equals(page, run_site, plot_figure_1(result))
    assert_nothing_is_clipped(page)


@pytest.mark.parametrize(("exists", "cause"), [(True, "has changed"), (False, "could not be read")])
def test_sliders_are_omitted_without_the_runs_table(synthetic_result, tmp_path, exists, cause):
    path = tmp_path / "table.csv"
    if exists:
        lsqrepro.load("synthetic")[1:].to_csv(path, index=False)
    notebook = load_notebook("08")
    record_parameters(notebook, {"data": str(path)})
    markdown = frames.render_sliders({CLASSES: notebook}, synthetic_result.data.sha256, tmp_path)
    assert cause in markdown[CLASSES]
    assert str(tmp_path) not in markdown[CLASSES]


def test_sliders_are_omitted_from_an_edited_notebook(tmp_path):
    notebook = load_notebook("08")
    get_tagged_cells(notebook, "setup")[0].source += "\nedited = True"
    assert "was edited" in frames.render_sliders({CLASSES: notebook}, None, tmp_path)[CLASSES]


def test_kernel_receives_only_installed_code_and_known_parameters(tmp_path, monkeypatch):
    lsqrepro.load("synthetic").to_csv(tmp_path / "table.csv", index=False)
    monkeypatch.chdir(tmp_path)
    notebook = load_notebook("08")
    record_parameters(notebook, {"data": "table.csv", "k": 3})
    get_tagged_cells(notebook, "parameters")[0].source += "\nedited()\nedited().name = 1"
    notebook.cells.insert(0, new_code_cell("edited()", metadata={"tags": ["paper-only"]}))
    calls = []

    def record_call(renderers, parameters):
        calls.append((str(renderers.pop(CLASSES)), parameters[CLASSES]))

    monkeypatch.setattr(frames, "execute_notebooks", record_call)
    frames.render_sliders({CLASSES: notebook}, None, tmp_path)
    ((renderer, parameters),) = calls
    assert "write_frames" in renderer
    assert "edited" not in f"{renderer}{list(parameters)}"
    assert parameters["k"] == 3
    assert parameters["data"] == str(tmp_path.resolve() / "table.csv")
