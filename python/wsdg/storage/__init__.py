"""Save and load a fitted model: a NumPy .npz archive of plain arrays and one JSON manifest.

`schema.py` says what the manifest holds, and `migrations.py` brings older ones up to date.
"""

import json
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from wsdg.atomic import replacing
from wsdg.estimator import BaseClassifier
from wsdg.settings import check_settings
from wsdg.sources.archives import read_npz
from wsdg.storage.checks import check_parts
from wsdg.storage.migrations import migrate
from wsdg.storage.schema import ESTIMATORS, FORMAT, OPTIONAL_STATE, VERSION
from wsdg.storage.values import decode, decode_fields, encode, encode_fields

MAX_BYTES = 2**32


def save(model: BaseClassifier, path: str | PathLike[str]) -> None:
    """Write a fitted model. An earlier file at `path` stays whole until the new one is."""
    estimator = next((k for k, record in ESTIMATORS.items() if isinstance(model, record.kind)), "")
    if not estimator:
        raise TypeError(f"save(model, path) takes a WSDGClassifier, not {type(model).__name__}.")
    check_is_fitted(model)
    parameters = model.get_params()
    if isinstance(model.random_state, np.random.RandomState):
        parameters["random_state"] = None  # the fit has used it up
    optional = {field: name for field, name in OPTIONAL_STATE.items() if hasattr(model, name)}
    arrays: dict[str, Any] = {}
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        "estimator": estimator,
        "parameters": {name: encode(value, arrays) for name, value in parameters.items()},
        "state": encode_fields(model, ESTIMATORS[estimator].fields | optional, arrays),
    }
    arrays["manifest"] = np.frombuffer(json.dumps(manifest).encode(), np.uint8)
    if sum(array.nbytes + 1024 for array in arrays.values()) > MAX_BYTES:
        raise ValueError(f"The model is larger than the {MAX_BYTES // 2**30} GiB that load reads.")
    with replacing(Path(path)) as temporary, temporary.open("wb") as file:
        np.savez(file, **arrays)


def load(path: str | PathLike[str]) -> BaseClassifier:
    """Read a model that `save` or `wsdg fit` wrote. A file that is not one gives a ValueError."""
    if not isinstance(path, str | PathLike):
        raise TypeError(
            f"Expected the path of a model file, not {type(path).__name__}. "
            "The model of a fit is run.model."
        )
    try:
        arrays = read_npz(Path(path), limit=MAX_BYTES)
    except ValueError as error:
        raise ValueError(f"{path} is not a wsdg model, or is damaged: {error}") from error
    try:
        manifest = json.loads(arrays["manifest"].tobytes())
        newer = {FORMAT: manifest["version"] > VERSION}[manifest["format"]]
        model = None if newer else _build(migrate(manifest, arrays, VERSION), arrays)
    except Exception as error:  # any field of a damaged file may be of any type or shape
        raise ValueError(f"{path} is not a wsdg model, or is damaged ({error!r}).") from error
    if model is None:
        raise ValueError(
            f"{path} has model format {manifest['version']}, from a newer wsdg; this one reads "
            f"format {VERSION}. Upgrade wsdg to open it."
        )
    return model


def _build(manifest: dict[str, Any], arrays: dict[str, np.ndarray]) -> BaseClassifier:
    kind, fields = ESTIMATORS[manifest["estimator"]]
    model = kind(**{name: decode(value, arrays) for name, value in manifest["parameters"].items()})
    optional = {field: name for field, name in OPTIONAL_STATE.items() if field in manifest["state"]}
    vars(model).update(decode_fields(manifest["state"], fields | optional, arrays))
    check_settings(model.get_params(), len(model.classes_))
    with np.errstate(all="ignore"):  # What is not finite is refused.
        check_parts(model)
    return model
