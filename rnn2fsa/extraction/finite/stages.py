"""The order of a finite extraction, and the stages that follow the rule."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.budget import BudgetSpent, Meter
from rnn2fsa.extraction import shares
from rnn2fsa.extraction.finite import fidelity, rule_stages
from rnn2fsa.extraction.finite.context import Context
from rnn2fsa.extraction.finite.gathered import Gathered
from rnn2fsa.extraction.finite.ladder.climb import Climb, Climbed
from rnn2fsa.extraction.finite.ladder.ladder import Ladder
from rnn2fsa.extraction.request import Request
from rnn2fsa.extraction.table import Table
from rnn2fsa.extraction.words.samples import Sample
from rnn2fsa.extraction.words.sets import Feed, WordSets
from rnn2fsa.learning.protocols import Proved
from rnn2fsa.search.comparison import Comparison
from rnn2fsa.search.families import find_families
from rnn2fsa.search.short_words import ShortAnswers
from rnn2fsa.search.shrinking import shrunk

Stage = Callable[[Context, Gathered, Meter], Iterator[Gathered]]

_SHRUNK_FAULTS, _FAULTS_TO_GROUP = 3, 2000
_WORDS_TO_MEASURE = 320  # which leaves 20 for each length of uniformly random words
_POOR = 0.2  # an error on uniformly random words, from which the ladder is drawn on those too
_LONGEST_PROOF_SECONDS = 30


def stages_for(request: Request) -> list[Stage]:
    first, learn = rule_stages.ask_first_words, rule_stages.learn
    described = [measure, draw_words, give_way_to_constant, explain]
    if request.equivalence:
        return [first, rule_stages.learn_by_one_test, *described, prove]
    if request.z3:
        return [first, learn, draw_words, rule_stages.solve, measure, explain]
    to_the_rule = [first, learn, rule_stages.revise, rule_stages.fit]
    return [*to_the_rule, *described, climb, reconsider, explain, prove]


def nothing_yet(context: Context) -> Gathered:
    request, earlier = context.request, context.earlier
    return Gathered(
        rule=earlier.rule or Table.constant(0, len(request.model.alphabet)),
        short=ShortAnswers(request.model, shortest=request.lengths.shortest),
        climbed=Climbed(Ladder(Sample.join([]), request.ignore_empty), earlier.centres),
        hypotheses=earlier.tables,
    )


def run_stages(context: Context, now: Gathered, meter: Meter) -> Iterator[Gathered]:
    for stage in stages_for(context.request):
        with suppress(BudgetSpent):
            for found in stage(context, now, meter):
                yield (now := found)


def draw_words(context: Context, now: Gathered, meter: Meter) -> Iterator[Gathered]:
    """The three sets, and a ladder of the hypotheses so far."""
    request = context.request
    is_balanced = None if request.error is None else request.error == "balanced"
    if is_balanced is None and not len(now.user_words.choosing):
        is_balanced = True
    uniform = now.fidelity.uniform if now.fidelity and not now.fidelity.reliable else ()
    sources = context.sources(
        now.rule, with_uniform=any(each.error.value > _POOR for each in uniform)
    )
    sets = WordSets.drawn(sources, request.model, now.rule, is_balanced, meter)
    sets = sets.with_at_least(now.user_words)
    now, ladder = replace(now, sets=sets), replace(now.climbed.ladder, choosing=sets.choosing)
    for table in (*now.constants(), now.rule, *now.hypotheses):
        ladder = ladder.offered(table)
    yield replace(now, climbed=replace(now.climbed, ladder=ladder), hypotheses=())


def measure(context: Context, now: Gathered, meter: Meter) -> Iterator[Gathered]:
    needed = min(_WORDS_TO_MEASURE / max(meter.affordable, 1), shares.FIDELITY_IF_TIGHT)
    yield _measured(context, now, meter.part(max(shares.FIDELITY, needed)))


def give_way_to_constant(context: Context, now: Gathered, meter: Meter) -> Iterator[Gathered]:
    """An unreliable rule must beat a constant: on all short words, or else on drawn ones."""
    is_doubtful = not (now.fidelity and now.fidelity.reliable) and not fidelity.is_deep(
        now.rule, now.short
    )
    if is_doubtful and (constant := now.better_constant()):
        yield from measure(context, replace(now, rule=constant), meter)


def explain(context: Context, now: Gathered, meter: Meter) -> Iterator[Gathered]:
    """Shrink the rule's faults, and group them into families."""
    request, loop = context.request, context.loop
    seen = Sample.join([loop.counterexamples, now.faults, now.user_words.feed, now.sets.feed])
    words = seen.words.take(seen.wrong(now.rule) & (seen.words.lengths > 0))
    if now.families or not len(words):
        return
    automaton = now.rule.automaton(request.model.alphabet, request.model.classes)

    def comparison(share: float) -> Comparison:
        return Comparison.of(automaton, request.model, meter.part(share), 1, request.max_length)

    if not len(now.short.faults(now.rule, 1)):
        shrinking = comparison(shares.SHRINKING)
        shortest = words.take(np.argsort(words.lengths, kind="stable")[:_SHRUNK_FAULTS])
        loop.keep(WordBatch.of(shrunk(shrinking, word, context.rng) for word in shortest), meter)
    if now.fitted_to is None and now.rule.size > 1:
        words = WordBatch.join([now.short.faults(now.rule, 1, _SHRUNK_FAULTS), words])
        some = words.take(slice(_FAULTS_TO_GROUP))
        is_reliable = now.fidelity and now.fidelity.reliable
        share = shares.FAMILIES if is_reliable else shares.FAMILIES_OF_A_POOR_RULE
        families = find_families(comparison(share), some, context.rng)
        yield replace(now, families=families)
        loop.keep(WordBatch.encode(automaton.alphabet, [each.example for each in families]), meter)


def climb(context: Context, now: Gathered, meter: Meter) -> Iterator[Gathered]:
    feed = Feed(now.sets, now.rule, context.request.model, context.rng)
    work = Climb(context.request, now.climbed, feed, now.short, context.loop, context.rng)
    for climbed in work.run(now.rule, meter.part(shares.LADDER)):
        yield replace(now, climbed=climbed)


def reconsider(context: Context, now: Gathered, meter: Meter) -> Iterator[Gathered]:
    """Another rule takes the place of the first only if it can still be measured."""
    rule = rule_stages.rule_among_rungs(context, now, meter.part(shares.SECOND_THOUGHTS))
    if rule.is_like(now.rule):
        return
    other = _measured(context, replace(now, rule=rule), meter.part(shares.SECOND_FIDELITY))
    is_measured = other.fidelity and other.fidelity.agreement and not other.better_constant()
    if is_measured or (now.climbed.settled and rule.is_like(now.climbed.settled.table)):
        yield other


def prove(context: Context, now: Gathered, meter: Meter) -> Iterator[Gathered]:
    """How far a proof gets depends on the clock, so only a time limit leaves room for one."""
    if not (settled := now.climbed.settled):
        return
    if isinstance(settled.outcome, Proved):
        yield replace(now, finished="proved")
        return
    yield replace(now, finished="none found")
    samples = now.sets.feed, now.sets.choosing, now.sets.figures
    is_flawless = not any(sample.wrong(settled.table).any() for sample in samples)
    if meter.budget.seconds and is_flawless and not meter.exhausted:
        automaton = context.loop.hypothesis_of(settled.table)
        share = min(shares.PROOF, _LONGEST_PROOF_SECONDS / meter.seconds_left)
        if context.request.prove(automaton, meter.part(share, of_queries=1)):
            yield replace(now, finished="proved")


def _measured(context: Context, now: Gathered, meter: Meter) -> Gathered:
    found, known = fidelity.measured(context, now, meter), context.judge.known
    faults = Sample.join([found.faults, Sample.of(known.answers.words, known.answers.labels)])
    faults = faults.take(faults.wrong(now.rule))
    return replace(now, fidelity=found.fidelity, faults=faults, families=())
