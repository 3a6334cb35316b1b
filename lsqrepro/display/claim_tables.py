"""Tables of the paper's published values and of its claims."""

import pandas as pd

from lsqrepro.display.formatting import (
    MISSING,
    display_markdown,
    format_interval,
    format_number,
    select_number_format,
)
from lsqrepro.display.tables import Table
from lsqrepro.evaluation import published_values
from lsqrepro.model import PooledResults
lazy from lsqrepro.evaluation.mixture import Diagnosis

_PRINTED_FORMATS = {"whole": "{}", "magnitude": "±{}", "inferred": "{} (inferred)"}


def _compare_applicable_values(
    fit: PooledResults, *quantities: str
) -> list[published_values.PublishedValue]:
    """Compare the published values that apply to the data and settings of `fit`."""
    values = published_values.compare_published_values(fit, *quantities)
    return [value for value in values if value.status != "not applicable"]


def describe_published_values(fit: PooledResults) -> None:
    """Display how many of the applicable published values have each status.

    Parameters
    ----------
    fit : PooledResults
    """
    if values := _compare_applicable_values(fit):
        status_counts = published_values.format_status_counts(values)
        display_markdown(f"This run is compared with {status_counts}.")
    else:
        display_markdown("No published value applies to these data.")


def make_published_values_table(fit: PooledResults, *quantities: str) -> Table | None:
    """Tabulate the paper's printed values beside the computed ones.

    Parameters
    ----------
    fit : PooledResults
    *quantities : str
        Values of the column `quantity` in data/printed.csv. By default, all of them.

    Returns
    -------
    Table or None
        None if no published value applies to this run's data and settings.
    """
    values = _compare_applicable_values(fit, *quantities)
    if not values:
        return None
    columns = ["printed", "computed", "status", "survives"]
    rows = {value.where: [getattr(value, column) for column in columns] for value in values}
    frame = pd.DataFrame(rows, columns).T.rename_axis("where")
    formats = [f"+.{value.digits + 2}f" if value.term else "" for value in values]
    cells = frame.drop(columns="survives").assign(
        printed=[_PRINTED_FORMATS[value.survives].format(value.printed) for value in values],
        computed=list(map(format, frame.computed, formats)),
    )
    caption = "What the paper prints, beside what we compute."
    if any(frame.survives == "magnitude"):
        caption += " ± marks a sign that our copy has lost."
    return Table(frame, caption, cells)


def make_claims_table(claims: pd.DataFrame) -> Table:
    """Tabulate each claim's status and evidence. The saved table has every column.

    Parameters
    ----------
    claims : DataFrame
        From `claim_tests.evaluate_claims`, with the null models "linear" and "nonlinear".

    Returns
    -------
    Table
    """
    claims = claims.set_index("claim")
    frame = claims[["status", "where", "tests"]].assign(
        measurement=[
            f"{format_number(value)} ({name})" if name else format_number(value)
            for value, name in zip(claims.value, claims.comparison.astype(object).fillna(""))
        ],
        interval=list(map(format_interval, claims.low, claims.high)),
        control=list(map(format_interval, claims.linear_low, claims.linear_high)),
        curved_control=list(map(format_interval, claims.nonlinear_low, claims.nonlinear_high)),
        p_value=claims.p_value,
    )
    evidence = map(_format_evidence, claims.value, claims.low, claims.high, claims.p_value)
    cells = claims[["status"]].assign(evidence=list(evidence))
    caption = (
        "Each claim's effect and 95% confidence interval. The first p-value tests linearity; "
        "the others are the share of simulated tables without latent classes "
        "that give as large an effect."
    )
    return Table(
        frame.rename(columns={"status": "verdict"}).replace(MISSING, "none"), caption, cells
    )


def _format_evidence(value: float, low: float, high: float, p_value: float) -> str:
    """Join those of the effect, its confidence interval and its p-value that are not NaN."""
    spec = select_number_format([value, low, high], 3)
    effect = f"{value:{spec}}".replace("-", "−")
    if pd.notna(low):
        effect += f" ({low:{spec}} to {high:{spec}})".replace("-", "−")
    parts = [(value, effect), (p_value, _format_p_value(p_value))]
    return "; ".join(text for number, text in parts if pd.notna(number)) or "–"


def make_diagnosis_table(diagnosis: Diagnosis) -> Table:
    """Tabulate the tests of linearity and of a mixture, with the diagnosis in the caption.

    Parameters
    ----------
    diagnosis : Diagnosis

    Returns
    -------
    Table
    """
    linearity = diagnosis.linearity
    mixture = diagnosis.mixture
    null_range = format_interval(min(mixture.null_ratios), max(mixture.null_ratios))
    mixture_evidence = (
        f"dip test: {_format_p_value(mixture.dip_p_value)}; RMSE ratio: "
        f"{format_number(mixture.rmse_ratio)}, against {null_range} on the null tables"
    )
    parts = [mixture_evidence if pd.notna(mixture.rmse_ratio) else "", mixture.reason]
    rows = {
        "the mean of y is linear": [linearity.outcome, _format_p_value(linearity.p_value)],
        "there is no mixture": [mixture.outcome, "; ".join(filter(None, parts))],
    }
    frame = pd.DataFrame(rows, ["outcome", "evidence"]).T.rename_axis("null hypothesis")
    return Table(frame, f"The diagnosis: {diagnosis.kind}.", frame)


def _format_p_value(p_value: float) -> str:
    """Format a p-value as "p = 0.025" or "p < 0.001", and NaN as a dash."""
    if pd.isna(p_value):
        return "–"
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"
