import dataclasses

import numpy as np
import pytest
from report.samples import AWKWARD, findings_of, table_source
from scipy import sparse
from wsdg.review import Review, Verdict, read_review
from wsdg.review.fingerprints import fingerprints

CLEAN = "id,review,new_label\nitem0,keep,\nitem1,relabel,cat\nitem2,drop,\n"
VERDICTS = {0: Verdict("keep"), 1: Verdict("relabel", "cat"), 2: Verdict("drop")}


@pytest.fixture
def pinned(tmp_path):
    def pin(*contents, source=None):
        review, path = Review(source or table_source(6)), tmp_path / "review.csv"
        for content in contents:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
            review.pin(read_review(path), path)
        return review

    return pin


def saved(source, verdicts):
    return findings_of(source, Review(source, verdicts)).labels_csv()


def test_verdicts_become_the_arguments_of_fit(pinned):
    review = pinned(CLEAN)
    assert review.rows().tolist() == [0, 1, 3, 4, 5]
    assert review.labels().tolist() == ["ant", "cat", "ant", "bee", "cat"]
    assert review.verified().tolist() == [True, True, None, None, None]


def test_reviewed_items_are_listed_under_their_given_label(pinned):
    review = pinned(CLEAN)
    items = findings_of(review.source, review).items.sort_index()
    assert items[["label", "quality", "verdict", "suggested", "review"]].values[:3].tolist() == [
        ["ant", 1, "ok", "", "keep"],
        ["bee", 0, "mislabelled", "cat", "relabel"],
        ["cat", 0, "out-of-scope", "", "drop"],
    ]
    assert items["domain"].fillna(-1).tolist() == [1, 0, -1, 0, 0, 1]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\n,,\n"),
        CLEAN.replace("id,review", "ID,Review").replace("keep", "Keep "),
        CLEAN.replace("relabel,", ","),
    ],
)
def test_a_file_saved_another_way_means_the_same(pinned, content):
    assert pinned(content).verdicts == VERDICTS


def test_labels_csv_is_a_review_file_whatever_its_text(pinned):
    source = table_source(10, classes=AWKWARD, ids=list(AWKWARD))
    verdicts = {row: Verdict("relabel", AWKWARD[row - 1]) for row in range(10)}
    assert pinned(saved(source, verdicts), source=source).verdicts == verdicts


def test_ids_that_a_spreadsheet_rewrote_still_find_their_items(pinned):
    source = table_source(6, ids=[f"00{row}" for row in range(6)])
    rewritten = saved(source, VERDICTS).replace(b"\n00", b"\n")
    assert pinned(rewritten, source=source).verdicts == VERDICTS


def test_accents_match_however_they_are_composed(pinned):
    source = table_source(2, classes=["ant", "caf\u00e9"], ids=["e\u0301.jpg", "b.jpg"])
    review = pinned("id,review,new_label\n\u00e9.jpg,relabel,cafe\u0301\n", source=source)
    assert review.verdicts == {0: Verdict("relabel", "caf\u00e9")}


def test_a_later_file_wins_and_the_rest_stay(pinned):
    review = pinned(CLEAN, "id,review\nitem2,keep\n")
    assert review.verdicts == VERDICTS | {2: Verdict("keep")}


def test_verdicts_follow_their_items_when_others_are_deleted(pinned):
    source = table_source(6)
    review = pinned(saved(source, VERDICTS), source=source.take(np.array([5, 4, 1, 0])))
    assert review.verdicts == {3: Verdict("keep"), 2: Verdict("relabel", "cat")}


@pytest.mark.parametrize("other", [{"seed": 1}, {"ids": list("abcdef")}])
def test_a_review_of_other_data_is_refused(pinned, other):
    with pytest.raises(ValueError, match="of other data"):
        pinned(saved(table_source(6), VERDICTS), source=table_source(6, **other))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("item9,keep,", "'item9' is not the id of any item"),
        ("item0,maybe,", "'maybe'. Write keep, relabel or drop"),
        ("item0,relabel,", "has no new_label"),
        ("item0,relabel,dog", "'dog', which is not one of the classes"),
        ("item0,keep,cat", "marked keep, but also has the new_label"),
        ("item0,keep,\nitem0,drop,", "two verdicts that disagree"),
        ("item0,,", "holds no verdict"),
    ],
)
def test_a_mistake_is_named(pinned, rows, message):
    with pytest.raises(ValueError, match=message):
        pinned(f"id,review,new_label\n{rows}\n")


def test_a_file_of_something_else_is_refused(pinned):
    with pytest.raises(ValueError, match="has no column 'review'"):
        pinned("id,label\nitem0,ant\n")


def test_fingerprints_tell_contents_apart():
    def code(**content):
        return fingerprints(dataclasses.replace(table_source(1), **content))

    assert code(digests=["a"]) != code(digests=["b"])
    assert code(digests=["a"]) == code(digests=["a"], features=np.ones((1, 2)))
    assert code(features=sparse.csr_array([[0, 1]])) != code(features=sparse.csr_array([[1, 0]]))
    assert code(features=np.array([[1 / 3]])) == code(features=np.array([[0.333333333333333]]))
