"""From a module's forward pass to the graph of its step."""

from collections.abc import Callable
from functools import cache

import numpy as np
import torch
from torch import Tensor, nn

from rnn2fsa.arrays import Ints
from rnn2fsa.networks.traced.cutting import possible_steps
from rnn2fsa.networks.traced.expressions import Expressions, NotRecurrent
from rnn2fsa.networks.traced.graph import Graph
from rnn2fsa.networks.traced.grouping import as_graph
from rnn2fsa.networks.traced.recording import record
from rnn2fsa.networks.traced.torch_graph import TorchGraph

MAX_PARAMETERS = 10_000_000

# Of the traced word, which must be longer than convolutions reach.
_LENGTHS = (7, 23, 71)
_HUGE = 1e6  # a start state beyond this would drown every distance between states


def trace_step(
    module: nn.Module,
    forward: Callable[[Tensor], Tensor],
    rows: Ints,
    *,
    takes_empty: bool = False,
) -> Graph:
    """Raises `NotRecurrent` if `forward` is no recurrence, or none that we can follow.

    `forward` takes a (1, length) tensor of some of the input `rows`, and gives the outputs for that
    word. The step is tested on one word only, so test it well.
    """
    named = dict(module.named_parameters())
    if sum(weight.numel() for weight in named.values()) > MAX_PARAMETERS:
        raise NotRecurrent(f"it has over {MAX_PARAMETERS:,} parameters")
    flat = [weight.detach().float().cpu().numpy().ravel() for weight in named.values()]
    expressions = Expressions(np.concatenate([np.zeros(0, np.float32), *flat]))
    word = torch.tensor(np.random.default_rng(0).choice(rows, (1, 2 * _LENGTHS[-1])))

    @cache
    def answer(length: int) -> list[int]:
        outputs = record(forward, word[:, :length].clone(), list(named.values()), expressions)
        return list(outputs.ravel().tolist())

    shapes = {name: tuple(weight.shape) for name, weight in named.items()}
    failures: list[NotRecurrent] = []
    for length in _LENGTHS:
        try:
            for step in possible_steps(expressions, answer, length, takes_empty):
                graph = as_graph(expressions, step, shapes)
                if _follows(graph, forward, word[:, : 2 * length], takes_empty):
                    return graph
            failures.append(NotRecurrent("no one step, repeated, gives what its `forward` does"))
        except NotRecurrent as failure:
            failures.append(failure)
        if length > expressions.reach + 2:
            break
    raise failures[0]


@torch.no_grad()
def _follows(
    graph: Graph, forward: Callable[[Tensor], Tensor], word: Tensor, takes_empty: bool
) -> bool:
    steps = TorchGraph(graph, int(word.max()) + 1)
    states = [steps.start()]
    if not (states[0].abs() < _HUGE).all():
        return False  # a later step will treat the first symbol apart
    for row in word.T:
        states.append(steps.step(states[-1], row))
    for length in [0] * takes_empty + [1, 2, 3, 5, word.shape[1]]:
        ours, theirs = steps.read(states[length]).ravel(), forward(word[:, :length]).cpu().ravel()
        if not torch.allclose(ours, theirs.float(), rtol=1e-3, atol=1e-3):
            return False
    return True
