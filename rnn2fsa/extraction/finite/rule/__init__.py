"""The rule: the small automaton that describes the network best."""
