"""From tensors to a network."""
