import numpy as np
import pandas as pd
import pytest

from lsqrepro.display.claim_tables import (
    make_claims_table,
    make_diagnosis_table,
    make_published_values_table,
)
from lsqrepro.evaluation.diagnostics import LinearityTest
from lsqrepro.evaluation.mixture import Diagnosis, MixtureTest

CLAIMS = pd.DataFrame(
    [[1, -2, 3, 4, 5, 6, 7, 0.025], [7, *[np.nan] * 7], [*[np.nan] * 7, 1e-9], [np.nan] * 8],
    columns=[
        *("value", "low", "high"),
        *("linear_low", "linear_high", "nonlinear_low", "nonlinear_high", "p_value"),
    ],
).assign(claim=[*"abcd"], where="§1", tests="t", status="s", comparison=["k-means", *[None] * 3])


def test_claims_table_saves_released_columns():
    assert make_claims_table(CLAIMS).frame.to_csv().splitlines()[:3] == [
        "claim,verdict,where,tests,measurement,interval,control,curved_control,p_value",
        "a,s,§1,t,1.000 (k-means),−2.000 to 3.000,4.000 to 5.000,6.000 to 7.000,0.025",
        "b,s,§1,t,7.000,none,none,none,",
    ]


def test_claims_table_displays_only_available_evidence():
    assert make_claims_table(CLAIMS).cells.to_dict("list") == {
        "status": ["s"] * 4,
        "evidence": ["1.000 (−2.000 to 3.000); p = 0.025", "7.000", "p < 0.001", "–"],
    }


@pytest.mark.filterwarnings("error")
def test_claims_table_without_comparisons():
    frame = make_claims_table(CLAIMS.assign(comparison=np.nan)).frame
    assert list(frame.measurement) == ["1.000", "7.000", "none", "none"]


def test_diagnosis_table_reports_both_mixture_statistics():
    mixture = MixtureTest("rejected", "", 0.3, 0.4, (0.6, 0.5, 0.55))
    table = make_diagnosis_table(Diagnosis(LinearityTest("not rejected", 0.5, None, None), mixture))
    assert table.caption == "The diagnosis: mixture."
    assert list(table.cells.evidence) == [
        "p = 0.500",
        "dip test: p = 0.300; RMSE ratio: 0.400, against 0.500 to 0.600 on the null tables",
    ]


def test_diagnosis_table_gives_reason_if_not_testable():
    linearity = LinearityTest("cannot tell", np.nan, None, None)
    table = make_diagnosis_table(Diagnosis(linearity, MixtureTest("not testable", "few rows")))
    assert table.cells.to_numpy().tolist() == [["cannot tell", "–"], ["not testable", "few rows"]]


def test_published_values_table_omits_inapplicable_values(paper_result, synthetic_result):
    assert make_published_values_table(synthetic_result) is None
    assert len(make_published_values_table(paper_result.refit(k=3)).frame) == 6


def test_published_values_table_saves_full_precision(paper_result):
    computed = make_published_values_table(paper_result).frame.computed
    assert computed["Eq. 12, x3"] == paper_result.pooled[3]
