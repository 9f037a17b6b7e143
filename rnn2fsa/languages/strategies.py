"""Hypothesis strategies for words and automata. None of them filters.

A word is a string where every symbol is one character, and otherwise a tuple of symbols.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from hypothesis import strategies as st

from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import KINDS, Automaton, Output
from rnn2fsa.errors import InputError
from rnn2fsa.languages.context_free.grammar import ContextFreeGrammar
from rnn2fsa.languages.cover import covering_misses
from rnn2fsa.languages.grammar import Grammar, GrammarLike, load_grammar
from rnn2fsa.languages.regular import RegularGrammar
from rnn2fsa.languages.sampling import crossing
from rnn2fsa.languages.spelling_out import automaton_speller, rules_speller

__all__ = ["automata", "members", "near_misses", "non_members"]

MAX_LENGTH = 500

Positions = list[int]


def members(grammar: GrammarLike, *, max_length: int = 30) -> st.SearchStrategy[Any]:
    """Words of the language, which shrink to shorter words of the language."""
    language = load_grammar(grammar)
    return _as_words(language.alphabet, _members(language, max_length))


def non_members(grammar: GrammarLike, *, max_length: int = 30) -> st.SearchStrategy[Any]:
    """Words over the grammar's alphabet that are not in the language."""
    language = load_grammar(grammar)
    return _as_words(language.alphabet, _non_members(language, max_length))


def near_misses(grammar: GrammarLike, *, max_length: int = 30) -> st.SearchStrategy[Any]:
    """Non-members that one insertion, deletion or replacement turns into a member.

    Most are edits at the places where one transition or rule of the grammar meets the next.
    """
    language = load_grammar(grammar)
    inside, places = _members(language, max_length), st.integers(0, max_length)
    outside = WordBatch.of([_short_non_member(language, max_length)])
    symbols = st.integers(0, len(language.alphabet) - 1)

    def miss(edit: tuple[int, int, int], word: Positions) -> Positions:
        """Delete, replace or insert. If that gives a member, walk towards a non-member."""
        kind, at, symbol = edit
        at %= len(word) + 1
        edited = word[:at] + [symbol] * (kind > 0) + word[at + (kind < 2) :]
        if len(edited) <= max_length and not _has(language, edited):
            return edited
        return list(crossing(language, WordBatch.of([word]), outside)[0])

    misses = st.builds(miss, st.tuples(st.integers(0, 2), places, symbols), inside)
    pools = [
        st.sampled_from(pool).map(list) for pool in covering_misses(language, max_length) if pool
    ]
    return _as_words(language.alphabet, st.one_of(*pools, misses))


def automata(
    kind: str | None = None,
    *,
    alphabet: Iterable[str] | None = None,
    max_states: int = 8,
    outputs: Iterable[Output] = (0, 1, 2),
) -> st.SearchStrategy[Automaton]:
    """Automata of a kind ("dfa", "moore" or "mealy"; by default any), which shrink to few states.

    Every state is reachable, but they need not be minimal. The alphabet defaults to one to three
    of `a`, `b`, `c`. `outputs` serves Moore and Mealy machines.
    """
    if kind is not None and kind not in KINDS:
        raise InputError(f"There is no kind {kind!r}. Use {', '.join(map(repr, KINDS))}.")
    if max_states < 1:
        raise InputError(f"max_states is {max_states}. Give 1 or more.")
    if not (outputs := tuple(outputs)):
        raise InputError("There are no outputs to choose from. Give at least one.")
    kinds = st.sampled_from([kind] if kind else list(KINDS))
    alphabets = st.sampled_from(["a", "ab", "abc"] if alphabet is None else [Alphabet(alphabet)])
    return _automata(kinds, alphabets, max_states, st.sampled_from(outputs))


@st.composite
def _automata(
    draw: st.DrawFn,
    kinds: st.SearchStrategy[str],
    alphabets: st.SearchStrategy[Iterable[str]],
    max_states: int,
    outputs: st.SearchStrategy[Output],
) -> Automaton:
    kind, alphabet = draw(kinds), Alphabet(draw(alphabets))
    size, width = draw(st.integers(1, max_states)), len(alphabet)
    # A spanning tree makes every state reachable.
    free, tree = [(0, symbol) for symbol in range(width)], {}
    for state in range(1, size):
        tree[free.pop(draw(st.integers(0, len(free) - 1)))] = state
        free += [(state, symbol) for symbol in range(width)]
    targets = st.integers(0, size - 1)
    rows = [
        [tree.get((state, symbol)) or draw(targets) for symbol in range(width)]
        for state in range(size)
    ]
    labels = {"dfa": st.booleans(), "moore": outputs, "mealy": st.tuples(*[outputs] * width)}
    return KINDS[kind](alphabet, rows, [draw(labels[kind]) for _ in rows])


def _members(grammar: Grammar, longest: int) -> st.SearchStrategy[Positions]:
    if not isinstance(grammar, ContextFreeGrammar):
        return _regular(grammar, True, longest)
    form = grammar.form
    widest = max(len(grammar.alphabet), np.bincount(form.pairs[:, 0]).max(initial=0))
    numbers = _lists(st.integers(0, 2 * int(widest)), 2 * _checked(longest))
    if spell := rules_speller(form, longest):
        return numbers.map(spell)
    raise _no_word(grammar, True, longest)


def _non_members(grammar: Grammar, longest: int) -> st.SearchStrategy[Positions]:
    if not isinstance(grammar, ContextFreeGrammar):
        return _regular(grammar, False, longest)
    words = _lists(_symbols(grammar), _checked(longest))
    spare = _short_non_member(grammar, longest)

    def leave(word: Positions) -> Positions:
        """The longest beginning of the word that is no member."""
        heads = (word[:length] for length in range(len(word), -1, -1))
        return next((head for head in heads if not _has(grammar, head)), spare)

    return words.map(leave)


def _short_non_member(grammar: Grammar, longest: int) -> Positions:
    known = grammar.draw(False, 200, np.arange(longest + 1), np.random.default_rng(0))
    if not len(known):
        raise _no_word(grammar, False, longest)
    return list(known[int(known.lengths.argmin())])


def _regular(grammar: Grammar, member: bool, longest: int) -> st.SearchStrategy[Positions]:
    assert isinstance(grammar, RegularGrammar)
    wanted = grammar.accepting() == member
    if spell := automaton_speller(grammar.automaton, wanted, _checked(longest)):
        return _lists(_symbols(grammar), longest).map(spell)
    raise _no_word(grammar, member, longest)


def _symbols(grammar: Grammar) -> st.SearchStrategy[int]:
    """Symbols that act alike share their chance, so that 26 letters do not hide two brackets."""
    classes = grammar.symbol_classes()
    groups = sorted(np.flatnonzero(classes == c).tolist() for c in range(classes.max() + 1))
    if len(groups) in (1, len(classes)):
        return st.integers(0, len(classes) - 1)
    picks = st.tuples(st.sampled_from(groups), st.integers(0, max(map(len, groups)) - 1))
    return picks.map(lambda pick: pick[0][pick[1] % len(pick[0])])


def _lists(items: st.SearchStrategy[int], longest: int) -> st.SearchStrategy[Positions]:
    """Left alone, Hypothesis would seldom draw a long list, so join some short ones."""
    runs = st.lists(st.lists(items, min_size=1, max_size=longest + 1), max_size=longest)
    return runs.map(lambda parts: [item for part in parts for item in part][:longest])


def _as_words(alphabet: Alphabet, words: st.SearchStrategy[Positions]) -> st.SearchStrategy[Any]:
    symbols = words.map(alphabet.decode)
    return symbols.map("".join) if alphabet.is_characters else symbols


def _has(grammar: Grammar, word: Positions) -> bool:
    return bool(grammar.contains(WordBatch.of([word]))[0])


def _checked(longest: int) -> int:
    if not 0 <= longest <= MAX_LENGTH:
        raise InputError(f"max_length is {longest}. Give 0 to {MAX_LENGTH}.")
    return longest


def _no_word(grammar: Grammar, member: bool, longest: int) -> InputError:
    return InputError(
        f"Found no {'member' if member else 'non-member'} of {grammar.name} with at most "
        f"{longest} symbols. Raise max_length, or give load_grammar a wider alphabet."
    )
