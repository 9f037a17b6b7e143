"""What a model offers, our checkpoints, and one folder for each family of networks."""
