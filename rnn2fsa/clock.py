"""The clock that time limits read. It stands still while our own loops are being compiled."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


class _Clock:
    def __init__(self) -> None:
        self._stopping = threading.RLock()
        # Seconds lost so far, and the reading if it stands still. One value, so that threads agree.
        self._state: tuple[float, float | None] = (0.0, None)

    def now(self) -> float:
        """Seconds since some fixed moment."""
        lost, standing = self._state
        return time.perf_counter() - lost if standing is None else standing

    @contextmanager
    def stopped(self) -> Iterator[None]:
        """One thread at a time is inside this block."""
        with self._stopping:
            (lost, standing), reading = self._state, self.now()
            self._state = lost, reading
            try:
                yield
            finally:
                self._state = time.perf_counter() - reading, standing


_CLOCK = _Clock()
now, stopped = _CLOCK.now, _CLOCK.stopped
