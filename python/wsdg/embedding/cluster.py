"""Run the encoder on the workers of a Dask cluster."""

import logging
import time
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

from wsdg.embedding.encoder import kept_encoder
from wsdg.embedding.files import File, Outcome
from wsdg.embedding.record import Record
from wsdg.sources.extras import import_extra

_MOST_FILES_PER_TASK = 256
_TASKS_PER_THREAD = 2  # One runs and one waits, so neither the scheduler nor a worker fills up.
_RECOUNT_SECONDS = 5


def embed_on_cluster(
    record: Record, files: Sequence[File], scheduler: str
) -> Iterator[list[Outcome]]:
    """Yield each task's outcomes as it finishes."""
    distributed = import_extra("distributed", "distributed")
    try:
        client = distributed.Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ValueError(f"Cannot reach the Dask scheduler at {scheduler}: {error}") from error
    with client:
        try:
            yield from _run_tasks(client, record, files)
        except Exception as error:
            if client.status == "running" and not isinstance(error, distributed.CancelledError):
                raise
            raise ValueError(
                f"Lost the Dask scheduler at {scheduler}. Finished embeddings are kept: "
                "run the command again to go on."
            ) from error


def _run_tasks(client: Any, record: Record, files: Sequence[File]) -> Iterator[list[Outcome]]:
    """Keep a bounded number of tasks in flight until every file has an outcome.

    Dask itself reruns the tasks of a worker that dies. After `allowed-failures` deaths it gives a
    task up, as likely their cause; that task is halved until the one file at fault is found.
    """
    from distributed import KilledWorker, as_completed

    threads, counted = _count_threads(client), time.monotonic()
    if not threads:
        logging.getLogger("wsdg").warning("Waiting for workers to join the Dask cluster.")
    size = min(max(len(files) // (8 * max(threads, 1)), 1), _MOST_FILES_PER_TASK)
    waiting = deque(files[start : start + size] for start in range(0, len(files), size))
    running: dict[Any, Sequence[File]] = {}
    finished = as_completed(loop=client.loop)
    while waiting or running:
        if time.monotonic() - counted > _RECOUNT_SECONDS:
            threads, counted = _count_threads(client), time.monotonic()
        while waiting and len(running) < _TASKS_PER_THREAD * max(threads, 1):
            task = waiting.popleft()
            future = client.submit(_embed_task, _Job(record, task), pure=False)
            running[future] = task
            finished.add(future)
        future = next(finished)
        task = running.pop(future)
        try:
            yield future.result()
        except KilledWorker:
            if len(task) == 1:
                yield [(task[0], "workers died again and again while embedding it")]
            else:
                waiting += task[: len(task) // 2], task[len(task) // 2 :]


class _Job:
    """A task's argument. Dask would search a plain list or dataclass for futures and keys."""

    def __init__(self, record: Record, files: Sequence[File]) -> None:
        self.record = record
        self.files = files


def _count_threads(client: Any) -> int:
    return sum(client.nthreads().values())


def _embed_task(job: _Job) -> list[Outcome]:
    if not any(file.path.is_file() for file in job.files):
        raise ValueError(
            f"A worker cannot see {job.files[0].path}. Workers need the files at the same paths."
        )
    encoder = kept_encoder(job.record)
    return [outcome for batch in encoder.embed(job.files) for outcome in batch]
