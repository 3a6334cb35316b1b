"""Each way of saving a table gives the same values, or an error that names the cause."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from helpers import TESTS
from lsqrepro import InputError, fit, load
from reading import (
    BODY,
    CLEAN,
    HEADER,
    LABELLED,
    TEXT,
    assert_clean,
    format_csv,
    insert_line,
    read_dataset,
)

CASES = TESTS / "cases"
EXPECTED = json.loads((CASES / "expected.json").read_bytes())


def append_total(label, rows=LABELLED):
    return (
        format_csv(rows)
        + ",".join([label, *(f"{total:.2f}" for total in rows[list(CLEAN)].sum())])
        + "\n"
    )


def format_summary(label, numbers):
    return ",".join([label, *(f"{number:.2f}" for number in numbers)]) + "\n"


MEAN_LINE = format_summary("Mean", CLEAN.mean())
SD_LINE = format_summary("SD", CLEAN.std())
VARIANTS = {
    "semicolons": format_csv(sep=";"),
    "tabs": format_csv(sep="\t"),
    "bars": format_csv(sep="|"),
    "comma and space": TEXT.replace(",", ", "),
    "aligned": CLEAN.to_string(index=False),
    "aligned with an index": CLEAN.to_string(),
    "aligned under a title": "Prices of houses sold in 2020 and later\n"
    + CLEAN.to_string(index=False),
    "aligned with spaces in labels": LABELLED.to_string(index=False, col_space=12),
    "decimal commas": format_csv(sep=";", decimal=","),
    "quoted decimal commas": format_csv(decimal=","),
    "spaces and decimal commas": format_csv(sep=" ", decimal=","),
    "thousands": format_csv(CLEAN.map("{:,.2f}".format)),
    "German thousands": format_csv(CLEAN.map("{:_.2f}".format), sep=";")
    .replace(".", ",")
    .replace("_", "."),
    "currency and minus": format_csv(CLEAN.assign(price=CLEAN.price.map("${}".format))).replace(
        "-", "−"
    ),
    "BOM": TEXT.encode("utf-8-sig"),
    "UTF-16": format_csv(sep="\t").encode("utf-16"),
    "GBK": TEXT.encode("gbk"),
    "CRLF": TEXT.replace("\n", "\r\n"),
    "CR": TEXT.replace("\n", "\r"),
    "trailing separators": TEXT.replace("\n", ",,\n"),
    "trailing separators below the header": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "titles and units": f"House prices\nYear,2020\n\n{HEADER}\nm2,°C,EUR\n{BODY}",
    "some units": f"{HEADER}\nm2,,\n{BODY}",
    "empty rows and columns": "\n,,,\n"
    + insert_line(5, "\n,,").replace("\n", "\n,").replace("area", ",area"),
    "unnamed index": format_csv(index=True),
    "shuffled index": format_csv(
        CLEAN.set_axis(np.random.RandomState(0).permutation(400)), index=True
    ),
    "R's row names": format_csv(index=True, index_label=False, sep=" "),
    "R's quoted labels": format_csv(LABELLED.assign(site=["a  b", *LABELLED.site[1:]]), sep=" "),
    "named row numbers": format_csv(index=True, index_label="序号"),
    "id column last": format_csv(CLEAN.assign(ID=range(1000, 1400))),
    "text and dates": format_csv(LABELLED.assign(day=pd.date_range("2020-01-01", periods=400))),
    "stray spaces and case": " Area , 温度,  PRICE \n" + BODY,
    "totals": append_total("Total"),
    "Chinese totals": append_total("合 计"),
    "subtotals": append_total("North total", LABELLED[:9])
    + append_total("South total", LABELLED[9:]).partition("\n")[2],
    "mean row": format_csv(LABELLED) + format_summary("Average", CLEAN.mean()),
    "total in a numeric column": TEXT + format_summary("Total", CLEAN.sum()[1:]),
    "a category called average": format_csv(CLEAN.assign(grade=["good", "average"] * 200)),
    "footnote": TEXT + "\nSource: a, b, c, d, e, f\n",
    "a total under an unknown label": append_total("全国"),
    "a block of statistics": format_csv(LABELLED)
    + format_summary("Mean (n=400)", CLEAN.mean())
    + format_summary("Std. Dev.", CLEAN.std(ddof=0))
    + format_summary("Maximum", CLEAN.max())
    + format_summary("N", CLEAN.count()),
    "statistics at the top": format_csv(LABELLED).replace("\n", "\n" + MEAN_LINE + SD_LINE, 1),
    "a mean after each group": f"site,{HEADER}\n"
    + "".join(
        format_csv(LABELLED[n : n + 200], header=False)
        + "Mean,{:.4f},{:.4f},{:.4f}\n".format(*CLEAN[n : n + 200].mean())
        for n in (0, 200)
    ),
    "a person called Max": format_csv(
        CLEAN.assign(who=[*map("p{}".format, range(398)), "Max", "Eve"])
    ),
    "Sweden comes last": format_csv(CLEAN.assign(country=[*map("c{}".format, range(399)), "SE"])),
    "Max comes first": format_csv(CLEAN.assign(who=["Max", *map("p{}".format, range(399))])),
    "a lone row of SD": format_csv(LABELLED) + "SD,{:.1f},{:.1f},{:.1f}\n".format(*CLEAN.std()),
    "No. with gaps": format_csv(CLEAN.set_axis(range(0, 800, 2)), index=True, index_label="No."),
    "PatientID": format_csv(index=True, index_label="PatientID"),
    "an index saved twice": format_csv(
        CLEAN[::-1].reset_index(names="Unnamed: 0")[::-1], index=True
    ),
    "an index of two levels": format_csv(
        CLEAN.set_index([CLEAN.index // 9, CLEAN.index % 9]), index=True
    ),
    "numpy's header": "# " + format_csv(sep=" "),
    "merged header": f"area,温度,\n,,price\n{BODY}",
    "a comment among the rows": insert_line(9, "# recalibrated"),
    "full-width commas": TEXT.replace(",", "，"),
    "numbered columns under the names": f"{HEADER}\n(1),(2),(3)\n{BODY}",
    "a yearbook's numbered columns": format_csv(LABELLED).replace("\n", "\n栏次,1,2,3\n", 1),
    "accountants' negatives": format_csv(CLEAN.map(lambda x: f"(${-x:,})" if x < 0 else f"${x:,}")),
    "a currency in the first row only": f"{HEADER}\n${BODY}",
    "percentages": format_csv(CLEAN.assign(area=CLEAN.area.map("{:.0%}".format))),
    "UTF-16 without BOM": TEXT.encode("utf-16-le"),
    "labels that start with a number": format_csv(
        CLEAN.assign(term=["36 months", "60 months"] * 200)
    ),
    "labels that end with a number": format_csv(
        CLEAN.assign(shop=[*map("Shop {}".format, range(400))])
    ),
    "dates with dots": format_csv(CLEAN.assign(day=[f"{i % 28 + 1}.01.2020" for i in range(400)])),
    "dates as serial numbers": format_csv(CLEAN.assign(day=range(43831, 44231))),
    "notes of several lines": format_csv(CLEAN.assign(note="Sold,2019,in May\nand again")),
    "a ruled line under the names": CLEAN.to_string(index=False).replace(
        "\n", "\n--- --- ---\n", 1
    ),
    "a mean called Overall": format_csv(LABELLED) + format_summary("Overall", CLEAN.mean().round()),
    "repeated header": insert_line(350, HEADER),
}


@pytest.mark.parametrize("name", EXPECTED)
def test_case_files(name):
    expected = EXPECTED[name]
    path = CASES / name
    if "refused_naming" in expected:
        with pytest.raises(InputError, match=expected["refused_naming"]):
            fit(path)
    if "never_columns" in expected:
        assert read_dataset(path).names != expected["never_columns"]
    if "pooled" in expected:
        settings = re.findall(r"--(\w+) (.+?)(?= --|$)", " ".join(expected.get("flags", [])))
        result = fit(path, **dict(settings))
        assert [*result.features, result.target] == expected["columns"]
        assert result.rows == expected["rows"]
        assert result.pooled == pytest.approx(expected["pooled"], rel=1e-9, abs=1e-7)


@pytest.mark.parametrize("variant", VARIANTS)
def test_variant_gives_clean_values(write_file, variant):
    data = read_dataset(write_file(VARIANTS[variant]), target="price")
    assert_clean(data)
    assert [name.lower() for name in data.names[:-1]] == ["area", "温度"]


def test_in_memory_tables(write_file):
    with_total = pd.concat([CLEAN, CLEAN.sum().to_frame("Total").T])
    assert_clean(read_dataset(pd.concat([CLEAN, CLEAN.describe()])))
    assert_clean(read_dataset(LABELLED.to_numpy()))
    with pytest.raises(InputError, match="Row 1, column '0' holds 'area'"):
        read_dataset(pd.read_csv(write_file(TEXT), header=None))
    for dtype in (object, pd.ArrowDtype(pa.list_(pa.string()))):
        assert_clean(read_dataset(CLEAN.assign(tags=pd.Series([["a", "b"]] * 400, dtype=dtype))))
    for frame in (with_total, CLEAN.astype(str), CLEAN.reset_index(), load(write_file(TEXT))):
        assert_clean(read_dataset(frame, target="price"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"{TEXT}\n{TEXT}", "second table .* row 403"),
        (f"{TEXT}Next year\n{TEXT}", "second table .* row 402"),
        (f"# {TEXT}\n# load,heat,cost\n{BODY}", "second table .* row 403"),
        (f"{format_csv(LABELLED[:8])}\n{TEXT}", "second table .* row 11"),
        (format_csv(CLEAN.assign(price=CLEAN.price.map("{} ± 0.3".format))), "'price' holds"),
        (f"{TEXT}\nload,heat,cost\n{BODY}", "second table .* row 403"),
        (
            format_csv(pd.concat([CLEAN, pd.DataFrame({"": []}), CLEAN[:50]], axis=1)),
            "two tables.*feat",
        ),
        (insert_line(9, "11.64%,2,3"), "'area' mixes .*'11.64%'"),
        (format_csv(CLEAN.map("${}".format)) + "$1,$2,€3\n", "'price' mixes .*'€3'"),
        (
            format_csv(CLEAN.assign(price=CLEAN.price.map("{} kg".format))),
            "'price' holds .* kg'.*target=",
        ),
        (
            format_csv(CLEAN.assign(area=CLEAN.area.map("EUR {}".format))),
            "'area' holds 'EUR .*features=",
        ),
        (format_csv(LABELLED) + "Total,1,2,3\n", "Row 402 is labelled 'Total'"),
        (format_csv(LABELLED) + "Average,1,2,3\n", "Row 402 is labelled 'Average'"),
    ],
    ids=lambda value: value[-20:],
)
def test_ambiguous_file_raises(write_file, content, message):
    with pytest.raises(InputError, match=message):
        read_dataset(write_file(content))


def test_missing_file_error_has_absolute_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError) as error:
        load("absent.csv")
    assert str(Path.cwd() / "absent.csv") in str(error.value)


@pytest.mark.parametrize("index", range(6))
def test_public_tables_match_r(shared_data, index):
    entry = json.loads((shared_data / "tables" / "manifest.json").read_bytes())[index]
    path = shared_data / "tables" / entry["file"]
    result = fit(path, target=entry["target"], features=entry["features"], k=2)
    expected = {name: v for name, v in entry["r_lm_coefficients"].items() if v is not None}
    assert result.rows == entry["complete_rows"]
    assert dict(zip(["(Intercept)", *result.features], result.pooled)) == pytest.approx(
        expected, rel=1e-9
    )


def test_builtin_tables_do_not_import_readers():
    script = "import sys, lsqrepro; lsqrepro.fit('synthetic'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    readers = {f"lsqrepro.io.{name}" for name in ("formats", "table_parsing", "number_parsing")}
    assert not readers & set(modules)
