"""The search for an invariant that the checker accepts."""
