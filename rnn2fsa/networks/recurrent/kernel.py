"""The compiled step.

Six words go through the network together, and a word that ends hands its row to the next. Vectors
run across units, never across words, so a word meets the same operations in the same order whatever
else is in the batch: its answer is the same to the last bit.

`packing` lays out the arguments. `floats` holds every matrix. `program` has a row for each layer,
whose fields are offsets into `floats` or into a row of `work`.
"""

from typing import Any

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.jit import compiled, helper
from rnn2fsa.simd import LANES, at_least, at_most, load, load_one, multiply_add, splat, store

Vector = Any

ROWS = 6  # 6 × 2 sums, 2 weights and 1 input fill AVX2's 16 registers
PANEL = 2 * LANES

LINEAR, TANH, RELU, SIGMOID, GRU, LSTM = range(6)
# Fields of a program row. A dense layer has no BACK; a first layer's FEED is a table by input row.
KIND, UNITS, GATES, SIZE, SOURCE, INPUTS, FEED, BACK, PROJECTION, HIDDEN, CELL = range(11)
FIELDS = 11


@helper
def tanh(x: Vector) -> Vector:
    """A 13/6 rational function with the coefficients that Eigen uses. It errs by under 5e-7."""
    x = at_most(at_least(x, splat(-7.998811721801758)), splat(7.998811721801758))
    square = x * x
    above = multiply_add(square, splat(-2.76076847742355e-16), splat(2.00018790482477e-13))
    above = multiply_add(square, above, splat(-8.60467152213735e-11))
    above = multiply_add(square, above, splat(5.12229709037114e-08))
    above = multiply_add(square, above, splat(1.48572235717979e-05))
    above = multiply_add(square, above, splat(6.37261928875436e-04))
    above = multiply_add(square, above, splat(4.89352455891786e-03))
    below = multiply_add(square, splat(1.19825839466702e-06), splat(1.18534705686654e-04))
    below = multiply_add(square, below, splat(2.26843463243900e-03))
    below = multiply_add(square, below, splat(4.89352518554385e-03))
    return at_most(at_least(x * above / below, splat(-1.0)), splat(1.0))


@helper
def sigmoid(x: Vector) -> Vector:
    half = splat(0.5)
    return multiply_add(tanh(x * half), half, half)


@helper
def _add_product(sums: Vector, weights: Vector, work: Floats, at: int) -> Vector:
    value = load_one(work, at)
    return multiply_add(value, weights[0], sums[0]), multiply_add(value, weights[1], sums[1])


@helper
def _store_pair(work: Floats, at: int, pair: Vector) -> None:
    store(work, at, pair[0])
    store(work, at + LANES, pair[1])


@compiled("void(f4[::1], i8, i8, i8, f4[:, ::1], i8, i8)")
def multiply(
    floats: Floats, matrix: int, inputs: int, outputs: int, work: Floats, source: int, target: int
) -> None:
    """A matrix is stored as panels of outputs: the bias, then a line for each input."""
    row = work.shape[1]
    for panel in range(target, target + outputs, PANEL):
        a = b = c = d = e = f = (load(floats, matrix), load(floats, matrix + LANES))
        for at in range(source, source + inputs):
            matrix += PANEL
            weights = (load(floats, matrix), load(floats, matrix + LANES))
            a = _add_product(a, weights, work, at)
            b = _add_product(b, weights, work, at + row)
            c = _add_product(c, weights, work, at + 2 * row)
            d = _add_product(d, weights, work, at + 3 * row)
            e = _add_product(e, weights, work, at + 4 * row)
            f = _add_product(f, weights, work, at + 5 * row)
        matrix += PANEL
        _store_pair(work, panel, a)
        _store_pair(work, panel + row, b)
        _store_pair(work, panel + 2 * row, c)
        _store_pair(work, panel + 3 * row, d)
        _store_pair(work, panel + 4 * row, e)
        _store_pair(work, panel + 5 * row, f)


@helper
def _activate(kind: int, x: Vector) -> Vector:
    if kind == TANH:
        return tanh(x)
    if kind == SIGMOID:
        return sigmoid(x)
    return at_least(x, splat(0.0)) if kind == RELU else x


@helper
def _gru(fed: Floats, feed: int, work: Floats, back: int, hidden: int, units: int) -> None:
    # Short passes over independent vectors keep the processor's pipelines full.
    gates = back + 3 * units
    for at in range(0, 2 * units, LANES):
        store(work, gates + at, sigmoid(load(fed, feed + at) + load(work, back + at)))
    for at in range(0, units, LANES):
        reset, keep = load(work, gates + at), load(work, gates + units + at)
        third = 2 * units + at
        new = tanh(multiply_add(reset, load(work, back + third), load(fed, feed + third)))
        store(work, hidden + at, multiply_add(keep, load(work, hidden + at) - new, new))


@helper
def _lstm(
    fed: Floats, feed: int, work: Floats, back: int, hidden: int, cell: int, units: int
) -> None:
    """The gates are packed as enter, keep, show, new, with the first three halved."""
    for at in range(0, 4 * units, LANES):
        store(work, back + at, tanh(load(fed, feed + at) + load(work, back + at)))
    half = splat(0.5)
    for at in range(0, units, LANES):
        enter = multiply_add(load(work, back + at), half, half)
        keep = multiply_add(load(work, back + units + at), half, half)
        show = multiply_add(load(work, back + 2 * units + at), half, half)
        memory = multiply_add(
            keep, load(work, cell + at), enter * load(work, back + 3 * units + at)
        )
        store(work, cell + at, memory)
        store(work, hidden + at, show * tanh(memory))


@compiled("void(f4[::1], i8[:, ::1], f4[:, ::1], i8, i8[::1], i8)")
def _step(
    floats: Floats, program: Ints, work: Floats, scratch: int, inputs: Ints, going: int
) -> None:
    """Run the program on the first `going` rows of `work`."""
    for index in range(len(program)):
        kind, units, size = program[index, KIND], program[index, UNITS], program[index, SIZE]
        hidden, feed = program[index, HIDDEN], program[index, FEED]
        projected, recurrent = program[index, PROJECTION] >= 0, program[index, BACK] >= 0
        outputs, is_table = program[index, GATES] * units, program[index, SOURCE] < 0
        back = scratch + (outputs + PANEL - 1) // PANEL * PANEL
        if not is_table:
            source, width = program[index, SOURCE], program[index, INPUTS]
            multiply(floats, feed, width, outputs, work, source, scratch)
        if recurrent:
            multiply(floats, program[index, BACK], size, outputs, work, hidden, back)
        fed = floats if is_table else work.reshape(-1)
        for lane in range(going):
            row = lane * work.shape[1]
            start = feed + inputs[lane] * outputs if is_table else row + scratch
            if kind == GRU:
                _gru(fed, start, work, row + back, row + hidden, units)
            elif kind == LSTM:
                shown = row + (scratch if projected else hidden)
                _lstm(fed, start, work, row + back, shown, row + program[index, CELL], units)
            else:
                for at in range(0, units, LANES):
                    total = load(fed, start + at)
                    if recurrent:
                        total = total + load(work, row + back + at)
                    store(work, row + hidden + at, _activate(kind, total))
        if projected:
            multiply(floats, program[index, PROJECTION], units, size, work, scratch, hidden)


@helper
def _copy(source: Floats, start: int, target: Floats, at: int, count: int) -> None:
    for done in range(0, count - LANES + 1, LANES):
        store(target, at + done, load(source, start + done))
    if count >= LANES:
        store(target, at + count - LANES, load(source, start + count - LANES))
    else:
        for done in range(count):
            target.flat[at + done] = source.flat[start + done]


@helper
def _take_in(states: Floats, state: int, parts: Ints, work: Floats, lane: int) -> None:
    for part in range(len(parts)):
        start, at = state * states.shape[1] + parts[part, 0], lane * work.shape[1] + parts[part, 1]
        _copy(states, start, work, at, parts[part, 2])


@helper
def _give_out(work: Floats, lane: int, parts: Ints, states: Floats, state: int) -> None:
    for part in range(len(parts)):
        at, start = state * states.shape[1] + parts[part, 0], lane * work.shape[1] + parts[part, 1]
        _copy(work, start, states, at, parts[part, 2])


@compiled(
    "void(f4[::1], i8[:, ::1], i8[:, ::1], f4[:, ::1], i8,"
    " f4[:, ::1], i4[::1], i8[::1], f4[:, ::1], b1)"
)
def advance(
    floats: Floats,
    program: Ints,
    parts: Ints,
    work: Floats,
    scratch: int,
    states: Floats,
    symbols: Ints,
    offsets: Ints,
    results: Floats,
    every_step: bool,
) -> None:
    """Read a word from each state. `results` has a row for each word, or for each symbol.

    `parts` lists (place in a state, place in a row of `work`, length).
    """
    words, places, inputs = (
        np.zeros(ROWS, np.int64),
        np.zeros(ROWS, np.int64),
        np.zeros(ROWS, np.int64),
    )
    waiting = going = 0
    while going or waiting < len(states):
        while going < ROWS and waiting < len(states):
            _take_in(states, waiting, parts, work, going)
            if offsets[waiting] < offsets[waiting + 1]:
                words[going], places[going] = waiting, offsets[waiting]
                going += 1
            elif not every_step:
                _give_out(work, going, parts, results, waiting)
            waiting += 1
        for lane in range(going):
            inputs[lane] = symbols[places[lane]]
        _step(floats, program, work, scratch, inputs, going)
        for lane in range(going - 1, -1, -1):
            if every_step:
                _give_out(work, lane, parts, results, places[lane])
            places[lane] += 1
            if places[lane] == offsets[words[lane] + 1]:
                if not every_step:
                    _give_out(work, lane, parts, results, words[lane])
                going -= 1
                if lane < going:
                    words[lane], places[lane] = words[going], places[going]
                    _copy(work, going * work.shape[1], work, lane * work.shape[1], scratch)


@compiled("void(f4[::1], i8[:, ::1], i8[:, ::1], f4[:, ::1], i8, f4[:, ::1], f4[:, ::1])")
def read(
    floats: Floats,
    program: Ints,
    parts: Ints,
    work: Floats,
    scratch: int,
    states: Floats,
    scores: Floats,
) -> None:
    """Run a program of dense layers on each state."""
    inputs, width = np.zeros(ROWS, np.int64), scores.shape[1]
    for first in range(0, len(states), ROWS):
        going = min(ROWS, len(states) - first)
        for lane in range(going):
            _take_in(states, first + lane, parts, work, lane)
        _step(floats, program, work, scratch, inputs, going)
        for lane in range(going):
            start = lane * work.shape[1] + program[-1, HIDDEN]
            _copy(work, start, scores, (first + lane) * width, width)
