"""Making a wrong word shorter."""

from contextlib import suppress

import numpy as np

from rnn2fsa.arrays import Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.budget import BudgetSpent
from rnn2fsa.search.comparison import Comparison

_FAILURES_ALLOWED = 3  # at one width of cut
_ALL_CUTS_UP_TO = 48  # symbols
_CUTS_AT_ONCE = 12


def shrunk(comparison: Comparison, word: Ints, rng: np.random.Generator, share: float = 1) -> Ints:
    """Cut out ever narrower pieces, while the word stays wrong and its wanted class stays the same.

    When that share of what is left on the meter is spent, the word is returned as it stands.
    """
    wanted = comparison.wanted(WordBatch.of([word]))[0]
    cut, failures = (len(word) + 1) // 2, 0
    meter = comparison.meter
    enough = share + (1 - share) * meter.share_used
    with suppress(BudgetSpent):
        while cut and meter.share_used < enough:
            places = len(word) - cut + 1
            starts = rng.permutation(places)[
                : _CUTS_AT_ONCE if len(word) > _ALL_CUTS_UP_TO else None
            ]
            trials = [np.delete(word, slice(at, at + cut)) for at in starts]
            # A pumped cycle may hold a symbol that plays no part.
            trials.append(word[word != rng.choice(np.unique(word))])
            batch = WordBatch.of_lengths(np.concatenate(trials), np.array([*map(len, trials)]))
            wrong = comparison.wrong(batch.take(comparison.wanted(batch) == wanted))
            if len(wrong):
                word, failures = wrong[int(wrong.lengths.argmin())], 0
                cut = min(cut, (len(word) + 1) // 2)
            elif len(starts) == places or (failures := failures + 1) == _FAILURES_ALLOWED:
                cut, failures = (cut * 2 // 3 if cut > 6 else cut - 1), 0
    return word
