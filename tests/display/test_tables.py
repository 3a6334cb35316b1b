import numpy as np
import pandas as pd

from lsqrepro.display import make_table


def test_make_table_formats_headings_and_keeps_the_saved_column_names():
    errors = pd.DataFrame(
        {"held_out_error": [2.0, 3.0], "low": [1.0, np.nan], "high": [4.0, np.nan]},
        pd.Index(["a_b", "c"], name="model_name"),
    ).assign(**{"grouped by patient_id": 1})
    table = make_table(errors, "", 1)
    assert table.cells.to_csv().splitlines() == [
        "model name,test RMSE,95% confidence interval,grouped by patient_id",
        "a_b,2.0,1.0 to 4.0,1",
        "c,3.0,–,1",
    ]
    pd.testing.assert_frame_equal(table.frame, errors)


def test_make_table_displays_an_estimate_with_its_confidence_interval():
    table = make_table([{"value": 2, "low": 1, "high": 4}], "")
    assert table.cells.loc[0].to_dict() == {"estimate": "2", "95% confidence interval": "1 to 4"}
