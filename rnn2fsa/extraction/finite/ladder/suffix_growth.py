"""Growth for a black box. Its scores on a set of suffixes stand for the hidden state.

Each state is a word. A transition goes to the state whose scores are nearest, and the transitions
with the most traffic × gap² get states of their own.
"""

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.budget import Meter
from rnn2fsa.extraction.finite.ladder.geometry import DIMENSIONS
from rnn2fsa.extraction.finite.ladder.growth import neediest, traffic_of
from rnn2fsa.extraction.finite.ladder.nearest import Index
from rnn2fsa.extraction.table import Table
from rnn2fsa.extraction.words.lengths import Lengths
from rnn2fsa.networks.protocol import Model

_LONGEST_SUFFIX = 12
_WORDS_AT_ONCE = 16
_MOST_TRANSITIONS = 1 << 20


class SuffixGrowth:
    def __init__(
        self,
        model: Model,
        words: WordBatch,
        lengths: Lengths,
        meter: Meter,
        rng: np.random.Generator,
    ) -> None:
        """The suffixes are the empty word and ends of `words`."""
        self._model, self._width, self._classes = model, len(model.alphabet), len(model.classes)
        count = max(DIMENSIONS // max(self._classes - 1, 1), 8)
        longest = min(_LONGEST_SUFFIX, lengths.capped(4 * _LONGEST_SUFFIX) // 4)
        some = words.take(rng.integers(len(words), size=count))
        sizes = np.minimum(np.ceil(np.linspace(0, longest, count)).astype(np.int64), some.lengths)
        self._suffixes = some.spans(some.offsets[1:] - sizes, sizes)
        self._longest_state = np.inf if lengths.longest is None else lengths.longest - longest - 1
        contrasts = np.linalg.svd(np.ones((1, self._classes)))[2][1:].T
        self._projection = np.kron(np.eye(count), contrasts)
        columns = self._projection.shape[1]
        if columns != DIMENSIONS:
            mixing = np.linalg.qr(rng.standard_normal((max(columns, DIMENSIONS),) * 2))[0]
            self._projection = self._projection @ mixing[:columns, :DIMENSIONS]
        self._words = WordBatch.of([[]])
        self._scores = self._asked(self._words, meter)  # (states, suffixes, classes)
        self._successors = self._scores[:0]  # for each transition of the states followed so far
        self._spread = np.float32(np.ptp(self._scores, axis=2).mean() + 1e-9)

    @property
    def size(self) -> int:
        return len(self._words)

    @property
    def most_states(self) -> int:
        return _MOST_TRANSITIONS // self._width

    def advance(
        self, words: WordBatch, size: int, meter: Meter, rng: np.random.Generator, noise: float = 0
    ) -> tuple[Table, Floats]:
        """Return the present table with its states' scores, and move towards `size` states."""
        edges = np.arange(len(self._successors), self.size * self._width)
        self._successors = np.concatenate(
            [self._successors, self._asked(self._after(edges), meter)]
        )
        targets, gaps = Index(self._placed(self._scores)).nearest(self._placed(self._successors))
        scores, transitions = self._scores[:, 0], targets.reshape(self.size, -1).astype(np.int32)
        table = Table(transitions, scores.argmax(axis=1), np.arange(self._width))
        needs = traffic_of(table, words) * gaps
        needs *= self._words.lengths.repeat(self._width) < self._longest_state
        new = neediest(needs, targets, size - self.size)
        self._words = WordBatch.join([self._words, self._after(new)])
        self._scores = np.concatenate([self._scores, self._successors[new]])
        return table, scores

    def _after(self, edges: Ints) -> WordBatch:
        sources, symbols = np.divmod(edges, self._width)
        return self._words.take(sources).followed_by(WordBatch.of_rows(symbols[:, None]))

    def _asked(self, words: WordBatch, meter: Meter) -> Floats:
        count = len(self._suffixes)
        scores = np.zeros((len(words), count, self._classes), np.float32)
        for first in range(0, len(words), _WORDS_AT_ONCE):
            part = scores[first : first + _WORDS_AT_ONCE]
            rows, columns = np.divmod(np.arange(len(part) * count), count)
            meter.spend(len(rows))
            found = self._model.scores(
                words.take(first + rows).followed_by(self._suffixes.take(columns))
            )
            part[:] = np.nan_to_num(found[:, : self._classes]).reshape(part.shape)
        return scores

    def _placed(self, scores: Floats) -> Floats:
        """A difference matters less where the answer is sure anyway."""
        squashed = np.tanh((scores - scores.mean(axis=2, keepdims=True)) / self._spread)
        return np.ascontiguousarray(
            squashed.reshape(len(scores), -1) @ self._projection, np.float32
        )
