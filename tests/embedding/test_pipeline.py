"""Alignment of rows, the cache, and the record that a model keeps."""

import hashlib
import json
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from made_media import blotches, save_pictures, save_png_header
from PIL import Image
from tiny_encoder import save_tiny_encoder
from wsdg.embedding import embed, embed_items
from wsdg.embedding.cache import Cache
from wsdg.embedding.encoder import Encoder
from wsdg.embedding.files import File
from wsdg.embedding.record import Record
from wsdg.sources import load_source

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and resource limits")


def run(code, *arguments):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


def test_unreadable_files_are_skipped_and_rows_stay_aligned(tmp_path, tiny):
    folder = save_pictures(tmp_path / "in", 20)
    shutil.copy(folder / "a/2.png", folder / "b/99.png")
    for path in folder.glob("*/*.png"):
        path.with_suffix(".txt").write_text(path.name)
    clean = embed(load_source(folder), tiny, cache=tmp_path / "other").source

    (folder / "a/0.png").write_bytes(b"")
    (folder / "a/6.png").write_bytes(b"<html></html>")
    (folder / "a/8.png").write_bytes(b"<html></html>")
    (folder / "b/1.png").write_bytes((folder / "b/1.png").read_bytes()[:500])
    save_png_header(folder / "b/19.png", 20_000, 20_000)
    listed = load_source(folder)
    (folder / "b/5.png").unlink()
    source = embed(listed, tiny).source

    reasons = {"a/0": "empty", "a/6": "web page", "a/8": "web page", "b/1": "truncated"}
    reasons |= {"b/5": "no such file", "b/19": "pixels"}
    for skipped, (name, reason) in zip(source.skipped, reasons.items(), strict=True):
        assert skipped.id == f"{name}.png" and reason in skipped.reason
    assert len(source) == 15
    expected = clean.features[[clean.ids.index(id) for id in source.ids]]
    np.testing.assert_allclose(source.features, expected, atol=1e-5)
    for i, path in enumerate(source.paths):
        assert source.ids[i] == f"{source.labels[i]}/{source.captions[i]}"
        assert source.digests[i] == hashlib.sha256(path.read_bytes()).hexdigest()
    for i in (0, 7, 14):
        alone = embed(source.take([i]), tiny, cache=tmp_path / f"alone{i}").source
        np.testing.assert_allclose(source.features[[i]], alone.features, atol=1e-5)


def test_nothing_readable(tmp_path, tiny):
    (tmp_path / "a.jpg").touch()
    with pytest.raises(ValueError, match="can be read. a.jpg: the file is empty"):
        embed(load_source(tmp_path, labelled=False), tiny)


def test_cache_goes_by_content_and_encoder(tmp_path):
    folder, encoder = save_pictures(tmp_path / "in", 6), save_tiny_encoder(tmp_path / "encoder")

    def counts():
        result = embed(load_source(folder), encoder)
        return result.n_embedded, result.n_cached

    assert counts() == (6, 0)
    (folder / "a/0.png").rename(folder / "b/moved.png")
    encoder = encoder.rename(tmp_path / "moved")
    assert counts() == (0, 6)
    blotches(99).save(folder / "a/2.png")
    assert counts() == (1, 5)
    save_tiny_encoder(encoder, seed=1)
    assert counts() == (6, 0)
    settings = encoder / "preprocessor_config.json"
    settings.write_text(settings.read_text().replace("32", "40"))
    assert counts() == (6, 0)


def test_file_that_changes_after_hashing_is_not_cached(tmp_path, tiny):
    file = File(save_pictures(tmp_path, 1) / "a/0.png", "00" * 32)
    [[(_, outcome)]] = Encoder(Record.of(tiny)).embed([file])
    assert "changed" in outcome


def test_record_gives_the_same_features_or_refuses(tmp_path):
    source = load_source(save_pictures(tmp_path / "in", 2))
    first = embed(source, save_tiny_encoder(tmp_path / "encoder"))
    record = json.loads(json.dumps(first.record))
    again = embed(source, record, cache=tmp_path / "second")
    np.testing.assert_array_equal(again.source.features, first.source.features)
    with pytest.raises(ValueError, match="embeds differently"):
        embed(source, record | {"recipe": 99})
    save_tiny_encoder(tmp_path / "encoder", seed=1)
    with pytest.raises(ValueError, match="weights or settings differ"):
        embed(source, record, cache=tmp_path / "third")


def test_cached_run_loads_no_runtime(tmp_path, tiny):
    folder = save_pictures(tmp_path / "in", 1)
    (folder / "a/broken.jpg").write_text("<html>")
    embed(load_source(folder), tiny)
    code = """
import sys
from wsdg.embedding import embed
from wsdg.sources import load_source
result = embed(load_source(sys.argv[1]), sys.argv[2])
print(result.n_cached, {"openvino", "torch", "transformers", "distributed"} & set(sys.modules))
"""
    assert run(code, folder, tiny).stdout == "1 set()\n"


def test_two_encoders_side_by_side(tmp_path, tiny, siglip):
    source = load_source(save_pictures(tmp_path / "in", 5))
    odd = shutil.copytree(tiny, tmp_path / "c++")
    both = embed(source, f"{siglip}+{odd}")
    alone = [embed(source, one).source.features for one in (siglip, tiny)]
    expected = np.hstack([rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in alone])
    np.testing.assert_allclose(both.source.features, expected, atol=1e-6)

    record = json.loads(json.dumps(both.record))
    shutil.rmtree(odd)
    moved = embed(source, record | {"name": f"{siglip}+{tiny}"}, cache=tmp_path / "second")
    np.testing.assert_allclose(moved.source.features, expected, atol=1e-6)
    with pytest.raises(ValueError, match="came from 2 encoders"):
        embed(source, record | {"name": str(tiny)})
    with pytest.raises(ValueError, match="lacks a name"):
        embed(source, f"{tiny}+")


@pytest.mark.parametrize(
    "damage", [{"parts": []}, {"parts": [3]}, {"precision": "int1"}, {"name": 5}]
)
def test_damaged_record(tiny, monkeypatch, damage):
    monkeypatch.delenv("WSDG_PRECISION")
    with pytest.raises(ValueError, match="damaged"):
        Record.of(Record.of(tiny).as_dict() | damage)


def test_precision_is_recorded_and_cached_apart(tmp_path, tiny, monkeypatch):
    source = load_source(save_pictures(tmp_path / "in", 2))
    exact = embed(source, tiny)
    monkeypatch.delenv("WSDG_PRECISION")
    fast = embed(source, tiny)
    assert (fast.record["precision"], fast.n_cached) == ("int8", 0)
    np.testing.assert_array_equal(
        embed(source, exact.record).source.features, exact.source.features
    )
    monkeypatch.setenv("WSDG_PRECISION", "half")
    with pytest.raises(ValueError, match="It takes int8 or"):
        embed(source, tiny)


def test_cache_and_record_of_the_first_release(tmp_path, tiny, monkeypatch):
    monkeypatch.delenv("WSDG_PRECISION")
    blotches(0).save(tmp_path / "0.jpg")
    blotches(1).save(tmp_path / "1.png")
    Image.fromarray(np.arange(4096, dtype=np.uint16).reshape(64, 64)).save(tmp_path / "2.png")
    source = load_source(tmp_path, labelled=False)

    def digest(data):
        return hashlib.sha256(data).hexdigest()

    files = ("config.json", "preprocessor_config.json", "model.safetensors")
    fingerprint = digest(" ".join(digest((tiny / name).read_bytes()) for name in files).encode())
    old = Cache(tmp_path / "cache", digest(f"{fingerprint} 8 1".encode())[:32])
    old.put([(bytes.fromhex(digest(path.read_bytes())), np.ones(32)) for path in source.paths])
    record = {"name": str(tiny), "revision": None, "fingerprint": fingerprint, "preprocessing": {}}
    result = embed(source, record | {"video_frames": 8, "recipe": 1})
    assert result.record["precision"] == "float32"
    # 0.1.0 saw the 12-bit picture as black.
    assert (result.source.features == 1).all(axis=1).tolist() == [True, True, False]
    assert embed(source, tiny).n_cached == 2


def test_items_in_memory_match_their_files(tmp_path, tiny):
    source = load_source(save_pictures(tmp_path / "in", 4))
    a, b, c, d = source.paths
    with Image.open(d) as picture:
        features = embed_items([a, str(b), c.read_bytes(), picture], tiny)
    assert not (tmp_path / "cache").exists()
    np.testing.assert_allclose(features, embed(source, tiny).source.features, atol=1e-5)
    with pytest.raises(ValueError, match="item 1: a web page"):
        embed_items([a, b"<html>"], tiny)
    with pytest.raises(ValueError, match="item 0: .*not a path, bytes or a Pillow image"):
        embed_items([3.5], tiny)


@posix
def test_forked_child_embeds_after_its_parent(siglip, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    code = """
import os, signal, sys
from PIL import Image
from wsdg.embedding import embed_items, text_half
def total():
    items = [Image.new("RGB", (9, 9))]
    return [embed_items(items * n, sys.argv[1]).sum() for n in (1, 2 * os.cpu_count())]
first = total()
text_half(sys.argv[1])(["a network that is freed before the fork"])
if not os.fork():
    signal.alarm(20)
    sys.exit(total() != first)
print(os.wait()[1])
"""
    assert run(code, siglip).stdout == "0\n"


@posix
def test_killed_run_keeps_what_it_finished(tmp_path, tiny):
    source = load_source(save_pictures(tmp_path / "in", 30))
    code = """
import os, signal, sqlite3, sys
from wsdg.embedding import embed
from wsdg.sources import load_source
inserts, connect = [], sqlite3.connect
def die_inside_the_third_batch(statement):
    if statement.startswith("INSERT"):
        inserts.append(statement)
    if len(inserts) == 20:
        os.kill(os.getpid(), signal.SIGKILL)
def watched(*arguments, **options):
    database = connect(*arguments, **options)
    database.set_trace_callback(die_inside_the_third_batch)
    return database
sqlite3.connect = watched
embed(load_source(sys.argv[1]), sys.argv[2])
"""
    assert run(code, tmp_path / "in", tiny).returncode == -signal.SIGKILL
    result = embed(source, tiny)
    assert (result.n_cached, result.n_embedded) == (16, 14)
    fresh = embed(source, tiny, cache=tmp_path / "fresh")
    np.testing.assert_allclose(result.source.features, fresh.source.features, atol=1e-5)


@posix
def test_full_disk_keeps_earlier_entries(tmp_path):
    code = """
import pathlib, resource, sys, numpy
from wsdg.embedding.cache import Cache
resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))
cache, done = Cache(pathlib.Path(sys.argv[1]), "key"), -1
while not cache.trouble:
    done += 1
    cache.put([(bytes([done]), numpy.full(1000, done))])
print(done)
"""
    done = int(run(code, tmp_path).stdout)
    kept = dict(Cache(tmp_path, "key").get([bytes([i]) for i in range(256)]))
    assert len(kept) == done > 10
    assert all((vector == key[0]).all() for key, vector in kept.items())


def test_damaged_cache_does_not_stop_a_run(tmp_path, tiny):
    source = load_source(save_pictures(tmp_path / "in", 2))
    first = embed(source, tiny)
    [database] = (tmp_path / "cache").iterdir()
    database.write_bytes(b"damaged" * 1000)
    second = embed(source, tiny)
    np.testing.assert_array_equal(second.source.features, first.source.features)
    assert str(database) in second.source.notes[0]


def test_concurrent_writers(tmp_path):
    def write(start):
        cache = Cache(tmp_path, "key")
        for i in range(start, start + 20):
            cache.put([(bytes([i]), np.full(8, i))])
        return cache.trouble

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(write, (0, 10, 20, 30))) == [None] * 4
    kept = dict(Cache(tmp_path, "key").get([bytes([i]) for i in range(99)]))
    assert {key[0]: vector[0] for key, vector in kept.items()} == {i: i for i in range(50)}
