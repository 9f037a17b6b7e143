"""The W-method (Chow 1978, Vasilevskii 1973), the Wp-method (Fujiwara et al. 1991), and their
random forms. A test word reaches a state, takes some free steps, and then checks where it is.
"""

from collections.abc import Iterator

import numpy as np

from rnn2fsa.arrays import Ints
from rnn2fsa.automata import tables
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Automaton
from rnn2fsa.errors import InputError
from rnn2fsa.search.equivalence import BATCH, WordTest
from rnn2fsa.search.short_words import numbered_words


class _Suite:
    """A minimal automaton's access words, and suffixes that tell its states apart."""

    def __init__(self, hypothesis: Automaton) -> None:
        self.automaton = automaton = hypothesis.minimised()
        self.width, states = len(automaton.alphabet), np.arange(automaton.size)
        self.access = tables.breadth_first(automaton.transitions, 0).paths(states)
        labels = automaton.labels[0]
        suffixes: list[list[int]] = [[]]
        identifying = [np.ones(automaton.size, bool)]
        blocks = labels if labels.ndim == 1 else np.zeros_like(states)
        while len(crowded := np.flatnonzero(np.bincount(blocks) > 1)):
            first, second = np.flatnonzero(blocks == crowded[0])[:2].tolist()
            suffix = tables.separating_words(automaton.transitions, labels, first, second)[0]
            words = WordBatch.of_rows(np.tile(suffix, (automaton.size, 1)))
            finer = tables.number_rows(
                np.column_stack([blocks, automaton.classify_from(words, states)[0]])
            )
            identifying.append(np.bincount(finer)[finer] < np.bincount(blocks)[blocks])
            suffixes.append(suffix)
            blocks = finer
        self.suffixes = WordBatch.of(suffixes)
        self.identifying = np.column_stack(identifying)  # (states, suffixes)

    def targets(self, words: WordBatch) -> Ints:
        return tables.walk(self.automaton.transitions, 0, words)


class WMethod(WordTest):
    """Finds a counterexample whenever the teacher has at most `extra_states` more states."""

    name = "w"

    def __init__(self, *, extra_states: int = 1) -> None:
        if extra_states < 0:
            raise InputError(f"extra_states is {extra_states}. Give 0 or more.")
        self._extra_states = extra_states

    def _batches(self, hypothesis: Automaton) -> Iterator[WordBatch]:
        suite = _Suite(hypothesis)
        at_once = max(BATCH // len(suite.suffixes), 1)
        for length in range(self._extra_states + 2):
            count = len(suite.access) * suite.width**length
            for first in range(0, count, at_once):
                numbers = np.arange(first, min(first + at_once, count))
                middles, states = np.divmod(numbers, len(suite.access))
                stems = suite.access.take(states)
                stems = stems.followed_by(numbered_words(middles, suite.width, length))
                wanted = suite.identifying[suite.targets(stems)]
                if self._needs_every_suffix(length):
                    wanted[:] = True
                rows, columns = np.nonzero(wanted)
                yield stems.take(rows).followed_by(suite.suffixes.take(columns))

    def _needs_every_suffix(self, length: int) -> bool:
        return True

    def _guarantee(self, hypothesis: Automaton) -> str:
        bound = hypothesis.minimised().size + self._extra_states
        return f"they are equivalent if the teacher has at most {bound} states"


class WpMethod(WMethod):
    """The W-method's guarantee in fewer words: the last step checks only the state expected."""

    name = "wp"

    def _needs_every_suffix(self, length: int) -> bool:
        return length <= self._extra_states


class RandomWMethod(WordTest):
    """Draws test words whose free steps have a geometric length. It guarantees nothing."""

    name = "random-w"

    _share_identifying = 0.0

    def __init__(self, *, words: int = 20_000, mean_length: float = 8, seed: int = 0) -> None:
        if words < 1 or mean_length < 0:
            raise InputError("Give at least 1 word, and a mean length of 0 or more.")
        self._words, self._mean_length, self._seed = words, mean_length, seed

    def _batches(self, hypothesis: Automaton) -> Iterator[WordBatch]:
        suite, rng = _Suite(hypothesis), np.random.default_rng([self._seed, hypothesis.size])
        for first in range(0, self._words, BATCH):
            count = min(BATCH, self._words - first)
            lengths = rng.geometric(1 / (1 + self._mean_length), count) - 1
            middles = WordBatch.of_lengths(rng.integers(suite.width, size=lengths.sum()), lengths)
            stems = suite.access.take(rng.integers(len(suite.access), size=count))
            stems = stems.followed_by(middles)
            allowed = suite.identifying[suite.targets(stems)]
            allowed[rng.random(count) >= self._share_identifying] = True
            columns = np.argmax(allowed + rng.random(allowed.shape), axis=1)
            yield stems.followed_by(suite.suffixes.take(columns))


class RandomWpMethod(RandomWMethod):
    """Like `RandomWMethod`, but half the words check only the state expected."""

    name = "random-wp"

    _share_identifying = 0.5
