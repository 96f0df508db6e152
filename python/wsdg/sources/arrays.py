"""Features and labels in .npz, .mat and .npy files."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from wsdg.sources.archives import read_mat, read_npy, read_npz, reading
from wsdg.sources.columns import CAPTION_NAMES, LABEL_NAMES, find_column
from wsdg.sources.source import Source, as_label, as_text, listed, lookalike_notes

ARRAY_SUFFIXES = (".npz", ".mat", ".npy")

_FEATURE_NAMES = ("X", "features", "feats", "fts", "fea", "embeddings", "data")
_LABEL_NAMES = (*LABEL_NAMES, "y", "gnd")
_ID_NAMES = ("id", "ids", "paths", "files", "filenames")


def load_arrays(
    path: str | os.PathLike[str],
    *,
    label: str | None = None,
    text: str | None = None,
    id: str | None = None,
    labelled: bool = True,
) -> Source:
    """Load a matrix of features, with the arrays that `label`, `text` and `id` name.

    Each of the three may instead be the path of an .npy file, or of a text file with a line for
    each item. Features keep their type, and those of an .npy file stay on disk.
    """
    path = Path(path)
    arrays = _read(path)
    labels = _array(path, arrays, label, _LABEL_NAMES)
    texts = _array(path, arrays, text, CAPTION_NAMES) if labelled else None
    ids = _array(path, arrays, id, _ID_NAMES)
    features = _features(path, arrays, taken=(labels, texts, ids))
    is_matlab = path.suffix.lower() == ".mat"
    if is_matlab and labels is not None and features.shape[0] not in labels.shape:
        features = features.T if features.shape[1] in labels.shape else features
    n = features.shape[0]

    fields: dict[str, Any] = {}
    if labelled:
        if labels is None:
            raise ValueError(
                f"{path} has no labels among {listed(list(arrays))}. With --label, name their "
                "array, an .npy file, or a text file with a label on each line."
            )
        names = None if is_matlab else arrays.get("classes")
        fields["labels"] = _labels(path, labels, n, names)
        fields["notes"] = lookalike_notes(fields["labels"])
    if texts is not None and _is_numeric(texts):
        if texts.shape[:1] != (n,):
            raise ValueError(f"{path} has {n} rows of features, but text of shape {texts.shape}.")
        fields["privileged"] = texts.reshape(n, -1)
    elif texts is not None:
        fields["captions"] = _strings(path, texts, n, "captions")
    item_ids = list(map(str, range(n))) if ids is None else _strings(path, ids, n, "ids")
    if len(set(item_ids) - {""}) < n:
        raise ValueError(f"{path} has ids that are empty or repeated. Name others with --id.")
    return Source(item_ids, features=features, **fields)


def _read(path: Path) -> dict[str, Any]:
    if path.suffix.lower() == ".npy":
        return {"X": read_npy(path)}
    if path.suffix.lower() == ".mat":
        return read_mat(path)
    arrays = read_npz(path)
    if {"format", "shape", "data"} <= arrays.keys():
        from scipy.sparse import load_npz

        with reading(path, "sparse .npz"):
            return {"X": load_npz(path)}
    return arrays


def _array(path: Path, arrays: dict[str, Any], name: str | None, usual: tuple[str, ...]) -> Any:
    found = find_column(arrays, *([name] if name else usual))
    if found is not None or not name:
        return None if found is None else arrays[found]
    file = Path(name)
    if not file.is_file():
        raise ValueError(f"{name!r} is no file, and {path} has only {listed(list(arrays))}.")
    if file.suffix.lower() == ".npy":
        return read_npy(file)
    with reading(file, "UTF-8 text"):
        return np.array(file.read_text(encoding="utf-8-sig").rstrip().split("\n"), dtype=object)


def _is_numeric(array: Any) -> bool:
    return array.dtype.kind in "biuf"


def _features(path: Path, arrays: dict[str, Any], taken: tuple[Any, ...]) -> Any:
    matrices = [
        name
        for name, array in arrays.items()
        if _is_numeric(array) and array.ndim == 2 and all(array is not other for other in taken)
    ]
    wide = [name for name in matrices if min(arrays[name].shape) > 1]
    name = find_column(matrices, *_FEATURE_NAMES)
    if name is None and len(wide or matrices) != 1:
        shapes = [f"{name} {array.shape}" for name, array in arrays.items()]
        raise ValueError(
            f"{path} must hold a matrix of real numbers named X, with a row for each item. "
            f"It holds {listed(shapes) or 'nothing'}."
        )
    features = arrays[name or (wide or matrices)[0]]
    if 0 in features.shape:
        raise ValueError(f"{path} has no features: their shape is {features.shape}.")
    if hasattr(features, "check_format"):
        with reading(path, "sparse matrix"):
            features.check_format(full_check=True)  # SciPy's loops trust the indices.
    return features if isinstance(features, np.ndarray) else features.tocsr()


def _labels(path: Path, labels: Any, n: int, names: np.ndarray | None) -> list[str]:
    if isinstance(labels, np.ndarray) and _is_numeric(labels):
        is_table = labels.ndim == 2 and len(labels) == n and labels.shape[1] > 1
        if is_table and np.isin(labels, (0, 1)).all() and (labels.sum(axis=1) == 1).all():
            labels = labels.argmax(axis=1)
        is_named = names is not None and names.ndim == 1 and names.dtype.kind in "US"
        if names is not None and is_named and np.isin(labels, np.arange(len(names))).all():
            labels = names[labels.astype(np.intp)]
    return [as_label(label) for label in _strings(path, labels, n, "labels")]


def _strings(path: Path, array: Any, n: int, what: str) -> list[str]:
    if not isinstance(array, np.ndarray) or array.dtype.kind == "V":
        raise ValueError(
            f"The {what} in {path} must be plain numbers or text. In MATLAB, use cellstr()."
        )
    if array.size != n or (n > 1 and n not in array.shape):
        raise ValueError(f"{path} has {n} rows of features, but {what} of shape {array.shape}.")
    values = array.ravel().tolist()
    if array.dtype == object:  # Each of MATLAB's cells is an array.
        return [" ".join(map(as_text, np.ravel(cell).tolist())) for cell in values]
    return [as_text(value) for value in values]
