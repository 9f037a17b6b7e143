"""Learning over a large alphabet, with one symbol standing for each group that behaves alike.

All symbols begin in one group. A group is split only on evidence: a word whose answer changes when
one symbol gives way to its group's leader (after Howar, Steffen and Merten 2011). Our own learners
then go on with the new leaders added. Any other starts again, with the counterexamples that it had.
"""

from collections.abc import Sequence

import numpy as np

from rnn2fsa.arrays import Ints
from rnn2fsa.automata.alphabet import Word
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Automaton, Mealy
from rnn2fsa.automata.tables import number_rows
from rnn2fsa.learning.active import ActiveLearner, no_counterexample
from rnn2fsa.learning.protocols import Learner, Teacher
from rnn2fsa.learning.queries import Queries


class SymbolGroups:
    """`groups[symbol]` is its group, and `leaders[group]` is that group's first symbol."""

    def __init__(self, keys: Ints) -> None:
        """Symbols with equal keys, or equal rows of keys, go together."""
        numbers = number_rows(keys)
        first = np.unique(numbers, return_index=True)[1]
        self.leaders: Ints = np.sort(first)
        self.groups: Ints = np.searchsorted(self.leaders, first)[numbers]

    def __len__(self) -> int:
        return len(self.leaders)

    def led(self, words: WordBatch) -> WordBatch:
        """The words with leaders in place of their symbols."""
        return words.mapped(self.leaders[self.groups])

    def split(self, queries: Queries, word: Ints, answer: int) -> "SymbolGroups":
        """Split by a word that has this answer, and another when it is `led`."""
        led = self.leaders[self.groups[word]]
        if (led == word).all():
            raise queries.contradiction(0, word)
        low, high = 0, len(word)
        while high - low > 1:
            middle = (low + high) // 2
            if queries.ask(WordBatch.of([[*led[:middle], *word[middle:]]]))[0] == answer:
                low = middle
            else:
                high = middle
        members = np.flatnonzero(self.groups == self.groups[word[low]])
        trials = np.tile(np.concatenate([led[:low], word[low:]]), (len(members), 1))
        trials[:, low] = members
        answers = np.zeros_like(self.groups)
        answers[members] = queries.ask(WordBatch.of_rows(trials))
        finer = SymbolGroups(np.column_stack([self.groups, answers]))
        if len(finer) == len(self):
            raise queries.contradiction(0, word)
        return finer


class Grouped:
    """Wraps a learner, so that its cost follows the number of groups rather than of symbols."""

    groups: SymbolGroups
    _small: Queries  # over the leaders

    def __init__(self, learner: Learner) -> None:
        self._learner = learner

    def start(self, teacher: Teacher, kind: str = "dfa") -> None:
        self._queries, self._kind = Queries.of(teacher), kind
        self._seen = WordBatch.of([]), np.zeros(0, np.int32)
        self._restart(SymbolGroups(np.zeros(len(teacher.alphabet), int)))

    def hypothesis(self) -> Automaton:
        small, columns = self._learner.hypothesis(), self._columns
        outputs = small.outputs
        if isinstance(small, Mealy):
            outputs = np.array(outputs, object)[:, columns].tolist()
        table = small.transitions[:, columns]
        return type(small)(self._queries.alphabet, table, outputs, small.initial)

    def refine(self, counterexamples: Sequence[Word]) -> None:
        words = WordBatch.encode(self._queries.alphabet, counterexamples)
        truth = self._queries.ask(words)
        wrong = np.flatnonzero(self._predictions(words) != truth)
        if not len(words) or len(wrong) < len(words):
            raise no_counterexample(self._queries, counterexamples, wrong)
        groups = self.groups
        while len(changed := np.flatnonzero(self._queries.ask(groups.led(words)) != truth)):
            shortest = changed[np.argmin(words.lengths[changed])]
            groups = groups.split(self._queries, words[shortest], truth[shortest])
        seen, answers = self._seen
        self._seen = WordBatch.join([seen, groups.led(words)]), np.concatenate([answers, truth])
        if groups is not self.groups:
            self._regroup(groups)
        self._teach(groups.led(words), truth)

    @property
    def _columns(self) -> Ints:
        """For each symbol, its leader's place in the learner's alphabet."""
        return np.argsort(self._small.symbols)[self.groups.groups]

    def _regroup(self, groups: SymbolGroups) -> None:
        if isinstance(self._learner, ActiveLearner) and self._kind != "mealy":
            self._small.add_symbols(np.setdiff1d(groups.leaders, self.groups.leaders))
            self.groups = groups
            self._learner.take_new_symbols()
        else:
            self._restart(groups)

    def _restart(self, groups: SymbolGroups) -> None:
        self.groups = groups
        self._small = Queries(self._queries, symbols=groups.leaders)
        self._learner.start(self._small, self._kind)
        self._teach(*self._seen)

    def _teach(self, words: WordBatch, truth: Ints) -> None:
        while (wrong := self._predictions(words) != truth).any():
            self._learner.refine(words.take(wrong).decode(self._queries.alphabet))

    def _predictions(self, words: WordBatch) -> Ints:
        small = self._learner.hypothesis()
        found, values = small.classify_from(words.mapped(self._columns), small.initial)
        return self._queries.codes(values)[found]
