"""Zip and tar archives, read in place."""

import io
import pickle
import shutil
import tarfile
import zipfile

import pytest
from made_media import blotches, save_pictures, save_video
from wsdg.sources import load_source, packed
from wsdg.sources.media import open_frames, open_picture


def png(seed=0):
    blotches(seed).save(data := io.BytesIO(), "PNG")
    return data.getvalue()


def pack(path, members, compression=zipfile.ZIP_DEFLATED):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", compression) as archive:
            for name, data in members.items():
                archive.writestr(name, data)
        return path
    with tarfile.open(path, "w:gz" if path.suffix == ".tgz" else "w") as archive:
        for name, data in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return path


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar", "bztar", "xztar"])
def test_an_archive_reads_like_its_folder(tmp_path, kind):
    folder = save_pictures(tmp_path / "photos", 12)
    (folder / "a/0.txt").write_text("café", encoding="utf-8")
    save_video(folder / "b/clip.mp4", [blotches(seed) for seed in range(30)])
    archive = shutil.make_archive(tmp_path / "packed", kind, folder)
    before = sorted(tmp_path.rglob("*"))
    plain, inside = load_source(folder), load_source(archive)
    assert (inside.ids, inside.labels, inside.captions) == (plain.ids, plain.labels, plain.captions)
    for file, member in zip(plain.paths, pickle.loads(pickle.dumps(inside.paths)), strict=True):
        assert (member.name, member.read_bytes()) == (file.name, file.read_bytes())
        assert open_frames(member, 4) == open_frames(file, 4)
    assert sorted(tmp_path.rglob("*")) == before


def test_a_zip_from_a_mac_or_from_windows(tmp_path):
    names = ["photos/cafXX/1.png", "photos\\dog\\1.png", "__MACOSX/photos/._1.png", "../.x/1.png"]
    path = pack(tmp_path / "a.zip", dict.fromkeys(names, png()))
    path.write_bytes(path.read_bytes().replace(b"cafXX", "café".encode()))
    assert load_source(path).labels == ["café", "dog"]


@pytest.mark.parametrize("suffix", [".tar", ".tgz"])
def test_webdataset_shards(tmp_path, suffix):
    for shard, name in enumerate(["train-000", "train-001", "val-000"]):
        members = {}
        for i in (2 * shard, 2 * shard + 1):
            members |= {f"{i}.png": png(i), f"{i}.cls": b"%d\n" % (i % 2), f"{i}.txt": b"t%d" % i}
        pack(tmp_path / (name + suffix), members)
    source = load_source(tmp_path)
    assert (source.labels, source.captions) == (list("0101"), ["t0", "t1", "t2", "t3"])
    assert open_picture(source.paths[3]) == blotches(3)
    assert load_source(tmp_path / f"val-000{suffix}").ids == ["4.png", "5.png"]


def test_shards_without_labels_are_no_classes(tmp_path):
    for shard in ("00000", "00001"):
        pack(tmp_path / f"{shard}.tar", {"1.jpg": png(), "1.txt": b"a caption"})
    with pytest.raises(ValueError, match="shards, not classes"):
        load_source(tmp_path)


def test_an_archive_of_one_table_is_that_table(tmp_path):
    members = {"data/t.csv": b"u,label\n0.5,a\n1.5,b\n", "README.txt": b"About"}
    assert load_source(pack(tmp_path / "download.zip", members)).labels == ["a", "b"]


def test_an_archive_for_each_class(tmp_path):
    pack(tmp_path / "cat.zip", {"cat/1.png": png()})
    pack(tmp_path / "n01440764.tar", {"1.png": png()})
    assert load_source(tmp_path).labels == ["cat", "n01440764"]


def test_an_archive_among_pictures_is_not_read_again(tmp_path):
    pack(save_pictures(tmp_path, 2) / "backup.zip", {"a/0.png": png()})
    source = load_source(tmp_path)
    assert source.ids == ["a/0.png", "b/1.png"] and source.skipped[0].id == "backup.zip"


def test_links_in_a_tar_archive_lead_nowhere_else(tmp_path):
    path = pack(tmp_path / "a.tar", {"a/1.png": png()})
    with tarfile.open(path, "a") as archive:
        for name, kind in [("b/1.png", tarfile.LNKTYPE), ("b/2.png", tarfile.SYMTYPE)]:
            info = tarfile.TarInfo(name)
            info.type, info.linkname = kind, "a/1.png"
            archive.addfile(info)
    source = load_source(path)
    assert [member.read_bytes() for member in source.paths] == [png()] * 2
    assert [skipped.id for skipped in source.skipped] == ["b/2.png"]


def test_a_damaged_member_fails_alone(tmp_path):
    path = pack(tmp_path / "a.zip", {"a/1.png": png(1), "b/1.png": png(2)}, zipfile.ZIP_STORED)
    path.write_bytes(path.read_bytes().replace(png(1)[200:210], bytes(10)))
    damaged, whole = load_source(path).paths
    with pytest.raises(OSError, match="damaged in its archive"):
        damaged.read_bytes()
    assert whole.read_bytes() == png(2)


@pytest.mark.parametrize("name", ["a.zip", "a.tar", "a.tgz"])
@pytest.mark.parametrize("kept", [0, 0.5, 0.75])
def test_an_archive_that_is_cut_short_is_refused(tmp_path, name, kept):
    path = pack(tmp_path / name, {f"{'ab'[i % 2]}/{i}.png": png(i) for i in range(20)})
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(ValueError, match="is damaged"):
        load_source(path)


def test_a_bad_tar_header_does_not_pass_for_the_end(tmp_path):
    path = pack(tmp_path / "a.tar", {"a/1.png": png(), "b/1.png": png(), "b/2.png": png()})
    path.write_bytes(path.read_bytes().replace(b"b/2.png", b"b/3.png"))
    with pytest.raises(ValueError, match="has a bad header"):
        load_source(path)


@pytest.mark.parametrize(
    ("name", "limit", "value", "message"),
    [
        ("a.zip", "MAX_ZIP_MEMBERS", 2, "more than 2 members"),
        ("a.tar", "MAX_TAR_MEMBERS", 2, "more than 2 members"),
        ("a.zip", "MAX_ZIP_DIRECTORY_BYTES", 300, "index or header of over"),
        ("a.tar", "MAX_TAR_HEADER_BYTES", 512, "index or header of over"),
        ("a.zip", "FREE_UNPACKED_BYTES", 1000, "more than 100 times its size"),
        ("a.tgz", "FREE_UNPACKED_BYTES", 1000, "more than 100 times its size"),
        ("a.tgz", "MAX_HELD_BYTES", 1000, "Decompress it to a plain .tar"),
    ],
)
def test_limits(tmp_path, monkeypatch, name, limit, value, message):
    path = pack(tmp_path / name, {f"{c}/{'x' * 600}.png": bytes(500_000) for c in "abc"})
    assert len(load_source(path)) == 3
    monkeypatch.setattr(packed, limit, value)
    with pytest.raises(ValueError, match=message):
        load_source(path)


@pytest.mark.parametrize(("name", "message"), [("a/" * 65, "64 deep"), ("a" * 5000, "4,096 char")])
def test_limits_on_a_members_name(tmp_path, name, message):
    with pytest.raises(ValueError, match=message):
        load_source(pack(tmp_path / "a.zip", {f"{name}1.png": b""}))


def test_a_zip_method_without_a_bound_is_refused(tmp_path):
    with pytest.raises(ValueError, match="another method than Deflate"):
        load_source(pack(tmp_path / "a.zip", {"a/1.png": png()}, zipfile.ZIP_BZIP2))
