"""The front page: the run's data, the index of the paper's items, and the contents."""

import re
from collections.abc import Iterable, Mapping
from itertools import groupby
from pathlib import Path, PureWindowsPath

from lsqrepro.book.links import CHINESE_README, REFERENCES, LinkResolver
from lsqrepro.cli.notebooks import Notebook, find_notebooks, read_notebook
from lsqrepro.cli.previous_run import PreviousRun
from lsqrepro.display.formatting import format_code

# Each part's caption, by the number of its first notebook.
_PARTS = {"00": "", "01": "The tools", "05": "The reproduction", "09": "Our additions"}
_BUILT_IN_DATA = {"ccpp": "the paper's power plant data", "synthetic": "the synthetic sample"}
_INDEX_TABLE = re.compile(r"^## Reading beside the paper\n.*?((?:^\|[^\n]*\n?)+)", re.M | re.S)


def format_front_page(
    notebooks: Mapping[str, Notebook], run: PreviousRun | None, resolver: LinkResolver
) -> str:
    """Fill in the template front.md."""
    (overview_path,) = find_notebooks(["00"])
    overview = notebooks.get(overview_path.name) or read_notebook(overview_path)
    tables = [table for cell in overview.cells for table in _INDEX_TABLE.findall(cell.source)]
    index = resolver.resolve_links("".join(tables)).strip()
    has_readme = CHINESE_README in resolver.targets
    parts = groupby(notebooks, lambda name: _PARTS[max(n for n in _PARTS if n <= name)])
    documents = [f"中文说明 <{CHINESE_README}>", REFERENCES] if has_readme else [REFERENCES]
    return (Path(__file__).with_name("front.md").read_text()).format(
        run=_format_run_notice(run) if run else "",
        first=min(notebooks),
        readme=f"[中文说明]({CHINESE_README})" if has_readme else "",
        index=index and f"## Reading beside the paper\n\n{index}",
        contents="\n".join(
            [*(_format_toctree(*part) for part in parts), _format_toctree("More", documents)]
        ),
    )


def _format_run_notice(run: PreviousRun) -> str:
    """Name the table that `run` used, without its directory."""
    data = run.settings["data"]
    table = _BUILT_IN_DATA.get(data) or format_code(PureWindowsPath(data).name)
    sheet = f", sheet {format_code(run.settings['sheet'])}" if run.settings["sheet"] else ""
    return f"**This book shows a run on {table}{sheet}**, in the notebooks listed below."


def _format_toctree(caption: str, entries: Iterable[str]) -> str:
    """Format one part of the contents as a MyST directive."""
    options = [":maxdepth: 1", f":caption: {caption}" if caption else ""]
    return "\n".join(["```{toctree}", *options, "", *entries, "```"])
