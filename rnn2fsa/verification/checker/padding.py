"""A claim about a padded network, as one about the rows that it is fed. The verdict rests on this.

The padded words are a regular language over the symbols, the start, the end and the padding. So the
claim becomes a table for the network that reads all of those as symbols, and wants nothing of any
other sequence. Invariants and the checker then work as for a network that does not pad.
"""

from dataclasses import dataclass, replace

import numpy as np

from rnn2fsa.automata.machines import Moore
from rnn2fsa.automata.specification import ANY, Specification
from rnn2fsa.networks.padded import PaddedNetwork


class CutAlike(Exception):
    """The claim is false: words that are cut to the same one should get different answers."""


@dataclass(frozen=True)
class _Before:
    pads: int = 0
    marks: int = 0


@dataclass(frozen=True)
class _Free:
    """In a word that no padding came before."""

    state: int  # of the claim's table
    length: int  # counted only as far as it matters


@dataclass(frozen=True)
class _Settled:
    """In a word whose length follows from the padding before it."""

    state: int
    to_come: int
    is_cut: bool


@dataclass(frozen=True)
class _After:
    wanted: int
    pads_to_come: int
    marks: int = 0


_Place = _Before | _Free | _Settled | _After | None


class FedClaim:
    """`claim` knows nothing of `longest`.

    Unless `exact`, any amount of padding is allowed and nothing is cut. For a network that does not
    cut, that claims more, but in a table that need not count.
    """

    def __init__(
        self, network: PaddedNetwork, claim: Specification, longest: int | None, *, exact: bool
    ) -> None:
        self._network, self._claim, self._longest, self._exact = network, claim, longest, exact
        self._room, self._cut = network.room * exact, network.padding.cut_to * exact or None
        self._most = min((n for n in (self._cut, longest) if n is not None), default=None)
        self._left = network.padding.left
        self._pad = network.pad if network.padding.length else None

    def table(self, max_states: int | None = None) -> Specification:
        alphabet = self._network.fed.alphabet
        first: _Place = _Before()
        machine = Moore.explore(
            alphabet,
            first,
            lambda at, row: self._step(at, alphabet.positions[row]),
            self._wanted,
            max_states=max_states,
        )
        return Specification(machine.transitions, np.array(machine.outputs))

    def _step(self, place: _Place, row: int) -> _Place:
        while place is not None:
            if after := self._within_part(place, row):
                return after
            place = self._next_part(place)
        return None

    def _wanted(self, place: _Place) -> int:
        while isinstance(place, _Before | _Free | _Settled):
            place = self._next_part(place)
        if place is None or place.pads_to_come or place.marks < len(self._network.end):
            return ANY
        return place.wanted

    def _within_part(self, place: _Place, row: int) -> _Place:
        network, is_symbol = self._network, row < len(self._network.alphabet)
        match place:
            case _Before(pads, marks) if row in network.start[marks : marks + 1]:
                return _Before(pads, marks + 1)
            case _Before(pads, 0) if row == self._pad and self._left:
                return _Before(pads + self._exact) if pads + self._exact <= self._room else None
            case _Free(state, length) if is_symbol and length != self._most:
                counted = min(length + 1, self._room) if self._most is None else length + 1
                return _Free(int(self._claim.transitions[state, row]), counted)
            case _Settled(state, to_come, is_cut) if is_symbol and to_come:
                return _Settled(int(self._claim.transitions[state, row]), to_come - 1, is_cut)
            case _After(marks=marks) if row in network.end[marks : marks + 1]:
                return replace(place, marks=marks + 1)
            case _After(wanted, pads, marks) if row == self._pad and marks == len(network.end):
                if not self._left and pads >= self._exact:
                    return _After(wanted, pads - self._exact, marks)
        return None

    def _next_part(self, place: _Place) -> _Place:
        """Where the next part begins, if this one may end here."""
        match place:
            case _Before(0, marks) if marks == len(self._network.start):
                return _Free(0, 0)
            case _Before(pads, marks) if marks == len(self._network.start):
                length = self._room - pads
                if self._most is None or length <= self._most:
                    return _Settled(0, length, length == self._cut)
            case _Free(state, length) if length >= self._room or not self._left:
                return self._after(state, length == self._cut, max(self._room - length, 0))
            case _Settled(state, 0, is_cut):
                return self._after(state, is_cut, 0)
        return None

    def _after(self, state: int, is_cut: bool, pads: int) -> _Place:
        states = self._continuations(state) if is_cut else [state]
        wanted = set(self._claim.wanted[states].tolist()) - {ANY}
        if len(wanted) > 1:
            raise CutAlike
        return _After(wanted.pop(), pads) if wanted else None

    def _continuations(self, state: int) -> list[int]:
        """The states of all the words that are cut to one that leads here."""
        reached, newest = {state}, {state}
        spare = (
            len(self._claim.wanted) if self._longest is None else self._longest - (self._cut or 0)
        )
        while newest and spare > 0:
            newest = set(self._claim.transitions[list(newest)].ravel().tolist()) - reached
            reached, spare = reached | newest, spare - 1
        return list(reached)
