"""Parse the command line, dispatch to a command, and turn errors into exit codes."""

import argparse
import io
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from lsqrepro.cli import hide_rfc3987_syntax, signals
from lsqrepro.errors import InputError, RunError
from lsqrepro.resources import NOTEBOOKS
from lsqrepro.settings import (
    SETTING_NAMES,
    Settings,
    format_choices,
    make_integer_validator,
    validate_setting,
)

# Each command loads only what it needs, so that --help answers at once.
lazy from lsqrepro.book import build_book
lazy from lsqrepro.cli import console, notebooks, results
lazy from lsqrepro.cli.handout import write_handouts
lazy from lsqrepro.cli.run import run_notebooks
lazy from lsqrepro.cli.sweep import run_sweep
lazy from lsqrepro.model import fit

_LIST_SETTINGS = ("features", "missing")  # one value of these spans several arguments


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command in `argv`, by default this process's arguments. Return the exit code."""
    if argv is None:
        hide_rfc3987_syntax()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # its encoding may lack a column name's characters
    options, unknown_arguments = _build_parser().parse_known_args(argv)
    try:
        if unknown_arguments:
            flags = re.findall(r"--[\w-]+", options.subparser.format_usage())
            choices = format_choices(unknown_arguments[0].partition("=")[0], [*flags, "--help"])
            raise InputError(f"There is no option {unknown_arguments[0]!r}. {choices}")
        with signals.use_handler(signals.raise_interrupt):
            options.handler(options)
        return 0
    except BrokenPipeError:  # as in `lsqrepro fit | head`
        return 1
    except InputError as error:
        return _report_error(error, error.format_message(format_flag), 2)
    except (RunError, OSError) as error:
        return _report_error(error, str(error), 1)
    except KeyboardInterrupt as error:
        return _report_error(error, "Interrupted.", 130)


def _report_error(error: BaseException, message: str, exit_code: int) -> int:
    print(f"lsqrepro: {message}", *getattr(error, "__notes__", []), sep="\n", file=sys.stderr)
    return exit_code


def format_flag(name: str, value: Any) -> str:
    """Format a setting and its value as command-line arguments."""
    values = value if isinstance(value, list | tuple) else [value]
    arguments = ["…" if item is ... else str(item) for item in values]
    quoted = (f'"{argument}"' if " " in argument else argument for argument in arguments)
    return " ".join(["--" + name.replace("_", "-"), *quoted])


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "lsqrepro", description="Reproduce Wang, Zhao and Xie's least squares classifier (2017)."
    )
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    run, fit, sweep, book, handout = (
        _add_command(subparsers, handler)
        for handler in (_handle_run, _handle_fit, _handle_sweep, _handle_book, _handle_handout)
    )
    run.add_argument("notebooks", nargs="*", metavar="NOTEBOOK", help="number, name or all")
    run.add_argument(
        "--from", dest="previous_run", type=Path, metavar="RUN_DIR", help="repeat that run"
    )
    run.add_argument("--timeout", default=1800, help="seconds per cell (default %(default)s)")
    fit.add_argument("--json", action="store_true", help="print results.json, not tables")
    book.add_argument("run", nargs="?", type=Path, metavar="RUN_DIR", help="default: our notebooks")
    handout.add_argument(
        "notebooks", nargs="*", metavar="NOTEBOOK", help="number, name, all or assignment"
    )
    handout.add_argument(
        "--nbgrader",
        action="store_true",
        help="write nbgrader source notebooks, with the solutions marked and the checks as tests",
    )
    for command in (run, sweep):
        command.add_argument(
            "--out", type=Path, metavar="DIR", help="output directory (default: next in runs/)"
        )
    for command in (book, handout):
        command.add_argument(
            "--out", type=Path, metavar="DIR", required=True, help="output directory"
        )
    for command in (run, fit, sweep):
        _add_settings(command, multiple_values=command is sweep)
    return parser


def _add_command(subparsers: Any, handler: Callable[..., None]) -> argparse.ArgumentParser:
    """Add the command that `handler` is named after, with its docstring as the help."""
    name = handler.__name__.removeprefix("_handle_")
    command = subparsers.add_parser(
        name, help=handler.__doc__, description=handler.__doc__, allow_abbrev=False
    )
    command.set_defaults(handler=handler, subparser=command)
    return command


def _add_settings(command: argparse.ArgumentParser, multiple_values: bool) -> None:
    group = command.add_argument_group("settings")
    for setting in fields(Settings):
        takes_list = multiple_values or setting.name in _LIST_SETTINGS
        arity: dict[str, Any] = {"nargs": "+"} if takes_list else {}
        if setting.default is False:
            arity = {"nargs": "*"} if takes_list else {"action": argparse.BooleanOptionalAction}
        default = f" (default {setting.default})" if setting.default else ""
        group.add_argument(
            format_flag(setting.name, []), help=setting.metadata["help"] + default, **arity
        )


def _get_overrides(options: argparse.Namespace) -> dict[str, Any]:
    """Return the settings that were given as flags."""
    overrides = {
        name: value for name in SETTING_NAMES if (value := getattr(options, name)) is not None
    }
    if isinstance(data := overrides.get("data"), str) and data not in ("ccpp", "synthetic", ""):
        # `run --from` may be called in another working directory.
        overrides["data"] = str(Path(data).expanduser().resolve())
    return overrides


def _handle_run(options: argparse.Namespace) -> None:
    """Execute the notebooks, and write their tables, figures and report."""
    timeout = validate_setting("timeout", options.timeout, make_integer_validator(1, 10**6))
    run_notebooks(
        _get_overrides(options), options.notebooks, options.previous_run, options.out, timeout
    )


def _handle_fit(options: argparse.Namespace) -> None:
    """Print the paper's tables and compare its published values, without a kernel."""
    settings = Settings.from_dict(_get_overrides(options))
    result = fit(**vars(settings))
    if options.json:
        print(results.serialize_results(result, settings))
        return
    console.print_summary(result)
    console.print_tables(result)
    console.print_published_values(result)


def _handle_sweep(options: argparse.Namespace) -> None:
    """Fit and cross-validate every combination of the values given."""
    validators = {setting.name: setting.metadata["validator"] for setting in fields(Settings)}
    grid = {}
    for name, values in _get_overrides(options).items():
        values = [values] if name in _LIST_SETTINGS else values or [True]  # a bare --standardize
        grid[name] = [validate_setting(name, value, validators[name]) for value in values]
    run_sweep(grid, options.out, format_flag)


def _handle_book(options: argparse.Namespace) -> None:
    """Build a static site that can be read offline."""
    print(f"Open {build_book(options.run, options.out) / 'index.html'}")


def _handle_handout(options: argparse.Namespace) -> None:
    """Write the notebooks for students, without their solutions."""
    names = [name for name in options.notebooks if name != "assignment"]
    paths = [] if options.notebooks and not names else notebooks.find_notebooks(names)
    if "assignment" in options.notebooks:
        paths.append(NOTEBOOKS / "assignment" / "worksheet.ipynb")
    written, skipped = write_handouts(paths, options.out, nbgrader=options.nbgrader)
    print(f"Wrote {len(written)} notebook{'s' * (len(written) != 1)} to {options.out}.")
    if skipped:
        print(f"Skipped, because they already exist: {', '.join(skipped)}.")
