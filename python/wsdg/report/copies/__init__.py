"""Exact and near copies, within a source and between a model's training items and new ones."""

from wsdg.report.copies.sets import Likeness, compare
from wsdg.report.copies.signatures import copies_of_training

__all__ = ["Likeness", "compare", "copies_of_training"]
