"""Whether two automata of any kind, or regular grammars, agree on every word."""

import os
import string
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import cast

import numpy as np

from rnn2fsa.automata.alphabet import Alphabet, Word
from rnn2fsa.automata.equivalence import first_divergence, separating_nested_word
from rnn2fsa.automata.formats import read_automaton
from rnn2fsa.automata.machines import DFA, Automaton, Mealy, Moore, Output
from rnn2fsa.automata.probabilistic import ProbabilisticDFA
from rnn2fsa.automata.pushdown import Pushdown
from rnn2fsa.automata.spelling import format_suffix, is_integer, sorted_alphabet
from rnn2fsa.errors import InputError
from rnn2fsa.files import PathLike
from rnn2fsa.languages.grammar import GrammarLike, is_pattern, load_grammar
from rnn2fsa.languages.pushdown import PushdownGrammar

Comparable = GrammarLike | ProbabilisticDFA

_BEYOND_ASCII = "\t\né٣\xa0"  # where a dot, a negation, \d, \s or \w matches more than it names
_TRUTH = {"true": 1, "accept": 1, "false": 0, "reject": 0}


@dataclass(frozen=True)
class Separation:
    """`word` is a shortest word on which the two differ. `None` proves that there is none."""

    alphabet: Alphabet
    word: Word | None
    answers: tuple[Output, Output] | None
    assumptions: tuple[str, ...]

    def __bool__(self) -> bool:
        """Whether the two are equal, so that `assert compare(a, b)` can fail."""
        return self.word is None


def compare(first: Comparable, second: Comparable, *, ignore_empty: bool = False) -> Separation:
    one, other = _opened(first), _opened(second)
    if isinstance(one, ProbabilisticDFA) or isinstance(other, ProbabilisticDFA):
        return _by_probabilities(one, other, ignore_empty)
    if isinstance(one, Pushdown) or isinstance(other, Pushdown):
        return _with_stacks(one, other, ignore_empty)
    return _finite(one, other, ignore_empty)


def _opened(source: Comparable) -> Comparable:
    """A probabilistic or pushdown automaton for its file or grammar. Others keep their name."""
    if isinstance(source, PushdownGrammar):
        return source.pushdown
    is_file = isinstance(source, str | os.PathLike) and os.path.isfile(source)  # noqa: PTH113
    if is_file and format_suffix(path := cast(PathLike, source)) in (".json", ".att"):
        automaton = read_automaton(path)
        return automaton if isinstance(automaton, ProbabilisticDFA | Pushdown) else source
    return source


def _by_probabilities(first: Comparable, second: Comparable, ignore_empty: bool) -> Separation:
    if not (isinstance(first, ProbabilisticDFA) and isinstance(second, ProbabilisticDFA)):
        raise InputError(
            "Only one of the two gives words probabilities. Make a DFA of it with "
            "`rnn2fsa convert --threshold P`, or in Python with `to_dfa(P)`."
        )
    if ignore_empty:
        raise InputError(
            "The empty word's probability bears on every other word's. Leave --ignore-empty out."
        )
    alphabet = Alphabet(dict.fromkeys(first.alphabet + second.alphabet))
    if (found := first_divergence(first, second)) is None:
        return Separation(alphabet, None, None, ())
    note = (
        f"The answers are the probabilities that a word begins with {alphabet.format(found.word)}."
    )
    return Separation(alphabet, found.word, found.probabilities, () if found.is_whole else (note,))


def _with_stacks(first: GrammarLike, second: GrammarLike, ignore_empty: bool) -> Separation:
    """As between DFAs, each rejects the symbols that only the other has."""
    fixed = [load_grammar(source) for source in (first, second) if not is_pattern(source)]
    alphabet = Alphabet(dict.fromkeys(chain(*(grammar.alphabet for grammar in fixed))))
    sides: list[Pushdown | DFA] = []
    for source in (first, second):
        if isinstance(source, Pushdown):
            sides.append(Pushdown(alphabet, source.moves, source.outputs, source.initial))
        elif isinstance(automaton := regular_automaton(source, alphabet), DFA):
            sides.append(automaton)
        else:
            raise InputError("One accepts words, and the other gives outputs. Give two acceptors.")
    left, right = sides
    word = separating_nested_word(left, right, ignore_empty=ignore_empty)
    answers = None if word is None else (left.run(word), right.run(word))
    return Separation(alphabet, word, answers, ())


def _finite(first: GrammarLike, second: GrammarLike, ignore_empty: bool) -> Separation:
    (left, right), assumptions = _over_one_alphabet(first, second)
    pair = [left, right]
    if _outputs(left) != _outputs(right):
        untyped = [_untyped(left), _untyped(right)]
        counts = [len(_outputs(machine)) for machine in (*pair, *untyped)]
        shared = len(_outputs(untyped[0]) & _outputs(untyped[1]))
        if counts[:2] == counts[2:] and shared > len(_outputs(left) & _outputs(right)):
            pair = untyped
            assumptions.append('Outputs that differ only in type, as 1 and "1" do, count as equal.')
    if ignore_empty:
        pair = list(map(silent_on_empty_word, pair))
    word = pair[0].separating_word(pair[1])
    if word is None and is_pattern(first) and is_pattern(second):
        assumptions += _beyond_alphabet(first, second, left.alphabet, ignore_empty)
    answers = None if word is None else (left.run(word), right.run(word))
    return Separation(left.alphabet, word, answers, tuple(assumptions))


def regular_automaton(source: GrammarLike, alphabet: Iterable[str] | None = None) -> Automaton:
    """The automaton of a file, a name or a regex."""
    grammar = load_grammar(source, alphabet=alphabet)
    if (automaton := grammar.as_automaton()) is None:
        raise InputError(
            f"{grammar.name} is a context-free grammar whose rules nest. Give an automaton, a "
            "regex, or rules that recurse on one side only. To test it on many words, use "
            "rnn2fsa.assert_agrees."
        )
    return automaton


def _over_one_alphabet(
    first: GrammarLike, second: GrammarLike
) -> tuple[list[Automaton], list[str]]:
    sources = [first, second]
    if is_pattern(first) != is_pattern(second):
        pattern, other = sources if is_pattern(first) else reversed(sources)
        fixed = regular_automaton(other)
        fitted = regular_automaton(pattern, fixed.alphabet)
        notes = []
        with suppress(InputError):
            named = set(load_grammar(pattern).alphabet)
            has_wildcard = named >= set(string.punctuation) - set("".join(fixed.alphabet))
            if not has_wildcard and (left_out := named - set("".join(fixed.alphabet))):
                notes.append(
                    f"The regex is read over the symbols of {other}, "
                    f"which leaves out {sorted_alphabet(left_out).listing()}."
                )
        return [fitted, fixed] if pattern is first else [fixed, fitted], notes
    left, right = automata = list(map(regular_automaton, sources))
    spelled = list(map(left.alphabet.own_spelling, right.alphabet))
    alphabet = Alphabet(dict.fromkeys([*left.alphabet, *spelled]))
    if is_pattern(first):
        return [regular_automaton(source, sorted(alphabet)) for source in sources], []
    if not (isinstance(left, DFA) and isinstance(right, DFA)):
        return automata, []
    if set(left.alphabet).isdisjoint(spelled):
        raise InputError(
            f"{first} reads {left.alphabet.listing()}, but {second} reads "
            f"{right.alphabet.listing()}. Give both the same symbols."
        )
    notes = []
    for side, (source, automaton) in enumerate(zip(sources, automata, strict=True)):
        lacking = set(alphabet) - set(map(alphabet.own_spelling, automaton.alphabet))
        automata[side] = regular_automaton(automaton, alphabet)
        # A terminal such as /[^a]/ also matches symbols that it does not name.
        reread = regular_automaton(source, alphabet) if lacking else None
        if reread and reread.separating_word(automata[side]) is not None:
            automata[side] = reread
        elif lacking:
            listing = sorted_alphabet(lacking).listing()
            notes.append(f"{source} lacks {listing}, so it rejects words with those.")
    return automata, notes


def _beyond_alphabet(
    first: GrammarLike, second: GrammarLike, alphabet: Alphabet, ignore_empty: bool
) -> list[str]:
    """A note where two regexes that agree on their own symbols differ on others."""
    wider = sorted_alphabet([*alphabet, *_BEYOND_ASCII])
    with suppress(InputError):
        pair = [regular_automaton(source, wider) for source in (first, second)]
        left, right = map(silent_on_empty_word, pair) if ignore_empty else pair
        if (word := left.separating_word(right)) is not None:
            return [
                f"The regexes are read over {alphabet.listing()}. "
                f"With other characters they differ, as on {wider.format(word)}."
            ]
    return []


def _outputs(automaton: Automaton) -> set[Output]:
    return set(chain(*automaton.outputs) if isinstance(automaton, Mealy) else automaton.outputs)


def _untyped(automaton: Automaton) -> Automaton:
    """With each output as the number that it spells, if any. `True` is equal to 1 already."""

    def value(output: Output) -> Output:
        if not isinstance(output, str):
            return output
        return int(output) if is_integer(output) else _TRUTH.get(output.lower(), output)

    alphabet, table, initial = automaton.alphabet, automaton.transitions, automaton.initial
    if isinstance(automaton, Mealy):
        return Mealy(alphabet, table, [list(map(value, row)) for row in automaton.outputs], initial)
    return Moore(alphabet, table, map(value, automaton.outputs), initial)


def silent_on_empty_word(automaton: Automaton) -> Automaton:
    """With a copy of the initial state that only the empty word ends in."""
    if isinstance(automaton, Mealy):
        return automaton
    table = np.vstack([automaton.transitions, automaton.transitions[automaton.initial]])
    return Moore(automaton.alphabet, table, [*automaton.outputs, None], automaton.size)
