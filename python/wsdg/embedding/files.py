"""Identify files by their content."""

import errno
import hashlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wsdg.sources.media import is_video
from wsdg.sources.members import Member


class File(NamedTuple):
    path: Path | Member
    digest: str

    @property
    def key(self) -> bytes:
        """What decides the features: the content, and whether it is decoded as a video."""
        return bytes.fromhex(self.digest) + (b"v" if is_video(self.path) else b"")


# A file with its features, or with the reason why it has none.
Outcome = tuple[File, np.ndarray | str]


def digest_of(path: Path | Member) -> str:
    if not path.is_file():  # Opening a pipe would wait for ever.
        raise FileNotFoundError(errno.ENOENT, "no such file", str(path))
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[arg-type]
