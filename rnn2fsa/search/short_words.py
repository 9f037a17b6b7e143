"""Every word, length by length. A teacher that can be stepped pays one step a word."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple, Protocol

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Automaton
from rnn2fsa.automata.specification import ANY, Specification
from rnn2fsa.budget import BudgetSpent, Meter
from rnn2fsa.learning.protocols import Teacher
from rnn2fsa.learning.queries import Queries
from rnn2fsa.learning.scores import NO_ANSWER, answers_of
from rnn2fsa.networks.protocol import Stepper
from rnn2fsa.search.comparison import Comparison, WrongWords
from rnn2fsa.search.equivalence import BATCH, SearchTest

MAX_WORDS = 1 << 17  # of one length, in a store
MAX_LENGTH = 1000

_NUMBERS_KEPT = 1 << 23


class _Block(NamedTuple):
    words: Ints  # (words, length)
    states: Ints
    hidden: Floats  # no columns for a black box

    def part(self, which: slice) -> "_Block":
        return _Block(self.words[which], self.states[which], self.hidden[which])


class _Levels:
    """Breadth first while a level fits in memory, then ever deeper from the last that did."""

    def __init__(self, stepper: Stepper | None, table: Specification, symbols: Ints) -> None:
        self._stepper, self._table, self._symbols = stepper, table, symbols.astype(np.int32)
        start = stepper.initial_states(1) if stepper else np.zeros((1, 0), np.float32)
        self._kept = [_Block(np.zeros((1, 0), np.int32), np.zeros(1, np.int64), start)]

    def blocks(self, length: int, symbols_at_once: int) -> Iterator[_Block]:
        """In lexicographic order, without words that only lead to where nothing is wanted."""
        cost = 1 if self._stepper else max(length, 1)
        room = max(symbols_at_once // (cost * len(self._symbols)), 1)
        waiting, level, numbers = self._kept[::-1], list[_Block](), 0
        while waiting:
            block = waiting.pop()
            if block.words.shape[1] == length:
                numbers += block.words.size + block.hidden.size + 2 * len(block.states)
                level.append(block)
                if numbers > _NUMBERS_KEPT:
                    level.clear()
                yield block
                continue
            if len(block.states) > room:
                waiting.append(block.part(slice(room, None)))
            waiting += self._extended(block.part(slice(room)))
        self._kept = level or self._kept

    def _extended(self, block: _Block) -> list[_Block]:
        targets = self._table.transitions[block.states][:, self._symbols]
        parents, columns = np.nonzero(self._table.live[targets])
        if not len(parents):
            return []
        symbols, hidden = self._symbols[columns], block.hidden[parents]
        hidden = self._stepper.step(hidden, symbols) if self._stepper else hidden
        words = np.column_stack([block.words[parents], symbols])
        return [_Block(words, targets[parents, columns], hidden)]


class Exhaustive:
    """A search through all words, which keeps none of the answers."""

    def __init__(self, comparison: Comparison) -> None:
        self.agrees_up_to = -1  # all words of this length or less were tried, and none was wrong
        self.finished = False  # and there are no others, and each had an answer
        self._comparison = comparison

    def run(self) -> WrongWords:
        """It ends with the first length that has wrong words."""
        comparison = self._comparison
        levels = _Levels(comparison.stepper, comparison.table, np.arange(len(comparison.alphabet)))
        for length in range(MAX_LENGTH + 1):
            count = faults = 0
            for block in levels.blocks(length, comparison.symbols_at_once):
                wrong = self._wrong(block)
                count, faults = count + len(block.states), faults + len(wrong)
                yield wrong
            if faults:
                return
            self.agrees_up_to = length
            if not count or length == comparison.longest:
                self.finished = comparison.meter.shortest_unanswered > length
                return

    def _wrong(self, block: _Block) -> WordBatch:
        comparison = self._comparison
        if comparison.stepper is None:
            return comparison.wrong(WordBatch.of_rows(block.words))
        comparison.meter.spend(len(block.states))
        scores, length = comparison.stepper.read(block.hidden), block.words.shape[1]
        return WordBatch.of_rows(block.words[comparison.misread(scores, block.states, length)])


class GroupedTable(Protocol):
    """A Moore machine that starts in state 0, where `groups` gives each symbol's column."""

    @property
    def transitions(self) -> Ints: ...

    @property
    def labels(self) -> Ints: ...

    @property
    def groups(self) -> Ints: ...


class ShortAnswers(SearchTest):
    """A store of the teacher's answers, and a test that looks a hypothesis up in it at no cost.

    `levels[n]` answers the words of length n over `symbols`, in lexicographic order. The test
    leaves out those shorter than `shortest`.
    """

    name = "short"

    def __init__(self, teacher: Teacher, symbols: Ints | None = None, shortest: int = 0) -> None:
        self.symbols = np.arange(len(teacher.alphabet)) if symbols is None else symbols
        self.levels: list[Ints] = []
        self._queries, self._shortest = Queries(teacher), shortest

    def fill(
        self, meter: Meter, max_words: int = MAX_WORDS, max_length: int | None = None
    ) -> "ShortAnswers":
        """Answer whole lengths for as long as the meter allows."""
        width, teacher = len(self.symbols), self._queries.teacher
        stepper = teacher if isinstance(teacher, Stepper) else None
        anything = Specification(np.zeros((1, len(teacher.alphabet)), np.int32), np.zeros(1, int))
        levels, self._queries.meter = _Levels(stepper, anything, self.symbols), meter
        longest = exhaustive_length(width, max_words)
        longest = longest if max_length is None else min(longest, max_length)
        with suppress(BudgetSpent):
            for length in range(len(self.levels), longest + 1):
                if width**length > meter.affordable:
                    break
                blocks = levels.blocks(length, BATCH // 2 if stepper else BATCH * length)
                self.levels.append(np.concatenate([self._answers(each) for each in blocks]))
        return self

    @property
    def length(self) -> int:
        """Every word up to this length was answered."""
        return len(self.levels) - 1

    def __len__(self) -> int:
        return sum(map(len, self.levels))

    def faults(self, table: GroupedTable, shortest: int = 0, most: int = 1) -> WordBatch:
        """Up to `most` words on which the table is wrong, shortest first."""
        columns = table.transitions[:, table.groups[self.symbols]]
        return self._faults(columns, table.labels, shortest, most)

    def _search(self, comparison: Comparison, hypothesis: Automaton) -> WrongWords:
        table = comparison.table
        numbers = np.append(self._queries.codes(comparison.queries.outputs), ANY)
        columns, labels = table.transitions[:, self.symbols], numbers[table.wanted]
        shortest = max(self._shortest, labels[0] == ANY)
        comparison.tested += len(self)
        yield self._faults(columns, labels, shortest, hypothesis.size)

    def _faults(self, columns: Ints, labels: Ints, shortest: int, most: int) -> WordBatch:
        states, found = np.zeros(1, np.int32), []
        for length, truth in enumerate(self.levels):
            states = columns[states].ravel() if length else states
            if length >= shortest:
                wrong = np.flatnonzero(labels[states] != truth)[:most]
                found.append(numbered_words(wrong, len(self.symbols), length).mapped(self.symbols))
                most -= len(wrong)
                if not most:
                    break
        return WordBatch.join(found)

    def _answers(self, block: _Block) -> Ints:
        if not isinstance(teacher := self._queries.teacher, Stepper):
            return self._queries.ask(WordBatch.of_rows(block.words))
        self._queries.meter.spend(len(block.states))
        answers = answers_of(teacher.read(block.hidden))
        if len(gaps := np.flatnonzero(answers == NO_ANSWER)):
            answers[gaps] = self._queries.ask(WordBatch.of_rows(block.words[gaps]))
        return answers


class ShortWords(SearchTest):
    """Tries every word of each length that has at most `max_words` words."""

    name = "short"

    def __init__(self, *, max_words: int = 1 << 12) -> None:
        self._max_words = max_words

    def _search(self, comparison: Comparison, hypothesis: Automaton) -> WrongWords:
        comparison.longest = self._length(hypothesis)
        return Exhaustive(comparison).run()

    def _guarantee(self, hypothesis: Automaton) -> str:
        return f"they agree on every word of up to {self._length(hypothesis)} symbols"

    def _length(self, hypothesis: Automaton) -> int:
        length = exhaustive_length(len(hypothesis.alphabet), self._max_words)
        return length if self._longest is None else min(length, self._longest)


def exhaustive_length(width: int, max_words: int) -> int:
    """With one symbol, the square root of `max_words` bounds the work instead."""
    if width == 1:
        return min(int(max_words**0.5), MAX_LENGTH)
    length = 0
    while width ** (length + 1) <= max_words:
        length += 1
    return length


def all_words(width: int, length: int) -> Iterator[WordBatch]:
    """In lexicographic order."""
    for first in range(0, width**length, BATCH):
        yield numbered_words(np.arange(first, min(first + BATCH, width**length)), width, length)


def numbered_words(numbers: Ints, width: int, length: int) -> WordBatch:
    return WordBatch.of_rows(numbers[:, None] // width ** np.arange(length)[::-1] % width)
