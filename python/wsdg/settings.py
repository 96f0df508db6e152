"""The estimator's parameters, checked, with None wherever the data is to decide."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from wsdg.features.maps import Kernel

# name: (type, lowest value, whether the lowest is allowed)
_NUMBERS: dict[str, tuple[type, float, bool]] = {
    "C1": (Real, 0, False),
    "C2": (Real, 0, True),
    "C3": (Real, 0, True),
    "C4": (Real, 0, True),
    "privileged_penalty": (Real, 0, False),
    "gamma": (Real, 0, False),
    "tol": (Real, 0, False),
    "n_domains": (Integral, 1, True),
    "bag_size": (Integral, 1, True),
    "max_planes": (Integral, 1, True),
    "max_iter": (Integral, 1, True),
}
_LARGEST: dict[type, float] = {Real: 1e15, Integral: 2**31 - 1}
_KERNELS = ("auto", "linear", "rbf", "precomputed")


@dataclass(frozen=True)
class Settings:
    """See the estimators for what each one means."""

    eta: np.ndarray | None = None
    kernel: Kernel = "auto"
    privileged_kernel: Kernel = "auto"
    C1: float | None = None
    C2: float | None = None
    C3: float | None = None
    C4: float | None = None
    privileged_penalty: float | None = None
    gamma: float | None = None
    tol: float | None = None
    n_domains: int | None = None
    bag_size: int | None = None
    max_planes: int | None = None
    max_iter: int | None = None

    def given(self, *names: str, **renamed: str) -> dict[str, Any]:
        """Those of the named settings that the user gave, as keyword arguments."""
        values = {name: getattr(self, name) for name in names}
        values |= {keyword: getattr(self, name) for keyword, name in renamed.items()}
        return {keyword: value for keyword, value in values.items() if value is not None}


def check_settings(parameters: dict[str, Any], n_classes: int) -> Settings:
    """Refuse a bad parameter by name."""
    kernels = {name: value for name, value in parameters.items() if name.endswith("kernel")}
    for name, kernel in kernels.items():
        if not callable(kernel):
            _check_choice(name, kernel, _KERNELS)
    jobs = parameters["n_jobs"]
    if not (
        jobs is None or isinstance(jobs, Integral) and 0 < abs(int(jobs)) <= _LARGEST[Integral]
    ):
        raise ValueError(f"n_jobs must be None or an integer other than 0; got {jobs!r}.")
    numbers = {k: _check_number(k, value) for k, value in parameters.items() if k in _NUMBERS}
    return Settings(eta=_check_eta(parameters["eta"], n_classes), **kernels, **numbers)


def _is_auto(value: Any) -> bool:
    return isinstance(value, str) and value == "auto"


def _check_choice(name: str, value: Any, choices: tuple[str, ...]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")


def _check_number(name: str, value: Any) -> Any:
    if _is_auto(value):
        return None
    kind, lowest, inclusive = _NUMBERS[name]
    convert: Any = int if kind is Integral else float
    if isinstance(value, kind):
        number = convert(value)
        if lowest < number <= _LARGEST[kind] or (inclusive and number == lowest):
            return number
    raise ValueError(
        f"{name} must be 'auto' or {'an integer' if kind is Integral else 'a number'} "
        f"{'from' if inclusive else 'above'} {lowest} up to {_LARGEST[kind]:g}; got {value!r}."
    )


def _check_eta(value: Any, n_classes: int) -> np.ndarray | None:
    if _is_auto(value):
        return None
    eta = np.asarray(value)
    if (
        eta.dtype.kind in "iuf"
        and eta.shape in ((), (n_classes,))
        and ((eta > 0) & (eta <= 1)).all()
    ):
        return np.broadcast_to(eta, n_classes).astype(float)
    raise ValueError(
        f"eta, the share of right labels, must be 'auto', a number above 0 and at most 1, or one "
        f"such number for each of the {n_classes} classes; got {value!r}."
    )
