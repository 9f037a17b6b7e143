"""Errors on the words that are kept for figures, for every kind whose rungs classify words."""

from dataclasses import replace

import numpy as np

from rnn2fsa.arrays import Bools
from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.machines import Output
from rnn2fsa.extraction.finite.result import Evidence, Fault, LengthRange, Rung
from rnn2fsa.extraction.presenting import length_ranges
from rnn2fsa.extraction.request import Request
from rnn2fsa.extraction.table import Table
from rnn2fsa.extraction.words.samples import Sample


class Figures:
    def __init__(self, request: Request, words: Sample, kind: str) -> None:
        self._request, self._words = request, words
        self._spelling: tuple[Alphabet, tuple[Output, ...], str] = (
            request.model.alphabet,
            request.model.classes,
            kind,
        )
        together = replace(words, is_long=np.zeros(len(words), bool))
        ranges = length_ranges(words.words.lengths)
        self._parts = [(name, inside, together.take(inside)) for name, inside in ranges.items()]

    def rung(self, table: Table, wrong: Bools, faults: list[Fault], choosing_error: float) -> Rung:
        return Rung(
            short_error=self._words.part_error(wrong, long=False),
            long_error=self._words.part_error(wrong, long=True),
            counterexample=faults[0].word if faults else None,
            network_answer=faults[0].network if faults else None,
            length_errors=tuple(part.error(wrong[inside]) for _, inside, part in self._parts),
            table=table,
            spelling=self._spelling,
            choosing_error=choosing_error,
        )

    def evidence(
        self, exhaustive_length: int, longest_short: int, tested: int, beyond: str = ""
    ) -> Evidence:
        request, figures, parts = self._request, self._words, self._parts
        constant = figures.wrong_if_constant()
        return Evidence(
            exhaustive_length=exhaustive_length,
            short_words=int((~figures.is_long).sum()),
            long_words=int(figures.is_long.sum()),
            longest_short=longest_short,
            longest_long=int(figures.words.lengths.max(initial=0)),
            baseline_short_error=figures.part_error(constant, long=False),
            baseline_long_error=figures.part_error(constant, long=True),
            words_tested=tested,
            ignores_empty=request.ignore_empty,
            error="balanced" if figures.is_balanced else "plain",
            source="in and near yours"
            if request.words
            else f"in and near the rule's language{beyond}",
            effective_words=(figures.effective_size(long=False), figures.effective_size(long=True)),
            lengths=tuple(
                LengthRange(name, len(part), part.error(part.wrong_if_constant()))
                for name, _, part in parts
            ),
        )
