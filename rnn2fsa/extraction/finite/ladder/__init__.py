"""The rungs above the rule: ever larger automata that are ever closer to the network."""
