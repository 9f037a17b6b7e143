"""Chaining the parts so that each one's output fits the next one's input, and none is left over.

Names only choose among the chains that fit, and that choice is reported.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, pairwise, permutations
from typing import TypeVar

import numpy as np

from rnn2fsa.errors import InputError
from rnn2fsa.loading.files.containers import Contents, listing
from rnn2fsa.loading.inference.bare_matrices import take_bare_cell
from rnn2fsa.loading.inference.handwritten import take_handwritten_cell
from rnn2fsa.loading.inference.parts import Block, Level, Matrix, Parts, natural, sort_parts
from rnn2fsa.loading.inference.start_states import StartStates, take_start_states
from rnn2fsa.loading.options import FROM, Assumption, ModelOptions, Undecided, listed

MAX_PARTS = 64

_MOST_CHAINS = 24
_MOST_LAYERS_OF_ELMAN = 3  # with its head
_MOST_TRIES = 20_000
_REVERSE = re.compile(r"rev(erse)?|back(ward)?|(^|[._])bwd?($|[._\d])|r2l|rtl", re.I)
_ATTENTION = re.compile(r"attn|atten|(^|_)att($|_|\d)", re.I)

Part = TypeVar("Part", bound=Block | Matrix)


@dataclass(frozen=True)
class Wiring:
    entry: Matrix | None  # an embedding, or a linear layer on one-hot input
    blocks: tuple[Block, ...]
    head: tuple[Matrix, ...]
    entry_is_linear: bool = False
    head_is_beside: bool = False  # it reads the last symbol and the state before it
    start_states: StartStates | None = None
    transposed: frozenset[str] = frozenset()  # tensors that are stored as (inputs, outputs)

    @property
    def levels(self) -> list[Level]:
        return [level for block in self.blocks for level in block.levels]

    @property
    def order(self) -> tuple[str, ...]:
        parts: list[Block | Matrix | None] = [self.entry, *self.blocks, *self.head]
        return tuple(part.name or "." for part in parts if part)


def find_wiring(contents: Contents, options: ModelOptions) -> tuple[Wiring, list[Assumption]]:
    parts = sort_parts(contents, listed(options.unused))
    named = listed(options.recurrent)
    if named or not parts.blocks:
        named = take_bare_cell(contents, parts, named) or named
    take_handwritten_cell(parts, named)
    if not parts.blocks:
        raise _no_cell(parts, contents)
    if len(parts.blocks) + len(parts.matrices) > MAX_PARTS:
        raise InputError(f"it has over {MAX_PARTS} modules with weights. Run it with --from.")
    assumptions: list[Assumption] = []
    chains = _fitting(parts, listed(options.order))
    if not chains and (paired := _paired(parts.blocks)):
        chains = _fitting(replace(parts, blocks=paired), listed(options.order))
        backward = [block.name for block in parts.blocks if _REVERSE.search(block.name)]
        assumptions.append(Assumption(f"{listing(backward)} reads backwards (else use --from)"))
    if not chains:
        raise _no_chain(parts, options)
    wiring = _choose(chains, contents, assumptions)
    for matrix in wiring.head:
        if (role := _other_role(matrix, parts)) and matrix.name not in listed(options.order):
            raise Undecided(
                f"{matrix.name} fits only in the head, but is named as {role}. Run the model with "
                f"--from, or, if it is a layer of the head, give --order {','.join(wiring.order)}.",
                ({"order": chain.order} for chain in chains),
            )
    start_states = take_start_states(contents, parts.rest, wiring.levels, options, assumptions)
    if parts.rest:
        raise _left_over(parts.rest)
    transposed = frozenset(parts.transposed)
    return replace(wiring, start_states=start_states, transposed=transposed), assumptions


def _other_role(matrix: Matrix, parts: Parts) -> str | None:
    """What a matrix's name says it is, if not a layer of a head."""
    shared = {name for block in parts.blocks for name in block.name.split(".")}
    if any(_ATTENTION.search(name) for name in matrix.name.split(".") if name not in shared):
        return "attention"
    return "an embedding" if matrix.seems_embedding else None


def _fitting(parts: Parts, order: list[str]) -> list[Wiring]:
    """The chains of all the parts. Those with an embedding or no entry shut out the others."""

    def rank(part: Block | Matrix) -> int:
        return order.index(part.name or ".") if (part.name or ".") in order else len(order)

    blocks = sorted(sorted(parts.blocks, key=lambda part: natural(part.name)), key=rank)
    matrices = sorted(sorted(parts.matrices, key=lambda part: natural(part.name)), key=rank)
    entries = [(None, False), *((m, False) for m in matrices), *((m, True) for m in matrices)]
    chains: list[Wiring] = []
    for entry, is_linear in entries:
        if is_linear and chains and not chains[0].entry_is_linear:
            break
        found = _from_entry(entry, is_linear, blocks, [m for m in matrices if m is not entry])
        chains += [
            chain
            for chain in islice(found, _MOST_CHAINS)
            if [name for name in chain.order if name in order] == order
        ]
    return chains


def _from_entry(
    entry: Matrix | None, is_linear: bool, blocks: list[Block], matrices: list[Matrix]
) -> Iterator[Wiring]:
    if not matrices or any(matrix.kind == "Embedding" for matrix in matrices):
        return
    width = None
    if entry is not None:
        can_embed = entry.bias is None and entry.kind != "Linear"
        if (entry.kind == "Embedding") if is_linear else not can_embed:
            return
        width = entry.outputs if is_linear else entry.inputs
    for stack in _chains(blocks, width, [_MOST_TRIES]):
        for head in _chains(matrices, stack[-1].outputs, [_MOST_TRIES // _MOST_CHAINS]):
            yield Wiring(entry, stack, head, is_linear)
        cell = stack[0]
        is_joined = len(stack) == len(matrices) == 1 and cell.levels[0].assumed == "linear"
        if is_joined and entry is None and matrices[0].inputs == cell.inputs + cell.outputs:
            yield Wiring(None, stack, tuple(matrices), head_is_beside=True)


def _chains(
    parts: list[Part], width: int | None, tries: list[int], chain: tuple[Part, ...] = ()
) -> Iterator[tuple[Part, ...]]:
    if not parts:
        yield chain
    for index, part in enumerate(parts):
        if width in (None, part.inputs) and tries[0] > 0:
            tries[0] -= 1
            others = parts[:index] + parts[index + 1 :]
            yield from _chains(others, part.outputs, tries, (*chain, part))


def _paired(blocks: list[Block]) -> list[Block]:
    """Blocks of two directions, from single ones of which half are named as reversed."""
    blocks = sorted(blocks, key=lambda block: natural(block.name))
    backward = [block for block in blocks if _REVERSE.search(block.name)]
    forward = [block for block in blocks if not _REVERSE.search(block.name)]
    if len(forward) != len(backward):
        return []
    paired = []
    for ahead, back in zip(forward, backward, strict=True):
        first, second = ahead.levels[0], back.levels[0]
        sizes = {(len(block.levels), len(block.levels[0].directions)) for block in (ahead, back)}
        if sizes != {(1, 1)} or first.inputs != second.inputs:
            return []
        directions, storage = first.directions + second.directions, first.storage + second.storage
        paired.append(Block(ahead.name, (Level(directions, storage, first.assumed),)))
    return paired


def _choose(chains: list[Wiring], contents: Contents, assumptions: list[Assumption]) -> Wiring:
    named = [chain for chain in chains if chain.entry and "emb" in chain.entry.name.lower()]
    wiring, *rivals = named or chains
    rivals = [other for other in rivals if not _is_tied(wiring, other)]
    if wiring.entry and wiring.entry_is_linear:
        text = f"{wiring.entry.name} reads one-hot symbols, with no activation (else use --from)"
        assumptions.append(Assumption(text))
    if all(other is wiring or _is_tied(wiring, other) for other in chains):
        return wiring
    orders = [{"order": chain.order} for chain in chains]
    if rivals := [other for other in rivals if not _numbers_favour(wiring.order, other.order)]:
        raise Undecided(
            "its layers fit together in several orders. Give the right one, such as --order "
            f"{','.join(wiring.order)} or --order {','.join(rivals[0].order)}, or give labelled "
            "--words.",
            orders,
        )
    if not all(
        _sequence_favours(wiring, other, contents) for other in chains if other is not wiring
    ):
        text = f"the layers run in the order {', '.join(wiring.order)} (--order)"
        others = tuple(order for order in orders if order["order"] != wiring.order)
        assumptions.append(Assumption(text, others, {"order": wiring.order}))
    return wiring


def _is_tied(wiring: Wiring, other: Wiring) -> bool:
    """Whether the chains differ only in swapping an embedding and a layer that share weights."""
    first, second = wiring.entry, other.entry
    if first is None or second is None or first is second:
        return False
    swap = {first.name: second.name, second.name: first.name}
    return (
        tuple(swap.get(name, name) for name in other.order) == wiring.order
        and first.bias is second.bias
        and np.array_equal(first.weight, second.weight)
    )


def _swapped(order: Sequence[str], other: Sequence[str]) -> list[tuple[str, str]]:
    return [(a, b) for a, b in pairwise(order) if other.index(a) > other.index(b)]


def _numbers_favour(order: Sequence[str], other: Sequence[str]) -> bool:
    """Whether `other` puts `fc2` before `fc1`, or the like."""
    return any(
        re.sub(r"\d+", "", a) == re.sub(r"\d+", "", b) and natural(a) < natural(b)
        for a, b in _swapped(order, other)
    )


def _sequence_favours(wiring: Wiring, other: Wiring, contents: Contents) -> bool:
    """Whether `other` runs a Sequential out of its order."""
    for a, b in _swapped(wiring.order, other.order):
        (parent, _, first), (second_parent, _, second) = a.rpartition("."), b.rpartition(".")
        holder = contents.modules.get(parent)
        if holder and holder.kind == "Sequential" and parent == second_parent:
            return holder.children.index(first) < holder.children.index(second)
    return False


def _no_cell(parts: Parts, contents: Contents) -> InputError:
    """A gated cell can have the shapes of an Elman cell, so `--recurrent` needs a unique fit."""
    message = (
        f"it has none of torch's recurrent layers among {listing(list(contents.tensors))}, so only "
        f"its own code says how it runs. Give {FROM}."
    )
    names = [matrix.name for matrix in parts.matrices if not matrix.seems_embedding]
    if parts.rest or len(names) > _MOST_LAYERS_OF_ELMAN:
        return InputError(message)
    cells = [cell for count in (1, 2) for cell in permutations(names, count) if _fits(parts, cell)]
    if len(cells) == 1:
        step = "W [x, h] + b" if len(cells[0]) == 1 else "A x + B h + b"
        message += (
            f" Only if a step is exactly h = f({step}), --recurrent {','.join(cells[0])} will do."
        )
    return InputError(message)


def _fits(parts: Parts, cell: Sequence[str]) -> bool:
    trial = Parts([], list(parts.matrices), [])
    with suppress(InputError):
        take_handwritten_cell(trial, list(cell))
    return bool(trial.blocks and _fitting(trial, []))


def _no_chain(parts: Parts, options: ModelOptions) -> InputError:
    if options.order is not None and _fitting(parts, []):
        fitting = ",".join(_fitting(parts, [])[0].order)
        return InputError(
            f"we cannot chain its layers in the --order given, only as in {fitting}. If that is "
            "wrong, run the model with --from."
        )
    strangers = [name for name in parts.rest if name.endswith("weight")]
    attention = [m for m in parts.matrices if _other_role(m, parts) == "attention"]
    strangers += [name for matrix in attention for name in matrix.tensor_names]
    for matrix in () if strangers else parts.matrices:
        if _fitting(replace(parts, matrices=[m for m in parts.matrices if m is not matrix]), []):
            strangers += matrix.tensor_names
    if strangers:
        return _left_over(strangers)
    if all(matrix.seems_embedding for matrix in parts.matrices):
        return InputError(
            "it has no linear layer to turn states into answers. Save the head with the "
            "recurrent layers, or run the model with --from."
        )
    every: list[Block | Matrix] = [*parts.blocks, *parts.matrices]
    shapes = [f"{part.name or 'the top level'} ({_shape(part)})" for part in every]
    return InputError(
        f"its layers do not form one chain from symbols to answers: {listing(shapes)}. Run the "
        f"model with {FROM}, or name those that forward does not use with --unused."
    )


def _shape(part: Block | Matrix) -> str:
    if isinstance(part, Matrix) and part.seems_embedding:
        return f"{part.outputs} rows of {part.inputs}"
    return f"{part.inputs} to {part.outputs}"


def _left_over(names: list[str]) -> InputError:
    return InputError(
        f"its recurrent layers and head leave {listing(names)} unused, so our answers would not "
        f"be the model's. Run the model with {FROM}, or name what forward does not use with "
        "--unused."
    )
