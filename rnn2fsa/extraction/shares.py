"""How an extraction divides its budget.

Each number is a share of what is left when its stage begins, for `Meter.part`. What a stage does
not use goes to the stages after it.
"""

# Any kind
LABELS = 0.15  # of the time: the network's accuracy on the user's labels
HINT = 0.25  # trying whether another kind would suit better; mostly a glance settles it

# DFAs, Moore and Mealy machines
FINITE_WORK = 0.96  # of the time; the rest is for the figures and the replay
SENTENCE_RULE = 0.6

# Probabilistic automata
PROBABILISTIC_WORK = 0.92  # of the time; the rest is for the figures and the n-gram tables
FIRST_PREFIXES = 0.08
HELD_OUT_PREFIXES = 0.05  # once for choosing, and once for the figures
TOLERANT_LEARNER = 0.1
MORE_PREFIXES = 0.2  # each time that more are drawn

# Pushdown automata
STACK_GLANCE = 0.08  # of the hint's share
STACK_SEARCH = 0.65  # the rest is for the figures, or for the DFA if no stack is found
STACK_SHORT_WORDS = 0.15
STACK_LEARNER = 0.6
STACK_DEPTHS = 0.6
STACK_HELD_OUT = 0.2  # once for choosing, and once for the figures
STACK_FAULTS = 0.3  # once for drawn words, and once for all short ones
