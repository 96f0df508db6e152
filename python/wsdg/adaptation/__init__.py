"""Adapting to an unlabelled target: the published strategies, and what `adapt` uses."""

from wsdg.adaptation.correction import Correction, fit_correction
from wsdg.adaptation.evidence import SourceSummary, plainly_shifted
from wsdg.adaptation.geodesic import GeodesicFlowKernel
from wsdg.adaptation.reshaping import conditional_reshaping
from wsdg.adaptation.strategies import MultiSourceClassifier

__all__ = [
    "Correction",
    "GeodesicFlowKernel",
    "MultiSourceClassifier",
    "SourceSummary",
    "conditional_reshaping",
    "fit_correction",
    "plainly_shifted",
]
