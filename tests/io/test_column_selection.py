"""Selection of the target and the features."""

import numpy as np
import pandas as pd
import pytest

from lsqrepro import InputError, load
from reading import CLEAN, LABELLED, assert_clean, format_csv, make_shops, read_dataset


def test_note_lists_excluded_columns(write_file):
    (note,) = read_dataset(write_file(format_csv(LABELLED, index=True))).notes
    assert "Unnamed: 1 (row numbers), site (text or dates)" in note


def test_values_are_column_major_copy():
    for table in (CLEAN, CLEAN.to_numpy(), CLEAN.mask(CLEAN > 9000), CLEAN.astype("Float64")):
        values = read_dataset(table).values
        assert values.flags.f_contiguous
        assert not np.shares_memory(values, np.asarray(table))
    assert load(CLEAN).attrs == {}


def test_ccpp_identified_with_row_order(ccpp_table):
    reordered = read_dataset(
        ccpp_table[["PE", "RH", "AP", "V", "AT"]], target="PE", features=["V", "AT"]
    )
    assert reordered.ccpp_names == ["V", "AT", "PE"]
    assert reordered.in_uci_order
    swapped = read_dataset(ccpp_table.iloc[[1, 0, *range(2, len(ccpp_table))]])
    assert swapped.ccpp_names == list(ccpp_table)
    assert not swapped.in_uci_order
    assert read_dataset(ccpp_table.assign(V=np.roll(ccpp_table.V, 1))).ccpp_names == []


@pytest.mark.parametrize(
    "last_column",
    [
        {"time": [f"{i // 60}:{i % 60:02}:15" for i in range(400)]},
        {"time": [f"{i // 60} h {i % 60} min" for i in range(400)]},
        {"time": pd.to_timedelta(range(400), "min")},
        {"NO": np.arange(400) * 37 % 401},
    ],
    ids=["clock", "words", "timedelta", "NO"],
)
def test_unreadable_last_column_raises(last_column):
    table = CLEAN.assign(**last_column)
    with pytest.raises(InputError, match=f"{table.columns[-1]!r}.*target="):
        read_dataset(table)
    assert_clean(read_dataset(table, target="price"))


def test_related_by_requires_existing_column():
    assert list(read_dataset(LABELLED, related_by="Site").unused_columns) == ["site"]
    with pytest.raises(InputError, match="no column 'sight'.*order or none"):
        read_dataset(LABELLED, related_by="sight")


@pytest.mark.parametrize(
    "labels", [["partial", "annular", "total"] * 40, [f"Shop {i}" for i in range(120)]]
)
def test_trailing_text_column_is_excluded(labels):
    assert np.array_equal(read_dataset(make_shops().assign(kind=labels)).values, make_shops())
