"""Wider patterns than a given one, the widest first.

Where faults are rare, a sample has too few to tell a wide pattern from one that spells out a single
fault. Only the network's answers on words from the wider one can.
"""

from collections.abc import Callable, Iterator

import numpy as np

from rnn2fsa.arrays import Ints
from rnn2fsa.search.families.patterns import ANY_LENGTH, Core, Pattern, Steps, Tail

_MORE_REPEATS = (1, 1.5, 2, 3)  # a run needs to be longer to go wrong in every context
_MOST_STEPS_KEPT = 8


def _with_open_ends(transitions: Ints, pattern: Pattern) -> Iterator[Pattern]:
    before, cycle, after = pattern.core
    if not cycle:
        for kept in range(1, min(len(after), _MOST_STEPS_KEPT + 1)):
            starts = (_state_after(transitions, pattern.states[0], after[:-kept]),)
            yield pattern._replace(starts=starts, core=Core((), (), after[-kept:]))
        return
    starts = (_state_after(transitions, pattern.states[0], before),)
    any_head = pattern._replace(starts=starts, core=Core((), cycle, after))
    yield from (_with_any_tail(any_head), any_head, _with_any_tail(pattern))


def _with_any_tail(pattern: Pattern) -> Pattern:
    return pattern._replace(core=pattern.core._replace(after=()), tail=Tail(ANY_LENGTH))


def _with_whole_classes(transitions: Ints, pattern: Pattern) -> Iterator[Pattern]:
    """Steps take in all the symbols that the automaton treats alike there."""
    state, parts = pattern.states[0], []
    for steps in pattern.core:
        classes = []
        for symbols in steps:
            row, state = transitions[state], int(transitions[state, symbols[0]])
            classes.append(tuple(np.flatnonzero(row == state).tolist()))
        parts.append(tuple(classes))
    whole, own = Core(*parts), pattern.core
    for core in (whole, whole._replace(cycle=own.cycle), own._replace(cycle=whole.cycle)):
        yield pattern._replace(core=core)


def widened(transitions: Ints, pattern: Pattern, holds: Callable[[Pattern], bool]) -> Pattern:
    """Open its ends and then fill its classes, as far as `holds` allows."""
    if len(pattern.states) > 1:
        return pattern
    for way in (_with_open_ends, _with_whole_classes):
        shapes = (each for each in dict.fromkeys(way(transitions, pattern)) if each != pattern)
        options = (
            shape._replace(repeats=int(factor * shape.repeats))
            for shape in shapes
            for factor in _MORE_REPEATS
        )
        pattern = next(filter(holds, dict.fromkeys(options)), pattern)
    return pattern


def _state_after(transitions: Ints, state: int, steps: Steps) -> int:
    for symbols in steps:
        state = int(transitions[state, symbols[0]])
    return state
