"""`lsqrepro run`: execute the notebooks on one snapshot of the data, into a run directory."""

import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from lsqrepro import datasets
from lsqrepro.cli import console, execution, notebooks, report, results
from lsqrepro.cli.notebooks import Notebook, get_parameter_names, get_tags
from lsqrepro.cli.output_directory import AtomicOutputDirectory
from lsqrepro.cli.previous_run import PreviousRun
from lsqrepro.io import MAX_TEXT_BYTES
from lsqrepro.io.column_selection import select_columns
from lsqrepro.io.loading import read_table
from lsqrepro.model import ClassifierResults, fit_dataset
from lsqrepro.settings import Settings

_NOT_COMPARED = "The paper was not compared: this run uses synthetic data."
# Notebook 00 shows this. It names no local path, because the run may be published as a book.
_NOTEBOOK_NOTICE = f"{_NOT_COMPARED} Save {datasets.CCPP_URL}, and set LSQREPRO_CCPP to that file."


def run_notebooks(
    overrides: dict[str, Any],
    names: Sequence[str],
    previous_path: Path | None,
    destination: Path | None,
    timeout: int,
) -> None:
    """Execute the notebooks in `names`, and write the other files from one fit in this process.

    `overrides` replace the default settings, or those of the run stored at `previous_path`.
    """
    previous = PreviousRun(previous_path) if previous_path else None
    names = names or (previous.notebook_numbers if previous else [])
    paths = notebooks.find_notebooks(names)
    values = (previous.settings if previous else {}) | overrides
    settings = Settings.from_dict(values)
    if notice := None if "data" in values else _get_fallback_notice():
        settings = replace(settings, data="synthetic")
        print(notice)

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temp_directory:
        snapshot = _create_snapshot(settings.data, Path(temp_directory))
        table = read_table(snapshot, settings)
        if previous:
            settings = previous.pin_columns(table, settings, overrides)
        result = fit_dataset(select_columns(table, settings), settings)
        console.print_summary(result)
        selected = _load_notebooks(paths, result, explicit=bool(names))
        parameters = settings.to_dict() | {"notice": _NOTEBOOK_NOTICE if notice else None}
        with AtomicOutputDirectory("run", destination) as staging:
            with _save_on_failure(staging):
                write_results = partial(results.write_results, result, settings, staging.path)
                _execute_and_save(
                    selected, parameters, snapshot, staging.path, timeout, write_results
                )
                report.write_report(selected, result, staging.path)
            run_directory = staging.publish()

    console.print_published_values(result)
    console.print_claim_counts(run_directory)
    if previous and previous.has_changed(result.data, overrides):
        print(f"The data have changed since {previous_path}, so this is not an exact repeat.")
    console.print_directories(staging, run_directory)
    if notice:
        print(notice)


def _get_fallback_notice() -> str | None:
    """Return why synthetic data must replace the paper's, or None if those are available."""
    try:
        datasets.locate_ccpp()
    except datasets.DownloadError as error:
        return f"{_NOT_COMPARED} {error.cause}"
    return None


def _create_snapshot(data: str, directory: Path) -> str:
    """Copy the user's file, which they may modify while the notebooks read it."""
    path = Path(data)
    is_readable = path.is_file() and path.stat().st_size <= MAX_TEXT_BYTES
    if data in ("ccpp", "synthetic") or not is_readable:
        return data  # a built-in dataset, or a file that read_table will reject
    return str(shutil.copyfile(path, directory / path.name))


def _load_notebooks(
    paths: Sequence[Path], result: ClassifierResults, explicit: bool
) -> dict[str, Notebook]:
    """Read the notebooks and cells that apply to `result`. If `explicit`, skip no notebook."""
    selected = {path.stem: notebooks.read_without_outputs(path) for path in paths}
    is_user_table = "data" in result.departures and result.settings.data != "synthetic"
    if is_user_table and not explicit:
        selected = {name: nb for name, nb in selected.items() if "data" in get_parameter_names(nb)}
        skipped = ", ".join(path.stem[:2] for path in paths if path.stem not in selected)
        print(f"Skipped, because they do not use the table: {skipped}. `run all` includes them.")
    if result.departures:
        for notebook in selected.values():
            notebook.cells = [cell for cell in notebook.cells if "paper-only" not in get_tags(cell)]
    return selected


def _execute_and_save(
    selected: dict[str, Notebook],
    parameters: dict[str, Any],
    snapshot: str,
    run_directory: Path,
    timeout: int,
    on_submitted: Callable[[], None],
) -> None:
    """Execute with temporary paths, but save with `parameters`, whose paths stay valid."""
    print(f"Running {len(selected)} notebook{'s' * (len(selected) > 1)} …", flush=True)
    temporary = parameters | {"data": snapshot, "tables": str(run_directory / "tables")}
    injected = {name: notebooks.select_parameters(nb, temporary) for name, nb in selected.items()}
    try:
        execution.execute_notebooks(selected, injected, timeout, on_submitted)
    finally:
        (run_directory / "notebooks").mkdir()
        for name, notebook in selected.items():
            notebooks.record_parameters(notebook, parameters)
            path = run_directory / "notebooks" / f"{name}.ipynb"
            path.write_bytes(notebooks.serialize_notebook(notebook))


@contextmanager
def _save_on_failure(staging: AtomicOutputDirectory) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        (staging.path / "results.json").unlink(missing_ok=True)  # it marks a complete run
        prefix = f"{staging.destination.name}-failed-" if staging.destination else "failed-"
        directory = staging.save_numbered(prefix) / "notebooks"
        error.add_note(f"The partly executed notebooks are in {directory}.")
        raise
