"""Outputs replace only earlier outputs, and only once all of them are complete."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from wsdg.atomic import flush, locked, replacing
from wsdg.messages import remark

MODEL, LABELS, PAGE = "model.wsdg", "labels.csv", "report.html"

_START_BYTES = 1 << 20


def csv_signature(columns: Iterable[str]) -> str:
    return ",".join(columns) + "\r\n"


def labels_signature(columns: Iterable[str]) -> re.Pattern[bytes]:
    """The header of labels.csv from any release, also after a spreadsheet has saved it again."""
    names = "[,;\t]".join(f'"?{name}"?' for name in columns)
    first, last, later = names.partition('fingerprint"?')
    return re.compile(f"{first}{last}({later})?[\r\n]".encode())


def check_replaceable(
    path: Path, signature: str | re.Pattern[bytes], inputs: Iterable[Path | None]
) -> None:
    """Refuse a path that holds an input, or a file that does not start as ours would."""
    if not path.is_file():
        return
    if any(other is not None and path.samefile(other) for other in inputs):
        raise ValueError(
            f"{path} is an input, and would be overwritten. Copy it to another name and pass "
            "the copy, or choose another -o."
        )
    with path.open("rb") as file:
        start = file.read(_START_BYTES).removeprefix(codecs.BOM_UTF8)
    pattern = re.escape(signature.encode()) if isinstance(signature, str) else signature
    if start and not re.match(pattern, start):
        raise ValueError(
            f"{path} was not written by wsdg, or has been edited since, and would be "
            "overwritten. Rename it, or choose another -o."
        )


def write_together(
    writers: dict[Path, Callable[[Path], object]], last: Callable[[], object] = lambda: None
) -> None:
    """Have each writer fill a temporary file, call `last`, then rename them all.

    Runs that write to one folder take turns, so it never ends with a mix of their files.
    """
    with ExitStack() as renames:
        if len(writers) > 1:
            folder = next(iter(writers)).parent
            waiting = f"Waiting for another program that has locked {folder}."
            renames.enter_context(locked(folder, lambda: remark(waiting)))
        for path, write in writers.items():
            with _blaming(path):
                temporary = renames.enter_context(replacing(path))
                write(temporary)
                flush(temporary)  # Now, so that no wait for the disk comes between two renames.
        last()


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    """A full disk is reported with no file name, or with the temporary one."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
