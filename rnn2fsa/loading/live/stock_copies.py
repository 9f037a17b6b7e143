"""Putting a network of stock layers through the check against the user's own forward pass."""

from collections.abc import Iterator
from dataclasses import replace

from rnn2fsa.loading.inference.decisions import Decision
from rnn2fsa.loading.inference.reading import Reading
from rnn2fsa.loading.inference.whole_words import WholeWordNetwork
from rnn2fsa.loading.live.checking import OTHER_OUTPUTS, CopyCheck, Logits
from rnn2fsa.loading.live.forwards import ForwardModel
from rnn2fsa.networks.padded import padded_like, unpadded
from rnn2fsa.networks.protocol import Model
from rnn2fsa.networks.recurrent.network import RecurrentNetwork
from rnn2fsa.networks.recurrent.weights import Activation, Weights

_SQUASHING = ("sigmoid", "tanh")


def checked_copy(check: CopyCheck, reading: Reading) -> Reading | str:
    """The reading with the model itself as its reference, or how the two differ."""
    logits = _logits(reading.model)
    for copy, decision in _copies(reading, check.own):
        mismatch = check.mismatch(copy, decision, logits)
        if mismatch != OTHER_OUTPUTS:
            return mismatch or replace(reading, model=copy, decision=decision)
    return OTHER_OUTPUTS


def _copies(reading: Reading, own: ForwardModel) -> Iterator[tuple[Model, Decision]]:
    model, network = reading.model, unpadded(reading.model)
    if isinstance(network, WholeWordNetwork):
        yield replace(network, reference=own), reading.decision
        return
    assert isinstance(network, RecurrentNetwork)
    yield padded_like(model, replace(network, reference=own)), reading.decision
    if own.width > 1 and own.gives_probabilities:
        # Sigmoids that saturate tie with one another, so the copy has to compute them too.
        weights = _ending_in(network.weights, "sigmoid").deciding_by(own.decision.fold)
        yield padded_like(model, replace(network, weights=weights, reference=own)), own.decision


def _logits(model: Model) -> Logits:
    network = unpadded(model)
    if isinstance(network, WholeWordNetwork):
        *head, (last, activation) = network.head
        head.append((last, "linear" if activation in _SQUASHING else activation))
        return replace(network, head=head, decision=Decision(tuple(range(len(last.bias))))).scores
    assert isinstance(network, RecurrentNetwork)
    weights = network.weights.deciding_by(None)
    if weights.head[-1].activation in _SQUASHING:
        weights = _ending_in(weights, "linear")
    outputs = range(len(weights.head[-1].bias))
    return padded_like(model, RecurrentNetwork(weights, network.alphabet, outputs)).scores


def _ending_in(weights: Weights, activation: Activation) -> Weights:
    *head, last = weights.deciding_by(None).head
    return replace(weights, head=(*head, replace(last, activation=activation)))
