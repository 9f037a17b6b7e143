"""Words that an automaton suggests. Most languages are nearly empty among uniform random words."""

import itertools
import sys
from collections.abc import Callable, Iterator

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata import tables
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Automaton
from rnn2fsa.automata.sampling import draw_words, edit_words, possible_lengths, pump_words
from rnn2fsa.automata.specification import ANY
from rnn2fsa.errors import InputError
from rnn2fsa.learning.symbol_groups import SymbolGroups
from rnn2fsa.search.comparison import Comparison, WrongWords
from rnn2fsa.search.equivalence import SearchTest

WALK_LENGTHS = (20, 60, 300, 1000)

_NEAR_LENGTHS = 6  # the shortest at which a class has words
_MOST_WALKED_CELLS = 1_500_000  # lengths × transitions, which aiming a word counts


class Guide:
    """Draws words along a table. Symbols with equal columns count as one, chosen at random."""

    def __init__(self, transitions: Ints, initial: int = 0) -> None:
        self._groups = SymbolGroups(transitions.T)
        self._full = tables.writable(transitions)
        self._table = tables.writable(transitions[:, self._groups.leaders])
        self._initial = initial
        self._members = np.argsort(self._groups.groups, kind="stable")
        self._sizes = np.bincount(self._groups.groups)

    @property
    def longest_aimed(self) -> int:
        """Beyond this length, it takes too long to aim words at given states."""
        return _MOST_WALKED_CELLS // self._table.size

    def walks(
        self,
        wanted: Ints | None,
        lengths: Ints,
        rng: np.random.Generator,
        skew: bool = False,
        edited: bool = True,
    ) -> WordBatch:
        """Words that end in a wanted state, half of them edited. `None` wants any state."""
        spread = int(rng.integers(3)) * skew
        odds = np.exp(spread * rng.standard_normal(len(self._sizes)))
        odds /= odds.sum()
        if wanted is None:
            words = WordBatch.of_lengths(rng.choice(len(odds), lengths.sum(), p=odds), lengths)
        else:
            ends = np.zeros(len(self._table), bool)
            ends[wanted] = True
            words = draw_words(self._table, ends, self._initial, lengths, rng, odds)
        return self._spelled(lightly_edited(words, odds, rng) if edited else words, spread, rng)

    def lengths_to(self, wanted: Ints, longest: int) -> Ints:
        ends = np.isin(np.arange(len(self._table)), wanted)
        return possible_lengths(self._table, ends, self._initial, longest)

    def pumped(self, words: WordBatch, lengths: Ints, rng: np.random.Generator) -> WordBatch:
        """The words with a cycle repeated, each symbol as it is."""
        return pump_words(self._full, self._initial, words, lengths, rng)

    def probes(self, labels: Ints, count: int, longest: int, rng: np.random.Generator) -> WordBatch:
        """A mix of all lengths: walks at even and skewed odds, edits and pumped cycles."""
        parts = []
        for way in range(4):
            lengths = np.expm1(rng.random(count // 4 + 1) * np.log(longest + 2)).astype(np.int64)
            wanted = np.flatnonzero(labels == rng.choice(np.unique(labels)))
            if way == 0 or longest > self.longest_aimed:
                words = self.walks(None, lengths, rng, skew=way % 2 == 1)
            elif way < 3:
                words = self.walks(wanted, lengths, rng, skew=way == 2)
            else:
                words = self.walks(wanted, rng.integers(1, 25, len(lengths)), rng)
                words = self.pumped(words, lengths[: len(words)], rng)
            parts.append(words)
        return WordBatch.join(parts)

    def _spelled(self, words: WordBatch, spread: float, rng: np.random.Generator) -> WordBatch:
        """A member for each group, at odds that are half as skewed as those of the groups."""
        if len(self._sizes) == len(self._members):
            return words
        bounds = np.cumsum(np.exp(spread / 2 * rng.standard_normal(len(self._members))))
        edges = np.append(0, bounds[np.cumsum(self._sizes) - 1])
        places = np.searchsorted(
            bounds, rng.uniform(edges[words.symbols], edges[words.symbols + 1])
        )
        return WordBatch(self._members[places].astype(np.int32), words.offsets)


def lightly_edited(words: WordBatch, odds: Floats, rng: np.random.Generator) -> WordBatch:
    """Half the words stay as they are, a quarter get one edit, an eighth two, and so on."""
    return edit_words(words, rng.geometric(0.5, len(words)) - 1, odds, rng)


def transition_cover(comparison: Comparison) -> Iterator[WordBatch]:
    """A shortest word for each transition, however deep the automaton is."""
    tree, words, size = tables.breadth_first(comparison.table.transitions, 0), [], 0
    for state in tree.order.tolist():
        access = tree.path(state)
        for symbol in range(len(comparison.alphabet)):
            words.append([*access, symbol])
            size += len(access) + 1
            if size > comparison.symbols_at_once:
                yield WordBatch.of(words)
                words, size = [], 0
    yield WordBatch.of(words)


def walks(comparison: Comparison, guide: Guide, rng: np.random.Generator) -> WrongWords:
    """Words of one class at a time, with skewed odds for the symbols, and half of them edited."""
    for length in map(comparison.capped, itertools.cycle(WALK_LENGTHS)):
        count = comparison.symbols_at_once // (length + 1) + 1
        yield comparison.wrong_prefixes(walked_words(comparison, guide, length, count, rng))


def pumps(
    comparison: Comparison, guide: Guide, longest: Callable[[], int], rng: np.random.Generator
) -> WrongWords:
    """Short words with a cycle repeated, since a slow drift needs the same push many times."""
    for round_ in itertools.count(1):
        # Words four times as long are drawn half as often.
        rarity = (round_ & -round_).bit_length() - 1
        length = comparison.capped(min(250 << 2 * min(rarity, 6), longest()))
        count = comparison.symbols_at_once // (length + 1) + 1
        yield comparison.wrong_prefixes(pumped_words(comparison, guide, length, count, rng))


def short_members(
    comparison: Comparison, guide: Guide, length: int, count: int, rng: np.random.Generator
) -> WordBatch:
    """Some of the shortest words of one class, at even odds. A dead state's class is left out."""
    wanted, transitions = comparison.table.wanted, comparison.table.transitions
    is_sink = (transitions == np.arange(len(wanted))[:, None]).all(axis=1)
    classes = np.setdiff1d(wanted, [ANY, *wanted[is_sink]])
    ends = np.flatnonzero(wanted == rng.choice(classes if len(classes) else wanted))
    possible = guide.lengths_to(ends, min(length, guide.longest_aimed))[:_NEAR_LENGTHS]
    if not len(possible):
        return WordBatch.of([])
    return guide.walks(ends, rng.choice(possible, count), rng, edited=False)


def pumped_members(
    comparison: Comparison, guide: Guide, length: int, count: int, rng: np.random.Generator
) -> WordBatch:
    """Short members with a cycle repeated, so that every symbol of a loop gets its long run."""
    seeds = short_members(comparison, guide, length, count, rng)
    return guide.pumped(seeds, rng.integers(length // 2, length + 1, len(seeds)), rng)


def near_misses(
    comparison: Comparison, guide: Guide, length: int, count: int, rng: np.random.Generator
) -> WordBatch:
    """Short members with one edit, or that go on as another does after one stray symbol."""
    words = short_members(comparison, guide, length, count, rng)
    if not len(words):
        return words
    odds = np.ones(len(comparison.alphabet))
    edited, heads = words.take(slice(count // 2)), words.take(slice(count // 2, None))
    tails = words.take(rng.integers(len(words), size=len(heads)))
    kept = rng.integers(tails.lengths + 1)
    spliced = (
        heads.spans(heads.offsets[:-1], rng.integers(heads.lengths + 1))
        .followed_by(guide.walks(None, rng.integers(2, size=len(heads)), rng, edited=False))
        .followed_by(tails.spans(tails.offsets[1:] - kept, kept))
    )
    return WordBatch.join([edit_words(edited, np.ones(len(edited), int), odds, rng), spliced])


def pumped_words(
    comparison: Comparison, guide: Guide, length: int, count: int, rng: np.random.Generator
) -> WordBatch:
    """At most `count` words, of about half the length or more."""
    seed_length = int(rng.choice([6, 12, 25])) + min(len(comparison.table.wanted) // 2, 50)
    seeds = walked_words(comparison, guide, min(seed_length, length), count, rng, edited=False)
    return guide.pumped(seeds, rng.integers(length // 2, length + 1, len(seeds)), rng)


def walked_words(
    comparison: Comparison,
    guide: Guide,
    length: int,
    count: int,
    rng: np.random.Generator,
    edited: bool = True,
) -> WordBatch:
    """Words for one class, or just one state, since a dead state would take nearly all of them."""
    wanted = comparison.table.wanted
    ends: Ints | None = rng.choice(np.flatnonzero(wanted != ANY), 1)
    if rng.random() < 0.5:
        ends = np.flatnonzero(wanted == rng.choice(np.unique(wanted[wanted != ANY])))
    if guide.longest_aimed >= WALK_LENGTHS[0]:
        length = min(length, guide.longest_aimed)
    else:
        ends = None
    lengths = rng.integers(length // 2, length + 1, count)
    words = guide.walks(ends, lengths, rng, skew=True, edited=edited)
    if len(words) < count / 4 and ends is not None:  # Some states are reached at few lengths.
        possible = guide.lengths_to(ends, length)
        lengths = rng.choice(possible, count) if len(possible) else possible
        words = guide.walks(ends, lengths, rng, skew=True, edited=edited)
    return words


class GuidedSampling(SearchTest):
    """Walks on the hypothesis, edits, pumped cycles and skewed odds. It guarantees nothing."""

    name = "guided"

    def __init__(self, *, words: int = 10_000, max_length: int = 128, seed: int = 0) -> None:
        if words < 1 or max_length < 1:
            raise InputError("Give at least 1 word, and a max_length of at least 1.")
        self._words, self._longest, self._seed = words, max_length, seed

    def _search(self, comparison: Comparison, hypothesis: Automaton) -> WrongWords:
        guide = Guide(comparison.table.transitions)
        rng = np.random.default_rng([self._seed, hypothesis.size])
        walking = walks(comparison, guide, rng)
        pumping = pumps(comparison, guide, lambda: sys.maxsize, rng)
        turns = itertools.cycle([walking, walking, pumping])
        enough = comparison.meter.queries + self._words
        for search in itertools.islice(turns, self._words):
            if comparison.meter.queries >= enough:
                return
            yield next(search)
