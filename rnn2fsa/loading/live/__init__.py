"""Models that can be run: the user's own code, and ONNX graphs."""
