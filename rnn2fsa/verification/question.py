"""A model, what it should answer, and on which words: all that a search needs to know."""

import time

import numpy as np

from rnn2fsa.arrays import Bools, Floats, Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import DFA
from rnn2fsa.automata.tables import breadth_first
from rnn2fsa.errors import InputError
from rnn2fsa.jit import compiled
from rnn2fsa.languages.protocol import Grammar
from rnn2fsa.networks.protocol import Model, Stepper
from rnn2fsa.verification.checker.claim import ANY, Claim, Table, check_max_length, class_of

_SECONDS_AT_ONCE = 0.03
_FLOATS_AT_ONCE = 1 << 22


class Question:
    """The grammars read the model's alphabet. `claim` is `None` if one of them is context-free.

    `table` knows nothing of `max_length`. With no claim, it has one state, which is live.
    """

    def __init__(
        self,
        model: Model,
        against: Grammar,
        *,
        within: Grammar | None = None,
        ignore_empty: bool = False,
        max_length: int | None = None,
    ) -> None:
        check_max_length(max_length)
        self.model, self.against, self.within = model, against, within
        self.ignore_empty, self.max_length = ignore_empty, max_length
        self.symbols = len(model.alphabet)
        self.tested = 0  # words, with repeats
        self.longest_tested = 0
        self.symbols_at_once = 2000  # follows the measured speed
        valid = within.automaton if within else None
        if within and not isinstance(valid, DFA | None):
            raise InputError(f"{within.name} has outputs but no members. Give --within a language.")
        self.claim: Claim | None = None
        self.table = Table(np.zeros((1, self.symbols), np.int32), np.zeros(1, np.int64))
        if against.automaton and (within is None or isinstance(valid, DFA)):
            self.claim = Claim(
                automaton=against.automaton,
                within=valid if isinstance(valid, DFA) else None,
                ignore_empty=ignore_empty,
                max_length=max_length,
            )
            self.table = self.claim.table(model, count_length=False)
            _refuse_emptiness(self.table, max_length)
        self._transitions = np.array(self.table.transitions, np.int32)

    def path(self, words: WordBatch) -> Ints:
        """The table's state after every symbol, in the order of `words.symbols`."""
        return _path(self._transitions, words.symbols, words.offsets)

    def ends(self, words: WordBatch) -> Ints:
        return np.where(words.lengths > 0, np.append(0, self.path(words))[words.offsets[1:]], 0)

    def wanted(self, words: WordBatch) -> Ints:
        """Each word's class, or `ANY` for one that is left out."""
        counted = self._fits(words.lengths)
        if self.claim:
            return np.where(counted, self.table.wanted[self.ends(words)], ANY)
        wanted, which = np.full(len(words), ANY), np.flatnonzero(counted)
        if self.within:
            which = which[
                np.array(self.within.answer(words.take(which).decode(self.model.alphabet)), bool)
            ]
        outputs = self.against.answer(words.take(which).decode(self.model.alphabet))
        classes = {output: class_of(self.model, output) for output in set(outputs)}
        wanted[which] = [classes[output] for output in outputs]
        return wanted

    def wrong(self, words: WordBatch) -> WordBatch:
        """The words on which the model gives another answer than it should."""
        began, symbols = time.perf_counter(), len(words.symbols) + len(words)
        wanted = self.wanted(words)
        words, wanted = words.take(wanted != ANY), wanted[wanted != ANY]
        if len(words):
            self.count(len(words), int(words.lengths.max()))
            words = words.take(self.model.classify(words) != wanted)
        self._pace(symbols, began)
        return words

    def wrong_prefixes(self, words: WordBatch) -> WordBatch:
        """The first wrong prefix of each word that has one, where prefixes cost nothing more."""
        model = self.model
        if not (self.claim and isinstance(model, Stepper)):
            return self.wrong(words)
        if len(words.symbols) * len(model.initial_state) > 4 * _FLOATS_AT_ONCE:
            return self.wrong(words)
        began = time.perf_counter()
        owners = np.repeat(np.arange(len(words)), words.lengths)
        lengths = np.arange(len(owners)) - words.offsets[owners] + 1
        hidden = model.trace(model.initial_states(len(words)), words)
        places = np.flatnonzero(self.misread(model.read(hidden), self.path(words), lengths))
        which, firsts = np.unique(owners[places], return_index=True)
        self._pace(len(owners), began)
        return words.spans(words.offsets[which], lengths[places[firsts]])

    def misread(self, scores: Floats, states: Ints, lengths: Ints | int) -> Bools:
        """Which of these scores are wrong, for words of these lengths and in these states."""
        wanted, sizes = self.table.wanted[states], np.broadcast_to(lengths, states.shape)
        counted = (wanted != ANY) & self._fits(sizes)
        self.count(int(counted.sum()), int(sizes[counted].max(initial=0)))
        return np.asarray(counted & (scores.argmax(axis=1) != wanted))

    def count(self, words: int, longest: int) -> None:
        self.tested += words
        self.longest_tested = max(self.longest_tested, longest)

    def _fits(self, lengths: Ints) -> Bools:
        longest = np.inf if self.max_length is None else self.max_length
        return np.asarray((lengths >= self.ignore_empty) & (lengths <= longest))

    def _pace(self, symbols: int, began: float) -> None:
        seconds = time.perf_counter() - began
        if symbols > self.symbols_at_once // 4 or seconds > _SECONDS_AT_ONCE:
            width = len(self.model.initial_state) if isinstance(self.model, Stepper) else 1
            most = min(2 * self.symbols_at_once, _FLOATS_AT_ONCE // width)
            self.symbols_at_once = int(
                np.clip(symbols * _SECONDS_AT_ONCE / seconds, 50, max(most, 50))
            )


def _refuse_emptiness(table: Table, max_length: int | None) -> None:
    """A proof about no words would mislead."""
    tree = breadth_first(table.transitions, 0)
    counted = tree.order[table.wanted[tree.order] != ANY]
    if not len(counted):
        raise InputError("No word is left to compare. Give --within a language with words.")
    if max_length is not None and (shortest := len(tree.path(counted[0]))) > max_length:
        raise InputError(f"No word is left to compare. Give a --max-length of {shortest} or more.")


@compiled("i4[::1](i4[:, ::1], i4[::1], i8[::1])")
def _path(transitions: Ints, symbols: Ints, offsets: Ints) -> Ints:
    states = np.empty(len(symbols), np.int32)
    for word in range(len(offsets) - 1):
        state = 0
        for at in range(offsets[word], offsets[word + 1]):
            state = states[at] = transitions[state, symbols[at]]
    return states
