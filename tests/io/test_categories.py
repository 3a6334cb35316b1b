"""Dummy coding of text columns."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from lsqrepro import InputError, fit
from lsqrepro.io.new_rows import read_new_rows
from reading import CLEAN, format_csv, read_dataset

HOUSES = CLEAN.assign(
    heating=np.random.RandomState(0).choice(["gas", "None", "oil"], 400), garage=["yes", "no"] * 200
)
HOUSES["price"] += 900 * (HOUSES.heating == "oil")
FEATURES = ["heating", "area", "garage"]


@pytest.fixture(scope="module")
def result():
    return fit(HOUSES, features=FEATURES)


def test_coefficients_match_statsmodels(result):
    expected = smf.ols("price ~ heating + area + garage", HOUSES).fit().params
    order = ["Intercept", "heating[T.gas]", "heating[T.oil]", "area", "garage[T.yes]"]
    assert result.features == ["heating_gas", "heating_oil", "area", "garage_yes"]
    assert result.pooled == pytest.approx(expected[order].to_numpy(), rel=1e-10)
    assert "heating (None), garage (no)" in result.notes[0]
    assert result.data.values.flags.f_contiguous


def test_text_is_excluded_by_default_with_advice():
    data = read_dataset(HOUSES)
    assert list(data.unused_columns) == ["heating", "garage"]
    assert "named in the setting features is dummy-coded" in data.notes[0]


def test_new_rows_use_fitted_levels(result, write_file):
    expected = result.predict_array(result.X)
    is_oil = (HOUSES.heating == "oil").to_numpy()
    rows = HOUSES[is_oil]
    path = write_file(format_csv(rows))
    for source in (rows, path, rows.to_dict("records"), rows.to_numpy()):
        assert np.array_equal(result.predict(source), expected[is_oil])
    assert result.predict(rows[FEATURES].iloc[0].tolist()) == pytest.approx(expected[is_oil][:1])
    assert list(result.classify(HOUSES)) == [result.classes[label] for label in result.labels]
    assert np.array_equal(result.refit(HOUSES.iloc[:, ::-1]).pooled, result.pooled)


@pytest.mark.parametrize("level", ["coal", "", None, 1])
def test_unknown_level_raises(result, level):
    with pytest.raises(InputError, match="column 'heating'.*Choose from: None, gas, oil"):
        result.predict({"heating": level, "area": 900, "garage": "no"})


def test_numeric_array_is_not_taken_for_dummies():
    result = fit(HOUSES, features=["area", "garage"])
    with pytest.raises(InputError, match="column 'garage'"):
        result.predict(CLEAN.to_numpy())


def test_missing_cells_drop_rows_and_their_levels(write_file):
    table = HOUSES.copy()
    table.loc[:4, "heating"] = ["", "NA", "unknown", "coal", " gas "]
    table.loc[3, "area"] = np.nan
    data = read_dataset(write_file(format_csv(table)), features=FEATURES, missing=["unknown", 1])
    assert data.rows_dropped == 4
    assert data.names[:2] == ["heating_gas", "heating_oil"]
    assert read_new_rows(table[4:5], data, use_y=False)[0, :2].tolist() == [1, 0]


def test_missing_none_makes_na_a_level():
    table = CLEAN.assign(region=["EU", "NA", "-", ""] * 100)
    data = read_dataset(table, features=["region"], missing="none")
    assert data.names == ["region_EU", "region_NA", "price"]
    assert data.rows_dropped == 100


def test_categorical_order_sets_reference_level():
    table = HOUSES.assign(garage=pd.Categorical(HOUSES.garage, ["shared", "yes", "no"]))
    assert read_dataset(table, features=["garage"]).names == ["garage_no", "price"]


def test_levels_may_start_with_numbers():
    table = CLEAN.assign(term=["36 months", "60 months"] * 200)
    data = read_dataset(table, features=["term"], target="price")
    assert data.X[:2, 0].tolist() == [0, 1]


def test_related_by_may_name_coded_column():
    assert "heating" not in read_dataset(HOUSES, features=FEATURES).unused_columns
    assert "heating" in read_dataset(HOUSES, features=FEATURES, related_by="Heating").unused_columns


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ("same", "1 distinct values"),
        ([f"Shop {i}" for i in range(400)], "400 distinct values"),
        (pd.date_range("2020-01-01", periods=2).repeat(200), "text or dates"),
        (CLEAN.area.map("{} kg".format), "not a plain number"),
        (["a", "x"] * 200, "repeat the name 'extra_x'"),
    ],
    ids=["constant", "identifier", "dates", "amounts", "name collision"],
)
def test_unsuitable_column_raises(cells, message):
    table = CLEAN.rename(columns={"area": "extra_x"}).assign(extra=cells)
    with pytest.raises(InputError, match=message):
        read_dataset(table, features=["extra", "extra_x"], target="price")


def test_text_target_raises():
    with pytest.raises(InputError, match="'garage' holds text.*target="):
        read_dataset(HOUSES, target="garage")
