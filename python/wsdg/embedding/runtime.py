"""Load OpenVINO without its telemetry, and run a graph on the processor."""

from __future__ import annotations

import os
import sys
import threading
from functools import cache
from queue import SimpleQueue
from typing import Any

import numpy as np

from wsdg.sources.extras import import_extra

PRECISIONS = ("bfloat16", "float32")

_CONVERTER = "openvino.tools.ovc"
_importing = threading.Lock()


def openvino() -> Any:
    """Import OpenVINO without its model converter, which reports its own import to Google."""
    with _importing:
        is_ours = "openvino" not in sys.modules and _CONVERTER not in sys.modules
        if is_ours:
            sys.modules[_CONVERTER] = None  # type: ignore[assignment]
        try:
            return import_extra("openvino", "vision")
        finally:
            if is_ours:
                del sys.modules[_CONVERTER]


@cache
def _core() -> Any:
    return openvino().Core()


def usable_cores() -> int:
    """The cores that this process may use, or fewer if OMP_NUM_THREADS says so, as Dask does."""
    from joblib import cpu_count

    limit = os.environ.get("OMP_NUM_THREADS", "")
    cores = cpu_count(only_physical_cores=True)
    return min(cores, int(limit)) if limit.isdecimal() and int(limit) else cores


def precision() -> str:
    """The fastest that the processor has, unless WSDG_PRECISION names one."""
    asked = os.environ.get("WSDG_PRECISION", "").strip().lower()
    if asked and asked not in PRECISIONS:
        raise ValueError(f"WSDG_PRECISION is {asked!r}. It takes {' or '.join(PRECISIONS)}.")
    has_bfloat16 = "BF16" in _core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")
    return "bfloat16" if has_bfloat16 and asked != "float32" else "float32"


class Compiled:
    """A graph that `streams` threads can call at once. They share the cores and the weights."""

    def __init__(self, graph: Any, streams: int) -> None:
        settings = {
            "INFERENCE_PRECISION_HINT": {"bfloat16": "bf16", "float32": "f32"}[precision()],
            "NUM_STREAMS": str(streams),
            "INFERENCE_NUM_THREADS": usable_cores(),
            "ENABLE_CPU_PINNING": False,  # Two processes would be pinned to the same cores.
        }
        self._model = _core().compile_model(graph, "CPU", settings)
        self._idle: SimpleQueue[Any] = SimpleQueue()
        for _ in range(streams):
            self._idle.put(self._model.create_infer_request())

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        request = self._idle.get()
        try:
            return request.infer([inputs])[0]
        finally:
            self._idle.put(request)
