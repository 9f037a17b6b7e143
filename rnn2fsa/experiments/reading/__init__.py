"""Answering questions about a passage, after Hermann et al. (2015)."""
