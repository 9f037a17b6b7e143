"""Transduction with a neural stack, queue or deque, after Grefenstette et al. (2015)."""
