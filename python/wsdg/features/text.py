"""Captions as matrices of words."""

from collections.abc import Sequence
from typing import Any

from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from wsdg.sources.words import words

PUBLISHED_WORDS = 2000
MAX_WORDS = 50_000


def word_presence(captions: Sequence[str]) -> tuple[Any, list[str]]:
    """Which caption has which of the words that occur twice or more, and those words."""
    return _count(captions, analyzer=words, binary=True, min_df=2, max_features=MAX_WORDS)


def term_frequencies(captions: Sequence[str]) -> Any:
    """The paper's text features: counts of the commonest words, without English stop words."""
    settings = {"tokenizer": words, "token_pattern": None, "stop_words": "english"}
    return _count(captions, max_features=PUBLISHED_WORDS, **settings)[0]


def _count(captions: Sequence[str], **settings: Any) -> tuple[Any, list[str]]:
    vectorizer = CountVectorizer(dtype="float32", **settings)
    try:
        counts = vectorizer.fit_transform(captions)
    except ValueError:  # no word is left
        return sparse.csr_array((len(captions), 1), dtype="float32"), [""]
    return sparse.csr_array(counts), vectorizer.get_feature_names_out().tolist()
