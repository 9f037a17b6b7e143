"""Words, with the network's distribution after each of their prefixes."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata import tables
from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.predicting import MAX_SAMPLED_LENGTH, UNUSED, Predictor
from rnn2fsa.budget import BudgetSpent, Meter
from rnn2fsa.extraction.probabilistic import loops
from rnn2fsa.extraction.request import Request

LONGEST_GENERATED, ENDLESS_LENGTH = 200, 50
FEWEST_OWN_WORDS = 50

_FIRST_WORDS = 8


@dataclass(frozen=True, eq=False)
class PrefixCorpus:
    """Word `i` after `n` symbols is prefix number `offsets[i] + i + n`."""

    words: WordBatch
    rows: Floats  # (prefixes, symbols + 2), float32

    @staticmethod
    def join(parts: "Sequence[PrefixCorpus]") -> "PrefixCorpus":
        words = WordBatch.join([part.words for part in parts])
        return PrefixCorpus(words, np.concatenate([part.rows for part in parts]))

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def starts(self) -> Ints:
        """The number of each word's empty prefix, and then of all the prefixes."""
        return self.words.offsets + np.arange(len(self.words) + 1)

    @cached_property
    def last_symbols(self) -> Ints:
        """Of each prefix, and -1 for an empty one."""
        return np.insert(self.words.symbols, self.words.offsets[:-1], -1)

    @cached_property
    def likeliest(self) -> Ints:
        return np.asarray(self.rows[:, :UNUSED].argmax(axis=1))

    @cached_property
    def entropy(self) -> float:
        """In nats, over all the prefixes."""
        logs = np.log(np.maximum(self.rows, 1e-30))
        return -float((self.rows * logs).sum(dtype=np.float64))

    def window(self, first: int, prefixes: int) -> "PrefixCorpus":
        """Whole words, from about that prefix on. Nothing is copied."""
        low = min(int(np.searchsorted(self.starts, first)), max(len(self.words) - 1, 0))
        high = min(int(np.searchsorted(self.starts, self.starts[low] + prefixes)), len(self.words))
        rows = self.rows[self.starts[low] : self.starts[high]]
        return PrefixCorpus(self.words.take(slice(low, high)), rows)

    def prefixes(self, which: Ints) -> WordBatch:
        owners = np.searchsorted(self.starts, which, side="right") - 1
        return self.words.spans(self.words.offsets[owners], which - self.starts[owners])

    def states(self, transitions: Ints) -> Ints:
        return tables.paths(transitions, 0, self.words)[0]

    def totals(self, groups: Ints, count: int, which: Ints | None = None) -> Floats:
        """The sum of the distributions of each group of prefixes."""
        which = np.arange(len(self)) if which is None else which
        return loops.totals(self.rows, which, groups.astype(np.int64), count)


class PrefixSource:
    """Words that the network generates, or else the user's.

    With `splices`, the user's words never run out: the head of one is joined to the tail of
    another at a symbol that they share.
    """

    def __init__(
        self,
        model: Predictor,
        rng: np.random.Generator,
        own: WordBatch | None = None,
        max_length: int | None = None,
        splices: bool = False,
    ) -> None:
        self._model, self._rng, self._own, self._splices = model, rng, own, splices
        self._max_length = max_length or MAX_SAMPLED_LENGTH
        self._words = self._prefixes = 0

    def drawn(self, prefixes: int, meter: Meter) -> PrefixCorpus:
        """About that many, or as many as the meter allows. Each prefix is a query."""
        width = len(self._model.alphabet) + 2
        parts, began = (
            [PrefixCorpus(WordBatch.of([]), np.zeros((0, width), np.float32))],
            meter.seconds,
        )
        with suppress(BudgetSpent):
            while (done := sum(map(len, parts))) < prefixes:
                meter.spend(0)
                room = min(prefixes - done, meter.queries_left)
                if done:
                    room = min(room, meter.seconds_left * done / (meter.seconds - began) / 2)
                count = room * self._words / self._prefixes if self._words else _FIRST_WORDS
                count = min(count, 4 * self._words + _FIRST_WORDS, self._model.words_at_once)
                if (count < 1 and done) or not len(part := self._next(max(int(count), 1))):
                    break
                # Words that were not paid for in full are dropped, unless they are all there is.
                paid = np.searchsorted(part.starts, meter.queries_left, side="right") - 1
                parts.append(part.window(0, part.starts[max(int(paid), int(not done))]))
                meter.spend(int(min(len(parts[-1]), meter.queries_left)))
                if paid < len(part.words):
                    break
        return PrefixCorpus.join(parts)

    def _next(self, count: int) -> PrefixCorpus:
        model, own = self._model, self._own
        if own is None:
            longest = LONGEST_GENERATED if model.has_end else ENDLESS_LENGTH
            words, _, rows = model.generate(
                count, min(longest, self._max_length), self._rng, keep=True
            )
        else:
            words = own.take(slice(self._words, self._words + count))
            if not len(words) and self._splices:
                words = self._spliced(own, count)
            words = words.spans(words.offsets[:-1], np.minimum(words.lengths, self._max_length))
            rows = model.along(words).astype(np.float32)
        self._words, self._prefixes = self._words + len(words), self._prefixes + len(rows)
        return PrefixCorpus(words, rows)

    @cached_property
    def _by_symbol(self) -> tuple[Ints, Ints]:
        assert self._own is not None
        order = np.argsort(self._own.symbols, kind="stable")
        return order, self._own.symbols[order]

    def _spliced(self, own: WordBatch, count: int) -> WordBatch:
        chosen = self._rng.integers(len(own), size=count)
        filled = chosen[own.lengths[chosen] > 0]
        cuts = own.offsets[filled] + self._rng.integers(own.lengths[filled])
        order, ordered = self._by_symbol
        low, high = (
            np.searchsorted(ordered, own.symbols[cuts], side) for side in ("left", "right")
        )
        others = order[self._rng.integers(low, high)]
        ends = own.offsets[np.searchsorted(own.offsets, others, side="right")]
        heads = own.spans(own.offsets[filled], cuts - own.offsets[filled])
        empty = own.take(chosen[own.lengths[chosen] == 0])
        return WordBatch.join([heads.followed_by(own.spans(others, ends - others)), empty])


class Stock:
    """A source whose words were all read beforehand. It hands them over at the first request."""

    def __init__(self, corpus: PrefixCorpus) -> None:
        self._left = corpus

    def drawn(self, prefixes: int, meter: Meter) -> PrefixCorpus:
        nothing = PrefixCorpus(WordBatch.of([]), self._left.rows[:0])
        if not prefixes:
            return nothing
        corpus, self._left = self._left, nothing
        return corpus


@dataclass(frozen=True)
class Supply:
    """The words of a search: those that feed it, choose its rungs, and give its figures."""

    alphabet: Alphabet
    has_end: bool
    is_generated: bool
    feed: PrefixSource | Stock
    choosing: PrefixSource | Stock
    figures: PrefixSource | Stock

    @staticmethod
    def of(request: Request, model: Predictor, rng: np.random.Generator) -> "Supply":
        own, longest = usable_words(request.words), request.max_length
        parts = [None] * 3 if own is None else Supply.divided(own, request.seed)
        held_out = [
            PrefixSource(model, np.random.default_rng([request.seed, 0, n]), parts[n], longest)
            for n in (0, 1)
        ]
        feed = PrefixSource(model, rng, parts[2], longest, splices=True)
        return Supply(model.alphabet, model.has_end, own is None, feed, *held_out)

    @staticmethod
    def divided(own: WordBatch, seed: int) -> list[WordBatch]:
        """A fifth for choosing, a fifth for the figures, and the rest."""
        order, fifth = np.random.default_rng(seed).permutation(len(own)), len(own) // 5
        return [own.take(part) for part in np.split(order, [fifth, 2 * fifth])]


def usable_words(own: WordBatch | None) -> WordBatch | None:
    return own if len(own or ()) >= FEWEST_OWN_WORDS else None
