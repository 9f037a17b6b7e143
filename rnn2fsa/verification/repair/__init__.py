"""Fine-tuning a network until it keeps to its rule."""
