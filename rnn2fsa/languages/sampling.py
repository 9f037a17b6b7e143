"""Random words for a grammar: members, non-members, near misses, and a mix to train on.

Each sampler returns `count` words, with repeats, or no word if the lengths hold none of its kind.
"""

from itertools import islice

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata.alphabet import Word
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import DFA, Moore, number_outputs
from rnn2fsa.automata.sampling import edit_words
from rnn2fsa.errors import InputError
from rnn2fsa.languages.protocol import Grammar
from rnn2fsa.languages.regular import RegularGrammar

MAX_LENGTH = 1_000_000
MAX_SYMBOLS = 100_000_000

_EDIT_ROUNDS = 4
_SKEWS = 6
_LEVELLING_ROUNDS = 4
_SPLICES, _MOST_SPLICED_SYMBOLS = 10, 128


def members(grammar: Grammar, count: int, lengths: range, rng: np.random.Generator) -> list[Word]:
    """Draw a length among those that have members, then a member of that length, both uniformly.

    An ambiguous context-free grammar favours the words that it derives in more ways.
    """
    return grammar.draw(True, count, _checked(count, lengths), rng).decode(grammar.alphabet)


def non_members(
    grammar: Grammar, count: int, lengths: range, rng: np.random.Generator
) -> list[Word]:
    """Like `members`, for the words outside the language."""
    return grammar.draw(False, count, _checked(count, lengths), rng).decode(grammar.alphabet)


def near_misses(
    grammar: Grammar, count: int, lengths: range, rng: np.random.Generator
) -> list[Word]:
    """Non-members that one insertion, deletion or replacement turns into a member."""
    return _near_misses(grammar, count, _checked(count, lengths), rng).decode(grammar.alphabet)


def balanced(grammar: Grammar, count: int, lengths: range, rng: np.random.Generator) -> list[Word]:
    """Half members, three eighths near misses and an eighth other non-members, shuffled.

    Most are drawn with skewed odds for the symbols, since uniform words all look alike. A Moore
    machine gets as many words for each output, and a Mealy machine any words.
    """
    sizes = _checked(count, lengths)
    if isinstance(grammar, RegularGrammar) and not isinstance(machine := grammar.automaton, DFA):
        outputs = machine.outputs if isinstance(machine, Moore) else [0] * machine.size
        words = _by_output(grammar, number_outputs(outputs)[0], count, sizes, rng)
    else:
        inside, near, far = [], [], []
        for share, odds in zip(_shares(count, _SKEWS + 2), _odds(grammar, sizes, rng), strict=True):
            inside.append(grammar.draw(True, share, sizes, rng, odds))
            near.append(_near_misses(grammar, (3 * share + 7) // 8, sizes, rng, odds))
            spliced = _spliced(grammar, inside[-1], share // 9, sizes, rng)
            others = grammar.draw(False, (share + 7) // 8 - len(spliced), sizes, rng, odds)
            far += [spliced, others]
        outside = WordBatch.join(near + far)
        words = _evenly([WordBatch.join(inside), outside], count, rng)
    return words.decode(grammar.alphabet)


def crossing(grammar: Grammar, inside: WordBatch, outside: WordBatch) -> WordBatch:
    """A near miss between each member and the non-member of the same index.

    Overwriting the member with the non-member, a symbol at a time, is a path of single edits that
    must leave the language somewhere. Bisection finds such a place.
    """

    def overwritten(cuts: Ints) -> WordBatch:
        heads = outside.spans(outside.offsets[:-1], np.minimum(cuts, outside.lengths))
        rests = np.maximum(inside.lengths - cuts, 0)
        return heads.followed_by(inside.spans(inside.offsets[1:] - rests, rests))

    low, high = np.zeros(len(inside), np.int64), np.maximum(inside.lengths, outside.lengths)
    while (high - low > 1).any():
        middle = (low + high) // 2
        within = grammar.contains(overwritten(middle))
        low, high = np.where(within, middle, low), np.where(within, high, middle)
    return overwritten(high)


def _near_misses(
    grammar: Grammar,
    count: int,
    lengths: Ints,
    rng: np.random.Generator,
    odds: Floats | None = None,
) -> WordBatch:
    around = np.unique(np.concatenate([np.abs(lengths - 1), lengths, lengths + 1]))
    symbol_odds = _even_odds(grammar) if odds is None else odds
    found = WordBatch.of([])
    for round_ in range(_EDIT_ROUNDS + 1):
        if len(found) >= count:
            break
        tries = (2 if round_ < _EDIT_ROUNDS else 4) * (count - len(found)) + 16
        inside = grammar.draw(True, tries, around, rng, odds)
        if not len(inside):
            break
        if round_ < _EDIT_ROUNDS:
            words = edit_words(inside, np.ones(len(inside), np.int64), symbol_odds, rng)
            words = words.take(~grammar.contains(words))
        elif len(outside := grammar.draw(False, len(inside), lengths, rng, odds)):
            words = crossing(grammar, inside, outside)
        else:
            break
        found = WordBatch.join([found, words.take(np.isin(words.lengths, lengths))])
    return _evenly([found], count, rng)


def _spliced(
    grammar: Grammar, inside: WordBatch, count: int, lengths: Ints, rng: np.random.Generator
) -> WordBatch:
    """Up to `count` non-members with a piece of one member in another.

    Their symbols' counts keep every equation that the members' do, as when brackets balance.
    Single edits and random words break those, and so leave a context-free grammar's other rules
    untested.
    """
    width = len(grammar.alphabet)
    if isinstance(grammar, RegularGrammar) or not len(inside) or width > _MOST_SPLICED_SYMBOLS:
        return WordBatch.of([])
    hosts, donors = map(inside.take, rng.integers(len(inside), size=(2, _SPLICES * count)))
    low, high = np.sort(rng.integers(hosts.lengths + 1, size=(2, len(hosts))), axis=0)
    first, last = np.sort(rng.integers(donors.lengths + 1, size=(2, len(hosts))), axis=0)
    words = (
        hosts.spans(hosts.offsets[:-1], low)
        .followed_by(donors.spans(donors.offsets[:-1] + first, last - first))
        .followed_by(hosts.spans(hosts.offsets[:-1] + high, hosts.lengths - high))
    )
    usual = symbol_counts(inside, width)
    spreads, directions = np.linalg.eigh(usual.T @ usual)
    strays = symbol_counts(words, width) @ directions[:, spreads < 1e-6]
    fits = (np.abs(strays) < 1e-4).all(axis=1) & np.isin(words.lengths, lengths)
    words = words.take(np.flatnonzero(fits)[: 3 * count])
    return words.take(~grammar.contains(words)).take(slice(count))


def symbol_counts(words: WordBatch, width: int) -> Ints:
    """(words, symbols)"""
    cells = np.repeat(np.arange(len(words)) * width, words.lengths) + words.symbols
    return np.bincount(cells, minlength=len(words) * width).reshape(len(words), width)


def _by_output(
    grammar: RegularGrammar, labels: Ints, count: int, lengths: Ints, rng: np.random.Generator
) -> WordBatch:
    reached = (
        label
        for label in rng.permutation(labels.max() + 1)
        if len(grammar.draw_to(labels == label, 1, lengths, rng))
    )
    chosen = list(islice(reached, count))
    groups = [
        grammar.draw_to(labels == label, share, lengths, rng)
        for label, share in zip(chosen, _shares(count, len(chosen)), strict=True)
    ]
    return _evenly(groups, count, rng)


def _evenly(groups: list[WordBatch], count: int, rng: np.random.Generator) -> WordBatch:
    """As many words from each group that has any, shuffled. A small group's words repeat."""
    groups = [group for group in groups if len(group)]
    words = WordBatch.join(
        [
            group.take(np.resize(rng.permutation(len(group)), share))
            for group, share in zip(groups, _shares(count, len(groups)), strict=True)
        ]
    )
    return words.take(rng.permutation(len(words)))


def _shares(count: int, parts: int) -> list[int]:
    return [(count + part) // parts for part in reversed(range(parts))]


def _even_odds(grammar: Grammar) -> Floats:
    """Odds under which 26 letters that act alike count as one symbol."""
    classes = grammar.symbol_classes()
    return np.asarray(1 / np.bincount(classes)[classes])


def levelled_odds(grammar: Grammar, lengths: Ints, rng: np.random.Generator) -> Floats:
    """Odds under which each class of symbols is about as common in members.

    In uniform words of JSON, lists leave hardly any room for dicts.
    """
    classes, odds = grammar.symbol_classes(), _even_odds(grammar)
    for _ in range(_LEVELLING_ROUNDS):
        drawn = grammar.draw(True, 100, lengths[lengths <= 40], rng, odds)
        counts = np.bincount(classes[drawn.symbols], minlength=classes.max() + 1) + 1
        odds = odds * np.clip(counts.mean() / counts, 0.4, 2.5)[classes] ** 0.5
    return odds


def _odds(grammar: Grammar, lengths: Ints, rng: np.random.Generator) -> list[Floats]:
    classes, even = grammar.symbol_classes(), _even_odds(grammar)
    if not isinstance(grammar, RegularGrammar):
        even = levelled_odds(grammar, lengths, rng)
    skews = np.exp(rng.normal(size=(_SKEWS, classes.max() + 1)))
    return [even, np.ones(len(classes)), *(even * skew[classes] for skew in skews)]


def _checked(count: int, lengths: range) -> Ints:
    if count < 0:
        raise InputError(f"Cannot draw {count} words. Ask for 0 or more.")
    if not lengths or min(lengths[0], lengths[-1]) < 0:
        raise InputError(f"{lengths} holds no lengths of words. Give one such as range(0, 21).")
    longest = max(lengths[0], lengths[-1])
    if longest > MAX_LENGTH or count * max(longest, 10) > MAX_SYMBOLS:
        raise InputError(
            f"Cannot draw {count:,} words of up to {longest:,} symbols. Ask for at most "
            f"{MAX_LENGTH:,} symbols a word, {MAX_SYMBOLS // 10:,} words and {MAX_SYMBOLS:,} "
            "symbols in all."
        )
    return np.array(lengths, np.int64)
