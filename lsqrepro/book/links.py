"""Resolve links and notebook references, in a book that may lack some notebooks or sections."""

import posixpath
import re
from collections.abc import Iterable, Mapping

from lsqrepro.cli.notebooks import Notebook

CHINESE_README = "README.zh.md"
REFERENCES = "references.md"
FIGURE = "figure-1.png"  # shown by the Chinese README

_CODE_SPAN = r"(?P<fence>`+).*?(?P=fence)"  # may hold a user's column name, so it is left as it is
_LINK = r"\[(?P<text>[^]]+)]\((?!\w+:|#)(?:\.\./(?:docs|notebooks)/)?(?P<target>[^)\s]+)\)"
_MENTION = r"(?P<mention>\b[Nn]otebooks? \d\d(?:(?:, | and | or | to |–)\d\d)*\b(?:'s)?)"
_EMPTY_TABLE = re.compile(r"^\|.*\n\|[-:| ]+$(?!\n\|)", re.MULTILINE)


def make_anchor(heading: str) -> str:
    """Make JupyterLab's anchor for `heading`, so that the same links work there and in the book."""
    return heading.replace(" ", "-")


class LinkResolver:
    """Rewrites the references in Markdown to fit a book of `notebooks` and `documents`."""

    def __init__(self, notebooks: Mapping[str, Notebook], documents: Iterable[str] = ()) -> None:
        self.notebook_numbers = {name[:2] for name in notebooks}
        self.targets = {*documents, FIGURE, *notebooks}
        for name, notebook in notebooks.items():
            prose = "\n".join(c.source for c in notebook.cells if c.cell_type == "markdown")
            headings = re.findall(r"^#+ (.+)", prose, re.MULTILINE)
            self.targets |= {f"{name}#{make_anchor(heading)}" for heading in headings}

    def resolve_links(self, markdown: str, page_name: str = "") -> str:
        """Drop the table rows whose links are all broken, and rewrite the other references."""
        marker = "（本书未收录）" if page_name == CHINESE_README else " (not in this book)"
        lines = [line for line in markdown.split("\n") if not self._is_broken_row(line)]
        markdown = _EMPTY_TABLE.sub("", "\n".join(lines))
        pattern = f"{_CODE_SPAN}|{_LINK}|{_MENTION}"
        return re.sub(pattern, lambda match: self._rewrite_match(match, marker), markdown)

    def _is_broken_row(self, line: str) -> bool:
        """Test for a table row that links to notebooks, but to none in the book."""
        targets = {link["target"] for link in re.finditer(_LINK, line) if ".ipynb" in link[0]}
        return line.startswith("|") and bool(targets) and not targets & self.targets

    def _rewrite_match(self, match: re.Match[str], marker: str) -> str:
        """Rewrite one link or mention. `marker` follows a notebook that the book lacks."""
        if match["target"]:
            return self._rewrite_link(match["text"], match["target"], marker)
        numbers = set(re.findall(r"\d\d", match["mention"] or ""))
        if numbers <= self.notebook_numbers:
            return match[0]
        return match[0] + (" (not all in this book)" if numbers & self.notebook_numbers else marker)

    def _rewrite_link(self, text: str, target: str, marker: str) -> str:
        """Keep a link that works, and otherwise say where its target is."""
        if target in self.targets:
            return f"[{text}]({target})"
        file = target.partition("#")[0]
        if file in self.targets:  # the section was removed
            return text
        if file.endswith(".ipynb"):
            number = file[:2]
            return text + (marker if number in text else f" (notebook {number}, not in this book)")
        path = posixpath.normpath(f"docs/{file}")  # in the repository
        return f"`{path}`" if path in text else f"{text} (`{path}`)"
