"""For each state of the rule, how many of the user's words pass through it, and a few of them."""

import numpy as np

from rnn2fsa.automata import tables
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.drawing.sketches import MARK
from rnn2fsa.automata.machines import Automaton
from rnn2fsa.extraction.finite.result import Visitors

_EXAMPLES = 2
_MOST_STATES = 200


def visitors_of(rule: Automaton, words: WordBatch) -> tuple[Visitors, ...]:
    """Words that end in a state come first among its examples, and then those that end alive."""
    if rule.size > _MOST_STATES:
        return ()
    states, starts = tables.paths(rule.transitions, rule.initial, words)
    owners = np.repeat(np.arange(len(words)), words.lengths + 1)
    last = starts + words.lengths
    is_sink = (rule.transitions == np.arange(rule.size)[:, None]).all(axis=1)
    ranks = np.where(states == states[last][owners], 0, 1 + is_sink[states[last]][owners])
    visitors = []
    for state in range(rule.size):
        places = np.flatnonzero(states == state)
        places = places[np.unique(owners[places], return_index=True)[1]]
        texts = (
            _marked(
                rule, words[owners[at]].tolist(), at - starts[owners[at]] if ranks[at] else None
            )
            for at in places[np.argsort(ranks[places], kind="stable")[: 10 * _EXAMPLES]]
        )
        visitors.append(Visitors(len(places), tuple(dict.fromkeys(texts))[:_EXAMPLES]))
    return tuple(visitors)


def _marked(rule: Automaton, word: list[int], at: int | None) -> str:
    parts = [word] if at is None else [word[:at], word[at:]]
    texts = (rule.alphabet.format(rule.alphabet.decode(part)) if part else "" for part in parts)
    return (MARK if rule.alphabet.is_characters else f" {MARK} ").join(texts).strip()
