"""Read .npz and .mat files without running code or unpacking more than a stated size."""

import os
import struct
import subprocess
import sys
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

MAX_UNPACKED_BYTES = 16 << 30

_MAT_HEADER_BYTES = 128
_MAT_COMPRESSED = 15
_TRIAL_LOAD = "import sys, scipy.io; scipy.io.loadmat(sys.argv[1], spmatrix=False)"


class RefusedError(ValueError):
    """A file that is whole, but not one that may be read."""


def read_npz(path: str | os.PathLike[str], limit: int = MAX_UNPACKED_BYTES) -> dict[str, Any]:
    """Return the arrays of an .npz file by name. Any damage raises ValueError."""
    with Path(path).open("rb") as file, reading(path, ".npz"), zipfile.ZipFile(file) as archive:
        members = archive.infolist()
        check_size(path, sum(member.file_size for member in members), limit)
        arrays = {}
        for member in members:
            # zipfile holds only these two methods to the size that the member states.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError("NumPy does not compress that way")
            with archive.open(member) as stream:
                array = np.lib.format.read_array(stream, allow_pickle=False)
                if stream.read(1) or array.size > member.file_size:  # The end checks the CRC.
                    raise ValueError(f"{member.filename!r} is not the size that it states")
            arrays[member.filename.removesuffix(".npy")] = array
        return arrays


def read_npy(path: Path) -> np.ndarray:
    """Map an .npy file into memory, read-only."""
    with reading(path, ".npy"):
        return np.lib.format.open_memmap(path, mode="r")


def read_mat(path: Path) -> dict[str, Any]:
    """Return the variables of a MATLAB file by name."""
    from scipy.io import loadmat, matlab

    with path.open("rb") as file, reading(path, "MATLAB"), warnings.catch_warnings():
        version = matlab.matfile_version(file)[0]
        if version == 2:
            raise RefusedError(
                f"{path} is a MATLAB v7.3 file, which cannot be read. To convert it, load it in "
                "MATLAB and run: save('data.mat', '-v7')"
            )
        if version == 1:
            check_size(path, sum(_variable_sizes(file)), MAX_UNPACKED_BYTES)
        # SciPy's parser crashes the interpreter on some damage, so another one goes first.
        trial = [sys.executable, "-P", "-c", _TRIAL_LOAD, str(path)]
        if subprocess.run(trial, capture_output=True).returncode not in (0, 1):
            raise ValueError("it crashes SciPy's reader")
        warnings.filterwarnings("error", "Unreadable variable")
        variables = loadmat(file, spmatrix=False)
    return {name: value for name, value in variables.items() if not name.startswith("__")}


def _variable_sizes(file: BinaryIO) -> Iterator[int]:
    """Yield the unpacked size that each variable states. SciPy's listing omits cells' contents."""
    file.seek(_MAT_HEADER_BYTES - 2)
    tag = struct.Struct("<II" if file.read(2) == b"IM" else ">II")
    while start := file.read(tag.size):
        kind, size = tag.unpack(start)
        end = file.tell() + size
        if kind == _MAT_COMPRESSED:
            _, size = tag.unpack(zlib.decompressobj().decompress(file.read(1024), tag.size))
        yield size
        file.seek(end)


def check_size(path: str | os.PathLike[str], size: int, limit: int = MAX_UNPACKED_BYTES) -> None:
    if size > limit:
        raise RefusedError(
            f"{path} unpacks to {size / 2**30:,.1f} GiB, and the limit is {limit / 2**30:g} GiB. "
            "Larger features can be given as an .npy file, which is memory-mapped."
        )


@contextmanager
def reading(path: str | os.PathLike[str], kind: str) -> Iterator[None]:
    """Turn the many errors that a parser raises on a damaged file into one ValueError."""
    try:
        yield
    except RefusedError:
        raise
    except MemoryError:
        raise ValueError(f"{path} unpacks to more than the memory that is free.") from None
    except Exception as error:
        if "allow_pickle" in str(error) or "Python objects" in str(error):
            raise ValueError(
                f"{path} holds pickled Python objects, which could run code when loaded. "
                "Save text with .astype(str), and numbers with .astype(float)."
            ) from None
        raise ValueError(f"{path} is damaged, or is no {kind} file: {error}") from error
