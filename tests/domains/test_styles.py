import numpy as np
from domains.worded import names, pictures
from wsdg import WSDGClassifier, load, save

X, y, STYLE = pictures(240, styles=["photos"] * 30 + ["drawings"] * 10 + ["charts and text"])


def names_by_row(model):
    return np.array(model.domain_names_)[model.domain_probabilities_.argmax(axis=1)]


def test_common_styles_are_the_domains_largest_first(tmp_path):
    model = WSDGClassifier().fit(X, y, names=names())
    assert model.domain_names_ == ["photos", "drawings"]
    common = STYLE != "charts and text"
    np.testing.assert_array_equal(names_by_row(model)[common], STYLE[common])
    save(model, tmp_path / "model")
    assert load(tmp_path / "model").domain_names_ == model.domain_names_


def test_within_one_style_domains_are_discovered_and_numbered():
    rows, labels, camera = pictures(240, styles=["camera a", "camera b"])
    rows += 2 * pictures(240, noise=0)[0].mean(axis=0)
    model = WSDGClassifier().fit(rows, labels, names=names())
    assert model.domain_names_ == ["photos 0", "photos 1"]
    assert len(set(zip(camera, names_by_row(model), strict=True))) == 2


def test_given_domains_and_a_given_number_hold():
    given = WSDGClassifier().fit(X, y, domains=STYLE != "drawings", names=names())
    assert given.domain_names_ == ["drawings", "photos"]
    assert WSDGClassifier(n_domains=1).fit(X, y, names=names()).domain_names_ == ["photos"]


def test_without_a_text_half_domains_have_numbers():
    for model in WSDGClassifier(n_domains=2), WSDGClassifier.published():
        assert model.fit(X[:60], y[:60]).domain_names_ == ["domain 0", "domain 1"]
