"""Run the encoder on the workers of a Dask cluster."""

import logging
import time
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

from wsdg.embedding.encoder import Encoder, kept_encoder
from wsdg.embedding.files import File, Outcome
from wsdg.embedding.preprocessing import trial_picture
from wsdg.embedding.record import Record
from wsdg.sources.extras import import_extra

_MOST_FILES_PER_TASK = 256
_TASKS_PER_THREAD = 2  # One runs and one waits, so neither the scheduler nor a worker fills up.
_RECOUNT_SECONDS = 5
_MORE_MEMORY = "Raise their --memory-limit, or start fewer workers with more threads each."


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
    task up, as likely their cause. Unless the encoder alone kills them too, that task is halved
    until the one file at fault is found.
    """
    from distributed import KilledWorker, as_completed

    threads, counted = _count_threads(client), time.monotonic()
    if not threads:
        logging.getLogger("wsdg").warning("Waiting for workers to join the Dask cluster.")
    _check_encoder(client, record)
    threads = _count_threads(client)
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
            _check_encoder(client, record)
            if len(task) == 1:
                yield [(task[0], "workers died again and again while embedding it")]
            else:
                waiting += task[: len(task) // 2], task[len(task) // 2 :]


def _check_encoder(client: Any, record: Record) -> None:
    """Stop if workers cannot run the encoder whatever the file, or good files would be blamed."""
    from distributed import KilledWorker

    try:
        client.submit(_trial_task, _Job(record, []), pure=False, priority=1).result()
    except (KilledWorker, MemoryError) as error:
        raise ValueError(
            f"Dask workers die from running the encoder {record.name} on a test picture, most "
            f"likely for lack of memory. {_MORE_MEMORY}"
        ) from error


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
    return [outcome for batch in _encoder(job.record).embed(job.files) for outcome in batch]


def _trial_task(job: _Job) -> None:
    list(_encoder(job.record).map(lambda picture: [picture], [trial_picture()]))


def _encoder(record: Record) -> Encoder:
    """Return this worker's encoder, which has a stream for each of its threads."""
    from distributed import get_worker

    worker = get_worker()
    encoder = kept_encoder(record, worker.state.nthreads)
    # Past this share of its limit, a worker pauses until memory is freed, which would be never.
    limit, share = worker.memory_manager.memory_limit, worker.memory_manager.memory_pause_fraction
    if limit and share and (used := worker.monitor.get_process_memory()) > share * limit:
        raise ValueError(
            f"With the encoder {record.name} loaded, a Dask worker uses {used / 1e6:,.0f} MB of "
            f"memory, and it pauses at {share * limit / 1e6:,.0f} MB. {_MORE_MEMORY}"
        )
    return encoder
