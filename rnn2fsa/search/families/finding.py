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
from rnn2fsa.automata.sampling import edit_words
from rnn2fsa.budget import BudgetSpent, Meter
from rnn2fsa.search.comparison import Comparison
from rnn2fsa.search.families.answered_words import AnsweredWords, Judged
from rnn2fsa.search.families.describing import described
from rnn2fsa.search.families.family import Family
from rnn2fsa.search.families.languages import PatternLanguages
from rnn2fsa.search.families.patterns import Pattern, generalisations
from rnn2fsa.search.shrinking import shrunk
from rnn2fsa.search.walks import Guide, pumped_words, walked_words

MAX_FAMILIES = 5

_PRECISION = 0.95  # asked for in choosing, so that fresh words show about 0.9 or more
_ROUGH_PRECISION = 0.6  # for a transition, which no more repeats can make precise
_COST_OF_A_RIGHT_WORD = 3  # against a gain of 1 for a fault
_LEAST_SHARE = 0.02
_SAMPLE_SYMBOLS = 72_000
_SAMPLE_BATCHES = 36
_SAMPLE_LENGTH = 100  # at least
_FEW_FAULTS = 40
_MOST_KNOWN = 32
_MOST_NEIGHBOURS, _WEIGHT_OF_A_FAULT = 800, 200  # a sampled one, against 1 for a neighbour
_RAW_SEEDS = 3
_TRIALS, _LOOKS = 10, 120  # for each family: on new words, and on those of earlier trials
_BISECTIONS, _PRECISION_TO_TIGHTEN = 4, 0.98
_MISSES_BEFORE_NARROWING = 2
_TRIAL_WORDS, _MEASURED_WORDS = 60, 102
_SYMBOLS_DRAWN = 40_000  # from a pattern at once, at most
_SHARE_TO_SHRINK = 0.08
_SHARES = {"sample": 0.2, "choose": 0.5, "generalise": 0.15, "measure": 0.5}  # of what is left


def find_families(
    comparison: Comparison, known: WordBatch, rng: np.random.Generator
) -> tuple[Family, ...]:
    """Families of faults, the largest first. `known` are faults that were found before."""
    families: list[Family] = []
    with suppress(BudgetSpent):
        shortest = known.take(np.argsort(known.lengths, kind="stable")[:_MOST_KNOWN])
        seeds = _judged(comparison, shortest)
        seeds = seeds.take(seeds.is_wrong & (seeds.words.lengths > 0))
        if not len(seeds.words):
            return ()
        languages = PatternLanguages(comparison.table, comparison.alphabet)
        sample = _sample(comparison, seeds.words, _Stage(comparison.meter, "sample"), rng)
        sample = Judged.join([seeds, sample])
        covering = _Covering(
            comparison, languages, sample, _neighbours(comparison, sample, rng), rng
        )
        patterns = covering.run(_Stage(comparison.meter, "choose"))
        fresh = _sample(comparison, seeds.words, _Stage(comparison.meter, "measure"), rng)
        faults = fresh.take(fresh.is_wrong)
        for pattern in patterns:
            count = min(_MEASURED_WORDS, comparison.meter.queries_left / (len(patterns) + 1))
            drawn = _drawn(comparison, languages, pattern, int(count), rng)
            families += filter(None, [described(comparison, languages, pattern, drawn, faults)])
    return tuple(sorted(families, key=lambda family: -(family.share or 0)))


class _Stage:
    """It is over when its share of what the meter had left is spent."""

    def __init__(self, meter: Meter, name: str) -> None:
        self._meter, self._end = meter, _SHARES[name] + (1 - _SHARES[name]) * meter.share_used

    @property
    def is_over(self) -> bool:
        return self._meter.share_used >= self._end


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
    stage: _Stage,
    rng: np.random.Generator,
) -> Judged:
    """Walks and pumped words, and up to three times as many where they hold few faults."""
    guide, parts, faults = Guide(comparison.table.transitions), list[Judged](), 0
    longest = comparison.capped(max(_SAMPLE_LENGTH, 2 * int(known.lengths.min())))
    ways = [(walked_words, max(longest // 6, 1)), (walked_words, longest), (pumped_words, longest)]
    batches = min(_SAMPLE_BATCHES, 2 * _SAMPLE_SYMBOLS // longest + 1)
    for draw, length in itertools.islice(itertools.cycle(ways), 3 * batches):
        if stage.is_over or (len(parts) >= batches and faults >= _FEW_FAULTS):
            break
        count = _SAMPLE_SYMBOLS / _SAMPLE_BATCHES / (length + 1)
        count = min(count, comparison.meter.queries_left / 100)
        parts.append(_judged(comparison, draw(comparison, guide, length, int(count) + 1, rng)))
        faults += int(parts[-1].is_wrong.sum())
    return Judged.join(parts)


def _neighbours(comparison: Comparison, sample: Judged, rng: np.random.Generator) -> Judged:
    """Where faults are rare, edited copies of them show which of their symbols matter."""
    faults = sample.words.take(sample.is_wrong)
    count = min(
        _SAMPLE_SYMBOLS / 4 / (faults.lengths.mean() + 1), comparison.meter.queries_left / 20
    )
    count = 0 if len(faults) >= _FEW_FAULTS else int(min(count, _MOST_NEIGHBOURS))
    copies, odds = (
        faults.take(rng.integers(len(faults), size=count)),
        np.ones(len(comparison.alphabet)),
    )
    return _judged(comparison, edit_words(copies, rng.integers(1, 3, count), odds, rng))


class _Covering:
    def __init__(
        self,
        comparison: Comparison,
        languages: PatternLanguages,
        sample: Judged,
        neighbours: Judged,
        rng: np.random.Generator,
    ) -> None:
        self._comparison, self._languages, self._rng = comparison, languages, rng
        weights = np.repeat([_WEIGHT_OF_A_FAULT, 1], [len(sample.words), len(neighbours.words)])
        sample = Judged.join([sample, neighbours])
        self._sample = AnsweredWords(sample, comparison.table)
        self._trials = AnsweredWords(Judged.join([]), comparison.table)
        self._uncovered = weights * (sample.is_wrong & (sample.words.lengths > 0))
        self._unseeded = self._uncovered == _WEIGHT_OF_A_FAULT
        self._seen: set[Pattern] = set()
        self._queue: list[tuple[tuple[int, ...], int, Pattern, Ints, Ints]] = []
        self._order = itertools.count()

    def run(self, stage: _Stage) -> list[Pattern]:
        chosen: list[Pattern] = []
        misses, enough = 0, max(_LEAST_SHARE * self._uncovered.sum(), _WEIGHT_OF_A_FAULT)
        for _ in range(MAX_FAMILIES + 2):
            if len(chosen) == MAX_FAMILIES or self._uncovered.sum() < enough or stage.is_over:
                break
            self._add_seeds()
            if misses >= _MISSES_BEFORE_NARROWING:
                self._queue = sorted(entry for entry in self._queue if _is_narrow(entry[2]))
            best = self._best(enough if chosen else 1, stage)
            chosen += filter(None, [best])
            misses += best is None
        return chosen

    def _add_seeds(self) -> None:
        """The shortest fault that is left, shrunk, and some others as they are."""
        words, answers, _ = self._sample.judged
        generating = _Stage(self._comparison.meter, "generalise")
        left = np.flatnonzero(self._uncovered * self._unseeded)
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
                if pattern not in self._seen and not (self._queue and generating.is_over):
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

    def _best(self, enough: float, stage: _Stage) -> Pattern | None:
        trials = looks = 0
        rough: list[tuple[float, Pattern, Ints]] = []  # with their worth, and the faults covered
        while self._queue and -self._queue[0][0][0] >= enough and not stage.is_over:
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
                    is_rough = precision >= _ROUGH_PRECISION and not pattern.core.cycle
                    rough += [(-rank[0] * precision, pattern, covered)] * is_rough
                elif rough and pattern.starts in (None, (0,)) and not pattern.core.cycle:
                    break
                elif self._languages.regex(pattern):
                    pattern = self._tightened(pattern, stage)
                    return self._taken(pattern, faults[repeats >= pattern.repeats])
            if trials == _TRIALS or looks == _LOOKS:
                break
        # A broad pattern that is mostly right says more than nothing, or than one word.
        for _, pattern, covered in sorted(rough, key=lambda each: -each[0]):
            if self._languages.regex(pattern):
                return self._taken(pattern, covered)
        return None

    def _taken(self, pattern: Pattern, covered: Ints) -> Pattern:
        self._uncovered[covered] = 0
        return self._languages.plainest(pattern)

    def _tightened(self, pattern: Pattern, stage: _Stage) -> Pattern:
        """Bisect for fewer repeats, since the sample may have had no fault near the threshold."""
        too_few = self._repeats_needed(pattern._replace(repeats=pattern.repeats * 2 // 3 + 1)) - 1
        for _ in range(_BISECTIONS):
            if pattern.repeats - too_few < 2 or stage.is_over:
                break
            middle = pattern._replace(repeats=(too_few + pattern.repeats + 1) // 2)
            head, rest = self._languages.shortest(middle)
            answers = _judged(self._comparison, WordBatch.of([head + rest])).answers
            if pattern.answer in answers and self._tried(middle) >= _PRECISION_TO_TIGHTEN:
                pattern = middle
            else:
                too_few = middle.repeats
        return pattern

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
            self._trials = AnsweredWords(judged, self._comparison.table)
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
