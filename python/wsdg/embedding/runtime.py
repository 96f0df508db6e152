"""Load OpenVINO without its telemetry, and run a graph on the processor."""

from __future__ import annotations

import ctypes
import importlib
import io
import os
import sys
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from queue import SimpleQueue
from typing import Any
from weakref import WeakSet

import numpy as np

from wsdg.embedding import compiled_files
from wsdg.sources.extras import import_extra

_CONVERTER = "openvino.tools.ovc"
_importing = threading.Lock()


def openvino() -> Any:
    """Import OpenVINO without its model converter, which reports its own import to Google."""
    with _importing:
        is_ours = "openvino" not in sys.modules and _CONVERTER not in sys.modules
        if is_ours:
            sys.modules[_CONVERTER] = None  # type: ignore[assignment]
        try:
            module = import_extra("openvino", "vision")
        finally:
            if is_ours:
                del sys.modules[_CONVERTER]
        if is_ours:
            vars(module).setdefault("__getattr__", _converter)
        return module


def _converter(name: str) -> Any:
    """A program that itself asks for `openvino.convert_model` still gets it."""
    if name != "convert_model":
        raise AttributeError(f"module 'openvino' has no attribute {name!r}")
    return importlib.import_module(_CONVERTER).convert_model


def usable_cores() -> int:
    """The cores that this process may use, or fewer if OMP_NUM_THREADS says so, as Dask does."""
    from joblib import cpu_count

    limit = os.environ.get("OMP_NUM_THREADS", "")
    cores = cpu_count(only_physical_cores=True)
    return min(cores, int(limit)) if limit.isdecimal() and int(limit) else cores


@cache
def has_bfloat16() -> bool:
    # OpenVINO's kernels obey this limit on the instruction set, but its list of features does not.
    limit = os.environ.get("ONEDNN_MAX_CPU_ISA", "").upper()
    if limit in ("SSE41", "AVX", "AVX2", "AVX2_VNNI", "AVX512_CORE", "AVX512_CORE_VNNI"):
        return False
    return "BF16" in openvino().Core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


def target() -> tuple[object, ...]:
    """What a compiled graph is fit for. Machines may share a home folder."""
    core, limit = openvino().Core(), os.environ.get("ONEDNN_MAX_CPU_ISA")
    about = (core.get_property("CPU", k) for k in ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES"))
    return openvino().__version__, limit, *about, np.show_config("dicts")["SIMD Extensions"]


class Compiled:
    """A graph that `streams` threads can call at once, each on a core. One stream has them all.

    With `file`, the compiled graph is read from there, or else kept there.
    """

    def __init__(
        self, build: Callable[[], Any], streams: int, precision: str, file: Path | None = None
    ) -> None:
        self._build, self._streams, self._file = build, streams, file
        self._settings = {
            "INFERENCE_PRECISION_HINT": "bf16"
            if precision != "float32" and has_bfloat16()
            else "f32",
            "NUM_STREAMS": str(streams),
            "INFERENCE_NUM_THREADS": streams if streams > 1 else usable_cores(),
            "ENABLE_CPU_PINNING": False,  # Two processes would be pinned to the same cores.
        }
        self._compile()
        _alive.add(self)

    def _compile(self) -> None:
        # A shared Core would keep the threads of a graph that is gone, for the next to reuse.
        # In a forked child, those threads do not exist.
        core = openvino().Core()
        self._stored = compiled_files.read(self._file) if self._file else None
        if self._stored is not None:
            shared = openvino().Tensor(self._stored, shared_memory=True)
            self._model = core.import_model(shared, "CPU", self._settings)
        else:
            self._model = core.compile_model(self._build(), "CPU", self._settings)
            if self._file:
                exported = io.BytesIO()
                self._model.export_model(exported)
                compiled_files.write(self._file, exported.getbuffer())
        self._idle: SimpleQueue[Any] = SimpleQueue()
        for _ in range(self._streams):
            self._idle.put(self._model.create_infer_request())

    def kernels(self) -> set[str]:
        """The names of the routines that OpenVINO chose for this processor."""
        steps = self._model.get_runtime_model().get_ops()
        return {step.get_rt_info()["primitiveType"].astype(str).lower() for step in steps}

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        with _recompiling:
            if self._model is None:
                self._compile()
        request = self._idle.get()
        try:
            return request.infer([inputs])[0]
        finally:
            self._idle.put(request)

    def abandon(self) -> None:
        """Compile again before the next call, and never free what was compiled."""
        ctypes.pythonapi.Py_IncRef(ctypes.py_object((self._model, self._idle)))
        self._model = None


def _after_fork() -> None:
    """A child lacks its parent's threads. Running or freeing their graphs would wait for ever."""
    for compiled in _alive:
        compiled.abandon()


_alive: WeakSet[Compiled] = WeakSet()
_recompiling = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
