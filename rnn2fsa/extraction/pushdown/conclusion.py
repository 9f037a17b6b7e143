"""From a stack rule to the result: its shortest faults, and the DFAs that cut it at some depth."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np

from rnn2fsa.arrays import Bools
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import DFA
from rnn2fsa.automata.pushdown import Pushdown
from rnn2fsa.automata.sampling import edit_words
from rnn2fsa.budget import BudgetSpent, Meter
from rnn2fsa.errors import InputError
from rnn2fsa.extraction import shares
from rnn2fsa.extraction.estimates import Estimate
from rnn2fsa.extraction.finite.figures import Figures
from rnn2fsa.extraction.finite.result import Extraction, Fault, Fidelity, Rung
from rnn2fsa.extraction.pushdown.finding import FoundStack
from rnn2fsa.extraction.pushdown.pool import DOUBTFULLY_ACCEPTED, by_length
from rnn2fsa.extraction.pushdown.rung import StackRung
from rnn2fsa.extraction.request import Request
from rnn2fsa.extraction.stopping import replayed, until_stopped, why_stopped
from rnn2fsa.extraction.table import Table
from rnn2fsa.extraction.words.lengths import Lengths
from rnn2fsa.extraction.words.samples import Draw, Sample
from rnn2fsa.extraction.words.sources import AroundLanguage, AroundWords, Division
from rnn2fsa.languages.regular import RegularGrammar
from rnn2fsa.learning.queries import Queries
from rnn2fsa.networks.protocol import ACCEPTOR
from rnn2fsa.search.short_words import ShortAnswers, numbered_words

_FAULTS_SHOWN = 5
_MEASURED_WORDS, _LONGEST = 4000, 200
_HUNTS, _HUNTED_WORDS = 12, 8000
_MOST_SHORT_WORDS = 1 << 21
_MOST_CUT_TRANSITIONS = 40_000


class Conclusion:
    def __init__(self, request: Request, stack: FoundStack, meter: Meter) -> None:
        self._request, self._model, self._stack, self._meter = request, request.model, stack, meter
        self._rule, self._short = stack.grammar.pushdown, stack.short
        self._shortest, self._rng = (
            int(request.ignore_empty),
            np.random.default_rng([request.seed, 1]),
        )
        classes = stack.grammar.symbol_classes()
        self._odds = 1 / np.bincount(classes)[classes]

    def result(self) -> Extraction:
        request, stack, model, own_words = (
            self._request,
            self._stack,
            self._model,
            self._request.words,
        )
        choosing = figures = Sample.join([])
        sources: Sequence[Draw] = [self._around_rule] * 2
        longest_short = AroundLanguage.longest_short
        if own_words is not None:
            rngs = self._rng.spawn(3)
            own = AroundWords.three(
                Division.of(own_words), len(model.alphabet), Lengths(self._shortest), rngs
            )[1:]
            sources, longest_short = own, own[1].longest_short
        cuts = []
        with until_stopped(self._meter):
            if not self._meter.interrupted:
                choosing, figures = (
                    replace(
                        Sample.drawn(
                            source,
                            Queries(model, self._meter.part(shares.STACK_HELD_OUT)),
                            _MEASURED_WORDS,
                        ),
                        is_balanced=request.error != "plain",
                    )
                    for source in sources
                )
                cuts = self._better_cuts(choosing, request.max_states)
                self._hunt()
        automata: list[Pushdown | DFA] = [self._rule, *cuts]
        faults = [self._faults(automaton, [choosing, figures]) for automaton in automata]
        measured = Figures(request, figures, DFA.kind)
        ladder = tuple(
            _rung(automaton, found, choosing, figures, measured)
            for automaton, found in zip(automata, faults, strict=True)
        )
        warning = "If the network was not trained on the empty word, pass --ignore-empty."
        return Extraction(
            kind=self._rule.kind,
            ladder=ladder,
            rule=ladder[0],
            faults=tuple(faults[0]),
            stopped=why_stopped(self._meter, "converged" if stack.is_finished else None),
            evidence=measured.evidence(self._short.length, longest_short, len(stack.pool.words)),
            fidelity=_fidelity(self._rule, figures, own_words is not None),
            class_names=model.class_names,
            nesting=stack.nesting,
            warnings=(warning,) * (ladder[0].counterexample == ()),
        )

    def _around_rule(self, count: int, longest: int = _LONGEST) -> tuple[WordBatch, Bools]:
        """Members of any depth and of depths that the network follows. Half are edited."""
        short, parts = min(AroundLanguage.longest_short, longest), []
        grammars = [self._stack.grammar, *(RegularGrammar("", cut) for cut in self._cuts[:2])]
        for lengths in (np.arange(short + 1), np.arange(short + 1, longest + 1)):
            share = count // (2 * len(grammars)) + 1
            parts += [each.draw(True, share, lengths, self._rng, self._odds) for each in grammars]
        words = WordBatch.join(parts)
        edits = self._rng.choice([0, 0, 0, 1, 1, 2], len(words))
        words = edit_words(words, edits, self._odds, self._rng)
        words = words.take(words.lengths >= self._shortest)
        return words, words.lengths > short

    @cached_property
    def _cuts(self) -> list[DFA]:
        """The rule up to each depth near the network's own, for as long as that stays small."""
        depth, cuts = self._stack.nesting.depth, []
        with suppress(InputError):
            for cut_at in range(depth - 1, depth + 5):
                room = min(_MOST_CUT_TRANSITIONS, 2e4 * self._meter.seconds_left) // len(self._odds)
                cuts.append(self._rule.to_dfa(cut_at, max_states=max(int(room), 1)))
        return cuts

    def _better_cuts(self, choosing: Sample, max_states: int | None) -> list[DFA]:
        """Those that err less than all smaller rungs."""
        least, cuts = choosing.error(_wrong(self._rule, choosing)), []
        for cut in self._cuts:
            error = choosing.error(_wrong(cut, choosing))
            if error < least and self._rule.size < cut.size <= (max_states or cut.size):
                cuts.append(cut)
                least = error
        return cuts

    def _hunt(self) -> None:
        """Try words shorter than the faults so far, and then every word that can be afforded."""
        pool = self._stack.pool
        pool.queries.meter = self._meter.part(shares.STACK_FAULTS)
        with suppress(BudgetSpent):
            for _ in range(_HUNTS):
                wrong = self._suspects(self._rule, [])
                if len(wrong) == _FAULTS_SHOWN and wrong.lengths[-1] <= self._short.length + 1:
                    return
                pool.add(_with_deletions(wrong, self._rng))
                bound = wrong.lengths[-1] if len(wrong) == _FAULTS_SHOWN else _LONGEST
                count = _HUNTED_WORDS * 20 // max(bound, 20)
                pool.add(self._around_rule(count, int(bound))[0])
        lengths = self._suspects(self._rule, []).lengths
        length = int(min(lengths[lengths > 0], default=_LONGEST)) - 1
        if length > self._short.length:
            most = min(len(self._odds) ** length, _MOST_SHORT_WORDS)
            deeper = ShortAnswers(self._model).fill(self._meter.part(shares.STACK_FAULTS), most)
            self._short = max(self._short, deeper, key=len)

    def _suspects(self, automaton: Pushdown | DFA, samples: list[Sample]) -> WordBatch:
        """The shortest distinct words known on which the automaton and the network differ."""
        pool, parts = self._stack.pool, []
        answers = (pool.grades >= DOUBTFULLY_ACCEPTED).astype(np.int32)
        for sample in [Sample(pool.words, answers, answers < 0), *samples]:
            parts.append(by_length(sample.words.take(_wrong(automaton, sample))).take(slice(50)))
        if isinstance(automaton, DFA):
            parts.append(self._short.faults(Table.of(automaton, ACCEPTOR), self._shortest))
        else:
            parts += _short_faults(automaton, self._short)
        distinct = {tuple(w.tolist()) for w in WordBatch.join(parts) if len(w) >= self._shortest}
        return WordBatch.of(sorted(distinct, key=lambda word: (len(word), word))[:_FAULTS_SHOWN])

    def _faults(self, automaton: Pushdown | DFA, samples: list[Sample]) -> list[Fault]:
        words = self._suspects(automaton, samples).decode(self._model.alphabet)
        answers = replayed(self._model, words, self._meter)
        rows = zip(answers, answers.values(), automaton.answer([*answers]), strict=True)
        return [Fault(*row) for row in rows if row[1] != row[2]]


def _rung(
    automaton: Pushdown | DFA,
    faults: list[Fault],
    choosing: Sample,
    figures: Sample,
    measured: Figures,
) -> Rung:
    table = Table.of(automaton if isinstance(automaton, DFA) else automaton.to_dfa(0), ACCEPTOR)
    choosing_error = choosing.error(_wrong(automaton, choosing))
    rung = measured.rung(table, _wrong(automaton, figures), faults, choosing_error)
    return rung if isinstance(automaton, DFA) else StackRung.of(rung, automaton)


def _fidelity(rule: Pushdown, figures: Sample, are_yours: bool) -> Fidelity:
    """A stack is proposed only where the network follows it for several levels: it is reliable."""
    members, accepted = rule.contains(figures.words), figures.labels == 1
    return Fidelity(
        agreement=None if are_yours else Estimate.of(accepted[members]),
        longest_drawn=int(figures.words.lengths[members].max(initial=0)),
        recall=Estimate.of(members[accepted]),
        is_recall_on_examples=are_yours,
        uniform=(),
        held_out=None,
        reliable=True,
    )


def _wrong(automaton: Pushdown | DFA, sample: Sample) -> Bools:
    if isinstance(automaton, DFA):
        return sample.wrong(Table.of(automaton, ACCEPTOR))
    return np.asarray(automaton.contains(sample.words) != sample.labels)


def _short_faults(rule: Pushdown, short: ShortAnswers) -> list[WordBatch]:
    """Only the accepted words, and those of the rule's shape, are spelled out."""
    levels, found = np.zeros(1, np.int8), []
    for length, truth in enumerate(short.levels):
        if length:
            steps = levels[:, None] + rule.tables.roles.astype(np.int8)
            levels = np.where(levels[:, None] < 0, np.int8(-1), steps).ravel()
        numbers = np.flatnonzero((levels == 0) | (truth == 1))
        words = numbered_words(numbers, len(rule.alphabet), length)
        found.append(words.take(rule.contains(words) != truth[numbers]).take(slice(_FAULTS_SHOWN)))
    return found


def _with_deletions(words: WordBatch, rng: np.random.Generator) -> WordBatch:
    """Each word without a piece, or without two symbols, such as a pair of brackets."""
    shorter = []
    for word in words.take(words.lengths > 1):
        for first, last in np.sort(rng.integers(len(word), size=(min(len(word) ** 2, 200), 2))):
            shorter += [np.delete(word, [first, last]), np.delete(word, slice(first, last + 1))]
    return WordBatch.of(shorter)
