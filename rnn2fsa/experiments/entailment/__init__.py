"""Entailment with attention, after Rocktäschel et al. (2016)."""
