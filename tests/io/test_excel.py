"""Reading of workbooks."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwt
from odf.opendocument import OpenDocumentSpreadsheet
from odf.table import CoveredTableCell, Table, TableCell, TableRow

from lsqrepro import InputError, load
from reading import (
    CLEAN,
    LABELLED,
    assert_clean,
    read_dataset,
)


def write_xls(path, rows):
    workbook = xlwt.Workbook()
    sheet = workbook.add_sheet("data")
    for i, row in enumerate(rows):
        for j, cell in enumerate(row):
            sheet.write(i, j, cell)
    workbook.save(path)


def write_sheets(path, **sheets):
    with pd.ExcelWriter(path) as workbook:
        for name, table in sheets.items():
            table.to_excel(workbook, sheet_name=name, index=False)
    return path


def edit_workbook(path, edit):
    workbook = openpyxl.load_workbook(path)
    edit(workbook)
    workbook.save(path)
    return path


@pytest.mark.parametrize("suffix", ["xlsx", "ods", "xls"])
def test_workbook_formats(tmp_path, suffix):
    path = tmp_path / f"table.{suffix}"
    if suffix == "xls":
        write_xls(path, [["Title"], [], list(LABELLED), *LABELLED.to_numpy().tolist()])
    else:
        LABELLED.assign(day=pd.Timestamp("2020-01-01")).to_excel(str(path), startrow=2, startcol=1)
    data = read_dataset(path)
    assert_clean(data)
    assert data.source_rows[0] == 4


def test_identical_sheets_are_read_once(tmp_path):
    notes = pd.DataFrame({"About": ["text"]})
    shuffled = CLEAN.sample(frac=1, random_state=1)
    assert_clean(
        read_dataset(write_sheets(tmp_path / "a.xlsx", Notes=notes, One=CLEAN, Two=shuffled))
    )


def test_different_sheets_require_setting(tmp_path):
    path = write_sheets(tmp_path / "a.xlsx", Old=CLEAN[:50], New=CLEAN)
    with pytest.raises(InputError, match="Old, New.*sheet="):
        load(path)
    for sheet in ("new", 2):
        assert_clean(read_dataset(path, sheet=sheet))
    with pytest.raises(InputError, match="Choose from: Old, New"):
        load(path, sheet="Neww")


def test_hidden_sheet_requires_name(tmp_path):
    path = write_sheets(tmp_path / "a.xlsx", Lookup=CLEAN[:50], Data=CLEAN)
    edit_workbook(path, lambda workbook: setattr(workbook["Lookup"], "sheet_state", "hidden"))
    assert_clean(read_dataset(path))
    assert_clean(read_dataset(path, sheet=1))
    assert len(load(path, sheet="Lookup")) == 50


def test_chart_sheet_is_skipped(tmp_path):
    workbook = xlwt.Workbook()
    for name, rows in (("Plot", CLEAN[:9]), ("Data", CLEAN)):
        sheet = workbook.add_sheet(name)
        for (i, j), cell in np.ndenumerate(rows):
            sheet.write(i, j, cell)
    workbook.save(path := tmp_path / "a.xls")
    # The sheet's record holds its type, the length of its name, a flag and the name.
    path.write_bytes(path.read_bytes().replace(b"\0\4\0Plot", b"\2\4\0Plot"))
    assert_clean(read_dataset(path))


def test_merged_number_fills_rows(tmp_path):
    path = write_sheets(tmp_path / "a.xlsx", Data=CLEAN)
    table = load(edit_workbook(path, lambda workbook: workbook["Data"].merge_cells("A3:A5")))
    assert list(table.area[:5]) == list(CLEAN.area[[0, 1, 1, 1, 4]])


def test_ods_merges_with_repeated_cells(tmp_path):
    """LibreOffice stores a run of equal cells or rows once."""
    sheet = Table(name="Data")
    sheet.addElement(blank := TableRow(numberrowsrepeated=3))
    blank.addElement(TableCell())
    for i, (area, *others) in enumerate(CLEAN[:6].to_numpy()):
        sheet.addElement(row := TableRow())
        row.addElement(TableCell(numbercolumnsrepeated=2))
        merged = TableCell(valuetype="float", value=area, numberrowsspanned=3)
        row.addElement(CoveredTableCell() if i % 3 else merged)
        for value in others:
            row.addElement(TableCell(valuetype="float", value=value))
    workbook = OpenDocumentSpreadsheet()
    workbook.spreadsheet.addElement(sheet)
    workbook.save(path := tmp_path / "a.ods")
    assert list(load(path).iloc[:, 0]) == list(CLEAN.area[[0, 0, 0, 3, 3, 3]])


@pytest.mark.parametrize("cell", ["Z1048576", "XFD1000"])
def test_distant_cell_raises_unless_empty(tmp_path, cell):
    path = write_sheets(tmp_path / "a.xlsx", Data=CLEAN)
    edit_workbook(path, lambda workbook: setattr(workbook["Data"][cell], "number_format", "0.00"))
    assert_clean(read_dataset(path))
    with pytest.raises(InputError, match=f"stray cell .* {cell}"):
        load(edit_workbook(path, lambda workbook: workbook["Data"].__setitem__(cell, "x")))


@pytest.mark.parametrize("sheet", ["One", "Two"])
@pytest.mark.parametrize("address", ["G1", "G5", "D5", "A45"])
def test_remark_does_not_distinguish_sheets(tmp_path, sheet, address):
    path = write_sheets(tmp_path / "a.xlsx", One=CLEAN[:40], Two=CLEAN[:40][::-1])
    edit_workbook(path, lambda workbook: workbook[sheet].__setitem__(address, "checked"))
    assert np.array_equal(read_dataset(path, target="price").values, CLEAN[:40])


def test_text_column_distinguishes_sheets(tmp_path):
    path = write_sheets(tmp_path / "a.xlsx", One=LABELLED[:9], Two=LABELLED[:9].assign(site="Rome"))
    with pytest.raises(InputError, match="different tables"):
        load(path)


def test_sheet_number_may_stand_for_zero_padded_name(tmp_path):
    """papermill passes `-p sheet 02` as the integer 2."""
    path = write_sheets(tmp_path / "a.xlsx", **{"02": CLEAN[:5], "07": CLEAN[:6], "03": CLEAN[:7]})
    with pytest.raises(InputError, match="sheet='02' or sheet='07'"):
        load(path, sheet=2)
    assert [len(load(path, sheet=sheet)) for sheet in ("02", 7, 3, 1)] == [5, 6, 7, 5]
