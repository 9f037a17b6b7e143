"""From layers, a feeding and a decision to the model that runs them: stepped, if it can be."""

from dataclasses import replace
from typing import cast

from rnn2fsa.arrays import Floats
from rnn2fsa.loading.inference.decisions import Decision
from rnn2fsa.loading.inference.feeding import Feeding
from rnn2fsa.loading.inference.whole_words import OF_LAST_STATE, HeadLayer, WholeWordNetwork
from rnn2fsa.networks.padded import Padding, padded
from rnn2fsa.networks.protocol import Model
from rnn2fsa.networks.recurrent.network import RecurrentNetwork
from rnn2fsa.networks.recurrent.torch_cells import ACTIVATIONS
from rnn2fsa.networks.recurrent.weights import Activation, Layer, Weights


def build_network(
    feeding: Feeding,
    decision: Decision,
    embedding: Floats | None,
    levels: list[tuple[Layer, ...]],
    pooling: str,
    head: list[HeadLayer],
    device: str,
) -> Model:
    one_way = all(len(level) == 1 for level in levels) and pooling in OF_LAST_STATE
    if not one_way or feeding.backward or any(after not in ACTIVATIONS for _, after in head):
        return WholeWordNetwork(
            feeding,
            decision,
            embedding=embedding,
            levels=levels,
            pooling=pooling,
            head=head,
        )
    layers = [replace(dense, activation=cast(Activation, after)) for dense, after in head]
    weights = Weights(
        embedding=embedding,
        symbol_rows=feeding.symbol_rows,
        layers=tuple(level[0] for level in levels),
        head=(*layers, *filter(None, [decision.fold])),
        start_rows=feeding.start_rows,
        end_rows=feeding.end_rows,
        head_reads_state=pooling == "cell",
    )
    network = RecurrentNetwork(weights, feeding.alphabet, decision.classes, device=device)
    return padded(network, padding_of(feeding))


def padding_of(feeding: Feeding) -> Padding:
    return Padding(
        length=feeding.pad_to, row=feeding.pad_row, left=feeding.pad_left, cut_to=feeding.cut_to
    )
