"""The search for a ladder of probabilistic automata."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata import tables
from rnn2fsa.budget import BudgetSpent, Meter
from rnn2fsa.extraction import shares
from rnn2fsa.extraction.probabilistic.corpus import PrefixCorpus, PrefixSource, Supply
from rnn2fsa.extraction.probabilistic.fitting import Fit, logarithms, smoothed
from rnn2fsa.extraction.probabilistic.tolerance import tightening
from rnn2fsa.extraction.request import Request, Status
from rnn2fsa.extraction.result import Result, Stop
from rnn2fsa.networks.language_models import LanguageModel

MAX_STATES = 2000
MAX_REGRETS = 120_000_000  # states² × symbols

_MOST_FLOATS = 80_000_000  # of the words that feed the search
_HELD_OUT_PREFIXES = 100_000
_PREFIXES_A_STATE, _LEAST_PREFIXES = 400, 20_000  # in one batch
_BATCHES_KEPT = 12
_DRAWING_SHARE = 0.35
_TOLERANT_STATES, _SMALL_STATES = 40, 24
_GROWTH = 0.15
_GROWING_SHARE = 0.45
_STATE_WORTH, _FLOOR = 0.02, 0.01  # shares of the divergence, and of that of one state
_SETTLED = 1e-3  # of the divergence of one state


@dataclass(frozen=True, eq=False)
class FittedStep:
    transitions: Ints
    rows: Floats
    divergence: float  # on the choosing words

    @property
    def size(self) -> int:
        return len(self.rows)


def divergence(transitions: Ints, rows: Floats, corpus: PrefixCorpus) -> float:
    """In nats a symbol."""
    loss = -(Fit(transitions, corpus).totals * logarithms(rows)).sum()
    return max(float(loss) - corpus.entropy, 0) / max(len(corpus), 1)


class ProbabilisticClimb:
    """`steps` grow in size and fall in divergence. They hold what was found, however it ends."""

    def __init__(
        self,
        request: Request,
        supply: Supply,
        rng: np.random.Generator,
        so_far: Callable[[], Result[Any]],
    ) -> None:
        self.request, self.supply, self._rng, self._so_far = request, supply, rng, so_far
        width, max_states = len(supply.alphabet), request.max_states
        self._limit = min(max_states or MAX_STATES, MAX_STATES, math.isqrt(MAX_REGRETS // width))
        self._has_goal, self._room = max_states is not None, _MOST_FLOATS // (width + 2)
        self._can_ask = isinstance(supply.feed, PrefixSource)  # for other words than those in stock
        self.feed = self.choosing = self.figures = supply.feed.drawn(0, Meter())
        self.steps: list[FittedStep] = []
        self._fresh: list[PrefixCorpus] = []
        self._drawing_seconds = 0.0

    def run(self, meter: Meter) -> Stop:
        """Raises `BudgetSpent`, unless the ladder can get no better."""
        self._meter = meter
        earlier = (
            [rung.automaton for rung in self.request.earlier.ladder] if self.request.earlier else []
        )
        most = min(_HELD_OUT_PREFIXES, self._room // 8)
        self.feed = self.supply.feed.drawn(
            min(_LEAST_PREFIXES, self._room), meter.part(shares.FIRST_PREFIXES)
        )
        self.choosing, self.figures = (
            s.drawn(most, meter.part(shares.HELD_OUT_PREFIXES))
            for s in (self.supply.choosing, self.supply.figures)
        )
        for automaton in earlier:
            self._keep(tables.writable(automaton.transitions), automaton.rows.copy())
        if not len(self.feed) or not len(self.choosing):
            raise BudgetSpent
        self._offer(Fit(np.zeros((1, len(self.supply.alphabet)), np.int32), self.feed))
        if not earlier:
            if self._can_ask:
                self._learn_by_tolerance()
            else:  # a state for each last symbol
                width = len(self.supply.alphabet)
                last = np.tile(np.arange(1, width + 1, dtype=np.int32), (width + 1, 1))
                self._offer(Fit(last, self.feed))
            self._find_small_rungs()
        fit = Fit(self._within(self._limit).transitions, self.feed)
        stalled = 0
        while fit.size < self._limit and stalled < 5 and not self._is_settled():
            size, before = fit.size, self.steps[-1]
            is_late = self._has_goal and meter.share_used > _GROWING_SHARE
            count = min(math.ceil(size * (0.6 if is_late else _GROWTH)), self._limit - size)
            fit = self._offer(self._improved(self._refitted(fit).split(count, self._rng), 3))
            stalled = 0 if self.steps[-1] is not before else stalled + 1
        return self._polish(fit)

    def ladder(self, most_states: float) -> list[FittedStep]:
        """With nothing found yet, one state with the mean of the distributions seen, if any."""
        if self.steps:
            return [step for step in self.steps if step.size <= most_states]
        table = np.zeros((1, len(self.supply.alphabet)), np.int32)
        even = np.array([*np.ones(table.size), self.supply.has_end, 0])
        totals = self.feed.rows.sum(axis=0, dtype=np.float64)
        return [FittedStep(table, smoothed(totals, even / even.sum())[None], 0)]

    @staticmethod
    def rule(steps: list[FittedStep]) -> FittedStep:
        """The rung beyond which a state no longer takes a fiftieth off the divergence."""
        floor = _FLOOR * steps[0].divergence + 1e-5
        return min(steps, key=lambda s: math.log(s.divergence + floor) + _STATE_WORTH * s.size)

    def fed(self) -> PrefixCorpus:
        """All the words that feed the search, with the latest first."""
        if not self._fresh:
            return self.feed
        return PrefixCorpus.join([*self._fresh, self.feed]).window(0, self._room)

    def _learn_by_tolerance(self) -> None:
        request, meter = self.request, self._meter.part(shares.TOLERANT_LEARNER)
        model = request.model
        assert isinstance(model, LanguageModel)
        seen, corpus = set(), self.feed.window(0, _LEAST_PREFIXES // 4)
        for table in tightening(
            model, corpus, _TOLERANT_STATES, meter, request.max_length, request.on_round
        ):
            if table.tobytes() not in seen:
                seen.add(table.tobytes())
                self._offer(Fit(table, self.feed))

    def _find_small_rungs(self) -> None:
        """Come down by dropping one state at a time, and go up again by splitting one."""
        fit = self._improved(Fit(self.steps[-1].transitions, self.feed), 3)
        while fit.size > 1:
            count = max(self._offer(fit).size // 8, fit.size - _SMALL_STATES, 1)
            fit = self._improved(fit.pruned(fit.regrets(self._meter), count), 2)
        for size in range(2, min(self._limit, _SMALL_STATES // 2) + 1):
            fit = Fit(self._within(size - 1).transitions, self.feed)
            self._offer(self._improved(fit.split(1, self._rng), 2))

    def _polish(self, fit: Fit) -> Stop:
        """Add states where they help most, and take as many away where they help least."""
        stalled, size = 0, fit.size
        can_stall = size < 30 or not self._can_ask  # else fresh words may yet help
        while stalled < 12 and size > 1 and not self._is_settled():
            before, used = self._within(self._limit), self._meter.share_used
            count = math.ceil(size * self._rng.uniform(0.02, 0.25 * (1.1 - used)))
            scale = 1 + 5 * used**2
            fit = self._improved(self._refitted(fit, scale).split(count, self._rng), 2, scale)
            fit = fit.pruned(fit.regrets(self._meter), fit.size - size)
            fit = self._offer(self._improved(fit, 2, scale))
            stalled = 0 if self._within(self._limit) is not before else stalled + can_stall
        self._refit_all()
        return "state limit" if size >= self._limit and not self._is_settled() else "converged"

    def _refit_all(self) -> None:
        self.feed, self._fresh = self.fed(), []
        self._draw(_BATCHES_KEPT * _LEAST_PREFIXES - len(self.feed))
        for step in self.steps[:_SMALL_STATES]:
            self._offer(Fit(step.transitions, self.feed))

    def _is_settled(self) -> bool:
        return self.steps[-1].divergence <= _SETTLED * self.steps[0].divergence + 1e-9

    def _within(self, size: int) -> FittedStep:
        return [step for step in self.steps if step.size <= size][-1]

    def _improved(self, fit: Fit, rounds: int, scale: float = 1) -> Fit:
        for _ in range(rounds):
            fit = self._refitted(fit, scale)
            fit = fit.redirected(fit.regrets(self._meter), self._rng)
        return fit.tidied()

    def _refitted(self, fit: Fit, scale: float = 1) -> Fit:
        """On another batch, so that no edge is tuned to the same few words for long."""
        count = int(scale * max(_PREFIXES_A_STATE * fit.size, _LEAST_PREFIXES))
        meter, stock = self._meter, len(self.feed) + sum(map(len, self._fresh))
        if not meter.budget.seconds:
            self._draw(count // 16)
        elif stock < min(_BATCHES_KEPT * count, self._room):
            self._draw(count // 2 * (self._drawing_seconds < _DRAWING_SHARE * meter.seconds))
        if 4 * sum(map(len, self._fresh)) > len(self.feed):
            self.feed, self._fresh = self.fed(), []
        first = int(self._rng.integers(max(len(self.feed) - count, 0) + 1))
        return Fit(fit.transitions, self.feed.window(first, count))

    def _draw(self, prefixes: int) -> None:
        began = self._meter.seconds
        self._meter.spend(0)
        self._fresh.append(self.supply.feed.drawn(prefixes, self._meter.part(shares.MORE_PREFIXES)))
        self._drawing_seconds += self._meter.seconds - began

    def _offer(self, fit: Fit) -> Fit:
        """Fit the probabilities on more words. The result stays if no smaller rung matches it."""
        count = 4 * max(_PREFIXES_A_STATE * fit.size, _LEAST_PREFIXES)
        whole = Fit(fit.transitions, self.feed.window(0, count)).tidied()
        self._keep(whole.transitions, whole.rows)
        return fit

    def _keep(self, table: Ints, rows: Floats) -> None:
        new = FittedStep(table, rows, divergence(table, rows, self.choosing))
        if not any(s.size <= new.size and s.divergence <= new.divergence for s in self.steps):
            smaller = [step for step in self.steps if step.size < new.size]
            self.steps = [*smaller, new, *(s for s in self.steps if s.divergence < new.divergence)]
        best = self._within(self._limit)
        self.request.on_status(
            Status(self._meter.share_used, best.size, best.divergence, in_nats=True)
        )
        self.request.on_result(self._so_far)
