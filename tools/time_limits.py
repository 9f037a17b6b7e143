"""How closely each command keeps to its time limit on a large network, on one core.

    python tools/time_limits.py [SECONDS [CASE ...]]

The networks are LSTMs of 2 x 1024 with random weights, and a time includes reading the file.
`learn` gets 20,000 words of a random DFA with 200 states.
"""

import os
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from string import ascii_lowercase as letters

os.environ["OMP_NUM_THREADS"] = "1"

import torch
from torch import nn

import rnn2fsa
from rnn2fsa import clock


def saved(path: Path, size: int, symbols: int, outputs: int) -> Path:
    torch.manual_seed(0)
    module = nn.ModuleDict({"embedding": nn.Embedding(symbols, 32), "rnn": nn.LSTM(32, size, 2)})
    module["head"] = nn.Linear(size, outputs, bias=False)
    torch.save({name: 3 * weight for name, weight in module.state_dict().items()}, path)
    return path


def cases(folder: Path, size: int, seconds: float) -> dict[str, Callable[[], object]]:
    budget = rnn2fsa.Budget(seconds=seconds)
    acceptor = {"model": saved(folder / "acceptor.pt", size, 2, 2), "alphabet": "01"}
    classifier = {"model": saved(folder / "classifier.pt", size, 26, 5), "alphabet": letters}
    predictor = {"model": saved(folder / "predictor.pt", size, 27, 27), "alphabet": f"{letters}."}
    training = {"output": folder / "trained.pt", "cell": "lstm", "size": size, "layers": 2}
    network = rnn2fsa.load_model(acceptor["model"], alphabet="01", pooling="last")
    target = rnn2fsa.load_grammar("random:200:2:0")
    words = [f"{number:b}"[1:] for number in range(2, 2_000_000, 100)]
    sample = dict(zip(words, target.answer([tuple(word) for word in words]), strict=True))
    extract = partial(rnn2fsa.extract, budget=budget)
    return {
        "train": partial(rnn2fsa.train, "random:10:5:0", budget=budget, **training),
        "train-lm": partial(rnn2fsa.train_language_model, "tomita4", budget=budget, **training),
        "dfa": partial(extract, **acceptor),
        "moore": partial(extract, **classifier),
        "mealy": partial(extract, **classifier, kind="mealy"),
        "pushdown": partial(extract, **acceptor, kind="pushdown"),
        "probabilistic": partial(extract, **predictor, classes="next", start=".", end="."),
        "verify": partial(rnn2fsa.verify, **acceptor, against="tomita3", budget=budget),
        "repair": partial(rnn2fsa.repair, **acceptor, against="tomita3", budget=budget),
        "learn": partial(rnn2fsa.learn_sample, sample, budget=budget),
        "learn-network": partial(rnn2fsa.learn, network, budget=budget),
    }


def main(seconds: str = "2", *names: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        small = cases(Path(tempfile.mkdtemp(dir=folder)), 8, 0.1)
        for name, run in cases(Path(folder), 1024, float(seconds)).items():
            if name in names or not names:
                small[name]()  # imports
                began = clock.now()
                run()
                print(f"{name}: {clock.now() - began:.1f} s", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
