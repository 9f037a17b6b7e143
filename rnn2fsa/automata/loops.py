"""The compiled loops over tables."""

import numpy as np

from rnn2fsa.arrays import Ints
from rnn2fsa.jit import compiled


@compiled("void(i4[:, ::1], i8[::1])", small_in_python=True)
def refine_blocks(transitions: Ints, blocks: Ints) -> None:
    """Hopcroft's algorithm: split the blocks until every symbol respects them."""
    count, width = transitions.shape
    # The sources of (target, symbol), as linked lists.
    first_source = np.empty((count, width), np.int32)
    next_source = np.empty((count, width), np.int32)
    first_source.fill(-1)
    for state in range(count):
        for symbol in range(width):
            next_source[state, symbol] = first_source[transitions[state, symbol], symbol]
            first_source[transitions[state, symbol], symbol] = state
    # A block is a range of `members`, with its marked states at the front.
    members, places = np.empty(count, np.int64), np.empty(count, np.int64)
    starts, ends = np.zeros(count + 1, np.int64), np.zeros(count + 1, np.int64)
    marked, total = np.zeros(count + 1, np.int64), 0
    for block in blocks:
        marked[block] += 1
        total = block + 1 if block >= total else total
    for block in range(1, total):
        starts[block] = ends[block] = starts[block - 1] + marked[block - 1]
    for state, block in enumerate(blocks):
        members[ends[block]], places[state] = state, ends[block]
        ends[block] += 1
    for block in range(total):
        marked[block] = 0
    touched, splitter = np.empty(count, np.int64), 0
    while splitter < total:
        targets = members[starts[splitter] : ends[splitter]].copy()
        for symbol in range(width):
            hits = 0
            for target in targets:
                state = first_source[target, symbol]
                while state >= 0:
                    block = blocks[state]
                    if not marked[block]:
                        touched[hits] = block
                        hits += 1
                    front = starts[block] + marked[block]
                    other = members[front]
                    members[places[state]], places[other] = other, places[state]
                    members[front], places[state] = state, front
                    marked[block] += 1
                    state = next_source[state, symbol]
            for block in touched[:hits]:
                middle, marked[block] = starts[block] + marked[block], 0
                if middle == ends[block]:
                    continue
                if middle - starts[block] <= ends[block] - middle:
                    starts[total], ends[total], starts[block] = starts[block], middle, middle
                else:
                    starts[total], ends[total], ends[block] = middle, ends[block], middle
                for place in range(starts[total], ends[total]):
                    blocks[members[place]] = total
                total += 1
        splitter += 1


@compiled("i4[::1](i4[:, ::1], i8, i4[::1], i8[::1])", small_in_python=True)
def paths(transitions: Ints, initial: int, symbols: Ints, offsets: Ints) -> Ints:
    """Word `i`'s state after `n` symbols is at `offsets[i] + i + n`."""
    states = np.empty(len(symbols) + len(offsets) - 1, np.int32)
    for word in range(len(offsets) - 1):
        state = states[offsets[word] + word] = initial
        for at in range(offsets[word], offsets[word + 1]):
            state = states[at + word + 1] = transitions[state, symbols[at]]
    return states


@compiled("i4[::1](i4[:, ::1], i4[::1], i4[::1], i8[::1])", small_in_python=True)
def walk(transitions: Ints, starts: Ints, symbols: Ints, offsets: Ints) -> Ints:
    """A step waits for the one before, so four words go side by side while all of them last."""
    flat, width = transitions.reshape(-1), np.uint64(transitions.shape[1])
    ends, places = starts.copy(), offsets[:-1].copy()
    lanes, waiting = np.arange(4), 4
    while waiting <= len(starts):
        a, b, c, d = lanes[0], lanes[1], lanes[2], lanes[3]
        first, second = symbols[places[a] : offsets[a + 1]], symbols[places[b] : offsets[b + 1]]
        third, fourth = symbols[places[c] : offsets[c + 1]], symbols[places[d] : offsets[d + 1]]
        steps = min(len(first), len(second), len(third), len(fourth))
        p, q, r, s = np.uint64(ends[a]), np.uint64(ends[b]), np.uint64(ends[c]), np.uint64(ends[d])
        for at in range(steps):
            p = np.uint64(flat[p * width + np.uint64(first[at])])
            q = np.uint64(flat[q * width + np.uint64(second[at])])
            r = np.uint64(flat[r * width + np.uint64(third[at])])
            s = np.uint64(flat[s * width + np.uint64(fourth[at])])
        ends[a], ends[b], ends[c], ends[d] = p, q, r, s
        for lane in range(4):
            places[lanes[lane]] += steps
            if places[lanes[lane]] == offsets[lanes[lane] + 1]:
                lanes[lane] = waiting
                waiting += 1
    for word in lanes:
        if word >= len(starts):
            continue
        for symbol in symbols[places[word] : offsets[word + 1]]:
            ends[word] = transitions[ends[word], symbol]
    return ends
