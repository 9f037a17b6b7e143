"""Which automata are the same rule, whatever the order of their states and symbols."""

from collections.abc import Hashable, Sequence

import numpy as np

from rnn2fsa.automata.kinds import AnyAutomaton, FurtherAutomaton
from rnn2fsa.automata.machines import Automaton
from rnn2fsa.automata.probabilistic import ProbabilisticDFA
from rnn2fsa.automata.pushdown import Pushdown
from rnn2fsa.workflows.compare import silent_on_empty_word

TOLERANCE = 0.05


def grouped(automata: Sequence[AnyAutomaton], ignore_empty: bool) -> list[list[int]]:
    """The automata's positions, with the largest group first."""
    groups: dict[Hashable, list[int]] = {}
    leaders: list[ProbabilisticDFA] = []
    for position, automaton in enumerate(automata):
        key: Hashable
        if isinstance(automaton, Automaton):
            ordered = automaton.reordered(sorted(automaton.alphabet))
            key = (silent_on_empty_word(ordered) if ignore_empty else ordered).minimised()
        elif isinstance(automaton, Pushdown):
            key = _renumbered(automaton)
        elif isinstance(automaton, FurtherAutomaton):
            key = automaton
        else:
            key = next((leader for leader in leaders if _are_close(leader, automaton)), automaton)
            leaders += [automaton] if key is automaton else []
        groups.setdefault(key, []).append(position)
    return sorted(groups.values(), key=len, reverse=True)


def _renumbered(automaton: Pushdown) -> Hashable:
    """Equal values mean the same language. Other pushdown automata may have it too."""
    states, moves = [automaton.initial], []
    by_symbol = sorted(automaton.moves, key=lambda move: (move.symbol, move.pop or ""))
    for number, state in enumerate(states):
        for move in (move for move in by_symbol if move.source == state):
            states += [] if move.target in states else [move.target]
            moves.append(move._replace(source=number, target=states.index(move.target)))
    outputs = tuple(automaton.outputs[state] for state in states)
    return frozenset(automaton.alphabet), tuple(moves), outputs


def _are_close(first: ProbabilisticDFA, second: ProbabilisticDFA) -> bool:
    """Within the tolerance, after every prefix whose symbols are each at least that likely."""
    if set(first.alphabet) != set(second.alphabet):
        return False
    columns = second.alphabet.encode(first.alphabet)
    pairs = [(first.initial, second.initial)]
    seen = set(pairs)
    for left, right in pairs:
        ours, theirs = first.probabilities[left], second.probabilities[right, columns]
        if max(np.abs(ours - theirs).max(), abs(first.ends[left] - second.ends[right])) > TOLERANCE:
            return False
        likely = np.maximum(ours, theirs) >= TOLERANCE
        targets = first.transitions[left][likely], second.transitions[right, columns][likely]
        new = set(zip(*(each.tolist() for each in targets), strict=True)) - seen
        seen |= new
        pairs += new
    return True
