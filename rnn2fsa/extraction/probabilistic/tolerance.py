"""States that are told apart by next-symbol distributions within a tolerance.

After Weiss, Goldberg and Yahav (2019): a prefix's row holds the distributions along some suffixes,
prefixes are taken likeliest first, and one becomes a state unless a state's row is within the
tolerance of its own. Here a row fades after an unlikely symbol, where a network was never trained,
and a prefix joins the nearest state, where theirs clusters cliques.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata import tables
from rnn2fsa.automata.alphabet import Alphabet, Word
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.predicting import Predictor
from rnn2fsa.budget import Meter
from rnn2fsa.extraction.probabilistic import loops
from rnn2fsa.extraction.probabilistic.corpus import PrefixCorpus
from rnn2fsa.extraction.request import RoundReport
from rnn2fsa.learning.protocols import Counterexamples, NoneFound, Outcome, Teacher
from rnn2fsa.learning.rounds import rounds
from rnn2fsa.networks.language_models import LanguageModel

TOLERANCES = (0.5, 0.35, 0.25, 0.18, 0.12, 0.08, 0.05, 0.03, 0.02, 0.01)

_LIKELY_STEP = 0.02  # an edge below this, or below a fifth of an even share, makes no state
_LESSONS = 8  # at one tolerance
_LONGEST_SUFFIX = 12
_CANDIDATES_COMPARED = 8


def tightening(
    model: LanguageModel,
    corpus: PrefixCorpus,
    most_states: int,
    meter: Meter,
    max_length: int | None = None,
    on_round: Callable[[RoundReport], None] = lambda _: None,
) -> Iterator[Ints]:
    """The tables for each tolerance, until one needs too many states or the meter is spent."""
    learner = _TolerantLearner(model, most_states, max_length or math.inf, meter)
    for learner.tolerance in TOLERANCES:
        test = _CorpusTest(corpus, 1.5 * learner.tolerance)
        for found in islice(rounds(learner, model, test, meter=meter), _LESSONS):
            if learner.is_stuck:
                break
            on_round(
                RoundReport.of(test.name, len(found.hypothesis.rows), found.outcome, model.alphabet)
            )
            yield tables.writable(found.hypothesis.transitions)
            if not found.hypothesis.is_closed:
                return


class _Hypothesis(NamedTuple):
    transitions: Ints
    rows: Floats
    is_closed: bool  # whether every likely edge is within the tolerance


class _CorpusTest:
    """Gives the shortest prefixes after which some probability is too far off."""

    name = "tolerance"

    def __init__(self, corpus: PrefixCorpus, widest_gap: float) -> None:
        self._corpus, self._widest_gap = corpus, widest_gap

    def check(self, hypothesis: _Hypothesis, teacher: Teacher, meter: Meter) -> Outcome:
        corpus = self._corpus
        gaps = loops.gaps(corpus.rows, hypothesis.rows, corpus.states(hypothesis.transitions))
        wrong = corpus.prefixes(np.flatnonzero(gaps > self._widest_gap))
        shortest = wrong.take(np.argsort(wrong.lengths, kind="stable")[:200])
        words = [*dict.fromkeys(shortest.decode(Alphabet(teacher.alphabet)))][:_CANDIDATES_COMPARED]
        return Counterexamples(tuple(words)) if words else NoneFound(len(corpus))


class _TolerantLearner:
    tolerance: float

    def __init__(self, model: Predictor, most_states: int, max_length: float, meter: Meter) -> None:
        self._model, self._meter = model, meter
        self._most_states, self._max_length = most_states, max_length
        self._width = len(model.alphabet)
        self._likely = min(_LIKELY_STEP, 0.2 / self._width)
        self._suffixes: list[tuple[int, ...]] = [()]
        self._known: dict[tuple[tuple[int, ...], tuple[int, ...]], Floats] = {}
        self._access: list[tuple[int, ...]] = []
        self._transitions = np.zeros((0, self._width), np.int32)

    def start(self, teacher: Teacher, kind: str) -> None:
        """The suffixes of a wider tolerance stay, since they still tell states apart."""
        self.is_stuck = False  # whether the last counterexamples showed nothing new

    def hypothesis(self) -> _Hypothesis:
        """Build the table anew."""
        self._access, rows, masses = [()], self._rows([()]), [1.0]
        reached: list[Floats] = []  # each state's successors' rows
        waiting, is_closed = np.zeros(0), True
        while True:
            if len(reached) < len(self._access):
                word, chances = self._access[-1], rows[-1, : self._width]
                reached.append(self._rows([(*word, symbol) for symbol in range(self._width)]))
                waiting = np.append(
                    waiting,
                    masses[-1]
                    * chances
                    * (chances >= self._likely)
                    * (len(word) < self._max_length),
                )
            if not waiting.any():
                break
            state, symbol = divmod(edge := int(waiting.argmax()), self._width)
            mass, waiting[edge] = waiting[edge], 0
            if np.abs(rows - reached[state][symbol]).max(axis=1).min() <= self.tolerance:
                continue
            if len(rows) == self._most_states:
                is_closed = False
                break
            rows = np.vstack([rows, reached[state][symbol]])
            self._access.append((*self._access[state], symbol))
            masses.append(mass)
        own = np.ascontiguousarray(rows[:, : self._width + 2], np.float64)
        self._transitions = np.array(
            [np.abs(after[:, None] - rows).max(axis=2).argmin(axis=1) for after in reached],
            np.int32,
        )
        return _Hypothesis(self._transitions, own, is_closed)

    def refine(self, counterexamples: Sequence[Word]) -> None:
        """Add a suffix from one of these badly predicted prefixes, if any shows a new one."""
        known = len(self._suffixes)
        for word in WordBatch.encode(self._model.alphabet, counterexamples):
            if len(self._suffixes) == known:
                self._add_suffix(tuple(word.tolist()))
        self.is_stuck = len(self._suffixes) == known

    def _add_suffix(self, word: tuple[int, ...]) -> None:
        states = tables.paths(self._transitions, 0, WordBatch.of([word]))[0].tolist()
        swapped = WordBatch.of(self._access[s] + word[at:] for at, s in enumerate(states))
        if swapped.lengths.max() > self._max_length:
            return
        self._meter.spend(len(swapped))
        jumps = np.abs(np.diff(self._model.after(swapped), axis=0)).max(axis=1)
        at = int(jumps.argmax())
        suffix = word[at + 1 :]
        is_new = suffix not in self._suffixes and len(suffix) <= _LONGEST_SUFFIX
        if jumps[at] > self.tolerance and is_new:
            self._suffixes.append(suffix)

    def _rows(self, prefixes: list[tuple[int, ...]]) -> Floats:
        nothing = np.zeros(self._width + 2, np.float32)  # for a word that is too long to ask for
        for suffix in self._suffixes:
            allowed = [p for p in prefixes if len(p) + len(suffix) <= self._max_length]
            if new := [prefix for prefix in allowed if (prefix, suffix) not in self._known]:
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
                np.concatenate([self._known.get((p, suffix), nothing) for suffix in self._suffixes])
                for p in prefixes
            ]
        )
