"""The findings in the READMEs and notebook 00 agree with the outputs, which nbval recomputes."""

import re

import pytest

from helpers import load_notebook
from lsqrepro.evaluation.published_values import load_published_values
from lsqrepro.resources import ROOT
from notebooks.lesson_helpers import read_stored_table

READMES = {name: (ROOT / name).read_text() for name in ["README.md", "docs/README.zh.md"]}
OVERVIEW = next(cell.source for cell in load_notebook("00").cells if "\n> 5. " in cell.source)
FINDINGS = {
    name: re.split(r"\n(?:> )?\d\. ", text)[1:]
    for name, text in (READMES | {"notebook 00": OVERVIEW}).items()
}


@pytest.mark.parametrize("name", READMES)
def test_readme_table_matches_notebook_12(name):
    errors = read_stored_table("12", "Test errors, on")[["test RMSE", "RMSE on random folds"]]
    models = [
        "pooled OLS",
        "the classifier",
        "clustered without y",
        "cubic regression",
        "quadratic with group effects",
        "random forest",
        "BoostedPlanes",
    ]
    quoted = re.findall(r"\| (\d\.\d\d) \| (\d\.\d\d) \|", READMES[name])
    assert [[*map(float, row)] for row in quoted] == errors.loc[models].to_numpy().tolist()


@pytest.mark.parametrize("name", FINDINGS)
def test_finding_1_counts_published_coefficients(name):
    assert len(FINDINGS[name]) == 5
    coefficients = [value for value in load_published_values() if value.term]
    distinct = {(value.quantity, value.cluster, value.term) for value in coefficients}
    assert re.findall(r"\d+", FINDINGS[name][0]) == [str(len(coefficients)), str(len(distinct))]


def test_finding_2_nonlinear_null_models_give_shape_of_fig_1():
    table = read_stored_table("11", "The median of ERROR")
    differences = table.filter(like="cluster ")
    deviations = (differences - differences.loc["observed"]).abs().max(axis=1)
    assert deviations[["linear + x1²", "two regimes", "cubic"]].max() < 1
    assert deviations["linear"] > 2
    match_rates = table["same verdicts"] / table.tables
    assert match_rates["linear"] == 0
    assert match_rates["cubic"] < 0.05
    assert match_rates["linear + x1²"] == pytest.approx(1 / 3, abs=0.05)
    largest_loss = read_stored_table("11", "The largest loss;").loc["observed"]
    assert largest_loss["with y"] / largest_loss["without y"] > 2


@pytest.mark.parametrize("name", FINDINGS)
def test_finding_3_quotes_gain_with_fewer_clusters(name):
    differences = read_stored_table("10", "test RMSE minus that of pooled OLS").estimate
    gains = {f"{-difference:.1f} MW" for difference in differences.filter(regex="k = [23]")}
    assert gains == set(re.findall(r"\b\d\.\d MW", FINDINGS[name][2]))


@pytest.mark.parametrize("name", FINDINGS)
def test_finding_5_quotes_ablation(name):
    ratios = read_stored_table("13", "by ingredient").estimate
    expected = [f"{1 - ratios[method]:.0%}" for method in ["BoostedPlanes", "boosted constants"]]
    assert re.findall(r"\d+%", FINDINGS[name][4]) == expected
    table_count = read_stored_table("13", "geometric mean of the ratios").tables["BoostedPlanes"]
    assert f" {table_count} " in FINDINGS[name][4]
