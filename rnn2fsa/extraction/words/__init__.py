"""The words that an extraction asks for: where they come from, and their answers."""
