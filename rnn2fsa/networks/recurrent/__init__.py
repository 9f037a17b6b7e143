"""Stock Elman, GRU and LSTM cells, and their compiled kernel."""
