"""The files of a run that need no kernel: results.json, rows.csv, the tables and Fig. 1."""

import json
import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lsqrepro import display
from lsqrepro.display import paper_tables
from lsqrepro.evaluation.published_values import PublishedValue, compare_published_values
from lsqrepro.model import ClassifierResults
from lsqrepro.settings import Settings

FORMAT = 1
_LIBRARIES = ("lsqrepro", "numpy", "scipy", "pandas", "statsmodels", "scikit-learn", "papermill")
_RESULT_ATTRIBUTES = (
    *("target", "features", "dropped_features", "rows", "rows_dropped", "threshold"),
    *("pooled", "weighted", "cluster_planes", "cluster_sizes", "cross_errors", "weights"),
    *("pooled_errors", "weighted_errors", "classes", "notes"),
)


def get_versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}


def serialize_results(result: ClassifierResults, requested: Settings) -> str:
    """Return the text of results.json. `requested` holds the settings before the fit chose k."""
    content = {
        "format": FORMAT,
        "settings": result.settings.to_dict(),
        "given": requested.to_dict(),
        "versions": get_versions(),
        "data_sha256": result.data.sha256,
        **{name: getattr(result, name) for name in _RESULT_ATTRIBUTES},
        "departures": list(result.departures.values()),
        "claims": [_serialize_value(value) for value in compare_published_values(result)],
    }
    return json.dumps(content, indent=1, default=lambda array: array.tolist(), allow_nan=False)


def _serialize_value(value: PublishedValue) -> dict[str, Any]:
    return {
        "where": value.where,
        "printed": value.printed if value.quantity == "verdicts" else json.loads(value.printed),
        "computed": value.computed,
        "verdict": value.status,
        "survives": value.survives,
    }


def write_results(result: ClassifierResults, requested: Settings, run_directory: Path) -> None:
    (run_directory / "results.json").write_text(serialize_results(result, requested) + "\n")
    columns = {
        "cluster": result.labels + 1,
        "class": np.array(result.classes, dtype=object)[result.labels],
        "row_class": result.row_classes,
    }
    rows = pd.DataFrame(columns, result.data.source_rows)
    rows.to_csv(run_directory / "rows.csv", index_label="row", lineterminator="\n")

    tables = {
        **{f"table-{n}": display.make_paper_table(result, n) for n in paper_tables.TABLE_NUMBERS},
        "planes": paper_tables.make_planes_table(result),
        "printed-values": display.make_published_values_table(result),
    }
    for name, table in tables.items():
        if table:  # no published value applies to other data
            table.save(run_directory / "tables", f"{name}.csv")
    write_figure_1(result, run_directory / "figures")


def write_figure_1(result: ClassifierResults, directory: Path) -> None:
    directory.mkdir()
    figure = display.plot_figure_1(result)
    for extension in ("png", "svg", "pdf"):
        (directory / f"figure-1.{extension}").write_bytes(figure.render(extension, dpi=150))
