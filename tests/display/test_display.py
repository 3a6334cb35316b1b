"""Guarantees that hold across the display functions."""

import numpy as np
import pytest
from IPython.core.interactiveshell import InteractiveShell

from lsqrepro import display, fit
from lsqrepro.display.paper_tables import TABLE_NUMBERS, make_planes_table
from lsqrepro.errors import InputError
from lsqrepro.notebook import FailedFit

FAILED = FailedFit()
FAILED_FIT_ARGUMENTS = {
    "describe_run": [FAILED],
    "describe_verdicts": [FAILED],
    "describe_published_values": [FAILED],
    "display_equation": [FAILED, 13],
    "display_planes": [{"y": np.ones(2)}, "", FAILED],
    "get_column_labels": [FAILED],
    "make_paper_table": [FAILED, 1],
    "make_published_values_table": [FAILED],
    "make_settings_table": [FAILED],
    "make_symbol_table": [FAILED],
    "plot_by_cluster": [FAILED, np.ones(2), "", "", 0],
    "plot_differences": [{"": FAILED}, ""],
    "plot_features": [FAILED, ""],
    "plot_figure_1": [FAILED, "Title."],
}


@pytest.mark.parametrize("name", FAILED_FIT_ARGUMENTS)
def test_failed_fit_raises_its_message_before_any_output(name, displayed_markdown, capsys):
    with pytest.raises(InputError, match="The fit failed"):
        getattr(display, name)(*FAILED_FIT_ARGUMENTS[name])
    assert not displayed_markdown
    assert not capsys.readouterr().out


def test_notebook_displays_an_input_error_without_a_traceback(capsys):
    InteractiveShell().run_cell("import lsqrepro; lsqrepro.fit('synthetic', k=1)")
    (line,) = capsys.readouterr().out.strip().splitlines()
    assert line.startswith("InputError: k must be")


def test_starved_cluster_is_noted_wherever_it_is_displayed(displayed_markdown):
    data = np.random.RandomState(0).normal(size=(60, 3))
    data[0] = 1000
    result = fit(data, k=2)
    (note,) = result.starved_notes
    assert note.startswith(f"Cluster {result.labels[0] + 1} ")
    assert note.endswith(": 1.")
    outputs = [
        *(display.make_paper_table(result, number) for number in TABLE_NUMBERS),
        make_planes_table(result),
        display.plot_figure_1(result),
        display.plot_differences({"one": result}, ""),
        display.plot_features(result, ""),
        display.plot_by_cluster(result, result.y, "y", ""),
    ]
    assert all(note in output.caption for output in outputs)
    display.display_equation(result, 12)
    display.display_equation(result, 13)
    display.describe_verdicts(result)
    assert [note in text for text in displayed_markdown] == [False, False, True, True]
    assert "Cluster" not in display.plot_figure_1(fit(data[1:], k=2)).caption
