"""Parsed sentences from the fragment of English in `grammars/english.toml`."""

import random
import tomllib
from functools import cache
from importlib import resources
from typing import Any

from rnn2fsa.experiments.text.sentences import Sentence, Splits, Token, part_of, words_of

NOTE = (
    "No --data was given, so the text comes from the small grammar of English that rnn2fsa ships. "
    "These figures say nothing about real language."
)

_SINGULAR_SHARE = 0.6
_LONGEST = 60
_SAME_TOPIC = 0.4  # the chance that a noun is one of its paragraph's
_PARAGRAPH = 5


def made_paragraphs(sentences: int) -> list[list[Sentence]]:
    """Always the same text. The sentences of a paragraph share nouns."""
    rng = random.Random(0)
    paragraphs = []
    for _ in range(sentences // _PARAGRAPH):
        topic = rng.sample(_grammar()["words"]["Noun"]["forms"].split(), 3)
        drawn = (tuple(_phrase("S", _any_number(rng), topic, rng)) for _ in range(_PARAGRAPH))
        paragraphs.append([sentence for sentence in drawn if len(sentence) <= _LONGEST])
    return paragraphs


def made_treebank(sentences: int) -> Splits[Sentence]:
    parts: Splits[Sentence] = Splits()
    for paragraph in made_paragraphs(sentences):
        for sentence in paragraph:
            parts[part_of(words_of(sentence))].append(sentence)
    return parts


def known_words() -> list[Token]:
    words = _grammar()["words"]
    return [
        _token(words[name], forms, number)
        for name in words
        for forms in words[name]["forms"].split()
        for number in (0, 1)
    ]


@cache
def _grammar() -> dict[str, Any]:
    return tomllib.loads((resources.files("rnn2fsa.grammars") / "english.toml").read_text("utf-8"))


def _phrase(name: str, number: int, topic: list[str], rng: random.Random) -> list[Token]:
    """Heads are positions within the phrase, and its own head has -1."""
    if entry := _grammar()["words"].get(name):
        choices = entry["forms"].split()
        forms = rng.choices(choices, [1 / rank for rank in range(1, len(choices) + 1)])[0]
        is_topical = name == "Noun" and rng.random() < _SAME_TOPIC
        return [_token(entry, rng.choice(topic) if is_topical else forms, number)]
    rules = [rule.split() for rule in _grammar()["rules"][name]]
    tokens: list[Token] = []
    tops: dict[int, str] = {}  # where each part's head is, and its relation
    for part in rng.choices(rules, [int(rule[0]) for rule in rules])[0][1:]:
        relation, _, child = part.rpartition(":")
        own = number if child.endswith("=") else _any_number(rng)
        first = len(tokens)
        for token in _phrase(child.removesuffix("="), own, topic, rng):
            if token.head < 0:
                tops[len(tokens)] = relation
            tokens.append(token._replace(head=token.head + first) if token.head >= 0 else token)
    head = next(position for position, relation in tops.items() if not relation)
    for position in tops.keys() - {head}:
        tokens[position] = tokens[position]._replace(head=head, relation=tops[position])
    return tokens


def _any_number(rng: random.Random) -> int:
    return int(rng.random() > _SINGULAR_SHARE)


def _token(entry: dict[str, str], forms: str, number: int) -> Token:
    both = forms.split("/")
    features = [f"Number={('Sing', 'Plur')[number]}"] * (len(both) - 1)
    features += entry.get("features", "").split()
    return Token(both[-number], both[0], entry["tag"], "_", "|".join(features) or "_", -1, "root")
