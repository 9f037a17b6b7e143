"""Opening other people's models: `opening` is the way in."""
