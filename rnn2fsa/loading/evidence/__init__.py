"""Choosing among the readings of a model: by labelled words, by its weights, or by asking."""
