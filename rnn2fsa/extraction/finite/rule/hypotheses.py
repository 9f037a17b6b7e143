"""Candidates from the learner, which is given the shortest and surest counterexamples."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from rnn2fsa.automata.alphabet import Word
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Automaton
from rnn2fsa.budget import BudgetSpent, Meter
from rnn2fsa.extraction import shares
from rnn2fsa.extraction.finite.learning import LearningLoop
from rnn2fsa.extraction.finite.rule.faults import known_faults, own_faults
from rnn2fsa.extraction.finite.rule.first_words import learn_of_short_words
from rnn2fsa.extraction.finite.rule.judge import Judge
from rnn2fsa.extraction.finite.rule.known_words import LENGTH_DECAY
from rnn2fsa.extraction.table import Table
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
from rnn2fsa.search.short_words import ShortAnswers, exhaustive_length

_MOST_STATES = 150  # the ladder's rungs are candidates too
_WORDS_OF_LEADERS = 1 << 15
_QUERIES_OF_A_TEST, _MOST_OF_WHAT_IS_LEFT = 1500, 0.2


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
            if table.size > _MOST_STATES or not judge.could_win(table.size):
                return


class _OwnWords:
    """Short words of the hypothesis's own language, and their edits."""

    name = "own"

    def __init__(self, judge: Judge) -> None:
        self._judge = judge

    def check(self, hypothesis: Automaton, teacher: Teacher, meter: Meter) -> Outcome:
        candidate = self._judge.examine(Table.of(hypothesis, self._judge.model.classes), meter)
        if len(word := own_faults(candidate).heaviest()):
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
            learn_of_short_words(self._judge, deeper, meter, self._tried_to + 1)
        if len(word := known_faults(table, self._judge).heaviest()):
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
            most = int(min(_QUERIES_OF_A_TEST, _MOST_OF_WHAT_IS_LEFT * meter.queries_left))
            allowed = meter.at_most(most) if is_open_ended else meter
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
