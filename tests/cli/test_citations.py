"""The reference list holds the paper and exactly the works that a text cites."""

import pytest

from lsqrepro.cli.citations import find_cited_references

PAPER = "Wang Gang-gang, Zhao Li-feng and Xie Ya-li"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Efron wrote it, and Lloyd (1957) another.", []),
        ("Lloyd's (1982) steps and the bootstrap (Efron, 1979)", ["Efron", "Lloyd"]),
        ("(Tüfekci and Kaya, 2014)", ["Tüfekci and Kaya"]),
        ("(Tüfekci, 2014; Tüfekci and Kaya, 2014)", ["Tüfekci", "Tüfekci and Kaya"]),
        ("Tibshirani et al. (2001)", ["Tibshirani, Walther and Hastie"]),
    ],
)
def test_cited_works_are_listed(text, expected):
    references = find_cited_references(text)
    assert [reference.partition(" (")[0] for reference in references] == [*expected, PAPER]


def test_paper_entry_keeps_doi_without_chinese_title():
    (reference,) = find_cited_references("")
    assert "78–82. [doi:10.3969/j.issn.1673-629X.2017.10.017]" in reference
