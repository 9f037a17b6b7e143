"""What the stages of a finite extraction have found so far."""

from dataclasses import dataclass, field

import numpy as np

from rnn2fsa.extraction.finite.ladder.climb import Climbed
from rnn2fsa.extraction.finite.result import Fidelity
from rnn2fsa.extraction.result import Stop
from rnn2fsa.extraction.table import Table
from rnn2fsa.extraction.words.samples import Sample
from rnn2fsa.extraction.words.sets import UserWords, WordSets
from rnn2fsa.search.families import Family
from rnn2fsa.search.short_words import ShortAnswers


@dataclass(frozen=True, kw_only=True)
class Gathered:
    rule: Table
    short: ShortAnswers
    climbed: Climbed
    hypotheses: tuple[Table, ...] = ()  # until there are words to rank them by
    user_words: UserWords = field(default_factory=UserWords)
    fitted_to: Sample | None = None  # where the rule is for real data: the words that choose it
    sets: WordSets = field(default_factory=WordSets)
    faults: Sample = field(default_factory=lambda: Sample.join([]))  # of the rule, beyond the sets
    fidelity: Fidelity | None = None
    families: tuple[Family, ...] = ()
    finished: Stop | None = None
    notes: tuple[str, ...] = ()

    def constants(self) -> list[Table]:
        """One for each of the two commonest answers."""
        feeds = self.sets.feed.labels, self.user_words.feed.labels
        seen = np.concatenate([*feeds, *self.short.levels[:2], [0]])
        seen = self.fitted_to.labels if self.fitted_to else seen
        labels = np.argsort(-np.bincount(seen), kind="stable")[:2]
        return [Table.constant(label, len(self.rule.groups)) for label in labels]

    def better_constant(self) -> Table | None:
        words = self.fitted_to or self.sets.choosing.take(~self.sets.choosing.is_long)

        def rank(table: Table) -> tuple[float, ...]:
            """On the user's words, a tie goes to the constant that is right most often."""
            wrong = words.wrong(table)
            ties = (table.size, wrong.sum()) if self.fitted_to else ()
            return round(words.error(wrong), 9), *ties

        best = min([self.rule, *self.constants()], key=rank)
        return None if best is self.rule else best
