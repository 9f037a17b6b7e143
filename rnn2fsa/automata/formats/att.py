"""AT&T text, as OpenFst, foma and HFST write it: `source target input output`, or a final state.

The first line's source is the initial state. An acceptor has no output, or repeats its input.
"""

import json
import math
import re
import string
from collections import defaultdict

from rnn2fsa.automata.determinise import Edge, determinised
from rnn2fsa.automata.machines import DFA, Automaton, Mealy, Output, plain_output
from rnn2fsa.automata.spelling import is_integer, line_error, quoted, sorted_alphabet, typed_outputs
from rnn2fsa.errors import InputError

NOTHING = ("<eps>", "<epsilon>", "@0@", "@_EPSILON_SYMBOL_@")
_FLAG_DIACRITIC = re.compile(r"@[PNRDCU]\.[^@]+@")
_WILDCARDS = ("@_IDENTITY_SYMBOL_@", "@_UNKNOWN_SYMBOL_@", "<phi>", "<rho>", "<sigma>")
_NAMED = {" ": "@_SPACE_@", "\t": "@_TAB_@"}
_ESCAPE = re.compile(r"@_SPACE_@|@_TAB_@|@U\+((?:10|0?[0-9A-F])?[0-9A-F]{4})@")
_ON_WEIGHTS = "Only a deterministic acceptor may have weights, as −ln of probabilities."
_INFINITY = re.compile(r"\+?inf(inity)?", re.IGNORECASE)
_NO_COST = re.compile(rf"[-+]?0+(\.0*)?|{_INFINITY.pattern}", re.IGNORECASE)
_NUMBER = re.compile(rf"-?[0-9]+(\.[0-9]*)?(e[-+]?[0-9]+)?|{_INFINITY.pattern}", re.IGNORECASE)
_JSON = "@="  # before an output whose type plain text would lose


def with_weights_fifth(text: str) -> str:
    """`fstprint --acceptor` writes an arc's weight fourth, where a Mealy machine has its output."""
    lines = [line.split() if not line.lstrip().startswith("#") else [] for line in text.split("\n")]
    fourths = [fields for fields in lines if len(fields) == 4]
    if not all(_NUMBER.fullmatch(fields[3]) for fields in fourths):
        return text
    widths = set(map(len, lines))
    if 5 in widths or all(fields[2] == fields[3] for fields in fourths):
        return text
    states = {state for fields in lines if len(fields) > 2 for state in fields[:2]}
    could_be_mealy = (
        widths.isdisjoint((2, 3))
        and states <= {fields[0] for fields in lines if len(fields) == 1}
        and (_is_complete(fourths) or all(is_integer(fields[3]) for fields in fourths))
        and not _are_probabilities(fourths)
    )
    if could_be_mealy:
        return text
    return "\n".join("\t".join([*f[:3], *f[2:]] if len(f) > 2 else f) for f in lines)


def _are_probabilities(arcs: list[list[str]]) -> bool:
    """Whether the fourth fields are −ln of chances that add up to 1 in every state."""
    totals: dict[str, float] = defaultdict(float)
    for source, _, _, weight in arcs:
        totals[source] += math.exp(-max(float(weight), -1))
    is_fractional = not all(is_integer(arc[3]) for arc in arcs)
    return is_fractional and all(abs(total - 1) < 0.001 for total in totals.values())


def _is_complete(arcs: list[list[str]]) -> bool:
    """Whether every state has just one arc for every symbol, as in the files that we write."""
    states, symbols = {state for arc in arcs for state in arc[:2]}, {arc[2] for arc in arcs}
    return len({(arc[0], arc[2]) for arc in arcs}) == len(arcs) == len(states) * len(symbols)


def read(text: str) -> Automaton:
    arcs: list[list[str]] = []
    finals: set[int] = set()
    states: list[int] = []
    for number, line in enumerate(text.split("\n"), 1):
        if fields := _fields(number, line):
            states += map(int, fields[:2])
            if _INFINITY.fullmatch(line.split()[-1]) and len(line.split()) in (2, 5):
                continue  # OpenFst's zero: the state is not final, or the arc is never taken
            if len(fields) == 1:
                finals.add(int(fields[0]))
            else:
                arcs.append(fields)
    symbols = {unescaped(arc[2]) for arc in arcs if arc[2] not in NOTHING}
    if not symbols:
        raise InputError("No line is a transition. Write `source target symbol` on each.")
    if "\t" in text and _has_numbered_epsilon(arcs):
        raise InputError(
            "Its labels are numbers, among which OpenFst's 0 reads nothing. Print it with "
            "--isymbols, or write each 0 as <eps>, or as @U+0030@ if it is a symbol."
        )
    is_acceptor = all(arc[2] == arc[-1] for arc in arcs)
    if not is_acceptor and (finals != set(states) or any(arc[2] in NOTHING for arc in arcs)):
        raise InputError(
            "This transducer is no Mealy machine. Make every state final and every transition "
            "read a symbol, or project it onto its input."
        )
    meanings = {} if is_acceptor else _meanings({arc[-1] for arc in arcs})
    edges = [
        Edge(
            int(arc[0]),
            None if arc[2] in NOTHING else unescaped(arc[2]),
            int(arc[1]),
            meanings.get(arc[-1]),
        )
        for arc in arcs
    ]
    outputs = {state: state in finals for state in sorted(set(states))}
    kind = DFA if is_acceptor else Mealy
    return determinised(kind, sorted_alphabet(symbols), outputs, states[:1], edges)


def write(automaton: Automaton) -> str:
    inputs = list(map(escaped, automaton.alphabet))
    if isinstance(automaton, Mealy):
        outputs = _output_labels(automaton, inputs)
    elif isinstance(automaton, DFA):
        outputs = [inputs] * automaton.size
    else:
        raise InputError("AT&T has no outputs on states. Write a Moore machine as .json or .dot.")
    rows = automaton.transitions.tolist()
    states = sorted(range(automaton.size), key=lambda state: state != automaton.initial)
    arcs = (
        f"{state}\t{target}\t{symbol}\t{output}\n"
        for state in states
        for target, symbol, output in zip(rows[state], inputs, outputs[state], strict=True)
    )
    finals = (f"{state}\n" for state in range(automaton.size) if automaton.outputs[state])
    return "".join([*arcs, *finals])


def _fields(number: int, line: str) -> list[str]:
    """A line's fields without the weight: one for a final state, and three or four for an arc."""
    fields = line.split()
    if re.search(r"\t \t", line):  # foma writes a space as it is
        fields = line.split("\t")
    if not fields or fields[0].startswith("#"):
        return []
    if len(fields) in (2, 5) and is_integer(fields[0]) and not _NO_COST.fullmatch(fields.pop()):
        raise line_error(number, f"{quoted(line)} has a weight, or is cut. {_ON_WEIGHTS}")
    if len(fields) > 4 or not all(map(is_integer, fields[:2])):
        raise line_error(
            number, f"{quoted(line)} is not AT&T. Write `source target symbol`, or a final state."
        )
    if any(field in _WILDCARDS for field in fields):
        raise line_error(number, "a wildcard stands for unknown symbols. List the symbols.")
    if any(map(_FLAG_DIACRITIC.fullmatch, fields)):
        raise line_error(number, "a flag diacritic is no symbol. Run foma's `eliminate flags`.")
    return fields


def _has_numbered_epsilon(arcs: list[list[str]]) -> bool:
    """Whether these look like the labels that `fstprint` writes without a symbol table."""
    labels = {arc[2] for arc in arcs}
    are_digits = labels <= {"0", "1"} or labels == set(string.digits)
    is_numbered = "0" in labels and all(map(is_integer, labels))
    return is_numbered and not are_digits and not _is_complete(arcs)


def escaped(text: str) -> str:
    def code(character: str) -> str:
        return _NAMED.get(character) or f"@U+{ord(character):04X}@"

    if text in (*NOTHING, *_WILDCARDS):
        return code(text[0]) + escaped(text[1:])
    reserved = " " if text == "@" else " @"
    return "".join(code(c) if c in reserved or not c.isprintable() else c for c in text)


def unescaped(text: str) -> str:
    names = {name: character for character, name in _NAMED.items()}
    return _ESCAPE.sub(lambda found: names.get(found[0]) or chr(int(found[1], 16)), text)


def _meanings(labels: set[str]) -> dict[str, Output]:
    texts = {label: unescaped(label) for label in labels if label not in NOTHING}
    if not all(label.startswith(_JSON) for label in texts):
        typed = typed_outputs(texts.values())
        return {label: typed[text] for label, text in texts.items()}
    try:
        return {
            label: plain_output(json.loads(unescaped(label.removeprefix(_JSON)))) for label in texts
        }
    except (ValueError, RecursionError):
        raise InputError(f"An output after {_JSON} is not a JSON value. Correct it.") from None


def _output_labels(machine: Mealy, inputs: list[str]) -> list[list[str]]:
    """Plain text if that reads back as the same machine, else JSON values."""
    plain = [[NOTHING[0] if o is None else escaped(str(o)) for o in row] for row in machine.outputs]
    meanings = _meanings(labels := {label for row in plain for label in row})
    read_back = tuple(tuple(map(meanings.get, row)) for row in plain)
    is_exact = repr(read_back) == repr(machine.outputs) and "" not in labels
    if is_exact and any(row != inputs for row in plain):
        return plain
    return [[_JSON + escaped(json.dumps(output)) for output in row] for row in machine.outputs]
