"""Junk and scope for features of unknown kind."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_digits, load_wine
from wsdg import WSDGClassifier


def with_group(distance, count=30, d=64, seed=0):
    """Five classes, and under the first a group at `distance` times a class's from the origin."""
    rng, y = np.random.default_rng(seed), np.arange(400) % 5
    centres = np.r_[rng.normal(size=(5, d))[y], np.tile(distance * rng.normal(size=d), (count, 1))]
    return centres + rng.normal(size=centres.shape), np.r_[y, np.zeros(count, int)]


@pytest.mark.parametrize(("distance", "count", "d"), [(3, 30, 64), (2.5, 12, 300), (10, 50, 16)])
def test_look_alike_rows_far_from_every_class_are_junk(distance, count, d):
    found = WSDGClassifier().fit(*with_group(distance, count, d)).label_issues().sort_index()
    assert (found["verdict"][400:] == "out-of-scope").mean() > 0.9
    assert (found["verdict"][:400] != "ok").mean() < 0.02


@pytest.mark.parametrize("count", [30, 80])
def test_a_second_mode_as_far_off_as_another_class_is_not_junk(count):
    assert (WSDGClassifier().fit(*with_group(1, count)).label_quality_ < 0.5).mean() < 0.01


def test_a_rare_category_is_not_junk():
    level = np.random.default_rng(0).integers(0, 30, 600)
    noise = np.random.default_rng(1).normal(size=(600, 1))
    for X in (np.eye(30)[level], np.c_[np.eye(30)[level], noise]):
        assert (WSDGClassifier().fit(X, level % 3).label_quality_ < 0.5).sum() == 0


def test_dropping_some_of_a_group_flags_the_rest():
    X, y = with_group(1)
    dropped = np.arange(430) >= 422
    model = WSDGClassifier().fit(X, y, ~dropped, verified=np.where(dropped, False, None))
    assert (model.label_quality_[400:] < 0.5).all() and (model.label_quality_[:400] > 0.5).all()


@pytest.mark.parametrize("d", [3, 64])
def test_dropping_one_ordinary_row_flags_no_other(d):
    y, kept = np.arange(300) % 3, np.arange(300) > 0
    X = 10 * np.eye(3, d)[y] + np.random.default_rng(0).normal(size=(300, d))
    model = WSDGClassifier().fit(X, y, kept, verified=np.where(kept, None, False))
    assert ((model.label_quality_ > 0.5) == kept).all()


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_rows_in_another_unit_are_out_of_scope(form):
    X, y = load_wine(return_X_y=True)
    model = WSDGClassifier().fit(form(X[::2]), y[::2])
    assert (model.in_scope_proba(form(X * 1000)) < 0.5).all()
    assert (model.in_scope_proba(form(X[1::2])) >= 0.5).mean() > 0.9


def test_many_rows_of_unseen_classes_are_out_of_scope():
    X, y = load_digits(return_X_y=True)
    seen = np.flatnonzero(y < 6)
    model = WSDGClassifier().fit(X[seen[::2]], y[seen[::2]])
    assert (model.in_scope_proba(X[seen[1::2]]) >= 0.5).mean() > 0.9
    assert (model.in_scope_proba(X[y >= 6]) < 0.5).mean() > 0.4
