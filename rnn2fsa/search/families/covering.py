"""Choosing a few patterns that cover the faults.

It is rule learning by covering. Faults that no pattern covers yet are generalised in many ways, and
a sample of answered words says how often each way must repeat its cycle, and how many faults it
then covers. The best are tried on words drawn from them, which then count against the rest.
"""

import heapq
import itertools

import numpy as np

from rnn2fsa.arrays import Bools, Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.search.comparison import Comparison
from rnn2fsa.search.families.answered_words import AnsweredWords, Judged
from rnn2fsa.search.families.broad import LEAST_PRECISION, BroadPatterns, Choice
from rnn2fsa.search.families.languages import PatternLanguages
from rnn2fsa.search.families.patterns import Pattern, generalisations, has_cycle
from rnn2fsa.search.families.samples import FEW_FAULTS, Stage, drawn_words, judged
from rnn2fsa.search.families.widening import widened
from rnn2fsa.search.shrinking import shrunk

MAX_FAMILIES = 5
_PRECISION = 0.95  # asked for in choosing, so that fresh words show about 0.9 or more
_ROUGH_PRECISION = 0.6  # for a transition, which no more repeats can make precise
_WIDER_PRECISION = 0.8  # for a transition, in place of a narrower pattern that is more precise
_COST_OF_A_RIGHT_WORD = 3  # against a gain of 1 for a fault
_RARE = 0.025  # the share of faults in the sample
_LEAST_SHARE = 0.02
_WEIGHT_OF_A_FAULT = 200  # a sampled one, against 1 for a neighbour
_RAW_SEEDS, _SHORT_SEEDS = 3, 2
_NEARLY_SHRUNK = 16  # symbols
_TRIALS, _LOOKS = 10, 120  # for each family: on new words, and on those of earlier trials
_BISECTIONS = 4
_MISSES_BEFORE_NARROWING = 2
_TRIAL_WORDS = 60
_SHARE_TO_SHRINK = 0.08


class Covering:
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
        self._weights, self._covered = self._uncovered.copy(), dict[Pattern, Ints]()
        self._unseeded = self._uncovered == _WEIGHT_OF_A_FAULT
        self._is_sampled = weights == _WEIGHT_OF_A_FAULT
        is_wrong = sample.is_wrong[self._is_sampled]
        self._are_rare = bool(is_wrong.mean() < _RARE)
        self._are_few = self._are_rare or int(is_wrong.sum()) < FEW_FAULTS
        self._broad = BroadPatterns(comparison, languages, rng)
        self._seen: set[Pattern] = set()
        self._queue: list[tuple[tuple[int, ...], int, Pattern, Ints, Ints]] = []
        self._order = itertools.count()

    def run(self, stage: Stage) -> list[Pattern]:
        chosen: list[Pattern] = []
        misses, enough = 0, max(_LEAST_SHARE * self._uncovered.sum(), _WEIGHT_OF_A_FAULT)
        for _ in range(MAX_FAMILIES + 2):
            if len(chosen) == MAX_FAMILIES or self._uncovered.sum() < enough or stage.is_over:
                break
            self._add_seeds()
            if misses >= _MISSES_BEFORE_NARROWING and not chosen:
                self._queue = sorted(entry for entry in self._queue if _is_narrow(entry[2]))
            best = self._next(enough if chosen else 1, stage)
            if best and not any(_is_same_shape(best, each) for each in chosen):
                chosen.append(best)
            misses += best is None
        return self._without_redundant(chosen, enough) or self._last_resort()

    def _last_resort(self) -> list[Pattern]:
        """A pattern with no open end, which needs no regex for a part of the automaton."""
        self._queue = sorted(
            entry for entry in self._queue if entry[2].starts is None and not entry[2].tail.longest
        )
        best = self._best(1, Stage(self._comparison.meter, "choose"))
        return [self._taken(best)] if best else []

    def _next(self, enough: float, stage: Stage) -> Pattern | None:
        """The best precise pattern, unless a broad one is worth more."""
        precise = self._best(enough, stage)
        if precise and self._are_few:
            wider = self._widened(*precise)
            precise = Choice(wider, np.union1d(precise.covered, self._faults_in(wider)))
        is_uncovered = self._is_sampled & (self._uncovered > 0)
        to_beat = is_uncovered[precise.covered].sum() if precise else 0
        if (broad := self._broad.best(is_uncovered, to_beat, stage)) and precise:
            pattern, covered = precise
            self._push(pattern, covered, np.full(len(covered), pattern.repeats))
        return self._taken(best) if (best := broad or precise) else None

    def _without_redundant(self, chosen: list[Pattern], enough: float) -> list[Pattern]:
        """Later patterns may have come to cover nearly all that an earlier one does."""
        for pattern in chosen[:-1]:
            others = np.concatenate([self._covered[each] for each in chosen if each != pattern])
            if self._weights[np.setdiff1d(self._covered[pattern], others)].sum() < enough:
                chosen.remove(pattern)
        return chosen

    def _add_seeds(self) -> None:
        """The shortest fault that is left, shrunk, and some repetitive ones as they are."""
        words, answers, _ = self._sample.judged
        generating = Stage(self._comparison.meter, "generalise")
        left = np.flatnonzero(self._uncovered * self._unseeded)
        if not len(left):
            return
        others = self._rng.permutation(left)[: 4 * _RAW_SEEDS].tolist()
        others = sorted(others, key=lambda index: -_repetitiveness(words[index]))[:_RAW_SEEDS]
        first = left[words.lengths[left].argmin()]
        # A word with no cycle gives patterns only as a shrunk one, which a short one nearly is.
        is_short = words.lengths[left] <= _NEARLY_SHRUNK
        short = self._rng.permutation(left[is_short & self._are_rare])[:_SHORT_SEEDS].tolist()
        others = [index for index in others if has_cycle(self._comparison, words[index])]
        self._unseeded[[first, *others, *short]] = False
        small = judged(
            self._comparison,
            WordBatch.of([shrunk(self._comparison, words[first], self._rng, _SHARE_TO_SHRINK)]),
        )
        seeds = [(small.words[0], small.answers[0], True), (words[first], answers[first], False)]
        seeds += [(words[index], answers[index], False) for index in others]
        seeds += [(words[index], answers[index], True) for index in short]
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
        if not self._uncovered[covered := matched[is_fault]].any():
            return
        faults, others = _from_each_count(repeats[matched], is_fault)
        worth = np.where(_is_precise(faults, others), faults - _COST_OF_A_RIGHT_WORD * others, 0)
        if worth.max() > 0:
            best = len(worth) - 1 - int(worth[::-1].argmax())
            self._push(pattern._replace(repeats=best), covered, repeats[covered])
        if self._are_rare:
            precisions = faults / np.maximum(faults + others, 1)
            best = len(faults) - 1 - int((faults * precisions)[::-1].argmax())
            choice = Choice(pattern._replace(repeats=best), covered[repeats[covered] >= best])
            self._broad.add(choice, float(precisions[best]))
            self._consider_fewer_starts(pattern)

    def _consider_fewer_starts(self, pattern: Pattern) -> None:
        """A network takes the same wrong turn from some states, and not from others."""
        if len(pattern.states) > 2 and not pattern.core.cycle:
            is_kept = self._sample.precision_by_start(pattern) >= LEAST_PRECISION
            fewer = pattern._replace(starts=tuple(np.flatnonzero(is_kept).tolist()))
            if is_kept.any() and fewer not in self._seen:
                self._seen.add(fewer)
                self._consider(fewer)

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

    def _best(self, enough: float, stage: Stage) -> Choice | None:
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
                if (precision := self._confirmed_precision(pattern)) < _PRECISION:
                    more = int(pattern.repeats * (1.6 - precision / 2)) + 1
                    self._push(pattern._replace(repeats=more), faults, repeats)
                    is_rough = (
                        self._are_few and precision >= _ROUGH_PRECISION and not pattern.core.cycle
                    )
                    rough += [(-rank[0] * precision, pattern, covered)] * is_rough
                elif rough and pattern.starts in (None, (0,)) and not pattern.core.cycle:
                    break
                elif self._languages.regex(pattern):
                    pattern = self._tightened(pattern, stage)
                    return Choice(pattern, faults[repeats >= pattern.repeats])
            if trials == _TRIALS or looks == _LOOKS:
                break
        # A pattern that is mostly right says more than nothing, or than one word.
        for _, pattern, covered in sorted(rough, key=lambda each: -each[0]):
            if self._languages.regex(pattern):
                return Choice(pattern, covered)
        return None

    def _taken(self, choice: Choice) -> Pattern:
        self._uncovered[choice.covered] = 0
        self._covered[pattern := self._languages.plainest(choice.pattern)] = choice.covered
        return pattern

    def _widened(self, pattern: Pattern, covered: Ints) -> Pattern:
        """More repeats may cost it the fault that it came from, but no other sampled one."""
        stage = Stage(self._comparison.meter, "widen")
        is_sampled = self._is_sampled

        def holds(wider: Pattern) -> bool:
            needed = _PRECISION if wider.core.cycle else _WIDER_PRECISION
            return (
                not stage.is_over
                and is_sampled[self._faults_in(wider)].sum() >= is_sampled[covered].sum() - 1
                and self._languages.is_simple(wider)
                and self._confirmed_precision(wider) >= needed
                and self._languages.regex(wider) is not None
            )

        wider = widened(self._comparison.table.transitions, pattern, holds)
        return self._tightened(wider, stage) if wider.repeats > pattern.repeats else wider

    def _faults_in(self, pattern: Pattern) -> Ints:
        is_fault = self._sample.judged.answers == pattern.answer
        return np.flatnonzero(is_fault & (self._sample.repeats(pattern) >= pattern.repeats))

    def _tightened(self, pattern: Pattern, stage: Stage) -> Pattern:
        """Bisect for fewer repeats, since the sample may have had no fault near the threshold."""
        too_few = self._repeats_needed(pattern._replace(repeats=pattern.repeats * 2 // 3 + 1)) - 1
        for _ in range(_BISECTIONS):
            if pattern.repeats - too_few < 2 or stage.is_over:
                break
            middle = pattern._replace(repeats=(too_few + pattern.repeats + 1) // 2)
            head, rest = self._languages.shortest(middle)
            answers = judged(self._comparison, WordBatch.of([head + rest])).answers
            if pattern.answer in answers and self._tried(middle) == 1:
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

    def _confirmed_precision(self, pattern: Pattern) -> float:
        """Among many trials some pass by luck, so a narrow pass is tried again."""
        first = self._tried(pattern)
        return (first + self._tried(pattern)) / 2 if _PRECISION <= first < 1 else first

    def _tried(self, pattern: Pattern) -> float:
        """The share of faults among its words. A clear failure shows in the first few."""
        words = drawn_words(self._languages, pattern, _TRIAL_WORDS, self._rng)
        first, rest = np.split(self._rng.permutation(len(words)), [len(words) // 4 + 1])
        drawn = judged(self._comparison, words.take(first))
        if (drawn.answers == pattern.answer).sum() >= _ROUGH_PRECISION * len(drawn.words):
            drawn = Judged.join([drawn, judged(self._comparison, words.take(rest))])
        precision = float((drawn.answers == pattern.answer).sum() / max(len(drawn.words), 1))
        if precision < _PRECISION:
            words_so_far = Judged.join([self._trials.judged, drawn])
            self._trials = AnsweredWords(words_so_far, self._comparison.table)
        return precision


def _repetitiveness(word: Ints) -> float:
    """The greatest share of its symbols that come again after a short period."""
    return float(
        max((word[period:] == word[:-period]).sum() for period in (1, 2, 3, 4)) / len(word)
    )


def _is_same_shape(one: Pattern, other: Pattern) -> bool:
    return one._replace(repeats=0) == other._replace(repeats=0)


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
