"""The plain values in which a kind presents its result. `report` prints and lays them out."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal

import numpy as np

from rnn2fsa.arrays import Bools, Ints
from rnn2fsa.automata.alphabet import Alphabet, Word
from rnn2fsa.automata.machines import Output
from rnn2fsa.automata.spelling import output_text
from rnn2fsa.extraction.result import Result
from rnn2fsa.search.families import Family

Section = list[str]  # a title and its lines
Verdict = Literal["proved", "differs", "undecided"]

RUNGS_SHOWN = 8

_LONGEST_LISTED = 160  # characters
_RANGES, _FEWEST_IN_RANGE = 10, 40


@dataclass(frozen=True)
class Replayed:
    """A word that was run on the network, as it is typed, and what the network did."""

    text: str
    length: int
    network: str
    automaton: str
    remark: str = ""
    next_symbol: int | None = None  # where the two are its probabilities; the end comes last

    @staticmethod
    def of(
        alphabet: Alphabet, word: Word, network: Output, automaton: Output, remark: str = ""
    ) -> "Replayed":
        answers = output_text(network), output_text(automaton)
        return Replayed(alphabet.format(word), len(word), *answers, remark)

    @property
    def brief(self) -> str:
        half = _LONGEST_LISTED // 2
        is_long = len(self.text) > _LONGEST_LISTED
        return f"{self.text[:half]} … {self.text[-half:]}" if is_long else self.text


@dataclass(frozen=True)
class RungRow:
    name: str
    cells: Sequence[str]
    counterexample: Replayed | None = None


@dataclass(frozen=True)
class Detail:
    """A table of numbers that says more about the rule."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]
    note: str


@dataclass(frozen=True, kw_only=True)
class LengthChart:
    """A figure for each range of lengths."""

    unit: Literal["word", "prefix"]  # an error is of words, and a divergence of prefixes
    ranges: Sequence[str]
    counts: Sequence[int]
    curves: Sequence[Sequence[float]]  # for each rung; empty where it was not measured
    baseline: Sequence[float]
    baseline_name: str
    note: str


@dataclass(frozen=True, kw_only=True)
class Findings:
    verdict: Verdict
    headline: str
    summary: Sequence[str]
    faults_title: str
    faults: Sequence[Replayed]
    columns: Sequence[str]
    rows: Sequence[RungRow]
    method: str
    tested: Sequence[str] = ()
    details: Sequence[Detail] = ()
    chart: LengthChart | None = None
    families: Sequence[Family] = ()
    figures: Sequence[str] = ()  # a sentence for each, on how well the rule describes the network


def rung_name(result: Result[Any], rung: Any) -> str:
    named = {"rule": result.rule, "best": result.best}
    return ", ".join(name for name, other in named.items() if rung is other)


def spent(result: Result[Any]) -> str:
    queries = "query" if result.queries == 1 else "queries"
    return f"after {result.seconds:.1f} s and {result.queries:,} {queries}"


def stop_line(result: Result[Any]) -> str:
    if result.stopped == "converged":
        return f"Stopped {spent(result)}, since the search found nothing better"
    reasons = {"interrupted": "Interrupted", "solved": "Stopped when z3 had finished"}
    return f"{reasons.get(result.stopped, f'Stopped at the {result.stopped}')}, {spent(result)}"


def length_ranges(lengths: Ints) -> dict[str, Bools]:
    """Ranges of lengths that grow geometrically, each with enough words for a figure."""
    if len(lengths) < _FEWEST_IN_RANGE:
        return {}
    bounds = [int(lengths.min())]
    steps = np.geomspace(bounds[0] + 2, lengths.max() + 2, _RANGES + 1).round() - 1
    for bound in map(int, steps[1:-1]):
        inside = (lengths >= bounds[-1]) & (lengths < bound)
        if min(inside.sum(), (lengths >= bound).sum()) >= _FEWEST_IN_RANGE:
            bounds.append(bound)
    ranges = {}
    for low, high in pairwise([*bounds, int(lengths.max()) + 1]):
        name = f"{low:,}" + f"–{high - 1:,}" * (high - 1 > low)
        ranges[name] = (lengths >= low) & (lengths < high)
    return ranges
