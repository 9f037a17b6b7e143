"""The network's hidden states in a plane, and the state that each automaton is in at each."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rnn2fsa.arrays import principal_plane
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.kinds import AnyAutomaton
from rnn2fsa.automata.pushdown import Pushdown
from rnn2fsa.networks.protocol import Model, Stepper
from rnn2fsa.report.html.walks import state_paths

_POINTS = 1500
_MOST_UNIT_STEPS = 40_000_000
_COLOURS = 9


def hidden_chart(
    model: Model, words: WordBatch, automata: Sequence[AnyAutomaton], rng: np.random.Generator
) -> dict[str, Any] | None:
    """`None` for a model that cannot be stepped."""
    if not isinstance(model, Stepper) or not len(words):
        return None
    chosen = rng.integers(len(words), size=_POINTS)
    prefixes = words.spans(words.offsets[chosen], rng.integers(words.lengths[chosen] + 1))
    prefixes = prefixes.take(next(prefixes.chunks(_MOST_UNIT_STEPS // len(model.initial_state))))
    states = model.advance(model.initial_states(len(prefixes)), prefixes).astype(np.float64)
    states = np.nan_to_num(states, posinf=0, neginf=0)
    # An LSTM's cell or a ReLU may grow without bound, and would take the whole picture.
    states /= np.maximum(np.abs(states).max(axis=0), 1)
    points, share = principal_plane(states)
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    points = 0.5 + (points - middle) / np.maximum(np.ptp(points, axis=0), 1e-4)
    return {
        "points": points.round(3).tolist(),
        "colourings": [_colouring(automaton, prefixes) for automaton in automata],
        "note": f"The network's state after each of {len(points):,} prefixes, along two principal "
        f"components, which hold {share:.0%} of the variance. Colours that mix here may lie apart "
        "in other directions.",
    }


def _colouring(automaton: AnyAutomaton, prefixes: WordBatch) -> dict[str, Any]:
    """The commonest states get a colour each, and the others share -1."""
    ends = state_paths(automaton, prefixes)[prefixes.offsets[1:] + np.arange(len(prefixes))]
    keys = np.column_stack([ends, np.zeros_like(ends)])
    if isinstance(automaton, Pushdown):
        levels = np.append(0, np.cumsum(automaton.tables.roles[prefixes.symbols]))
        keys[:, 1] = np.diff(levels[prefixes.offsets]) * (ends >= 0)
    distinct, which, counts = np.unique(keys, axis=0, return_inverse=True, return_counts=True)
    common = np.sort(np.argsort(-counts, kind="stable")[:_COLOURS])
    colours = np.full(len(distinct), -1)
    colours[common] = np.arange(len(common))
    names = [
        f"q{state}" + f", depth {depth}" * isinstance(automaton, Pushdown)
        if state >= 0
        else "rejected"
        for state, depth in distinct[common].tolist()
    ]
    return {"names": names, "colours": colours[which].tolist()}
