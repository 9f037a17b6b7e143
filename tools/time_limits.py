"""How closely each command keeps to its time limit on a large network, on one core.

The networks are LSTMs of two layers with random weights, and a time includes reading the file.
`learn` gets 20,000 words of a random DFA with 200 states.
"""

import argparse
import os
import resource
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from string import ascii_lowercase

os.environ["OMP_NUM_THREADS"] = "1"

import torch
from torch import nn

import rnn2fsa
from rnn2fsa import clock

TRAINERS = {
    "train": partial(rnn2fsa.train, "random:10:5:0"),
    "train-language-model": partial(rnn2fsa.train_language_model, "tomita4"),
}
LANGUAGE_MODEL = {"classes": "next", "start": "z", "end": "z"}
ON_A_FILE = {  # with the alphabet and the number of outputs
    "dfa": (rnn2fsa.extract, "01", 2),
    "moore": (rnn2fsa.extract, ascii_lowercase, 5),
    "mealy": (partial(rnn2fsa.extract, kind="mealy"), ascii_lowercase, 5),
    "pushdown": (partial(rnn2fsa.extract, kind="pushdown"), "01", 2),
    "probabilistic": (partial(rnn2fsa.extract, **LANGUAGE_MODEL), ascii_lowercase, 26),
    "verify": (partial(rnn2fsa.verify, against="tomita3"), "01", 2),
    "repair": (partial(rnn2fsa.repair, against="tomita3"), "01", 2),
}
CASES = [*TRAINERS, *ON_A_FILE, "learn"]


def prepared(case: str, size: int, path: Path) -> Callable[..., object]:
    """A function that takes the budget."""
    if case in TRAINERS:
        return partial(TRAINERS[case], output=path, cell="lstm", size=size, layers=2)
    if case == "learn":
        words = [f"{number:b}"[1:] for number in range(2, 2_000_000, 100)]
        labels = rnn2fsa.load_grammar("random:200:2:0").answer([*map(tuple, words)])
        return partial(rnn2fsa.learn_sample, dict(zip(words, labels, strict=True)))
    function, alphabet, outputs = ON_A_FILE[case]
    torch.manual_seed(0)
    module = nn.ModuleDict({"embedding": nn.Embedding(len(alphabet), 32)})
    module.update({"rnn": nn.LSTM(32, size, 2), "head": nn.Linear(size, outputs, bias=False)})
    torch.save({name: 3 * weight for name, weight in module.state_dict().items()}, path)
    return partial(function, path, alphabet=alphabet)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=CASES, help=", ".join(CASES))
    parser.add_argument("--seconds", type=float, default=2)
    parser.add_argument("--size", type=int, default=1024)
    arguments = parser.parse_args()
    for case in arguments.cases:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "model.pt")
            prepared(case, 8, path)(budget=rnn2fsa.Budget(seconds=0.1))  # imports
            run = prepared(case, arguments.size, path)
            began = clock.now()
            run(budget=rnn2fsa.Budget(seconds=arguments.seconds))
            seconds, peak = clock.now() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        print(f"{case}: {seconds:.1f} s, and {peak / 1e6:.1f} GB at most so far", flush=True)


if __name__ == "__main__":
    main()
