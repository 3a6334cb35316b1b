"""Assign the text above a delimited file's numbers to the columns that it names."""

import re
from collections import Counter

import numpy as np

from lsqrepro.io.header_detection import Rows
from lsqrepro.io.number_parsing import infer_cell_type, is_comment

_WORD = re.compile(r'"[^"]*"|\S+')
_PHRASE = re.compile(r"\S+( \S+)*")
_LONG_COMMENT = re.compile(r"\s*#\S*( \S+){4}")  # unlike "# of rooms"
_SENTENCE = re.compile(r"\W*[#%].*( (the|of|in|on|at|by|for|from|with|and|is|are) |[.:]$)", re.I)


def align_headers(text_rows: Rows, rows: Rows, start: int, lines: list[str]) -> tuple[Rows, int]:
    """Return the header rows that fit, and the column count. Give `lines` if spaces split them."""
    data_indices = [i for i in range(start, len(rows)) if rows[i] and not is_comment(rows[i][0])]
    width = Counter(len(rows[i]) for i in data_indices or [start]).most_common(1)[0][0]
    full_indices = [i for i in data_indices if len(rows[i]) == width]
    # R and pandas write no name above the row labels.
    first_cells = (rows[i][0] for i in full_indices)
    labels = {cell for cell in first_cells if cell.isdigit() or infer_cell_type(cell) == "text"}
    has_labels = len(labels) == len(full_indices) and any(rows[i][-1] for i in full_indices)
    name_counts = (width, width - 1) if has_labels else (width,)

    if lines:
        data_lines = [lines[i].expandtabs() for i in full_indices]
        text_rows = [
            _split_names(lines[rows.index(row)], data_lines, name_counts) for row in text_rows
        ]
    headers = [row for row in text_rows if row and not _LONG_COMMENT.match(row[0])]
    headers = [["", *row] if len(row) in name_counts[1:] else row for row in headers]
    return headers, max(map(len, headers), default=width)


def _split_names(line: str, data_lines: list[str], name_counts: tuple[int, ...]) -> list[str]:
    """Split a line of spaced text into column names, or return [] if it does not name them."""
    text = re.sub(r"^\s*[#%]+\s", lambda prefix: " " * prefix.end(), line).expandtabs()
    phrases = list(_PHRASE.finditer(text))
    words = list(_WORD.finditer(text))
    is_aligned = sum("  " in data_line for data_line in data_lines) > len(data_lines) / 2
    is_word_list = not (is_aligned or _SENTENCE.match(line))  # as programs write their columns
    candidates = ((phrases, len(phrases) == name_counts[0]), (words, is_word_list))
    for names, count_suffices in candidates:
        counts = [n for n in name_counts if is_aligned and _are_above_columns(names, data_lines, n)]
        counts += [n for n in name_counts if count_suffices and len(names) == n]
        if counts:
            return [""] * (name_counts[0] - counts[0]) + [name[0].strip('"') for name in names]
    return []


def _are_above_columns(names: list[re.Match], data_lines: list[str], count: int) -> bool:
    """Check that the first `count` names overlap the last `count` columns, one to one."""
    columns = list(zip(*(_WORD.finditer(line) for line in data_lines)))
    left = np.array([min(cell.start() for cell in column) for column in columns])
    right = np.array([max(cell.end() for cell in column) for column in columns])
    overlaps = [(left < name.end()) & (name.start() < right) for name in names[:count]]
    # Any further names belong to columns on the right that are empty in most rows.
    are_others_beyond = all(name.start() > right[-1] for name in names[count:])
    return are_others_beyond and np.array_equal(overlaps, np.eye(len(columns))[-count:])
