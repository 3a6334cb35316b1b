"""The search index, through static/searchtools.js."""

import re
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from book.browser import open_page

pytestmark = pytest.mark.xdist_group("book")


def search_urls(page, site, query):
    page.goto(f"{site.as_uri()}/search.html?q={quote(query)}")
    expect(page.locator("#search-results")).to_contain_text("Sections that mention")
    return page.locator("#search-results a").evaluate_all(
        "links => links.map((link) => link.getAttribute('href'))"
    )


@pytest.mark.parametrize(
    ("query", "item"),
    [
        ("Eq. 14", "Eq. 14"),
        ("equation (14)", "Eq. 14"),
        ("Eq. 1.", "Eq. 1"),
        ("表4", "Table 4"),
        ('"Table 4"', "Table 4"),
    ],
)
def test_item_of_the_paper_ranks_first(page, site, paper_index, query, item):
    expected = next(url for text, url in paper_index if re.search(rf"{item}\b", text))
    assert search_urls(page, site, query)[0] == expected


@pytest.mark.parametrize(
    ("query", "notebook_numbers"),
    [
        ("RMSE", ("01", "02")),
        ("OLS", ("01", "02")),
        ("null hypothesis", ("02", "05")),
        ("nonlinearity", ("05", "11")),
        ("mixture", ("11",)),
        ("exercise 7.1", ("07",)),
    ],
)
def test_lesson_ranks_first(page, site, query, notebook_numbers):
    assert search_urls(page, site, query)[0][:2] in notebook_numbers


RANKING = ["the-kurtosis", "kurtosis-applied", "defined", "repeated", "in-prose", "in-code"]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("kurtosis", RANKING),
        ("Kurtosis?", RANKING),
        ("(kurto).", RANKING),
        ("quantity, normal", ["in-prose", "repeated"]),
        ("“normal quantity”.", ["in-prose"]),
        ('"quantity normal"', []),
        ('""', []),
        ("Tufekci", ["in-prose"]),
        ("峰度。", ["defined"]),
        ("R²", ["repeated"]),
        ("non-linear", ["the-kurtosis"]),
        ("solution 3.1", ["solutions"]),
        ("skewness", []),  # solutions are not indexed
        ("compute_skewness", []),
    ],
)
def test_query_matches_these_sections_in_order(page, sample_site, query, expected):
    urls = [url for url in search_urls(page, sample_site, query) if url.startswith("03_search")]
    assert [url.partition("#")[2] for url in urls] == expected


def test_search_box_reports_no_match_and_escapes_the_query(page, sample_site):
    open_page(page, sample_site, "index.html")
    page.get_by_role("button", name="Search").last.tap()
    page.keyboard.type("<i>(zebra\n")
    expect(page.locator("#search-results")).to_contain_text("“<i>(zebra”: none")
