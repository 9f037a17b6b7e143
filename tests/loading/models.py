"""Modules as people write them, and their own answers."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import torch
from torch import nn
from torch.nn.functional import one_hot

from rnn2fsa.automata.batch import WordBatch

SYMBOLS = "abc"
WORDS = [w for n in range(1, 4) for w in product(SYMBOLS, repeat=n)] + [
    tuple(np.random.default_rng(n).choice(list(SYMBOLS), n).tolist()) for n in range(4, 14)
]
FUNCTIONS = {"relu": nn.ReLU, "tanh": nn.Tanh, "gelu": nn.GELU, "linear": nn.Identity}


@dataclass(frozen=True)
class Plan:
    cell: str = "gru"
    build: str = "stack"  # or "separate" modules, or "cells"
    layers: int = 1
    embedding: int = 0
    bias: bool = True
    projection: int = 0
    learned_start: bool = False
    both_ways: bool = False
    pooling: str = "last"
    between: str | None = None  # the activation of a head of two layers
    outputs: int = 2
    rows: int = len(SYMBOLS)
    seed: int = 0


class Net(nn.Module):
    """Parts are made from output to input, so that key order says nothing."""

    def __init__(self, plan):
        super().__init__()
        torch.manual_seed(plan.seed)
        self.plan, units, ways = plan, 6, 1 + plan.both_ways
        size = plan.projection or units
        self.out = nn.Linear(size * ways, plan.outputs, bias=plan.bias)
        if plan.between:
            self.out = nn.Sequential(
                nn.Linear(size * ways, 9), FUNCTIONS[plan.between](), nn.Linear(9, plan.outputs)
            )
        name = {"gru": "GRU", "lstm": "LSTM"}.get(plan.cell, "RNN")
        settings = {"bias": plan.bias} | ({"nonlinearity": plan.cell} if name == "RNN" else {})
        if plan.build != "cells":
            settings |= {"bidirectional": plan.both_ways, "batch_first": True}
            settings |= {"proj_size": plan.projection} if plan.projection else {}
        inputs = [plan.embedding or plan.rows] + [size * ways] * (plan.layers - 1)
        if plan.build == "stack":
            inputs, settings["num_layers"] = inputs[:1], plan.layers
        kind = getattr(nn, name + "Cell" * (plan.build == "cells"))
        self.body = nn.ModuleList(kind(width, units, **settings) for width in inputs)
        self.emb = nn.Embedding(plan.rows, plan.embedding) if plan.embedding else None
        make = nn.Parameter if plan.learned_start else lambda tensor: None
        self.h0 = make(torch.zeros(plan.layers * ways, 1, size))
        self.c0 = make(torch.zeros(plan.layers * ways, 1, units)) if name == "LSTM" else None
        for parameter in self.parameters():
            nn.init.normal_(parameter, std=0.5)

    def forward(self, rows):
        plan = self.plan
        values = self.emb(rows) if self.emb else one_hot(rows, plan.rows).float()
        for number, part in enumerate(self.body):
            state = None
            if plan.learned_start:
                starts = [
                    s.chunk(len(self.body))[number] for s in (self.h0, self.c0) if s is not None
                ]
                starts = [s.expand(-1, rows.shape[0], -1).contiguous() for s in starts]
                starts = [s[0] for s in starts] if plan.build == "cells" else starts
                state = tuple(starts) if plan.cell == "lstm" else starts[0]
            if plan.build != "cells":
                values = part(values, state)[0]
                continue
            steps = []
            for step in values.unbind(1):
                state = part(step, state)
                steps.append(state[0] if plan.cell == "lstm" else state)
            values = torch.stack(steps, 1)
        if plan.pooling == "last" and plan.both_ways:
            ahead, back = values.chunk(2, dim=2)
            return self.out(torch.cat([ahead[:, -1], back[:, 0]], 1))
        pools = {"mean": torch.mean, "max": torch.amax, "sum": torch.sum}
        return self.out(pools[plan.pooling](values, 1) if plan.pooling in pools else values[:, -1])


class Around(nn.Module):
    """The weights of a plain network, and a forward of its own."""

    def __init__(self, forward, **plan):
        super().__init__()
        self.net, self.own = Net(Plan(embedding=4, **plan)), forward

    def forward(self, rows):
        return self.own(self.net, rows)


class Tutorial(nn.Module):
    """Reads one symbol a call."""

    def __init__(self, edition, activation):
        super().__init__()
        torch.manual_seed(edition)
        self.edition, self.activation = edition, activation
        self.i2h = nn.Linear(3 if edition == 3 else 8, 5)
        self.h2h = nn.Linear(5, 5) if edition == 3 else None
        self.out = nn.Linear(8 if edition == 1 else 5, 4)

    def init_hidden(self):
        return torch.zeros(1, 5)

    def forward(self, symbol, hidden):
        both = torch.cat([symbol, hidden], 1)
        hidden = self.i2h(symbol) + self.h2h(hidden) if self.h2h else self.i2h(both)
        hidden = hidden if self.activation == "linear" else getattr(torch, self.activation)(hidden)
        return self.out(both if self.edition == 1 else hidden).log_softmax(1), hidden

    def whole(self, rows):
        hidden = self.init_hidden()
        for symbol in one_hot(rows.T, 3).float():
            output, hidden = self(symbol, hidden)
        return output


def as_rows(word):
    return [SYMBOLS.index(symbol) for symbol in word]


@torch.no_grad()
def own_outputs(forward, rows=as_rows, words=WORDS):
    return np.stack([forward(torch.tensor([rows(word)])).reshape(-1).numpy() for word in words])


def margins(scores):
    """What the answer depends on. A single logit competes with zero."""
    return scores if scores.shape[1] == 1 else scores[:, 1:] - scores[:, :1]


def assert_same(model, forward, rows=as_rows, words=WORDS):
    ours = margins(model.scores(WordBatch.encode(model.alphabet, words)))
    np.testing.assert_allclose(ours, margins(own_outputs(forward, rows, words)), 1e-3, 1e-4)


def own_answers(forward, rows=as_rows, words=WORDS):
    return (margins(own_outputs(forward, rows, words))[:, 0] > 0).tolist()


def balanced(net, rows=as_rows):
    """Shift a two-class net's bias so that it accepts half of the words."""
    last = net.out[-1] if net.plan.between else net.out
    ordered = np.sort(margins(own_outputs(net, rows))[:, 0])
    last.bias.data[-1] -= float(ordered[len(WORDS) // 2 :][:2].mean())
    return net
