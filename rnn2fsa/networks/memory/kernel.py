"""A controller with its memory, compiled: forwards over whole sequences, and backwards by hand.

In torch a step is some hundred small operations, and most of the time goes into calling them.

`tape[step, word]` is a row with the fields of `fields`. It holds the input that the step reads, the
state before it, the step's gates, and the actions of the step before. The memory's vectors stay
where they were written on the tape. Gradients have a tape of the same shape.

A word's memory has two slots for each step, and grows from the middle. A pop notes the strengths
that it changes, so that the backward pass can put them back.
"""

from typing import Any

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.jit import compiled, helper
from rnn2fsa.networks.recurrent.kernel import PANEL, ROWS, multiply, sigmoid, tanh
from rnn2fsa.simd import (
    LANES,
    NARROW,
    load,
    load_narrow,
    multiply_add,
    splat,
    splat_narrow,
    store,
    total,
)

# Inputs, units and width, each a multiple of PANEL; the ends; and 1 for a queue, else 0.
Sizes = tuple[int, int, int, int, int]

_ARGUMENTS = (
    "void(UniTuple(i8, 5), f4[::1], f4[::1], f4[:, :, ::1], f4[:, :, ::1],"
    " f4[:, ::1], i8[:, ::1], f4[:, ::1]{})"
)


def fields(sizes: Sizes) -> tuple[int, int, int, int, int, int, int]:
    """Where hidden, read, cell, gates, values and moves begin, after the input; and the end."""
    hidden, size, width, ends, _ = sizes
    cell = hidden + size + ends * width
    moves = cell + 5 * size + ends * width
    return hidden, hidden + size, cell, cell + size, cell + 5 * size, moves, moves + PANEL


_fields = helper(fields)


@helper
def _row(tape: Floats, step: int, word: int) -> int:
    return int((step * tape.shape[1] + word) * tape.shape[2])


@helper
def _vector(sizes: Sizes, tape: Floats, word: int, slot: int) -> int:
    """Where on the tape a slot's vector lies."""
    middle, values = len(tape) - 1, _fields(sizes)[4]
    if slot >= middle:
        return _row(tape, slot - middle + 1, word) + values
    return _row(tape, middle - slot, word) + values + sizes[2]


@helper
def _pushed(tape: Floats, step: int, end: int) -> int:
    return len(tape) - 2 - step if end else len(tape) - 1 + step


@helper
def _slots(sizes: Sizes, tape: Floats, steps: int, end: int) -> range:
    """Those filled in so many steps, from the end that is popped and read."""
    middle = len(tape) - 1
    bottom, top = middle - steps * (sizes[3] - 1), middle + steps - 1
    if end or sizes[4]:
        return range(bottom, top + 1, 1)
    return range(top, bottom - 1, -1)


@helper
def _add(source: Floats, start: int, weight: Any, target: Floats, at: int, count: int) -> None:
    for unit in range(0, count, LANES):
        before = load(target, at + unit)
        store(target, at + unit, multiply_add(load(source, start + unit), splat(weight), before))


@helper
def _dot(left: Floats, start: int, right: Floats, at: int, count: int) -> Any:
    sums = splat_narrow(0.0)
    for unit in range(0, count, NARROW):
        sums = multiply_add(load_narrow(left, start + unit), load_narrow(right, at + unit), sums)
    return total(sums)


@helper
def _cell(sizes: Sizes, tape: Floats, row: int, after: int) -> None:
    size = sizes[1]
    hidden, _, cell, gates, _, _, _ = _fields(sizes)
    for at in range(row + gates, row + gates + 3 * size, LANES):
        store(tape, at, sigmoid(load(tape, at)))
    for unit in range(0, size, LANES):
        at = row + gates + unit
        new = tanh(load(tape, at + 3 * size))
        kept = load(tape, at + size) * load(tape, row + cell + unit)
        stored = multiply_add(load(tape, at), new, kept)
        store(tape, at + 3 * size, new)
        store(tape, after + cell + unit, stored)
        store(tape, after + hidden + unit, load(tape, at + 2 * size) * tanh(stored))


@helper
def _cell_back(sizes: Sizes, tape: Floats, slopes: Floats, row: int, after: int) -> None:
    """The actions' share of the hidden vector's gradient waits where the first gate's will go."""
    size, one = sizes[1], splat(1.0)
    hidden, _, cell, gates, _, _, _ = _fields(sizes)
    for unit in range(0, size, LANES):
        at = row + gates + unit
        enter, keep = load(tape, at), load(tape, at + size)
        show, new = load(tape, at + 2 * size), load(tape, at + 3 * size)
        shown = tanh(load(tape, after + cell + unit))
        of_hidden = load(slopes, after + hidden + unit) + load(slopes, at)
        of_cell = load(slopes, after + cell + unit) + of_hidden * show * (one - shown * shown)
        store(slopes, at, of_cell * new * enter * (one - enter))
        store(slopes, at + size, of_cell * load(tape, row + cell + unit) * keep * (one - keep))
        store(slopes, at + 2 * size, of_hidden * shown * show * (one - show))
        store(slopes, at + 3 * size, of_cell * enter * (one - new * new))
        store(slopes, row + cell + unit, of_cell * keep)


@helper
def _pop(slots: range, amount: float, held: Floats, changed: Ints, old: Floats, word: int) -> None:
    """The notes of one pop begin with -1. `changed[word, 0]` is the place of the newest note."""
    count = changed[word, 0] + 1
    changed[word, count] = -1
    for slot in slots:
        strength = held[word, slot]
        if strength > 0:
            count += 1
            changed[word, count], old[word, count] = slot, strength
            held[word, slot] = max(strength - amount, np.float32(0))
            amount -= strength
            if amount < 0:
                break
    changed[word, 0] = count


@helper
def _pop_back(held: Floats, of_held: Floats, changed: Ints, old: Floats, word: int) -> Any:
    """Undo the newest pop, and give its gradient. Only a vector that it cut in two has any."""
    count = changed[word, 0]
    last = changed[word, count]
    slope = of_held[word, last] if last >= 0 and held[word, last] > 0 else np.float32(0)
    while changed[word, count] >= 0:
        slot = changed[word, count]
        held[word, slot], of_held[word, slot] = old[word, count], slope
        count -= 1
    changed[word, 0] = count - 1
    return -slope


@helper
def _read(sizes: Sizes, tape: Floats, held: Floats, word: int, slots: range, at: int) -> None:
    left = np.float32(1)
    for slot in slots:
        strength = held[word, slot]
        if strength > 0:
            _add(tape, _vector(sizes, tape, word, slot), min(strength, left), tape, at, sizes[2])
            left -= strength
            if left < 0:
                break


@helper
def _read_back(
    sizes: Sizes,
    tape: Floats,
    slopes: Floats,
    held: Floats,
    of_held: Floats,
    word: int,
    slots: range,
    at: int,
) -> None:
    """A vector that grows stronger pushes as much of the one that is cut out of reach."""
    left, cut, of_cut = np.float32(1), -1, np.float32(0)
    for slot in slots:
        strength = held[word, slot]
        if strength > 0:
            vector = _vector(sizes, tape, word, slot)
            _add(slopes, at, min(strength, left), slopes, vector, sizes[2])
            slope = _dot(slopes, at, tape, vector, sizes[2])
            left -= strength
            if left < 0:
                cut, of_cut = slot, slope
                break
            of_held[word, slot] += slope
    for slot in slots:
        if cut in (slot, -1):
            break
        of_held[word, slot] -= of_cut


@compiled(_ARGUMENTS.format(""))
def forwards(
    sizes: Sizes,
    to_gates: Floats,
    to_actions: Floats,
    tape: Floats,
    noise: Floats,
    held: Floats,
    changed: Ints,
    old: Floats,
) -> None:
    """Fill a tape of zeros that has the inputs and the first state. The words are whole ROWS."""
    _, size, width, ends, _ = sizes
    hidden, read, cell, gates, values, moves, stop = _fields(sizes)
    for first in range(0, tape.shape[1], ROWS):
        for step in range(len(tape) - 1):
            multiply(to_gates, 0, cell, 4 * size, tape[step, first : first + ROWS], 0, gates)
            for word in range(first, first + ROWS):
                _cell(sizes, tape, _row(tape, step, word), _row(tape, step + 1, word))
            rows = tape[step + 1, first : first + ROWS]
            multiply(to_actions, 0, size, stop - values, rows, hidden, values)
            for word in range(first, first + ROWS):
                row = _row(tape, step + 1, word)
                for at in range(row + values, row + moves, LANES):
                    store(tape, at, tanh(load(tape, at)))
                jolts = load(noise, _row(noise, step, word))
                store(tape, row + moves, sigmoid(load(tape, row + moves) + jolts))
            for word in range(first, first + ROWS):
                for end in range(ends):
                    pop = tape[step + 1, word, moves + 2 * end + 1]
                    _pop(_slots(sizes, tape, step, end), pop, held, changed, old, word)
                for end in range(ends):
                    held[word, _pushed(tape, step, end)] = tape[step + 1, word, moves + 2 * end]
                for end in range(ends):
                    at = _row(tape, step + 1, word) + read + end * width
                    _read(sizes, tape, held, word, _slots(sizes, tape, step + 1, end), at)


@compiled(_ARGUMENTS.format(", f4[:, :, ::1]"))
def backwards(
    sizes: Sizes,
    from_gates: Floats,
    from_actions: Floats,
    tape: Floats,
    given: Floats,
    held: Floats,
    changed: Ints,
    old: Floats,
    slopes: Floats,
) -> None:
    """Fill `slopes`, a tape of zeros, from the gradients `given` for each hidden vector and read.

    Those of gates and actions are taken before their sigmoid or tanh. The pops are undone.
    """
    _, size, width, ends, _ = sizes
    hidden, read, cell, gates, values, moves, _ = _fields(sizes)
    of_held, one = np.zeros_like(held), splat(1.0)
    for first in range(0, tape.shape[1], ROWS):
        for step in range(len(tape) - 2, -1, -1):
            for word in range(first, first + ROWS):
                row = _row(tape, step + 1, word)
                _add(given, _row(given, step, word), 1.0, slopes, row + hidden, cell - hidden)
                for end in range(ends):
                    slots, at = _slots(sizes, tape, step + 1, end), row + read + end * width
                    _read_back(sizes, tape, slopes, held, of_held, word, slots, at)
                for end in range(ends - 1, -1, -1):
                    at = moves + 2 * end
                    slopes[step + 1, word, at] = of_held[word, _pushed(tape, step, end)]
                    slopes[step + 1, word, at + 1] = _pop_back(held, of_held, changed, old, word)
            for word in range(first, first + ROWS):
                row = _row(tape, step + 1, word)
                for at in range(row + values, row + moves, LANES):
                    store(slopes, at, load(slopes, at) * (one - load(tape, at) * load(tape, at)))
                moved = load(tape, row + moves)
                store(slopes, row + moves, load(slopes, row + moves) * moved * (one - moved))
            # Offsets are flat, so from these rows they reach those of the next step.
            rows = slopes[step, first : first + ROWS]
            next_values = _row(slopes, 1, 0) + values
            multiply(from_actions, 0, moves - values + 2 * ends, size, rows, next_values, gates)
            for word in range(first, first + ROWS):
                _cell_back(sizes, tape, slopes, _row(tape, step, word), _row(tape, step + 1, word))
            multiply(from_gates, 0, 4 * size, cell, rows, gates, 0)
