"""How closely `train` keeps to its time limit, on one core.

python tools/train_time_limit.py
"""

import os
import tempfile
import time
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = "1"

import rnn2fsa

CASES = (("gru", 32, 1, 2), ("lstm", 1024, 2, 2), ("lstm", 1024, 2, 10))

if __name__ == "__main__":
    rnn2fsa.train("tomita3", size=4, steps=1, max_length=4)  # imports and compiles
    for cell, size, layers, limit in CASES:
        with tempfile.TemporaryDirectory() as folder:
            began = time.perf_counter()
            trained = rnn2fsa.train(
                "random:10:5:0",
                output=Path(folder, "model.pt"),
                cell=cell,
                size=size,
                layers=layers,
                budget=rnn2fsa.Budget(seconds=limit),
            )
            seconds = time.perf_counter() - began
        print(
            f"{layers} × {size} {cell} under a limit of {limit} s: {seconds:.1f} s, "
            f"{trained.steps} batches, {trained.tested} words tested"
        )
