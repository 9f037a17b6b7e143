"""Running text with a paragraph a line, as in WikiText and from WikiExtractor."""

import re
import unicodedata
from collections import deque
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, groupby
from pathlib import Path

from rnn2fsa.experiments.text.finding import DataFile, is_prose, numbered_lines, of_kind
from rnn2fsa.experiments.text.sentences import Words

UNKNOWN = "<unk>"

_ENDS = frozenset(".!?。！？؟।۔።")  # noqa: RUF001
_CLOSING_QUOTES = frozenset("”»")
_TITLES = frozenset(("mr.", "mrs.", "ms.", "dr.", "st.", "prof."))
_PLAIN_MARKS = str.maketrans({"\N{RIGHT SINGLE QUOTATION MARK}": "'", "—": " — "})
_ARTICLE_START = re.compile(r"= [^=].* =|# .*|<doc .*>")  # WikiText, Markdown, WikiExtractor
_NO_PROSE = re.compile(r"=+ .* =+|#+( .*)?|</?doc( .*)?>")
_CLITIC = re.compile(r"(.+?)(n't|'s)", re.IGNORECASE)
_WIKITEXT_MARK = re.compile(r"@([-,.])@")
_UNSPACED = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR")
_LONGEST_UNSPACED_WORD = 8


def read_running_text(
    files: Sequence[DataFile], enough_words: float
) -> tuple[list[list[Words]], list[DataFile]]:
    """The paragraphs of whole files, until there are enough words; and the files left unread."""
    waiting = deque(sorted(of_kind(files, "text"), key=lambda file: is_prose(file.path)))
    paragraphs: list[list[Words]] = []
    while waiting and enough_words > 0:
        paragraphs += (more := read_paragraphs(waiting.popleft().path))
        enough_words -= sum(map(len, chain.from_iterable(more)))
    return paragraphs, list(waiting)


def read_paragraphs(path: Path) -> list[list[Words]]:
    """Each paragraph's sentences, in lower case."""
    lines = chain.from_iterable(article_lines(path))
    return [_sentences(tokenised(line.translate(_PLAIN_MARKS))) for line in lines if line]


def article_lines(path: Path) -> list[list[str]]:
    """The lines of each article. Titles, headings, comments and markup become empty lines."""
    articles: list[list[str]] = [[]]
    is_title_due = False
    for _, line in numbered_lines(path):
        if _ARTICLE_START.fullmatch(line := line.strip()):
            articles.append([])
        articles[-1].append("" if is_title_due or _NO_PROSE.fullmatch(line) else line)
        is_title_due = line.startswith("<doc ")
    return articles


def tokenised(text: str) -> Words:
    """Punctuation is cut from a word's edges. Scripts without spaces are cut into characters."""
    return tuple(word for chunk in text.lower().split() for word in _pieces(chunk))


def _sentences(words: Words) -> list[Words]:
    sentences: list[list[str]] = [[]]
    for word in words:
        if word in _CLOSING_QUOTES and len(sentences) > 1 and not sentences[-1]:
            sentences[-2].append(word)
            continue
        sentences[-1].append(_WIKITEXT_MARK.sub(r"\1", word) if "@" in word else word)
        if word in _ENDS:
            sentences.append([])
    return [tuple(sentence) for sentence in sentences if sentence]


@cache
def _pieces(chunk: str) -> Words:
    if chunk in (UNKNOWN, "'s") or _WIKITEXT_MARK.fullmatch(chunk):
        return (chunk,)
    if len(chunk) > _LONGEST_UNSPACED_WORD and any(map(_is_unspaced, chunk)):
        return tuple(_characters(chunk))
    letters = [i for i, c in enumerate(chunk) if not unicodedata.category(c).startswith("P")]
    if not letters:
        return (chunk,)
    first, last = letters[0], letters[-1] + 1
    last += chunk[last : last + 1] == "." and "." in chunk[first:last] and chunk[first].isalpha()
    last += chunk[first : last + 1] in _TITLES
    clitic = _CLITIC.fullmatch(word := chunk[first:last])
    return (*chunk[:first], *(clitic.groups() if clitic else [word]), *chunk[last:])


def _characters(chunk: str) -> Iterator[str]:
    for alone, run in groupby(chunk, lambda c: _is_unspaced(c) or not c.isalnum()):
        text = "".join(run)
        yield from text if alone else [text]


def _is_unspaced(character: str) -> bool:
    return not character.isascii() and unicodedata.name(character, "").startswith(_UNSPACED)
