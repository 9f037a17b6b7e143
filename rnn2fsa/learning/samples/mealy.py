"""The smallest Mealy machine that fits traces, by way of the search for Moore machines.

Each input gets a twin symbol that asks for its output. In the tree of prefixes, that symbol leads
to a leaf labelled with the output, and every other node has one further label. A Moore machine
that fits this tree is a Mealy machine with one more state for each output, so the smallest of the
one is the smallest of the other.
"""

from dataclasses import dataclass, field

import numpy as np

from rnn2fsa.automata.machines import Mealy, Output
from rnn2fsa.budget import Meter
from rnn2fsa.errors import InputError
from rnn2fsa.languages.word_formats.traces import Traces
from rnn2fsa.learning.samples.classes import sorted_classes
from rnn2fsa.learning.samples.prefix_tree import PrefixTree
from rnn2fsa.learning.samples.smallest import Method, Smallest, check_options, exact_table

MAX_STEPS = 2_000_000

_NO_OUTPUT = 0  # the label of the nodes that stand for prefixes


@dataclass
class _Step:
    output: Output = None
    line: int = 0
    following: dict[int, "_Step"] = field(default_factory=dict)


def smallest_mealy(
    traces: Traces, *, meter: Meter, max_states: int | None, method: Method, seed: int
) -> Smallest:
    """A transition that no trace uses stays in its state, with the output `None`."""
    check_options(method, max_states)
    if sum(map(len, traces.inputs)) > MAX_STEPS:
        raise InputError(f"The traces hold over {MAX_STEPS:,} steps in all. Give a part.")
    outputs = sorted_classes(output for row in traces.outputs for output in row)
    tree, width = _tree(_merged(traces), outputs, len(traces.alphabet)), len(traces.alphabet)
    found = exact_table(tree, max_states and max_states + len(outputs), method, meter, seed)
    lower_bound = max(found.lower_bound - len(outputs), 1)
    if found.table is None:
        raise InputError(
            f"No Mealy machine that fits the traces was found. It needs at least {lower_bound:,} "
            f"states. Raise {'--max-states or ' * bool(max_states)}--time-limit."
        )
    table = np.tile(np.arange(len(found.table))[:, None], width)
    rows: list[list[Output]] = [[None] * width for _ in table]
    leaves = np.flatnonzero(tree.labels != _NO_OUTPUT)
    sources = tree.states(found.table)[tree.parents[leaves]]
    seen = np.column_stack([sources, tree.symbols[leaves] - width, tree.labels[leaves] - 1])
    for state, symbol, output in np.unique(seen, axis=0).tolist():
        table[state, symbol], rows[state][symbol] = found.table[state, symbol], outputs[output]
    return Smallest(
        automaton=Mealy(traces.alphabet, table, rows).minimised(),
        words=len(set(traces.inputs)),
        lower_bound=lower_bound,
        mistakes=(),
        baseline_mistakes=0,
        smaller=(),
        out_of_time=found.out_of_time,
    )


def _merged(traces: Traces) -> _Step:
    """The traces with their common beginnings shared."""
    root, alphabet = _Step(), traces.alphabet
    for word, outputs, line in zip(traces.inputs, traces.outputs, traces.lines, strict=True):
        step = root
        for at, (symbol, output) in enumerate(zip(alphabet.encode(word), outputs, strict=True)):
            step = step.following.setdefault(symbol, _Step(output, line))
            if step.output != output:
                raise InputError(
                    f"The inputs {alphabet.format(word[: at + 1])} end in the output "
                    f"{step.output!r} on line {step.line} and {output!r} on line {line}. Keep one."
                )
    return root


def _tree(root: _Step, outputs: list[Output], width: int) -> PrefixTree:
    labels = {output: label for label, output in enumerate(outputs, 1)}
    steps, nodes = [root], [(-1, 0, _NO_OUTPUT)]
    leaf = _Step()
    for parent, step in enumerate(steps):
        following = sorted(step.following.items())
        steps += [child for _, child in following] + [leaf] * len(following)
        nodes += [(parent, symbol, _NO_OUTPUT) for symbol, _ in following]
        nodes += [(parent, width + symbol, labels[child.output]) for symbol, child in following]
    parents, symbols, by_node = np.ascontiguousarray(np.array(nodes, np.int32).T)
    return PrefixTree(parents, symbols, by_node, 2 * width, len(outputs) + 1)
