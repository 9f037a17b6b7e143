"""DFAs, Moore machines and Mealy machines, from a classifier of words."""
