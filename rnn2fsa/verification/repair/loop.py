"""Tune a network and verify it in turn, until it is proved or no fault is found any more."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from torch import Tensor

from rnn2fsa.arrays import Bools, Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.sampling import draw_words, edit_words
from rnn2fsa.automata.specification import ANY
from rnn2fsa.budget import BudgetSpent, Meter
from rnn2fsa.networks.padded import fed_network, with_weights_of
from rnn2fsa.networks.training.trainer import FUSED_ADAM, Schedule, fit
from rnn2fsa.verification.checker.bounds import Bounded
from rnn2fsa.verification.decide import Verification, decide
from rnn2fsa.verification.problem import VerificationProblem
from rnn2fsa.verification.repair.padding import as_fed, ignoring_marks
from rnn2fsa.verification.repair.tunable import Tunable
from rnn2fsa.verification.repair.tuning import Tuning, skewed_odds

SHORT, LONG = range(51), range(100, 401)

_RATE = 1e-2
_BOLD_STEPS = 750
_STEPS_A_ROUND = 250
_MAX_ROUNDS = 40
_PATIENCE = 12  # rounds that are no better than the best
_CLEAN_ROUNDS = 5  # in which no fault is found, before a proof is given up
_SECONDS_TO_VERIFY = 1.5  # at first, and this much more after each clean round
_DONE = 1000.0  # the score that ends training


@dataclass(frozen=True)
class TuningRound:
    steps: int
    error: float  # on the words that steer the repair
    verification: Verification | None  # none while those words show errors


class _Cooling(Schedule):
    """Bold steps rearrange the hidden states. Rare faults then need small ones."""

    def rate_at(self, step: int) -> float:
        return self.rate * max((_BOLD_STEPS / max(step, _BOLD_STEPS)) ** 2, 0.1)


class Errors(NamedTuple):
    rate: float
    words: WordBatch


def words_around(
    problem: VerificationProblem, count: int, lengths: range, rng: np.random.Generator
) -> WordBatch:
    """As many words of each class. Half have skewed odds, and every second has 1 to 3 edits."""
    table = problem.table
    parts: list[WordBatch] = []
    classes = np.unique(table.wanted[table.wanted != ANY])
    for wanted in np.tile(classes, 8).tolist():
        odds = (
            skewed_odds(table.transitions, rng)
            if len(parts) >= 4 * len(classes)
            else np.ones(len(problem.alphabet))
        )
        sizes = rng.choice(lengths, count // (8 * len(classes)) + 1)
        words = draw_words(table.transitions, table.wanted == wanted, 0, sizes, rng, odds)
        edits = rng.integers(1, 4, len(words)) * (np.arange(len(words)) % 2)
        parts.append(edit_words(words, edits, odds, rng))
    return WordBatch.join(parts)


def errors_on(problem: VerificationProblem, network: Bounded, words: WordBatch) -> Errors:
    wanted = problem.wanted(words)
    wrong = (network.classify(words) != wanted) & (wanted != ANY)
    return Errors(_rate(wrong, wanted), words.take(wrong))


def constant_error(problem: VerificationProblem, words: WordBatch) -> float:
    """That of the best constant answer."""
    wanted = problem.wanted(words)
    return min(_rate(wanted != label, wanted) for label in range(len(problem.model.classes)))


def _rate(wrong: Bools, wanted: Ints) -> float:
    """The mean of the classes' error rates. A class counts as at least a twentieth of the words."""
    groups = [wrong[wanted == label] for label in np.unique(wanted[wanted != ANY])]
    rates = [group.sum() / max(len(group), len(wanted) / 20) for group in groups]
    return float(np.mean(rates or 0))


class RepairLoop:
    def __init__(
        self,
        module: Tunable,
        problem: VerificationProblem,
        meter: Meter,
        seed: int,
        progress: Callable[[TuningRound], None] | None = None,
    ) -> None:
        assert isinstance(problem.model, Bounded)
        self.network, self.problem, self.meter = problem.model, problem, meter
        self.seed, self.progress = seed, progress
        self.rounds: list[TuningRound] = []
        self._rng = np.random.default_rng([seed, 1])
        self._module = module
        self._tuning = Tuning(module, module.network, ignoring_marks(self.network, problem.table))
        self._counterexamples: list[WordBatch] = []
        self._clean = self._steps = 0
        self._best: tuple[float, Bounded, TuningRound] | None = None  # with its score

    @property
    def counterexamples(self) -> WordBatch:
        """Those of the original and of every round."""
        return WordBatch.join(self._counterexamples)

    def run(self, before: Verification) -> tuple[Bounded, TuningRound] | None:
        """The best network and the round that made it, unless the original was as good."""
        self._prepare(self.network, before)
        schedule = _Cooling(
            steps=_STEPS_A_ROUND * _MAX_ROUNDS,
            rate=_RATE,
            check_every=_STEPS_A_ROUND,
            patience=_PATIENCE,
            target=_DONE,
            seconds=max(self.meter.seconds_left, 1e-9),
        )
        try:
            fit(
                self._module,
                self._loss,
                self._score,
                schedule,
                seed=self.seed,
                optimiser=FUSED_ADAM,
            )
        except KeyboardInterrupt:
            self.meter.interrupt()
        except BudgetSpent:
            pass
        if self.meter.interrupted and self._steps > (self.rounds[-1].steps if self.rounds else 0):
            self._score()
        if self._best is None:
            return None
        _, network, best = self._best
        verdict = best.verification.verdict if best.verification else "differs"
        if verdict == "proved" or (verdict, before.verdict) == ("undecided", "differs"):
            return network, best
        # The best of many rounds was lucky with its words, so new ones decide.
        words = WordBatch.join([self._words(), self._words()])
        old, new = (errors_on(self.problem, each, words).rate for each in (self.network, network))
        return (network, best) if new < old else None

    def _loss(self, rng: np.random.Generator, step: int) -> Tensor:
        if self.meter.interrupted:
            raise BudgetSpent
        self._steps = step + 1
        return self._tuning.loss(rng, step)

    def _score(self) -> float:
        network = with_weights_of(self.network, self._module.tuned_network())
        problem, words = self.problem, self._words()
        error, verification = errors_on(problem, network, words).rate, None
        seconds = min(_SECONDS_TO_VERIFY * (1 + self._clean), self.meter.seconds_left)
        if not error and not self.meter.exhausted:
            share = self.meter.part(seconds / max(self.meter.seconds_left, seconds))
            asked = VerificationProblem(network, problem.scope, share)
            verification = decide(
                asked,
                seed=self.seed + len(self.rounds),
                known=self.counterexamples,
                thorough=False,
            )
        self.rounds.append(TuningRound(self._steps, error, verification))
        if self.progress:
            self.progress(self.rounds[-1])
        clean = verification is not None and verification.verdict != "differs"
        self._clean += clean
        score = self._clean if clean else -error + 1e-9 * len(self.rounds)
        if verification and clean and (verification.certificate or self._clean == _CLEAN_ROUNDS):
            score = _DONE
        if self._best is None or score > self._best[0]:
            self._best = score, network, self.rounds[-1]
        if score != _DONE and not self.meter.exhausted:
            self._tuning.rebalance(self._steps, is_right=clean)
            self._prepare(network, verification)
        return score

    def _prepare(self, network: Bounded, verification: Verification | None) -> None:
        if verification:
            self._counterexamples.append(
                WordBatch.encode(network.alphabet, verification.counterexamples)
            )
        words = self._words()
        wrong = errors_on(self.problem, network, words).words
        # Counterexamples are repeated, to weigh against the other words.
        found = self.counterexamples
        copies = min(len(words.symbols) // (2 * len(found.symbols) + 1), 200) + 1
        everything = [
            words,
            wrong,
            *[found] * copies,
            WordBatch.of_rows(np.arange(len(self.problem.alphabet))[:, None]),
        ]
        self._tuning.refill(
            fed_network(network), as_fed(network, WordBatch.join(everything)), self._rng
        )

    def _words(self) -> WordBatch:
        parts = ((1000, SHORT), (200, LONG))
        return WordBatch.join([words_around(self.problem, *part, self._rng) for part in parts])
