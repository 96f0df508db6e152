"""Values as JSON beside named arrays. Decoding builds only these kinds, and runs no code."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from wsdg.storage.schema import RECORDS

_RECORD_NAMES = {record.kind: name for name, record in RECORDS.items()}


def encode(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """JSON scalars stand for themselves, and anything else is {kind: content}."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if name := _RECORD_NAMES.get(type(value)):
        return {name: encode_fields(value, RECORDS[name].fields, arrays)}
    if isinstance(value, dict):
        return {"dict": {key: encode(item, arrays) for key, item in value.items()}}
    if isinstance(value, list | tuple):
        kind = "list" if isinstance(value, list) else "tuple"
        return {kind: [encode(item, arrays) for item in value]}
    if sparse.issparse(value):
        return {"csr": encode((value.data, value.indices, value.indptr, value.shape), arrays)}
    if isinstance(value, pd.Index):
        return {"index": encode((_index_levels(value), list(value.names)), arrays)}
    if isinstance(value, pd.Series):
        value = value.to_numpy()
    if isinstance(value, np.ndarray) and value.dtype == object:
        codes, uniques = pd.factorize(value, use_na_sentinel=False)
        return {"objects": encode((codes.astype(np.int32), uniques.tolist()), arrays)}
    if isinstance(value, np.ndarray):
        arrays[f"a{len(arrays)}"] = value
        return {"array": f"a{len(arrays) - 1}"}
    raise ValueError(
        f"A model file holds only data, so it cannot hold {value!r}. For a callable kernel, use "
        "kernel='precomputed' or pickle the model."
    )


def encode_fields(owner: Any, fields: dict[str, str], arrays: dict[str, np.ndarray]) -> dict:
    """`fields` maps each name in the file to an attribute of `owner`."""
    return {field: encode(getattr(owner, name), arrays) for field, name in fields.items()}


def decode_fields(content: dict, fields: dict[str, str], arrays: dict[str, np.ndarray]) -> dict:
    """The attributes that `encode_fields` wrote."""
    return {name: decode(content[field], arrays) for field, name in fields.items()}


def _index_levels(index: pd.Index) -> list[np.ndarray]:
    """Keys that are neither numbers, times nor text (paths, say) are kept as text."""
    levels = [np.asarray(index.get_level_values(level)) for level in range(index.nlevels)]
    plain = np.frompyfunc(lambda key: key if isinstance(key, int | float) else str(key), 1, 1)
    return [plain(level) if level.dtype == object else level for level in levels]


def decode(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    if not isinstance(value, dict):
        return value
    ((kind, content),) = value.items()
    if kind == "array":
        return arrays.pop(content)  # One use each, so a small file cannot unfold into a huge model.
    if kind in ("list", "tuple"):
        items = [decode(item, arrays) for item in content]
        return items if kind == "list" else tuple(items)
    if kind == "dict":
        return {key: decode(item, arrays) for key, item in content.items()}
    if kind in RECORDS:
        return RECORDS[kind].kind(**decode_fields(content, RECORDS[kind].fields, arrays))
    parts = decode(content, arrays)
    if kind == "csr":
        matrix = sparse.csr_array(parts[:3], shape=parts[3])
        matrix.check_format(full_check=True)
        return matrix
    if kind == "objects":
        return np.fromiter(parts[1], object)[parts[0]]
    if kind == "index":
        index = pd.MultiIndex.from_arrays(parts[0], names=parts[1])
        return index if index.nlevels > 1 else index.get_level_values(0)
    raise ValueError(f"unknown kind {kind!r}")
