"""Which symbols open, which close, and which do neither."""

from dataclasses import dataclass

import numpy as np

from rnn2fsa.arrays import Bools, Floats, Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.pushdown import CLOSES, OPENS
from rnn2fsa.automata.stack_loops import depths, openers
from rnn2fsa.budget import Meter
from rnn2fsa.languages.sampling import symbol_counts

_BALANCED_SHARE = 0.8  # of the members that hold a family's symbols
_MOST_MEMBERS, _MOST_COUNTS = 4000, 4_000_000
_LARGEST_FAMILY = 8
_USUAL_MATCH = 0.1  # of the weight of the commonest partner of one of the two


def depths_of(roles: Ints, words: WordBatch) -> Ints:
    """Negative where the brackets do not balance."""
    return depths(roles, words.symbols, words.offsets)


@dataclass(frozen=True, eq=False)
class Brackets:
    roles: Ints
    pairs: Ints  # opening symbol × symbols + closing symbol, for those that match

    @staticmethod
    def of(members: WordBatch, width: int, meter: Meter) -> "Brackets":
        """`members` come shortest first."""
        roles = find_roles(members, width, meter)
        members = members.take(depths_of(roles, members) >= 0)
        met = Brackets(roles, np.arange(0)).pairs_met(members)
        pairs, which = np.unique(met[met >= 0], return_inverse=True)
        weights = np.bincount(which, np.repeat(weights_of(members), members.lengths)[met >= 0])
        commonest = np.zeros(width)
        for symbols in np.divmod(pairs, width):
            np.maximum.at(commonest, symbols, weights)
        bar = np.minimum(commonest[pairs // width], commonest[pairs % width])
        return Brackets(roles, pairs[weights >= _USUAL_MATCH * bar])

    def fit(self, words: WordBatch, deepest: float = np.inf) -> Bools:
        """Which words are balanced, with every pair matching, and no deeper than that."""
        met, found = self.pairs_met(words), depths_of(self.roles, words)
        strays = np.append(0, np.cumsum((met >= 0) & ~np.isin(met, self.pairs)))[words.offsets]
        return np.asarray((found >= 0) & (found <= deepest) & (np.diff(strays) == 0))

    def pairs_met(self, words: WordBatch) -> Ints:
        opened = openers(self.roles, words.symbols, words.offsets).astype(np.int64)
        return np.where(opened < 0, -1, opened * len(self.roles) + words.symbols)


def find_roles(members: WordBatch, width: int, meter: Meter) -> Ints:
    """Take the families of symbols that balance in nearly all members, deepest first.

    A family begins as two symbols that come in that order in the shortest member that holds one
    of them, and gains a symbol for as long as that balances more members.
    """
    members = members.take(slice(min(_MOST_MEMBERS, _MOST_COUNTS // width)))
    counts, families = symbol_counts(members, width), []
    weights = weights_of(members)
    for opening, closing in _first_pairs(members):
        meter.spend(0)
        roles = np.zeros(width, np.int32)
        roles[[opening, closing]] = OPENS, CLOSES
        for _ in range(_LARGEST_FAMILY - 1):
            holds, surplus = counts[:, roles != 0].any(axis=1), counts @ roles
            found = depths_of(roles, members)[holds]
            share = np.average(found >= 0, weights=weights[holds])
            if share >= _BALANCED_SHARE:
                families.append(
                    (
                        -min(found.max(), 2),
                        -round(share, 1),
                        np.abs(roles).sum(),
                        -found.max(),
                        roles,
                    )
                )
                break
            evened = np.array([weights @ (counts * role == -surplus[:, None]) for role in (1, -1)])
            evened[:, roles != 0] = 0
            if evened.max() <= weights @ (surplus == 0):
                break
            side, symbol = np.unravel_index(evened.argmax(), evened.shape)
            roles[symbol] = (OPENS, CLOSES)[side]
    chosen = np.zeros(width, np.int32)
    for *_, roles in sorted(families, key=lambda family: family[:-1]):
        if not (chosen * roles).any():
            chosen += roles
    return chosen


def weights_of(members: WordBatch) -> Floats:
    """The longer a word, the likelier it is that the network accepted it by a slip."""
    return np.asarray(
        1 / np.bincount(members.lengths)[members.lengths] / (members.lengths + 1) ** 3
    )


def _first_pairs(members: WordBatch) -> list[tuple[int, int]]:
    symbols, firsts = np.unique(members.symbols, return_index=True)
    pairs = set()
    for symbol, at in zip(symbols.tolist(), firsts.tolist(), strict=True):
        end = members.offsets[np.searchsorted(members.offsets, at, side="right")]
        pairs |= {(symbol, later) for later in members.symbols[at:end].tolist() if later != symbol}
    return sorted(pairs)
