"""From what a job gathered to the result: figures on unseen words, and replayed counterexamples."""

import numpy as np

from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.extraction.finite.job import Job
from rnn2fsa.extraction.finite.result import Evidence, Extraction, Fault, Rung
from rnn2fsa.extraction.result import Stop
from rnn2fsa.extraction.table import Table

_FAULTS_SHOWN = 5


def conclude(job: Job, kind: str, stopped: Stop) -> Extraction:
    model, figures = job.model, job.figures
    tables, rule = _rungs(job)
    wrong = [figures.wrong(table) for table in tables]
    pool, unfaulted = _Pool(job), job.unfaulted
    suspects = [
        pool.faults(table, figures.words.take(mistakes), _FAULTS_SHOWN if table is rule else 2)
        for table, mistakes in zip(tables, wrong, strict=True)
    ]
    faults = _replayed(job, tables, suspects)
    ladder = tuple(
        Rung(
            short_error=figures.part_error(mistakes, long=False),
            long_error=figures.part_error(mistakes, long=True),
            counterexample=found[0].word if found else None,
            table=table,
            spelling=(model.alphabet, model.classes, kind),
            choosing_error=-1 if table.is_like(unfaulted) else job.ladder.error_of(table),
        )
        for table, mistakes, found in zip(tables, wrong, faults, strict=True)
    )
    constant = min((figures.wrong(table) for table in job.constants()), key=figures.error)
    evidence = Evidence(
        exhaustive_length=job.short.length,
        short_words=int((~figures.is_long).sum()),
        long_words=int(figures.is_long.sum()),
        longest_short=job.longest_short,
        longest_long=int(figures.words.lengths.max(initial=0)),
        baseline_short_error=figures.part_error(constant, long=False),
        baseline_long_error=figures.part_error(constant, long=True),
        words_tested=job.words_tested,
        ignores_empty=job.ignore_empty,
        error="balanced" if figures.is_balanced else "plain",
    )
    return Extraction(
        kind=kind,
        centres=job.centres,
        ladder=ladder,
        rule=ladder[tables.index(rule)],
        faults=tuple(faults[tables.index(rule)]),
        stopped=stopped,
        evidence=evidence,
        notes=tuple(job.notes),
        warnings=tuple(_warnings(job, rule)),
    )


def _rungs(job: Job) -> tuple[list[Table], Table]:
    """The ladder's steps, the rule, and a table that the search could not fault.

    Steps above `max_states` stay only where an earlier run may have found them.
    """
    limit = np.inf if job.earlier.runs else job.max_states or np.inf
    tables = [step.table for step in job.ladder.steps if step.table.size <= limit]
    tables = tables or [*job.earlier.tables] or job.constants()[:1]
    rule = job.rule or (job.first_rungs or tables)[-1]
    named = [rule] if job.settled is None or job.settled.is_like(rule) else [rule, job.settled]
    tables += [table for table in job.earlier.tables if table.size > tables[-1].size]
    others = [table for table in tables if not any(map(table.is_like, named))]
    return sorted([*named, *others], key=lambda table: table.size), rule


class _Pool:
    """Every word whose answer is known, shortest first."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._samples = [job.hunter.found, job.ladder.choosing, job.feed]

    def faults(self, table: Table, known: WordBatch, most: int) -> WordBatch:
        job = self._job
        if len(words := job.short.faults(table, job.shortest, most)) == most:
            return words
        known = known.take(np.argsort(known.lengths, kind="stable")[: 4 * most])
        parts, bound = [words, known], known.lengths.max() if len(known) >= most else np.inf
        for sample in self._samples:
            shorter = sample.take(sample.words.lengths < bound)
            wrong = np.flatnonzero(shorter.wrong(table))
            wrong = wrong[np.argsort(shorter.words.lengths[wrong], kind="stable")]
            parts.append(shorter.words.take(wrong[: 4 * most]))
        distinct = {tuple(word.tolist()) for word in WordBatch.join(parts)}
        return WordBatch.of(sorted(distinct, key=lambda word: (len(word), word))[:most])


def _replayed(job: Job, tables: list[Table], suspects: list[WordBatch]) -> list[list[Fault]]:
    model = job.model
    words = list(dict.fromkeys(WordBatch.join(suspects).decode(model.alphabet)))
    answers = dict(zip(words, model.replay_all(words), strict=True))
    return [
        [
            Fault(word, answers[word], model.classes[label])
            for word, label in zip(batch.decode(model.alphabet), table.classify(batch), strict=True)
            if answers[word] != model.classes[label]
        ]
        for table, batch in zip(tables, suspects, strict=True)
    ]


def _warnings(job: Job, rule: Table) -> list[str]:
    warnings = sorted(job.warnings)
    if not job.ignore_empty and rule.cheapest_start().size < rule.size:
        warnings.append(
            "One of the rule's states is there only for the network's answer on the empty word. "
            "If the network was not trained on that word, pass --ignore-empty."
        )
    seen = np.concatenate(
        [*job.short.levels[job.shortest :], job.feed.labels, job.hunter.found.labels]
    )
    if len(seen) and seen.min() == seen.max():
        warnings.append(
            "The network gave one answer on every word tried. "
            "Show it words of the other kind with --words, and check `rnn2fsa inspect`."
        )
    return warnings
