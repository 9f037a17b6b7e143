"""The words that families are chosen on and measured on, and the budget for each."""

import numpy as np

from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.sampling import edit_words
from rnn2fsa.budget import Meter
from rnn2fsa.search.comparison import Comparison
from rnn2fsa.search.families.answered_words import Judged
from rnn2fsa.search.families.languages import PatternLanguages
from rnn2fsa.search.families.patterns import Pattern
from rnn2fsa.search.walks import Guide, near_misses, pumped_members, pumped_words, walked_words

_SAMPLE_SYMBOLS = 72_000
_SAMPLE_BATCHES = 36
_NEAR_MISSES = 24_000
FEW_FAULTS = 40
_MOST_NEIGHBOURS = 800
_SYMBOLS_DRAWN = 40_000  # from a pattern at once, at most
# Each is a share of what is left.
_SHARES = {"sample": 0.2, "choose": 0.5, "generalise": 0.15, "widen": 0.2, "measure": 0.5}


class Stage:
    """It is over when its share of what the meter had left is spent."""

    def __init__(self, meter: Meter, name: str) -> None:
        self._meter, self._end = meter, _SHARES[name] + (1 - _SHARES[name]) * meter.share_used

    @property
    def is_over(self) -> bool:
        return self._meter.share_used >= self._end


def judged(comparison: Comparison, words: WordBatch) -> Judged:
    words = words.take(comparison.fits(words.lengths))
    return Judged(words, *comparison.judge(words))


def drawn_words(
    languages: PatternLanguages, pattern: Pattern, count: int, rng: np.random.Generator
) -> WordBatch:
    length = sum(map(len, languages.shortest(pattern)))
    return languages.draw(pattern, max(min(count, _SYMBOLS_DRAWN // length), 4), rng)


def sample_of(
    comparison: Comparison,
    longest: int,
    stage: Stage,
    rng: np.random.Generator,
) -> Judged:
    """Walks and pumped words. Where they hold few faults, more of those, and many near misses."""
    guide, parts, faults = Guide(comparison.table.transitions), list[Judged](), 0
    longest = comparison.capped(longest)
    ways = [
        (walked_words, max(longest // 6, 1)),
        (walked_words, longest),
        (pumped_words, longest),
        (pumped_words, longest // 2 + 1),
    ]
    further = [*ways[1:3], *[(pumped_members, longest)] * 2]
    batches = min(_SAMPLE_BATCHES, 2 * _SAMPLE_SYMBOLS // longest + 1)
    seen: set[bytes] = set()
    for turn in range(3 * batches):
        draw, length = (ways if turn < batches else further)[turn % len(ways)]
        if stage.is_over or (turn >= batches and faults >= FEW_FAULTS):
            break
        most = comparison.meter.affordable / 100
        count = min(_SAMPLE_SYMBOLS / _SAMPLE_BATCHES / (length + 1), most)
        words = draw(comparison, guide, length, int(count) + 1, rng)
        if turn >= batches:
            count = min(_NEAR_MISSES / (2 * batches), most)
            near = near_misses(comparison, guide, longest, int(count) + 1, rng)
            words = WordBatch.join([words, _new_ones(near, seen)])
        parts.append(judged(comparison, words))
        faults += int(parts[-1].is_wrong.sum())
    return Judged.join(parts)


def _new_ones(words: WordBatch, seen: set[bytes]) -> WordBatch:
    """Short words come up often, and would count as many faults."""
    new = {key: at for at, word in enumerate(words) if (key := word.tobytes()) not in seen}
    seen.update(new)
    return words.take(np.fromiter(new.values(), np.int64))


def neighbours_of(comparison: Comparison, sample: Judged, rng: np.random.Generator) -> Judged:
    """Where faults are rare, edited copies of them show which of their symbols matter."""
    faults = sample.words.take(sample.is_wrong)
    count = min(_SAMPLE_SYMBOLS / 4 / (faults.lengths.mean() + 1), comparison.meter.affordable / 20)
    count = 0 if len(faults) >= FEW_FAULTS else int(min(count, _MOST_NEIGHBOURS))
    copies, odds = (
        faults.take(rng.integers(len(faults), size=count)),
        np.ones(len(comparison.alphabet)),
    )
    return judged(comparison, edit_words(copies, rng.integers(1, 3, count), odds, rng))
