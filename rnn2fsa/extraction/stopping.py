"""How the work of an extraction ends, whichever kind it seeks."""

from collections.abc import Iterator
from contextlib import contextmanager

from rnn2fsa.budget import BudgetSpent, Meter
from rnn2fsa.extraction.result import Stop

_LITTLE_TIME = 0.25  # with less than this share left, the clock is what ended the work


@contextmanager
def until_stopped(meter: Meter) -> Iterator[None]:
    """Leave the block when the meter is spent. Ctrl-C leaves it too, and ends all other work."""
    try:
        yield
    except BudgetSpent:
        pass
    except KeyboardInterrupt:
        meter.interrupt()


def why_stopped(meter: Meter, finished: Stop | None = None) -> Stop:
    """`finished` is the reason of work that came to an end by itself."""
    if meter.interrupted:
        return "interrupted"
    seconds, queries = meter.budget.seconds, meter.budget.queries
    is_out_of_time = seconds and meter.seconds_left < _LITTLE_TIME * seconds
    return finished or ("query limit" if queries and not is_out_of_time else "time limit")
