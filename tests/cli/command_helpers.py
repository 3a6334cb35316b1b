"""Functions that the tests of the commands share."""

import io
import json
from contextlib import redirect_stdout
from pathlib import Path

from nbformat import v4

from helpers import TESTS
from lsqrepro.cli import notebooks
from lsqrepro.cli.main import main
from lsqrepro.cli.output_directory import AtomicOutputDirectory

STORED_RUNS = TESTS / "stored"


def call_main(*arguments, **options):
    """Return the stdout of a command that must succeed. `options` become flags."""
    for name, value in options.items():
        values = [] if value is True else value if isinstance(value, list) else [value]
        arguments = (*arguments, "--" + name.replace("_", "-"), *values)
    with redirect_stdout(io.StringIO()) as stdout:
        assert main(list(map(str, arguments))) == 0
    return stdout.getvalue()


def read_results(run_directory):
    return json.loads(Path(run_directory, "results.json").read_bytes())


def read_run_notebooks(run_directory):
    """Map each notebook's number to its saved copy."""
    paths = notebooks.find_notebooks([], Path(run_directory, "notebooks"))
    return {path.stem[:2]: notebooks.read_notebook(path) for path in paths}


def get_outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def get_run_description(notebook):
    """Return the output of `describe_run`."""
    texts = (output.get("data", {}).get("text/markdown", "") for output in get_outputs(notebook))
    return next(text for text in texts if "**This run**" in text)


def make_notebook(*sources, parameters="k = 4"):
    """Make a notebook of a parameters cell, and one code cell for each source."""
    cells = [v4.new_code_cell(parameters, metadata={"tags": ["parameters"]})]
    cells += [v4.new_code_cell(source) for source in sources]
    for index, cell in enumerate(cells):
        cell.id = str(index)
    kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return v4.new_notebook(cells=cells, metadata={"kernelspec": kernelspec})


def publish_text(command, destination, text="earlier"):
    """Publish an output directory whose results.json holds `text`."""
    with AtomicOutputDirectory(command, destination) as staging:
        (staging.path / "results.json").write_text(text)
        return staging.publish()


def read_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}
