"""report.md, an article made of the cells that the executed notebooks tag for it."""

import re
from base64 import b64decode
from collections.abc import Iterator, Mapping
from pathlib import Path
from textwrap import shorten
from typing import Any

from lsqrepro.cli.citations import find_cited_references
from lsqrepro.cli.notebooks import Notebook, get_tagged_cells, strip_links
from lsqrepro.cli.results import get_versions
from lsqrepro.display.formatting import escape_markdown, format_list
from lsqrepro.display.summaries import PAPER_ONLY_NOTICE
from lsqrepro.model import ClassifierResults

_SECTION_TITLES = {
    "report-summary": "Summary",
    "report-method": "Method",
    "report-deviations": "Deviations from the paper",
    "report-results": "Results",
    "report-robustness": "Robustness",
    "report-conclusions": "Conclusions",
}
_TAGS_WITH_SUBSECTIONS = {"report-results", "report-robustness"}
# What the article lacks if that notebook did not run.
_TOPICS = {
    "05": "the assumptions of OLS",
    "06": "other starts of k-means",
    "07": "other weights",
    "08": "other thresholds",
    "10": "the test error",
    "11": "the paper's claims",
    "12": "other regressors",
}
_FRONT_MATTER = """---
# For Word or PDF: pandoc report.md -L report.lua -o report.docx (or report.pdf)
title: "A Least Square Linear Classifier with Standard Error"
subtitle: "{subtitle}"
author: ""
geometry: margin=2.5cm
header-includes: \\ifdefined\\DeclareUnicodeCharacter\\DeclareUnicodeCharacter{{2212}}{{$-$}}\\fi
---"""
_REPLICATION = "A partial replication of Wang, Zhao and Xie (2017)"
_APPLICATION = "The method of Wang, Zhao and Xie (2017), with other data or settings"
_HEADING = re.compile(r"^#+ (.*)", re.MULTILINE)
# A link to a notebook in parentheses, and a paper-only passage's label and quotation marks.
_NOTEBOOK_MARKUP = re.compile(
    r" \(\[[^]]*\]\(\w+\.ipynb[^)]*\)\)|^> ?(\*\*The paper's run\*\* \(.*?\)\. )?", re.MULTILINE
)


def write_report(
    notebooks: Mapping[str, Notebook], result: ClassifierResults, run_directory: Path
) -> None:
    """Save every figure of `notebooks`, keyed by file stem, and the article if 00 is among them."""
    by_number = {stem[:2]: notebook for stem, notebook in sorted(notebooks.items())}
    filenames = _save_figures(by_number, run_directory / "figures")
    if "00" not in by_number:
        return
    sections = {
        title: _render_section(by_number, tag, filenames) for tag, title in _SECTION_TITLES.items()
    }
    if omitted := [topic for number, topic in _TOPICS.items() if number not in by_number]:
        sections["Summary"] += f"\n\nThis run did not examine {format_list(omitted)}."
    versions = format_list(f"{name} {version}" for name, version in get_versions().items())
    sections["Software versions"] = f"The results were computed with {versions}."
    sections["References"] = "\n\n".join(find_cited_references("\n".join(sections.values())))
    blocks = [
        _FRONT_MATTER.format(subtitle=_APPLICATION if result.departures else _REPLICATION),
        *(f"# {title}\n\n{text}" for title, text in sections.items() if text),
    ]
    (run_directory / "report.md").write_text("\n\n".join(blocks) + "\n", newline="\n")
    Path(__file__).with_name("report.lua").copy_into(run_directory)


def _render_section(
    notebooks: Mapping[str, Notebook], tag: str, filenames: Mapping[str, str]
) -> str:
    cells = [cell for notebook in notebooks.values() for cell in get_tagged_cells(notebook, tag)]
    heading = r"## \1" if tag in _TAGS_WITH_SUBSECTIONS else ""
    blocks = (block.strip() for cell in cells for block in _render_cell(cell, heading, filenames))
    return "\n\n".join(filter(None, blocks))


def _render_cell(cell: Any, heading: str, filenames: Mapping[str, str]) -> Iterator[str]:
    """Yield a cell's prose or outputs as Markdown. `heading` is the template for its headings."""
    if cell.cell_type == "markdown":
        yield strip_links(_HEADING.sub(heading, _NOTEBOOK_MARKUP.sub("", cell.source)))
    for output in cell.get("outputs", []):
        data = output.get("data", {})
        if "image/png" in data:
            image = f"![{escape_markdown(_get_caption(output))}]"
            # The space keeps pandoc from adding a second caption, with a number of its own.
            yield f"{image}(figures/{filenames[data['image/png']]}){{width=100%}}&nbsp;"
        elif "text/markdown" in data:
            yield data["text/markdown"].replace(PAPER_ONLY_NOTICE, "")
        elif output.get("name") == "stdout":  # a warning on stderr would hold a local path
            yield from map(escape_markdown, output.text.splitlines())


def _save_figures(notebooks: Mapping[str, Notebook], directory: Path) -> dict[str, str]:
    """Write each PNG output, and return a mapping from its base64 data to its filename."""
    directory.mkdir(exist_ok=True)
    filenames: dict[str, str] = {}
    for number, notebook in notebooks.items():
        outputs = (output for cell in notebook.cells for output in cell.get("outputs", []))
        images = (output for output in outputs if "image/png" in output.get("data", {}))
        for index, output in enumerate(images, start=1):
            filename = _make_filename(f"{number}-{index}", _get_caption(output))
            (directory / filename).write_bytes(b64decode(output.data["image/png"]))
            filenames.setdefault(output.data["image/png"], filename)
    return filenames


def _get_caption(output: Any) -> str:
    return output.metadata.get("image/png", {}).get("alt", "")


def _make_filename(prefix: str, caption: str) -> str:
    """Join `prefix` and the first sentence of `caption`, in at most 80 characters."""
    sentence = re.split(r"(?<!Fig)(?<!Eq)[.:;] ", caption)[0]
    words = re.findall(r"[a-z0-9]+", re.sub("[',]", "", sentence.lower()))
    return shorten(" ".join([prefix, *words]), 76, placeholder="").replace(" ", "-") + ".png"
