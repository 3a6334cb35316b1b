"""Read Stata, SPSS and Parquet files."""

from io import BytesIO
from pathlib import Path

import pandas as pd
lazy import pyreadstat
lazy from pyarrow import parquet

from lsqrepro.errors import InputError
from lsqrepro.io import limits
from lsqrepro.io.raw_table import RawTable, wrap_frame

type _Contents = tuple[pd.DataFrame, list[str]]  # the stored values; the columns with value labels


def read_binary(name: str, data: bytes, max_columns: float) -> RawTable:
    """Read the stored values of a .dta, .sav or .parquet file, and not their labels."""
    reader, library = _READERS[Path(name).suffix.lower()]
    try:
        frame, labelled_columns = reader(data, max_columns)
    except InputError, MemoryError:
        raise
    except ImportError:
        raise InputError(f"To read {name}: pip install {library}") from None
    except Exception as error:  # each library has its own errors for a corrupt file
        cause = str(error).strip().rstrip(".") or "it is truncated"
        raise InputError(f"Cannot read {name}: {cause}. Save it as CSV.") from None
    table = wrap_frame(frame)
    if labelled_columns:
        names = ", ".join(labelled_columns)
        table.notes.append(f"Read as the stored numbers, and not their value labels: {names}.")
    return table


def _read_stata(data: bytes, max_columns: float) -> _Contents:
    # pandas shows which columns are labelled only by converting them, which fails on a repeated
    # label. One row cannot repeat a label.
    with pd.read_stata(BytesIO(data), iterator=True) as reader:
        first_row = reader.read(1)
    with pd.read_stata(BytesIO(data), iterator=True, convert_categoricals=False) as reader:
        return reader.read(limits.MAX_ROWS + 1), list(first_row.select_dtypes("category"))


def _read_spss(data: bytes, max_columns: float) -> _Contents:
    _, metadata = pyreadstat.read_sav(BytesIO(data), metadataonly=True)
    limits.validate_shape(metadata.number_rows or 0, metadata.number_columns or 0, max_columns)
    frame, _ = pyreadstat.read_sav(BytesIO(data))
    return frame, [
        name for name in frame.select_dtypes("number") if name in metadata.variable_value_labels
    ]


def _read_parquet(data: bytes, max_columns: float) -> _Contents:
    file = parquet.ParquetFile(BytesIO(data))
    limits.validate_shape(file.metadata.num_rows, file.metadata.num_columns, max_columns)
    frame = file.read().to_pandas()
    if frame.index.name is None and isinstance(frame.index, pd.RangeIndex):
        return frame, []
    # A saved index becomes the first columns, as in a CSV file.
    names = ["" if name is None else name for name in frame.index.names]
    return frame.reset_index(names=names, allow_duplicates=True), []


_READERS = {
    ".dta": (_read_stata, "pandas"),
    ".sav": (_read_spss, "pyreadstat"),
    ".parquet": (_read_parquet, "pyarrow"),
}
