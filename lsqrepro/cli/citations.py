"""Select the entries of docs/references.md that a text cites."""

import re

from lsqrepro.resources import ROOT

_ENTRY = re.compile(r"^- ((.+?) \((\d{4})\)\..*)", re.MULTILINE)  # whole text, authors, year
_CHINESE_TITLE = re.compile(r" In Chinese: [^\[]*(?= \[)")  # which pdfLaTeX cannot typeset


def find_cited_references(text: str) -> list[str]:
    """Return the paper and each work that `text` cites, as sorted Markdown paragraphs.

    A citation is "Authors (Year)" or "Authors, Year", with all the authors or "First et al."
    """
    references = []
    for entry, authors, year in _ENTRY.findall((ROOT / "docs" / "references.md").read_text()):
        first_author = re.split(",| and ", authors)[0]
        names = rf"(?:{re.escape(authors)}|{re.escape(first_author)} et al\.)"
        if first_author == "Wang Gang-gang" or re.search(rf"\b{names}('s)?( \(|, ){year}", text):
            references.append(_CHINESE_TITLE.sub("", entry))
    return sorted(references)
