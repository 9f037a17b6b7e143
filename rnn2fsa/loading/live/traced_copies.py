"""A copy of a module whose step is cut from its forward pass, and the way back to the module."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.errors import ModelFailure
from rnn2fsa.loading.inference.building import padding_of
from rnn2fsa.loading.inference.reading import Reading
from rnn2fsa.loading.live.checking import CopyCheck
from rnn2fsa.loading.live.forwards import Call, Forward, ForwardModel
from rnn2fsa.loading.live.guard import running_user_code
from rnn2fsa.networks.padded import padded
from rnn2fsa.networks.protocol import Model
from rnn2fsa.networks.traced.expressions import NotRecurrent
from rnn2fsa.networks.traced.graph import Graph
from rnn2fsa.networks.traced.network import TracedNetwork
from rnn2fsa.networks.traced.recurrence import Recurrence
from rnn2fsa.networks.traced.tracing import trace_step

# A scan in log space takes the difference of two large sums, so it errs this many times more.
_LOG_SCAN_ROUNDING = 10


def graph_of(forward: Forward) -> Graph | str:
    """The step of a module's forward pass, or why none can be cut."""
    call, takes_empty = forward.call, forward.on_empty_word() is not None
    assert call.module is not None
    try:
        with running_user_code():
            try:
                outputs, rows = partial(_outputs, forward), np.unique(call.probe(8, 8))
                return trace_step(call.module, outputs, rows, takes_empty=takes_empty)
            except NotRecurrent as obstacle:
                return str(obstacle)
    except ModelFailure as failure:
        return f"its `forward` cannot be followed ({failure})"


def traced_copy(own: ForwardModel, forward: Forward, graph: Graph) -> Reading | str:
    """The graph of `forward` as a network with `own` as its reference, or how the two differ."""
    feeding, decision = own.feeding, own.decision
    padding = padding_of(feeding)
    rows = feeding.symbol_rows, feeding.start_rows, feeding.end_rows
    raw = TracedNetwork(graph, feeding.alphabet, tuple(range(own.width)), *rows)
    copy = padded(
        replace(raw, classes=decision.classes, decision=decision.fold, reference=own), padding
    )
    if isinstance(unsquashed := _graph_of_logits(forward, graph), str):
        return unsquashed
    logits = padded(replace(raw, own_graph=unsquashed), padding).scores
    check = CopyCheck(own, rounding=1 if graph.rounds_alike else _LOG_SCAN_ROUNDING)
    if mismatch := check.mismatch(copy, decision, logits):
        return mismatch
    operations = len(graph.operations)
    found = {"step": f"cut from forward: {graph.width:,} numbers of state, {operations} operations"}
    return Reading(copy, [], decision, found, feeding=feeding)


def _graph_of_logits(forward: Forward, whole: Graph) -> Graph | str:
    """Without a last sigmoid or softmax, which would hide a difference once it saturates."""
    call, block = forward.call, forward.call.probe(1, forward.probe_length)
    with running_user_code():
        if call.run_to_logits is None or np.array_equal(call.run_to_logits(block), call.run(block)):
            return whole
    return graph_of(replace(forward, call=replace(call, result=call.logits)))


def module_holding(own: Model | None, parameters: dict[str, Floats]) -> Model | None:
    """The user's module with other parameters, if `own` runs one."""
    if not isinstance(own, ForwardModel) or (module := own.forward.call.module) is None:
        return None
    if isinstance(module, Recurrence):
        parameters = {f"module.{name}": array for name, array in parameters.items()}
    call = own.forward.call
    return _calling(
        own, replace(call, run=partial(_run_with, call, parameters), run_to_logits=None)
    )


def state_dict_of(tuned: TracedNetwork, original: TracedNetwork) -> dict[str, Tensor] | None:
    """That of the user's module with the tuned parameters, if the network came from a module."""
    own = original.reference
    if not isinstance(own, ForwardModel) or (module := own.forward.call.module) is None:
        return None
    with _holding(module, tuned.own_graph.parameter_arrays()):
        theirs = module.module if isinstance(module, Recurrence) else module
        return {name: tensor.cpu().clone() for name, tensor in theirs.state_dict().items()}


def _outputs(forward: Forward, word: Tensor) -> Tensor:
    """The layout of the result is undone on the entries' places, which are plain numbers."""
    assert forward.call.result is not None
    result = forward.call.result(word)
    places: Any = np.arange(result.numel()).reshape(result.shape)
    rows = replace(forward, call=replace(forward.call, run=lambda _: places))
    return result.flatten()[torch.tensor(rows(np.zeros(word.shape, np.int64))[0])]


def _calling(own: ForwardModel, call: Call) -> ForwardModel:
    return replace(own, forward=replace(own.forward, call=call))


def _run_with(call: Call, parameters: dict[str, Floats], block: Ints) -> Floats:
    assert call.module is not None
    with _holding(call.module, parameters):
        return call.run(block)


@contextmanager
def _holding(module: nn.Module, parameters: dict[str, Floats]) -> Iterator[None]:
    """In the module itself, for a while, since a copy would not be seen by its closures."""
    old = {name: weight.data for name, weight in module.named_parameters()}
    try:
        for name, weight in module.named_parameters():
            if name in parameters:
                weight.data = torch.tensor(parameters[name]).to(weight)
        yield
    finally:
        for name, weight in module.named_parameters():
            weight.data = old[name]
