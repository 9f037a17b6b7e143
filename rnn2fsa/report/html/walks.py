"""Words through an automaton of any kind."""

import numpy as np

from rnn2fsa.arrays import Ints
from rnn2fsa.automata import tables
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.kinds import AnyAutomaton
from rnn2fsa.automata.machines import DFA
from rnn2fsa.automata.probabilistic import ProbabilisticDFA
from rnn2fsa.automata.pushdown import Pushdown
from rnn2fsa.languages.regular import RegularGrammar

_USUAL_WORDS, _LONGEST_USUAL = 500, 64


def state_paths(automaton: AnyAutomaton, words: WordBatch) -> Ints:
    """Word `i`'s state after `n` symbols is at `offsets[i] + i + n`; -1 once no move fitted."""
    if isinstance(automaton, Pushdown):
        return automaton.paths(words)
    return tables.paths(automaton.transitions, automaton.initial, words)[0]


def usual_words(automaton: AnyAutomaton) -> WordBatch:
    """Words that it accepts or generates. A machine with outputs gets any."""
    rng = np.random.default_rng(0)
    if isinstance(automaton, ProbabilisticDFA):
        return automaton.generate(_USUAL_WORDS, _LONGEST_USUAL, rng).words
    if isinstance(automaton, Pushdown):
        return WordBatch.of_rows(rng.integers(len(automaton.alphabet), size=(_USUAL_WORDS, 4)))
    ends = np.array(automaton.outputs if isinstance(automaton, DFA) else [True] * automaton.size)
    lengths = np.arange(1, _LONGEST_USUAL + 1)
    return RegularGrammar("", automaton).draw_to(ends, _USUAL_WORDS, lengths, rng)
