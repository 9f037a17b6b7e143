"""Putting a network of stock layers through the check against the user's own forward pass."""

from dataclasses import replace

from rnn2fsa.loading.inference.decisions import Decision
from rnn2fsa.loading.inference.reading import Reading
from rnn2fsa.loading.inference.whole_words import WholeWordNetwork
from rnn2fsa.loading.live.checking import OTHER_OUTPUTS, CopyCheck, Logits
from rnn2fsa.networks.recurrent.padded import StockNetwork
from rnn2fsa.networks.recurrent.weights import Activation, Weights

_SQUASHING = ("sigmoid", "tanh")


def checked_copy(check: CopyCheck, reading: Reading) -> Reading | str:
    """The reading with the model itself as its reference, or how the two differ."""
    model, own = reading.model, check.own
    assert isinstance(model, StockNetwork | WholeWordNetwork)
    logits = _logits(model)
    copies = [(model, reading.decision)]
    if isinstance(model, StockNetwork) and own.width > 1 and own.gives_probabilities:
        # Sigmoids that saturate tie with one another, so the copy has to compute them too.
        squashed = _ending_in(model.weights, "sigmoid").deciding_by(own.decision.fold)
        copies.append((replace(model, weights=squashed), own.decision))
    for copy, decision in copies:
        mismatch = check.mismatch(copy, decision, logits)
        if mismatch != OTHER_OUTPUTS:
            return mismatch or replace(
                reading, model=replace(copy, reference=own), decision=decision
            )
    return OTHER_OUTPUTS


def _logits(model: StockNetwork | WholeWordNetwork) -> Logits:
    if isinstance(model, WholeWordNetwork):
        *head, (last, activation) = model.head
        head.append((last, "linear" if activation in _SQUASHING else activation))
        return replace(model, head=head, decision=Decision(tuple(range(len(last.bias))))).scores
    weights = model.weights.deciding_by(None)
    if weights.head[-1].activation in _SQUASHING:
        weights = _ending_in(weights, "linear")
    outputs = tuple(range(len(weights.head[-1].bias)))
    return replace(model, weights=weights, classes=outputs, device="cpu").scores


def _ending_in(weights: Weights, activation: Activation) -> Weights:
    *head, last = weights.deciding_by(None).head
    return replace(weights, head=(*head, replace(last, activation=activation)))
