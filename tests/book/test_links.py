import pytest
from nbformat.v4 import new_markdown_cell, new_notebook

from lsqrepro.book.links import REFERENCES, LinkResolver


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("[a](05_a.ipynb#Kept), notebook 05", "[a](05_a.ipynb#Kept), notebook 05"),
        ("[a](05_a.ipynb#Removed)", "a"),
        ("[a](06_b.ipynb#c)", "a (notebook 06, not in this book)"),
        ("[06](06_b.ipynb), notebook 06", "06 (not in this book), notebook 06 (not in this book)"),
        ("Notebooks 05 and 06 do", "Notebooks 05 and 06 (not all in this book) do"),
        ("`notebook 06` [a](https://a.b/c)", "`notebook 06` [a](https://a.b/c)"),
        ("[a](../docs/references.md)", "[a](references.md)"),
        ("[The manual](../docs/repair.md#a) has", "The manual (`docs/repair.md`) has"),
        ("[a rule](../data/README.md)", "a rule (`data/README.md`)"),
        ("[lsqrepro/paper.py](../lsqrepro/paper.py)", "`lsqrepro/paper.py`"),
        ("|a|\n|-|\n|[b](06_b.ipynb)|\n|c|", "|a|\n|-|\n|c|"),
        ("|a|\n|-|\n|[b](06_b.ipynb)|", ""),
        ("|a|\n|-|\n|[b](usage.md)|", "|a|\n|-|\n|b (`docs/usage.md`)|"),
    ],
)
def test_resolve_leaves_no_broken_reference(markdown, expected):
    notebook = new_notebook(cells=[new_markdown_cell("## Kept")])
    assert LinkResolver({"05_a.ipynb": notebook}, [REFERENCES]).resolve_links(markdown) == expected
