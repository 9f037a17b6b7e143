"""How the work of an extraction ends, whichever kind it seeks."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

from rnn2fsa.automata.alphabet import Word
from rnn2fsa.automata.machines import Output
from rnn2fsa.budget import BudgetSpent, Meter, time_limit_of
from rnn2fsa.errors import ModelFailure
from rnn2fsa.extraction.result import Stop
from rnn2fsa.interrupts import on_interrupt
from rnn2fsa.learning.scores import NoAnswer
from rnn2fsa.networks.protocol import Model

_LITTLE_TIME = 0.25  # with less than this share left, the clock is what ended the work


_is_working = ContextVar("is_working", default=False)


@contextmanager
def until_stopped(meter: Meter) -> Iterator[None]:
    """Leave the block when the meter is spent. Ctrl-C or a failing model ends all later work."""
    token = _is_working.set(True)
    try:
        with time_limit_of(meter):
            yield
    except BudgetSpent:
        pass
    except KeyboardInterrupt:
        meter.interrupt()
    except ModelFailure as failure:
        meter.interrupt(failure)
    finally:
        _is_working.reset(token)


def keeping_results(meter: Meter) -> AbstractContextManager[None]:
    """Outside `until_stopped`, a first Ctrl-C only spends the meter, so that no result is lost."""

    def react() -> None:
        if _is_working.get() or meter.interrupted:
            raise KeyboardInterrupt
        meter.interrupt()

    return on_interrupt(react)


def replayed(model: Model, words: Iterable[Word], meter: Meter) -> dict[Word, Output]:
    """The model's own answers for these words. One that has begun to fail confirms none."""
    distinct = list(dict.fromkeys(words))
    try:
        return dict(zip(distinct, model.replay_all(distinct), strict=True))
    except NoAnswer:  # which leaves out only the words that overflow
        if len(distinct) == 1:
            meter.note_unanswered(len(distinct[0]))
            return {}
        return dict(pair for word in distinct for pair in replayed(model, [word], meter).items())
    except ModelFailure as failure:
        meter.interrupt(failure)
        return {}


def why_stopped(meter: Meter, finished: Stop | None = None) -> Stop:
    """`finished` is the reason of work that came to an end by itself."""
    if meter.interrupted:
        return "interrupted"
    seconds, queries = meter.budget.seconds, meter.budget.queries
    is_out_of_time = seconds and meter.seconds_left < _LITTLE_TIME * seconds
    return finished or ("query limit" if queries and not is_out_of_time else "time limit")
