"""Our own format, which holds every automaton exactly."""

import json
from collections.abc import Callable
from typing import Any

from rnn2fsa.automata.formats import stacks, weighted
from rnn2fsa.automata.kinds import AnyAutomaton
from rnn2fsa.automata.machines import KINDS, Mealy
from rnn2fsa.automata.probabilistic import ProbabilisticDFA
from rnn2fsa.automata.pushdown import Pushdown
from rnn2fsa.errors import InputError

FORMAT = 1

_LISTS = ("alphabet", "outputs", "transitions")
_OTHER_KINDS: dict[str, tuple[tuple[str, ...], Callable[[Any], AnyAutomaton]]] = {
    ProbabilisticDFA.kind: (("alphabet", "transitions", "probabilities"), weighted.from_fields),
    Pushdown.kind: (("alphabet", "outputs", "moves"), stacks.from_fields),
}


def to_dict(automaton: AnyAutomaton) -> dict[str, Any]:
    shared = {
        "format": FORMAT,
        "kind": automaton.kind,
        "alphabet": list(automaton.alphabet),
        "initial": automaton.initial,
    }
    if isinstance(automaton, ProbabilisticDFA):
        return shared | weighted.to_fields(automaton)
    if isinstance(automaton, Pushdown):
        return shared | stacks.to_fields(automaton)
    outputs = automaton.outputs
    return shared | {
        "outputs": list(map(list, outputs) if isinstance(automaton, Mealy) else outputs),
        "transitions": automaton.transitions.tolist(),
    }


def from_dict(content: Any) -> AnyAutomaton:
    if not isinstance(content, dict):
        raise InputError("This JSON is no automaton. Give an object, as `convert` writes it.")
    check_version(content, FORMAT)
    lists, from_fields = _OTHER_KINDS.get(str(content.get("kind")).lower(), (_LISTS, None))
    for key in lists:
        if not isinstance(content.get(key), list):
            raise InputError(
                f'This JSON has no list "{key}". An automaton has the lists {", ".join(lists)}. '
                "Labelled words go in a .jsonl file, one a line."
            )
    if from_fields:
        return from_fields(content)
    kind = str(content.get("kind", _likely_kind(content["outputs"]))).lower()
    if kind not in KINDS:
        raise InputError(
            f"The kind {kind!r} is unknown. Use one of {', '.join([*KINDS, *_OTHER_KINDS])}."
        )
    return KINDS[kind](
        content["alphabet"], content["transitions"], content["outputs"], content.get("initial", 0)
    )


def check_version(content: dict[str, Any], newest: int) -> None:
    version = content.get("format", 1)
    if type(version) is not int or version < 1:
        raise InputError(f"The format is {version!r}. Use a whole number, such as {newest}.")
    if version > newest:
        raise InputError(f"This is format {version}, and we read up to {newest}. Upgrade rnn2fsa.")


def read(text: str) -> AnyAutomaton:
    try:
        content = json.loads(text)
    except ValueError as error:
        raise InputError(f"This is not JSON ({error}). Correct it, or copy it again.") from None
    except RecursionError:
        raise InputError("This JSON nests far deeper than an automaton. Check the path.") from None
    return from_dict(content)


def write(automaton: AnyAutomaton) -> str:
    """A key a line, and a table's rows each on their own."""

    def spelled(value: Any) -> str:
        if value and isinstance(value, list) and isinstance(value[0], list | dict):
            return "[\n    " + ",\n    ".join(map(json.dumps, value)) + "\n  ]"
        return json.dumps(value)

    lines = (f'  "{key}": {spelled(value)}' for key, value in to_dict(automaton).items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _likely_kind(outputs: list[Any]) -> str:
    types = set(map(type, outputs))
    return "dfa" if types == {bool} else "mealy" if types == {list} else "moore"
