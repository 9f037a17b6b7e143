"""Our own format, which holds every automaton exactly."""

import difflib
import json
import re
from collections import Counter
from collections.abc import Callable
from typing import Any

from rnn2fsa.automata.formats import stacks, weighted
from rnn2fsa.automata.kinds import AnyAutomaton, FurtherAutomaton, further_kind
from rnn2fsa.automata.machines import KINDS, Mealy
from rnn2fsa.automata.probabilistic import ProbabilisticDFA
from rnn2fsa.automata.pushdown import Pushdown
from rnn2fsa.automata.spelling import quoted
from rnn2fsa.errors import InputError

FORMAT = 1

FLEXFRINGE = (
    "This is a model of FlexFringe, whose states hold counts of words and no verdict. "
    "Give its sample to `rnn2fsa learn`, or write DOT with accepting states as double circles."
)

_LISTS = ("alphabet", "outputs", "transitions")
_OTHER_KINDS: dict[str, tuple[tuple[str, ...], Callable[[Any], AnyAutomaton]]] = {
    ProbabilisticDFA.kind: (("alphabet", "transitions", "probabilities"), weighted.from_fields),
    Pushdown.kind: (("alphabet", "outputs", "moves"), stacks.from_fields),
}
# What other tools call a key of ours that may be left out.
_OTHER_NAMES = {
    "initial": re.compile(r"(start(ing)?|init(ial)?|begin|entry|root|first)(state|node)?s?|[qs]0"),
    "kind": re.compile(r"(automaton|machine)?(kind|type)"),
    "ends": re.compile(r"(end|stop)s?(prob(ability|abilities|s)?)?"),
}
_ACCEPTING = re.compile(r"(accept(ing|ed)?|final|reject(ing)?)(state)?s?")
_NO_STATES = re.compile(r"version|seed|id|size|(n|num)?states")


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
    if isinstance(automaton, FurtherAutomaton):
        return shared | automaton.fields()
    outputs = automaton.outputs
    return shared | {
        "outputs": list(map(list, outputs) if isinstance(automaton, Mealy) else outputs),
        "transitions": automaton.transitions.tolist(),
    }


def from_dict(content: Any) -> AnyAutomaton:
    if not isinstance(content, dict):
        raise InputError("This JSON is no automaton. Give an object, as `convert` writes it.")
    check_version(content, FORMAT)
    if {"nodes", "edges", "types"} <= content.keys():
        raise InputError(FLEXFRINGE)
    if further := further_kind(str(content.get("kind")).lower()):
        return further.from_fields(content)
    lists, from_fields = _OTHER_KINDS.get(str(content.get("kind")).lower(), (_LISTS, None))
    for key in lists:
        if not isinstance(content.get(key), list):
            raise InputError(
                f'This JSON has no list "{key}". An automaton has the lists {", ".join(lists)}. '
                "Labelled words go in a .jsonl file, one a line."
            )
    _refuse_misnamed(content, lists)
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


def _refuse_misnamed(content: dict[str, Any], lists: tuple[str, ...]) -> None:
    """Other keys are notes, unless passing one over could change what the automaton means."""
    optional = ["initial", "kind", *["ends"] * ("probabilities" in lists)]
    for key in content.keys() - {"format", "unused", *optional, *lists}:
        name, value = re.sub(r"[\W_]", "", key.lower()), content[key]
        if _ACCEPTING.fullmatch(name) and isinstance(value, list):
            raise InputError(
                f'The key {quoted(key)} is unknown. Say in "outputs" which states accept, '
                "and remove it."
            )
        could_be_state = type(value) is int and 0 < value < len(content[lists[1]])
        for missing in (own for own in optional if own not in content):
            if (
                _OTHER_NAMES[missing].fullmatch(name)
                or difflib.get_close_matches(name, [missing], cutoff=0.8)
                or (missing == "initial" and could_be_state and not _NO_STATES.fullmatch(name))
            ):
                raise InputError(
                    f'The key {quoted(key)} is unknown, and there is no "{missing}". '
                    f'Rename it, or add "{missing}".'
                )


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(content := dict(pairs)) < len(pairs):
        repeated = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise InputError(f"The key {quoted(repeated)} is given twice. Keep one.")
    return content


def check_version(content: dict[str, Any], newest: int) -> None:
    version = content.get("format", 1)
    if type(version) is not int or version < 1:
        raise InputError(f"The format is {version!r}. Use a whole number, such as {newest}.")
    if version > newest:
        raise InputError(f"This is format {version}, and we read up to {newest}. Upgrade rnn2fsa.")


def read(text: str) -> AnyAutomaton:
    try:
        content = json.loads(text, object_pairs_hook=_without_repeats)
    except InputError:
        raise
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
