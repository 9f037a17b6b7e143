"""Learned start states."""

import re
from dataclasses import dataclass

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.errors import InputError
from rnn2fsa.loading.files.containers import START_STATE, Contents, listing
from rnn2fsa.loading.inference.parts import Level, natural
from rnn2fsa.loading.options import Assumption, ModelOptions, listed

_CELL = re.compile(r"(^|[._])(cx?_?\d*|cell\w*)($|[._])", re.I)


@dataclass(frozen=True, eq=False)
class StartStates:
    """The start of every layer and direction, side by side, and where each number is stored."""

    values: Floats
    names: tuple[str, ...]
    places: Ints  # among the named tensors' numbers, in a row; -1 for a zero that is not stored


def take_start_states(
    contents: Contents,
    rest: list[str],
    levels: list[Level],
    options: ModelOptions,
    assumptions: list[Assumption],
) -> StartStates | None:
    """Take the start states out of `rest`. Size alone would also fit an attention vector."""
    names = listed(options.initial)
    if missing := [name for name in names if name not in contents.tensors]:
        names_held = listing(rest or list(contents.tensors))
        raise InputError(
            f"it has no weight {missing[0]!r} for --initial. Choose from {names_held}."
        )
    if options.initial is None:
        names = sorted(
            (
                n
                for n in rest
                if START_STATE.search(n.rpartition(".")[2])
                or START_STATE.search(re.sub(r"\.\d+$", "", n).rpartition(".")[2])
            ),
            key=natural,
        )
    if not names:
        return None
    layers = [layer for level in levels for layer in level.directions]
    widths = np.array([(layer.size, layer.width - layer.size) for layer in layers])
    is_cell = np.repeat(np.tile([False, True], len(layers)), widths.ravel())
    cells = [name for name in names if _CELL.search(name.replace("hidden", "h")) and is_cell.any()]
    if options.initial is not None and len(names) == 2 and not cells and is_cell.any():
        cells = names[1:]
    names = [name for name in names if name not in cells] + cells
    arrays = [contents.array(name).ravel() for name in names]
    stored = np.arange(sum(map(len, arrays)))
    outputs = sum(map(len, arrays[: len(names) - len(cells)]))
    places = np.full(len(is_cell), -1)
    for kind, own in enumerate(np.split(stored, [outputs])):
        sizes = [size for size in widths[:, kind] if size]
        if len(own) and set(sizes) == {len(own)}:
            own = np.tile(own, len(sizes))
        if len(own) not in (0, sum(sizes)):
            raise InputError(
                f"{listing(names)} does not have the size of the start state. Name the start "
                "state with --initial, and what forward does not use with --unused."
            )
        if len(own):
            places[is_cell == kind] = own
    rest[:] = [name for name in rest if name not in names]
    if options.initial is None and not all(re.search(r"(^|\.)[hc]_?0$", n) for n in names):
        assumptions.append(Assumption(f"the start state is {listing(names)} (--initial)"))
    values = np.concatenate([*arrays, np.zeros(1, np.float32)])[places]
    return StartStates(values, tuple(names), places)
