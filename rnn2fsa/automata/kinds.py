"""Every kind of automaton that can be saved and drawn."""

from rnn2fsa.automata.machines import Automaton
from rnn2fsa.automata.probabilistic import ProbabilisticDFA
from rnn2fsa.automata.pushdown import Pushdown

AnyAutomaton = Automaton | ProbabilisticDFA | Pushdown
