"""Compiled loops. Each is compiled, or loaded from Numba's cache, when it is first called.

So a command pays only for the loops that it uses, and one that uses none never imports Numba.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

from rnn2fsa import clock
from rnn2fsa.interrupts import uninterrupted

Function = TypeVar("Function", bound=Callable[..., Any])

_INTERPRETED_ELEMENTS = 5000  # Python gets through so many in a tenth of Numba's start-up


def compiled(signature: str, *, small_in_python: bool = False) -> Callable[[Function], Function]:
    """Return one array at most: with a tuple of them, Numba turns Ctrl-C into a `SystemError`.

    `small_in_python` leaves the first few small calls to Python. It suits a loop over integers that
    cannot overflow, whose work is about the size of its arrays, and which calls no other loop.
    """
    allowance = _INTERPRETED_ELEMENTS if small_in_python else 0

    def decorate(function: Function) -> Function:
        return cast(Function, _Loop(function, signature, allowance))

    return decorate


def helper(function: Function) -> Function:
    """Make a function callable from compiled loops only."""
    return cast(Function, _Loop(function, None, 0))


class _Loop:
    def __init__(self, function: Callable[..., Any], signature: str | None, allowance: int) -> None:
        functools.update_wrapper(self, function)
        self._function, self._signature, self._allowance = function, signature, allowance
        self._dispatcher: Any = None

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        if self._dispatcher is None:
            if self._allowance > 0:
                self._allowance -= sum(getattr(argument, "size", 1) for argument in arguments)
            if self._allowance > 0:
                return self._function(*arguments, **named)
            self._prepare()
        return self._dispatcher(*arguments, **named)

    @property
    def _numba_type_(self) -> Any:
        """Numba asks for this when it meets us in another loop."""
        self._prepare()
        return self._dispatcher._numba_type_

    def _prepare(self) -> None:
        # LLVM calls back into Python, and would swallow an interrupt there.
        with uninterrupted(), clock.stopped():
            if self._dispatcher is None:
                from rnn2fsa.compiler import dispatcher_for

                self._dispatcher = dispatcher_for(self._function, self._signature)
