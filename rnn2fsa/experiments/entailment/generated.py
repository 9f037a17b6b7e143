"""Pairs about small scenes, for a run with no data.

A hypothesis restates some of the premise, perhaps more generally. One detail that differs makes it
a contradiction, and one that the premise does not give makes it neutral.
"""

import random
from collections.abc import Sequence

from rnn2fsa.experiments.entailment.corpus import LABELS, Pair
from rnn2fsa.experiments.text.sentences import Splits, Words, part_of

NOTE = (
    "No --data was given, so the pairs are generated from a few templates. The figures say nothing "
    "about real language."
)

_KINDS = dict.fromkeys(("dog", "cat", "horse"), "animal") | dict.fromkeys(
    ("man", "woman", "child"), "person"
)
_DETAILS = (  # the words before each, and values that exclude one another
    ("", ("young", "old")),
    ("", tuple(_KINDS)),
    ("is", ("running", "sleeping", "sitting", "swimming")),
    ("in the", ("park", "kitchen", "street", "lake")),
    ("at", ("night", "noon", "dawn")),
)
_SUBJECT, _ACTION = 1, 2  # which every sentence has


def made_parts(count: int) -> Splits[Pair]:
    """No premise is in two parts."""
    rng, parts = random.Random(0), Splits[Pair]()
    for index in range(count):
        pair = _pair(rng, LABELS[index % len(LABELS)])
        parts[part_of(pair.premise)].append(pair)
    return parts


def _pair(rng: random.Random, label: str) -> Pair:
    """The hypothesis is drawn first, so that alone it says nothing of the label."""
    optional = [slot for slot in range(len(_DETAILS)) if slot not in (_SUBJECT, _ACTION)]
    scene = [rng.choice(values) for _, values in _DETAILS]
    stated = [_SUBJECT, _ACTION, *rng.sample(optional, rng.randint(1, 2))]
    claim = [value if slot in stated else "" for slot, value in enumerate(scene)]
    if rng.random() < 0.3:
        claim[_SUBJECT] = _KINDS[scene[_SUBJECT]]
    for slot in optional:
        if slot not in stated and rng.random() < 0.3:
            scene[slot] = ""
    if label == "neutral":
        scene[rng.choice(stated[2:])] = ""
    elif label == "contradiction":
        slot = rng.choice(stated)
        others = [v for v in _DETAILS[slot][1] if claim[slot] not in (v, _KINDS.get(v))]
        scene[slot] = rng.choice(others)
    return Pair(_sentence(scene), _sentence(claim), LABELS.index(label))


def _sentence(values: Sequence[str]) -> Words:
    phrases = zip(_DETAILS, values, strict=True)
    text = " ".join(f"{before} {value}" for (before, _), value in phrases if value).split()
    return ("an" if text[0][0] in "aeiou" else "a", *text, ".")
