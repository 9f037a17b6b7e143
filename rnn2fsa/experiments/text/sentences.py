"""Annotated sentences, and the division of data into three parts."""

import hashlib
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Generic, Literal, NamedTuple, TypeVar

Words = tuple[str, ...]
Part = Literal["training", "development", "test"]
T = TypeVar("T")

NUMBERS = ("singular", "plural")
MAX_WORDS = 1000  # in one sentence


class Token(NamedTuple):
    """A word's line of CoNLL-U."""

    form: str
    lemma: str
    upos: str
    xpos: str
    features: str
    head: int  # its position from 0; -1 for the root, or where there is no parse
    relation: str

    @property
    def number(self) -> int | None:
        """A position in `NUMBERS`."""
        return {"Sing": 0, "Plur": 1}.get(self.feature("Number"))

    def feature(self, name: str) -> str:
        return f"|{self.features}".partition(f"|{name}=")[2].partition("|")[0]


Sentence = tuple[Token, ...]


@dataclass(frozen=True)
class Splits(Generic[T]):
    training: list[T] = field(default_factory=list)
    development: list[T] = field(default_factory=list)
    test: list[T] = field(default_factory=list)

    def __getitem__(self, part: Part) -> list[T]:
        items: list[T] = getattr(self, part)
        return items


def part_of(words: Iterable[str], *, development: float = 0.1, test: float = 0.15) -> Part:
    """By a hash, so that repeats stay together and no seed or order of lines changes the parts."""
    share = hashed(words)
    return "test" if share < test else "development" if share < test + development else "training"


def hashed(words: Iterable[str]) -> float:
    """From 0 to 1."""
    return int.from_bytes(hashlib.blake2b(" ".join(words).encode(), digest_size=4).digest()) / 2**32


def words_of(sentence: Sentence) -> Words:
    return tuple(token.form.lower() for token in sentence)


def normal(text: str) -> str:
    """One spelling for letters that Unicode can write in two ways."""
    return unicodedata.normalize("NFC", text)
