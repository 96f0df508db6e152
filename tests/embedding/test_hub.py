"""Downloads, through Hugging Face's own client, from a small hub on the loopback interface."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub
import numpy as np
import pytest
from made_media import blotches
from wsdg.embedding import embed_items, text_half
from wsdg.embedding.record import Record

COMMIT = "c0" * 20
GATED = "Access to model maker/encoder is restricted. Please log in."


class Repository(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, self.path.partition("?")[0]
        hub.requests.append((path, self.headers["User-Agent"]))
        name = path.rpartition("/")[2]
        if "/tree/" in path:
            self.answer(200, json.dumps([self.entry(name) for name in hub.files]).encode())
        elif path.startswith("/api/models/"):
            siblings = [{"rfilename": name} for name in hub.files]
            about = {"id": "maker/encoder", "sha": COMMIT, "siblings": siblings}
            self.answer(200, json.dumps(about).encode())
        elif hub.is_gated:
            self.answer(401, b"", {"X-Error-Code": "GatedRepo", "X-Error-Message": GATED})
        elif name not in hub.files:
            self.answer(404, b"", {"X-Error-Code": "EntryNotFound"})
        elif name == hub.failing and self.command == "GET":
            self.answer(400, b"")
        else:
            self.answer(200, hub.files[name], {"ETag": self.entry(name)["oid"]})

    do_HEAD = do_GET

    def entry(self, name):
        data = self.server.files[name]
        oid = hashlib.sha256(data).hexdigest()
        return {"type": "file", "path": name, "size": len(data), "oid": oid}

    def answer(self, status, body, headers=None):
        self.send_response(status)
        for key, value in {"Content-Length": len(body), "X-Repo-Commit": COMMIT}.items():
            self.send_header(key, value)
        for key, value in (headers or {}).items():
            self.send_header(key, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, siglip, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Repository)
    server.files = {path.name: path.read_bytes() for path in siglip.iterdir()}
    server.requests, server.is_gated, server.failing = [], False, None
    address, constants = f"http://127.0.0.1:{server.server_port}", huggingface_hub.constants
    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "ENDPOINT", address)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def test_download_says_its_size_survives_a_failure_and_happens_once(hub, siglip, caplog):
    hub.failing = "model.safetensors"
    with pytest.raises(ValueError, match="downloading it from Hugging Face failed"):
        Record.of("maker/encoder")
    assert "Downloading the encoder maker/encoder from Hugging Face, once: 0.4 MB" in caplog.text
    hub.failing = None
    record = Record.of("maker/encoder")
    assert record.parts[0].revision == COMMIT and record.key == Record.of(siglip).key
    assert all("maker/encoder" in path and "torch" not in agent for path, agent in hub.requests)

    hub.requests.clear()
    features = embed_items([blotches(0)], "maker/encoder")
    np.testing.assert_array_equal(features, embed_items([blotches(0)], siglip))
    assert text_half(record.as_dict()).width == 32
    assert not hub.requests


def test_copy_without_its_tokenizer_gains_it(hub):
    Record.of("maker/encoder").parts[0].checkpoint().folder.joinpath("tokenizer.json").unlink()
    assert text_half("maker/encoder")(["a cat"]).shape == (1, 32)


def test_gated_encoder_gives_the_advice_to_log_in(hub):
    hub.is_gated = True
    with pytest.raises(ValueError, match=f"is gated.*{GATED}.*hf auth login"):
        Record.of("maker/encoder")
