"""New rows are matched to the fitted columns, or rejected."""

from decimal import Decimal
from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from lsqrepro import InputError, fit, load
from lsqrepro.io.new_rows import read_new_rows
from reading import read_dataset

TABLE = load("synthetic")[["A", "B", "Y"]][:60].reset_index(drop=True)
ROWS = TABLE.to_numpy()


def read_features(rows, fitted):
    return read_new_rows(rows, fitted, use_y=False)


@pytest.mark.parametrize("extra", [{}, {"id": range(60)}, {"id": range(60), "site": "x"}])
def test_every_column_order_matches_or_raises(extra):
    full_table = TABLE.assign(**extra)
    for order in list(permutations(full_table))[:: 7 if "site" in extra else 1]:
        table = full_table[list(order)]
        fitted = read_dataset(table, target="Y")
        for rows in (table, table.drop(columns="Y"), table.select_dtypes("number")):
            assert np.array_equal(read_features(rows, fitted), fitted.X)
            for use_y in (False, True):
                try:
                    values = read_new_rows(rows.to_numpy(), fitted, use_y)
                except InputError as error:
                    assert "ambiguous" in str(error)
                else:
                    assert np.array_equal(values, fitted.values[:, : 2 + (use_y and "Y" in rows)])


def test_array_with_id_column():
    table = TABLE.reset_index(names="id")
    result = fit(table)
    assert np.array_equal(result.predict(table.to_numpy()), result.predict(TABLE))
    with pytest.raises(InputError, match="ambiguous.*the columns A, B"):
        result.predict(table.drop(columns="Y").to_numpy())


def test_numbered_columns():
    for source in (ROWS, pd.DataFrame(ROWS), load(ROWS)):
        fitted = read_dataset(source)
        for rows in (source, pd.DataFrame(ROWS), pd.DataFrame(ROWS[:, :2]), ROWS.tolist()):
            assert np.array_equal(read_features(rows, fitted), ROWS[:, :2])
        assert np.array_equal(read_features(pd.DataFrame(ROWS).iloc[0], fitted), ROWS[:1, :2])
    with pytest.raises(InputError, match="0 or 1"):
        read_features(pd.DataFrame(ROWS)[[1, 2]], read_dataset(ROWS))


@pytest.mark.parametrize("format_cell", [lambda x: Decimal(str(x)), str, "${:,}".format])
def test_cells_are_parsed_as_in_fit(format_cell):
    table = TABLE.map(format_cell)
    fitted = read_dataset(table)
    for rows in (table, table.to_numpy(), table[:1]):
        assert np.array_equal(read_new_rows(rows, fitted, True), ROWS[: len(rows)])


def test_fitted_decimal_applies():
    fitted = read_dataset(TABLE.map(lambda x: str(x).replace(".", ",")))
    assert read_features([["1,250", "3"]], fitted).tolist() == [[1.25, 3]]


def test_names_from_any_header_row(tmp_path):
    (path := tmp_path / "a.csv").write_text("heat,load,output\n" + TABLE.to_csv(index=False))
    fitted = read_dataset(path, target="Y")
    assert fitted.names == ["A", "B", "Y"]
    for rows in (TABLE, load(path)):
        assert np.array_equal(read_features(rows, fitted), fitted.X)


def test_series_as_row_or_column():
    fitted = read_dataset(TABLE, features="B")
    assert np.array_equal(read_features(TABLE.B, fitted), fitted.X)
    assert np.array_equal(read_features(TABLE.iloc[0], fitted), fitted.X[:1])
    with pytest.raises(InputError, match="no column 'B'"):
        read_features(TABLE.A, fitted)


def test_missing_codes():
    coded = [[-999, 30.0]]
    with pytest.raises(InputError, match="'A' holds -999"):
        read_features(coded, read_dataset(TABLE))
    with pytest.raises(InputError, match="no value for 'A'"):
        read_features(coded, read_dataset(TABLE, missing=-999))
    assert read_features(coded, read_dataset(TABLE, missing="none")).tolist() == coded
    grid = np.column_stack([np.arange(1000), np.full(1000, 30)])
    assert np.array_equal(read_features(grid, read_dataset(TABLE)), grid)


@pytest.mark.parametrize(
    "rows",
    [
        [[1, np.nan]],
        [[1, np.inf]],
        [[1, "many"]],
        [[1, 2], [3]],
        [],
        np.ones((2, 5)),
        np.ones((2, 2, 2)),
        np.ma.masked_equal([[1, 2]], 2),
        TABLE.assign(B=pd.Timestamp("2020-01-01")),
        TABLE[:0],
        None,
    ],
    ids=range(11),
)
def test_invalid_rows_raise(rows):
    with pytest.raises(InputError):
        read_features(rows, read_dataset(TABLE))


def test_array_with_reordered_features_raises():
    table = pd.DataFrame(np.random.RandomState(0).normal(size=(60, 3)), columns=["a", "b", "y"])
    with pytest.raises(InputError, match="ambiguous"):
        fit(table, features=["b", "a"]).predict(table.drop(columns="y").to_numpy())


def test_file_is_read_as_in_fit(tmp_path):
    result = fit(TABLE)
    path = tmp_path / "new.csv"
    for rows in (TABLE, TABLE[["B", "A"]], TABLE[:1], TABLE.assign(Y=np.nan)):
        path.write_text("New rows\n\n" + rows.to_csv(sep=";", decimal=",", index=False))
        comma_result = fit(TABLE, decimal="comma")  # 12,345 alone could be twelve thousand
        assert np.array_equal(comma_result.predict(str(path)), result.predict(rows))
    TABLE.to_csv(path, index=False)
    assert list(result.classify(path)) == list(result.classify(TABLE))
    TABLE[["B"]].to_csv(path, index=False)
    assert np.array_equal(read_features(path, read_dataset(TABLE, features="B")), ROWS[:, 1:2])
    with pytest.raises(InputError, match="no column 'A'"):
        result.predict(path)


def test_dict_as_row_or_columns():
    fitted = read_dataset(TABLE)
    assert read_features({"B": 30, "a": "2.5"}, fitted).tolist() == [[2.5, 30]]
    for orient in ("list", "records"):
        assert np.array_equal(read_features(TABLE[["B", "A"]].to_dict(orient), fitted), fitted.X)
    with pytest.raises(InputError, match="no value for 'B'"):
        read_features({"A": [1, 2], "B": [3]}, fitted)
