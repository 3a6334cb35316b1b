import re

import pytest
from bs4 import BeautifulSoup

pytestmark = pytest.mark.xdist_group("book")


def read_article(path):
    return BeautifulSoup(path.read_bytes(), "html.parser").article


def test_contents_have_three_parts(site):
    parts = read_article(site / "index.html").select(".toctree-wrapper:has(.caption)")
    assert {p.p.text: " ".join(a.text[:2] for a in p.select("a")) for p in parts[:3]} == {
        "The tools": "01 02 03 04",
        "The reproduction": "05 06 07 08",
        "Our additions": "09 10 11 12 13",
    }


def test_front_page_links_to_the_chinese_readme(site):
    link = read_article(site / "index.html").find("a", string="中文说明")
    readme = read_article(site / link["href"])
    assert "最小二乘" in readme.text
    assert readme.select("a[href^='00_']")


def test_index_has_every_item_of_the_paper(paper_index):
    text = " ".join(item for item, _ in paper_index)
    assert len(set(re.findall(r"(?:Eq\.|Table|Fig\.) \d+", text))) == 15 + 6 + 1


def test_index_of_a_run_lists_only_its_notebooks(run_site):
    index = read_article(run_site / "index.html").tbody.text
    assert "Eq. 12" in index
    assert "Eq. 14" not in index
