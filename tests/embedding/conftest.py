import pytest
from tiny_encoder import save_tiny_encoder, save_tiny_siglip


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    return save_tiny_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def siglip(tmp_path_factory):
    return save_tiny_siglip(tmp_path_factory.mktemp("siglip"), layers=2)


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("WSDG_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("WSDG_PRECISION", "float32")
    monkeypatch.delenv("WSDG_RUNTIME", raising=False)
