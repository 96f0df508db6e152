"""Split a text into words. Saved models hold such words, so the rule must not change."""

import re
import unicodedata

# Thai, Lao, Myanmar, Khmer, kana and Han leave no space between words, so their characters count
# singly and in pairs. `\w` lacks the combining vowels that Indic scripts need.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_MARKS = "\u0300-\u036f\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_ASCII_WORD = re.compile("[a-z0-9]+")
_WORD = re.compile(f"[{_UNSPACED}]|(?:[^\\W_{_UNSPACED}]|[{_MARKS}])+")
_PAIR = re.compile(f"(?=([{_UNSPACED}]{{2}}))")


def words(text: str) -> list[str]:
    """The words of a text in any script, without letter case."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    text = unicodedata.normalize("NFKC", text).casefold()
    return _WORD.findall(text) + _PAIR.findall(text)
