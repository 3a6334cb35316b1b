"""sweep.png: a specification curve, with one column of markers for each row of sweep.csv."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from lsqrepro.display.figure import (
    GREY,
    WEIGHTED,
    CaptionedFigure,
    create_subplots,
    format_axis_label,
    get_colour,
)

# Each panel's label, and the column that it draws for each model.
_PANELS = {
    "training RMSE": {
        "pooled OLS fit": "pooled_error",
        "classifier": "classifier_error",
        "each cluster's OLS fit": "own_planes_error",
    },
    "test RMSE": {"pooled OLS fit": "pooled_held_out_error", "classifier": "held_out_error"},
    "test RMSE − OLS's,\nwith 95% CI": {"classifier": "held_out_difference"},
    "classes": {"classifier": "class_count"},
}
_HEIGHT_RATIOS = [1.5, 1.5, 1.7, 0.8]  # and inches, roughly
_MAX_TICKS = 8


def plot_sweep(table: pd.DataFrame, varied: list[str]) -> CaptionedFigure:
    """Plot each point's metrics, above one panel for each setting in `varied`."""
    ratios = _HEIGHT_RATIOS + [0.2 * (1 + min(table[n].nunique(), _MAX_TICKS)) for n in varied]
    positions = np.arange(1, len(table) + 1)
    size = np.clip(1200 / len(table), 2, 30)
    with create_subplots(
        len(ratios), columns=1, height=np.mean(ratios) + 0.2, sharex=True, height_ratios=ratios
    ) as (figure, axes):
        for panel, (label, columns) in zip(axes, _PANELS.items()):
            for model, column in columns.items():
                panel.scatter(
                    positions,
                    table[column],
                    # OLS stays visible behind a classifier with the same RMSE.
                    size * (2.5 if column.startswith("pooled") else 1),
                    get_colour(0, model),
                    label=model,
                )
            panel.set_ylabel(label)
        training, _, difference, classes, *setting_panels = axes
        difference.vlines(positions, table.difference_low, table.difference_high, WEIGHTED, lw=1)
        difference.axhline(0, color=GREY, zorder=0)
        classes.set_ylim(0.5, table.class_count.max() + 0.5)
        classes.locator_params(integer=True, min_n_ticks=1, nbins=5)  # the x axis is shared
        for panel, name in zip(setting_panels, varied):
            _plot_setting(panel, positions, table[name], size)
        axes[-1].set(xlabel="point, in the order of sweep.csv", xlim=(0.5, len(table) + 0.5))
        figure.legend(handles=training.collections, loc="outside upper center", ncols=3)
        figure.align_ylabels()
    return CaptionedFigure(figure, "The sweep.")


def _plot_setting(panel: Axes, positions: np.ndarray, values: pd.Series, size: float) -> None:
    """Mark the value that a setting has at each point."""
    codes, levels = pd.factorize(values)
    panel.scatter(positions, codes, size, GREY, marker="s")
    ticks = range(0, len(levels), 1 + (len(levels) - 1) // _MAX_TICKS)
    names = [Path(level).name if values.name == "data" else str(level) for level in levels]
    panel.set_yticks(ticks, [format_axis_label(names[t], 16, str(t + 1)) for t in ticks])
    panel.set_ylim(len(levels) - 0.5, -0.5)
    panel.set_ylabel(str(values.name), rotation=0, ha="right", va="center")
