"""Words through an automaton of any kind."""

from contextlib import suppress

import numpy as np

from rnn2fsa.arrays import Ints
from rnn2fsa.automata import tables
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.kinds import AnyAutomaton, FurtherAutomaton
from rnn2fsa.automata.machines import DFA
from rnn2fsa.automata.probabilistic import ProbabilisticDFA
from rnn2fsa.automata.pushdown import Pushdown
from rnn2fsa.errors import InputError
from rnn2fsa.languages.regular import RegularGrammar

_USUAL_WORDS, _STRAY_WORDS, _LONGEST_USUAL = 500, 50, 64
_DEEPEST, _MOST_CUT_STATES = 6, 3000


def state_paths(automaton: AnyAutomaton, words: WordBatch) -> Ints:
    """Word `i`'s state after `n` symbols is at `offsets[i] + i + n`; -1 once no move fitted."""
    if isinstance(automaton, Pushdown):
        return automaton.paths(words)
    if isinstance(automaton, FurtherAutomaton):  # which does not say where a word goes
        return np.full(len(words.symbols) + len(words), automaton.initial)
    return tables.paths(automaton.transitions, automaton.initial, words)[0]


def usual_words(automaton: AnyAutomaton) -> WordBatch:
    """Words that it accepts or generates, and a few short ones of any symbols."""
    rng = np.random.default_rng(0)
    if isinstance(automaton, ProbabilisticDFA):
        return automaton.generate(_USUAL_WORDS, _LONGEST_USUAL, rng).words
    stray = WordBatch.of_rows(rng.integers(len(automaton.alphabet), size=(_STRAY_WORDS, 6)))
    if isinstance(automaton, FurtherAutomaton):
        return stray
    finite = _cut(automaton) if isinstance(automaton, Pushdown) else automaton
    ends = np.array(finite.outputs if isinstance(finite, DFA) else [True] * finite.size)
    lengths = np.arange(1, _LONGEST_USUAL + 1)
    usual = RegularGrammar("", finite).draw_to(ends, _USUAL_WORDS, lengths, rng)
    return WordBatch.join([usual, stray])


def _cut(automaton: Pushdown) -> DFA:
    """Up to the greatest depth at which it stays small."""
    dfa = automaton.to_dfa(0)
    with suppress(InputError):
        for depth in range(1, _DEEPEST + 1):
            dfa = automaton.to_dfa(depth, max_states=_MOST_CUT_STATES)
    return dfa
