"""Which cell learns to track which state."""
