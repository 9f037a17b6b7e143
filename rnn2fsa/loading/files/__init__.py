"""From bytes to tensors and names, with no code run."""
