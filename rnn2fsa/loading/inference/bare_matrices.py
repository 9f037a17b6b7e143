"""Elman cells of bare parameters, as in `tanh(x @ W_xh + h @ W_hh + b_h)`.

They become the linear layers of a hand-written cell. Their owner may have written `x @ W` or
`W @ x`; a matrix that is not square shows which.
"""

import re

from rnn2fsa.errors import InputError
from rnn2fsa.loading.files.containers import START_STATE, Contents
from rnn2fsa.loading.inference.parts import Matrix, Parts
from rnn2fsa.loading.options import FROM

_OF_STATE = re.compile(r"(w|weight|u)_?(hh|h|aa|ss|rec|recurrent|hidden|h2h)", re.I)
_OF_INPUT = re.compile(r"(w|weight|u)_?(xh|ih|hx|ax|xs|x|in|input|x2h|i2h)", re.I)
_OF_EITHER = re.compile(r"[uw]", re.I)
_BIAS = re.compile(r"b(ias)?(_?[a-z]{1,6})?|c", re.I)
_BIAS_OF_HEAD = re.compile(r"b(ias)?_?h?(y|q|o|out|output|v)|c", re.I)


def take_bare_cell(contents: Contents, parts: Parts, named: list[str]) -> list[str]:
    """Move a cell, and a head, from the rest to the matrices. Give the names of the cell's two."""
    shapes = {name: tuple(contents.tensors[name].shape) for name in parts.rest}
    biases = [n for n, s in shapes.items() if _BIAS.fullmatch(_leaf(n)) and _is_vector(s)]
    bare = [name for name, shape in shapes.items() if len(shape) == 2 and name not in biases]
    cell = [name for name in named if name in bare] if named else _named_as_cell(bare, shapes)
    heads = [name for name in bare if name not in cell and not _is_start_state(name)]
    if len(cell) != 2 or len(heads) > 1:
        return []
    size = shapes[cell[1]][0]
    if shapes[cell[1]] != (size, size) or any(size not in shapes[name] for name in cell + heads):
        return []
    transposed = _are_transposed(shapes, cell[0], heads, size)

    def size_of(name: str) -> int:
        return contents.tensors[name].numel()

    of_head = [n for n in biases if heads and (size_of(n) != size or _is_of_head(n))][:1]
    of_cell = [name for name in biases if name not in of_head and size_of(name) == size]
    for name, bias in zip([*cell, *heads], [of_cell[:1], of_cell[1:2], of_head], strict=False):
        weight = contents.array(name)
        flipped = transposed
        if name in heads and weight.shape != (size, size):
            flipped = len(weight) == size
        weight = weight.T.copy() if flipped else weight
        bias = [found for found in bias if size_of(found) == len(weight)]
        values = contents.array(bias[0]).ravel() if bias else None
        parts.matrices.append(Matrix(name, weight, values, "Linear", name, "".join(bias)))
        parts.rest = [other for other in parts.rest if other not in (name, *bias)]
        parts.transposed |= {name} if flipped else set()
    return cell


def _named_as_cell(bare: list[str], shapes: dict[str, tuple[int, ...]]) -> list[str]:
    """The matrix of the input, and then that of the state. `U` and `W` are used for either."""
    patterns = (_OF_INPUT, _OF_EITHER, _OF_STATE)
    cell = [name for pattern in patterns for name in bare if pattern.fullmatch(_leaf(name))]
    if all(_OF_EITHER.fullmatch(_leaf(name)) for name in cell):
        is_square = {name: len(set(shapes[name])) == 1 for name in cell}
        return sorted(cell, key=is_square.__getitem__) if sum(is_square.values()) == 1 else []
    return cell


def _are_transposed(
    shapes: dict[str, tuple[int, ...]], of_input: str, heads: list[str], size: int
) -> bool:
    if shapes[of_input] != (size, size):
        return shapes[of_input][1] == size
    if heads and shapes[heads[0]] != (size, size):
        return shapes[heads[0]][0] == size
    raise InputError(
        f"{of_input} is square, so it does not show whether its cell multiplies from the left or "
        f"from the right. Run the model with {FROM}."
    )


def _is_vector(shape: tuple[int, ...]) -> bool:
    return len(shape) == 1 or (len(shape) == 2 and 1 in shape)


def _is_of_head(name: str) -> bool:
    return bool(_BIAS_OF_HEAD.fullmatch(_leaf(name)))


def _is_start_state(name: str) -> bool:
    return bool(START_STATE.search(_leaf(name)))


def _leaf(name: str) -> str:
    return name.rpartition(".")[2]
