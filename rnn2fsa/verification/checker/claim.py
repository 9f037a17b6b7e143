"""What is to be shown of a network, as one table. The checker's verdict rests on this file."""

import textwrap
from dataclasses import dataclass

import numpy as np

from rnn2fsa.automata.machines import DFA, Automaton, Mealy, Moore, Output
from rnn2fsa.automata.specification import ANY, Specification
from rnn2fsa.errors import InputError
from rnn2fsa.networks.protocol import ACCEPTOR, Model

DIRECTIONS = ("false-accepts", "false-rejects")  # by the class that the word should get


@dataclass(frozen=True, kw_only=True)
class Claim:
    """The network answers as `automaton` does, on every word that the other fields leave in."""

    automaton: Automaton
    within: DFA | None = None
    ignore_empty: bool = False
    max_length: int | None = None
    only: str | None = None  # one of `DIRECTIONS`

    def __post_init__(self) -> None:
        check_scope(self.max_length, self.only)

    def table(self, model: Model, *, count_length: bool = True) -> Specification:
        """With `count_length` off, the table is that of the claim for every length."""
        automaton = self.automaton.reordered(model.alphabet)
        within = self.within and self.within.reordered(model.alphabet)
        longest = self.max_length if count_length else None
        last = int(self.ignore_empty) if longest is None else longest + 1
        rows, positions = automaton.transitions.tolist(), model.alphabet.positions
        is_mealy = isinstance(automaton, Mealy)
        State = tuple[int, int, int, Output]  # of the automaton and of `within`; length; output

        def step(state: State, symbol: str) -> State:
            position = positions[symbol]
            target = rows[state[0]][position]
            output = (
                automaton.outputs[state[0]][position] if is_mealy else automaton.outputs[target]
            )
            inside = int(within.transitions[state[1], position]) if within else 0
            return target, inside, min(state[2] + 1, max(last, is_mealy)), output

        def wanted(state: State) -> int:
            _, inside, length, output = state
            left_out = not length and (self.ignore_empty or is_mealy)
            too_long = longest is not None and length > longest
            if left_out or too_long or (within and not within.outputs[inside]):
                return ANY
            return wanted_class(model, output, self.only)

        first = None if is_mealy else automaton.outputs[automaton.initial]
        start: State = automaton.initial, within.initial if within else 0, 0, first
        product = Moore.explore(model.alphabet, start, step, wanted)
        return Specification(product.transitions, np.array(product.outputs))


def check_scope(length: int | None, only: str | None) -> None:
    if only is not None and only not in DIRECTIONS:
        raise InputError(f"`only` is {only!r}. Give {' or '.join(DIRECTIONS)}.")
    if length is not None and (not isinstance(length, int) or length < 0):
        raise InputError(f"The greatest length is {length!r}. Give a whole number, 0 or more.")


def wanted_class(model: Model, output: Output, only: str | None) -> int:
    """`ANY` where a wrong answer would be a fault in the other direction."""
    position = _class_of(model, output)
    if only and model.classes != ACCEPTOR:
        raise InputError(
            f"The network has {len(model.classes)} classes, and so no {only.replace('-', ' ')}. "
            "Leave out --only."
        )
    return ANY if only and position != DIRECTIONS.index(only) else position


def _class_of(model: Model, output: Output) -> int:
    """The position of an output among the model's classes. A file may hold a number as text."""
    if isinstance(output, bool) and model.classes != ACCEPTOR:
        raise InputError(
            f"The network has {len(model.classes)} classes, but the language only accepts and "
            "rejects. Give a Moore machine whose outputs are the classes."
        )
    for same in (lambda name: name == output, lambda name: str(name) == str(output)):
        for position, name in enumerate(model.classes):
            if same(name):
                return position
    if model.classes == ACCEPTOR:
        raise InputError(
            f"The automaton gives {output!r}, but the network accepts or rejects. "
            "Give a DFA, or a machine whose outputs are 1 and 0."
        )
    classes = textwrap.shorten(", ".join(map(repr, model.classes)), 80, placeholder=" …")
    raise InputError(
        f"The automaton gives {output!r}, but the network's classes are {classes}. "
        "Give an automaton with those outputs, or name the classes with --classes."
    )
