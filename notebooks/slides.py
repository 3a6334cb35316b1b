"""nbconvert configuration that turns a notebook into one file of slides.

jupyter nbconvert --config notebooks/slides.py notebooks/[01]*.ipynb \
    --output-dir slides
"""

from html import escape
from itertools import pairwise

from lsqrepro.cli.notebooks import get_tags, strip_links

HIDDEN_TAGS = {"parameters", "setup", "slider", "solution", "check"}


def set_slide_types(notebook, resources):
    """Remove the hidden cells, and mark those that start a slide."""
    notebook.cells = [
        cell for cell in notebook.cells if not get_tags(cell) & HIDDEN_TAGS
    ]
    for previous, cell in pairwise(notebook.cells):
        slide_type = "-" if continues_slide(previous, cell) else "slide"
        cell.metadata.slideshow = {"slide_type": slide_type}
    return notebook, resources


def continues_slide(previous, cell):
    """Keep a cell under a bare heading, and prose after code or an exercise."""
    last_line = previous.source.rpartition("\n")[2]
    if previous.cell_type == "markdown" and last_line.startswith("#"):
        return True
    is_text = cell.cell_type == "markdown" and not cell.source.startswith("#")
    is_prose = is_text or "sentence" in get_tags(cell)
    return is_prose and (
        previous.cell_type == "code" or "exercise" in get_tags(previous)
    )


def make_self_contained(notebook, resources):
    """Remove links to other files, and keep each image's alt text."""
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = strip_links(cell.source)
        for output in cell.get("outputs", []):
            image_metadata = output.get("metadata", {}).get("image/png", {})
            # nbconvert drops an image's alt text, but passes HTML on unchanged.
            if "alt" in image_metadata:
                alt_text = escape(image_metadata["alt"])
                url = f"data:image/png;base64,{output.data['image/png']}"
                html = f'<img alt="{alt_text}" src="{url}">'
                output.data = {"text/html": html}
    return notebook, resources


config = get_config()  # noqa: F821 (nbconvert provides it)
config.NbConvertApp.export_format = "slides"
config.SlidesExporter.preprocessors = [set_slide_types, make_self_contained]
config.SlidesExporter.reveal_width = "1200"  # pixels, for 80 characters of code
config.SlidesExporter.reveal_scroll = True  # or a long table is cut off
config.SlidesExporter.exclude_input_prompt = True
config.SlidesExporter.exclude_output_prompt = True
config.TagRemovePreprocessor.remove_input_tags = {"sentence"}
