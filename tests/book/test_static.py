"""static/book.js and static/book.css."""

from functools import partial
from io import BytesIO

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from book.browser import DESKTOP, PHONE, assert_nothing_is_clipped, open_page, resize_viewport
from helpers import load_notebook
from lsqrepro.cli.notebooks import get_tagged_cells

pytestmark = pytest.mark.xdist_group("book")


def test_overflowing_content_shrinks_stacks_or_gets_a_hint(page, sample_site):
    article = open_page(page, sample_site, "01_overflow.html")
    assert_nothing_is_clipped(page)
    resize_viewport(page, PHONE)
    assert article.locator(".scroll-hint").count() == 4  # two formulas and two numeric tables
    assert article.locator("table.stacked").count() == 1


def test_scrolled_table_keeps_its_first_column(page, sample_site):
    article = open_page(page, sample_site, "01_overflow.html")
    containers = article.locator(".overflowing:has(table)").all()
    assert len(containers) == 2  # one from Markdown, and one from code
    for container in containers:
        container.scroll_into_view_if_needed()
        cells = container.locator("tbody tr").first.locator("td, th").all()[:2]
        x_before = [cell.bounding_box()["x"] for cell in cells]
        container.evaluate("element => element.scrollLeft = 100")
        x_after = [cell.bounding_box()["x"] for cell in cells]
        assert np.subtract(x_before, x_after) == pytest.approx([0, 100], abs=2)
        cells[0].click(trial=True)  # nothing covers it


def test_statsmodels_summary_keeps_its_columns(page, sample_site):
    article = open_page(page, sample_site, "02_outputs.html")
    assert not article.locator("table.stacked, table.overflowing").count()
    assert article.locator(".overflowing pre").count() == 1  # printed, it scrolls and does not wrap
    assert_nothing_is_clipped(page)
    assert not article.locator(".overflowing").count()  # on the desktop


@pytest.mark.parametrize("scheme", ["dark", "light"])
def test_html_outputs_follow_the_colour_scheme(page, sample_site, scheme):
    page.emulate_media(color_scheme=scheme)
    outputs = open_page(page, sample_site, "02_outputs.html").locator(".text_html").all()
    assert len(outputs) == 2  # a caption and a summary
    for output in outputs:
        luminance = np.asarray(Image.open(BytesIO(output.screenshot())).convert("L"))
        assert (np.median(luminance) < 128) == (scheme == "dark")
        assert np.ptp(luminance) > 150  # the text contrasts with it


def test_each_solution_expands_separately(page, site):
    article = open_page(page, site, "01_least_squares_line.html")
    solutions = article.locator("#solutions > details")
    assert solutions.count() == len(get_tagged_cells(load_notebook("01"), "exercise")) > 1
    assert not article.locator("#solutions :is(pre, .math):visible").count()
    solutions.last.locator("summary").tap()
    assert solutions.last.locator("pre").first.is_visible()
    assert not solutions.first.locator("p").first.is_visible()


def test_keyboard_opens_and_closes_the_lightbox(page, site):
    page.set_viewport_size(DESKTOP)
    figure = open_page(page, site, "README.zh.html").locator("img").first
    press_enter = partial(figure.press, "Enter")
    for open_lightbox, key in [
        (figure.click, "Escape"),
        (press_enter, "Enter"),
        (press_enter, "Space"),
    ]:
        open_lightbox()
        expect(page.locator("dialog img")).to_be_visible()
        page.keyboard.press(key)
        expect(page.locator("dialog img")).to_have_count(0)
        expect(figure).to_be_focused()


def test_tap_opens_the_lightbox_and_closes_the_sidebar(page, site):
    figures = open_page(page, site, "08_classes.html").locator("img")
    assert page.locator(".tap-hint:visible").count() == figures.count()
    figures.first.tap()
    width = figures.first.bounding_box()["width"]
    assert page.locator("dialog img").bounding_box()["width"] > 2 * width
    page.touchscreen.tap(200, 400)
    expect(page.locator("dialog img")).to_have_count(0)

    page.locator(".secondary-toggle").tap()
    page.locator("dialog[open]").get_by_role("link", name="Table 6").tap()
    expect(page.locator("dialog[open]")).to_have_count(0)
    expect(page.locator(":target h2")).to_be_in_viewport()
