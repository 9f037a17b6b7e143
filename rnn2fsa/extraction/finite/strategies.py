"""Three ways through an extraction: the default, one equivalence test alone, and z3."""

from contextlib import suppress

import numpy as np

from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.budget import Budget, BudgetSpent, Meter
from rnn2fsa.extraction.finite.climb import climb, most_telling, tidied
from rnn2fsa.extraction.finite.improving import Improver
from rnn2fsa.extraction.finite.job import Job
from rnn2fsa.extraction.finite.pupil import Pupil
from rnn2fsa.extraction.finite.rule import SHALLOW, better_rule, merit
from rnn2fsa.extraction.table import Table
from rnn2fsa.extraction.words.samples import Sample
from rnn2fsa.learning.protocols import Counterexamples, EquivalenceTest, Learner, NoneFound
from rnn2fsa.learning.rounds import rounds
from rnn2fsa.learning.samples.smallest import smallest_automaton
from rnn2fsa.search.short_words import all_words, exhaustive_length

_SHRUNK_FAULTS = 3
_PILOTS = 2
_SOLVER_SECONDS = 60  # where only queries are limited
_SOLVER_WORDS = 256  # of one length, and as many drawn words again


def by_all_means(job: Job, learner: Learner) -> None:
    pupil = Pupil(job.model, learner)
    lessons = _to_the_rule(job, pupil)
    assert job.rule is not None
    _shrink_faults(job, job.rule)
    Improver(job, pupil, lessons).run()
    if job.settled:
        job.ladder.offer(job.settled)
    job.rule = better_rule(job.ladder.scored(job.rule), job.ladder.steps, job.known).table


def by_one_test(job: Job, learner: Learner, test: EquivalenceTest) -> None:
    """Only the test answers equivalence queries. Other words choose the rule and give figures."""
    job.short.fill(job.meter.part(0.15))
    meter = job.meter.part(0.75)
    for found in rounds(learner, job.model, test, kind="moore", meter=meter):
        table = tidied(job, Table.of(found.hypothesis, job.model.classes))
        if table.size > min(job.max_states or job.size_limit, job.size_limit):
            job.stop = "state limit"
            break
        if isinstance(found.outcome, Counterexamples):
            with suppress(BudgetSpent):
                job.hunter.keep(found.outcome.words[:1], job.meter)
        if not job.first_rungs or table.size > 1.04 * job.first_rungs[-1].size:
            job.first_rungs.append(table)
        if isinstance(found.outcome, NoneFound):
            job.first_rungs.append(table)
            job.settled, job.words_tested = table, found.outcome.tested
            if found.outcome.guarantee:
                job.notes.append(f"For the last hypothesis: {found.outcome.guarantee}.")
    rungs = job.first_rungs or job.constants()
    job.first_rungs = rungs
    job.rule = max(rungs, key=lambda table: merit(table, job.known, job.shortest))
    job.draw_words(job.rule)
    job.rule = better_rule(job.ladder.scored(job.rule), job.ladder.steps, job.known).table
    _shrink_faults(job, job.rule)


def by_solver(job: Job, learner: Learner) -> None:
    """The rule is the smallest automaton that fits the network's answers on a sample."""
    model, width = job.model, len(job.model.alphabet)
    _to_the_rule(job, Pupil(model, learner))
    lengths = range(
        job.shortest, min(exhaustive_length(width, _SOLVER_WORDS), job.short.length) + 1
    )
    short = WordBatch.join([words for length in lengths for words in all_words(width, length)])
    answers = np.concatenate([np.zeros(0, int), *(job.short.levels[length] for length in lengths)])
    drawn = job.feed.take(np.flatnonzero(~job.feed.is_long)[:_SOLVER_WORDS])
    if job.own_words is None:
        drawn = job.feed.take(np.argsort(job.feed.words.lengths, kind="stable")[:_SOLVER_WORDS])
    sample = Sample.join([Sample(short, answers, np.zeros(len(short), bool)), drawn])
    if not len(sample):
        return
    found = smallest_automaton(
        model.alphabet,
        sample.words.decode(model.alphabet),
        [model.classes[label] for label in sample.labels],
        meter=job.meter.part(0.9)
        if job.meter.budget.seconds
        else Meter(Budget(seconds=_SOLVER_SECONDS)),
        max_states=job.max_states,
        seed=job.seed,
    )
    job.rule = Table.of(found.automaton.minimised(), model.classes)
    job.ladder.offer(job.rule)
    job.stop = "time limit" if found.out_of_time else "solved"
    verdict = f"z3 proved that {found.lower_bound} states are needed"
    if found.proved_minimal:
        verdict = "z3 proved that no smaller automaton does"
    fitted = found.words - len(found.mistakes)
    share = f"{fitted:,} of" if found.mistakes else "all"
    job.notes.append(f"The rule fits the network on {share} {found.words:,} words; {verdict}.")
    _shrink_faults(job, job.rule)


def _to_the_rule(job: Job, pupil: Pupil) -> int:
    job.short.fill(job.meter.part(0.25))
    lessons = climb(job, pupil)
    around = job.rule = job.earlier.rule or job.rule or job.constants()[0]
    if job.own_words is None and (
        around.size == 1 or (job.depth < SHALLOW and not job.earlier.rule)
    ):
        # Short words could not tell. Seek a language and a rule for it in turn.
        around = most_telling(job)
        for pilot in range(1, _PILOTS + 1):
            job.draw_words(around, pilot)
            Improver(job, pupil, lessons).find_small_rungs(job.meter.part(0.12))
            job.first_rungs += [step.table for step in job.ladder.steps]
            job.rule = better_rule(job.ladder.scored(job.rule), job.ladder.steps, job.known).table
            around = job.rule if job.rule.size > 1 else around
    job.draw_words(around)
    return lessons


def _shrink_faults(job: Job, rule: Table) -> None:
    if len(job.short.faults(rule, job.shortest)):
        return
    words, meter = job.feed.words.take(job.feed.wrong(rule)), job.meter.part(0.04)
    with suppress(BudgetSpent):
        for index in np.argsort(words.lengths, kind="stable")[:_SHRUNK_FAULTS]:
            job.hunter.shrunk(rule, words.take(np.array([index])), meter)
