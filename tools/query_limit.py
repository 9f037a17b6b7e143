"""Whether a limit on queries costs what the same queries cost under a limit on time.

    python tools/query_limit.py                   20 s, and then as many queries as those made
    python tools/query_limit.py 150000 1500000    these limits on queries

The black box is a GRU over 38 symbols, run by torch a batch at a time.
"""

import resource
import string
import sys

import torch
from torch import nn

import rnn2fsa
from rnn2fsa.arrays import Floats
from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.networks.batching import padded
from rnn2fsa.networks.protocol import ACCEPTOR, Model


class Box(Model):
    alphabet, classes = Alphabet(string.ascii_lowercase + string.digits + ".@"), ACCEPTOR

    def __init__(self) -> None:
        torch.manual_seed(0)
        self._embedding, self._rnn = nn.Embedding(38, 16), nn.GRU(16, 64, batch_first=True)
        self._head, self.batches = nn.Linear(64, 2, bias=False), 0

    @torch.no_grad()
    def scores(self, words: WordBatch) -> Floats:
        self.batches += 1
        rows = nn.functional.pad(torch.as_tensor(padded(words)).long(), (1, 0))
        states = self._rnn(self._embedding(rows))[0][range(len(words)), words.lengths.tolist()]
        scores: Floats = self._head(states).numpy()
        return scores


def measured(name: str, budget: rnn2fsa.Budget) -> int:
    counted = rnn2fsa.Counted(box := Box())
    result = rnn2fsa.extract(counted, budget=budget)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(
        f"{name}: {result.seconds:.1f} s, {result.queries:,} queries, {counted.symbols:,} symbols, "
        f"{box.batches:,} batches, {peak / 1e6:.2f} GB, best rung of {result.best.states:,} states "
        f"with {result.best.short_error:.1%} error on short words"
    )
    return result.queries


def main(limits: list[int]) -> None:
    rnn2fsa.extract(Box(), budget=rnn2fsa.Budget(queries=3000))  # imports
    for queries in limits or [measured("time limit", rnn2fsa.Budget(seconds=20))]:
        measured("query limit", rnn2fsa.Budget(queries=queries))


if __name__ == "__main__":
    main([*map(int, sys.argv[1:])])
