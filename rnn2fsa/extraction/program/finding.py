"""The search for a program: each reading of the moves, with each place that could be watched."""

from collections.abc import Iterator, Sequence
from itertools import product
from random import Random

from rnn2fsa.automata.alphabet import Word
from rnn2fsa.budget import Meter
from rnn2fsa.extraction.program.automaton import MemoryProgram
from rnn2fsa.extraction.program.control import ControlLearner
from rnn2fsa.extraction.program.observing import LONGEST_SHAPE, Observation, Observer
from rnn2fsa.extraction.program.readings import Places, move_readings
from rnn2fsa.extraction.program.result import ProgramRung
from rnn2fsa.extraction.program.symbols import NoProgram, symbol_roles
from rnn2fsa.extraction.program.workspace import INPUT, Place
from rnn2fsa.extraction.request import Request, RoundReport
from rnn2fsa.networks.memory.transducer import Transducer

_DEFAULT_STATES, MAX_STATES = 16, 40
_READINGS_TRIED, _WATCHES_TRIED = 4, 4
# In shares of the shapes that a program gets wrong.
_PRICE_OF_A_STATE, _PRICE_OF_A_DETAIL = 0.02, 0.002
_MOST_ERROR = 0.5


def better_programs(
    request: Request, model: Transducer, own: Sequence[Word], rng: Random, meter: Meter
) -> Iterator[ProgramRung]:
    """Each is a better trade of errors against size than the last. Raises `NoProgram`."""
    assert model.memory
    longest = min(request.max_length or LONGEST_SHAPE, LONGEST_SHAPE)
    roles = symbol_roles(model, own, longest, rng, meter)
    observer = Observer(model, roles, rng, meter)
    observations = observer.observe(own, longest)
    if not observations:
        raise NoProgram("no pattern was found in the network's targets")
    observations.sort(key=lambda each: (-round(4 * each.regularity), -len(each.shape)))
    places = Places(model.memory, observer.delays(observations[0].shape))
    blank = MemoryProgram(
        alphabet=model.alphabet,
        target_alphabet=model.target_alphabet,
        classes=roles.classes,
        translations=roles.translations,
        memory=model.memory,
        watches=Place(INPUT),
        size=1,
        instructions=(),
    )
    readings = move_readings(observations, model.memory, places, meter)[:_READINGS_TRIED]
    learner, max_states = ControlLearner(blank, observations, meter), most_states(request)
    least, is_exact = 1.0, False
    for looks, reading in product((False, True), readings):
        if looks and is_exact:
            return
        ends = {end for run in reading.actions.values() for step in run for end in step.pops}
        watchable = [place for place in places.all if place.origin in ends and not place.age]
        for watches in watchable[: _WATCHES_TRIED * len(ends)]:
            details = reading.cost + places.cost(watches) + looks
            affordable = int(least / _PRICE_OF_A_STATE)
            for program, wrong in learner.hypotheses(
                reading, watches, looks_while_reading=looks, max_states=min(max_states, affordable)
            ):
                word = next(counterexamples(program, wrong), None)
                request.on_round(RoundReport("the traces", program.size, word, model.alphabet))
                error = len(wrong) / len(observations)
                price = error + _PRICE_OF_A_STATE * program.size
                price += _PRICE_OF_A_DETAIL * (details + len(program.instructions))
                if price < least and error <= _MOST_ERROR:
                    least, is_exact = price, not wrong
                    yield ProgramRung(program, error)


def counterexamples(program: MemoryProgram, wrong: Sequence[Observation]) -> Iterator[Word]:
    """Two patterns give the same target where a source repeats a symbol."""
    for observation in wrong:
        for source, target in observation.examples.items():
            if program.transduce(source) != target:
                yield source


def most_states(request: Request) -> int:
    return min(request.max_states or _DEFAULT_STATES, MAX_STATES)
