"""Threads over blocks of rows, with BLAS held to one thread meanwhile.

BLAS rounds differently for each number of threads, and it leaves everything between the products
serial. Fixed blocks, combined in order, give the same bits for any `n_jobs`. Threads are started
for each call, so a forked child inherits none.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any

from joblib import effective_n_jobs
from threadpoolctl import ThreadpoolController

from wsdg.ahead import Item, Result, map_ahead

_workers: ContextVar[int] = ContextVar("workers", default=1)


class _SerialBlas:
    """Holds BLAS to one thread for as long as any caller is inside.

    OpenBLAS has one limit for the whole process, and threadpoolctl lets only the thread that set
    it lift it. Callers leave in any order, so a thread of its own sets and lifts the limit.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._libraries: Any = None
        self._callers: set[ExitStack] = set()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(
                before=self._lock.acquire,
                after_in_parent=self._lock.release,
                after_in_child=self._after_fork,
            )

    @contextmanager
    def __call__(self) -> Iterator[int]:
        """Yields the number of threads that BLAS had."""
        caller = ExitStack()
        try:
            with self._lock:
                self._callers.add(caller)
                if len(self._callers) == 1:
                    self._start()
                # For a limit that is each thread's own, or that this thread already controls.
                caller.enter_context(self._libraries.limit(limits=1))
            yield self._usual
        finally:
            with self._lock:
                caller.close()
                if self._callers == {caller}:
                    self._lift.set()
                    self._holder.join()
                self._callers.discard(caller)

    def _start(self) -> None:
        self._libraries = self._libraries or ThreadpoolController().select(user_api="blas")
        counts = [library["num_threads"] for library in self._libraries.info()]
        self._usual = min(counts, default=effective_n_jobs(-1))
        limited, self._lift = threading.Event(), threading.Event()

        def hold() -> None:
            with self._libraries.limit(limits=1) as self._limit:
                limited.set()
                self._lift.wait()

        self._holder = threading.Thread(target=hold, daemon=True)
        self._holder.start()
        limited.wait()

    def _after_fork(self) -> None:
        """The parent's other threads are gone, and with them the reason for the limit."""
        if self._callers:
            self._callers.clear()
            with self._limit:
                pass  # leaving it restores the limits that it found
        self._lock.release()


_serial_blas = _SerialBlas()


@contextmanager
def threads(n_jobs: int | None) -> Iterator[None]:
    """Let `each` use `n_jobs` threads; None is as many as BLAS was set to use."""
    with _serial_blas() as usual:
        token = _workers.set(usual if n_jobs is None else effective_n_jobs(n_jobs))
        try:
            yield
        finally:
            _workers.reset(token)


def each(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map`, in order, with few results held at once. Inside `function`, it is serial."""
    items = list(items)
    count = min(_workers.get(), len(items))
    return map(function, items) if count < 2 else map_ahead(function, items, count, count)


def for_each(function: Callable[[Item], object], items: Iterable[Item]) -> None:
    """`each`, for a function that writes its result in place."""
    deque(each(function, items), maxlen=0)
