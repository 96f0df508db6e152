"""Charts and text about a class are junk. Drawings and toys of it are not."""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, logsumexp

from wsdg.junk.classes import by_class
from wsdg.names import ClassNames, text_products

DOCUMENTS = (
    *("a chart", "a diagram", "an infographic", "a logo", "a page of text", "a screenshot"),
    *("a poster", "a map", "a book cover", "a slide"),
)
DEPICTIONS = ("a drawing", "clip art", "a cartoon", "a painting", "a toy", "a statue")
PHOTOS = ("a photo", "a product photo", "a close-up photo")

DOCUMENT_WEIGHT = 0.83  # log-odds of junk for each logit by which a document leads
DEPICTION_WEIGHT = -1.6  # a depiction is unlike its class's photos, and is forgiven some of that
USUAL_SHARE, USUAL_LEAD = 0.4, -1.0  # in a class of documents, this share is moved to this lead


class Style(NamedTuple):
    """How much more like a document than like a picture of something each item is."""

    columns: tuple[int, int]
    documents: np.ndarray
    depictions: np.ndarray
    photos: np.ndarray
    allowances: np.ndarray  # (classes,)
    weights: np.ndarray

    @classmethod
    def of(cls, X: np.ndarray, codes: np.ndarray, n_classes: int, names: ClassNames) -> Self:
        kinds = DOCUMENTS, DEPICTIONS, PHOTOS
        documents, depictions, photos = (names.scaled(f"{w}." for w in kind) for kind in kinds)
        weights = np.array([DOCUMENT_WEIGHT, DEPICTION_WEIGHT])
        style = cls(names.span, documents, depictions, photos, np.zeros(n_classes), weights)
        usual = by_class(style.measure(X)[0], codes, n_classes, USUAL_SHARE)
        return style._replace(allowances=np.maximum(usual - USUAL_LEAD, 0))

    def measure(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's lead as a document, and its chance of being a depiction and not a photo."""
        document, depiction, photo = (
            logsumexp(text_products(X, self.columns, vectors), axis=1)
            for vectors in (self.documents, self.depictions, self.photos)
        )
        return document - np.logaddexp(depiction, photo), expit(depiction - photo)

    def log_odds(self, X: np.ndarray) -> np.ndarray:
        lead, depicted = self.measure(X)
        excess = np.maximum(lead[:, None] - self.allowances, 0)
        return self.weights[0] * excess + self.weights[1] * depicted[:, None]

    def reasons(self, X: np.ndarray, codes: np.ndarray) -> np.ndarray:
        """The kind of document, or "" for a picture."""
        kinds = np.array(DOCUMENTS, object)[
            text_products(X, self.columns, self.documents).argmax(1)
        ]
        return np.where(self.measure(X)[0] > self.allowances[codes], kinds, "")
