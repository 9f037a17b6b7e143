"""What every stage of a finite extraction works with."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from rnn2fsa.extraction.finite.learning import LearningLoop
from rnn2fsa.extraction.finite.result import Progress
from rnn2fsa.extraction.finite.rule.judge import Judge
from rnn2fsa.extraction.request import Request
from rnn2fsa.extraction.table import Table
from rnn2fsa.extraction.words.sources import AroundLanguage, AroundWords, Blend, Division, Source
from rnn2fsa.networks.protocol import ACCEPTOR

_MISSED = 0.02  # known words beyond the rule that deserve a place among those drawn
_FEWEST_SYMBOLS_TO_MISS = 3  # with fewer, edits reach all that is near


class Stream(IntEnum):
    """Each purpose has random numbers of its own."""

    FEED, CHOOSING, FIGURES, SEARCH, FIDELITY, FITTING = range(6)


@dataclass(frozen=True)
class Context:
    request: Request
    earlier: Progress
    division: Division | None  # of the user's words
    loop: LearningLoop
    judge: Judge
    rng: np.random.Generator

    @staticmethod
    def of(request: Request) -> "Context":
        earlier = Progress.of(request.earlier, request.earlier_runs)
        rng = np.random.default_rng([request.seed, Stream.SEARCH, earlier.runs])
        words = request.words and request.lengths.kept(request.words)
        judge = Judge(request.model, request.lengths, rng, earlier.rule)
        division = Division.of(words) if words else None
        return Context(request, earlier, division, LearningLoop(request), judge, rng)

    def stream(self, stream: Stream) -> np.random.Generator:
        """A run that goes on is fed new words, and measured on the same."""
        run = self.earlier.runs if stream is Stream.FEED else 0
        return np.random.default_rng([self.request.seed, stream, run])

    def sources(
        self, rule: Table, feed: Stream = Stream.FEED, with_uniform: bool = False
    ) -> list[Source]:
        """For the feed, the choosing words and the figures."""
        model, lengths, known = self.request.model, self.request.lengths, self.judge.known
        rngs = [self.stream(stream) for stream in (feed, Stream.CHOOSING, Stream.FIGURES)]
        width = len(model.alphabet)
        if self.division:
            return [*AroundWords.three(self.division, width, lengths, rngs)]
        can_miss = width >= _FEWEST_SYMBOLS_TO_MISS
        tables = [rule]
        if can_miss and (closer := self.judge.closest(2 * rule.size)) and not closer.is_like(rule):
            tables.insert(0, closer)
        sources: list[list[Source]] = [
            [AroundLanguage(table, model.classes == ACCEPTOR, lengths, rng) for rng in rngs]
            for table in tables
        ]
        if with_uniform:
            anything = Table.constant(1, width)
            sources.append([AroundLanguage(anything, True, lengths, rng) for rng in rngs])
        if known.error(rule) >= _MISSED and can_miss:
            words, labels, _ = known.answers
            missed = Division.of(words.take(rule.classify(words) != labels))
            sources.append([*AroundWords.three(missed, width, lengths, rngs)])
        return [Blend(*parts) if parts[1:] else parts[0] for parts in zip(*sources, strict=True)]
