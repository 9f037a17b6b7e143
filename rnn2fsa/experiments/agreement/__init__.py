"""Subject-verb agreement, after Linzen, Dupoux and Goldberg (2016)."""
