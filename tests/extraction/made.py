"""Networks whose behaviour is known, because their weights are written down rather than trained."""

import numpy as np

from rnn2fsa.networks.recurrent.network import RecurrentNetwork
from rnn2fsa.networks.recurrent.weights import Dense, Layer, Weights


def elman(cell, alphabet, classes, feed, back, bias, start, head, head_bias):
    feed, back, bias, start, head, head_bias = (
        np.array(each, np.float32) for each in (feed, back, bias, start, head, head_bias)
    )
    layer = Layer(
        cell=cell,
        input_weight=feed,
        hidden_weight=back,
        input_bias=bias,
        hidden_bias=0 * bias,
        start=start,
    )
    rows, head = tuple(range(len(alphabet))), (Dense(head, head_bias),)
    weights = Weights(embedding=None, symbol_rows=rows, layers=(layer,), head=head)
    return RecurrentNetwork(weights, alphabet, classes)


def network_of(automaton, flips_after=None, wrong_on_empty=False):
    """One ReLU unit for each transition. A further one counts the length, and may force class 1."""
    targets, width = automaton.transitions.ravel(), len(automaton.alphabet)
    classes, count = sorted(set(automaton.outputs)), len(targets)
    entered = np.append(targets, automaton.initial)  # the last is the start's own unit
    feed, back = np.zeros((count + 2, width)), np.zeros((count + 2, count + 2))
    feed[np.arange(count), np.arange(count) % width] = 1
    back[:count, :-1] = (np.arange(count) // width)[:, None] == entered
    back[-1, -1] = 1
    head = np.zeros((len(classes), count + 2))
    head[[classes.index(automaton.outputs[state]) for state in entered], np.arange(count + 1)] = 1
    head[:, -2] = head[::-1, -2] if wrong_on_empty else head[:, -2]
    head[1, -1] = 1 / (flips_after + 0.5) if flips_after else 0
    bias = [-1] * (count + 1) + [int(bool(flips_after))]
    start = np.eye(count + 2)[-2]
    return elman(
        "relu", automaton.alphabet, classes, feed, back, bias, start, head, [0] * len(classes)
    )


def fading_vote():
    """Accepts where recent b's outweigh recent a's, which no automaton does exactly."""
    return elman(
        "tanh", "ab", (False, True), [[-0.1, 0.11]], [[0.95]], [0], [-0.01], [[0], [9]], [0, 0]
    )
