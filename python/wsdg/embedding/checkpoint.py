"""An encoder's files in the format of transformers, read without importing transformers."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from wsdg.embedding.files import digest_of
from wsdg.sources.extras import import_extra

WEIGHTS = ("model.safetensors", "pytorch_model.bin")
PREPROCESSING = ("preprocessor_config.json", "processor_config.json")


@dataclass(frozen=True)
class Checkpoint:
    """One whole set of weights in a folder, with its configuration and preprocessing."""

    name: str  # for messages
    folder: Path
    settings: tuple[str, ...]
    shards: tuple[str, ...]

    @classmethod
    def all_in(cls, folder: Path, name: str) -> Iterator[Checkpoint]:
        """Yield a checkpoint for each format of weights that is whole, safetensors first."""
        settings = tuple(file for file in PREPROCESSING if (folder / file).is_file())
        for weights in WEIGHTS:
            index = folder / f"{weights}.index.json"
            shards = [weights]
            if index.is_file() and not (folder / weights).is_file():
                shards = sorted(set(_read_json(index).get("weight_map", {}).values())) or shards
            if settings and all((folder / file).is_file() for file in ("config.json", *shards)):
                yield cls(name, folder, settings, tuple(shards))

    @cached_property
    def config(self) -> dict[str, Any]:
        return _read_json(self.folder / "config.json")

    @cached_property
    def preprocessing(self) -> dict[str, Any]:
        settings = _read_json(self.folder / self.settings[0])
        return settings.get("image_processor", settings)

    @cached_property
    def fingerprint(self) -> str:
        files = (self.folder / file for file in ("config.json", *self.settings, *self.shards))
        return hashlib.sha256(" ".join(map(quick_digest, files)).encode()).hexdigest()

    @property
    def is_safetensors(self) -> bool:
        return self.shards[0].endswith(".safetensors")


class Weights:
    """The tensors of a checkpoint in safetensors. Only those that are asked for are read."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        safetensors = import_extra("safetensors", "vision")
        self._name = checkpoint.name
        try:
            files = [safetensors.safe_open(checkpoint.folder / s, "np") for s in checkpoint.shards]
        except safetensors.SafetensorError as error:
            raise ValueError(f"Cannot load the encoder {self._name}: {error}") from error
        self._files = {name: file for file in files for name in file.keys()}  # noqa: SIM118

    def __contains__(self, name: str) -> bool:
        return name in self._files

    def __getitem__(self, name: str) -> np.ndarray:
        return self._file(name).get_tensor(name).astype(np.float32, copy=False)

    def rows(self, name: str, numbers: np.ndarray) -> np.ndarray:
        """Return `self[name][numbers]` without reading the rest of the table."""
        table = self._file(name).get_slice(name)
        distinct, places = np.unique(numbers, return_inverse=True)
        rows = np.concatenate([table[row : row + 1] for row in distinct.tolist()])
        return rows.astype(np.float32)[places.reshape(numbers.shape)]

    def is_readable(self, name: str) -> bool:
        """NumPy has no bfloat16, and whole numbers would be some scheme of quantization."""
        return name in self and self._files[name].get_slice(name).get_dtype() in ("F16", "F32")

    def _file(self, name: str) -> Any:
        if name not in self._files:
            raise ValueError(f"The encoder {self._name} lacks weights, such as {name}.")
        return self._files[name]


def quick_digest(path: Path) -> str:
    """Return a file's SHA-256, which for the default encoder would take a second to compute."""
    target = path.resolve()
    if target.parent.name == "blobs" and re.fullmatch("[0-9a-f]{64}", target.name):
        return target.name  # Hugging Face's cache names large files by it.
    status = target.stat()
    if status.st_size < 2**24:  # A small file can be rewritten within one tick of the clock.
        return digest_of(target)
    return _remembered_digest(target, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(maxsize=64)
def _remembered_digest(path: Path, *_status: int) -> str:
    return digest_of(path)


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise ValueError(f"The encoder's file {path} is damaged: {error}") from error
