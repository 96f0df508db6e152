"""Arrays and labels in the forms that users bring."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import wsdg
from crawls import crawl
from scipy import sparse
from sklearn.datasets import load_digits
from sklearn.preprocessing import normalize
from wsdg import WSDGClassifier
from wsdg.features.scaling import describe_columns

DATA = crawl(n=160, d=12)
both = pytest.mark.parametrize("make", [WSDGClassifier, WSDGClassifier.published])


@both
@pytest.mark.parametrize(
    "names",
    [["a", "b", "c", "d"], [3, 7, 1000, 1001], [-2.0, -1.0, 0.0, 5.0], ["007", "7", "NA", "None"]],
)
@pytest.mark.parametrize("wrap", [np.array, list, pd.Categorical, pd.Series])
def test_any_label_type_gives_the_same_model(make, names, wrap):
    model = make().fit(DATA.X, wrap([names[code] for code in DATA.given]))
    assert model.classes_.tolist() == names
    expected = make().fit(DATA.X, DATA.given).predict_proba(DATA.X_test)
    np.testing.assert_allclose(model.predict_proba(DATA.X_test), expected)


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["a", "a ", "b", "c"], "'a' and 'a '"),
        (["caf\u00e9", "cafe\u0301", "b", "c"], "look the same"),
        ([-1, 0, 1, 2], "label -1"),
        (["-1", "0", "1", "2"], "label -1"),
    ],
)
def test_labels_that_were_probably_not_meant_are_named(names, message):
    with pytest.warns(UserWarning, match=message) as said:
        WSDGClassifier().fit(DATA.X, np.array(names)[DATA.given])
    assert said[0].filename == __file__


@pytest.mark.parametrize("library", ["pandas", "polars"])
@pytest.mark.parametrize("in_frame", [False, True])
def test_a_column_of_vectors_is_read_as_its_numbers(library, in_frame, tmp_path):
    frame = pytest.importorskip(library).DataFrame({"v": DATA.X.tolist()})
    X = frame if in_frame else frame["v"]
    wsdg.save(WSDGClassifier().fit(X, DATA.given), tmp_path / "model.wsdg")
    expected = WSDGClassifier().fit(DATA.X, DATA.given).predict(DATA.X)
    np.testing.assert_array_equal(wsdg.load(tmp_path / "model.wsdg").predict(X), expected)


def test_a_bfloat16_tensor_is_read_as_single_precision():
    tensor = pytest.importorskip("torch").tensor(DATA.X, requires_grad=True).bfloat16()
    model = WSDGClassifier().fit(tensor, DATA.given)
    assert model.score(tensor, DATA.truth) > 0.9


@both
def test_boolean_labels(make):
    data = crawl(classes=2, wrong=0.1)
    predicted = make().fit(data.X, data.given == 1).predict(data.X_test)
    assert predicted.dtype == bool and (predicted == data.y_test).mean() > 0.9


@pytest.mark.parametrize(
    "change",
    [
        lambda X: X * 1e6,
        lambda X: X * 1e-6,
        lambda X: (X * 1e20).astype(np.float32),
        lambda X: (X + 1e3).astype(np.float32),
        lambda X: X * np.logspace(-6, 6, X.shape[1]),
        lambda X: np.c_[X, np.full(len(X), 0.1), np.zeros(len(X))],
        lambda X: X.astype(np.float16),
        lambda X: (X * 10).astype(np.int8),
        lambda X: (X * 1000).astype(np.int64),
        np.asfortranarray,
        lambda X: np.repeat(X, 2, axis=1)[:, ::2],
        sparse.csr_array,
        sparse.csc_matrix,
        sparse.coo_array,
    ],
)
def test_units_and_layout_do_not_change_the_result(change):
    expected = WSDGClassifier().fit(DATA.X, DATA.given)
    model = WSDGClassifier().fit(change(DATA.X), DATA.given)
    agreement = model.predict(change(DATA.X_test)) == expected.predict(DATA.X_test)
    assert agreement.mean() > 0.98
    assert DATA.auc(model) == pytest.approx(DATA.auc(expected), abs=0.01)


@pytest.mark.parametrize(("step", "value"), [(97, -9999), (25, -9999), (900, 1e12)])
def test_a_wild_value_does_not_silence_its_column(step, value):
    rng, y = np.random.default_rng(0), np.arange(1800) % 3
    X = rng.normal(np.eye(3)[y] * [0, 1, 1], [1, 0.25, 0.25])
    clean = WSDGClassifier().fit(X[:900], y[:900]).score(X[900:], y[900:])
    X[:900:step, 1] = value
    assert WSDGClassifier().fit(X[:900], y[:900]).score(X[900:], y[900:]) > clean - 0.01


@pytest.mark.parametrize("d", [20, 200])
def test_rare_large_values_in_every_column_are_not_cut_off(d):
    rng = np.random.default_rng(0)
    X = rng.random((400, d)) < np.r_[0.3, np.full(d - 1, 0.05)]
    X = normalize(X - X.mean(axis=0))
    low, high = describe_columns(X, np.arange(400), np.ones(400)).fences
    assert ((low <= X) & (high >= X)).mean() > 0.99


def test_columns_that_were_quiet_in_training_are_not_blown_up():
    X, y = load_digits(return_X_y=True)
    assert WSDGClassifier().fit(X[:900], y[:900]).score(X[900:] + 1, y[900:]) > 0.93


@both
def test_all_zero_rows(make):
    X = DATA.X.copy()
    X[:5] = 0
    model = make().fit(X, DATA.given)
    assert np.isfinite(model.predict_proba(X)).all() and DATA.accuracy(model) > 0.85


@both
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.int16])
def test_a_read_only_memory_map_stays_unchanged_and_single_precision(make, dtype, tmp_path):
    np.save(tmp_path / "X.npy", (DATA.X * 4).astype(dtype))
    X = np.load(tmp_path / "X.npy", mmap_mode="r")
    model = make().fit(X, DATA.given)
    assert all(term.coef.dtype == np.float32 for term in model.decision_.terms)
    assert model.score(DATA.X_test * 4, DATA.y_test) > 0.8
    np.testing.assert_array_equal(X, (DATA.X * 4).astype(dtype))


def peak_bytes(action):
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_large_memory_map_is_never_copied_whole(tmp_path):
    data = crawl(n=150_000, d=256, apart=5)
    np.save(tmp_path / "X.npy", data.X.astype(np.float32))
    X, model = np.load(tmp_path / "X.npy", mmap_mode="r"), WSDGClassifier()
    assert peak_bytes(lambda: model.fit(X, data.given).predict(X)) < X.nbytes * 0.6
    assert data.auc(model) > 0.99


@both
@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
def test_wide_sparse_input_with_64_bit_indices_is_never_made_dense(make, layout):
    rng, n, d = np.random.default_rng(0), 700, 100_000
    y = np.arange(n) % 3
    columns = np.c_[rng.integers(0, 8, (n, 5)) + 8 * y[:, None], rng.integers(24, d, (n, 5))]
    X = sparse.csr_array((np.ones(n * 10), columns.ravel(), np.arange(n + 1) * 10), (n, d))
    assert X.indices.dtype == np.int64
    model = make()
    assert peak_bytes(lambda: model.fit(X[:600].asformat(layout), y[:600])) < 600 * d * 8 / 3
    before = X.copy()
    assert model.score(X, y) > 0.95 and (before != X).nnz == 0
    assert model.score(X[600:], y[600:]) > 0.95


def test_rare_sparse_columns_count_past_the_landmarks():
    rng, n = np.random.default_rng(0), 4000
    y = np.arange(n) % 4
    columns = np.sort(
        np.c_[rng.integers(0, 1000, (n, 2)) * 4 + y[:, None], rng.integers(4000, 4100, (n, 6))]
    )
    X = sparse.csr_array((np.ones(n * 8, "f4"), columns.ravel(), np.arange(n + 1) * 8), (n, 4100))
    assert WSDGClassifier(kernel="linear").fit(X[:3500], y[:3500]).score(X[3500:], y[3500:]) > 0.9


@pytest.mark.slow
def test_more_than_two_to_the_31_cells(tmp_path):
    data = crawl(n=4096, d=512, classes=2, wrong=0.1, apart=6)
    repeats, rng = 1025, np.random.default_rng(0)
    X = np.lib.format.open_memmap(tmp_path / "X.npy", "w+", np.float32, (4096 * repeats, 512))
    for part in np.split(X, repeats):
        part[:] = data.X + rng.standard_normal(part.shape, np.float32)
    assert X.size > 2**31
    given = np.tile(data.given, repeats)
    for model in (WSDGClassifier(), WSDGClassifier.published(1, bag_size=20, n_domains=1)):
        model.fit(X, given)
        assert (model.predict(X[-4096:]) == data.truth).mean() > 0.97


@both
def test_a_frame_keys_the_results_and_fixes_the_columns(make):
    frame = pd.DataFrame(DATA.X, [f"row {i}" for i in range(160)], list("abcdefghijkl"))
    model = make().fit(frame, DATA.given)
    table = model.label_issues().loc[frame.index]
    np.testing.assert_array_equal(table["quality"], model.label_quality_)
    np.testing.assert_array_equal(table["label"], DATA.given)
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame.iloc[:, ::-1])


def spoiled(values, row, value):
    values = np.array(values, dtype=object if value is None else float)
    values[row] = value
    return values


@both
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": spoiled(DATA.X, (7, 2), np.nan)}, "NaN in row 7, column 2"),
        ({"X": sparse.csr_array(spoiled(DATA.X, (7, 2), np.inf))}, "infinity in row 7, column 2"),
        ({"X": pd.DataFrame(DATA.X).assign(day=pd.Timestamp("2020"))}, "column 'day'"),
        ({"X": pd.DataFrame(DATA.X).assign(city="x")}, "column 'city'"),
        ({"X": pd.DataFrame({"v": [[1.0, 2.0]] * 159 + [[1.0]]})}, "'v' .* vectors of one length"),
        ({"X": DATA.X[:0], "y": []}, "0 sample"),
        ({"y": spoiled(DATA.given, 5, None)}, "y is missing .* row 5"),
        ({"y": ["a", "b"] * 79 + [np.nan, "a"]}, "y is missing .* row 158"),
        ({"y": ["a", 1] * 80}, "all text or all integers"),
        ({"y": DATA.X[:, 0]}, "continuous"),
        ({"y": np.zeros(160)}, "only one class"),
        ({"y": DATA.given[1:]}, "X has 160 rows, and y has 159"),
        ({"X": np.zeros((5001, 1)), "y": np.arange(5001)}, "limit is 5,000"),
        ({"bags": np.arange(160) // 5}, "Bag 0 has two labels"),
        ({"bags": [1]}, "bags has 1"),
        ({"domains": np.zeros((160, 2))}, "only zeros, in row 0"),
        ({"sample_weight": spoiled(np.ones(160), 3, -1)}, "negative .* row 3"),
        ({"verified": ["yes"] * 160}, "row 0 is 'yes'"),
        ({"privileged": "a caption"}, "one value for each row"),
        ({"privileged": np.arange(160)}, "one string a row"),
    ],
)
def test_bad_arguments_are_named(make, change, message):
    with pytest.raises(ValueError, match=message):
        make().fit(**{"X": DATA.X, "y": DATA.given, **change})


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("eta", 0), ("eta", [0.5, 0.5]), ("eta", "half"), ("C1", -1), ("C2", np.nan),
        ("kernel", "poly"), ("gamma", 0), ("bag_size", 2.5), ("max_iter", 2**40), ("n_domains", 41),
    ],
)  # fmt: skip
def test_bad_settings_are_named(setting, value):
    with pytest.raises(ValueError, match=setting):
        WSDGClassifier.published(**{setting: value}).fit(DATA.X, DATA.given)


def test_a_refused_fit_leaves_the_earlier_model_whole():
    model = WSDGClassifier().fit(DATA.X, DATA.given)
    before = model.predict(DATA.X_test)
    with pytest.raises(ValueError, match="only one class"):
        model.fit(DATA.X[:, :3], np.zeros(160))
    np.testing.assert_array_equal(model.predict(DATA.X_test), before)


def test_a_kernel_matrix_past_the_limit_is_refused_with_its_size():
    with pytest.raises(ValueError, match="74.5 GiB"):
        WSDGClassifier.published(kernel="rbf").fit(np.zeros((100_000, 1)), np.arange(100_000) % 2)


@both
def test_a_weight_of_zero_drops_the_row_and_other_weights_count(make):
    weights = (np.arange(160) % 3 > 0) & (DATA.given != 3)
    weighted = make().fit(DATA.X, DATA.given, weights)
    dropped = make().fit(DATA.X[weights], DATA.given[weights])
    np.testing.assert_allclose(weighted.predict_proba(DATA.X), dropped.predict_proba(DATA.X))
    np.testing.assert_allclose(weighted.label_quality_[weights], dropped.label_quality_)
    assert len(weighted.label_issues()) == 160

    hard = crawl(classes=2, wrong=0, apart=1)
    favoured = make(bag_size=1).fit(hard.X, hard.given, np.where(hard.given == 1, 10, 1))
    plain = make(bag_size=1).fit(hard.X, hard.given)
    assert favoured.predict(hard.X_test).mean() > plain.predict(hard.X_test).mean() + 0.03


@both
@pytest.mark.filterwarnings("ignore::wsdg.classifier.NoSignalWarning")
@pytest.mark.parametrize("seed", range(40))
def test_degenerate_shapes_give_finite_answers(make, seed):
    rng = np.random.default_rng(seed)
    n, d, classes = rng.choice([2, 3, 7, 40]), rng.choice([1, 2, 50]), rng.integers(2, 5)
    X = rng.integers(0, rng.choice([1, 2, 100]), (n, d)).astype(rng.choice(["f4", "f8"]))
    text = [None, ["a b"] * n, rng.integers(0, 2, (n, 2))][seed % 3]
    model = make(n_domains=1, kernel=["auto", "rbf"][seed % 2])
    model.fit(X, np.arange(n) % classes, rng.choice([1e-3, 1, 50], n), privileged=text)
    np.testing.assert_allclose(model.predict_proba(X).sum(axis=1), 1)
    assert ((model.label_quality_ >= 0) & (model.label_quality_ <= 1)).all()
