"""The stages that propose candidates for the rule. Each yields the cheapest so far as it works."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata.alphabet import Word
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Automaton
from rnn2fsa.budget import BudgetSpent, Meter
from rnn2fsa.extraction import shares
from rnn2fsa.extraction.finite.learning import LearningLoop
from rnn2fsa.extraction.finite.rule.criterion import OWN_FLOOR
from rnn2fsa.extraction.finite.rule.judge import Candidate, Judge
from rnn2fsa.extraction.finite.rule.known_words import LENGTH_DECAY, Answers
from rnn2fsa.extraction.finite.rule.pruning import pruned
from rnn2fsa.extraction.finite.rule.revision import Revision
from rnn2fsa.extraction.table import Table
from rnn2fsa.extraction.words.rare_words import rare_words
from rnn2fsa.learning.protocols import (
    Counterexamples,
    EquivalenceTest,
    Learner,
    NoneFound,
    Outcome,
    OutOfBudget,
    Proved,
    Teacher,
)
from rnn2fsa.networks.protocol import Stepper
from rnn2fsa.search.equivalence import InTurn, name_of
from rnn2fsa.search.refinement import AbstractionRefinement
from rnn2fsa.search.short_words import ShortAnswers, exhaustive_length, numbered_words

MOST_STATES = 150  # the learner's; the ladder's rungs are candidates too

_SHORT_WORDS_OF_A_KIND, _OTHER_WORDS_OF_A_KIND = 150, 200
_QUERIES_LEFT_A_SHORT_WORD = 300
_WORDS_OF_LEADERS = 1 << 15
_SHALLOW = 6  # all words of fewer symbols can miss most of a language
_RARE = 0.05
_MOST_USER_WORDS = 2000
_FEWEST_EXAMPLES, _TRUST_BESIDE_EXAMPLES = 50, 0.1
_QUERIES_OF_A_TEST = 1500
_PATIENCE, _REVOTE, _FRESH_STARTS = 14, 8, 2
_DETOURS, _WORST_DETOUR = 3, 5
_MOST_REVISED_STATES = 50
_NEGLIGIBLE = 0.05  # of an error's floor


def gather_known_words(judge: Judge, short: ShortAnswers, own: WordBatch, meter: Meter) -> None:
    """Short words, the user's, and where those could miss a class, words found by hidden states."""
    model, rng = judge.model, judge.rng
    has_examples, seen = len(own) >= _FEWEST_EXAMPLES, _counts(short)
    is_shallow = short.length < _SHALLOW and not (has_examples and is_dense(short))
    if is_shallow and not is_dense(short) and len(model.classes) == 2:
        judge.rare_class = 1 - int(seen.argmax())
    judge.trust = _TRUST_BESIDE_EXAMPLES if has_examples and is_shallow else 1
    with suppress(BudgetSpent):
        affordable = int(min(_MOST_USER_WORDS, meter.affordable / 3))
        judge.learn_of(own.take(slice(affordable)), meter, _OTHER_WORDS_OF_A_KIND, is_users=True)
        _learn_of_short_words(judge, short, meter)
        if isinstance(model, Stepper) and (is_shallow or np.sort(seen)[-2] < 2):
            words = rare_words(model, int(seen.argmax()), meter.part(shares.RARE_WORDS), rng)
            judge.learn_of(words, meter, _OTHER_WORDS_OF_A_KIND)


def _learn_of_short_words(
    judge: Judge, short: ShortAnswers, meter: Meter, shortest: int = 0
) -> None:
    most = int(min(_SHORT_WORDS_OF_A_KIND, meter.affordable / _QUERIES_LEFT_A_SHORT_WORD + 2))
    for length, answers in list(enumerate(short.levels))[shortest:]:
        kinds = (np.flatnonzero(answers == label) for label in np.unique(answers))
        numbers = np.concatenate([judge.rng.permutation(kind)[:most] for kind in kinds])
        words = numbered_words(numbers, len(short.symbols), length).mapped(short.symbols)
        judge.learn_of(words, meter, most)


def is_dense(short: ShortAnswers) -> bool:
    """Whether two classes are common among the short words."""
    seen = _counts(short)
    return bool(np.sort(seen)[-2] > _RARE * seen.sum())


def _is_clean(judge: Judge) -> bool:
    """Whether the cheapest candidate leaves little to gain."""
    best = judge.cheapest()
    return (
        best is not None
        and best.own_error < OWN_FLOOR / 4
        and judge.known.error(best.table) < 2 * judge.known_floor
    )


def _counts(short: ShortAnswers) -> Ints:
    return np.bincount(np.concatenate([[0], *short.levels[1:]]), minlength=2)


def learned(
    judge: Judge, learner: Learner, short: ShortAnswers, loop: LearningLoop, meter: Meter
) -> Iterator[Table]:
    """The learner's hypotheses, for as long as one of their size could still be the rule."""
    tests: list[EquivalenceTest] = [
        *loop.own_tests,
        short,
        _OwnWords(judge),
        _KnownWords(judge, short),
    ]
    if isinstance(judge.model, Stepper):
        tests.insert(0, AbstractionRefinement().within(1, judge.lengths.longest))
    test = _MostTelling(judge, *tests)
    with suppress(BudgetSpent):
        for table, _ in loop.rounds(learner, test, meter):
            judge.examine(table.cheapest_start(), meter)
            yield table
            if table.size > MOST_STATES or not judge.could_win(table.size):
                return


def revised(judge: Judge, meter: Meter) -> Iterator[Table]:
    """Local search from the cheapest candidate. If that ends in a dirty one, again from nothing."""
    with suppress(BudgetSpent):
        if start := judge.cheapest(most_states=_MOST_REVISED_STATES):
            yield from _descent(start, judge, meter.part(shares.FIRST_DESCENT))
        for _ in range(_FRESH_STARTS):
            if _is_clean(judge):
                return
            nothing = judge.examine(Table.constant(0, len(judge.model.alphabet)), meter)
            yield from _descent(nothing, judge, meter)


def _descent(best: Candidate, judge: Judge, meter: Meter) -> Iterator[Table]:
    """Mend one fault at a time. It may take a short detour, to gain a branch of the language."""
    current, detours, idle = best, 0, 0
    with suppress(BudgetSpent):
        while idle < _PATIENCE:
            tables = pruned(best, judge) if idle == 0 else []
            if fault := _some_fault(current, judge, only_own=detours > 0):
                tables.append(Revision(current.table, judge, meter).mended(*fault))
            if fault and idle % _REVOTE == 1:
                tables.insert(0, Revision(best.table, judge, meter).revoted())
            rivals = [judge.examine(table, meter) for table in tables]
            winner = min([best, *rivals], key=judge.cost)
            if winner is not best:
                best, current, detours, idle = winner, winner, 0, 0
                yield best.table
                continue
            if not fault:
                return
            mended = rivals[-1]
            is_promising = (
                detours < _DETOURS
                and judge.known.error(mended.table) < judge.known.error(best.table) - OWN_FLOOR
                and judge.cost(mended) < judge.cost(best) + _WORST_DETOUR
            )
            current, detours = (mended, detours + 1) if is_promising else (best, 0)
            idle += 1


class _Faults(NamedTuple):
    answers: Answers
    weights: Floats

    def heaviest(self) -> WordBatch:
        return self.answers.words.take(np.argsort(-self.weights, kind="stable")[:1])


def _own_faults(candidate: Candidate) -> _Faults:
    wrong = np.flatnonzero(candidate.blame)
    lengths = candidate.own.words.lengths[wrong]
    return _Faults(candidate.own.take(wrong), candidate.blame[wrong] / (lengths + 1) ** 2)


def _known_faults(table: Table, judge: Judge) -> _Faults:
    known = judge.known
    wrong = np.flatnonzero(table.classify(known.answers.words) != known.answers.labels)
    sureness = known.sureness(known.answers.margins[wrong])
    return _Faults(known.answers.take(wrong), known.weights[wrong] * sureness**5)


def _some_fault(candidate: Candidate, judge: Judge, only_own: bool) -> tuple[Ints, int] | None:
    """Of the kind that adds more to the cost, most often. `None` if neither adds anything."""
    errors = np.array([candidate.own_error, judge.known.error(candidate.table)])
    gains = errors / (errors + np.array([OWN_FLOOR, judge.known_floor]))
    if gains.max() < _NEGLIGIBLE:
        return None
    is_own = judge.rng.random() * gains.sum() < gains[0] or (only_own and gains[0] > 0)
    answers, weights = _own_faults(candidate) if is_own else _known_faults(candidate.table, judge)
    index = judge.rng.choice(len(weights), p=(weights + 1e-30) / (weights + 1e-30).sum())
    return answers.words[index], int(answers.labels[index])


class _OwnWords:
    """Short words of the hypothesis's own language, and their edits."""

    name = "own"

    def __init__(self, judge: Judge) -> None:
        self._judge = judge

    def check(self, hypothesis: Automaton, teacher: Teacher, meter: Meter) -> Outcome:
        candidate = self._judge.examine(Table.of(hypothesis, self._judge.model.classes), meter)
        if len(word := _own_faults(candidate).heaviest()):
            return Counterexamples(tuple(word.decode(self._judge.model.alphabet)))
        return NoneFound(len(candidate.blame))


class _KnownWords:
    """Where a few symbols stand for all, every word of those can be tried to a greater length."""

    name = "known"

    def __init__(self, judge: Judge, short: ShortAnswers) -> None:
        self._judge, self._tried_to = judge, short.length
        self._leaders_tried = set[tuple[int, ...]]()

    def check(self, hypothesis: Automaton, teacher: Teacher, meter: Meter) -> Outcome:
        table = Table.of(hypothesis, self._judge.model.classes)
        leaders = np.unique(table.groups, return_index=True)[1]
        is_deeper = exhaustive_length(len(leaders), _WORDS_OF_LEADERS) > self._tried_to + 1
        if (
            is_deeper
            and 1 < len(leaders) < len(table.groups)
            and (*leaders,) not in self._leaders_tried
        ):
            self._leaders_tried.add((*leaders,))
            deeper = ShortAnswers(self._judge.model, leaders)
            deeper.fill(
                meter.part(shares.SHORT_WORDS), _WORDS_OF_LEADERS, self._judge.lengths.longest
            )
            _learn_of_short_words(self._judge, deeper, meter, self._tried_to + 1)
        if len(word := _known_faults(table, self._judge).heaviest()):
            return Counterexamples(tuple(word.decode(self._judge.model.alphabet)))
        return NoneFound(len(self._judge.known))


class _MostTelling(InTurn):
    """Runs every test, and takes the counterexample that is shortest and surest."""

    def __init__(self, judge: Judge, *tests: EquivalenceTest) -> None:
        super().__init__(*tests)
        self._judge = judge

    def check(self, hypothesis: Automaton, teacher: Teacher, meter: Meter) -> Outcome:
        judge, words, finders, tested = self._judge, list[Word](), list[str](), 0
        for test in self.tests:
            self.found_by[name_of(test)].rounds += 1
            is_open_ended = isinstance(test, AbstractionRefinement)
            allowed = meter.at_most(_QUERIES_OF_A_TEST) if is_open_ended else meter
            match test.check(hypothesis, teacher, allowed):
                case Counterexamples(found):
                    words, finders = [*words, found[0]], [*finders, name_of(test)]
                case NoneFound(count):
                    tested += count
                case Proved() as proved:
                    return proved
        if not words:
            return OutOfBudget() if meter.exhausted else NoneFound(tested)
        answers = judge.ask(WordBatch.encode(judge.model.alphabet, words), meter)
        merits = judge.known.sureness(answers.margins) ** 2 * LENGTH_DECAY**answers.words.lengths
        self.found_by[finders[merits.argmax()]].counterexamples += 1
        return Counterexamples((words[merits.argmax()],))
