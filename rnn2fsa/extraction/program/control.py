"""Learning the finite control, as a Mealy machine whose outputs are the network's actions.

Its inputs are what the controller reads and what it sees in the memory. The past decides the
latter, so most words of them never occur, and L* would ask about them all. The machine is
therefore learned from traces of real runs, by state merging. Each shape on which a hypothesis
writes another target than the network is a counterexample, and adds its trace.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from rnn2fsa.automata.machines import Automaton
from rnn2fsa.automata.spelling import numbered_alphabet
from rnn2fsa.budget import Meter
from rnn2fsa.errors import InputError
from rnn2fsa.extraction.program.automaton import MemoryProgram
from rnn2fsa.extraction.program.observing import Observation
from rnn2fsa.extraction.program.readings import MoveReading
from rnn2fsa.extraction.program.workspace import (
    SEPARATOR,
    START,
    WRITTEN,
    Action,
    Instruction,
    Place,
    Tag,
    Workspace,
)
from rnn2fsa.languages.word_formats.traces import Traces
from rnn2fsa.learning.samples.mealy import smallest_mealy

_MOST_MISFITS = 3  # traces that no small machine fits beside the earlier ones
_PHASE = "phase"  # a made-up input, whose output keeps reading and writing in different states


class ControlStep(NamedTuple):
    reads: Tag
    sees: Tag | None
    action: Action | None  # None stops


Trace = tuple[ControlStep, ...]


class Hypothesis(NamedTuple):
    program: MemoryProgram
    wrong: list[Observation]


class ControlLearner:
    """Earlier observations are trusted more. `blank` lacks only its instructions."""

    def __init__(
        self, blank: MemoryProgram, observations: Sequence[Observation], meter: Meter
    ) -> None:
        self._blank, self._observations, self._meter = blank, observations, meter
        self._fits: dict[tuple[Trace, ...], MemoryProgram | None] = {}

    def hypotheses(
        self, reading: MoveReading, watches: Place, *, looks_while_reading: bool, max_states: int
    ) -> Iterator[Hypothesis]:
        """`max_states` must not grow from call to call."""
        traces: tuple[Trace, ...] = ()
        untried, wrong, misfits = dict(reading.actions), list(self._observations), 0
        while misfits < _MOST_MISFITS:
            self._meter.spend(0)
            if (counterexample := next((each for each in wrong if each in untried), None)) is None:
                return
            actions = untried.pop(counterexample)
            more = (*traces, tuple(_trace(counterexample, actions, watches, looks_while_reading)))
            if more not in self._fits:
                self._fits[more] = _fitted(self._blank, more, max_states, self._meter)
            if (fit := self._fits[more]) is None:
                misfits += 1
                continue
            traces, program = more, replace(fit, watches=watches)
            wrong = [
                each for each in self._observations if program.pattern(each.shape) != each.pattern
            ]
            yield Hypothesis(program, wrong)


def _trace(
    observation: Observation, actions: Sequence[Action], watches: Place, looks_while_reading: bool
) -> Iterator[ControlStep]:
    workspace = Workspace(observation.shape)
    for action in (*actions, None):
        looks = looks_while_reading or workspace.step > len(observation.shape)
        sees = workspace.tag_at(watches) if looks else None
        yield ControlStep(workspace.reads, sees, action)
        if action:
            workspace.move(action.pops, action.pushes)


def _fitted(
    blank: MemoryProgram, traces: Sequence[Trace], max_states: int, meter: Meter
) -> MemoryProgram | None:
    """None if the traces contradict one another, or need more states."""
    letters: dict[object, str] = {_PHASE: "0"}
    for step in (step for trace in traces for step in trace):
        letters.setdefault(step[:2], str(len(letters)))
    inputs, outputs = [], []
    for trace in traces:
        word, actions = [letters[step[:2]] for step in trace], [repr(step.action) for step in trace]
        for at, step in enumerate(trace):
            phase = step.reads if step.reads in (START, WRITTEN) else SEPARATOR
            inputs.append((*word[:at], letters[_PHASE]))
            outputs.append((*actions[:at], phase))
        inputs.append(tuple(word))
        outputs.append(tuple(actions))
    sample = Traces(
        numbered_alphabet(len(letters)), tuple(inputs), tuple(outputs), (0,) * len(inputs)
    )
    try:
        machine = smallest_mealy(sample, meter=meter, max_states=max_states, method="edsm", seed=0)
    except InputError:
        return None
    return _program(blank, machine.automaton, traces, letters)


def _program(
    blank: MemoryProgram,
    machine: Automaton,
    traces: Sequence[Trace],
    letters: dict[object, str],
) -> MemoryProgram:
    """The transitions that the traces use, with no more conditions than they need."""
    numbers = {machine.initial: 0}
    choices: dict[tuple[int, Tag], dict[tuple[Action, int | None], set[Tag | None]]] = {}
    for trace in traces:
        state = machine.initial
        for reads, sees, action in trace:
            source, state = numbers[state], machine.step(state, letters[reads, sees])
            target = numbers.setdefault(state, len(numbers)) if action else None
            outcome = (action or Action(), target)
            choices.setdefault((source, reads), {}).setdefault(outcome, set()).add(sees)
    alike: dict[Instruction, list[Tag]] = {}
    for (source, reads), outcomes in choices.items():
        for outcome, seen in outcomes.items():
            tags = tuple(sorted((tag for tag in seen if tag is not None), key=str))
            condition = tags if len(outcomes) > 1 else None
            alike.setdefault(Instruction(source, (), condition, *outcome), []).append(reads)
    instructions = [
        each._replace(reads=tuple(sorted(tags, key=str))) for each, tags in alike.items()
    ]
    instructions.sort(key=lambda each: (each.state, SEPARATOR in each.reads, each.target is None))
    return replace(blank, size=len(numbers), instructions=tuple(instructions))
