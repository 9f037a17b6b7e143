"""Words that take every transition of an automaton, and go on in ways that tell states apart.

This is the transition cover of the W-method (Chow 1978). After a transition into the dead state
no continuation is accepted, so we try those that would have been: the completions of the other
states, and first of the state that was left and of its successors.
"""

from collections.abc import Sequence

import numpy as np

from rnn2fsa.arrays import Ints
from rnn2fsa.automata import tables
from rnn2fsa.automata.machines import DFA, Automaton
from rnn2fsa.languages.cover.pieces import Cover, Cut, Pump, Spelling, some_of_each

_MOST_SUFFIXES, _MOST_STATES_PUMPED = 100, 200


def transition_cover(
    automaton: Automaton, telling: Sequence[int], longest: int, limit: int, rng: np.random.Generator
) -> Cover:
    """`telling` are the symbols that stand for all, where there is no room to try each."""
    automaton = automaton.minimised()
    table = automaton.transitions
    access = _shortest_words(table, 0, longest)
    # A bound such as 1900 is broken by 1899, so some words go on with the last symbols.
    endings, last_endings = (_completions(automaton, longest, pick) for pick in (0, -1))
    states = [state for state in access if state in endings]
    words: list[Spelling] = []
    for state, symbol in some_of_each([states, range(table.shape[1])], limit // 4, rng):
        nearby = dict.fromkeys([state, *table[state].tolist()])
        suffixes = [ways[s] for ways in (endings, last_endings) for s in nearby if s in ways]
        words += [(*access[state], symbol, *suffix) for suffix in dict.fromkeys([(), *suffixes])]
    telling_apart = _telling_apart(automaton, list(endings.values()))
    for state, symbol, suffix in some_of_each([states, telling, telling_apart], limit, rng):
        words.append((*access[state], symbol, *suffix))
    steps = [
        (state, symbol, target)
        for state, symbol in some_of_each([states, telling], limit, rng)
        if (target := int(table[state, symbol])) in endings
    ]
    cuts = [Cut(access[state], (symbol, *endings[to])) for state, symbol, to in steps]
    cuts += [Cut((*access[state], symbol), endings[to]) for state, symbol, to in steps]
    ways_back = {s: _shortest_words(table, s, longest) for s in states[:_MOST_STATES_PUMPED]}
    pumps = [
        Pump(access[state], (symbol, *ways_back[to][state]), (), (), endings[state])
        for state, symbol, to in steps
        if state in ways_back.get(to, ())
    ]
    return Cover(words, cuts, pumps)


def _shortest_words(table: Ints, start: int, longest: int) -> dict[int, Spelling]:
    """To each state that a word of at most that length reaches."""
    tree = tables.breadth_first(table, start)
    words: dict[int, Spelling] = {start: ()}
    for state in tree.order[1:].tolist():
        if len(before := words[int(tree.parents[state])]) == longest:
            break
        words[state] = (*before, int(tree.symbols[state]))
    return words


def _completions(automaton: Automaton, longest: int, pick: int) -> dict[int, Spelling]:
    """A shortest way to acceptance from each state, by the first (0) or last (-1) symbols.

    A machine with outputs may stop anywhere.
    """
    is_done = np.array(automaton.outputs if isinstance(automaton, DFA) else [True] * automaton.size)
    endings: dict[int, Spelling] = dict.fromkeys(np.flatnonzero(is_done).tolist(), ())
    for _ in range(longest):
        leads_on = is_done[automaton.transitions]
        if not len(fresh := np.flatnonzero(leads_on.any(axis=1) & ~is_done)):
            break
        for state in fresh.tolist():
            symbol = int(np.flatnonzero(leads_on[state])[pick])
            endings[state] = (symbol, *endings[automaton.transitions[state, symbol]])
        is_done[fresh] = True
    return endings


def _telling_apart(automaton: Automaton, endings: list[Spelling]) -> list[Spelling]:
    """The completions, and further suffixes for the states that those leave alike."""
    table, labels = automaton.transitions, automaton.labels[0]
    suffixes = sorted({(), *endings}, key=lambda word: (len(word), word))[:_MOST_SUFFIXES]
    blocks, tried = np.zeros(automaton.size, np.int64), 0
    while len(suffixes) < 2 * _MOST_SUFFIXES:
        for suffix in suffixes[tried:]:
            states = np.arange(automaton.size)
            for symbol in suffix[: len(suffix) - labels.ndim + 1]:
                states = table[states, symbol]
            # A Mealy machine's labels are on its transitions.
            seen = labels[states] if labels.ndim == 1 else labels[states][:, list(suffix[-1:])]
            blocks = tables.number_rows(np.column_stack([blocks, seen]))
        tried = len(suffixes)
        if len(alike := np.flatnonzero(blocks == np.bincount(blocks).argmax())) < 2:
            break
        suffixes.append(tuple(tables.separating_words(table, labels, *alike[:2].tolist())[0]))
    return suffixes
