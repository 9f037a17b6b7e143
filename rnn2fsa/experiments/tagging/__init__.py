"""Parts of speech from a bidirectional LSTM."""
