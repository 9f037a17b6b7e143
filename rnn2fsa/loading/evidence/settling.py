"""Settling the choices that a file leaves open, or putting them to its owner."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from math import prod
from typing import Any

from rnn2fsa.budget import Meter
from rnn2fsa.errors import InputError
from rnn2fsa.languages.word_files import WordList
from rnn2fsa.loading.choices import Choice, OpenChoice
from rnn2fsa.loading.evidence.candidates import starting_points
from rnn2fsa.loading.evidence.differences import compare
from rnn2fsa.loading.evidence.labels import Labels, class_names_by_labels, classifier_by_labels
from rnn2fsa.loading.evidence.margins import nonlinearity_by_weights, with_doubt_of_pooling
from rnn2fsa.loading.evidence.search import SPARE_BITS, ScoredReading, Support, search
from rnn2fsa.loading.inference.reading import Reading
from rnn2fsa.loading.options import Assumption, Change, ModelOptions, typed

_MOST_CHOICES = 12
_MOST_RIVALS = 24
# A reading that reproduces so many labels stands against one that differs on so few other words.
_MANY_LABELS, _NEGLIGIBLE_SHARE = 1000, 0.01
_OF_LENGTH = {"pad_to", "cut_to"}


@dataclass(frozen=True)
class Settlement:
    """While a choice is open, `reading` is only the likeliest."""

    reading: Reading
    change: Change  # the options that would give it without a question
    open_choice: OpenChoice | None = None


def settle(
    read: Callable[[ModelOptions], Reading],
    options: ModelOptions,
    words: WordList | None,
    meter: Meter,
    name: str,
) -> Settlement:
    """`meter` limits the search by labels. The other evidence takes a small effort."""
    reader, is_labelled = _Reader(read, options), words is not None and words.labels is not None
    start = (is_labelled and next(starting_points(reader), None)) or ({}, reader({}))
    if not start[1].assumptions or start[1].doubt:  # it describes itself, or is refused anyway
        return Settlement(start[1], start[0])
    labels = Labels(words, start[1]) if words and is_labelled else None
    reader, starts = _with_findings(reader, *start, labels, meter)
    inquiry = _Inquiry(reader, words, name)
    support = None
    if labels and labels.bits >= SPARE_BITS:
        support = search(reader, starts, options, labels, meter)
        if support and labels.beats_a_constant(support.best.right.sum()):
            return inquiry.by_labels(support, starts)
    usual = reader({}) if starts[0][0] else starts[0][1]  # raises the refusal, if there is one
    if labels is None:
        return inquiry.without_labels(usual, [])
    if labels.bits < SPARE_BITS:
        why = "The labels are too few, or too much alike, to choose a reading by."
    elif support is None or not support.finished:
        why = "The time limit ended the search by the labels."
    else:
        why = "No reading reproduces the labels. If they are the model's own, run it with --from."
    wrong = int((~labels.reproduced(usual, labels.all)).sum())
    text = f"it gets {wrong:,} of {len(labels.all):,} labels wrong. {why}"
    return inquiry.without_labels(_noting(usual, text) if wrong else usual, [why])


@dataclass(frozen=True)
class _Reader:
    """Reads with the user's options, with what evidence has shown so far, and with a change."""

    read: Callable[[ModelOptions], Reading]
    options: ModelOptions
    findings: tuple[Assumption, ...] = ()

    def __call__(self, change: Change) -> Reading:
        reading = self.read(replace(self.options, **self.with_findings(change)))
        standing = [found for found in self.findings if not found.flags.keys() & change.keys()]
        return replace(reading, assumptions=[*reading.assumptions, *standing])

    def with_findings(self, change: Change) -> Change:
        return _merged(*(finding.flags for finding in self.findings), change)


def _with_findings(
    reader: _Reader, change: Change, usual: Reading, labels: Labels | None, meter: Meter
) -> tuple[_Reader, list[tuple[Change, Reading]]]:
    """Apply the evidence that needs no search, and give the readings that a search starts from."""

    def read(more: Change) -> Reading:
        return reader({**change, **more})

    tests: list[Callable[[Reading], Assumption | None]] = []
    if labels:
        tests.append(lambda usual: classifier_by_labels(read, usual, labels))
        tests.append(lambda usual: class_names_by_labels(usual, labels))
    if not change:
        tests.append(lambda usual: nonlinearity_by_weights(read, usual))
    for test in tests:
        if finding := test(usual):
            reader = replace(reader, findings=(*reader.findings, finding))
            usual = read({})
    if change:
        return reader, list(starting_points(reader))
    return reader, [({}, with_doubt_of_pooling(reader, usual, meter.seconds_left))]


@dataclass(frozen=True)
class _Inquiry:
    read: _Reader
    words: WordList | None
    name: str

    def without_labels(self, usual: Reading, notes: list[str]) -> Settlement:
        """Ask the questions whose answers make a difference."""
        asked = [assumption for assumption in usual.assumptions if assumption.question]
        open_ones = [(each, found) for each in asked if (found := self._answers(usual, each))]
        if not open_ones:
            stated = _merged(*(assumption.flags for assumption in asked))
            text = f"{typed(stated)}, as the other choices gave the same answers on test words"
            return self._settled(_noting(usual, text) if asked else usual, stated)
        now = open_ones[:]
        while len(now) > 1 and prod(len(answers) for _, answers in now) > _MOST_CHOICES:
            now.pop()
        if later := open_ones[len(now) :]:
            usual_flags = typed(_merged(*(assumption.flags for assumption, _ in later)))
            notes = [*notes, f"These answers assume {usual_flags}, which is the next question."]
        changes = [_merged(*parts) for parts in product(*(answers for _, answers in now))]
        texts = [assumption.question.text for assumption, _ in now if assumption.question]
        reason = f"it does not say {', nor '.join(texts)}, and its answers depend on that."
        return Settlement(usual, self.read.with_findings({}), self._ask(reason, changes, notes))

    def by_labels(self, support: Support, starts: Sequence[tuple[Change, Reading]]) -> Settlement:
        best, first = support.best, support.first
        rivals = self._differing(best, support.rivals[:_MOST_RIVALS])
        is_inverted = "accept" in best.change or (
            "classes" in best.change and len(best.reading.model.classes) == 2
        )
        if best.candidate.unsigned and (rivals or is_inverted or self._may_hide_errors(support)):
            rivals = [*(trial for trial in rivals if trial is not first), first]
        trials = [best, *rivals[-_MOST_CHOICES + 1 :]]
        changes = _completed([trial.change for trial in trials], starts[0][1])
        if not rivals:
            return self._confirmed(support, changes[0])
        reason = "several readings fit the labels, and they answer other words differently."
        if is_inverted:
            reason = "the labels are the opposite of its answers, unless its other class accepts."
        counts = ", ".join(f"{trial.right.sum():,}" for trial in trials)
        note = f"Of {len(best.right):,} labels, the readings reproduce {counts}."
        shown = first if is_inverted else best
        change = self.read.with_findings(shown.change)
        return Settlement(shown.reading, change, self._ask(reason, changes, [note]))

    def _confirmed(self, support: Support, change: Change) -> Settlement:
        best, count = support.best, len(support.best.right)
        reading, right = best.reading, int(best.right.sum())
        if (cut := self._with_cut(change, reading)) != change:
            change, reading = cut, self.read(cut)
        if change:
            text = f"{typed(change)}, which reproduces {right:,} of {count:,} labels"
            text += ", as do other choices that answer alike" * bool(support.rivals)
            reading = _noting(reading, text)
        if right < count:
            text = f"the model itself gets {count - right:,} of {count:,} labels wrong; "
            if support.passed_over and support.passed_over.is_exact:
                flags = typed(support.passed_over.change)
                text += f"{flags} would reproduce them all, but that may be luck"
            else:
                text += "if they are its own answers, this reading is wrong (else use --from)"
            text += "" if support.finished else "; the time limit ended the search for another"
            reading = _noting(reading, text)
        return self._settled(reading, change)

    def _settled(self, reading: Reading, change: Change) -> Settlement:
        return Settlement(reading, self.read.with_findings(change))

    def _answers(self, usual: Reading, assumption: Assumption) -> list[Change]:
        """The usual answer and the others, with one length for each; none if all act alike."""
        assert assumption.question is not None
        changes, readings = self._readable(assumption.question.answers)
        comparison = compare([usual, *readings], self.words)
        differing = [change for n, change in enumerate(changes, 1) if comparison.difference(n)]
        ways = {_way(change): change for change in reversed(changes)}
        ways |= {_way(change): change for change in reversed(differing)}
        return [assumption.flags, *reversed(ways.values())] if differing else []

    def _differing(self, best: ScoredReading, rivals: list[ScoredReading]) -> list[ScoredReading]:
        if not rivals:
            return []
        comparison = compare([trial.reading for trial in (best, *rivals)], self.words)
        is_sure = best.is_exact and len(best.right) >= _MANY_LABELS
        allowed = _NEGLIGIBLE_SHARE if is_sure else 0
        return [trial for n, trial in enumerate(rivals, 1) if comparison.difference(n) > allowed]

    @staticmethod
    def _may_hide_errors(support: Support) -> bool:
        """A cut that fits at several lengths may only stop before the model goes wrong."""
        return support.best.change.keys() == {"cut_to"} and bool(support.rivals)

    def _ask(self, reason: str, changes: Sequence[Change], notes: list[str]) -> OpenChoice:
        changes, readings = self._readable(changes)
        comparison = compare(readings, self.words)
        telling = comparison.telling_words()
        choices = [
            Choice(self._with_cut(change, reading), tuple(answers[index] for index in telling))
            for change, reading, answers in zip(changes, readings, comparison.answers, strict=True)
        ]
        if any(change.get("pad_to") for change in changes):
            notes = [*notes, "If you padded to another length, give that; the answers may differ."]
        alphabet = readings[0].model.alphabet
        words = [alphabet.format(comparison.words[index]) for index in telling]
        return OpenChoice(self.name, reason, words, choices, notes)

    def _readable(self, changes: Sequence[Change]) -> tuple[list[Change], list[Reading]]:
        kept, readings = [], []
        for change in changes:
            with suppress(InputError):
                readings.append(self.read(change))
                kept.append(change)
        return kept, readings

    def _with_cut(self, change: Change, reading: Reading) -> Change:
        """Whoever pads beyond their longest word has a fixed length, and cuts to it too."""
        if not change.get("pad_to") or "cut_to" in change or self.read.options.cut_to is not None:
            return change
        kept = change["pad_to"] - (reading.feeding.marks if reading.feeding else 0)
        longest = max(map(len, self.words.words), default=0) if self.words else 0
        return {**change, "cut_to": kept} if kept > longest else change


def _completed(changes: list[Change], usual: Reading) -> list[Change]:
    """Each change, with the usual flags for the questions and for what only others change."""
    changed = {name for change in changes for name in change}
    stated = [a.flags for a in usual.assumptions if a.question or a.flags.keys() & changed]
    uncut = {"cut_to": 0} if any(change.get("cut_to") for change in changes) else {}
    return [_merged(change, *stated, uncut, change) for change in changes]


def _way(change: Change) -> str:
    return str([(name, value) for name, value in change.items() if name not in _OF_LENGTH])


def _merged(*changes: Change) -> dict[str, Any]:
    return {name: value for change in changes for name, value in change.items()}


def _noting(reading: Reading, text: str) -> Reading:
    return replace(reading, assumptions=[*reading.assumptions, Assumption(text)])
