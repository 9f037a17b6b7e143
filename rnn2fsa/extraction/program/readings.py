"""Ways to read a network's moves as whole pushes and pops, and each write as a place.

Strengths are not quite 0 or 1, and a move that does no harm may take any value. So there are
several readings: by the threshold of rounding, and by the moves that are left out. A reading is
good if a few places hold every symbol at the step at which the network writes it.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from rnn2fsa.budget import Meter
from rnn2fsa.extraction.program.observing import Observation
from rnn2fsa.extraction.program.workspace import (
    FIRST,
    INPUT,
    MAX_AGE,
    MAX_DELAY,
    MAX_DEPTH,
    POPPED_ENDS,
    PUSHED_ENDS,
    Action,
    Place,
    Workspace,
)

_THRESHOLDS = (0.5, 0.25, 0.75)
_MOST_PLACES, _MOST_POPS = 6, 3
_WORTH_OF_A_FURTHER_PLACE = 0.9  # for each unit of its cost
_COST_OF_A_FAINT_DELAY, _COST_OF_THE_FIRST_SYMBOL = 3, 2

Moves = tuple[tuple[tuple[str, ...], tuple[str, ...]], ...]  # the pops and pushes of each step


@dataclass(frozen=True)
class MoveReading:
    actions: dict[Observation, list[Action]]  # but for the last step, which stops
    cost: int  # of its places


class Places:
    """Those that a memory offers, the plainest first."""

    def __init__(self, memory: str, delays: Sequence[int]) -> None:
        """`delays` are those that show in the pushed values."""
        self._delays = delays
        depths, ages, lags = (range(most + 1) for most in (MAX_DEPTH, MAX_AGE, MAX_DELAY))
        stored = [Place(*parts) for parts in product(POPPED_ENDS[memory], depths, ages, lags)]
        inputs = [Place(INPUT, age=age) for age in range(1, MAX_AGE + 1)]
        self.all = sorted([*stored, *inputs, Place(FIRST)], key=self.cost)

    def cost(self, place: Place) -> int:
        if place.origin == FIRST:
            return _COST_OF_THE_FIRST_SYMBOL
        is_faint = place.is_in_memory and place.delay not in self._delays
        return place.depth + place.age + place.delay + _COST_OF_A_FAINT_DELAY * is_faint


def move_readings(
    observations: Sequence[Observation], memory: str, places: Places, meter: Meter
) -> list[MoveReading]:
    """First those that account for the most observations, and of those the plainest."""
    readings = []
    for moves in dict.fromkeys(_roundings(observations, memory)):
        meter.spend(0)
        readings.append(_reading(dict(zip(observations, moves, strict=True)), places))
    return sorted(readings, key=lambda each: (-len(each.actions), each.cost))


def _roundings(observations: Sequence[Observation], memory: str) -> Iterator[tuple[Moves, ...]]:
    """Those that leave out more come first."""
    pushed, popped = PUSHED_ENDS[memory], POPPED_ENDS[memory]
    used_ends = dict.fromkeys([*product(zip(pushed), zip(popped)), (pushed, popped)])
    usual = np.concatenate(
        [each.pushes[1 : len(each.shape) + 1].max(axis=1) for each in observations]
    )
    units = dict.fromkeys([1, max(float(np.quantile(usual, 0.75)), 0.1)])  # a whole item's strength
    for unit, threshold, pushes_outputs, (pushing, popping) in product(
        units, _THRESHOLDS, (False, True), used_ends
    ):
        runs = []
        for each in observations:
            pops = np.minimum(each.pops / unit + 1 - threshold, _MOST_POPS).astype(int)
            pushes = (each.pushes / unit >= threshold).astype(int)
            pushes[len(each.shape) + 2 :] *= pushes_outputs
            pop_ends = (_ends(popped, popping, row) for row in pops[:-1].tolist())
            push_ends = (_ends(pushed, pushing, row) for row in pushes[:-1].tolist())
            runs.append(tuple(zip(pop_ends, push_ends, strict=True)))
        yield tuple(runs)


def _ends(ends: Sequence[str], used: Sequence[str], counts: Sequence[int]) -> tuple[str, ...]:
    pairs = zip(ends, counts, strict=True)
    return tuple(end for end, count in pairs if end in used for _ in range(count))


def _reading(runs: dict[Observation, Moves], places: Places) -> MoveReading:
    steps = {each: list(_steps(each, moves, places)) for each, moves in runs.items()}
    holders = [held for run in steps.values() for _, held in run if held]
    chosen = _cover(holders, places)
    actions = {
        observation: [
            action._replace(write=next(place for place in chosen if place in held))
            if held
            else action
            for action, held in run
        ]
        for observation, run in steps.items()
        if all(held is None or held.intersection(chosen) for _, held in run)
    }
    return MoveReading(actions, sum(1 + places.cost(place) for place in chosen))


def _steps(
    observation: Observation, moves: Moves, places: Places
) -> Iterator[tuple[Action, frozenset[Place] | None]]:
    """Each action, and if it writes a symbol of the source, all the places that hold that."""
    workspace = Workspace(observation.shape)
    writes = [None] * (len(observation.shape) + 1) + list(observation.pattern)
    for write, (pops, pushes) in zip(writes, moves, strict=True):
        if isinstance(write, int):
            held = frozenset(each for each in places.all if workspace.input_at(each) == write + 1)
            yield Action(None, workspace.move(pops, pushes), pushes), held
        else:
            yield Action(write, workspace.move(pops, pushes), pushes), None


def _cover(holders: Sequence[frozenset[Place]], places: Places) -> list[Place]:
    """A few plain places, of which most of these sets have one."""
    left, chosen = Counter(holders), list[Place]()
    while left and len(chosen) < _MOST_PLACES:
        gains = {
            place: sum(count for held, count in left.items() if place in held)
            * _WORTH_OF_A_FURTHER_PLACE ** places.cost(place)
            for place in places.all
        }
        chosen.append(max(gains, key=gains.__getitem__))
        left = Counter({held: count for held, count in left.items() if chosen[-1] not in held})
    return chosen
