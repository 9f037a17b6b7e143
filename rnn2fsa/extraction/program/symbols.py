"""Classes of source symbols that the network only carries.

Two symbols are in one class if swapping one for the other changes at most one target symbol, and
always in the same way. That change also shows what each of them is written as.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from rnn2fsa.automata.alphabet import Word
from rnn2fsa.budget import Meter
from rnn2fsa.networks.protocol import WordWriter

MAX_CLASSES = 12

_CONTEXTS, _CONTEXT_LENGTHS = 16, (8, 6, 12, 4)
_STEADY = 0.85  # of the changes, which must replace one and the same target symbol

Surroundings = tuple[Word, Word]  # what comes before a symbol in a source, and after it
Change = tuple[str, str] | tuple[()]  # a target symbol and its replacement, or none at all


class NoProgram(Exception):
    """Its text completes "No program is proposed: "."""


@dataclass(frozen=True)
class SymbolRoles:
    """By source symbol. One that none of the user's words can place has no class."""

    classes: tuple[int | None, ...]
    translations: tuple[str | None, ...]


def symbol_roles(
    model: WordWriter, own: Sequence[Word], longest: int, rng: Random, meter: Meter
) -> SymbolRoles:
    """`own` are the user's sources. Without any, symbols are swapped in random ones."""
    contexts = _own_contexts(own, rng) if own else _random_contexts(model, longest, rng, meter)
    classes: dict[str, int] = {}
    translations: dict[str, str | None] = {}
    for leader in sorted(contexts, key=lambda symbol: -len(contexts[symbol])):
        if leader in classes:
            continue
        if (number := len(set(classes.values()))) == MAX_CLASSES:
            raise NoProgram(
                "the network does not just carry its symbols, which fall into more than "
                f"{MAX_CLASSES} classes"
            )
        others = [symbol for symbol in model.alphabet if symbol not in (leader, *classes)]
        members = _members(leader, _changes(model, leader, others, contexts, meter))
        classes |= dict.fromkeys(members, number)
        translations |= members
    return SymbolRoles(
        tuple(map(classes.get, model.alphabet)), tuple(map(translations.get, model.alphabet))
    )


def _random_contexts(
    model: WordWriter, longest: int, rng: Random, meter: Meter
) -> dict[str, list[Surroundings]]:
    """Of the length at which a swap most often changes little. Others may be new to the network."""

    def drawn(length: int) -> list[Surroundings]:
        words = [tuple(rng.choices(model.alphabet, k=length - 1)) for _ in range(_CONTEXTS)]
        return [(word[: at % length], word[at % length :]) for at, word in enumerate(words)]

    def small_changes(contexts: list[Surroundings]) -> int:
        sources = [(*a, rng.choice(model.alphabet), *b) for a, b in contexts for _ in range(2)]
        meter.spend(len(sources))
        targets = model.transduce_all(sources)
        return sum(map(bool, map(_change, targets[::2], targets[1::2])))

    lengths = dict.fromkeys(min(length, longest) for length in _CONTEXT_LENGTHS)
    return dict.fromkeys(model.alphabet, max(map(drawn, lengths), key=small_changes))


def _own_contexts(own: Sequence[Word], rng: Random) -> dict[str, list[Surroundings]]:
    contexts: dict[str, list[Surroundings]] = {}
    for word in rng.sample(own, len(own)):
        for at, symbol in enumerate(word):
            if len(found := contexts.setdefault(symbol, [])) < _CONTEXTS:
                found.append((word[:at], word[at + 1 :]))
    return contexts


def _changes(
    model: WordWriter,
    leader: str,
    others: Sequence[str],
    contexts: dict[str, list[Surroundings]],
    meter: Meter,
) -> dict[str, list[Change]]:
    """For the symbols that mostly change little, both in the leader's place and in their own."""
    swaps = {
        (symbol, owner): [
            ((*before, leader, *after), (*before, symbol, *after))
            for before, after in contexts[owner if owner in contexts else leader]
        ]
        for symbol in others
        for owner in (leader, symbol)
    }
    sources = list({source: None for pairs in swaps.values() for pair in pairs for source in pair})
    meter.spend(len(sources))
    targets = dict(zip(sources, model.transduce_all(sources), strict=True))
    changes: dict[str, list[Change]] = {symbol: [] for symbol in others}
    for (symbol, _), pairs in swaps.items():
        found = (_change(targets[old], targets[new]) for old, new in pairs)
        small = [change for change in found if change is not None]
        if 2 * len(small) < len(pairs):
            changes.pop(symbol, None)
        elif symbol in changes:
            changes[symbol] += small
    return changes


def _change(old: Word, new: Word) -> Change | None:
    """None if it is more than one symbol."""
    differing = [(a, b) for a, b in zip(old, new, strict=False) if a != b]
    if len(old) != len(new) or len(differing) > 1:
        return None
    return differing[0] if differing else ()


def _members(leader: str, changes: dict[str, list[Change]]) -> dict[str, str | None]:
    """The leader's class, with what each member is written as."""
    members: dict[str, str | None] = {}
    own = Counter[str]()
    for symbol, found in changes.items():
        replaced = [change for change in found if change]
        if 2 * len(replaced) < len(found):
            members[symbol] = None
            continue
        old, count = Counter(old for old, _ in replaced).most_common(1)[0]
        if count >= _STEADY * len(replaced):
            members[symbol] = Counter(new for _, new in replaced).most_common(1)[0][0]
            own[old] += 1
    translation = max(own, key=own.__getitem__, default=None)
    return {symbol: new or translation for symbol, new in {leader: None, **members}.items()}
