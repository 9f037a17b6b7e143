"""How often the weights alone show an Elman cell's nonlinearity, or give away a pooling.

    python tools/settle_readings.py [SHARED] [--only nonlinearity|pooling]

Nonlinearity: the 80 networks of `networks/elman`, and untrained ones, of which none should be
decided. Pooling: small networks trained here with each pooling, and the other people's GRUs and
LSTMs, which all read their last state.
"""

import argparse
import json
from collections import Counter
from collections.abc import Callable
from itertools import product
from pathlib import Path

import torch
from torch import Tensor, nn

from rnn2fsa.loading.evidence.candidates import ReadWith
from rnn2fsa.loading.evidence.margins import nonlinearity_by_weights, with_doubt_of_pooling
from rnn2fsa.loading.files.containers import find_contents, read_file
from rnn2fsa.loading.inference.reading import read_contents
from rnn2fsa.loading.options import ModelOptions

UNTRAINED = 200
STEPS = 240
# The number of symbols, and which words are members.
TASKS: dict[str, tuple[int, Callable[[Tensor], Tensor]]] = {
    "holds 01": (3, lambda x: ((x[:, :-1] == 0) & (x[:, 1:] == 1)).any(1)),
    "two 0s": (5, lambda x: (x == 0).sum(1) >= 2),
    "a keyword": (20, lambda x: (x < 2).any(1)),
    "a majority": (4, lambda x: 2 * (x < 2).sum(1) > x.shape[1]),
}
POOLINGS: dict[str, Callable[[Tensor], Tensor]] = {
    "last": lambda states: states[:, -1],
    "max": lambda states: states.amax(1),
    "mean": lambda states: states.mean(1),
}
UNPOOLED = ("drifting", "zoo", "moore", "nested", "validators", "real", "learnnify")


def network(
    cell: Callable[..., nn.Module], symbols: int, units: int, classes: int
) -> nn.ModuleDict:
    layers = {"emb": nn.Embedding(symbols, 8), "rnn": cell(8, units, batch_first=True)}
    return nn.ModuleDict(layers | {"fc": nn.Linear(units, classes)})


def reader(source: Path | dict[str, Tensor]) -> ReadWith:
    contents = find_contents(
        *(read_file(source) if isinstance(source, Path) else (source, "torch"))
    )
    return lambda change: read_contents(contents, ModelOptions(classes="numbers", **change), None)


def nonlinearity(source: Path | dict[str, Tensor]) -> str | None:
    read = reader(source)
    finding = nonlinearity_by_weights(read, read({}))
    return finding.flags["nonlinearity"] if finding else None


def is_pooling_asked(source: Path | dict[str, Tensor]) -> bool:
    read = reader(source)
    assumed = with_doubt_of_pooling(read, read({})).assumption("pooling")
    return assumed is not None and assumed.question is not None


def measure_nonlinearity(folder: Path) -> None:
    index = json.loads((folder / "index.json").read_text(encoding="utf-8"))
    pairs = [(nonlinearity(folder / name), facts["nonlinearity"]) for name, facts in index.items()]
    decided = [found == truth for found, truth in pairs if found]
    print(f"{len(decided)} of {len(pairs)} decided, {decided.count(False)} of them wrongly")
    print(f"Always tanh would be wrong on {sum(truth != 'tanh' for _, truth in pairs)}")
    guessed = 0
    for seed in range(UNTRAINED):
        torch.manual_seed(seed)
        weights = network(nn.RNN, 2 + seed % 4, (6, 16, 32)[seed % 3], 1 + seed % 5).state_dict()
        guessed += bool(nonlinearity({k: v * (1 + seed % 7 / 2) for k, v in weights.items()}))
    print(f"{guessed} of {UNTRAINED} untrained networks decided")


def trained(cell: Callable[..., nn.Module], task: str, pooling: str) -> dict[str, Tensor]:
    torch.manual_seed(0)
    symbols, is_member = TASKS[task]
    net = network(cell, symbols, 12, 2)
    optimiser = torch.optim.Adam(net.parameters(), 0.03)
    for step in range(STEPS):
        words = torch.randint(symbols, (48, 1 + step % 12))
        scores = net["fc"](POOLINGS[pooling](net["rnn"](net["emb"](words))[0]))
        optimiser.zero_grad()
        torch.autograd.backward(nn.functional.cross_entropy(scores, is_member(words).long()))
        nn.utils.clip_grad_norm_(net.parameters(), 1)
        optimiser.step()
    return net.state_dict()


def measure_pooling(folder: Path) -> None:
    asked: Counter[str] = Counter()
    for pooling, task, cell in product(POOLINGS, TASKS, (nn.GRU, nn.LSTM)):
        asked[pooling] += is_pooling_asked(trained(cell, task, pooling))
    for pooling, count in asked.items():
        print(f"Trained with {pooling}: asked about {count} of {2 * len(TASKS)}")
    paths = [path for name in UNPOOLED for path in sorted((folder / name).glob("*.pt"))]
    print(
        f"Other people's, unpooled: asked about {sum(map(is_pooling_asked, paths))} of {len(paths)}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("shared", nargs="?", type=Path, default=Path("../shared"))
    parser.add_argument("--only", choices=("nonlinearity", "pooling"))
    arguments = parser.parse_args()
    folder = arguments.shared / "networks"
    if not folder.is_dir():
        print(f"Skipped: {folder} is absent.")
        return
    if arguments.only != "pooling":
        measure_nonlinearity(folder / "elman")
    if arguments.only != "nonlinearity":
        measure_pooling(folder)


if __name__ == "__main__":
    main()
