"""The stages that find the rule. Each takes what was gathered, and yields more as it works."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.budget import BudgetSpent, Meter
from rnn2fsa.extraction import shares
from rnn2fsa.extraction.finite.context import Context, Stream
from rnn2fsa.extraction.finite.fidelity import is_deep
from rnn2fsa.extraction.finite.gathered import Gathered
from rnn2fsa.extraction.finite.ladder.climb import OFFER_RATE, Settled, size_limit
from rnn2fsa.extraction.finite.ladder.grower import Grower
from rnn2fsa.extraction.finite.rule import fitting
from rnn2fsa.extraction.finite.rule.descent import revised
from rnn2fsa.extraction.finite.rule.first_words import gather_known_words, is_dense
from rnn2fsa.extraction.finite.rule.hypotheses import learned
from rnn2fsa.extraction.finite.rule.solver import solved
from rnn2fsa.extraction.result import Stop
from rnn2fsa.extraction.table import Table
from rnn2fsa.extraction.words.samples import Sample
from rnn2fsa.extraction.words.sets import UserWords
from rnn2fsa.learning.protocols import NoneFound, Proved
from rnn2fsa.learning.queries import Queries
from rnn2fsa.search.equivalence import InTurn, SearchTest

_RULE_QUERIES = 300_000  # for the learner, so that a long run has its rule early
_SHARP_OWN, _SHARP_KNOWN, _SHARP_USER = 0.05, 0.15, 0.05  # the errors of a rule that needs no fit
_FEWEST_CHOOSING_WORDS, _FITTED_WORDS = 20, 40_000
_RUNGS_JUDGED = 6


def ask_first_words(context: Context, now: Gathered, meter: Meter) -> Iterator[Gathered]:
    request = context.request
    now.short.fill(meter.part(shares.SHORT_WORDS), max_length=request.max_length)
    if context.division:
        now = replace(now, user_words=UserWords.asked(context.division, request.model, meter))
    yield now
    earlier = WordBatch.encode(request.model.alphabet, context.earlier.counterexamples)
    context.loop.keep(earlier, meter)
    own = now.user_words.feed.words
    gather_known_words(context.judge, now.short, own, meter.part(shares.KNOWN_WORDS))
    if context.earlier.rule:
        context.judge.examine(context.earlier.rule, meter)


def learn(context: Context, now: Gathered, meter: Meter) -> Iterator[Gathered]:
    share = shares.RULE_LEARNER if is_dense(now.short) else shares.RULE_LEARNER_IF_SPARSE
    part, loop = meter.part(share).at_most(_RULE_QUERIES), context.loop
    for table in learned(context.judge, loop.grouped(loop.first_learner), now.short, loop, part):
        yield (now := _with_cheapest(context, now, table))


def learn_by_one_test(context: Context, now: Gathered, meter: Meter) -> Iterator[Gathered]:
    """Only the user's test answers equivalence queries. The criterion picks a hypothesis."""
    request, loop, offered = context.request, context.loop, 0
    assert request.equivalence
    test = InTurn(request.equivalence)
    for each in test.tests if request.max_length else ():
        if isinstance(each, SearchTest):
            each.within(0, request.max_length)
    limit = min(request.max_states or np.inf, size_limit(len(request.model.alphabet)))
    for table, outcome in loop.rounds(
        loop.first_learner, test, meter.part(shares.ONE_TEST_LEARNER)
    ):
        table = now.climbed.ladder.tidied(table)
        if table.size > limit:
            yield replace(now, finished="state limit")
            return
        if isinstance(outcome, NoneFound | Proved):
            guarantee = outcome.guarantee if isinstance(outcome, NoneFound) else ""
            notes = (f"For the last hypothesis: {guarantee}.",) * bool(guarantee)
            now = replace(
                now, climbed=replace(now.climbed, settled=Settled(table, outcome)), notes=notes
            )
        if table.size > OFFER_RATE * offered or now.climbed.settled:
            offered = table.size
            if context.judge.could_win(table.size):
                with suppress(BudgetSpent):
                    context.judge.examine(table, meter)
            yield (now := _with_cheapest(context, now, table))


def revise(context: Context, now: Gathered, meter: Meter) -> Iterator[Gathered]:
    """Briefly, where short words show every class and so have taught the learner most of it."""
    is_brief = is_deep(now.rule, now.short) or is_dense(now.short)
    is_dear = meter.pace < np.inf and len(now.user_words.choosing) >= _FEWEST_CHOOSING_WORDS
    share = shares.SLOW_REVISION if is_dear else shares.RULE_REVISION
    part = meter.part(shares.BRIEF_REVISION if is_brief else share)
    for _ in revised(context.judge, part):
        yield _with_cheapest(context, now)
    yield _with_cheapest(context, now)


def fit(context: Context, now: Gathered, meter: Meter) -> Iterator[Gathered]:
    """Where no automaton describes the network sharply, the user's words count as well."""
    request, (feed, choosing, _) = context.request, now.user_words
    part = meter.part(shares.RULE_FITTING)
    if request.word_classes:
        sentences = request.word_classes.fitting_sample(part.part(shares.FITTED_SENTENCES))
        is_choosing = np.arange(len(sentences)) % 4 == 3
        feed, choosing = sentences.take(~is_choosing), sentences.take(is_choosing)
    if len(choosing) < _FEWEST_CHOOSING_WORDS:
        return
    source = context.sources(now.rule, Stream.FITTING)[0]
    if not request.word_classes:
        if _is_sharp(context, now):
            return
        queries = Queries(request.model, part.part(shares.FITTED_WORDS))
        drawn = Sample.drawn(source, queries, _FITTED_WORDS)
        feed = max(feed, Sample.of(drawn.words, drawn.labels), key=len)
    is_balanced = feed.has_rare_class if request.error is None else request.error == "balanced"
    feed, choosing = (replace(each, is_balanced=is_balanced) for each in (feed, choosing))
    yield (now := _with_cheapest(context, replace(now, fitted_to=choosing)))
    grower = Grower(request.model, lambda count: source(count)[0], request.lengths, context.rng)
    fitter = fitting.Fitter(feed, len(choosing), context.judge.symbol_order, context.rng)
    for table in fitter.fitted(grower, part):
        context.judge.examine(table, meter)
        yield (now := _with_cheapest(context, now, table))


def solve(context: Context, now: Gathered, meter: Meter) -> Iterator[Gathered]:
    if solution := solved(context.request, now.short, now.sets.feed, meter):
        climbed = replace(now.climbed, ladder=now.climbed.ladder.offered(solution.table))
        stop: Stop = "solved" if solution.is_finished else "time limit"
        yield replace(
            now, rule=solution.table, climbed=climbed, finished=stop, notes=(solution.note,)
        )


def rule_among_rungs(context: Context, now: Gathered, meter: Meter) -> Table:
    """The ladder may hold a better rule. A table that the teacher proved needs no judging."""
    judge, settled = context.judge, now.climbed.settled
    if settled and isinstance(settled.outcome, Proved):
        return settled.table
    rungs = [step.table for step in now.climbed.ladder.steps]
    if now.fitted_to:
        rungs = [table for table in rungs if table.size <= fitting.MOST_STATES]
    else:
        rungs = [table for table in rungs[: 20 * _RUNGS_JUDGED] if judge.could_win(table.size)]
        rungs = rungs[:: len(rungs) // _RUNGS_JUDGED + 1] + ([settled.table] if settled else [])
    with suppress(BudgetSpent):
        for table in rungs[::-1][: _RUNGS_JUDGED + 1]:
            judge.examine(table, meter)
    return _with_cheapest(context, now).rule


def _with_cheapest(context: Context, now: Gathered, *hypotheses: Table) -> Gathered:
    cheapest = context.judge.cheapest(now.fitted_to)
    rule = cheapest.table if cheapest else now.rule
    return replace(now, rule=rule, hypotheses=(*now.hypotheses, *hypotheses))


def _is_sharp(context: Context, now: Gathered) -> bool:
    if not (rule := context.judge.cheapest()):
        return False
    if (
        not is_dense(now.short)
        and now.user_words.choosing.wrong(rule.table).mean() <= 2 * _SHARP_USER
    ):
        return True
    return is_deep(rule.table, now.short) or (
        rule.own_error <= _SHARP_OWN
        and context.judge.known.error(rule.table) <= _SHARP_KNOWN
        and now.user_words.choosing.wrong(rule.table).mean() <= _SHARP_USER
    )
