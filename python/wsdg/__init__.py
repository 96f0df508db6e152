"""Learn a classifier from web-search data with wrong labels, and see which items were wrong."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wsdg.classifier import WSDGClassifier
    from wsdg.domains import LatentDomains
    from wsdg.published.estimator import PublishedClassifier
    from wsdg.storage import load, save
    from wsdg.workflow.exporting import export
    from wsdg.workflow.fitting import fit
    from wsdg.workflow.predicting import predict

__all__ = [
    "LatentDomains",
    "PublishedClassifier",
    "WSDGClassifier",
    "export",
    "fit",
    "load",
    "predict",
    "save",
]

# Imported on first use, so that `wsdg --help` does not wait for scikit-learn.
_HOMES = {
    "LatentDomains": "wsdg.domains",
    "WSDGClassifier": "wsdg.classifier",
    "PublishedClassifier": "wsdg.published.estimator",
    "export": "wsdg.workflow.exporting",
    "fit": "wsdg.workflow.fitting",
    "load": "wsdg.storage",
    "predict": "wsdg.workflow.predicting",
    "save": "wsdg.storage",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("wsdg")
    if name not in _HOMES:
        raise AttributeError(f"module 'wsdg' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
