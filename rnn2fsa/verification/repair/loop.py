"""Tune a network and verify it in turn, until it is proved or gets no nearer to a proof."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor

from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.budget import BudgetSpent, Meter
from rnn2fsa.networks.padded import with_weights_of
from rnn2fsa.networks.training.trainer import Schedule, fit
from rnn2fsa.verification import shares
from rnn2fsa.verification.checker.bounds import Bounded
from rnn2fsa.verification.decide import Verification, decide
from rnn2fsa.verification.problem import VerificationProblem
from rnn2fsa.verification.prover.prove import Prover
from rnn2fsa.verification.repair.measuring import LONG, SHORT, affordable_words, errors_on
from rnn2fsa.verification.repair.padding import ignoring_marks
from rnn2fsa.verification.repair.tunable import Tunable
from rnn2fsa.verification.repair.tuning import Tuning

_RATE = 2e-2
_BOLD_STEPS = 300
_ADAM = partial(torch.optim.Adam, betas=(0.9, 0.99), fused=True)
_STEPS_A_ROUND = 250
_ROUNDS_WORDS = {SHORT: 1000, LONG: 200}
_MAX_ROUNDS = 40
_PATIENCE = 8  # rounds that are no better than the best
_PROVED = 2.0  # the score that ends training


@dataclass(frozen=True)
class TuningRound:
    steps: int
    error: float  # on the words that steer the repair
    verification: Verification | None  # none while those words show errors


class _Cooling(Schedule):
    """Bold steps rearrange the hidden states. The boxes then close with small ones."""

    def rate_at(self, step: int) -> float:
        return self.rate * _BOLD_STEPS / max(step, _BOLD_STEPS)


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
        self._tuning = Tuning(module, ignoring_marks(self.network, problem.table))
        self._counterexamples: list[WordBatch] = []
        self._steps, self._round_began = 0, meter.seconds
        self._best: tuple[float, Bounded, TuningRound] | None = None  # with its score

    @property
    def counterexamples(self) -> WordBatch:
        """Those of the original and of every round."""
        return WordBatch.join(self._counterexamples)

    def run(self, before: Verification) -> tuple[Bounded, TuningRound] | None:
        """The best network and the round that made it, unless the original was as good."""
        self._remember(before)
        schedule = _Cooling(
            steps=_STEPS_A_ROUND * _MAX_ROUNDS,
            rate=_RATE,
            check_every=_STEPS_A_ROUND,
            patience=_PATIENCE,
            target=_PROVED,
            seconds=max(self.meter.seconds_left, 1e-9),
        )
        try:
            fit(self._tuning, self._loss, self._score, schedule, seed=self.seed, optimiser=_ADAM)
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
        """Under 0 while there are faults. Without any, it rises as the boxes close."""
        trained = self.meter.seconds - self._round_began
        network = with_weights_of(self.network, self._module.tuned_network())
        error, verification = errors_on(self.problem, network, self._words()).rate, None
        if not error and not self.meter.exhausted:
            verification = self._verified(network, trained)
            self._remember(verification)
        self.rounds.append(TuningRound(self._steps, error, verification))
        if self.progress:
            self.progress(self.rounds[-1])
        nearness = 1 / (1 + self._tuning.misfit)
        if verification is None or verification.verdict == "differs":
            score = -error - 1e-6 * (1 - nearness)
        else:
            score = _PROVED if verification.certificate else nearness
        if self._best is None or score > self._best[0]:
            self._best = score, network, self.rounds[-1]
        self._round_began = self.meter.seconds
        return score

    def _verified(self, network: Bounded, trained: float) -> Verification:
        """The proof that the tuning aims at goes first, since it soon fails if it is not there."""
        assert self.problem.claim
        seconds = max(shares.ROUNDS_VERDICT * trained, shares.SECONDS_FOR_A_ROUNDS_VERDICT)
        prover = Prover(network, self.problem.claim, self.meter, splits=False)
        prover.finish()
        share = self.meter.part(seconds / max(self.meter.seconds_left, seconds))
        return decide(
            VerificationProblem(network, self.problem.scope, share),
            seed=self.seed + len(self.rounds),
            known=self.counterexamples,
            checked=prover.certificate,
            thorough=False,
        )

    def _remember(self, verification: Verification) -> None:
        words = WordBatch.encode(self.network.alphabet, verification.counterexamples)
        self._counterexamples.append(words)

    def _words(self) -> WordBatch:
        seconds = shares.ROUNDS_WORDS * (self.meter.budget.seconds or np.inf)
        return WordBatch.join(affordable_words(self.problem, _ROUNDS_WORDS, seconds, self._rng))
