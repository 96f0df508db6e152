"""A person's verdicts, and which items they belong to."""

from wsdg.review.earlier import keep_earlier_verdicts, pin_all
from wsdg.review.files import read_review
from wsdg.review.pinning import Review, Verdict

__all__ = ["Review", "Verdict", "keep_earlier_verdicts", "pin_all", "read_review"]
