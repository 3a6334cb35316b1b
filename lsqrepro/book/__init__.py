"""`lsqrepro book`: a static site that works from file:// with no network."""

import io
import shutil
import tempfile
import tomllib
from importlib.util import find_spec
from pathlib import Path
from typing import Any

lazy from sphinx.application import Sphinx
lazy from sphinx.util.docutils import docutils_namespace

from lsqrepro.errors import InputError, RunError
from lsqrepro.resources import NOTEBOOKS, ROOT

# Lazy, because the kernels that render the frames import this package too.
lazy from lsqrepro.book.frames import render_sliders
lazy from lsqrepro.book.front_page import format_front_page
lazy from lsqrepro.book.links import CHINESE_README, FIGURE, REFERENCES, LinkResolver
lazy from lsqrepro.book.pages import convert_notebook, is_paper_run
lazy from lsqrepro.book.search_index import write_search_index
lazy from lsqrepro.cli.notebooks import find_notebooks, read_notebook, serialize_notebook
lazy from lsqrepro.cli.output_directory import AtomicOutputDirectory
lazy from lsqrepro.cli.previous_run import PreviousRun


def build_book(run_directory: Path | None, output_directory: Path) -> Path:
    """Build the book of `run_directory`, or of the installed notebooks, and return its path."""
    mathjax: Any = find_spec("sphinx-mathjax-offline")
    if not (mathjax and find_spec("myst_nb") and find_spec("sphinx_book_theme")):
        raise InputError('The book needs its extra. In the checkout, run: pip install ".[book]"')
    paths = find_notebooks([], run_directory / "notebooks" if run_directory else NOTEBOOKS)
    if not paths:
        raise InputError(f"{run_directory} is not a run directory: it has no numbered notebooks/.")
    notebooks = {path.name: read_notebook(path) for path in paths}
    # A failed run has no results.json.
    run = (
        PreviousRun(run_directory)
        if run_directory and (run_directory / "results.json").exists()
        else None
    )
    # The Chinese README states the conclusions of the paper's run.
    documents = [CHINESE_README, REFERENCES] if is_paper_run(notebooks) else [REFERENCES]
    resolver = LinkResolver(notebooks, documents)

    with (
        AtomicOutputDirectory("book", output_directory) as output,
        tempfile.TemporaryDirectory() as temp_directory,
    ):
        source = Path(temp_directory, "source")
        shutil.copytree(Path(__file__).with_name("static"), source / "static")
        # This build of MathJax is one file that needs no fonts.
        shutil.copy(
            Path(mathjax.origin).parent / "static" / "mathjax" / "tex-svg-full.js",
            source / "static",
        )
        shutil.copy(ROOT / "docs" / FIGURE, source)  # Sphinx publishes it only if a page shows it
        for name in documents:
            (source / name).write_text(
                resolver.resolve_links((ROOT / "docs" / name).read_text(), name)
            )
        (source / "index.md").write_text(format_front_page(notebooks, run, resolver))
        sliders = render_sliders(notebooks, run.sha256 if run else None, output.path)
        for name, notebook in notebooks.items():
            page = convert_notebook(notebook, resolver, sliders.get(name, ""), bool(run_directory))
            (source / name).write_bytes(serialize_notebook(page))
        site = _run_sphinx(source)
        write_search_index(site, [f"{Path(name).stem}.html" for name in (*notebooks, *documents)])
        shutil.copytree(
            site,
            output.path,
            dirs_exist_ok=True,
            ignore=shutil.ignore_patterns("_sources", "*.map", "locales"),
        )
        return output.publish()


def _run_sphinx(source: Path) -> Path:
    """Build the HTML beside `source`, and return its directory. Any warning is an error."""
    config = tomllib.loads(Path(__file__).with_name("sphinx.toml").read_text())
    site = source.with_name("site")
    warnings = io.StringIO()
    with docutils_namespace():
        Sphinx(
            source, None, site, site.with_name("doctrees"), "html", config, None, warnings
        ).build()
    if warnings.getvalue():
        raise RunError(f"Sphinx could not build the book:\n{warnings.getvalue()}")
    return site
