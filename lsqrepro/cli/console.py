"""What the commands print."""

from pathlib import Path

import pandas as pd

from lsqrepro import display
from lsqrepro.cli.output_directory import AtomicOutputDirectory
from lsqrepro.display import paper_tables, summaries
from lsqrepro.evaluation import published_values
from lsqrepro.model import ClassifierResults


def print_summary(result: ClassifierResults) -> None:
    print(summaries.format_introduction(result), result, sep="\n")


def print_tables(result: ClassifierResults) -> None:
    tables = [
        paper_tables.make_planes_table(result),
        *(display.make_paper_table(result, number) for number in paper_tables.TABLE_NUMBERS),
        display.make_published_values_table(result),
    ]
    print(*(f"\n{table}" for table in tables if table), sep="\n", end="\n\n")


def print_published_values(result: ClassifierResults) -> None:
    """Print the count of each status, and every value that is not reproduced."""
    values = [
        value
        for value in published_values.compare_published_values(result)
        if value.status != "not applicable"
    ]
    if values:
        print(f"Compared {published_values.format_status_counts(values)}.")
    for value in values:
        if value.status != "reproduced":
            computed = f"{value.computed:+.{value.digits}f}" if value.term else value.computed
            print(f"  {value.status}: {value.where}: printed {value.printed}, computed {computed}")


def print_claim_counts(run_directory: Path) -> None:
    """Print the count of each status in conclusions.csv, if notebook 11 has written it."""
    if (path := run_directory / "tables" / "conclusions.csv").exists():
        statuses = pd.read_csv(path).verdict
        counts = ", ".join(f"{count} {name}" for name, count in statuses.value_counts().items())
        print(f"Assessed {len(statuses)} claims of the paper: {counts}.")


def print_directories(staging: AtomicOutputDirectory, output_directory: Path) -> None:
    for backup in staging.backups:
        print(f"{output_directory.name} held earlier results. They are now in {backup}.")
    print(f"Results: {output_directory}")
