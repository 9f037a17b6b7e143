"""From what was gathered to the result: figures on unseen words, and replayed counterexamples."""

from dataclasses import replace

import numpy as np

from rnn2fsa.automata.alphabet import Word
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Output
from rnn2fsa.budget import Meter
from rnn2fsa.extraction.finite.figures import Figures
from rnn2fsa.extraction.finite.gathered import Gathered
from rnn2fsa.extraction.finite.learning import LearningLoop
from rnn2fsa.extraction.finite.result import Extraction, Fault, Rung
from rnn2fsa.extraction.finite.visitors import visitors_of
from rnn2fsa.extraction.request import Request
from rnn2fsa.extraction.result import Stop
from rnn2fsa.extraction.stopping import replayed
from rnn2fsa.extraction.table import Table
from rnn2fsa.extraction.words.samples import Sample
from rnn2fsa.learning.protocols import NoneFound

_FAULTS_SHOWN, _SUSPECTS_A_RUNG = 5, 2


def conclude(
    request: Request, now: Gathered, loop: LearningLoop, kind: str, stopped: Stop, meter: Meter
) -> Extraction:
    model, figures, tables = request.model, now.sets.figures, _tables(request, now)
    rule_index = tables.index(now.rule)
    wrong = [figures.wrong(table) for table in tables]
    seen = [loop.counterexamples, now.faults, *now.user_words, now.sets.choosing, now.sets.feed]
    suspects = [
        _shortest_wrong(request, now, table, figures.words.take(mistakes), seen)
        for table, mistakes in zip(tables, wrong, strict=True)
    ]
    users = Sample.join([*now.user_words])
    yours = _shortest(users.words.take(users.wrong(now.rule)), _FAULTS_SHOWN)
    answers = replayed(model, WordBatch.join([yours, *suspects]).decode(model.alphabet), meter)
    faults = [_confirmed(request, *pair, answers) for pair in zip(tables, suspects, strict=True)]
    measured, settled = Figures(request, figures, kind), now.climbed.settled
    tested = settled.outcome.tested if settled and isinstance(settled.outcome, NoneFound) else 0
    ladder = tuple(
        measured.rung(table, mistakes, found, _choosing_error(now, table))
        for table, mistakes, found in zip(tables, wrong, faults, strict=True)
    )
    own = [replace(each, is_yours=True) for each in _confirmed(request, now.rule, yours, answers)]
    others = [each for each in faults[rule_index] if each.word not in [o.word for o in own]]
    rule, beyond = ladder[rule_index], " and beyond it" * now.sets.is_blend
    return Extraction(
        kind=kind,
        ladder=ladder,
        rule=rule,
        faults=(*own, *others)[:_FAULTS_SHOWN],
        stopped=stopped,
        evidence=measured.evidence(now.short.length, now.sets.longest_short, tested, beyond),
        fidelity=now.fidelity,
        families=() if kind == "mealy" else now.families,  # which name a Moore machine's states
        learner=loop.learner_name,
        found_by=loop.found_by,
        class_names=model.class_names,
        visitors=visitors_of(rule.automaton, request.words) if request.words else (),
        centres=now.climbed.centres,
        notes=now.notes,
        warnings=(*loop.warnings, *_warnings(request, now, rule, seen)),
    )


def _tables(request: Request, now: Gathered) -> list[Table]:
    """The ladder's steps, the rule, and a table that the search could not fault.

    Steps above `max_states` stay only where an earlier run may have found them.
    """
    limit = np.inf if request.earlier_runs else request.max_states or np.inf
    steps = [step.table for step in now.climbed.ladder.steps if step.table.size <= limit]
    steps = steps or [Table.constant(now.rule.labels[0], len(now.rule.groups)), *now.hypotheses]
    named, settled = [now.rule], now.climbed.settled
    named += [settled.table] if settled and not settled.table.is_like(now.rule) else []
    earlier = [rung.table for rung in request.earlier.ladder] if request.earlier else []
    steps += [table for table in earlier if table.size > max(step.size for step in steps)]
    others = [table for table in steps if not any(map(table.is_like, named))]
    others = [table for table in others if max(table.size, now.rule.size) > 1]  # one constant
    return sorted([*named, *others], key=lambda table: table.size)


def _choosing_error(now: Gathered, table: Table) -> float:
    error, settled = now.climbed.ladder.error_of(table), now.climbed.settled
    return -1 if not error and settled and table.is_like(settled.table) else error


def _shortest_wrong(
    request: Request, now: Gathered, table: Table, known: WordBatch, samples: list[Sample]
) -> WordBatch:
    most = _FAULTS_SHOWN if table is now.rule else _SUSPECTS_A_RUNG
    if len(words := now.short.faults(table, request.lengths.shortest, most)) == most:
        return words
    words = _shortest(WordBatch.join([words, known]), most)
    for sample in samples:
        shorter = sample.take(
            sample.words.lengths < (words.lengths[-1] if len(words) == most else np.inf)
        )
        found = request.lengths.kept(shorter.words.take(shorter.wrong(table)))
        words = _shortest(WordBatch.join([words, found]), most)
    return words


def _shortest(words: WordBatch, most: int) -> WordBatch:
    words = words.take(np.argsort(words.lengths, kind="stable")[: 20 * most])
    distinct = {tuple(word.tolist()) for word in words}
    return WordBatch.of(sorted(distinct, key=lambda word: (len(word), word))[:most])


def _confirmed(
    request: Request, table: Table, words: WordBatch, answers: dict[Word, Output]
) -> list[Fault]:
    model = request.model
    pairs = zip(words.decode(model.alphabet), table.classify(words), strict=True)
    return [
        Fault(word, answers[word], model.classes[label])
        for word, label in pairs
        if word in answers and answers[word] != model.classes[label]
    ]


def _warnings(request: Request, now: Gathered, rule: Rung, seen: list[Sample]) -> list[str]:
    warnings, advice = [], "If the network was not trained on that word, pass --ignore-empty."
    if not request.ignore_empty and now.rule.cheapest_start().size < now.rule.size:
        warnings.append(
            "One of the rule's states is there only for the network's answer on the empty word. "
            + advice
        )
    elif rule.counterexample == ():
        warnings.append(f"The network breaks the rule on the empty word. {advice}")
    levels = now.short.levels[request.lengths.shortest :]
    answers = np.concatenate([*levels, *(sample.labels for sample in seen)])
    if len(answers) and answers.min() == answers.max():
        warnings.append(
            "The network gave one answer on every word tried. "
            "Show it words of the other kind with --words, and check `rnn2fsa inspect`."
        )
    return warnings
