"""Functions that the notebooks call to display a result."""

# Lazy imports let a notebook draw a line without loading the classifier.
lazy from lsqrepro.display.charts import Panel, plot_curves, plot_intervals, plot_panels
lazy from lsqrepro.display.claim_tables import (
    describe_published_values,
    make_claims_table,
    make_diagnosis_table,
    make_published_values_table,
)
lazy from lsqrepro.display.diagnostics import describe_row_groups
lazy from lsqrepro.display.equations import display_equation, display_planes
lazy from lsqrepro.display.experiments import describe_sample, describe_test_error, format_folds
lazy from lsqrepro.display.figure import (
    WEIGHTED,
    CaptionedFigure,
    create_subplots,
    get_colour,
    plot_points,
)
lazy from lsqrepro.display.formatting import (
    display_markdown,
    format_code,
    format_interval,
    format_list,
    format_number,
    get_column_labels,
)
lazy from lsqrepro.display.paper_tables import (
    make_cluster_plane_frame,
    make_paper_table,
    make_settings_table,
    make_symbol_table,
)
lazy from lsqrepro.display.plots import (
    plot_by_cluster,
    plot_differences,
    plot_features,
    plot_figure_1,
)
lazy from lsqrepro.display.summaries import (
    describe_run,
    describe_verdicts,
)
lazy from lsqrepro.display.tables import make_mixed_units_table, make_table

__all__ = [
    "CaptionedFigure",
    "WEIGHTED",
    "Panel",
    "create_subplots",
    "describe_published_values",
    "describe_row_groups",
    "describe_run",
    "describe_sample",
    "describe_test_error",
    "describe_verdicts",
    "display_equation",
    "display_markdown",
    "display_planes",
    "format_code",
    "format_folds",
    "format_interval",
    "format_list",
    "format_number",
    "get_colour",
    "get_column_labels",
    "make_claims_table",
    "make_cluster_plane_frame",
    "make_diagnosis_table",
    "make_mixed_units_table",
    "make_paper_table",
    "make_published_values_table",
    "make_settings_table",
    "make_symbol_table",
    "make_table",
    "plot_by_cluster",
    "plot_curves",
    "plot_differences",
    "plot_features",
    "plot_figure_1",
    "plot_intervals",
    "plot_panels",
    "plot_points",
]
