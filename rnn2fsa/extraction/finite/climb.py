"""The first rungs, climbed by shortest counterexamples, and the rule among them."""

from contextlib import suppress

import numpy as np

from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.budget import BudgetSpent, Meter
from rnn2fsa.extraction.finite.job import Job
from rnn2fsa.extraction.finite.pupil import Pupil
from rnn2fsa.extraction.finite.rule import SHALLOW, merit
from rnn2fsa.extraction.table import Table
from rnn2fsa.extraction.words.samples import Sample
from rnn2fsa.extraction.words.scouting import scouted
from rnn2fsa.learning.queries import Queries
from rnn2fsa.networks.protocol import Stepper
from rnn2fsa.search.short_words import ShortAnswers

_LEADER_WORDS = 1 << 15
_MOST_DEEPENED_STATES = 40
_PILOT_WORDS = 2000


def climb(job: Job, pupil: Pupil) -> int:
    """Set `job.rule`. Returns the number of lessons after which the pupil had it."""
    known, lessons = job.known, {}
    meter, most_merit = job.meter.part(0.25), 0.0

    def note() -> Table:
        table = tidied(job, pupil.table(meter))
        job.first_rungs.append(table)
        lessons[table] = pupil.lessons
        return table

    with suppress(BudgetSpent):
        while True:
            table = note()
            word = job.short.faults(table, job.shortest)
            if not len(word) and (leaders := pupil.leaders()) is not None:
                if len(leaders) > 1 and not np.array_equal(leaders, known[-1].symbols):
                    deeper = ShortAnswers(job.model, leaders).fill(meter.part(0.3), _LEADER_WORDS)
                    known[1:] = [deeper]
                word = known[-1].faults(table, job.shortest)
            most_merit = max(most_merit, merit(table, known, job.shortest))
            could_win = (job.depth + 1) ** 2 / table.size >= most_merit
            if not len(word) or not (could_win or table.size < 16):
                break
            pupil.teach(word, meter)
    rungs = list(lessons) or job.constants()[:1]
    rule = job.rule = max(rungs, key=lambda table: merit(table, known, job.shortest))
    if job.depth < SHALLOW or rule.size == 1:
        _scout(job)
        meter = job.meter.part(0.15)
        with suppress(BudgetSpent):
            own = _own_sample(job, meter)
            while (table := note()).size < _MOST_DEEPENED_STATES:
                if not len(word := _short_fault(job, table, own, meter)):
                    break
                pupil.teach(word, meter)
    return lessons.get(rule, 0)


def tidied(job: Job, table: Table) -> Table:
    return table.minimised().cheapest_start() if job.ignore_empty else table.minimised()


def _scout(job: Job) -> None:
    if job.own_words is None and isinstance(job.model, Stepper):
        usual = int(np.bincount(np.concatenate([[0], *job.short.levels])).argmax())
        found = scouted(job.model, usual, job.meter.part(0.1), job.rng)
        job.scouted, job.hunter.found = found.words, Sample.join([job.hunter.found, found])


def _own_sample(job: Job, meter: Meter) -> Sample:
    if job.own_words is None:
        return Sample.join([])
    source = job.sources(job.constants()[0], 1)[0]
    return Sample.drawn(source, Queries(job.model, meter.part(0.3)), 2 * _PILOT_WORDS)


def _short_fault(job: Job, table: Table, own: Sample, meter: Meter) -> WordBatch:
    if len(word := job.short.faults(table, job.shortest)):
        return word
    seen = own if job.own_words is not None else job.hunter.found
    words = seen.words.take(seen.wrong(table))
    if not len(words) and job.own_words is None:
        words = job.hunter.hunt(table, meter, thorough=False)
    if not len(words):
        return words
    return job.hunter.shrunk(table, words.take(np.argmin(words.lengths, keepdims=True)), meter)


def most_telling(job: Job) -> Table:
    """The first rung around whose language the network's answers vary most."""
    rungs = job.first_rungs[:: -max(len(job.first_rungs) // 8, 1)] or job.constants()
    meter, spreads = job.meter.part(0.03), []
    for index, rung in enumerate(rungs):
        queries = Queries(job.model, meter.part(1 / (len(rungs) - index)))
        labels = Sample.drawn(job.sources(rung, 1, index)[0], queries, _PILOT_WORDS // 5).labels
        spreads.append(
            1 - np.bincount(labels, minlength=1).max() / (len(labels) + 1e-9) if len(labels) else 0
        )
    return rungs[int(np.argmax(spreads))]
