"""Lines that are remarks and no words. A comment's mark may also be a symbol, as in `#fff`."""

import re
from collections.abc import Sequence

from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.spelling import line_error, quoted
from rnn2fsa.languages.word_formats.rows import Line

# `;` may set off the label of the empty word, so it needs two words after it.
COMMENT = re.compile(r"\s*(#|//|%|--(?= )|;(?=;* +[^\s;]+ +[^\s;]))")
_REMARK = re.compile(r"\S\s+(#|//) .*[^\W\d]{2}")
_SPACED = re.compile(r"\S\s+\S")
_AROUND_SEPARATOR = re.compile(r"\s*[\t:,;|]\s*")
_NAME = re.compile(r"[^\W\d]{2}")


def without_comments(lines: list[Line], alphabet: Alphabet | None) -> list[Line]:
    marked = {number: found[1] for number, text in lines if (found := COMMENT.match(text))}
    if marked:
        others = _Others([text for number, text in lines if number not in marked], alphabet)
        lines = [
            (number, text)
            for number, text in lines
            if number not in marked or not others.is_comment(number, text, marked[number])
        ]
    _refuse_remarks(lines, alphabet)
    return lines


class _Others:
    """The lines that begin with no mark, which show what a word looks like."""

    def __init__(self, texts: Sequence[str], alphabet: Alphabet | None) -> None:
        self.count, self.alphabet, self.text = len(texts), alphabet, "\n".join(texts)
        self.characters = set(self.text)
        self.has_spaces = any(map(_has_spaces, texts))

    def is_comment(self, number: int, text: str, mark: str) -> bool:
        if self.count and _has_spaces(text) and not self.has_spaces and self._is_prose(text):
            return True
        if self.alphabet is not None:
            is_symbol = any(symbol.startswith(mark[0]) for symbol in self.alphabet)
            return not is_symbol and (mark == "#" or _has_spaces(text))
        if mark in self.text or not self.count:
            return False
        rest = set(text.strip().lstrip(mark)) - {" "}
        if text.strip().lstrip(mark)[:1] in " =-*":
            return mark == "#" or not rest or not rest <= self.characters
        is_foreign = 2 * len(rest - self.characters) > len(rest)
        if is_foreign and _has_spaces(text):
            return True
        if is_foreign and _NAME.search(text):
            raise line_error(
                number,
                f"{quoted(text)} could be a comment or a word. "
                f"Put a space after {mark} in a comment, or give the alphabet.",
            )
        return False

    def _is_prose(self, text: str) -> bool:
        """Whether its spaces do more than set apart symbols."""
        if self.alphabet is not None and not self.alphabet.is_characters:
            return not self.alphabet.positions.keys() >= set(_word_part(text).split())
        return bool(_NAME.search(_word_part(text)))


def _word_part(text: str) -> str:
    return _AROUND_SEPARATOR.split(text.strip().lstrip(";"))[0]


def _has_spaces(text: str) -> bool:
    return bool(_SPACED.search(_AROUND_SEPARATOR.sub(",", text.strip().lstrip(";"))))


def _refuse_remarks(lines: list[Line], alphabet: Alphabet | None) -> None:
    """A remark after a word would pass for more symbols, or for part of the label."""
    remarks = {n: found for n, text in lines if " " in text and (found := _REMARK.search(text))}
    if not remarks:
        return
    usual = set("".join(alphabet or ()))
    for number, text in lines:
        usual.update(text[: remarks[number].start(1)] if number in remarks else text)
    for number, found in remarks.items():
        is_foreign = not usual >= set(found.string[found.end(1) :].replace(" ", ""))
        if is_foreign and found[1][0] not in usual and '"' not in found.string:
            raise line_error(
                number,
                f"{quoted(found.string)} seems to end in a comment. "
                "Put that on a line of its own, or give the alphabet.",
            )
