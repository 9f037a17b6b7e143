"""How fast a black box answers. A slow one would spend a stage's time on its first large batch."""

import math

import numpy as np

from rnn2fsa import clock
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.budget import Meter
from rnn2fsa.extraction.request import Request
from rnn2fsa.networks.protocol import Stepper

_BATCHES = (2, 8, 32, 128)
_LENGTH = 8
_SLOW = 0.015  # seconds for a batch


def pace_of(request: Request, meter: Meter) -> float:
    """In queries a second. It is infinite for a fast teacher, and where time is not limited."""
    model, rng = request.model, np.random.default_rng(request.seed)
    if not meter.budget.seconds or isinstance(model, Stepper):
        return math.inf

    def seconds_for(count: int) -> float:
        rows = rng.integers(len(model.alphabet), size=(count, request.lengths.capped(_LENGTH)))
        meter.spend(count)
        began = clock.now()
        model.classify(WordBatch.of_rows(rows))
        return clock.now() - began

    for count in _BATCHES:
        if 2 * count > meter.queries_left:
            break
        # A batch may have been held up by chance, so a slow one is timed again.
        if seconds_for(count) > _SLOW and (took := seconds_for(count)) > _SLOW:
            return count / took
    return math.inf
