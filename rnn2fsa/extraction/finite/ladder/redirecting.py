"""What it gains to send a transition elsewhere: estimated for all, and measured for a few."""

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.jit import compiled

_TRIED_SYMBOLS = 20_000_000  # in one call


@compiled("f4[:, ::1](i4[:, ::1], i8[::1], i4[::1], i8[::1], i8[::1], f8[::1], b1)")
def estimate_gains(
    transitions: Ints,
    labels: Ints,
    symbols: Ints,
    offsets: Ints,
    truth: Ints,
    weights: Floats,
    share_repeats: bool,
) -> Floats:
    """What redirecting one passage would gain, for each passage or shared among a word's."""
    count, width = transitions.shape
    gains = np.zeros((count * width, count), np.float32)
    columns = np.ascontiguousarray(transitions.T).astype(np.uint32)
    passages = np.zeros(count * width, np.int32)
    right, earlier = np.zeros(count, np.float32), np.zeros(count, np.float32)
    for word in range(len(truth)):
        edges, state = np.empty(offsets[word + 1] - offsets[word], np.int64), 0
        for at in range(len(edges)):
            edges[at] = state * width + symbols[offsets[word] + at]
            passages[edges[at]] += 1
            state = transitions[state, symbols[offsets[word] + at]]
        for other in range(count):  # from where the rest of the word ends well, against now
            right[other] = int(labels[other] == truth[word]) - int(labels[state] == truth[word])
        for at in range(len(edges) - 1, -1, -1):
            row, column = gains[edges[at]], columns[symbols[offsets[word] + at]]
            share = np.float32(weights[word] / (passages[edges[at]] if share_repeats else 1))
            for other in range(count):
                row[other] += share * right[other]
            for other in range(count):
                earlier[other] = right[column[other]]
            right, earlier = earlier, right
        for edge in edges:
            passages[edge] = 0
    return gains


@compiled("f8(i4[:, ::1], i8[::1], i4[::1], i8[::1], i8[::1], f8[::1], i8[:, ::1])")
def try_changes(
    transitions: Ints,
    labels: Ints,
    symbols: Ints,
    offsets: Ints,
    truth: Ints,
    weights: Floats,
    changes: Ints,
) -> float:
    """Keep each change (transition, target) that clearly helps the words that take it."""
    targets, width = transitions.reshape(-1), np.uint64(transitions.shape[1])
    takers = np.zeros((len(targets), len(truth) // 64 + 1), np.uint64)  # sets of words, as bits
    is_wrong, fall, tried = np.zeros(len(truth), np.int64), 0.0, 0
    for index in range(-1, len(changes)):  # -1 is the table as it stands
        edge, target = changes[index] if index >= 0 else np.array([0, np.int64(targets[0])])
        old, targets[edge] = targets[edge], target
        for keeping in range(index < 0, 2):
            gain = squares = 0.0
            for word in range(len(truth)):
                bit = np.uint64(1) << np.uint64(word & 63)
                if index >= 0 and not takers[edge, word >> 6] & bit:
                    continue
                state = np.uint64(0)
                for symbol in symbols[offsets[word] : offsets[word + 1]]:
                    taken = state * width + np.uint64(symbol)
                    state = np.uint64(targets[taken])
                    if keeping:
                        takers[taken, word >> 6] |= bit
                tried += offsets[word + 1] - offsets[word]
                change = weights[word] * (is_wrong[word] - (labels[state] != truth[word]))
                gain, squares = gain + change, squares + change * change
                if keeping:
                    is_wrong[word] = labels[state] != truth[word]
                elif gain < 0 and gain * gain > 3 * squares:  # clearly worse already
                    break
            if not keeping and gain <= np.sqrt(squares):
                targets[edge] = old
                break
            fall += gain * (not keeping)
        if tried > _TRIED_SYMBOLS:
            break
    return fall
