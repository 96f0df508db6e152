"""What holds for any data, tried on drawn examples."""

import numpy as np
import pandas as pd
import pytest
import wsdg
from crawls import crawl
from hypothesis import given, settings
from hypothesis import strategies as st
from wsdg import WSDGClassifier

pytestmark = pytest.mark.filterwarnings("ignore::wsdg.classifier.NoSignalWarning")
quick = settings(max_examples=15, derandomize=True, deadline=None, database=None)
crawls = st.builds(
    crawl,
    n=st.integers(60, 200),
    d=st.integers(4, 30),
    classes=st.integers(2, 4),
    wrong=st.sampled_from([0, 0.1, 0.2]),
    seed=st.integers(0, 1000),
)
class_names = st.lists(
    st.text("abXY7=é猫", min_size=1), min_size=4, max_size=4, unique_by=str.lower
)


@quick
@given(
    crawls,
    class_names,
    st.sampled_from([WSDGClassifier, WSDGClassifier.published]),
    st.sampled_from("fd"),
)
def test_save_and_load_give_the_same_model(tmp_path_factory, data, names, make, dtype):
    model = make().fit(data.X.astype(dtype), np.array(names, object)[data.given])
    wsdg.save(model, path := tmp_path_factory.mktemp("model") / "model.wsdg")
    loaded = wsdg.load(path)
    assert type(loaded) is type(model) and loaded.get_params() == model.get_params()
    for method in ("predict", "predict_proba", "in_scope_proba"):
        np.testing.assert_array_equal(*(getattr(m, method)(data.X_test) for m in (loaded, model)))
    pd.testing.assert_frame_equal(loaded.label_issues(), model.label_issues())


@quick
@given(crawls, class_names, st.integers(0, 1000))
def test_row_order_and_class_names_do_not_change_the_verdicts(data, names, seed):
    order = np.random.default_rng(seed).permutation(len(data.X))
    before = WSDGClassifier().fit(data.X, data.given).label_issues().loc[order]
    renamed = np.array(names, object)[data.given]
    after = WSDGClassifier().fit(data.X[order], renamed[order]).label_issues().sort_index()
    np.testing.assert_allclose(after["quality"], before["quality"], atol=0.03)
    clear = (before["quality"] - 0.5).abs().to_numpy() > 0.03
    assert after["verdict"][clear].tolist() == before["verdict"][clear].tolist()
