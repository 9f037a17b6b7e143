"""The smallest automaton that fits labelled words, and what is known of how small one can be.

State merging gives an upper bound, and prefixes that are all apart a lower one. z3 then tries
each size between them, from below.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

import numpy as np

from rnn2fsa.arrays import Ints
from rnn2fsa.automata.alphabet import Alphabet, Word
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import DFA, Automaton, Moore, Output
from rnn2fsa.budget import Meter
from rnn2fsa.display import Displayed
from rnn2fsa.errors import InputError
from rnn2fsa.learning.samples.annealing import fewest_mistakes
from rnn2fsa.learning.samples.apartness import apart_prefixes
from rnn2fsa.learning.samples.classes import class_codes, sorted_classes
from rnn2fsa.learning.samples.merging import EDSM, RPNI, Strategy, merge_exactly
from rnn2fsa.learning.samples.prefix_tree import PrefixTree, prefix_nodes
from rnn2fsa.learning.samples.satisfiability import NoTable, TableSolver

Method = Literal["z3", "edsm", "rpni"]

MAX_SYMBOLS = 30_000_000
MAX_STATES = 20_000

_MERGING, _MERGING_UNDER_LIMIT, _EXACT_SEARCH = 0.8, 0.4, 0.5  # shares of the time that is left
_MAX_TRANSITIONS = 10_000_000
_STATES_IF_NONE_FITS = 32
_RETRIES = 200
_NODES_RETRIED = 1_000_000


class ExactFit(NamedTuple):
    table: Ints | None
    lower_bound: int
    out_of_time: bool


@dataclass(frozen=True)
class Mistake:
    word: Word
    label: Output
    answer: Output  # the automaton's


@dataclass(frozen=True, kw_only=True)
class Smallest(Displayed):
    automaton: Automaton
    words: int  # distinct ones
    lower_bound: int  # proved: nothing with fewer states fits every word
    mistakes: tuple[Mistake, ...]  # shortest first
    baseline_mistakes: int  # those of always giving the commonest label
    smaller: tuple[tuple[int, int], ...]  # the states and mistakes of smaller automata that we met
    out_of_time: bool

    @property
    def proved_minimal(self) -> bool:
        return not self.mistakes and self.automaton.size == self.lower_bound


def smallest_automaton(
    alphabet: Iterable[str],
    words: Sequence[Word],
    labels: Sequence[Output],
    *,
    meter: Meter,
    max_states: int | None = None,
    method: Method = "z3",
    seed: int = 0,
) -> Smallest:
    """A DFA for boolean labels, else a Moore machine.

    If nothing is found that fits every word, within `max_states` and the time, the result is the
    automaton with the fewest mistakes that was found.
    """
    check_options(method, max_states)
    alphabet = Alphabet(alphabet)
    classes = sorted_classes(labels)
    tree, nodes = _labelled_tree(alphabet, words, labels, classes)
    table, lower_bound, out_of_time = exact_table(tree, max_states, method, meter, seed)
    tables = [table] if table is not None else []
    if not tables:
        size = _most_states(tree, max_states or _STATES_IF_NONE_FITS)
        tables = fewest_mistakes(tree, size, meter, seed)
    kind = DFA if all(isinstance(label, bool) for label in classes) else Moore
    outputs = tree.outputs(tables[-1])
    automaton = kind(alphabet, tables[-1], [classes[code] for code in outputs]).minimised()
    rows = np.zeros(len(tree), np.int64)
    rows[nodes] = np.arange(len(nodes))
    wrong = tree.mistakes(tables[-1], outputs)
    answers = outputs[tree.states(tables[-1])[wrong]]
    return Smallest(
        automaton=automaton,
        words=len(tree.word_nodes),
        lower_bound=lower_bound,
        mistakes=tuple(
            Mistake(tuple(words[row]), labels[row], classes[answer])
            for row, answer in zip(rows[wrong].tolist(), answers.tolist(), strict=True)
        ),
        baseline_mistakes=len(tree.mistakes(np.zeros((1, tree.width), np.int32))),
        smaller=tuple((len(table), len(tree.mistakes(table))) for table in tables[:-1]),
        out_of_time=out_of_time or (table is None and meter.exhausted),
    )


def check_options(method: Method, max_states: int | None) -> None:
    if method not in get_args(Method):
        raise InputError(f"There is no method {method!r}. Use {', '.join(get_args(Method))}.")
    if max_states is not None and max_states < 1:
        raise InputError(f"The most states allowed is {max_states}. Give 1 or more.")


def exact_table(
    tree: PrefixTree, max_states: int | None, method: Method, meter: Meter, seed: int
) -> ExactFit:
    """The smallest table found that fits every word."""
    limit = _most_states(tree, max_states or MAX_STATES)
    strategies = RPNI if method == "rpni" else EDSM
    table = merge_exactly(
        tree, strategies, limit, meter.part(_MERGING_UNDER_LIMIT if max_states else _MERGING)
    )
    # Until something fits, time is kept back for the search that allows mistakes.
    clock = meter.part(_EXACT_SEARCH if table is None else 1)
    apart = apart_prefixes(tree, table, clock)
    lower_bound = len(apart)
    if method == "z3":
        table = _merge_again(tree, table, lower_bound, limit, clock, seed)
        table, lower_bound = _solve(tree, table, apart, limit, clock)
    out_of_time = clock.exhausted and (table is None or len(table) > lower_bound)
    return ExactFit(table, lower_bound, out_of_time)


def _most_states(tree: PrefixTree, wanted: int) -> int:
    return min(wanted, MAX_STATES, len(tree), _MAX_TRANSITIONS // tree.width)


def _labelled_tree(
    alphabet: Alphabet, words: Sequence[Word], labels: Sequence[Output], classes: list[Output]
) -> tuple[PrefixTree, Ints]:
    if not words or len(words) != len(labels):
        raise InputError(
            f"There are {len(words):,} words and {len(labels):,} labels. "
            "Give at least one word, and a label for each."
        )
    if sum(map(len, words)) > MAX_SYMBOLS:
        raise InputError(f"The words hold over {MAX_SYMBOLS:,} symbols in all. Give a part.")
    parents, symbols, nodes = prefix_nodes(WordBatch.encode(alphabet, words))
    codes = class_codes(labels, classes)
    by_node = np.full(len(parents), -1, np.int32)
    by_node[nodes] = codes
    for row in np.flatnonzero(by_node[nodes] != codes)[:1]:
        raise InputError(
            f"The word {alphabet.format(words[row])} has the labels {labels[row]!r} and "
            f"{classes[by_node[nodes[row]]]!r}. Keep one of them."
        )
    return PrefixTree(parents, symbols, by_node, len(alphabet), len(classes)), nodes


def _merge_again(
    tree: PrefixTree, table: Ints | None, lower_bound: int, limit: int, meter: Meter, seed: int
) -> Ints | None:
    """Lower the upper bound, by RPNI and by EDSM with blurred evidence."""
    retries = min(_RETRIES, _NODES_RETRIED // len(tree))
    seeds = np.random.default_rng(seed).integers(1 << 31, size=retries).tolist()
    for strategy in (*RPNI, *(Strategy(window=8, seed=blur) for blur in seeds)):
        most = limit if table is None else len(table) - 1
        if most < lower_bound or meter.exhausted:
            break
        if (smaller := merge_exactly(tree, [strategy], most, meter)) is not None:
            table = smaller
    return table


def _solve(
    tree: PrefixTree, table: Ints | None, apart: Ints, limit: int, meter: Meter
) -> tuple[Ints | None, int]:
    """The best table, and the lower bound."""
    search, size = TableSolver(tree, apart, meter), len(apart)
    while size <= (limit if table is None else len(table) - 1):
        found = search.table(size)
        if not isinstance(found, NoTable):
            return found, size
        if found is not NoTable.IMPOSSIBLE:
            break
        size += 1
    return table, size
