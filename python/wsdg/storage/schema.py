"""What a model file holds. Names in the file are fixed here, whatever the code calls them.

To rename a class or an attribute, change its side of a table. To add or remove a name in the file,
raise VERSION and add a step to `migrations.py`.
"""

from typing import Any, NamedTuple

from wsdg.adaptation import Correction, SourceSummary
from wsdg.classifier import WSDGClassifier
from wsdg.features.decision import DecisionFunction, Term
from wsdg.features.maps import FeatureMap
from wsdg.features.scaling import Scaler
from wsdg.junk import CrawlScope, NameMargin, Neighbourhood, Style, Typicality
from wsdg.names.prior import NamePrior
from wsdg.published.estimator import PublishedClassifier
from wsdg.verdicts import Verdicts

FORMAT, VERSION = "wsdg-model", 2


class Record(NamedTuple):
    kind: Any
    fields: dict[str, str]
    """Each name in the file, with the attribute that it holds."""


def _fields(names: str, suffix: str = "", **renamed: str) -> dict[str, str]:
    return {name: name + suffix for name in names.split()} | renamed


RECORDS = {
    "correction": Record(Correction, _fields("scale intercept projection centre coef")),
    "decision": Record(DecisionFunction, _fields("scaler terms intercept n_domains")),
    "feature_map": Record(FeatureMap, _fields("kernel gamma landmarks")),
    "name_prior": Record(
        NamePrior, _fields("vectors first_column used classifier_weight name_weight")
    ),
    "scaler": Record(Scaler, _fields("centre scale softness bounds")),
    "source_summary": Record(SourceSummary, _fields("means sizes spread")),
    "term": Record(Term, _fields("map coef")),
    "verdicts": Record(Verdicts, _fields("labels alternatives keys reasons")),
    "neighbourhood": Record(Neighbourhood, _fields("scaler centres radius deviation")),
    "crawl_scope": Record(CrawlScope, _fields("typicality style names intercept leeway")),
    "typicality": Record(Typicality, _fields("groups shares sums allowances weights")),
    "style": Record(Style, _fields("columns documents depictions photos allowances weights")),
    "name_margin": Record(
        NameMargin, _fields("columns names things allowances usual trust weights")
    ),
}

_STATE = _fields(
    "classes decision adaptation source verdicts label_quality selection noise_rate confusion "
    "domain_probabilities domain_typicality used_text objective duality_gap n_iter n_features_in "
    "domain_names",
    "_",
)
ESTIMATORS = {
    "default": Record(WSDGClassifier, _STATE | _fields("found_signal scope name_prior", "_")),
    "published": Record(PublishedClassifier, _STATE),
}
OPTIONAL_STATE = _fields("feature_names_in metadata", "_")
