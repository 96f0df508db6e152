"""Replace a file in one step, so that a crash or a full disk leaves the old one whole."""

import os
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path beside `path`, and rename it over `path` on success.

    The temporary name keeps the suffix, which some writers go by. A link is followed and stays a
    link, the old file's permissions are kept, and a device or pipe is written directly.
    """
    if Path(path).exists() and not Path(path).is_file():
        yield Path(path)
        return
    target = Path(path).resolve()
    temporary = target.with_name(f".wsdg-{secrets.token_hex(6)}{target.suffix}")
    try:
        temporary.touch(exist_ok=False)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    try:
        if target.exists():
            shutil.copymode(target, temporary)
        yield temporary
        flush(temporary)
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def flush(path: Path) -> None:
    """Wait until a file's content is on the disk."""
    if path.is_file():
        with path.open("rb+") as written:
            os.fsync(written.fileno())


@contextmanager
def locked(folder: Path, before_waiting: Callable[[], object]) -> Iterator[None]:
    """Wait for other holders of this folder, where the system can lock one. No file is left."""
    with ExitStack() as held:
        with suppress(ImportError, OSError):  # Windows, and some network file systems
            import fcntl

            descriptor = os.open(folder, os.O_RDONLY)
            held.callback(os.close, descriptor)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                before_waiting()
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            # A process forked meanwhile shares the descriptor, so closing it is not enough.
            held.callback(fcntl.flock, descriptor, fcntl.LOCK_UN)
        yield
