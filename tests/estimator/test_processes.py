"""The estimator among scikit-learn's tools, threads, forks and signals."""

import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
import sklearn
from crawls import crawl
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_info
from wsdg import PublishedClassifier, WSDGClassifier

DATA = crawl()
both = pytest.mark.parametrize("make", [WSDGClassifier, WSDGClassifier.published])
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and POSIX signals")


def exceptions(model):
    reason = "Repeating a row changes which rows share a bag of five; weighting it does not."
    checks = [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")]
    return dict.fromkeys(checks, reason) if isinstance(model, PublishedClassifier) else {}


@pytest.mark.filterwarnings("ignore::wsdg.classifier.NoSignalWarning")
@parametrize_with_checks(
    [WSDGClassifier(), WSDGClassifier.published()], expected_failed_checks=exceptions
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_a_search_routes_fit_arguments_through_a_pipeline_in_worker_processes(tmp_path):
    with sklearn.config_context(enable_metadata_routing=True):
        model = WSDGClassifier().set_fit_request(verified=True)
        pipeline = make_pipeline(StandardScaler(), model)
        search = GridSearchCV(pipeline, {"wsdgclassifier__C1": [0.1, 1]}, cv=2, n_jobs=2)
        search.fit(DATA.X, DATA.given, verified=DATA.right)
    np.testing.assert_array_equal(search.best_estimator_[-1].label_quality_, DATA.right)
    joblib.dump(search, tmp_path / "search")
    assert DATA.accuracy(joblib.load(tmp_path / "search")) > 0.95


@both
def test_threads_and_n_jobs_give_the_same_result(make):
    data, blas = crawl(n=6000, d=200), threadpool_info()
    X = data.X.astype(np.float32)

    def fit(n_jobs):
        return make(n_jobs=n_jobs, bag_size=200).fit(X, data.given).predict_proba(X)

    with ThreadPoolExecutor(3) as pool:
        results = [*pool.map(fit, [None, 1, 3]), fit(2)]
    for result in results[1:]:
        np.testing.assert_array_equal(result, results[0])
    assert threadpool_info() == blas


@both
def test_the_iteration_limit_warns_and_is_reported(make):
    with pytest.warns(ConvergenceWarning, match="max_iter=2"):
        assert make(max_iter=2).fit(DATA.X, DATA.given).n_iter_ == 2


def run_script(body, folder):
    """A script with no `__main__` guard."""
    head = """
        import os, signal, sys, threading
        import numpy as np
        from wsdg import WSDGClassifier
        y = np.arange(400) % 4
        X = np.random.default_rng(0).standard_normal((400, 300)) + np.eye(300)[y] * 6
        models = WSDGClassifier(n_jobs=2), WSDGClassifier.published(n_jobs=2)
    """
    (folder / "script.py").write_text(textwrap.dedent(head) + textwrap.dedent(body))
    command = [sys.executable, str(folder / "script.py")]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout


@posix
def test_a_forked_child_can_fit_again(tmp_path):
    body = """
        before = [model.fit(X, y).score(X, y) for model in models]
        if os.fork() == 0:
            os._exit(int([model.fit(X, y).score(X, y) for model in models] != before))
        print(os.wait()[1])
    """
    assert run_script(body, tmp_path).split() == ["0"]


@posix
def test_a_child_forked_beside_a_predicting_thread_has_its_own_blas_threads(tmp_path):
    body = """
        from threadpoolctl import threadpool_info
        model, stop, blas = models[0].fit(X, y), threading.Event(), threadpool_info()

        def busy():
            while not stop.is_set():
                model.predict(X[:1])

        (thread := threading.Thread(target=busy)).start()
        for _ in range(10):
            if os.fork() == 0:
                signal.alarm(30)
                os._exit(int(model.predict(X[:1])[0] != 0 or threadpool_info() != blas))
            print(os.wait()[1])
        stop.set()
    """
    assert run_script(body, tmp_path).split() == ["0"] * 10


def test_the_published_method_is_an_estimator_of_its_own():
    with pytest.raises(TypeError, match="C2"):
        WSDGClassifier(C2=1.0)
    model = WSDGClassifier.published(C2=0.5).fit(DATA.X, DATA.given)
    assert model.coef_.shape == (4, 2, 24) and not hasattr(model, "found_signal_")
    assert [name for name, value in model.get_params().items() if value == "auto"] == [
        "gamma",
        "verbose",
    ]


@posix
def test_ctrl_c_stops_a_fit_and_leaves_the_interpreter_usable(tmp_path):
    body = """
        big = np.random.default_rng(0).standard_normal((400_000, 20))
        slow = WSDGClassifier(kernel="rbf"), WSDGClassifier.published(C1=1e6, tol=1e-12)
        for long, short in zip(slow, models):
            threading.Timer(1, os.kill, [os.getpid(), signal.SIGINT]).start()
            try:
                long.fit(big, np.arange(len(big)) % 5)
            except KeyboardInterrupt:
                print(short.fit(X, y).score(X, y) > 0.9)
    """
    assert run_script(body, tmp_path).split() == ["True", "True"]
