"""Lines that are remarks and no words. A comment's mark may also be a symbol, as in `#fff`."""

import re
from collections.abc import Sequence

from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.spelling import line_error, quoted
from rnn2fsa.errors import InputError
from rnn2fsa.languages.word_formats import abbadingo
from rnn2fsa.languages.word_formats.headers import columns_named
from rnn2fsa.languages.word_formats.rows import Line

# `;` may set off the label of the empty word, so it needs two words after it.
_MARK = re.compile(r"\s*(#|//|%|--(?= )|;(?=;* +[^\s;]+ +[^\s;]))")
_REMARK = re.compile(r"\S\s+(#|//) (?=.*[^\W\d]{2})")
_RULE = re.compile(r"\s*(#{4,}|(#|//|%) ?([-=*])\3{2,})\s*")
_SEPARATOR = re.compile(r"[\t:,;|]")
_LABELLED = re.compile(r"[\t:,;|][^\s:,;|]+$")
_PROSE = re.compile(r"[^\W\d]{2}")


def without_comments(lines: list[Line], alphabet: Alphabet | None) -> list[Line]:
    marks = {number: found[1] for number, text in lines if (found := _MARK.match(text))}
    if marks:
        others = _Others([text for number, text in lines if number not in marks], alphabet)
        # `# ` begins a comment for certain where `#` stands nowhere else.
        unspaced = [text for _, text in lines if not text.startswith("# ")]
        is_hash_free = alphabet is None and unspaced and not any("#" in text for text in unspaced)
        certain = {n for n, text in lines if is_hash_free and text.startswith("# ")}
        marked = {n: text.strip() for n, text in lines if n in marks and n not in certain}
        likely = {n for n, text in marked.items() if others.show_a_comment(n, text, marks[n])}
        # Where one sentence begins with a mark, so may another.
        has_marked_sentence = any(" " in text for n, text in marked.items() if n not in likely)
        if likely and has_marked_sentence and alphabet is None and not others.have_labels:
            raise _comment_or_word(min(likely), marked[min(likely)], "Remove the comments")
        lines = [line for line in lines if line[0] not in certain and line[0] not in likely]
    if lines and not abbadingo.looks_like(lines):  # whose lines state their length
        _refuse_remarks(lines, alphabet)
    return lines


class _Others:
    """The lines that begin with no mark, which show what a word looks like."""

    def __init__(self, texts: Sequence[str], alphabet: Alphabet | None) -> None:
        if texts and columns_named(tuple(_cells(texts[0]))):
            texts = texts[1:]
        self.alphabet, self.text = alphabet, "\n".join(texts)
        self.characters, self.tokens = set(self.text), {*_tokens(self.text), *self.text.split()}
        self.are_labelled = all(map(_SEPARATOR.search, texts))
        self.has_spaces = any(" " in cell for text in texts for cell in _cells(text))
        self.are_sentences = any(" " in text and _PROSE.search(text) for text in texts)
        self.have_labels = all(map(_LABELLED.search, texts))

    def show_a_comment(self, number: int, text: str, mark: str) -> bool:
        rest, cells = text.lstrip(mark), _cells(text.lstrip(";"))
        is_prose = " " in cells[0] and bool(_PROSE.search(cells[0]))
        if self.alphabet is not None:
            if not any(symbol.startswith(mark[0]) for symbol in self.alphabet):
                return mark == "#" or is_prose or bool(_RULE.fullmatch(text))
            return is_prose and self.alphabet.is_characters and not self.has_spaces
        if not self.text or (self.are_labelled and _LABELLED.search(text)):
            return False
        if is_prose:
            is_remark = _is_remark(mark, _tokens(rest), self.tokens)
            if is_remark and mark != "#" and self.are_sentences and not self.have_labels:
                raise _comment_or_word(number, text, "Begin a comment with `# `")
            return is_remark
        if mark in self.text:
            return False
        if _PROSE.search(cells[0]) and 2 * len(set(cells[0]) - self.characters - {*mark}) > len(
            set(rest)
        ):
            raise _comment_or_word(number, text, f"Put a space after {mark} in a comment")
        return bool(_RULE.fullmatch(text))


def _comment_or_word(number: int, text: str, remedy: str) -> InputError:
    return line_error(
        number, f"{quoted(text)} could be a comment or a word. {remedy}, or give the alphabet."
    )


def _is_remark(mark: str, said: list[str], usual: set[str]) -> bool:
    """Whether neither the mark nor most of what follows it is among the usual symbols."""
    is_new = 2 * len(set(said) - usual) > len(set(said))
    return mark not in usual and is_new and not any(_MARK.match(f"{token} ") for token in said)


def _cells(text: str) -> list[str]:
    return [cell.strip(' "') for cell in _SEPARATOR.split(text)]


def _tokens(text: str) -> list[str]:
    return _SEPARATOR.sub(" ", text).split()


def _refuse_remarks(lines: list[Line], alphabet: Alphabet | None) -> None:
    """A remark after a word would pass for more symbols, or for part of the label."""
    remarks = {n: found for n, text in lines if " " in text and (found := _REMARK.search(text))}
    if not remarks:
        return
    usual = set(alphabet or ())
    for number, text in lines:
        usual.update(_tokens(text[: remarks[number].start(1)] if number in remarks else text))
    for number, found in remarks.items():
        mark, *said = _tokens(found.string[found.start(1) :])
        if _is_remark(mark, said, usual) and '"' not in found.string:
            raise line_error(
                number,
                f"{quoted(found.string)} seems to end in a comment. "
                "Put that on a line of its own, or give the alphabet.",
            )
