"""Words that try each part of a grammar, and the edits at each place where one part meets another.

Random words seldom hit the one digit that turns 255 into 256, or put a comma just before the
closing bracket. These words do so by construction.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np

from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import DFA
from rnn2fsa.automata.spelling import runs
from rnn2fsa.languages.context_free.grammar import ContextFreeGrammar
from rnn2fsa.languages.cover.pieces import Cover, Cut, Spelling, some_of_each
from rnn2fsa.languages.cover.rules import rule_cover
from rnn2fsa.languages.cover.transitions import transition_cover
from rnn2fsa.languages.protocol import Grammar

MOST_WORDS_A_STAGE = 12_000

_MOST_MISSES = 3_000


def covering_words(grammar: Grammar, longest: int, rng: np.random.Generator) -> list[Spelling]:
    """Distinct words of at most that length, shortest first."""
    telling, limit = _telling_symbols(grammar), MOST_WORDS_A_STAGE
    cover = _cover(grammar, telling, longest, limit, rng)
    pumped = (word for pump in dict.fromkeys(cover.pumps) for word in pump.words(longest))
    stages: list[Iterable[Spelling]] = [
        cover.words,
        (word for (word,) in some_of_each([_within(longest, pumped)], limit // 2, rng)),
    ]
    if grammar.automaton is None or isinstance(grammar.automaton, DFA):
        stages.append(_edits(cover.cuts, range(len(grammar.alphabet)), limit, rng))
        stages.append(_edits(_varied_cuts(grammar, cover, longest, rng), telling, limit, rng))
    return _within(longest, chain(*stages))


def covering_misses(grammar: Grammar, longest: int) -> list[list[Spelling]]:
    """Non-members one edit from a member, in groups, each with its shortest first.

    Most groups hold what parsers let through, such as a trailing comma, a leading zero or the hour
    24: a symbol is left out, doubled, added where it could stand, or off by one.
    """
    rng, telling = np.random.default_rng(0), _telling_symbols(grammar)
    one_of_each = np.unique(grammar.symbol_classes(), return_index=True)[1].tolist()

    def cuts_with(symbols: Sequence[int]) -> list[Cut]:
        found = dict.fromkeys(_cover(grammar, symbols, longest, _MOST_MISSES, rng).cuts)
        return [cut for cut in found if len(cut.before + cut.after) <= longest]

    cuts, following = cuts_with(one_of_each), defaultdict(set)
    for before, after in cuts:
        following[before].add(after[:1])
    deletions = (before + after[1:] for before, after in cuts)
    additions = (
        before + symbol + after
        for before, after in cuts
        for symbol in (before[-1:], *sorted(following[before]))
    )
    off_by_one = (
        (*before, symbol, *after[1:])
        for before, after in cuts_with(telling)
        for symbol in (_neighbours(grammar.alphabet, after[0]) if after else ())
    )
    groups = (deletions, additions, off_by_one, _edits(cuts, telling, _MOST_MISSES, rng))
    return [_outside(grammar, _within(longest, group)) for group in groups]


def _neighbours(alphabet: Alphabet, symbol: int) -> list[int]:
    """The digits or letters just below and above one."""
    if len(text := alphabet[symbol]) > 1 or not text.isalnum():
        return []
    nearby = (chr(ord(text) + step) for step in (-1, 1))
    return alphabet.encode(c for c in nearby if c.isalnum() and c in alphabet.positions)


def _cover(
    grammar: Grammar, telling: Sequence[int], longest: int, limit: int, rng: np.random.Generator
) -> Cover:
    if isinstance(grammar, ContextFreeGrammar):
        return rule_cover(grammar.form, telling, longest, limit, rng)
    assert grammar.automaton is not None
    return transition_cover(grammar.automaton, telling, longest, limit, rng)


def _telling_symbols(grammar: Grammar) -> list[int]:
    """The ends of each range of symbols that act alike, where a comparison is off by one."""
    classes, alphabet = grammar.symbol_classes(), grammar.alphabet
    ends = {
        end
        for number in range(classes.max() + 1)
        for run in runs(alphabet.decode(np.flatnonzero(classes == number)))
        for end in (run[0], run[-1])
    }
    return sorted(alphabet.encode(ends))


def _varied_cuts(
    grammar: Grammar, cover: Cover, longest: int, rng: np.random.Generator
) -> list[Cut]:
    """Every place in random short members: a program may have more states than its grammar."""
    usual = max((len(cut.before + cut.after) for cut in cover.cuts), default=0)
    members = grammar.draw(True, 300, np.arange(min(usual + 4, longest) + 1), rng)
    words = dict.fromkeys(tuple(word.tolist()) for word in members)
    return [Cut(word[:at], word[at:]) for word in words for at in range(len(word) + 1)]


def _edits(
    cuts: list[Cut], symbols: Sequence[int], limit: int, rng: np.random.Generator
) -> Iterator[Spelling]:
    """A deletion at each cut, and an insertion and a replacement with each symbol."""
    cuts = list(dict.fromkeys(cuts))
    for ((before, after),) in some_of_each([cuts], limit // 4, rng):
        yield before + after[1:]
    for (before, after), symbol in some_of_each([cuts, symbols], limit // 2, rng):
        yield (*before, symbol, *after)
        yield (*before, symbol, *after[1:])


def _within(longest: int, words: Iterable[Spelling]) -> list[Spelling]:
    return sorted((word for word in dict.fromkeys(words) if len(word) <= longest), key=len)


def _outside(grammar: Grammar, words: list[Spelling]) -> list[Spelling]:
    inside = grammar.contains(WordBatch.of(words))
    return [word for word, is_member in zip(words, inside, strict=True) if not is_member]
