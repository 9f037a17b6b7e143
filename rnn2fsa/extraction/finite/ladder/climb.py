"""Three means to closer automata, which take turns: learning, growth and polish."""

import itertools
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from rnn2fsa.arrays import Floats
from rnn2fsa.budget import BudgetSpent, Meter
from rnn2fsa.extraction import shares
from rnn2fsa.extraction.finite.ladder import polish
from rnn2fsa.extraction.finite.ladder.counterexamples import (
    FirstWrong,
    OneTransitionAWord,
    WrongInFeed,
    thorough_tests,
)
from rnn2fsa.extraction.finite.ladder.grower import GROWTH_RATE, Grower
from rnn2fsa.extraction.finite.ladder.growth import Growth
from rnn2fsa.extraction.finite.ladder.ladder import Ladder
from rnn2fsa.extraction.finite.ladder.outputs import voted
from rnn2fsa.extraction.finite.ladder.traffic import Traffic
from rnn2fsa.extraction.finite.learning import LearningLoop
from rnn2fsa.extraction.request import Request
from rnn2fsa.extraction.table import Table
from rnn2fsa.extraction.words.prefixes import Prefixes
from rnn2fsa.extraction.words.sets import Feed
from rnn2fsa.learning.active import ActiveLearner
from rnn2fsa.learning.kearns_vazirani import KearnsVazirani
from rnn2fsa.learning.protocols import Counterexamples, Learner, NoneFound, Outcome, Proved
from rnn2fsa.networks.protocol import ACCEPTOR, Stepper
from rnn2fsa.search.equivalence import InTurn
from rnn2fsa.search.short_words import ShortAnswers

MAX_STATES = 100_000
MAX_TRANSITIONS = 5_000_000

OFFER_RATE = 1.04  # a hypothesis is scored once it has grown so much
_SETTLING_ROUNDS, _SETTLING_ROUNDS_IF_LARGE = 10, 6  # once the size is reached
_MOST_WALKED_STATES = 100
_MOST_POLISHED_FROM_ABOVE = 200  # up to this `max_states`, polish does more than growth
_FEWEST_VOTERS, _VOTERS_A_STATE = 400_000, 300  # in symbols
_SMALL_SIZES = (96, 32, 64, 12, 192, 6, 48, 20, 128, 400)
# The odds of each way to a better small rung. On the user's words, fresh starts gain the most.
_WAYS = ("polish from above", "polish", "learn afresh", "grow afresh")
_ODDS, _ODDS_ON_OWN_WORDS = (0.45, 0.45, 0.05, 0.05), (0.12, 0.12, 0.73, 0.03)
_SECONDS_TO_POLISH = 0.15  # in less it finishes nothing, and a first run would compile it in vain
_QUERIES_A_TURN = 50_000  # polish asks none, so under a limit on queries its turns are counted


@dataclass(frozen=True)
class Settled:
    """A table on which the last equivalence query found nothing."""

    table: Table
    outcome: NoneFound | Proved


@dataclass(frozen=True)
class Climbed:
    ladder: Ladder
    centres: Floats | None = None  # which a later run's growth starts on
    settled: Settled | None = None


def size_limit(symbols: int) -> int:
    return max(min(MAX_STATES, MAX_TRANSITIONS // symbols), 2)


class Climb:
    """Every method yields what is known after each table that it offers to the ladder."""

    def __init__(
        self,
        request: Request,
        start: Climbed,
        feed: Feed,
        short: ShortAnswers,
        loop: LearningLoop,
        rng: np.random.Generator,
    ) -> None:
        self._request, self._model, self._now = request, request.model, start
        self._feed, self._short, self._loop, self._rng = feed, short, loop, rng
        self._grower = Grower(self._model, feed.unanswered, request.lengths, rng)
        self._way_to_rule = loop.counterexamples
        self._traffic = Traffic(feed, self._model.classes == ACCEPTOR, rng)
        self._sizes = itertools.cycle([request.max_states] if request.max_states else _SMALL_SIZES)
        # A larger automaton is worth finding, since polish can shrink it.
        limit = size_limit(len(self._model.alphabet))
        self._limit = min(3 * (request.max_states or limit), limit)

    def run(self, rule: Table, meter: Meter) -> Iterator[Climbed]:
        """Until the meter is spent, or a thorough search finds nothing."""
        for climbed in self._turns(rule, meter):
            yield climbed
            if climbed.settled:
                return

    def _turns(self, rule: Table, meter: Meter) -> Iterator[Climbed]:
        known = self._loop.counterexamples
        self._way_to_rule = known.take(~known.wrong(rule))
        outcome = self._loop.check(rule, self._tests(None), meter.part(shares.THOROUGH_SEARCH))
        yield self._offer(rule, outcome)
        has_errors = self._now.ladder.best().error > 0
        is_stepped = isinstance(self._model, Stepper)
        share = shares.LEARNER_BEFORE_GROWTH if has_errors and is_stepped else shares.LEARNER_ALONE
        yield from self._learn(self._limit, meter.part(share))
        most = self._request.max_states or 0
        is_small = 0 < most <= _MOST_POLISHED_FROM_ABOVE
        self._feed.draw_more(meter.part(shares.FEED_TO_POLISH if is_small else shares.MORE_FEED))
        if self._now.ladder.best().error > 0:
            if most and not is_small:
                yield from self._grow(most, meter.part(shares.GROWTH_TO_MAX_STATES))
            yield from self._grow(self._limit, meter.part(shares.GROWTH), self._now.centres)
            if is_small:
                yield from self._polish(most, True, meter.part(shares.FIRST_COMPACTION))
        yield from self._compact(meter.part(shares.FIRST_COMPACTION))
        yield from self._learn(self._limit, meter.part(shares.LEARNER_BEFORE_GROWTH))
        self._feed.draw_more(meter.part(shares.MORE_FEED))
        yield from self._compact(meter)
        yield from self._learn(self._limit, meter)

    def _offer(self, table: Table, outcome: Outcome | None = None) -> Climbed:
        ladder = self._now.ladder
        self._now = replace(self._now, ladder=ladder.offered(table))
        if isinstance(outcome, NoneFound | Proved):
            table = ladder.tidied(table)
            if table.size <= (self._request.max_states or table.size):
                self._now = replace(self._now, settled=Settled(table, outcome))
        return self._now

    def _tests(self, learner: Learner | None) -> InTurn:
        """The choosing words come last, and so teach only where nothing else can."""
        model, request = self._model, self._request
        return InTurn(
            *self._loop.own_tests,
            FirstWrong("known", model, lambda: self._way_to_rule),
            WrongInFeed(model, self._feed.sample, learner, self._rng),
            self._short,
            FirstWrong("known", model, lambda: self._loop.counterexamples),
            *thorough_tests(model, request.lengths, self._rng),
            FirstWrong("sample", model, lambda: self._now.ladder.choosing),
        )

    def _learn(self, most_states: int, meter: Meter) -> Iterator[Climbed]:
        learner = self._loop.grouped(self._request.learner or KearnsVazirani())
        tests, offered = self._tests(learner), 0
        if self._request.words is not None and isinstance(learner, ActiveLearner):
            learner = OneTransitionAWord(learner, lambda: self._loop.last_finder == "sample")
        for table, outcome in self._loop.paced_rounds(learner, tests, meter):
            if table.size > most_states:
                return
            if self._loop.last_finder != "sample" or not isinstance(outcome, Counterexamples):
                yield self._offer(table, outcome)
            elif table.size >= offered * OFFER_RATE:
                offered = table.size
                yield self._offer(voted(table, self._voters(table)))

    def _grow(
        self, size: int, meter: Meter, centres: Floats | None = None, noise: float = 0
    ) -> Iterator[Climbed]:
        settling = _SETTLING_ROUNDS_IF_LARGE if size > polish.MOST_STATES else _SETTLING_ROUNDS
        with suppress(BudgetSpent):
            growth = self._grower.start(meter, None if centres is None else centres[:size])
            for round_ in range(200):
                count, began, asked = growth.size, meter.seconds, meter.queries
                closer = self._now.ladder.best(_MOST_WALKED_STATES).table
                words = self._traffic.words_for(count, None if self._request.words else closer)
                goal = min(int(count * GROWTH_RATE) + 1, size, growth.most_states)
                table, scores = growth.advance(words, goal, meter, self._rng, noise)
                settling -= growth.size <= count * 1.02 and round_ > 3
                kept = self._now.centres
                is_largest = not noise and (kept is None or growth.size >= len(kept))
                if isinstance(growth, Growth) and is_largest:
                    self._now = replace(self._now, centres=growth.centres)
                # Minimising and scoring a large table costs as much as a round.
                is_last = (
                    not settling
                    or 1.6 * (meter.seconds - began) > meter.seconds_left
                    or GROWTH_RATE * (meter.queries - asked) > meter.queries_left
                )
                if count < 2000 or round_ % 3 == 0 or is_last:
                    yield self._offer(voted(table, self._voters(table), 1 + count / 2000, scores))
                if is_last:
                    return

    def _voters(self, table: Table) -> Prefixes:
        return self._feed.some(_FEWEST_VOTERS + _VOTERS_A_STATE * table.size)

    def _compact(self, meter: Meter) -> Iterator[Climbed]:
        """Look for better small rungs: by polishing the best so far, and from fresh starts."""
        odds = _ODDS if self._request.words is None else _ODDS_ON_OWN_WORDS
        for _ in range(int(min(meter.queries_left / _QUERIES_A_TURN, 1e9)) + 1):
            size, way = next(self._sizes), self._rng.choice(_WAYS, p=odds)
            can_polish = size <= polish.MOST_STATES and self._now.ladder.best(size).error > 0
            if "polish" in way and can_polish and meter.seconds_left > _SECONDS_TO_POLISH:
                yield from self._polish(size, way == "polish from above", meter)
            elif way == "grow afresh" and self._now.ladder.best(size).error > 0:
                goal = min(int(size * self._rng.uniform(1, 1.4)), self._limit)
                yield from self._grow(goal, meter.part(shares.FRESH_START), noise=0.7)
            else:
                yield from self._learn(size * 3 // 2, meter.part(shares.FRESH_START))
            if meter.exhausted:
                return

    def _polish(self, size: int, from_above: bool, meter: Meter) -> Iterator[Climbed]:
        ladder = self._now.ladder
        most = polish.most_states(max(step.table.transitions.shape[1] for step in ladder.steps))
        size = min(size, most)
        start = ladder.best(min(3 * size, most) if from_above else size).table
        with suppress(BudgetSpent):
            for table in polish.swings(start, size, self._feed, ladder.error_of, meter, self._rng):
                yield self._offer(table)
