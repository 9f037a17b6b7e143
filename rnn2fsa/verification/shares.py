"""How `verify` and `repair` divide their time. Extraction has a table of its own."""

# The turns of the searches and the prover. These are weights, against 1 for most searches.
PROVER_AT_FIRST, PROVER = 2, 40
OUTLIERS = 3
EVERY_WORD_IF_BOUNDED = 6  # with a greatest length, running every word is a proof
SECONDS_AT_FIRST = 3
SECONDS_FOR_SHORTEST_WORDS = 0.1  # a head start

# After a fault. Each is a share of what is left, and the most seconds that it may come to.
MORE_FAULTS, SECONDS_FOR_MORE_FAULTS = 0.25, 1.0
CONFIRMING, SECONDS_TO_CONFIRM = 0.5, 2.0
SECONDS_FOR_FAMILIES = 4.0
KEPT_TO_CONFIRM = 0.05  # of the whole, and at most SECONDS_TO_CONFIRM
REPLAYING_ONE = 1 / 3  # of what is left: no word is tried that would take longer to run again

# Repair. These are shares of the whole.
TEST_WORDS = 0.05
FIRST_VERDICT = 0.1
KEPT_FOR_LAST_VERDICT, KEPT_FOR_OWN_CODE = 1 / 30, 0.1  # the latter where the user gave a module
ROUNDS_WORDS = 0.01
SECONDS_FOR_ANY_VERDICT = 0.3  # it must at least try the words that are known to be wrong

# A round's verdict: a share of the time that its training took, and the least seconds.
ROUNDS_VERDICT, SECONDS_FOR_A_ROUNDS_VERDICT = 0.2, 0.5
