"""The search for the readings that labelled words support.

Labels may be the model's own answers, or the truth, on which it errs. So a reading is ruled out
only by a lead that chance does not explain, and the more readings were tried before the leader,
the greater that lead must be.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from rnn2fsa.arrays import Bools
from rnn2fsa.budget import BudgetSpent, Meter
from rnn2fsa.errors import InputError
from rnn2fsa.loading.evidence.candidates import ReadingCandidate, ReadWith, variations
from rnn2fsa.loading.evidence.labels import Labels, beyond_chance
from rnn2fsa.loading.evidence.lengths import fitting_lengths
from rnn2fsa.loading.inference.reading import Reading
from rnn2fsa.loading.options import Change, ModelOptions

SPARE_BITS = 4  # by which the labels must exceed a lucky guess

_STAGES = (8, 32, 128, 512, 2048)
_GOOD_SHARE = 0.9
_MOST_SCANS = 24
_LEVELS_SCANNED = 3  # a length is sought with at most two departures that have no sign
_PRODUCTS_FOR_READINGS, _FEWEST_READINGS = 1 << 35, 40


@dataclass(frozen=True, eq=False)
class ScoredReading:
    candidate: ReadingCandidate
    reading: Reading
    right: Bools
    rank: int  # how many readings had been tried

    @property
    def change(self) -> Change:
        return self.candidate.change

    @property
    def is_exact(self) -> bool:
        return bool(self.right.all())

    def rules_out(self, other: "ScoredReading") -> bool:
        if not self.is_exact:
            return beyond_chance(self.right, other.right, 2 if self.rank == 1 else 3)
        lead = int((~other.right).sum())
        is_simpler = other.candidate.departures < self.candidate.departures
        return lead > (2 + math.log2(self.rank) if is_simpler else 0)


@dataclass(frozen=True)
class Support:
    """The reading that the labels support best, and those that they do not rule out."""

    best: ScoredReading
    rivals: list[ScoredReading]
    first: ScoredReading  # the usual reading, if there is one
    passed_over: ScoredReading | None  # one that fits better, but may do so by luck
    finished: bool


def search(
    read: ReadWith,
    starts: Sequence[tuple[Change, Reading]],
    options: ModelOptions,
    labels: Labels,
    meter: Meter,
) -> Support | None:
    """None if the time ran out before every choice that the file leaves open was tried."""
    race = _Race(read, options, labels, *starts[0])
    finished, level = True, 0
    most = _affordable_readings(starts[0][1])
    every = [
        each for rank, each in enumerate(variations(starts)) if rank < most or not each.unsigned
    ]
    try:
        for level in range(every[-1].unsigned + 2):
            if race.leader.is_exact and race.leader.candidate.unsigned < level:
                break
            for candidate in every:
                if candidate.unsigned == level:
                    race.enter(candidate, meter)
            for candidate in every:
                if candidate.unsigned + (not race.padding_is_signed) == level < _LEVELS_SCANNED:
                    race.enter_with_lengths(candidate, meter)
    except BudgetSpent:
        is_open = len(starts) > 1 or any(a.question for a in starts[0][1].assumptions)
        if level == 0 and is_open:
            return None
        finished = False
    return _support(race.trials, labels, finished)


def _affordable_readings(reading: Reading) -> float:
    """Each reading multiplies the whole embedding by the first layer anew."""
    if not (reading.wiring and reading.wiring.entry):
        return math.inf
    first_layer = reading.wiring.levels[0].directions[0].input_weight
    products = reading.wiring.entry.outputs * first_layer.size
    return max(_PRODUCTS_FOR_READINGS / products, _FEWEST_READINGS)


class _Race:
    """Runs each reading on more and more words, until it has fallen behind the leader."""

    def __init__(
        self, read: ReadWith, options: ModelOptions, labels: Labels, change: Change, first: Reading
    ) -> None:
        self._read, self._options, self._labels = read, options, labels
        right = labels.reproduced(first, labels.all)
        self.leader = ScoredReading(ReadingCandidate(change), first, right, 1)
        self.trials = [self.leader]
        self._tried, self._scans = [change], 0
        padding = first.assumption("pad_to")
        self.padding_is_signed = padding is not None and padding.question is not None
        hard = np.flatnonzero(~right)[: _STAGES[0] // 2]
        self._order = np.concatenate([hard, np.setdiff1d(labels.all, hard)])

    def enter_with_lengths(self, candidate: ReadingCandidate, meter: Meter) -> None:
        """An exact fit without padding or cutting ends the search for a length."""
        is_settled = self.leader.is_exact and not _is_resized(self.leader.change)
        is_free = not _is_resized(candidate.change) and "accept" not in candidate.change
        if is_settled or not is_free or self._scans >= _MOST_SCANS:
            return
        meter.spend(0)
        self._scans += 1
        with suppress(InputError):
            reading = self._read(candidate.change)
            for change in fitting_lengths(reading, self._options, self._labels, self._order):
                unsigned = not (self.padding_is_signed and "pad_to" in change)
                self.enter(candidate.plus(ReadingCandidate(change, unsigned, 1)), meter)

    def enter(self, candidate: ReadingCandidate, meter: Meter) -> None:
        if candidate.change in self._tried:
            return
        meter.spend(0)
        self._tried.append(candidate.change)
        right, seen = np.zeros(len(self._order), bool), 0
        try:
            reading = self._read(candidate.change)
            for stage in filter(len, np.split(self._order, _STAGES)):
                if seen and self._is_behind(candidate, right, seen):
                    return
                right[stage] = self._labels.reproduced(reading, stage)
                seen += len(stage)
        except InputError:
            return
        self.trials.append(ScoredReading(candidate, reading, right, len(self._tried)))
        if right.sum() > self.leader.right.sum():
            self.leader = self.trials[-1]

    def _is_behind(self, candidate: ReadingCandidate, right: Bools, seen: int) -> bool:
        own, leaders = right[self._order[:seen]], self.leader.right[self._order[:seen]]
        if self.leader.is_exact:
            return not own.all()
        if not candidate.unsigned:
            return beyond_chance(leaders, own, 3)
        is_poor = (~own).sum() > 1 + seen / 4
        is_no_better = seen > _STAGES[1] and own.sum() <= leaders.sum() and not own.all()
        return bool(is_poor or is_no_better)


def _support(trials: list[ScoredReading], labels: Labels, finished: bool) -> Support:
    def merit(trial: ScoredReading) -> tuple[int, int, int]:
        return int(trial.right.sum()), -trial.candidate.unsigned, -trial.candidate.departures

    first, passed_over = trials[0], None
    best = max(trials, key=merit)
    plain = max((trial for trial in trials if not trial.candidate.unsigned), key=merit)
    if best.candidate.unsigned and not _is_convincing(best, plain, labels):
        best, passed_over = plain, best
    rivals = [
        trial
        for trial in trials
        if trial is not best and trial.candidate.unsigned <= best.candidate.unsigned
        if not best.rules_out(trial) or _only_guesses_length(best, trial)
    ]
    return Support(best, rivals, first, passed_over, finished)


def _is_convincing(trial: ScoredReading, plain: ScoredReading, labels: Labels) -> bool:
    """Whether to consider a reading for which the file gives no reason."""
    if trial.is_exact:
        return labels.bits >= math.log2(trial.rank) + SPARE_BITS and (~plain.right).sum() > 2
    if trial.change.get("cut_to"):  # which mends any model that errs on long words
        return False
    # A reading that nearly always gives the commonest label explains few of the bits.
    unexplained = math.log2(math.comb(len(labels.all), int(trial.right.sum())))
    is_good = trial.right.mean() >= _GOOD_SHARE and unexplained < labels.bits / 2
    return bool(is_good and beyond_chance(trial.right, plain.right, 4))


def _only_guesses_length(best: ScoredReading, other: ScoredReading) -> bool:
    """Labels that are not all reproduced can show that there is padding, but not how much."""
    sides = {trial.change.get("pad_side") for trial in (best, other)}
    return not best.is_exact and len(sides) == 1 and sides != {None}


def _is_resized(change: Change) -> bool:
    return bool(change.get("pad_to") or change.get("cut_to"))
