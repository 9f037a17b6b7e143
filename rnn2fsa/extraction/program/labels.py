"""A program's conditions and actions in words."""

from collections.abc import Sequence

from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.drawing.edge_labels import listed, shown
from rnn2fsa.extraction.program.workspace import (
    FIRST,
    INPUT,
    NOTHING,
    SEPARATOR,
    START,
    WRITTEN,
    Action,
    Instruction,
    Place,
    Tag,
)

_ORDINALS = ("first", "second", "third")
_SYMBOLS_NAMED = 3


class Labels:
    def __init__(
        self,
        alphabet: Alphabet,
        classes: Sequence[int | None],
        memory: str,
        watches: Place,
        used: Sequence[Place],
    ) -> None:
        self._memory, self._watches, self._alphabet = memory, watches, alphabet
        # An item has a part for each delay that the program makes use of.
        self._delays = sorted({place.delay for place in used if place.is_in_memory}) or [0]
        self._members: dict[int, list[str]] = {}
        for symbol, number in zip(alphabet, classes, strict=True):
            if number is not None:
                self._members.setdefault(number, []).append(symbol)

    def instruction(self, instruction: Instruction) -> list[str]:
        """Its condition, and then its action unless it stops."""
        condition = self._condition(instruction.reads, instruction.sees)
        if instruction.target is None:
            return [condition]
        return [f"{condition} /", self._action(instruction.action)]

    def _condition(self, reads: Sequence[Tag], sees: Sequence[Tag] | None) -> str:
        parts = [tag for tag in (START, SEPARATOR) if tag in reads]
        if any(isinstance(tag, int) for tag in reads):
            parts.append(f"read {self._symbols(reads)}")
        if WRITTEN in reads and (parts or not sees):
            parts.append("next")
        seen = [f"{self._place(self._watches)} is {self._either(sees)}"] if sees else []
        return ", ".join(filter(None, [" or ".join(parts), *seen]))

    def _action(self, action: Action) -> str:
        write, pops, pushes = action
        parts = []
        if write is not None:
            text = self._place(write) if isinstance(write, Place) else f'"{shown(write)}"'
            parts.append(f"write {text}")
        item = ", ".join(self._place(Place(INPUT, age=delay)) for delay in self._delays)
        item = f"[{item}]" if len(self._delays) > 1 else item
        has_two_ends = self._memory == "deque"
        parts += ["pop" + f" {end}" * has_two_ends for end in pops]
        parts += [f"push {item}" + f" at {end}" * has_two_ends for end in pushes]
        return ", ".join(parts) or "wait"

    def _place(self, place: Place) -> str:
        if place.origin == FIRST:
            return "first symbol"
        text = "front" if self._memory == "queue" and place.is_in_memory else place.origin
        if place.depth:
            text = _ORDINALS[place.depth] + f" from {text}" * (self._memory == "deque")
        if place.is_in_memory and len(self._delays) > 1:
            text += f"[{self._delays.index(place.delay) + 1}]"
        if place.age == 1:
            return f"previous {text}"
        return text + f" {place.age} steps ago" * (place.age > 0)

    def _either(self, tags: Sequence[Tag]) -> str:
        names = {NOTHING: "empty", START: START, SEPARATOR: SEPARATOR, WRITTEN: "an output"}
        symbols = [self._symbols(tags)] * any(isinstance(tag, int) for tag in tags)
        return " or ".join([*symbols, *(name for mark, name in names.items() if mark in tags)])

    def _symbols(self, tags: Sequence[Tag]) -> str:
        if self._members.keys() <= set(tags):
            return "a symbol"
        named = (listed(self._alphabet, own) for tag, own in self._members.items() if tag in tags)
        return " ".join(
            " ".join(own) if len(own) <= _SYMBOLS_NAMED else f"{own[0]}…" for own in named
        )
