"""The words for the classes: from the options to the estimator, and what came of them."""

from collections.abc import Collection, Iterable, Mapping

from wsdg.classifier import WSDGClassifier
from wsdg.sources.source import as_label, listed

Descriptions = Mapping[str, str] | str | Iterable[str]


def parse_descriptions(describe: Descriptions, classes: Collection[str]) -> dict[str, str]:
    """From "CLASS=WORDS" strings or a mapping, in which a class's name may itself hold a "="."""
    if isinstance(describe, Mapping):
        describe = [f"{name}={words}" for name, words in describe.items()]
    by_spelling = {name.casefold(): name for name in classes} | {name: name for name in classes}
    result = {}
    for entry in [describe] if isinstance(describe, str) else describe:
        cuts = [at for at, character in enumerate(entry) if character == "="]
        pairs = [(as_label(entry[:at]), entry[at + 1 :].strip()) for at in reversed(cuts)]
        found = [(by_spelling.get(n) or by_spelling.get(n.casefold()), words) for n, words in pairs]
        name, words = next(((name, words) for name, words in found if name), (None, ""))
        if not (name and words):
            raise ValueError(
                f"--describe takes CLASS=WORDS, where CLASS is one of {listed(sorted(classes))}; "
                f"got {entry!r}."
            )
        result[name] = words
    return result


def trust_report(model: WSDGClassifier) -> str:
    """Which names were evidence of junk."""
    trusted = model.name_trust_ >= 0.5
    good, poor = (model.classes_[mask].tolist() for mask in (trusted, ~trusted))
    lines = [f"Trusted the names {listed(good, 30)}."] if good else []
    if poor:
        lines.append(
            f"Did not trust the names {listed(poor, 30)}, which do not describe their pictures to "
            'the encoder. Give better words with --describe "CLASS=WORDS".'
        )
    return "\n".join(lines)
