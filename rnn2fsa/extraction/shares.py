"""How an extraction divides its budget.

Each number is a share of what is left when its stage begins, for `Meter.part`. What a stage does
not use goes to the stages after it.
"""

# Any kind
LABELS = 0.15  # of the time: the network's accuracy on the user's labels
HINT = 0.15  # trying whether another kind would suit better; mostly a glance settles it

# DFAs, Moore and Mealy machines
FINITE_WORK = 0.97  # of the time; the rest is for replaying the counterexamples
PACE = 0.05  # of the queries: timing a black box
SHORT_WORDS = 0.15
USER_WORDS = 0.1  # for each of their three parts
KNOWN_WORDS = 0.25
RARE_WORDS = 0.8  # of KNOWN_WORDS
FARTHEST_FIRST = 0.55  # of RARE_WORDS
RULE_LEARNER, RULE_LEARNER_IF_SPARSE = 0.6, 0.25  # it mostly ends by itself long before
ONE_TEST_LEARNER = 0.7  # in its place, where the user chose the test; no ladder is climbed then
RULE_REVISION, BRIEF_REVISION = 0.7, 0.04
SLOW_REVISION = 0.15  # of a slow black box, where the user's words can be fitted at no cost
FIRST_DESCENT = 0.45  # of a revision
RULE_FITTING = 0.65
FITTED_WORDS, FIRST_FITS, TIDYING = 0.2, 0.85, 0.4  # of RULE_FITTING
FITTED_SENTENCES = 0.75  # in place of FITTED_WORDS: over classes of words, they are all there is
SOLVER = 0.9
FIDELITY, FIDELITY_IF_TIGHT = 0.05, 0.35  # as much of the latter as a few hundred words need
DRAWN_FROM_RULE, NEAR_MEMBERS = 0.33, 0.5  # of FIDELITY; the rest is for uniformly random words
FEED, FIGURES, CHOOSING = 0.04, 0.05, 0.09  # the three sets of words for the ladder
SHRINKING = 0.03
FAMILIES, FAMILIES_OF_A_POOR_RULE = 0.16, 0.06
LADDER = 0.98
THOROUGH_SEARCH = 0.6  # of LADDER, as are the next six
LEARNER_BEFORE_GROWTH, LEARNER_ALONE = 0.07, 0.6
MORE_FEED, FEED_TO_POLISH = 0.12, 0.2
GROWTH_TO_MAX_STATES, GROWTH = 0.5, 0.85
FIRST_COMPACTION = 0.7
FRESH_START = 0.3  # of a compaction
REFINEMENT, SHRINKING_ONE = 0.3, 0.2  # of a thorough search
SECOND_THOUGHTS, SECOND_FIDELITY = 0.3, 0.5  # judging rungs as rules, and measuring a new rule
PROOF = 0.5

# Probabilistic automata
PROBABILISTIC_WORK = 0.92  # of the time; the rest is for the figures and the n-gram tables
FIRST_PREFIXES = 0.08
HELD_OUT_PREFIXES = 0.05  # once for choosing, and once for the figures
TOLERANT_LEARNER = 0.1
WORD_CLASSES = 0.15  # of a word-level model: the prefixes from which its classes are found
SENTENCES = 0.8  # of the time; the rest is for the search
SENTENCE_QUERIES = 0.99  # the same, of the queries
HELD_OUT_SENTENCES = 0.15, 0.18  # of that, for choosing and for the figures
MORE_PREFIXES = 0.2  # each time that more are drawn

# Pushdown automata
STACK_GLANCE = 0.08  # of the hint's share
STACK_SEARCH = 0.65  # the rest is for the figures, or for the DFA if no stack is found
STACK_SHORT_WORDS = 0.15
STACK_LEARNER = 0.6
STACK_DEPTHS = 0.6
STACK_HELD_OUT = 0.2  # once for choosing, and once for the figures
STACK_FAULTS = 0.3  # once for drawn words, and once for all short ones

# Programs
PROGRAM_SEARCH = 0.6  # the rest is for the figures, or for a Moore machine if none is found
