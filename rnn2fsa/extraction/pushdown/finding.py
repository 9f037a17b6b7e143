"""From a network to a stack rule and the depth to which it is followed, or to why there is none."""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.pushdown import Pushdown
from rnn2fsa.automata.pushdown_rules import nests_without_bound, rules_of
from rnn2fsa.budget import BudgetSpent, Meter
from rnn2fsa.errors import ModelFailure
from rnn2fsa.extraction import shares
from rnn2fsa.extraction.pushdown.brackets import depths_of, weights_of
from rnn2fsa.extraction.pushdown.compacting import as_pushdown
from rnn2fsa.extraction.pushdown.learner import Hypothesis
from rnn2fsa.extraction.pushdown.levels import DEEPEST, measured
from rnn2fsa.extraction.pushdown.nesting import FOLLOWED_SHARE, LEVELS_NEEDED, Nesting, NestingLevel
from rnn2fsa.extraction.pushdown.pool import ACCEPTED, REJECTED, Pool, by_length
from rnn2fsa.extraction.pushdown.search import StackLearner, explore
from rnn2fsa.extraction.request import Request, RoundReport
from rnn2fsa.languages.pushdown import PushdownGrammar
from rnn2fsa.learning.protocols import NoneFound
from rnn2fsa.learning.queries import Queries
from rnn2fsa.learning.rounds import rounds
from rnn2fsa.search.short_words import ShortAnswers, numbered_words

_SHORT_WORDS, _MEMBERS_OF_A_LENGTH = 1 << 15, 1000
_LEARNING_DEPTHS = (2, 3)


class NoStack(Exception):
    """Its text completes "No stack is proposed: ..."."""


@dataclass(frozen=True, eq=False)
class FoundStack:
    grammar: PushdownGrammar
    nesting: Nesting
    pool: Pool
    short: ShortAnswers
    is_finished: bool  # no limit cut the search or the levels short


def find_stack(
    request: Request, known: WordBatch, meter: Meter, most_levels: int = DEEPEST
) -> FoundStack:
    """`known` are words that may be members. Raises `NoStack`."""
    model, rng = request.model, np.random.default_rng([request.seed, 0, request.earlier_runs])
    try:
        short = ShortAnswers(model).fill(meter.part(shares.STACK_SHORT_WORDS), _SHORT_WORDS)
        known = known.take(slice(int(min(meter.queries_left / 10, 4 * _MEMBERS_OF_A_LENGTH))))
        members = WordBatch.join(
            [short_members(short), known.take(Queries(model, meter).ask(known) == 1)]
        )
        pool = Pool(model, by_length(members), meter)
        pool.add(by_length(members))
        if not len(pool.members.symbols):
            raise NoStack("no word was found that the network accepts. Show some with --words")
        brackets = explore(pool, rng)
        if not len(brackets.pairs):
            raise NoStack("no symbols open and close in balance in the words that it accepts")
        for depth in _LEARNING_DEPTHS:
            try:
                return _learned(
                    request, StackLearner(pool, brackets, depth, rng), short, meter, most_levels
                )
            except NoStack:
                members = pool.members
                is_deep = brackets.fit(members) & (depths_of(brackets.roles, members) > depth)
                if depth == _LEARNING_DEPTHS[-1] or not is_deep.any() or meter.exhausted:
                    raise
    except BudgetSpent:
        pass
    raise NoStack("the limit ended the search for one. Allow more time or queries")


def _learned(
    request: Request, search: StackLearner, short: ShortAnswers, meter: Meter, most_levels: int
) -> FoundStack:
    pool, is_finished, is_interrupted = search.pool, False, False
    empty = pool.graded(WordBatch.of([[]]))[0]
    pool.queries.meter = meter.part(shares.STACK_LEARNER)
    try:
        for found in rounds(search, request.model, search, meter=pool.queries.meter):
            size, alphabet = found.hypothesis.automaton.size, request.model.alphabet
            request.on_round(RoundReport.of(search.name, size, found.outcome, alphabet))
            is_finished = isinstance(found.outcome, NoneFound)
    except KeyboardInterrupt:
        is_interrupted = True
    pool.queries.meter = meter
    levels: list[NestingLevel] = []
    try:
        if search.current is None:
            raise BudgetSpent
        is_clear = empty in (ACCEPTED, REJECTED) and not request.ignore_empty
        grammar = PushdownGrammar("the rule", _simplest(search.current.hypothesis, pool, is_clear))
        _check_rule(grammar, pool, is_finished)
        pool.queries.meter = meter.part(shares.STACK_DEPTHS)
        for level in islice(measured(grammar, pool, search.rng), most_levels):
            levels.append(level)
            if is_interrupted and len(levels) >= LEVELS_NEEDED:
                break
    except (BudgetSpent, KeyboardInterrupt, ModelFailure) as stop:
        if len(levels) < LEVELS_NEEDED:
            raise
        is_finished, is_interrupted = False, is_interrupted or isinstance(stop, KeyboardInterrupt)
        if isinstance(stop, ModelFailure):
            meter.interrupt(stop)
    except NoStack:
        if is_interrupted:
            raise KeyboardInterrupt from None
        raise
    finally:
        pool.queries.meter = meter
    if is_interrupted:
        meter.interrupt()
    nesting = Nesting(tuple(levels))
    if sum(level.depth <= nesting.depth for level in levels) < LEVELS_NEEDED:
        raise NoStack(
            f"the network follows the rule that was found only to depth {nesting.depth}, and "
            f"{LEVELS_NEEDED} levels must repeat"
        )
    return FoundStack(grammar, nesting, pool, short, is_finished)


def _simplest(hypothesis: Hypothesis, pool: Pool, keeps_empty: bool) -> Pushdown:
    """Few networks are trained on the empty word, so a doubtful answer on it binds no rule."""
    automata = [
        as_pushdown(hypothesis, pool.queries.alphabet, merged=True, flips_empty=flips)
        for flips in ([False] if keeps_empty else [False, True])
    ]
    return min(automata, key=lambda automaton: (automaton.size, len(rules_of(automaton))))


def _check_rule(grammar: PushdownGrammar, pool: Pool, is_finished: bool) -> None:
    members = pool.members
    if np.average(grammar.contains(members), weights=weights_of(members)) < FOLLOWED_SHARE:
        if not is_finished:
            raise BudgetSpent
        raise NoStack("no rule with brackets was found that explains the words that it accepts")
    if not nests_without_bound(grammar.rules):
        raise NoStack(f"the brackets in the words that it accepts do not nest {LEVELS_NEEDED} deep")


def short_members(short: ShortAnswers) -> WordBatch:
    """The accepted words of each length, thinned out evenly where they are many."""
    parts = []
    for length, answers in enumerate(short.levels):
        found = np.flatnonzero(answers)
        found = found[:: len(found) // _MEMBERS_OF_A_LENGTH + 1]
        parts.append(numbered_words(found, len(short.symbols), length))
    return WordBatch.join(parts)
