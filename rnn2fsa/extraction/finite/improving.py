"""The rungs above the rule, by three means that take turns: learning, growth and polish."""

import itertools
import math
from contextlib import suppress

import numpy as np

from rnn2fsa.arrays import Floats
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.budget import BudgetSpent, Meter
from rnn2fsa.errors import TeacherError
from rnn2fsa.extraction.finite.climb import tidied
from rnn2fsa.extraction.finite.geometry import Geometry
from rnn2fsa.extraction.finite.growth import Growth
from rnn2fsa.extraction.finite.job import Job
from rnn2fsa.extraction.finite.outputs import rebalanced, voted
from rnn2fsa.extraction.finite.polish import MOST_CELLS, MOST_STATES, Polisher
from rnn2fsa.extraction.finite.pupil import Pupil
from rnn2fsa.extraction.finite.symbol_clusters import SymbolClusters
from rnn2fsa.extraction.table import Table
from rnn2fsa.extraction.words.samples import Sample
from rnn2fsa.networks.protocol import ACCEPTOR, Stepper
from rnn2fsa.search.walks import Guide

_GROWTH_RATE = 1.25
_SETTLING_ROUNDS = (10, 3)  # once a small or a large size is reached
_TRAFFIC_SYMBOLS = (200_000, 60, 6_000_000)  # least, for each state, most
_MOST_WALKED_STATES = 100
_POLISH_SYMBOLS = 1_500_000
_SMALL_SIZES = (96, 32, 64, 12, 192, 6, 48, 20, 128, 400)
_RULE_SIZES = (24, 16, 12, 8)
# The odds of each way to a better small rung. On the user's words, fresh starts gain the most.
_WAYS = ("polish from above", "polish", "learn afresh", "grow afresh")
_ODDS, _ODDS_ON_OWN_WORDS = (0.4, 0.4, 0.1, 0.1), (0.12, 0.12, 0.73, 0.03)
_QUERIES_A_TURN = 50_000  # polish asks none, so under a limit on queries its turns are counted


class Improver:
    def __init__(self, job: Job, pupil: Pupil, lessons_to_rule: int) -> None:
        self._job, self._pupil, self._lessons_to_rule = job, pupil, lessons_to_rule
        self._space: tuple[Geometry, SymbolClusters] | None = None
        self._traffic = WordBatch.of([])
        self._sizes = itertools.cycle([job.max_states] if job.max_states else _SMALL_SIZES)
        # A larger automaton is worth finding, since polish can shrink it.
        self._limit = min(3 * (job.max_states or job.size_limit), job.size_limit)

    def run(self) -> None:
        """Work until the meter is spent, or a thorough search finds nothing."""
        job, meter = self._job, self._job.meter
        can_grow = isinstance(job.model, Stepper)
        for share_to_compact in (0.7, 1):
            is_growth_needed = can_grow and job.ladder.best().error > 0
            self._learn(self._pupil, self._limit, meter.part(0.1 if is_growth_needed else 0.6))
            if job.settled:
                return
            job.feed_more(0.12)
            if can_grow and job.ladder.best().error > 0 and not self._space:
                with suppress(BudgetSpent):
                    if job.max_states:
                        self._grow(job.max_states, meter.part(0.5), None)
                    self._grow(self._limit, meter.part(0.85), job.centres)
            self._compact(meter.part(share_to_compact))
        if not job.settled:
            self._learn(self._pupil, self._limit, meter)

    def find_small_rungs(self, meter: Meter) -> None:
        """A quick look, for a rule that short words could not give."""
        with suppress(BudgetSpent):
            if isinstance(self._job.model, Stepper):
                self._grow(3 * _RULE_SIZES[0], meter.part(0.5), None, noise=0.1)
        with suppress(BudgetSpent):
            for size in _RULE_SIZES:
                self._polish(size, meter, from_above=True, swings=1)

    def _learn(self, pupil: Pupil, most_states: int, meter: Meter) -> None:
        """Refine by wrong words of the feed, and when there are none, by a thorough search."""
        job, offered = self._job, 0
        try:
            while (table := pupil.table(meter)).size <= most_states:
                lesson = pupil.lesson_from(job.feed, table, meter, job.rng)
                if table.size >= offered * 1.04 or not len(lesson):
                    job.offer(voted(table, self._some_feed()) if len(lesson) else table)
                    offered = table.size
                fully = not len(lesson) or job.own_words is None
                if not len(lesson) and not len(lesson := self._search(table, meter)):
                    return
                pupil.teach(lesson, meter, fully)
        except BudgetSpent:
            pass
        except TeacherError as error:  # a black box may round otherwise in another batch
            job.warnings = job.warnings or {str(error)}

    def _search(self, table: Table, meter: Meter) -> WordBatch:
        job, asked = self._job, meter.queries
        if len(words := job.short.faults(table, job.shortest)):
            return words
        if len(words := job.hunter.found.words.take(job.hunter.found.wrong(table))):
            return words.take(slice(1))
        if len(words := job.hunter.hunt(table, meter, thorough=True)):
            shortest = words.take(np.argmin(words.lengths, keepdims=True))
            return job.hunter.shrunk(table, shortest, meter.part(0.2))
        if job.ladder.scored(table).error == 0 and table.size <= (job.max_states or table.size):
            job.settled = tidied(job, table)
            job.words_tested = meter.queries - asked + len(job.short) + len(job.feed)
        return words

    def _grow(self, size: int, meter: Meter, centres: Floats | None, noise: float = 0) -> None:
        job, network = self._job, self._job.model
        assert isinstance(network, Stepper)
        if self._space is None:
            self._space = self._survey(network, meter)
        start = network.initial_states(1) if centres is None else centres[:size]
        growth, settling = (
            Growth(network, *self._space, start),
            _SETTLING_ROUNDS[size > MOST_STATES],
        )
        for round_ in range(200):
            count, began, asked = len(growth.centres), meter.seconds, meter.queries
            goal = min(int(count * _GROWTH_RATE) + 1, size, growth.most_states)
            table, scores = growth.advance(self._traffic_for(count), goal, meter, job.rng, noise)
            settling -= len(growth.centres) <= count * 1.02 and round_ > 3
            if not noise and len(growth.centres) >= len(() if job.centres is None else job.centres):
                job.centres = growth.centres
            # Minimising and scoring a large table costs as much as a round.
            is_last = (
                not settling
                or 1.6 * (meter.seconds - began) > meter.seconds_left
                or _GROWTH_RATE * (meter.queries - asked) > meter.queries_left
            )
            if count < 2000 or round_ % 3 == 0 or is_last:
                feed = self._some_feed()
                job.offer(voted(rebalanced(table, scores, feed), feed, prior=1 + count / 2000))
            if is_last:
                return

    def _survey(self, network: Stepper, meter: Meter) -> tuple[Geometry, SymbolClusters]:
        job = self._job
        words = job.fresh_words(2000)
        if not len(words.symbols):
            raise BudgetSpent
        # The fit asks about 80 queries and takes 420 steps for each state that it samples.
        affordable = min(0.15 * meter.seconds_left * job.pace / 420, meter.queries_left / 400)
        count = int(np.clip(affordable, 50, 2000))
        geometry = Geometry.fitted(network, words, count, meter, job.rng)
        odds = np.bincount(words.symbols, minlength=len(network.alphabet)) + 0.1
        return geometry, SymbolClusters(network, geometry, odds, meter)

    def _traffic_for(self, states: int) -> WordBatch:
        least, each, most = _TRAFFIC_SYMBOLS
        wanted = int(np.clip(each * states, least, most))
        while len(self._traffic.symbols) < wanted:
            self._traffic = WordBatch.join([self._traffic, self._new_traffic(500 + states // 20)])
        return self._traffic.take(next(self._traffic.chunks(wanted)))

    def _new_traffic(self, count: int) -> WordBatch:
        """Words like the feed's, and words of the network's own language as far as it is known."""
        job = self._job
        words = job.fresh_words(count)
        if len(job.feed):  # words of a rare class count for more
            odds = job.feed.weights / job.feed.weights.sum()
            rare = job.feed.words.take(job.rng.choice(len(odds), count // 8, p=odds))
            words = WordBatch.join([words, rare])
        if job.own_words is not None:
            return words.take(job.rng.permutation(len(words)))
        closer = job.ladder.best(_MOST_WALKED_STATES).table
        guide, lengths = Guide(closer.transitions[:, closer.groups]), words.lengths[: count // 3]
        ends = np.flatnonzero(closer.labels == 1) if job.model.classes == ACCEPTOR else None
        wider = [guide.walks(ends, lengths, job.rng), guide.walks(None, lengths[::2], job.rng)]
        words = WordBatch.join([words, *wider])
        return words.take(job.rng.permutation(len(words)))

    def _compact(self, meter: Meter) -> None:
        """Look for better small rungs: by polishing the best so far, and from fresh starts."""
        job = self._job
        odds = _ODDS if job.own_words is None else _ODDS_ON_OWN_WORDS
        for _ in range(int(min(meter.queries_left / _QUERIES_A_TURN, 1e9)) + 1):
            size, way = next(self._sizes), job.rng.choice(_WAYS, p=odds)
            with suppress(BudgetSpent):
                if "polish" in way and size <= MOST_STATES and job.ladder.best(size).error > 0:
                    self._polish(size, meter, from_above=way == "polish from above")
                elif way != "grow afresh" or not self._space:
                    fresh = self._pupil.with_lessons(self._lessons_to_rule)
                    self._learn(fresh, size * 3 // 2, meter.part(0.3))
                else:
                    goal = min(int(size * job.rng.uniform(1, 1.4)), self._limit)
                    self._grow(goal, meter.part(0.3), None, noise=0.7)
            if meter.exhausted or job.settled:
                return

    def _polish(self, size: int, meter: Meter, from_above: bool, swings: int = 8) -> None:
        """Swing above the size and back, for as long as that finds better tables."""
        job = self._job
        columns = max(step.table.transitions.shape[1] for step in job.ladder.steps)
        size = min(size, most := min(MOST_STATES, math.isqrt(MOST_CELLS // columns)))
        start = job.ladder.best(min(3 * size, most) if from_above else size)
        polisher, record, idle = Polisher(start.table, self._some_feed(size), job.rng), np.inf, 0
        for _ in range(swings):
            while polisher.table.size > size:
                polisher.resize(max(size, polisher.table.size * 6 // 7), meter)
                polisher.sweep(meter)
                if polisher.table.size > size:
                    job.offer(polisher.table)
            error = job.offer(polisher.table).error
            record, idle = min(record, error), 0 if error < 0.99 * record else idle + 1
            if idle == 2 or swings == 1:
                return
            polisher = Polisher(polisher.table, self._some_feed(size), job.rng)
            polisher.resize(min(size, polisher.table.size) * 7 // 6 + 2, meter)
            polisher.sweep(meter)

    def _some_feed(self, states: int = 0) -> Sample:
        feed = self._job.feed
        count = max(_POLISH_SYMBOLS, 5000 * states) * len(feed) // max(len(feed.words.symbols), 1)
        first = int(self._job.rng.integers(max(len(feed) - count, 0) + 1))
        return feed.take(slice(first, first + count))
