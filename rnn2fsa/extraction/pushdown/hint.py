"""Whether a user who chose no kind should hear of `--kind pushdown`."""

from dataclasses import replace

import numpy as np

from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.budget import BudgetSpent, Meter
from rnn2fsa.extraction import shares
from rnn2fsa.extraction.pushdown.brackets import Brackets, depths_of
from rnn2fsa.extraction.pushdown.finding import NoStack, find_stack, short_members
from rnn2fsa.extraction.pushdown.nesting import LEVELS_NEEDED
from rnn2fsa.extraction.pushdown.pool import by_length
from rnn2fsa.extraction.request import Request
from rnn2fsa.learning.queries import Queries
from rnn2fsa.networks.protocol import ACCEPTOR
from rnn2fsa.search.short_words import ShortAnswers

_MOST_SYMBOLS = 256
_SHORT_WORDS, _OWN_WORDS, _DEEPENED_WORDS = 1 << 10, 200, 30
_LEAST_ACCEPTED = 0.2  # of the deep words, for the search to be worth its time


def hint_of_stack(request: Request, meter: Meter) -> str | None:
    """A glance comes first, and then the search of `--kind pushdown`, to three levels."""
    model = request.model
    if model.classes != ACCEPTOR or len(model.alphabet) > _MOST_SYMBOLS or request.max_length:
        return None
    own = by_length(request.words or WordBatch.of([])).take(slice(_OWN_WORDS))
    try:
        if not _seems_nested(request, own, meter):
            return None
        stack = find_stack(replace(request, on_round=lambda _: None), own, meter, LEVELS_NEEDED)
    except (NoStack, BudgetSpent):
        return None
    rule, spell = stack.grammar.pushdown, model.alphabet.format
    opening, closing = (" ".join(spell([s]) for s in side) for side in (rule.opening, rule.closing))
    return (
        f"The network seems to match {opening} with {closing}, at least {LEVELS_NEEDED} deep. "
        "For a rule with a stack, use --kind pushdown."
    )


def _seems_nested(request: Request, own: WordBatch, meter: Meter) -> bool:
    """Whether some symbols balance in its short members, and may be repeated."""
    model, queries = request.model, Queries(request.model, meter)
    short = ShortAnswers(model).fill(meter.part(shares.STACK_GLANCE), _SHORT_WORDS)
    members = WordBatch.join([short_members(short), own.take(queries.ask(own) == 1)])
    if not len(members := by_length(members.take(members.lengths > 0))):
        return False
    brackets = Brackets.of(members, len(model.alphabet), meter)
    members = members.take(brackets.fit(members))
    depths = depths_of(brackets.roles, members)
    tried = list(members.take(depths >= LEVELS_NEEDED).take(slice(_DEEPENED_WORDS)))
    for word in members.take(depths == 1).take(slice(_DEEPENED_WORDS)):
        tried.append(np.repeat(word, np.where(brackets.roles[word], LEVELS_NEEDED, 1)))
    return bool(tried) and bool(queries.ask(WordBatch.of(tried)).mean() >= _LEAST_ACCEPTED)
