"""A program as JSON. `docs/programs.md` describes the fields."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.spelling import quoted
from rnn2fsa.errors import InputError
from rnn2fsa.extraction.program.workspace import (
    FIRST,
    INPUT,
    MAX_AGE,
    MAX_DELAY,
    MAX_DEPTH,
    NOTHING,
    POPPED_ENDS,
    PUSHED_ENDS,
    SEPARATOR,
    START,
    WRITTEN,
    Action,
    Instruction,
    Place,
    Tag,
)

MAX_STATES, MAX_CLASSES, MAX_INSTRUCTIONS = 500, 64, 2_500
MAX_MOVES = 8  # pops, and pushes, of one step

_PLACE_LIMITS = {"depth": MAX_DEPTH, "age": MAX_AGE, "delay": MAX_DELAY}
_INSTRUCTION_KEYS = ("from", "reads", "sees", "write", "pop", "push", "to")

# By state and input: for each thing that may be seen, the number of the instruction that applies.
_Taken = dict[tuple[int, Tag], dict[Tag | None, int]]


def place_fields(place: Place) -> dict[str, Any]:
    return {name: value for name, value in place._asdict().items() if value}


def instruction_fields(instruction: Instruction) -> dict[str, Any]:
    state, reads, sees, (write, pops, pushes), target = instruction
    written = place_fields(write) if isinstance(write, Place) else write
    optional = {"sees": list(sees or ()), "write": written, "pop": list(pops), "push": list(pushes)}
    given = {name: value for name, value in optional.items() if value}
    return {"from": state, "reads": list(reads), **given, "to": target}


def checked_arguments(content: dict[str, Any]) -> dict[str, Any]:
    """For `MemoryProgram`, from the whole JSON."""
    alphabet, targets = (Alphabet(_list(content, key)) for key in ("alphabet", "targets"))
    size = _one_of(content.get("states"), range(1, MAX_STATES + 1), '"states"')
    memory = _one_of(content.get("memory"), POPPED_ENDS, '"memory"')
    classes = _several(content, "classes", [None, *range(MAX_CLASSES)])
    translations = _several(content, "translations", dict.fromkeys([None, *targets]))
    if not len(classes) == len(translations) == len(alphabet):
        raise InputError(f'Give {len(alphabet):,} "classes" and "translations", one a symbol.')
    if len(rows := _list(content, "instructions")) > MAX_INSTRUCTIONS:
        raise InputError(
            f"There are {len(rows):,} instructions. Give at most {MAX_INSTRUCTIONS:,}."
        )
    numbers, instructions = sorted(set(classes) - {None}), []
    taken: _Taken = defaultdict(dict)
    for number, row in enumerate(rows, 1):
        try:
            instructions.append(_instruction(row, size, memory, numbers, targets))
            _take_cases(instructions[-1], number, taken)
        except InputError as error:
            raise InputError(f"Instruction {number}: {error}") from None
    return {
        "alphabet": alphabet,
        "target_alphabet": targets,
        "classes": classes,
        "translations": translations,
        "memory": memory,
        "watches": _place(content.get("watches"), memory),
        "size": size,
        "instructions": tuple(instructions),
        "initial": _one_of(content.get("initial"), range(size), '"initial"'),
    }


def _instruction(
    row: Any, size: int, memory: str, classes: Sequence[int], targets: Alphabet
) -> Instruction:
    row = {"sees": [], "pop": [], "push": []} | _object(row, _INSTRUCTION_KEYS)
    tags = [START, SEPARATOR, WRITTEN, *classes]
    reads, write = _distinct(row, "reads", tags), row.get("write")
    if isinstance(write, dict):
        write = _place(write, memory)
    elif write is not None:
        write = _one_of(write, targets.positions, '"write"')
    pops, pushes = (
        _several(row, "pop", POPPED_ENDS[memory]),
        _several(row, "push", PUSHED_ENDS[memory]),
    )
    if max(len(pops), len(pushes)) > MAX_MOVES:
        raise InputError(f'"pop" and "push" may each list {MAX_MOVES} ends. Take some out.')
    if "to" not in row or not reads:
        raise InputError('It needs an input in "reads", and a state or null in "to". Add them.')
    if row["to"] is None:
        if write or pops or pushes:
            raise InputError(
                'It stops, since "to" is null. Take out its "write", "pop" and "push".'
            )
    elif any((tag in (SEPARATOR, WRITTEN)) != (write is not None) for tag in reads):
        raise InputError('Give a "write" just where it reads "separator" or "written".')
    return Instruction(
        _one_of(row.get("from"), range(size), '"from"'),
        reads,
        _distinct(row, "sees", [NOTHING, *tags]) or None,
        Action(write, pops, pushes),
        None if row["to"] is None else _one_of(row["to"], range(size), '"to"'),
    )


def _take_cases(instruction: Instruction, number: int, taken: _Taken) -> None:
    """Refuses one that applies where an earlier one does."""
    own: dict[Tag | None, int] = dict.fromkeys(instruction.sees or [None], number)
    for reads in instruction.reads:
        earlier = taken[instruction.state, reads]
        if shared := earlier.keys() if None in own else earlier.keys() & {None, *own}:
            other = min(earlier[sees] for sees in shared)
            raise InputError(f"It applies where instruction {other} does. Keep one.")
        earlier |= own


def _place(fields: Any, memory: str) -> Place:
    fields = _object(fields, Place._fields)
    origin = _one_of(fields.get("origin"), (INPUT, FIRST, *POPPED_ENDS[memory]), '"origin"')
    fixed = {INPUT: ("depth", "delay"), FIRST: tuple(_PLACE_LIMITS)}.get(origin, ())
    limits = _PLACE_LIMITS | dict.fromkeys(fixed, 0)
    numbers = (_one_of(fields.get(key, 0), range(limits[key] + 1), f'"{key}"') for key in limits)
    return Place(origin, *numbers)


def _object(value: Any, keys: Sequence[str]) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{quoted(value)} is no object. Give one with the keys {', '.join(keys)}.")
    for key in value:
        _one_of(key, keys, "A key")
    return value


def _list(content: dict[str, Any], key: str) -> list[Any]:
    if not isinstance(value := content.get(key), list):
        raise InputError(f'There is no list "{key}". Add it, as `extract` writes it.')
    return value


def _several(content: dict[str, Any], key: str, allowed: Collection[Any]) -> tuple[Any, ...]:
    return tuple(_one_of(each, allowed, f'An entry of "{key}"') for each in _list(content, key))


def _distinct(content: dict[str, Any], key: str, allowed: Collection[Any]) -> tuple[Any, ...]:
    return tuple(dict.fromkeys(_several(content, key, allowed)))


def _one_of(value: Any, allowed: Collection[Any], name: str) -> Any:
    if type(value) in (int, str, type(None)) and value in allowed:
        return value
    choices = quoted(list(allowed))
    if isinstance(allowed, range):
        choices = f"the whole numbers from {allowed[0]} to {allowed[-1]}"
    raise InputError(f"{name} is {quoted(value)}. Use one of {choices}.")
