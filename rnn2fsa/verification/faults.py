"""From the wrong words that searches find to a few short ones of different kinds."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from rnn2fsa import clock
from rnn2fsa.arrays import Ints
from rnn2fsa.automata.alphabet import Word
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Output
from rnn2fsa.errors import ModelFailure
from rnn2fsa.learning.scores import NoAnswer
from rnn2fsa.search.shrinking import shrunk
from rnn2fsa.verification.problem import VerificationProblem

MAX_FAULTS = 6

_KEPT = 64


@dataclass(frozen=True)
class Counterexample:
    """A word that was replayed. `shortest` means that all shorter words were tried, and agree."""

    word: Word
    network: Output
    expected: Output
    shortest: bool


class FaultCollector:
    """The shortest wrong word of each kind: the wanted class and the last two states."""

    def __init__(self, problem: VerificationProblem, rng: np.random.Generator) -> None:
        self.problem, self.rng = problem, rng
        self.unconfirmed = 0  # words that the network got right when they were replayed
        self._words: dict[tuple[int, int, int], Ints] = {}
        self._confirmed: dict[tuple[int, ...], tuple[Word, Output, Output]] = {}
        self._tried: set[tuple[int, ...]] = set()
        self._replay_pace: float | None = None

    def __bool__(self) -> bool:
        return bool(self._words or self._confirmed)

    def add(self, words: WordBatch) -> None:
        if not len(words):
            return
        problem = self.problem
        wanted = problem.wanted(words)
        shorter = words.spans(words.offsets[:-1], np.maximum(words.lengths - 1, 0))
        # With no automaton, words of different lengths count as different kinds.
        marks = problem.table.ends(shorter) if problem.claim else words.lengths
        kinds = np.column_stack([wanted, problem.table.ends(words), marks])
        order = np.argsort(words.lengths, kind="stable")
        for index in order[np.sort(np.unique(kinds[order], axis=0, return_index=True)[1])][:_KEPT]:
            kind = int(kinds[index, 0]), int(kinds[index, 1]), int(kinds[index, 2])
            if kind not in self._words or len(words[index]) < len(self._words[kind]):
                self._words[kind] = words[index].copy()

    def replayable_length(self, seconds: float) -> int:
        """How long a word can be replayed in this time."""
        if self._replay_pace is None:
            word, took = self.problem.alphabet[:1] * self.problem.capped(32), []
            for _ in range(2):
                began = clock.now()
                with suppress(NoAnswer):
                    self.problem.model.replay(word)
                took.append(clock.now() - began)
            self._replay_pace = (len(word) + 1) / (min(took) + 1e-9)
        return int(max(min(seconds * self._replay_pace, 1 << 20), 64))

    def confirm(self, seconds: float) -> bool:
        """Shrink and replay the best words. Returns whether any fault is confirmed."""
        end, chosen = clock.now() + seconds, _varied(self._words)[: 2 * MAX_FAULTS]
        for done, word in enumerate(chosen):
            left = end - clock.now()
            if self._confirmed and (left <= 0 or len(word) > self.replayable_length(left)):
                continue
            allowed = left / (2 if not self._confirmed else len(chosen) - done + 1)
            share = max(allowed, 0) / max(self.problem.meter.seconds_left, 1e-9)
            # A word that shrank to the very threshold may be right in other arithmetic.
            if not self._replay(self._shrunk(word, share)):
                self._replay(word)
        self._words = {}
        return bool(self._confirmed)

    def words(self) -> WordBatch:
        """Those that were confirmed."""
        return WordBatch.of(self._confirmed)

    def faults(self, agrees_up_to: int) -> tuple[Counterexample, ...]:
        words = self.words()
        kinds = zip(
            self.problem.wanted(words).tolist(),
            self.problem.table.ends(words).tolist(),
            strict=True,
        )
        varied = _varied({(*kind, index): words[index] for index, kind in enumerate(kinds)})
        found = [
            self._confirmed[tuple(word.tolist())] for word in sorted(varied[:MAX_FAULTS], key=len)
        ]
        return tuple(Counterexample(*fault, len(fault[0]) <= agrees_up_to + 1) for fault in found)

    def _shrunk(self, word: Ints, share: float) -> Ints:
        try:
            return shrunk(self.problem, word, self.rng, share)
        except ModelFailure:
            return word

    def _replay(self, word: Ints) -> bool:
        key, model = tuple(word.tolist()), self.problem.model
        if key not in self._tried:
            symbols = model.alphabet.decode(key)
            expected = model.classes[self.problem.wanted(WordBatch.of([word]))[0]]
            with suppress(ModelFailure):
                if (answer := model.replay(symbols)) != expected:
                    self._confirmed[key] = symbols, answer, expected
                else:
                    self.unconfirmed += 1
            self._tried.add(key)
        return key in self._confirmed


def _varied(words: dict[tuple[int, int, int], Ints]) -> list[Ints]:
    """Each class in turn, new states before those already shown, and short words first."""
    of_state: dict[tuple[int, int], int] = defaultdict(int)
    of_class: dict[int, int] = defaultdict(int)
    repeats, turns = {}, {}
    for kind in sorted(words, key=lambda kind: len(words[kind])):
        repeats[kind] = of_state[kind[:2]] = of_state[kind[:2]] + 1
    for kind in sorted(repeats, key=repeats.__getitem__):
        turns[kind] = of_class[kind[0]] = of_class[kind[0]] + 1
    return [words[kind] for kind in sorted(turns, key=lambda kind: (turns[kind], len(words[kind])))]
