"""A person's verdicts, and which items they belong to."""

from wsdg.review.pinning import Review, Verdict, read_review

__all__ = ["Review", "Verdict", "read_review"]
