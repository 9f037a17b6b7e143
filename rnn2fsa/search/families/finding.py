"""Choosing a few patterns that cover the faults, and measuring them on fresh words.

It is rule learning by covering. Faults that no pattern covers yet are generalised in many ways, and
a sample of answered words says how often each way must repeat its cycle, and how many faults it
then covers. The best are tried on words drawn from them, which then count against the rest.
"""

import heapq
import itertools
from contextlib import suppress

import numpy as np

from rnn2fsa.arrays import Bools, Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.budget import BudgetSpent, Meter
from rnn2fsa.search.comparison import Comparison
from rnn2fsa.search.families.describing import described
from rnn2fsa.search.families.evidence import Evidence, Judged
from rnn2fsa.search.families.family import Family
from rnn2fsa.search.families.languages import PatternLanguages
from rnn2fsa.search.families.patterns import Pattern, generalisations
from rnn2fsa.search.shrinking import shrunk
from rnn2fsa.search.walks import Guide, pumped_words, walked_words

MAX_FAMILIES = 5

_PRECISION = 0.95  # asked for in choosing, so that fresh words show about 0.9 or more
_COST_OF_A_RIGHT_WORD = 3  # against a gain of 1 for a fault
_LEAST_SHARE = 0.02
_SAMPLE_SYMBOLS = 72_000
_SAMPLE_BATCHES = 36
_SAMPLE_LENGTH = 100  # at least
_FEW_FAULTS = 40
_MOST_KNOWN = 32
_RAW_SEEDS = 3
_TRIALS, _LOOKS = 10, 120  # for each family: on new words, and on those of earlier trials
_MISSES_BEFORE_NARROWING = 2
_TRIAL_WORDS, _MEASURED_WORDS = 60, 102
_SYMBOLS_DRAWN = 40_000  # from a pattern at once, at most
_SHARE_TO_SHRINK = 0.08
_SHARES = {"sample": 0.15, "choose": 0.6, "sample again": 0.75}  # of the meter, by each one's end


def find_families(
    comparison: Comparison, known: WordBatch, rng: np.random.Generator
) -> tuple[Family, ...]:
    """Families of faults, the largest first. `known` are faults that were found before."""
    families: list[Family] = []
    schedule = _Schedule(comparison.meter)
    with suppress(BudgetSpent):
        shortest = known.take(np.argsort(known.lengths, kind="stable")[:_MOST_KNOWN])
        seeds = _judged(comparison, shortest)
        seeds = seeds.take(seeds.is_wrong & (seeds.words.lengths > 0))
        if not len(seeds.words):
            return ()
        languages = PatternLanguages(comparison.table, comparison.alphabet)
        sample = _sample(comparison, seeds.words, schedule, "sample", rng)
        covering = _Covering(comparison, languages, Judged.join([seeds, sample]), rng)
        patterns = covering.run(schedule)
        fresh = _sample(comparison, seeds.words, schedule, "sample again", rng)
        faults = fresh.take(fresh.is_wrong)
        for pattern in patterns:
            count = min(_MEASURED_WORDS, comparison.meter.queries_left / (len(patterns) + 1))
            drawn = _drawn(comparison, languages, pattern, int(count), rng)
            families += filter(None, [described(comparison, languages, pattern, drawn, faults)])
    return tuple(sorted(families, key=lambda family: -(family.share or 0)))


class _Schedule:
    def __init__(self, meter: Meter) -> None:
        self._meter, self._used = meter, meter.share_used

    def is_over(self, stage: str) -> bool:
        return self._meter.share_used >= self._used + (1 - self._used) * _SHARES[stage]


def _judged(comparison: Comparison, words: WordBatch) -> Judged:
    words = words.take(comparison.fits(words.lengths))
    return Judged(words, *comparison.judge(words))


def _drawn(
    comparison: Comparison,
    languages: PatternLanguages,
    pattern: Pattern,
    count: int,
    rng: np.random.Generator,
) -> Judged:
    length = sum(map(len, languages.shortest(pattern)))
    count = max(min(count, _SYMBOLS_DRAWN // length), 4)
    return _judged(comparison, languages.draw(pattern, count, rng))


def _sample(
    comparison: Comparison,
    known: WordBatch,
    schedule: _Schedule,
    stage: str,
    rng: np.random.Generator,
) -> Judged:
    """Walks and pumped words, and up to three times as many where they hold few faults."""
    guide, parts, faults = Guide(comparison.table.transitions), list[Judged](), 0
    longest = comparison.capped(max(_SAMPLE_LENGTH, 2 * int(known.lengths.min())))
    ways = [(walked_words, max(longest // 6, 1)), (walked_words, longest), (pumped_words, longest)]
    batches = min(_SAMPLE_BATCHES, 2 * _SAMPLE_SYMBOLS // longest + 1)
    for draw, length in itertools.islice(itertools.cycle(ways), 3 * batches):
        if schedule.is_over(stage) or (len(parts) >= batches and faults >= _FEW_FAULTS):
            break
        count = _SAMPLE_SYMBOLS / _SAMPLE_BATCHES / (length + 1)
        count = min(count, comparison.meter.queries_left / 100)
        parts.append(_judged(comparison, draw(comparison, guide, length, int(count) + 1, rng)))
        faults += int(parts[-1].is_wrong.sum())
    return Judged.join(parts)


class _Covering:
    def __init__(
        self,
        comparison: Comparison,
        languages: PatternLanguages,
        sample: Judged,
        rng: np.random.Generator,
    ) -> None:
        self._comparison, self._languages, self._rng = comparison, languages, rng
        self._sample = Evidence(sample, comparison.table)
        self._trials = Evidence(Judged.join([]), comparison.table)
        self._uncovered = sample.is_wrong & (sample.words.lengths > 0)
        self._unseeded = self._uncovered.copy()
        self._seen: set[Pattern] = set()
        self._queue: list[tuple[tuple[int, ...], int, Pattern, Ints, Ints]] = []
        self._order = itertools.count()

    def run(self, schedule: _Schedule) -> list[Pattern]:
        chosen: list[Pattern] = []
        misses, enough = 0, max(_LEAST_SHARE * self._uncovered.sum(), 1)
        for _ in range(MAX_FAMILIES + 2):
            if len(chosen) == MAX_FAMILIES or self._uncovered.sum() < enough:
                break
            self._add_seeds(schedule)
            if misses >= _MISSES_BEFORE_NARROWING:
                self._queue = sorted(entry for entry in self._queue if _is_narrow(entry[2]))
            best = self._best(enough if chosen else 1, schedule)
            chosen += filter(None, [best])
            misses += best is None
        return chosen

    def _add_seeds(self, schedule: _Schedule) -> None:
        """The shortest fault that is left, shrunk, and some others as they are."""
        words, answers, _ = self._sample.judged
        left = np.flatnonzero(self._uncovered & self._unseeded)
        if not len(left):
            return
        others = self._rng.permutation(left)[:_RAW_SEEDS]
        first = left[words.lengths[left].argmin()]
        self._unseeded[[first, *others]] = False
        small = _judged(
            self._comparison,
            WordBatch.of([shrunk(self._comparison, words[first], self._rng, _SHARE_TO_SHRINK)]),
        )
        seeds = [(small.words[0], small.answers[0], True), (words[first], answers[first], False)]
        seeds += [(words[index], answers[index], False) for index in others]
        for word, answer, is_shrunk in seeds:
            if not len(word):
                continue
            for pattern in generalisations(
                self._comparison, word, int(answer), is_shrunk, self._rng
            ):
                if pattern not in self._seen and not schedule.is_over("choose"):
                    self._seen.add(pattern)
                    self._consider(pattern)

    def _consider(self, pattern: Pattern) -> None:
        """Give it the number of repeats that suits the sample best, and queue it."""
        repeats = self._sample.repeats(pattern)
        matched = np.flatnonzero(repeats >= 0)
        is_fault = self._sample.judged.answers[matched] == pattern.answer
        if not self._uncovered[matched[is_fault]].any():
            return
        faults, others = _from_each_count(repeats[matched], is_fault)
        worth = np.where(_is_precise(faults, others), faults - _COST_OF_A_RIGHT_WORD * others, 0)
        if worth.max() > 0:
            best = len(worth) - 1 - int(worth[::-1].argmax())
            covered = matched[is_fault]
            self._push(pattern._replace(repeats=best), covered, repeats[covered])

    def _push(self, pattern: Pattern, faults: Ints, repeats: Ints) -> None:
        """By the faults that it gains, and then the simplest and most general first."""
        steps = sum(pattern.core, ())
        gain = int(self._uncovered[faults[repeats >= pattern.repeats]].sum())
        rank = (
            -gain,
            len(steps),
            -pattern.tail.longest,
            -sum(map(len, steps)),
            -len(pattern.starts or ()),
        )
        if gain:
            heapq.heappush(self._queue, (rank, next(self._order), pattern, faults, repeats))

    def _best(self, enough: float, schedule: _Schedule) -> Pattern | None:
        trials = looks = 0
        while self._queue and -self._queue[0][0][0] >= enough and not schedule.is_over("choose"):
            rank, _, pattern, faults, repeats = heapq.heappop(self._queue)
            covered = faults[repeats >= pattern.repeats]
            if self._uncovered[covered].sum() < -rank[0]:
                self._push(pattern, faults, repeats)
                continue
            looks += 1
            if (needed := self._repeats_needed(pattern)) > pattern.repeats:
                self._push(pattern._replace(repeats=needed), faults, repeats)
            elif self._languages.is_simple(pattern):
                trials += 1
                if (precision := self._tried(pattern)) < _PRECISION:
                    more = int(pattern.repeats * (1.6 - precision / 2)) + 1
                    self._push(pattern._replace(repeats=more), faults, repeats)
                elif self._languages.regex(pattern):
                    self._uncovered[covered] = False
                    return pattern
            if trials == _TRIALS or looks == _LOOKS:
                break
        return None

    def _repeats_needed(self, pattern: Pattern) -> int:
        """The fewest with which the words of earlier trials do not speak against it."""
        repeats = self._trials.repeats(pattern)
        matched = np.flatnonzero(repeats >= pattern.repeats)
        is_fault = self._trials.judged.answers[matched] == pattern.answer
        faults, others = _from_each_count(repeats[matched], is_fault)
        is_fine = np.append((_is_precise(faults, others) | (others < 2))[pattern.repeats :], True)
        return pattern.repeats + int(is_fine.argmax())

    def _tried(self, pattern: Pattern) -> float:
        drawn = _drawn(self._comparison, self._languages, pattern, _TRIAL_WORDS, self._rng)
        precision = float((drawn.answers == pattern.answer).sum() / max(len(drawn.words), 1))
        if precision < _PRECISION:
            judged = Judged.join([self._trials.judged, drawn])
            self._trials = Evidence(judged, self._comparison.table)
        return precision


def _is_narrow(pattern: Pattern) -> bool:
    """Where broad patterns keep failing, those that stay near a known fault have a chance."""
    return pattern.starts is None and all(len(symbols) == 1 for symbols in pattern.core.cycle)


def _from_each_count(repeats: Ints, is_fault: Bools) -> tuple[Ints, Ints]:
    """How many faults, and how many other words, have at least each number of repeats."""
    size = repeats.max(initial=0) + 1
    faults, others = (np.bincount(repeats[each], minlength=size) for each in (is_fault, ~is_fault))
    return faults[::-1].cumsum()[::-1], others[::-1].cumsum()[::-1]


def _is_precise(faults: Ints, others: Ints) -> Bools:
    return np.asarray(faults >= _PRECISION * (faults + others))
