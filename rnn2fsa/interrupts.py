"""Ctrl-C and SIGTERM. Only the main thread receives them, so elsewhere these do nothing."""

import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from types import FrameType

_Handler = Callable[[int, FrameType | None], object]


@contextmanager
def terminating_as_interrupt() -> Iterator[None]:
    """SIGTERM raises `KeyboardInterrupt`, so that whatever Ctrl-C keeps, it keeps too."""
    with _handling([signal.SIGTERM], signal.default_int_handler):
        yield


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Put both signals off until the block ends, for work that cannot be left halfway."""
    received: list[int] = []
    try:
        with _handling([signal.SIGINT, signal.SIGTERM], lambda number, _: received.append(number)):
            yield
    finally:
        for number in received:  # the first may be one that is ignored
            signal.raise_signal(number)


@contextmanager
def on_interrupt(react: Callable[[], None]) -> Iterator[None]:
    """Call `react` on each signal that would have raised `KeyboardInterrupt`."""
    signals = signal.SIGINT, signal.SIGTERM
    raising = [each for each in signals if signal.getsignal(each) is signal.default_int_handler]
    with _handling(raising, lambda *_: react()):
        yield


@contextmanager
def _handling(numbers: Sequence[int], handler: _Handler) -> Iterator[None]:
    with ExitStack() as restoring:
        if threading.current_thread() is threading.main_thread():
            for number in numbers:
                if signal.getsignal(number) is None:  # set from C, and could not be put back
                    continue
                restoring.callback(signal.signal, number, signal.signal(number, handler))
        yield
