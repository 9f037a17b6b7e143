"""States that are told apart by next-symbol distributions within a tolerance.

After Weiss, Goldberg and Yahav (2019): a prefix's row holds the distributions along some suffixes,
prefixes are taken likeliest first, and one becomes a state unless a state's row is within the
tolerance of its own. Here a row fades after an unlikely symbol, where a network was never trained,
and a prefix joins the nearest state, where theirs clusters cliques.
"""

from collections.abc import Iterator

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata import tables
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.predicting import Predictor
from rnn2fsa.budget import Meter
from rnn2fsa.extraction.probabilistic import loops
from rnn2fsa.extraction.probabilistic.corpus import Corpus

TOLERANCES = (0.5, 0.35, 0.25, 0.18, 0.12, 0.08, 0.05, 0.03, 0.02, 0.01)

_LIKELY_STEP = 0.02  # an edge below this, or below a fifth of an even share, makes no state
_LESSONS = 8  # at one tolerance
_LONGEST_SUFFIX = 12
_CANDIDATES_COMPARED = 8


def tightening(model: Predictor, corpus: Corpus, most_states: int, meter: Meter) -> Iterator[Ints]:
    """A table for each tolerance, until one needs too many states. Raises `BudgetSpent`."""
    learner = _Learner(model, meter)
    for tolerance in TOLERANCES:
        for _ in range(_LESSONS):
            is_closed = learner.close(tolerance, most_states)
            yield tables.writable(learner.transitions)
            if not is_closed:
                return
            if not learner.learn_from(corpus, tolerance):
                break


class _Learner:
    def __init__(self, model: Predictor, meter: Meter) -> None:
        self._model, self._meter = model, meter
        self._width = len(model.alphabet)
        self._likely = min(_LIKELY_STEP, 0.2 / self._width)
        self._suffixes: list[tuple[int, ...]] = [()]
        self._known: dict[tuple[tuple[int, ...], tuple[int, ...]], Floats] = {}
        self._access: list[tuple[int, ...]] = []
        self.transitions = np.zeros((0, self._width), np.int32)

    def close(self, tolerance: float, most_states: int) -> bool:
        """Build the table anew. Returns whether every likely edge is within the tolerance."""
        self._access, rows, masses = [()], self._rows([()]), [1.0]
        reached: list[Floats] = []  # each state's successors' rows
        waiting, is_closed = np.zeros(0), True
        while True:
            if len(reached) < len(self._access):
                word, chances = self._access[-1], rows[-1, : self._width]
                reached.append(self._rows([(*word, symbol) for symbol in range(self._width)]))
                waiting = np.append(waiting, masses[-1] * chances * (chances >= self._likely))
            if not waiting.any():
                break
            state, symbol = divmod(edge := int(waiting.argmax()), self._width)
            mass, waiting[edge] = waiting[edge], 0
            if np.abs(rows - reached[state][symbol]).max(axis=1).min() <= tolerance:
                continue
            if len(rows) == most_states:
                is_closed = False
                break
            rows = np.vstack([rows, reached[state][symbol]])
            self._access.append((*self._access[state], symbol))
            masses.append(mass)
        self._own = np.ascontiguousarray(rows[:, : self._width + 2], np.float64)
        self.transitions = np.array(
            [np.abs(after[:, None] - rows).max(axis=2).argmin(axis=1) for after in reached],
            np.int32,
        )
        return is_closed

    def learn_from(self, corpus: Corpus, tolerance: float) -> bool:
        """Add a suffix from a short prefix that the table predicts badly, if there is one."""
        gaps = loops.gaps(corpus.rows, self._own, corpus.states(self.transitions))
        wrong = corpus.prefixes(np.flatnonzero(gaps > 1.5 * tolerance))
        shortest = wrong.take(np.argsort(wrong.lengths, kind="stable")[:200])
        for word in [*dict.fromkeys(tuple(w.tolist()) for w in shortest)][:_CANDIDATES_COMPARED]:
            states = tables.paths(self.transitions, 0, WordBatch.of([word]))[0].tolist()
            swapped = WordBatch.of(self._access[s] + word[at:] for at, s in enumerate(states))
            self._meter.spend(len(swapped))
            jumps = np.abs(np.diff(self._model.after(swapped), axis=0)).max(axis=1)
            at = int(jumps.argmax())
            suffix = word[at + 1 :]
            is_new = suffix not in self._suffixes and len(suffix) <= _LONGEST_SUFFIX
            if jumps[at] > tolerance and is_new:
                self._suffixes.append(suffix)
                return True
        return False

    def _rows(self, prefixes: list[tuple[int, ...]]) -> Floats:
        for suffix in self._suffixes:
            if new := [prefix for prefix in prefixes if (prefix, suffix) not in self._known]:
                self._meter.spend(len(new) * (len(suffix) + 1))
                words = WordBatch.of(prefix + suffix for prefix in new)
                ends = words.offsets[1:] + np.arange(len(new))
                along = self._model.along(words)[ends[:, None] + np.arange(-len(suffix), 1)]
                steps = along[:, np.arange(len(suffix)), np.array(suffix, np.int64)]
                fading = np.minimum(steps / self._likely, 1).prod(axis=1, keepdims=True)
                cells = (along[:, -1] * fading).astype(np.float32)
                self._known.update(zip(((prefix, suffix) for prefix in new), cells, strict=True))
        return np.array(
            [
                np.concatenate([self._known[p, suffix] for suffix in self._suffixes])
                for p in prefixes
            ]
        )
