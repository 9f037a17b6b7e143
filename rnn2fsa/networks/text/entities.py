"""Text as a reader sees it: an entity is one word that keeps its capitals, and no other has any."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, groupby, pairwise

from rnn2fsa.automata.alphabet import Word

BLANK, UNKNOWN = "@placeholder", "<unk>"

_TITLE = r"(?:Mrs?|Ms|Dr|St|Prof)\."
_WORD = re.compile(
    rf"@entity\d+|{BLANK}|{UNKNOWN}|{_TITLE}|(?:[A-Z]\.)+(?!\w)|'s\b|\w+(?:[-&]\w+|[.,]\d+)*|\S"
)
_WIKITEXT_MARK = re.compile(r" @([-,.])@ ")
_ENDS = frozenset(".!?")
_BEFORE_A_START = _ENDS | frozenset("\"'“”‘«»:(—")  # noqa: RUF001


def cased_words(text: str) -> Word:
    """A run of underscores is the blank."""
    text = _WIKITEXT_MARK.sub(r"\1", unicodedata.normalize("NFC", text))
    words = _WORD.findall(text.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"))
    return tuple(word if word.strip("_") else BLANK for word in words)


def lower_words(text: str) -> Word:
    return tuple(map(str.lower, cased_words(text)))


def sentences_of(words: Word) -> list[Word]:
    ends = [place for place, word in enumerate(words, 1) if word in _ENDS or place == len(words)]
    return [words[first:last] for first, last in pairwise([0, *ends])]


def capitalised_inside(sentences: Iterable[Word]) -> set[str]:
    """The words whose capital is not owed to the start of a sentence or a quotation."""
    pairs = chain.from_iterable(map(pairwise, sentences))
    return {word for before, word in pairs if _has_capital(word) and before not in _BEFORE_A_START}


def entity_spans(words: Word, is_name: Callable[[str], bool]) -> list[tuple[str, range]]:
    """The reader's words, each with its places. `is_name` judges a sentence's first word."""

    def is_in_entity(place: int) -> bool:
        is_first = place == 0 or words[place - 1] in _BEFORE_A_START
        return _has_capital(words[place]) and (not is_first or is_name(words[place]))

    spans = []
    for is_run, group in groupby(range(len(words)), is_in_entity):
        places = list(group)
        if is_run:
            spans.append((" ".join(words[p] for p in places), range(places[0], places[-1] + 1)))
        else:
            spans += [(words[place].lower(), range(place, place + 1)) for place in places]
    return spans


def is_entity(word: str) -> bool:
    return word.startswith("@entity") or word != word.lower()


def entities_of(words: Sequence[str]) -> list[str]:
    """In the order of their first mentions."""
    return list(filter(is_entity, dict.fromkeys(words)))


def _has_capital(word: str) -> bool:
    return word[0] != word[0].lower() and word != "I"
