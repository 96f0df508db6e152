import struct
import zipfile
import zlib

import numpy as np
import pytest
import scipy.sparse
from scipy.io import savemat
from wsdg.sources import load_source
from wsdg.sources.archives import read_npz

X = np.random.default_rng(0).normal(size=(4, 3)).astype(np.float16)
Y = np.array([1, 0, 1, 0])
WORDS = ["NA", "007", "café", "NA"]


def npz(tmp_path, **arrays):
    np.savez_compressed(tmp_path / "a.npz", **arrays)
    return tmp_path / "a.npz"


def test_npz(tmp_path):
    path = npz(tmp_path, X=X, y=Y, Z=X[:, :2], given=1 - Y, classes=["cat", "dog"], kind="counts")
    source = load_source(path)
    np.testing.assert_array_equal(source.features, X, strict=True)
    assert (source.ids, source.labels) == (["0", "1", "2", "3"], ["dog", "cat", "dog", "cat"])
    source = load_source(path, label="given", text="Z")
    assert source.labels == ["cat", "dog", "cat", "dog"]
    np.testing.assert_array_equal(source.privileged, X[:, :2])


@pytest.mark.parametrize("labels", [Y, Y * 1.0, Y[:, None], np.eye(2)[Y], Y.astype("S")])
def test_forms_of_labels(tmp_path, labels):
    assert load_source(npz(tmp_path, anything=X, Labels=labels)).labels == ["1", "0", "1", "0"]


def test_text_arrays(tmp_path):
    source = load_source(npz(tmp_path, X=X, y=WORDS, ids=list("wxyz"), captions=WORDS))
    assert (source.ids, source.labels, source.captions) == (list("wxyz"), WORDS, WORDS)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"X": X}, "no labels.*--label"),
        ({"X": X, "y": Y[:3]}, r"4 rows of features, but labels of shape \(3,\)"),
        ({"a": X, "b": X, "y": Y}, "named X"),
        ({"X": X[:0], "y": Y[:0]}, "no features"),
        ({"X": X, "y": Y, "id": [1, 1, 2, 3]}, "repeated"),
        ({"X": X, "y": np.array(WORDS, object)}, "pickled Python objects"),
    ],
)
def test_npz_faults(tmp_path, arrays, message):
    with pytest.raises(ValueError, match=message):
        load_source(npz(tmp_path, **arrays))


def test_npy_is_mapped_and_takes_a_file_of_labels(tmp_path):
    np.save(tmp_path / "X.npy", X)
    np.save(tmp_path / "y.npy", WORDS)
    (tmp_path / "y.txt").write_bytes("\r\n".join([*WORDS, ""]).encode("utf-8-sig"))
    for name in ("y.npy", "y.txt"):
        source = load_source(tmp_path / "X.npy", label=str(tmp_path / name))
        assert isinstance(source.features, np.memmap)
        assert source.labels == WORDS


def test_sparse_npz_stays_sparse_and_its_indices_are_checked(tmp_path):
    matrix = scipy.sparse.csr_array(np.eye(4))
    scipy.sparse.save_npz(tmp_path / "a.npz", matrix)
    assert (load_source(tmp_path / "a.npz", labelled=False).features != matrix).nnz == 0
    matrix.indices[0] = 99
    scipy.sparse.save_npz(tmp_path / "a.npz", matrix)
    with pytest.raises(ValueError, match="damaged"):
        load_source(tmp_path / "a.npz", labelled=False)


@pytest.mark.parametrize(
    ("compressed", "labels", "form"),
    [
        (True, np.array(WORDS, object), np.asarray),
        (False, np.array(WORDS), np.transpose),
        (True, np.array(WORDS), scipy.sparse.csc_array),
    ],
)
def test_mat(tmp_path, compressed, labels, form):
    variables = {"fts": form(X.astype(float)), "labels": labels}
    savemat(tmp_path / "a.mat", variables, do_compression=compressed)
    source = load_source(tmp_path / "a.mat")
    np.testing.assert_array_equal(scipy.sparse.csr_array(source.features).toarray(), X)
    assert source.labels == WORDS


def test_mat_with_an_unknown_type_of_number(tmp_path):
    path = tmp_path / "a.mat"
    savemat(path, {"X": X.astype(float), "y": Y})
    doubles, unknown = (struct.pack("<II", kind, 8 * X.size) for kind in (9, 0))
    path.write_bytes(path.read_bytes().replace(doubles, unknown))
    with pytest.raises(ValueError, match="damaged"):
        load_source(path)


def test_mat_v73_is_refused_with_the_way_to_convert_it(tmp_path):
    header = b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM"
    (tmp_path / "a.mat").write_bytes(header.ljust(512, b"\0") + b"\x89HDF\r\n\x1a\n")
    with pytest.raises(ValueError, match=r"v7\.3.*'-v7'"):
        load_source(tmp_path / "a.mat")


def test_size_limits_come_before_unpacking(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("X.npy", b"")
        archive.getinfo("X.npy").file_size = 20 << 30
    variable = zlib.compress(struct.pack("<II", 14, 2**32 - 8))
    variables = (struct.pack("<II", 15, len(variable)) + variable) * 5
    (tmp_path / "a.mat").write_bytes(b"MATLAB 5.0".ljust(124) + b"\x00\x01IM" + variables)
    for name in ("a.npz", "a.mat"):
        with pytest.raises(ValueError, match="unpacks to 20.0 GiB, and the limit is 16 GiB"):
            load_source(tmp_path / name)


def test_cut_or_altered_npz_never_gives_other_values(tmp_path):
    path = npz(tmp_path, X=X)
    whole = path.read_bytes()
    for position in range(len(whole)):
        path.write_bytes(whole[:position])
        with pytest.raises(ValueError, match="damaged"):
            read_npz(path)
        path.write_bytes(whole[:position] + bytes([whole[position] ^ 16]) + whole[position + 1 :])
        try:
            arrays = read_npz(path)
        except ValueError:
            continue
        np.testing.assert_array_equal(arrays["X"], X)


def test_a_missing_label_is_empty(tmp_path):
    np.savez(tmp_path / "a.npz", X=X, y=[1, np.nan, 0, 0])
    assert load_source(tmp_path / "a.npz").labels == ["1", "", "0", "0"]
