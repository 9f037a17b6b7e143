"""What a program can see and do at each step.

The steps are the network's: the start, each source symbol, the separator, and then one for each
symbol written. A program only carries symbols, so an input is known here by the number of its
step, and an item in the memory by the step that pushed it.
"""

from collections import deque
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

Tag = int | str  # all that the control learns of an input: its class of symbols, or a mark

START, SEPARATOR, WRITTEN, NOTHING = "start", "separator", "written", "nothing"
INPUT, FIRST, TOP, BOTTOM = "input", "first", "top", "bottom"

PUSHED_ENDS = {"stack": (TOP,), "queue": (TOP,), "deque": (TOP, BOTTOM)}
POPPED_ENDS = {"stack": (TOP,), "queue": (BOTTOM,), "deque": (TOP, BOTTOM)}  # and so read

MAX_DEPTH, MAX_AGE, MAX_DELAY = 2, 3, 2


class Place(NamedTuple):
    """Where an input is found: `Place(TOP)` is the one that was pushed with the top item."""

    origin: str  # the input, the source's first symbol, or an end of the memory
    depth: int = 0  # how many items lie before it. Weak items let a network read several at once.
    age: int = 0  # how many steps ago it was there; the controller has held it since
    delay: int = 0  # how many steps before its push the item's input came

    @property
    def is_in_memory(self) -> bool:
        return self.origin in (TOP, BOTTOM)


class Action(NamedTuple):
    """The write sees the memory before the pops, which come before the pushes."""

    write: Place | str | None = None  # a symbol that was carried, or a fixed one
    pops: tuple[str, ...] = ()
    pushes: tuple[str, ...] = ()


class Instruction(NamedTuple):
    state: int
    reads: tuple[Tag, ...]
    sees: tuple[Tag, ...] | None  # at the place that the program watches; None is anything
    action: Action
    target: int | None  # None stops


class Workspace:
    """The memory during one run, and what was in view at each step so far."""

    def __init__(self, classes: Sequence[Tag]) -> None:
        self._tags = [START, *classes, SEPARATOR]
        self._items: deque[int] = deque()
        self._views: dict[str, list[tuple[int, ...]]] = {TOP: [()], BOTTOM: [()]}
        self.step = 0

    @property
    def reads(self) -> Tag:
        return self._tag_of(self.step)

    def input_at(self, place: Place) -> int:
        """The step of the input that is found there; negative if there is none."""
        if place.origin == FIRST:
            return 1 if self.step else -1
        then = self.step - place.age
        if place.origin == INPUT or then < 0:
            return then
        items = self._views[place.origin][then]
        return items[place.depth] - place.delay if place.depth < len(items) else -1

    def tag_at(self, place: Place) -> Tag:
        return self._tag_of(self.input_at(place))

    def _tag_of(self, step: int) -> Tag:
        return NOTHING if step < 0 else self._tags[step] if step < len(self._tags) else WRITTEN

    def move(self, pops: Sequence[str], pushes: Sequence[str]) -> tuple[str, ...]:
        """End this step. Returns the pops that found an item."""
        items, found = self._items, tuple(pops[: len(self._items)])
        for end in found:
            (items.pop if end == TOP else items.popleft)()
        for end in pushes:
            (items.append if end == TOP else items.appendleft)(self.step)
        self._views[TOP].append(tuple(islice(reversed(items), MAX_DEPTH + 1)))
        self._views[BOTTOM].append(tuple(islice(items, MAX_DEPTH + 1)))
        self.step += 1
        return found
