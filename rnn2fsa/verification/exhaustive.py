"""Every word, length by length. A stepper pays one step a word."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.networks.protocol import Stepper
from rnn2fsa.verification.checker.check import MAX_LENGTH_RUN
from rnn2fsa.verification.question import Question

_NUMBERS_KEPT = 1 << 23


class _Block(NamedTuple):
    words: Ints  # (words, length)
    states: Ints
    hidden: Floats  # no columns for a black box


class Exhaustive:
    """Breadth first while a level fits in memory, then ever deeper from the last that did."""

    def __init__(self, question: Question) -> None:
        self.question = question
        self.agrees_up_to = -1  # all words of this length or less were tried, and none was wrong
        self.finished = False  # and there are no others
        self.words = 0
        model = question.model
        self._stepper = model if isinstance(model, Stepper) and question.claim else None

    def run(self) -> Iterator[WordBatch]:
        """Yields wrong words, often none. It ends with the first length that has any."""
        start = self._stepper.initial_states(1) if self._stepper else np.zeros((1, 0), np.float32)
        kept = [_Block(np.zeros((1, 0), np.int32), np.zeros(1, np.int64), start)]
        keeping = True
        for length in range(MAX_LENGTH_RUN + 1):
            level: list[_Block] = []
            count = faults = 0
            for block in self._descend(kept, length):
                count += len(block.states)
                keeping &= count * (length + start.shape[1] + 2) <= _NUMBERS_KEPT
                level += [block] * keeping
                wrong = self._wrong(block)
                faults += len(wrong)
                yield wrong
            if faults:
                return
            self.agrees_up_to, self.words = length, self.words + count
            self.finished = not count or length == self.question.max_length
            if self.finished:
                return
            kept = level if keeping else kept

    def _descend(self, blocks: list[_Block], length: int) -> Iterator[_Block]:
        table, question = self.question.table, self.question
        waiting = blocks[::-1]
        while waiting:
            words, states, hidden = block = waiting.pop()
            if words.shape[1] == length:
                yield block
                continue
            cost = 1 if self._stepper else length
            room = max(question.symbols_at_once // (cost * question.symbols), 1)
            if len(states) > room:
                waiting.append(_Block(words[room:], states[room:], hidden[room:]))
            parents, symbols = np.nonzero(table.live[table.transitions[states[:room]]])
            if len(parents):
                words = np.column_stack([words[parents], symbols.astype(np.int32)])
                hidden = hidden[parents]
                hidden = self._stepper.step(hidden, symbols) if self._stepper else hidden
                waiting.append(_Block(words, table.transitions[states[parents], symbols], hidden))

    def _wrong(self, block: _Block) -> WordBatch:
        if self._stepper is None:
            return self.question.wrong(WordBatch.of_rows(block.words))
        scores, length = self._stepper.read(block.hidden), block.words.shape[1]
        return WordBatch.of_rows(block.words[self.question.misread(scores, block.states, length)])
