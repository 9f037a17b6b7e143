"""Faults grouped into a few families, each with a regex."""

from rnn2fsa.search.families.family import Family, family_lines
from rnn2fsa.search.families.finding import find_families

__all__ = ["Family", "family_lines", "find_families"]
