"""The compiled step of a graph.

Vectors run across words, so that an operand may be any columns of any values at no cost. Each lane
meets the same operations, and a word's answer is the same to the last bit in any batch. A word that
ends hands its lane to the next.

`packing` lays out the arguments. `work` has a line of `WORDS` floats for each number in the graph,
and the state's lines come first. A row of `program` is a code, the offset of the line that it
writes, and the offsets of its operands' lines. Sums of products list those in `places` instead.
"""

import math
from typing import Any

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.jit import compiled, helper
from rnn2fsa.networks.recurrent.kernel import tanh
from rnn2fsa.networks.traced.functions import erf, exp, log, softplus
from rnn2fsa.simd import (
    LANES,
    at_least,
    at_most,
    if_greater,
    load,
    load_one,
    multiply_add,
    splat,
    square_root,
    store,
)

Vector = Any

WORDS = 2 * LANES
PANEL = 6  # rows of a matrix; 6 × 2 sums, 2 inputs and 1 weight fill AVX2's 16 registers

NAMES = (
    *("copy", "add", "sub", "mul", "div", "maximum", "minimum", "greater", "equal", "where", "mix"),
    *("square", "sqrt", "exp", "log", "tanh", "sigmoid", "softplus", "erf", "sin", "dot", "linear"),
)
COPY, ADD, SUB, MUL, DIV, MAXIMUM, MINIMUM, GREATER, EQUAL, WHERE, MIX = range(11)
SQUARE, SQRT, EXP, LOG, TANH, SIGMOID, SOFTPLUS, ERF, SIN, DOT, LINEAR = range(11, 22)


@helper
def _entrywise(code: int, x: Vector, y: Vector, z: Vector) -> Vector:
    zero, one = splat(0.0), splat(1.0)
    if code == ADD:
        x = x + y
    elif code == SUB:
        x = x - y
    elif code == MUL:
        x = x * y
    elif code == DIV:
        x = x / y
    elif code == MAXIMUM:
        x = at_least(x, y)
    elif code == MINIMUM:
        x = at_most(x, y)
    elif code == GREATER:
        x = if_greater(x, y, one, zero)
    elif code == EQUAL:
        x = if_greater(x, y, zero, if_greater(y, x, zero, one))
    elif code == WHERE:
        x = if_greater(x, splat(0.5), y, z)
    elif code == MIX:
        x = multiply_add(x, y, (one - x) * z)
    elif code == SQUARE:
        x = x * x
    elif code == SQRT:
        x = square_root(x)
    elif code == EXP:
        x = exp(x)
    elif code == LOG:
        x = log(x)
    elif code == TANH:
        x = tanh(x)
    elif code == SIGMOID:
        x = one / (one + exp(zero - x))
    elif code == SOFTPLUS:
        x = softplus(x)
    elif code == ERF:
        x = erf(x)
    return x


@helper
def _add_product(sums: Vector, inputs: Vector, matrices: Floats, at: int) -> Vector:
    weight = load_one(matrices, at)
    return multiply_add(weight, inputs[0], sums[0]), multiply_add(weight, inputs[1], sums[1])


@helper
def _line(work: Floats, at: int) -> Vector:
    return load(work, at), load(work, at + LANES)


@helper
def _twice(matrices: Floats, at: int) -> Vector:
    return load_one(matrices, at), load_one(matrices, at)


@helper
def _store_line(work: Floats, at: int, line: Vector) -> None:
    store(work, at, line[0])
    store(work, at + LANES, line[1])


@helper
def _panel(matrices: Floats, at: int, sources: Ints, work: Floats, target: int) -> None:
    """A panel is stored as the biases, and then the weights of each input."""
    a, b, c = _twice(matrices, at), _twice(matrices, at + 1), _twice(matrices, at + 2)
    d, e, f = _twice(matrices, at + 3), _twice(matrices, at + 4), _twice(matrices, at + 5)
    for source in sources:
        at += PANEL
        inputs = _line(work, source)
        a = _add_product(a, inputs, matrices, at)
        b = _add_product(b, inputs, matrices, at + 1)
        c = _add_product(c, inputs, matrices, at + 2)
        d = _add_product(d, inputs, matrices, at + 3)
        e = _add_product(e, inputs, matrices, at + 4)
        f = _add_product(f, inputs, matrices, at + 5)
    _store_line(work, target, a)
    _store_line(work, target + WORDS, b)
    _store_line(work, target + 2 * WORDS, c)
    _store_line(work, target + 3 * WORDS, d)
    _store_line(work, target + 4 * WORDS, e)
    _store_line(work, target + 5 * WORDS, f)


@compiled("void(u4[:, ::1], u4[::1], f4[::1], f4[::1])")
def _run(program: Ints, places: Ints, matrices: Floats, work: Floats) -> None:
    for row in range(len(program)):
        code, target = program[row, 0], program[row, 1]
        x, y, z = program[row, 2], program[row, 3], program[row, 4]
        if code < SIN:
            for half in (0, LANES):
                operands = load(work, x + half), load(work, y + half), load(work, z + half)
                store(work, target + half, _entrywise(code, *operands))
        elif code == SIN:
            for lane in range(WORDS):
                work[target + lane] = math.sin(work[x + lane])
        elif code == DOT:
            low, high = _line(work, z)
            for at in range(x, y, 2):
                left, right = _line(work, places[at]), _line(work, places[at + 1])
                low, high = (
                    multiply_add(left[0], right[0], low),
                    multiply_add(left[1], right[1], high),
                )
            _store_line(work, target, (low, high))
        else:
            _panel(matrices, np.int64(z), places[x:y], work, target)  # type: ignore[arg-type]


@helper
def _take_in(source: Floats, row: int, work: Floats, at: int) -> None:
    for column in range(source.shape[1]):
        work[np.uint64(at + column * WORDS)] = source[np.uint64(row), column]


@helper
def _give_out(work: Floats, at: int, target: Floats, row: int) -> None:
    for column in range(target.shape[1]):
        target[np.uint64(row), column] = work[np.uint64(at + column * WORDS)]


@compiled(
    "void(u4[:, ::1], u4[::1], f4[::1], f4[::1], f4[:, ::1],"
    " f4[:, ::1], i4[::1], i8[::1], f4[:, ::1], b1)"
)
def advance(
    program: Ints,
    places: Ints,
    matrices: Floats,
    work: Floats,
    table: Floats,
    states: Floats,
    symbols: Ints,
    offsets: Ints,
    results: Floats,
    every_step: bool,
) -> None:
    """Read a word from each state. `results` has a row for each word, or for each symbol.

    A symbol's row of `table` goes to the lines after the state's.
    """
    words, cursors = np.full(WORDS, -1, np.int64), np.zeros(WORDS, np.int64)
    waiting = going = 0
    while going or waiting < len(states):
        for lane in range(WORDS):
            while words[lane] < 0 and waiting < len(states):
                _take_in(states, waiting, work, lane)
                if offsets[waiting] < offsets[waiting + 1]:
                    words[lane], cursors[lane] = waiting, offsets[waiting]
                    going += 1
                elif not every_step:
                    _give_out(work, lane, results, waiting)
                waiting += 1
            if words[lane] >= 0:
                _take_in(table, symbols[cursors[lane]], work, states.shape[1] * WORDS + lane)
        _run(program, places, matrices, work)
        for lane in range(WORDS):
            if words[lane] >= 0:
                has_ended = cursors[lane] + 1 == offsets[words[lane] + 1]
                if every_step or has_ended:
                    _give_out(work, lane, results, cursors[lane] if every_step else words[lane])
                cursors[lane] += 1
                if has_ended:
                    words[lane] = -1
                    going -= 1


@compiled("void(u4[:, ::1], u4[::1], f4[::1], f4[::1], f4[:, ::1], f4[:, ::1])")
def read(
    program: Ints, places: Ints, matrices: Floats, work: Floats, states: Floats, scores: Floats
) -> None:
    """The program leaves the scores in the first lines."""
    for first in range(0, len(states), WORDS):
        going = min(WORDS, len(states) - first)
        for lane in range(going):
            _take_in(states, first + lane, work, lane)
        _run(program, places, matrices, work)
        for lane in range(going):
            _give_out(work, lane, scores, first + lane)
