"""How well a network follows a rule at each depth of nesting."""

from collections.abc import Iterator

import numpy as np

from rnn2fsa.arrays import Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.sampling import edit_words
from rnn2fsa.extraction.pushdown.brackets import depths_of
from rnn2fsa.extraction.pushdown.nesting import NestingLevel
from rnn2fsa.extraction.pushdown.pool import Pool, by_length
from rnn2fsa.languages.pushdown import PushdownGrammar

DEEPEST = 100

_WORDS, _FEWEST_WORDS = 300, 30
_SHORT_LENGTH = 12
_FAILURES_SHOWN = 2


def measured(
    grammar: PushdownGrammar, pool: Pool, rng: np.random.Generator
) -> Iterator[NestingLevel]:
    """From depth 1 until the network has left the rule. Raises `BudgetSpent`."""
    failures, classes = 0, grammar.symbol_classes()
    odds = 1 / np.bincount(classes)[classes]
    for depth, members in members_by_depth(grammar, rng):
        count = min(10 * _WORDS / max(depth, 10), pool.queries.meter.queries_left / 20)
        members = members.take(slice(max(int(count), _FEWEST_WORDS)))
        hosts = members.take(np.resize(np.arange(len(members)), max(len(members), _FEWEST_WORDS)))
        misses = _distinct(edit_words(hosts, np.ones(len(hosts), np.int64), odds, rng))
        misses = misses.take(~grammar.contains(misses))
        accepted, rejected = pool.accepts(members).sum(), (~pool.accepts(misses)).sum()
        level = NestingLevel(depth, len(members), int(accepted), len(misses), int(rejected))
        yield level
        if (failures := failures + (failures or not level.followed)) >= _FAILURES_SHOWN:
            return


def members_by_depth(
    grammar: PushdownGrammar, rng: np.random.Generator, deepest: int = DEEPEST
) -> Iterator[tuple[int, WordBatch]]:
    """Deeper members come from shallower ones, with a short bracketed piece in their deepest."""
    roles, classes = grammar.pushdown.tables.roles, grammar.symbol_classes()
    longest = max(_SHORT_LENGTH, 3 * int(min(grammar.form.shortest.max(), 100)))
    odds = 1 / np.bincount(classes)[classes]
    short = grammar.draw(True, 20 * _WORDS, np.arange(longest + 1), rng, odds)
    known = short = _distinct(short.take(depths_of(roles, short) > 0))
    if not len(short):
        return
    donors = _pieces(short, roles, rng)
    donors = by_length(_distinct(donors.take(np.isin(depths_of(roles, donors), (2, 3))))).take(
        slice(_WORDS)
    )
    for depth in range(1, deepest + 1):
        depths = depths_of(roles, known)
        hosts, known = (
            known.take((depth - 2 <= depths) & (depths < depth)),
            known.take(depths >= depth - 1),
        )
        if len(hosts) and len(donors):
            hosts = hosts.take(rng.integers(len(hosts), size=8 * _WORDS))
            grown = _grafted(hosts, donors.take(rng.integers(len(donors), size=len(hosts))), roles)
            grown = grown.take(grammar.contains(grown) & (depths_of(roles, grown) == depth))
            known = WordBatch.join([known, by_length(_distinct(grown)).take(slice(_WORDS))])
        if len(members := _distinct(known.take(depths_of(roles, known) == depth))):
            yield depth, by_length(members)


def _pieces(words: WordBatch, roles: Ints, rng: np.random.Generator) -> WordBatch:
    """From each word, an opening symbol and all up to the symbol that closes it."""
    pieces = []
    for word in words.take(rng.permutation(len(words))[: 4 * _WORDS]):
        first = rng.choice(np.flatnonzero(roles[word] > 0))
        pieces.append(word[first : first + 1 + np.argmax(np.cumsum(roles[word[first:]]) == 0)])
    return WordBatch.of(pieces)


def _grafted(hosts: WordBatch, pieces: WordBatch, roles: Ints) -> WordBatch:
    """Each host with a piece in place of its first deepest pair of brackets."""
    levels, starts = np.cumsum(roles[hosts.symbols]), hosts.offsets[:-1]
    deepest = np.flatnonzero(levels == np.repeat(depths_of(roles, hosts), hosts.lengths))
    first = deepest[np.searchsorted(deepest, starts)]
    closing = np.flatnonzero(roles[hosts.symbols] < 0)
    after = closing[np.searchsorted(closing, first)] + 1
    tails = hosts.spans(after, hosts.offsets[1:] - after)
    return hosts.spans(starts, first - starts).followed_by(pieces).followed_by(tails)


def _distinct(words: WordBatch) -> WordBatch:
    places = {word.tobytes(): index for index, word in enumerate(words)}
    return words.take(np.array([*places.values()], np.int64))
