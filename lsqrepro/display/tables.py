"""A captioned table, rendered alike as text, HTML and Markdown."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from lsqrepro.display.formatting import (
    escape_markdown,
    get_exponent,
    make_caption_bundle,
    make_format_spec,
    select_number_format,
)

_NUMERIC_CELL = re.compile(r"([-−–+±\d.,e%]| to )*")
_WRAP_LENGTH = 26  # only a cell with more characters wraps
_MAX_PAGE_COLUMNS = 8  # that fit on a printed page, beside the index
_INTERVAL_HEADINGS = {"value": "estimate", "low": "95% confidence interval"}


@dataclass(frozen=True, repr=False)
class Table:
    """A table with its caption.

    Parameters
    ----------
    frame : DataFrame
        The values at full precision, which `save` writes.
    caption : str
        Plain text.
    cells : DataFrame
        The formatted values, which are displayed.
    """

    frame: pd.DataFrame
    caption: str
    cells: pd.DataFrame

    def save(self, output_directory: str | PathLike[str] | None, name: str) -> Table:
        """Write `frame` as a CSV file.

        Parameters
        ----------
        output_directory : path-like or None
            Created if missing. If None, nothing is written.
        name : str
            The file's name.

        Returns
        -------
        Table
            This table, so that a cell can both save and display it.
        """
        if output_directory is not None:
            text = self.frame.to_csv(lineterminator="\n")
            # The byte-order mark makes Excel read UTF-8; plain ASCII needs none.
            encoding = "ascii" if text.isascii() else "utf-8-sig"
            Path(output_directory).mkdir(parents=True, exist_ok=True)
            Path(output_directory, name).write_bytes(text.encode(encoding))
        return self

    def __repr__(self) -> str:
        cells = self.cells.rename_axis(index=None, columns=self.cells.index.name)
        with pd.option_context("display.unicode.east_asian_width", True):
            return f"{self.caption}\n{cells.to_string()}"

    def _repr_html_(self) -> str:
        (header, *body), alignments = _get_rows_and_alignments(self.cells)
        caption = make_caption_bundle(self.caption)["text/html"]
        rows = "\n".join(_format_html_row(row, alignments, "td") for row in body)
        return (
            f'<div class="mathjax_ignore tex2jax_ignore">{caption}\n'
            '<div style="overflow-x:auto"><table class="dataframe" style="margin-left:0">'
            f"<thead>{_format_html_row(header, alignments, 'th')}</thead>"
            f"<tbody>\n{rows}\n</tbody></table></div></div>"
        )

    def _repr_markdown_(self) -> str:
        """Render as pipe tables, which pandoc converts to native Word and LaTeX tables."""
        tables = [
            _format_pipe_table(self.cells.iloc[:, start : start + _MAX_PAGE_COLUMNS])
            for start in range(0, self.cells.shape[1], _MAX_PAGE_COLUMNS)
        ]
        return "\n\n".join([make_caption_bundle(self.caption)["text/markdown"], *tables])


def _get_rows_and_alignments(cells: pd.DataFrame) -> tuple[list[list[str]], list[str]]:
    """Return the rows as text, header first, and the alignment of each column."""
    rows = [[cells.index.name or "", *cells], *cells.itertuples()]
    numeric_mask = [all(map(_NUMERIC_CELL.fullmatch, column)) for _, column in cells.items()]
    alignments = ["right" if is_numeric else "left" for is_numeric in [False, *numeric_mask]]
    return [[str(cell) for cell in row] for row in rows], alignments


def _format_html_row(row: list[str], alignments: list[str], tag: str) -> str:
    """Format one `<tr>` of `tag` elements."""
    html = ""
    for text, alignment in zip(row, alignments):
        class_attribute = ' class="long"' if len(text) > _WRAP_LENGTH else ""
        html += f'<{tag} style="text-align:{alignment}"{class_attribute}>{escape(text)}</{tag}>'
    return f"<tr>{html}</tr>"


def _format_pipe_table(cells: pd.DataFrame) -> str:
    """Format `cells` as one Markdown pipe table."""
    rows, alignments = _get_rows_and_alignments(cells)
    delimiters = []
    for column, alignment in zip(zip(*rows), alignments):
        dashes = "-" * _compute_column_width(column)
        delimiters.append(f"{dashes}:" if alignment == "right" else f":{dashes}")
    header, *body = ([escape_markdown(text) for text in row] for row in rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, delimiters, *body])


def _compute_column_width(column: tuple[str, ...]) -> int:
    """Compute the number of dashes, pandoc's relative width, at which no word has to break."""
    max_word_length = max(map(len, " ".join(column).split()), default=0)
    return 3 + min(max_word_length, 12) + min(max(map(len, column)), 2 * _WRAP_LENGTH) // 4


def make_table(
    data: Any, caption: str, decimals: int = 4, formats: Mapping[str, str] | None = None
) -> Table:
    """Make a captioned table in which the numbers of each column share one format.

    Parameters
    ----------
    data : DataFrame, or any argument of its constructor
        The columns `value`, `low` and `high` are displayed as an estimate and its 95% confidence
        interval. Underscores in a column's name are displayed as spaces.
    caption : str
        Plain text.
    decimals : int, default=4
        Decimal places. A column of small or close values gets more.
    formats : mapping of str to str, optional
        Format specs by column name, such as ``{"share": ".0%"}``.

    Returns
    -------
    Table
    """
    frame = pd.DataFrame(data)
    columns = {}
    for name, column in frame.items():
        spec = select_number_format(column, decimals) if column.dtype.kind == "f" else ""
        spec = (formats or {}).get(name, spec)
        columns[name] = ["–" if pd.isna(cell) else format(cell, spec) for cell in column]
    if "low" in columns and "high" in columns:
        intervals = zip(columns["low"], columns.pop("high"))
        columns["low"] = ["–" if "–" in bounds else " to ".join(bounds) for bounds in intervals]
        columns = {_INTERVAL_HEADINGS.get(name, name): column for name, column in columns.items()}
    cells = pd.DataFrame(columns, frame.index).rename(columns=_format_heading)
    return Table(frame, caption, cells.rename_axis(_format_heading(frame.index.name)))


def make_mixed_units_table(frame: pd.DataFrame, caption: str, scales: Iterable[float]) -> Table:
    """Make a captioned table in which each row has its own unit, and so its own precision.

    Parameters
    ----------
    frame : DataFrame
    caption : str
        Plain text.
    scales : iterable of float, of length n_rows
        Each row is rounded at the third significant digit of its scale, such as its standard
        deviation.

    Returns
    -------
    Table
    """
    cells = frame.astype(str)
    row_decimals = [2 - get_exponent(scale) for scale in scales]
    for name in frame.select_dtypes(float):
        cells[name] = [
            format(value, make_format_spec(value, decimals))
            for value, decimals in zip(frame[name], row_decimals)
        ]
    return Table(frame, caption, cells)


def _format_heading(name: Any) -> Any:
    """Convert an identifier to words. A user's name follows its symbol, so it never is one."""
    if isinstance(name, str) and name.isidentifier():
        return name.replace("held_out_error", "test RMSE").replace("_", " ")
    return name
