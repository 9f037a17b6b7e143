"""Words with the network's answers, and the search for more that it accepts.

A nested language is nearly empty among random words, so new members are sought around known ones.
"""

import numpy as np

from rnn2fsa.arrays import Bools, Floats, Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.sampling import edit_words
from rnn2fsa.budget import Meter
from rnn2fsa.learning.queries import Queries
from rnn2fsa.networks.protocol import Model
from rnn2fsa.search.short_words import all_words, exhaustive_length

# An answer is doubtful where its margin is small beside those of the shortest members.
REJECTED, DOUBTFULLY_REJECTED, DOUBTFULLY_ACCEPTED, ACCEPTED = range(4)

_CLEAR_MARGIN = 0.4
_WORDS_TO_GAUGE = 20


class _Grading(Model):
    classes = (REJECTED, DOUBTFULLY_REJECTED, DOUBTFULLY_ACCEPTED, ACCEPTED)

    def __init__(self, model: Model, members: WordBatch) -> None:
        self.alphabet, self._model = model.alphabet, model
        usual = np.median(np.diff(model.scores(members))) if len(members) else 0
        self._clear = _CLEAR_MARGIN * float(np.nan_to_num(usual, posinf=0))

    def scores(self, words: WordBatch) -> Floats:
        scores = self._model.scores(words)
        accepts, is_clear = scores.argmax(axis=1), np.abs(np.diff(scores)[:, 0]) >= self._clear
        grades: Ints = np.where(is_clear, 3 * accepts, 1 + accepts)
        graded = np.eye(4, dtype=np.float32)[grades]
        graded[np.isnan(scores).any(axis=1)] = np.nan
        return graded


class Pool:
    """No word is asked twice. Raises `BudgetSpent` when `queries.meter` is."""

    def __init__(self, model: Model, members: WordBatch, meter: Meter) -> None:
        """`members` are some words that the network accepts, shortest first."""
        self.queries = Queries(_Grading(model, members.take(slice(_WORDS_TO_GAUGE))), meter)
        self.width = len(model.alphabet)
        self.words, self.grades = WordBatch.of([]), np.zeros(0, np.int32)
        self._known: dict[bytes, int] = {}

    def graded(self, words: WordBatch) -> Ints:
        data, cuts = words.symbols.tobytes(), (4 * words.offsets).tolist()
        keys = [data[cuts[index] : cuts[index + 1]] for index in range(len(words))]
        if new := {key: index for index, key in enumerate(keys) if key not in self._known}:
            asked = words.take(np.array([*new.values()]))
            grades = self.queries.ask(asked)
            self._known.update(zip(new, grades.tolist(), strict=True))
            self.words = WordBatch.join([self.words, asked])
            self.grades = np.concatenate([self.grades, grades])
        return np.array([self._known[key] for key in keys], np.int32)

    def accepts(self, words: WordBatch) -> Bools:
        return self.graded(words) >= DOUBTFULLY_ACCEPTED

    def add(self, words: WordBatch, share: float = 0.1) -> WordBatch:
        """Ask for as many as that share of the queries left allows, and return those."""
        self.queries.meter.spend(0)
        words = words.take(slice(int(min(share * self.queries.meter.queries_left + 1, len(words)))))
        self.graded(words)
        return words

    @property
    def members(self) -> WordBatch:
        """Those that are clearly accepted, shortest first."""
        return by_length(self.words.take(self.grades == ACCEPTED))


def by_length(words: WordBatch) -> WordBatch:
    return words.take(np.argsort(words.lengths, kind="stable"))


def bridged(heads: WordBatch, tails: WordBatch, width: int, most: int) -> WordBatch:
    """Each head and its tail, with every middle up to the length that about `most` words allow."""
    longest = min(exhaustive_length(width, max(most // max(len(heads), 1), 1)), 6)
    middles = WordBatch.join([w for size in range(longest + 1) for w in all_words(width, size)])
    middle, pair = np.divmod(np.arange(len(middles) * len(heads)), max(len(heads), 1))
    return heads.take(pair).followed_by(middles.take(middle)).followed_by(tails.take(pair))


def widened(members: WordBatch, width: int, most: int) -> WordBatch:
    """Insert every short word into the shortest member that holds each symbol, at a few places."""
    firsts = np.unique(members.symbols, return_index=True)[1]
    owners = np.unique(np.searchsorted(members.offsets, firsts, side="right") - 1)
    owners = owners[members.lengths[owners] > 1]
    sizes = members.lengths[owners]
    cuts = np.unique([np.tile(owners, 2), np.concatenate([sizes // 2, sizes - 1])], axis=1)
    starts, ends = members.offsets[cuts[0]], members.offsets[cuts[0] + 1]
    heads, tails = (
        members.spans(starts, cuts[1]),
        members.spans(starts + cuts[1], ends - starts - cuts[1]),
    )
    return bridged(heads, tails, width, most)


def spliced(members: WordBatch, width: int, count: int, rng: np.random.Generator) -> WordBatch:
    """Put a piece of one member in place of a piece of another, and sometimes edit the result.

    Short members, and those with rare symbols, are taken more often.
    """
    rarity = np.append(1 / np.bincount(members.symbols, minlength=1)[members.symbols], 0)
    odds = np.maximum.reduceat(rarity, members.offsets[:-1]) * (members.lengths > 0)
    odds = (odds + 1e-12) / (np.bincount(members.lengths)[members.lengths] ** 0.5)
    hosts, donors = rng.choice(len(members), (2, count), p=odds / odds.sum())
    low = rng.integers(members.lengths[hosts] + 1)
    high = np.minimum(low + rng.geometric(0.5, count) - 1, members.lengths[hosts])
    first, last = np.sort(rng.integers(members.lengths[donors] + 1, size=(2, count)), axis=0)
    is_whole = rng.random(count) < 0.4
    first, last = np.where(is_whole, 0, first), np.where(is_whole, members.lengths[donors], last)
    words = (
        members.spans(members.offsets[hosts], low)
        .followed_by(members.spans(members.offsets[donors] + first, last - first))
        .followed_by(members.spans(members.offsets[hosts] + high, members.lengths[hosts] - high))
    )
    return edit_words(words, rng.geometric(0.6, count) - 1, np.ones(width), rng)
