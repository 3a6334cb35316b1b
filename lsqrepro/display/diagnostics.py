"""Display the regression diagnostics."""

from lsqrepro.display.formatting import display_markdown, format_code
lazy from lsqrepro.evaluation.dependence import RowGroups


def describe_row_groups(row_groups: RowGroups) -> None:
    """Display which rows stay together in folds, resamples and standard errors.

    Parameters
    ----------
    row_groups : RowGroups
        From `lsqrepro.evaluation.dependence.find_row_groups`.
    """
    group_count = row_groups.group_count
    repeat_count = len(row_groups.group_labels) - group_count
    if row_groups:
        shared = f"rows that share a value of {format_code(row_groups.by or '')}"
        display_markdown(
            "The errors are treated as **dependent**:",
            "neighbouring rows" if row_groups.by_order else shared,
            f"stay together, in {group_count:,} groups.",
        )
        return
    reason = row_groups.inconclusive_reason
    repeats = (
        f"Rows that repeat an earlier one: {repeat_count:,}. Copies stay together, so the standard "
        f"errors and folds rest on {group_count:,} distinct rows."
    )
    display_markdown(
        "The errors are treated as independent.",
        f"**Independence could not be checked**, because {reason}." if reason else "",
        repeats if repeat_count else "",
    )
