"""Every way to find a word on which a teacher and an automaton differ."""
