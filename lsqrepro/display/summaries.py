"""The computed sentences that several notebooks share."""

from lsqrepro.display.formatting import (
    display_markdown,
    escape_markdown,
    format_code,
    format_list,
    format_number,
)
from lsqrepro.model import ClassifierResults, PooledResults

# Needed wherever those passages remain: JupyterLab and plain papermill remove no cell.
PAPER_ONLY_NOTICE = "Passages labelled “The paper's run” are not about this one."
_VERDICT_CLAUSES = {
    "weighted": "the weighted model has the lower RMSE",
    "pooled": "the pooled OLS fit has the lower RMSE",
    "tie": "the two models tie",
}


def _format_data_source(fit: PooledResults) -> str:
    """Name the source of the data, as a noun phrase."""
    if fit.data.ccpp_names:
        return "the paper's power plant data"
    if fit.settings.data == "synthetic":
        return "the synthetic sample"
    return "your table"


def _format_departures(fit: PooledResults) -> str:
    """State how the run differs from the paper's."""
    if not fit.departures:
        return "The settings are our reconstruction of the paper's, which gives no seed."
    return f"This run departs from the paper: {'; '.join(fit.departures.values())}."


def format_introduction(fit: PooledResults) -> str:
    """State the data source and the departures from the paper, in plain text."""
    return f"Data: {_format_data_source(fit)}. {_format_departures(fit)}"


def describe_run(fit: PooledResults) -> None:
    """Display the target, features and data, the departures from the paper, and the notes.

    Parameters
    ----------
    fit : PooledResults or ClassifierResults
    """
    clustering = ""
    if isinstance(fit, ClassifierResults):
        threshold = format_number(fit.threshold)
        clustering = f", with $k = {fit.k}$ clusters and a threshold of {threshold}"
    features = format_list(map(format_code, fit.features))
    display_markdown(
        f"**This run** regresses {format_code(fit.target)} on {features}",
        f"in {fit.rows:,} rows of {_format_data_source(fit)}{clustering}.",
        escape_markdown(_format_departures(fit)),
        PAPER_ONLY_NOTICE if fit.departures else "",
    )
    for note in fit.notes:
        print(note)  # as plain text, since it contains the user's column names


def describe_verdicts(result: ClassifierResults) -> None:
    """Display the clusters in which each model has the lower RMSE, and those with a tie.

    Parameters
    ----------
    result : ClassifierResults
    """
    sentences = []
    for verdict, clause in _VERDICT_CLAUSES.items():
        if clusters := [m for m, name in enumerate(result.verdicts, start=1) if name == verdict]:
            noun = "clusters" if len(clusters) > 1 else "cluster"
            sentences.append(f"In {noun} {format_list(clusters)}, {clause}.")
    display_markdown(*sentences, *map(escape_markdown, result.starved_notes))
