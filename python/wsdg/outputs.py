"""Outputs replace only earlier outputs, and only once all of them are complete."""

import codecs
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from wsdg.atomic import replacing

MODEL, LABELS, PAGE = "model.wsdg", "labels.csv", "report.html"


def csv_signature(columns: Iterable[str]) -> str:
    return ",".join(columns) + "\r\n"


def check_replaceable(path: Path, signature: str, inputs: Iterable[Path | None]) -> None:
    """Refuse a path that holds an input, or a file that does not start as ours would."""
    if not path.is_file():
        return
    if any(other is not None and path.samefile(other) for other in inputs):
        raise ValueError(
            f"{path} is an input, and would be overwritten. Copy it to another name and pass "
            "the copy, or choose another -o."
        )
    with path.open("rb") as file:
        start = file.read(len(codecs.BOM_UTF8) + len(signature)).removeprefix(codecs.BOM_UTF8)
    if start and not start.startswith(signature.encode()):
        raise ValueError(
            f"{path} was not written by wsdg, or has been edited since, and would be "
            "overwritten. Rename it, or choose another -o."
        )


def write_together(writers: dict[Path, Callable[[Path], object]]) -> None:
    """Have each writer fill a temporary file, then rename them all."""
    with ExitStack() as renames:
        for path, write in writers.items():
            with _blaming(path):
                write(renames.enter_context(replacing(path)))


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    """A full disk is reported with no file name, or with the temporary one."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
