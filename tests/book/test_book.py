"""Whole books: of the committed notebooks, of a user's run and of a stored run."""

import os
import re

import pytest

from book.browser import (
    PHONE,
    assert_nothing_is_clipped,
    build_site,
    find_files_containing,
    open_page,
)
from helpers import TESTS
from lsqrepro.book.frames import MAX_FRAMES
from lsqrepro.cli.notebooks import find_notebooks

pytestmark = pytest.mark.xdist_group("book")  # so that each book is built once

PAGE_NAMES = ["index", *(path.stem for path in find_notebooks()), "README.zh", "references"]
SOURCE_FRAGMENTS = ["\\(", "display_markdown(", "import read_settings", "_sliders(", "Next: "]

# Typeset only after the load event, and without Chromium's scroll anchoring, which others lack.
DELAY_MATHJAX = """document.body.style.overflowAnchor = "none";
const delay = new Promise((resolve) => addEventListener("load", () => setTimeout(resolve, 100)));
MathJax.startup = { pageReady: () => delay.then(MathJax.startup.defaultPageReady) };
"""


def assert_scrolled_to(page, item):
    section = page.locator(":target")
    assert 40 < section.locator(":is(h1, h2, h3)").first.bounding_box()["y"] < 150, item
    if match := re.search(r"Eq\.|Table|Fig\.", item):
        selector = {"Eq.": "div.math", "Table": "table", "Fig.": "img"}[match[0]]
        assert section.locator(selector).first.bounding_box()["y"] < PHONE["height"] - 50, item


@pytest.mark.parametrize("name", PAGE_NAMES)
def test_page_renders_and_index_links_scroll_to_its_items(page, site, paper_index, name):
    items = [(item, url) for item, url in paper_index if f"{name}.html#" in url]
    # The page is loaded at its last item, which has the most formulas above it.
    article = open_page(page, site, items[-1][1] if items else f"{name}.html")
    for item, url in reversed(items):
        if not page.url.endswith(url):
            page.goto(f"{site.as_uri()}/{url}")
        assert_scrolled_to(page, item)

    assert not page.locator("[data-mjx-error], span.math:not(:has(svg)), details[open]").count()
    assert not article.locator(".tag_sentence .cell_input").count()
    text = article.inner_text()
    assert not [fragment for fragment in SOURCE_FRAGMENTS if fragment in text]
    assert not re.search("in this book|本书未收录", text)
    assert "$" not in "".join(article.locator("p, li, table").all_inner_texts())
    assert "**" not in "".join(article.locator("p").all_inner_texts())
    # Only an exercise may require Jupyter.
    lesson = "".join(article.locator("p:not(:has(.numbered))").all_inner_texts())
    assert not re.search(r"[Rr]un (the|this) (notebook|next cell)", lesson)
    assert article.locator("img").evaluate_all(
        "images => images.every((image) => image.naturalWidth && image.alt.length > 15)"
    )
    assert_nothing_is_clipped(page)
    assert not article.locator(".overflowing td.long").count()  # prose tables fit a desktop

    images = re.findall(r"_(?:images|frames)/[-\w.]+", (site / f"{name}.html").read_text())
    sizes = {file: (site / file).stat().st_size for file in {f"{name}.html", *images}}
    frame_size = max((size for file, size in sizes.items() if "_frames" in file), default=0)
    assert sum(sizes.values()) + MAX_FRAMES * frame_size < 2e6


def test_link_scrolls_to_its_anchor_when_formulas_are_typeset_late(page, site, paper_index):
    item, url = next(row for row in paper_index if re.search(r"Eq\. 4\b", row[0]))
    script = DELAY_MATHJAX + (site / "_static" / "tex-svg-full.js").read_text()
    with page.route("**/tex-svg-full.js*", lambda route: route.fulfill(body=script)):
        open_page(page, site, url)
    assert page.evaluate("document.body.style.overflowAnchor") == "none"  # the route was used
    assert_scrolled_to(page, item)


def test_run_book_shows_its_table_and_settings(page, user_run, user_workbook, run_site):
    assert user_workbook.name in open_page(page, run_site, "index.html").inner_text()
    article = open_page(page, run_site, "05_pooled_fit.html")
    names = [*user_run.settings["features"], user_run.settings["target"]]
    for element in (article.locator(".cell_output p").first, article.locator("table").first):
        assert all(name in element.inner_text() for name in names)
    article.get_by_text("Show settings").tap()
    settings = article.locator(".tag_parameters pre").inner_text().splitlines()
    assert settings[:2] == [f"data = {user_workbook.name!r}", f"target = {names[-1]!r}"]
    assert not re.search(r"ccpp|\\u|tables =|None", "".join(settings))
    assert "# Parameters" not in article.text_content()
    assert_nothing_is_clipped(page)


def test_run_book_omits_the_tables_directory(user_workbook, run_site):
    assert not find_files_containing(run_site, user_workbook.parent.name + os.sep)


@pytest.mark.parametrize("text", ["中文说明", "paper's run", "is misprinted", "figure-1.png"])
def test_run_book_omits_the_paper_run(site, run_site, text):
    assert find_files_containing(site, text)
    assert not find_files_containing(run_site, text)


def test_run_of_version_0_3_builds(page, tmp_path):
    site = build_site(tmp_path / "site", TESTS / "stored" / "version-0.3")
    assert "Table 5" in open_page(page, site, "00_overview.html").inner_text()
    assert_nothing_is_clipped(page)


def test_run_of_the_first_release_builds(page, tmp_path):
    site = build_site(tmp_path / "site", TESTS / "stored" / "format-1")
    assert "run the notebook again" not in open_page(page, site, "00_overview.html").inner_text()
    article = open_page(page, site, "08_classes.html")
    assert "another version" in article.inner_text()
    solution = article.get_by_text("Two distances from one point")
    assert not solution.is_visible()
    article.get_by_text("Solution", exact=True).last.tap()
    assert solution.is_visible()
    assert_nothing_is_clipped(page)
