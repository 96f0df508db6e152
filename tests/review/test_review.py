import dataclasses
from pathlib import Path

import numpy as np
import pytest
from report.samples import AWKWARD, findings_of, table_source
from scipy import sparse
from wsdg.review import Review, Verdict, read_review
from wsdg.review.fingerprints import fingerprints
from wsdg.sources import Source, load_source

CLEAN = "id,review,new_label\nitem0,keep,\nitem1,relabel,cat\nitem2,drop,\n"
VERDICTS = {0: Verdict("keep"), 1: Verdict("relabel", "cat"), 2: Verdict("drop")}


@pytest.fixture
def pinned(tmp_path):
    def pin(*contents, source=None, **options):
        review, path = Review(source or table_source(6), **options), tmp_path / "review.csv"
        for content in contents:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
            review.pin(read_review(path), path)
        return review

    return pin


def saved(source, verdicts):
    return findings_of(source, Review(source, verdicts)).labels_csv()


def files(**contents):
    """An embedded folder. The keyword `cat_1="x"` is the file cat/1 with the content x."""
    ids = [name.replace("_", "/") for name in contents]
    labels = [id.partition("/")[0].replace("unsorted", "") for id in ids]
    return Source(ids, labels, paths=list(map(Path, ids)), digests=list(contents.values()))


def from_page(source, **verdicts):
    """A review file. The keyword `cat_1="relabel dog"` is the verdict on cat/1."""
    codes = dict(zip(source.ids, fingerprints(source), strict=True))
    lines = ["id,review,new_label,fingerprint"]
    for name, verdict in verdicts.items():
        id, (action, _, new_label) = name.replace("_", "/"), verdict.partition(" ")
        lines.append(f"{id},{action},{new_label},{codes[id]}")
    return "\n".join(lines)


def by_id(review):
    return {review.source.ids[row]: " ".join(v).strip() for row, v in review.verdicts.items()}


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


def test_a_review_of_other_data_is_refused(pinned):
    with pytest.raises(ValueError, match="of other data"):
        pinned(saved(table_source(6), VERDICTS), source=table_source(6, seed=1))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("item9,keep,", "'item9' is not the id of any item"),
        ("item0,maybe,", "'maybe'. Write keep, relabel or drop"),
        ("item0,relabel,", "has no new_label"),
        ("item0,relabel,cats", "'cats', which is not one of the classes. Did you mean 'cat'"),
        ("item0,relabel,BEE", "Did you mean 'bee'"),
        ("item0,relabel,cta", "Did you mean 'cat'"),
        ("item0,relabel,zebra\nitem1,relabel,zebar", "Did you mean 'zebra'"),
        ("item0,relabel,#NAME?", "A spreadsheet may have rewritten it"),
        ("item0,relabel,4-Mar", "A spreadsheet may have rewritten it"),
        ('item0,relabel,"cat\nblurred"', "holds a line break"),
        ("item0,,drop", "It belongs under review"),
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


def test_verdicts_follow_pictures_that_swap_names(pinned):
    review = from_page(files(cat_1="x", cat_2="y", dog_1="z"), cat_1="drop", cat_2="relabel dog")
    now = pinned(review, source=files(cat_1="y", cat_old_9="x", dog_1="z"))
    assert by_id(now) == {"cat/old/9": "drop", "cat/1": "relabel dog"}
    assert "2 of the verdicts followed their items" in now.notes[0]


def test_verdicts_hold_when_a_class_is_renamed(pinned):
    review = from_page(files(cat_1="x", cat_2="y", dog_1="z"), cat_1="keep", cat_2="relabel dog")
    now = pinned(review, source=files(felis_1="x", felis_2="y", dog_1="z"))
    assert by_id(now) == {"felis/1": "keep", "felis/2": "relabel dog"}


def test_moving_a_picture_to_another_class_is_the_newer_judgement(pinned):
    before = files(cat_1="a", cat_2="b", cat_3="c", cat_4="d", cat_5="e", fox_1="f")
    verdicts = {"cat_1": "keep", "cat_2": "relabel dog", "cat_3": "drop", "cat_4": "relabel fox"}
    after = files(dog_1="a", dog_2="b", dog_3="c", dog_4="d", cat_5="e", fox_1="f")
    assert by_id(pinned(from_page(before, **verdicts), source=after)) == {
        "dog/2": "keep",
        "dog/3": "drop",
    }


@pytest.mark.parametrize("copy", ["cat_2", "dog_2"])
def test_a_dropped_copy_that_is_deleted_takes_its_verdict_along(pinned, copy):
    before = files(cat_1="x", dog_1="y", **{copy: "x"})
    review = from_page(before, dog_1="keep", **{copy: "drop"})
    assert by_id(pinned(review, source=files(cat_7="x", dog_1="y"))) == {"dog/1": "keep"}


def test_copies_keep_their_own_verdicts_when_renamed(pinned):
    review = from_page(files(cat_1="x", dog_1="x"), cat_1="keep", dog_1="drop")
    assert by_id(pinned(review, source=files(dog_5="x", cat_5="x"))) == {
        "cat/5": "keep",
        "dog/5": "drop",
    }


@pytest.mark.parametrize(("deleted", "dropped"), [(0, [2, 3]), (3, [3]), (5, [3, 4])])
def test_verdicts_follow_rows_without_ids(pinned, deleted, dropped):
    def table(values):
        ids = list(map(str, range(len(values))))
        return Source(ids, ["ab"[value % 2] for value in values], np.c_[values].astype(float))

    values = [0, 1, 2, 5, 4, 6, 1]  # Rows 1 and 6 are the same.
    review = from_page(table(values), **{"3": "drop", "4": "drop", "6": "keep"})
    now = pinned(review, source=table(values[:deleted] + values[deleted + 1 :]))
    assert now.dropped().tolist() == dropped
    assert now.verdicts[5] == Verdict("keep")


@pytest.mark.parametrize(("deleted", "dropped"), [(1, [3]), (4, []), (7, [4])])
def test_neighbours_tell_which_of_equal_rows_was_deleted(pinned, deleted, dropped):
    def table(values):
        return Source(list(map(str, range(len(values)))), ["a"] * len(values), np.c_[values])

    values = [0, 9, 2, 3, 9, 5, 6, 9]
    review = from_page(table(values), **{"3": "keep", "4": "drop"})
    now = pinned(review, source=table(values[:deleted] + values[deleted + 1 :]))
    assert now.dropped().tolist() == dropped


def test_equal_rows_with_ids_do_not_inherit_verdicts(pinned):
    def table(*ids):
        return Source(list(ids), ["a"] * len(ids), np.ones((len(ids), 1)))

    review = from_page(table("ann", "bob"), ann="keep", bob="drop")
    assert by_id(pinned(review, source=table("cy", "di", "ann"))) == {"ann": "keep"}


def test_items_without_a_label_teach_only_once_relabelled(pinned):
    source = files(cat_1="a", dog_1="b", unsorted_1="c", unsorted_2="d", unsorted_3="e")
    review = pinned(from_page(source, unsorted_1="relabel dog", unsorted_3="drop"), source=source)
    assert review.rows().tolist() == [0, 1, 2]
    assert review.labels().tolist() == ["cat", "dog", "dog"]
    assert review.dropped().tolist() == [4]
    with pytest.raises(ValueError, match="has no label to keep"):
        pinned(from_page(source, unsorted_1="keep"), source=source)


def test_verdicts_survive_a_merge(pinned):
    source = files(boar_1="a", pig_1="b", pig_2="c", cow_1="d")
    review = from_page(source, pig_1="keep", pig_2="relabel boar", cow_1="relabel pig")
    now = pinned(review, source=source, merged={"pig": "swine", "boar": "swine"})
    assert by_id(now) == {"pig/1": "keep", "pig/2": "keep", "cow/1": "relabel swine"}
    assert now.labels().tolist() == ["swine"] * 4


@pytest.mark.parametrize("name", ["dog", "wild cat", "ant2", "=1+2", "a;=b", "12"])
def test_a_relabel_can_name_a_new_class(pinned, name):
    review = pinned(f'id,review,new_label\nitem0,relabel,"{name}"\n')
    assert review.labels()[0] == name and repr(name) in review.notes[0]
    assert pinned(saved(review.source, review.verdicts)).verdicts == review.verdicts


def test_a_new_class_like_an_old_one_is_vouched_for_once(pinned):
    review = pinned("id,review,new_label,new_class\nitem1,relabel,bat,\nitem0,relabel,bat,yes\n")
    assert review.labels()[:2].tolist() == ["bat", "bat"]
    assert pinned(saved(review.source, review.verdicts)).verdicts == review.verdicts


def test_a_rewritten_number_is_no_new_class(pinned):
    with pytest.raises(ValueError, match="as in '007"):
        pinned("id,review,new_label\nitem1,relabel,7\n", source=table_source(4, ["007", "008"]))


def test_a_damaged_fingerprint_is_named(pinned):
    with pytest.raises(ValueError, match="'item0' has a damaged fingerprint"):
        pinned("id,review,fingerprint\nitem0,keep,abc\n")


def test_fingerprints_never_change():
    """Saved review files hold them."""
    assert fingerprints(files(cat_1="x", dog_1="y", dog_2="y")) == [
        "tjwobmuqbuun-ptpj",
        "fsucegvgkvxm-xvjf-0-2",
        "fsucegvgkvxm-xvjf-1-2",
    ]


def test_a_review_of_the_first_release_holds_beside_new_kinds_of_feature(pinned, tmp_path):
    """0.1.0 wrote these fingerprints. It took `income` for the id, and left `finish` out."""
    rows = [f"{100 + i * i},{i % 7}.5,{('matt', 'gloss')[i % 2]},{'abc'[i % 3]}" for i in range(30)]
    (tmp_path / "t.csv").write_text("\n".join(["income,debt,finish,label", *rows]))
    review = "id,review,new_label,fingerprint\n104,drop,,kxhyglxhqqmf\n125,relabel,a,hktxqrvtddxg\n"
    now = pinned(review, source=load_source(tmp_path / "t.csv"))
    assert now.verdicts == {2: Verdict("drop"), 5: Verdict("relabel", "a")}
