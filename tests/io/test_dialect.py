"""Detection of the encoding and the separators."""

import numpy as np
import pytest

from lsqrepro import InputError, load
from reading import BODY, LABELLED, assert_clean, format_csv, read_dataset


def test_time_of_day_is_not_split(write_file):
    path = write_file(
        "time,a,b\n" + "".join(f"10:{i}:{i},{i % 7},{i % 5}\n" for i in range(10, 50))
    )
    assert list(load(path)) == ["time", "a", "b"]


@pytest.mark.parametrize("separator", [";", "\t"])
def test_late_thousands_separator_is_ambiguous(write_file, separator):
    lines = (f"{i % 9}{separator}{3 * i:_}\n".replace("_", ".") for i in range(500))
    path = write_file(f"a{separator}y\n" + "".join(lines))
    with pytest.raises(InputError, match="'1.002'.*decimal="):
        load(path)
    assert load(path, decimal="comma").y.max() == 1497


def test_ambiguous_decimal_suggests_setting(write_file):
    path = write_file("a;b\n" + "".join(f"{i},{i}25;{i}\n" for i in range(1, 9)))
    with pytest.raises(InputError, match="'1,125'.*decimal="):
        load(path)
    assert [load(path, decimal=mark).a.iloc[0] for mark in ("comma", "point")] == [1.125, 1125]


@pytest.mark.parametrize(
    ("header", "encoding"),
    [
        ("Größe,Höhe,Preis", "cp1252"),
        ("x,T (°C),y", "cp1252"),
        ("面積,房間數,價格", "big5"),
        ("x,y,价格", "gbk"),
        ("気温,湿度,売上", "shift_jis"),
        ("PM10 (µg/m³),NO2 (µg/m³),y", "cp1252"),
    ],
)
def test_encoding_detected_from_header(write_file, header, encoding):
    assert list(load(write_file(f"{header}\n{BODY}".encode(encoding)))) == header.split(",")


def test_encoding_detected_from_footnote(write_file):
    content = f"a,b,y\n{BODY * 40}数据来源：国家统计局\n".encode("gbk")
    assert len(content) > 200_000
    assert len(load(write_file(content))) == 16_000


def test_encoding_setting_is_strict(write_file):
    path = write_file(f"ύψος,βάρος,y\n{BODY}".encode("cp1253"))
    assert "the setting encoding" in read_dataset(path).notes[0]
    assert list(load(path, encoding="cp1253")) == ["ύψος", "βάρος", "y"]
    with pytest.raises(InputError, match="encoding="):
        load(path, encoding="utf-8")


@pytest.mark.parametrize("separator", [", ", " ,", " , "])
@pytest.mark.parametrize("decimals", [0, 1, 3])
@pytest.mark.parametrize("header", [True, False])
def test_comma_beside_space_is_separator(tmp_path, separator, decimals, header):
    """Otherwise "16.464," would parse as 16464, and " ,5" as 0.5."""
    rows = np.random.RandomState(0).uniform(1, 900, (50, 3)).round(decimals)
    names = separator.join("aby") * header
    np.savetxt(path := tmp_path / "a.csv", rows, f"%.{decimals}f", separator, "\n", names, "", "")
    assert np.array_equal(read_dataset(path).values, rows)


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("separator", "\t;|")
def test_label_with_number_is_not_split(write_file, separator, header):
    table = LABELLED.assign(site=[f"site {i % 7}" for i in range(400)])
    assert_clean(read_dataset(write_file(format_csv(table, sep=separator, header=header))))
