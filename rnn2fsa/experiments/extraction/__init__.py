"""Automata from networks trained on known languages, after Weiss, Goldberg and Yahav (2018)."""
