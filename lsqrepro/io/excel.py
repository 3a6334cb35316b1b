"""Read the table in a workbook, as a spreadsheet program displays it."""

import re
import zipfile
from collections.abc import Iterator
from io import BytesIO
from xml.etree import ElementTree

import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from lsqrepro.errors import InputError
from lsqrepro.io import limits
from lsqrepro.io.header_detection import Rows, find_header, make_no_table_error
from lsqrepro.io.number_parsing import SAMPLE_SIZE, infer_cell_type, normalize_text, parse_number
from lsqrepro.io.raw_table import RawTable, join_header

_ODS_NAMESPACE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_ZIP_SIGNATURE = b"PK"
_OLE_SIGNATURE = b"\xd0\xcf"
_MAX_SPARSE_AREA = 2_000_000  # the cells that a sheet may span, however few are filled


def read_workbook(data: bytes, sheet: str | None) -> RawTable:
    """Read the table on `sheet`, or else the only distinct table on the visible sheets."""
    sheets = _read_sheets(data, sheet)
    # A sheet of notes may hold one column of numbers, so larger tables take precedence.
    if not (tables := _find_tables(sheets, 2) or _find_tables(sheets, 1)):
        all_rows = [row for rows in sheets.values() for row in rows]
        raise make_no_table_error(all_rows, ", ".join(sheets))
    name, table = next(iter(tables.items()))
    if len(tables) > 1:
        if len(set(map(_hash_table, tables.values()))) > 1:
            cause = f"There are different tables on the sheets {', '.join(tables)}."
            raise InputError(cause, ("sheet", ...))
        table.notes.append(f"Every sheet holds the same rows, so only one is read: {name}.")
    return table._replace(may_hold_formulas=True)


def _find_tables(sheets: dict[str, Rows], min_size: int) -> dict[str, RawTable]:
    """Find each sheet's table, if it has at least `min_size` rows and numeric columns."""
    tables = {}
    for name, rows in sheets.items():
        header_rows, start = find_header(rows[:SAMPLE_SIZE], min_size) or ([], len(rows))
        if len(rows) - start >= min_size:
            body = pd.DataFrame(rows[start:], range(start + 1, len(rows) + 1), dtype=object)
            tables[name] = join_header(header_rows, body.mask(body == "").infer_objects())
    return tables


def _hash_table(table: RawTable) -> tuple[tuple[str, ...], bytes]:
    """Hash the names and rows, in any order of rows, and without remarks beside or below them."""
    is_number = table.cells.apply(
        lambda column: (
            column.notna()
            if column.dtype.kind in "fiu"
            else column.map(infer_cell_type) == "number"
        )
    )
    cells = table.cells[is_number.any(axis=1)]
    cells = cells.loc[:, is_number.any() | (cells.count() > len(cells) / 2)]
    row_hashes = pd.util.hash_pandas_object(cells.infer_objects(), index=False)
    return tuple(cells), np.sort(row_hashes).tobytes()


def _read_sheets(data: bytes, sheet: str | None) -> dict[str, Rows]:
    """Read the rows of `sheet`, or else of each visible worksheet."""
    if not data.startswith((_ZIP_SIGNATURE, _OLE_SIGNATURE)):
        markup = "HTML or XML. Open it in a spreadsheet, and save it as xlsx"
        content = markup if b"<" in data[:20] else "text. Rename it to end in .csv"
        raise InputError(f"The file is named as a workbook, but it holds {content}.")
    is_ods = b"opendocument.spreadsheet" in data[:200]
    if data.startswith(_ZIP_SIGNATURE):
        _validate_archive(zipfile.ZipFile(BytesIO(data)))
    try:
        workbook = CalamineWorkbook.from_filelike(BytesIO(data))
        sheets = {
            name: workbook.get_sheet_by_name(name, load_merged_cells=not is_ods)
            for name in _select_sheets(workbook, sheet)
        }
    except CalamineError as error:
        raise InputError(f"Cannot read the file as a workbook: {error}") from None

    grids: dict = {name: sheets[name].to_python(skip_empty_area=False) for name in sheets}
    for name, rows in grids.items():
        # A number that is merged down several rows belongs to each of them.
        ranges = _iter_ods_merges(data, name) if is_ods else sheets[name].merged_cell_ranges
        for (top, left), (bottom, _) in ranges or ():
            is_inside = top < len(rows) and left < len(rows[top])
            if is_inside and infer_cell_type(rows[top][left]) == "number":
                for row in rows[top : bottom + 1]:
                    row[left] = rows[top][left]
    return grids


def _select_sheets(workbook: CalamineWorkbook, sheet: str | None) -> list[str]:
    """Resolve `sheet` as a name or a position from 1. By default, list the visible worksheets."""
    tabs = [tab for tab in workbook.sheets_metadata if tab.visible == SheetVisibleEnum.Visible]
    visible_names = [tab.name for tab in tabs if tab.typ == SheetTypeEnum.WorkSheet]
    if not sheet:
        return visible_names
    names = {normalize_text(name): name for name in workbook.sheet_names}
    if normalize_text(sheet) in names:
        return [names[normalize_text(sheet)]]
    # papermill turns `-p sheet 02` into 2, so a number may also stand for a name.
    number = parse_number(sheet, "point")
    matches = {tab.name for position, tab in enumerate(tabs, start=1) if position == number}
    matches |= {name for name in visible_names if number and parse_number(name, "point") == number}
    if not matches:
        raise InputError(f"There is no sheet {sheet!r}. Choose from: {', '.join(visible_names)}.")
    if len(matches) > 1:
        raise InputError(
            f"sheet={sheet} may be a position, or a name that was converted to a number. Give the "
            "name as text; in papermill, with -r in place of -p.",
            *(("sheet", name) for name in sorted(matches)),
        )
    return list(matches)


def _iter_ods_merges(data: bytes, name: str) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
    """Yield the corners of merged ranges, which calamine reports for Excel's formats only."""
    content = zipfile.ZipFile(BytesIO(data)).read("content.xml")
    if not re.search(rb'rows-spanned="(?!1")', content):  # most files need no parsing
        return
    tables = ElementTree.fromstring(content).iter(f"{_ODS_NAMESPACE}table")
    table = next(table for table in tables if table.get(f"{_ODS_NAMESPACE}name") == name)
    top = 0
    for row in table.iter(f"{_ODS_NAMESPACE}table-row"):
        left = 0
        for cell in row:
            if row_span := cell.get(f"{_ODS_NAMESPACE}number-rows-spanned"):
                yield (top, left), (top + int(row_span) - 1, left)
            left += int(cell.get(f"{_ODS_NAMESPACE}number-columns-repeated", 1))
        top += int(row.get(f"{_ODS_NAMESPACE}number-rows-repeated", 1))


def _validate_archive(archive: zipfile.ZipFile) -> None:
    """Reject a workbook too large for calamine, which aborts the process if an allocation fails."""
    unpacked_size = sum(member.file_size for member in archive.infolist())
    limits.validate_size("The unpacked workbook", unpacked_size, limits.MAX_UNPACKED_WORKBOOK_BYTES)
    # calamine allocates every cell in a sheet's range, even an empty one.
    for member in archive.infolist():
        with archive.open(member) as xml:
            last_cell = re.findall(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', xml.read(2000))
        if _compute_area(last_cell) > (max_area := max(member.file_size, _MAX_SPARSE_AREA)):
            filled_cells = re.findall(rb'<c r="([A-Z]+)(\d+)"[^>/]*>', archive.read(member))
            if _compute_area(filled_cells) > max_area:  # and not just formatted
                address = b"".join(max(filled_cells, key=lambda cell: _compute_area([cell])))
                raise InputError(f"A sheet has a stray cell at {address.decode()}. Clear it.")


def _compute_area(addresses: list[tuple[bytes, bytes]]) -> int:
    """Count the cells of the range from A1 that holds these (column letters, row) addresses."""
    columns = (
        sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(letters[::-1]))
        for letters, _ in addresses
    )
    return max(columns, default=0) * max((int(row) for _, row in addresses), default=0)
