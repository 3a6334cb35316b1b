from lsqrepro.display import describe_run, describe_verdicts


def test_describe_run_calls_the_papers_settings_a_reconstruction(paper_result, displayed_markdown):
    describe_run(paper_result)
    describe_run(paper_result.refit(k=3))
    assert ["our reconstruction" in text for text in displayed_markdown] == [True, False]
    assert ["are not about this one" in text for text in displayed_markdown] == [False, True]


def test_describe_verdicts_mentions_only_those_that_occur(paper_result, displayed_markdown):
    describe_verdicts(paper_result)
    describe_verdicts(paper_result.refit(threshold=100))
    assert displayed_markdown == [
        "In clusters 1 and 3, the weighted model has the lower RMSE. In cluster 4, the pooled "
        "OLS fit has the lower RMSE. In cluster 2, the two models tie.",
        "In clusters 1, 2, 3 and 4, the two models tie.",
    ]
