"""Keras files, read and run without Keras or TensorFlow."""
