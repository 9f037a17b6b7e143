"""Any recurrence, as a graph of one step that is cut from its own forward pass."""
