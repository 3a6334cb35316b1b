"""Extract the text of each section, for static/searchtools.js."""

import json
from pathlib import Path
from typing import Any

from bs4 import BeautifulSoup

_NOT_INDEXED = ".headerlink, details > :not(summary), .sliders"  # solutions stay hidden
_CODE = "pre, .cell_output tr"


def write_search_index(site: Path, page_names: list[str]) -> None:
    """Write searchindex.js, with a record for each section of these HTML pages."""
    # The front page's index links each of the paper's items to its section.
    rows: Any = BeautifulSoup((site / "index.html").read_text(), "html.parser").select("tr")
    items = [(link["href"], row.td.text) for row in rows for link in row.select("a")]
    sections = []
    for name in page_names:
        page: Any = BeautifulSoup((site / name).read_text(), "html.parser")
        for element in page.select(_NOT_INDEXED):
            element.decompose()
        for heading in page.select("article section > :is(h1, h2, h3, h4)"):
            section = heading.parent
            url = f"{name}#{section['id']}"
            sections.append(
                {
                    "url": url,
                    "page": page.article.h1.text,
                    "heading": heading.text,
                    "items": [
                        *(item for href, item in items if href == url),
                        *_extract_texts(section, ".numbered"),
                    ],
                    # The notebooks set a term in bold where they define it.
                    "terms": _extract_texts(section, "strong:not(.cell_output *)"),
                    "prose": _extract_texts(section, f":is(p, tr):not({_CODE}, tr p)"),
                    "code": _extract_texts(section, _CODE),
                }
            )
    (site / "searchindex.js").write_text(f"const SECTIONS = {json.dumps(sections)};")


def _extract_texts(section: Any, selector: str) -> list[str]:
    """Extract the text of each element that matches `selector`, outside any subsection."""
    return [
        " ".join(element.get_text(" " if element.name == "tr" else "").split())
        for element in section.select(selector)
        if element.find_parent("section") is section
    ]
