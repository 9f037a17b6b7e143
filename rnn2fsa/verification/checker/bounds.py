"""The networks that can be bounded, and all that the checker and the prover ask of one."""

import hashlib
import json
from contextlib import suppress
from typing import Any, Protocol

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata.specification import Specification
from rnn2fsa.errors import InputError
from rnn2fsa.networks.padded import PaddedNetwork, Unpadded, unpadded
from rnn2fsa.networks.recurrent.network import RecurrentNetwork
from rnn2fsa.networks.traced.network import TracedNetwork
from rnn2fsa.verification.checker.claim import Claim
from rnn2fsa.verification.checker.enclosure import Enclosure
from rnn2fsa.verification.checker.padding import CutAlike, FedClaim
from rnn2fsa.verification.checker.set_graph import SetGraph, graph_obstacle
from rnn2fsa.verification.checker.set_network import SetNetwork, arrays_of, stack_obstacle

Bounded = Unpadded | PaddedNetwork


class SetStepper(Protocol):
    width: int

    def start(self) -> Enclosure: ...

    def step(self, states: Enclosure, symbols: Ints) -> Enclosure: ...

    def margins(self, states: Enclosure, wanted: int) -> Floats: ...


def tables_for(
    network: Bounded, claim: Claim, max_states: int | None = None
) -> list[Specification]:
    """An invariant of `fed_network(network)` that keeps to any one of these proves the claim."""
    if not isinstance(network, PaddedNetwork):
        return [claim.table(network)]
    table, tables = claim.table(network, count_length=False), []
    must_count = network.padding.cut_to or claim.max_length is not None
    for exact in (True,) if must_count else (False, True):
        with suppress(CutAlike, InputError):  # false, or too large
            tables.append(FedClaim(network, table, claim.max_length, exact=exact).table(max_states))
    return tables


def obstacle(network: Unpadded) -> str | None:
    """Why the allowance for rounding does not cover this network, if it does not."""
    if isinstance(network, TracedNetwork):
        return graph_obstacle(network.graph)
    return stack_obstacle(network.weights)


def on_sets(network: Unpadded) -> SetStepper:
    return SetGraph(network) if isinstance(network, TracedNetwork) else SetNetwork(network.weights)


def fingerprint(network: Bounded) -> str:
    """A hash of all that decides the network's answers."""
    plain = unpadded(network)
    layout, arrays = _of_graph(plain) if isinstance(plain, TracedNetwork) else _of_stack(plain)
    if isinstance(network, PaddedNetwork):
        layout.append(vars(network.padding))
    layout.append([None if array is None else array.shape for array in arrays])
    digest = hashlib.sha256(json.dumps(layout, default=int).encode())
    for array in arrays:
        if array is not None:
            digest.update(array.astype("<i8" if array.dtype.kind == "i" else "<f4").tobytes())
    return digest.hexdigest()


def _of_stack(network: RecurrentNetwork) -> tuple[list[Any], list[Any]]:
    weights = network.weights
    layout = [
        [network.alphabet, network.classes, weights.head_reads_state],
        [weights.symbol_rows, weights.start_rows, weights.end_rows],
        [layer.cell for layer in weights.layers],
        [dense.activation for dense in weights.head],
    ]
    return layout, arrays_of(weights)


def _of_graph(network: TracedNetwork) -> tuple[list[Any], list[Any]]:
    graph = network.graph
    layout = [
        ["graph", network.alphabet, network.classes],
        [network.symbol_rows, network.start_rows, network.end_rows],
        [operation.name for operation in graph.operations],
    ]
    operands = [graph.initial, graph.following, graph.scores]
    operands += [operand for operation in graph.operations for operand in operation.operands]
    return layout, [graph.weights, *(np.stack([x.values, x.columns]) for x in operands)]
