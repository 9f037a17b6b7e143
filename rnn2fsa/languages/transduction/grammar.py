"""Inversion transduction grammars (Wu 1997), which derive a source and its target together."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import accumulate
from random import Random

from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.languages.transduction.inside import Expansion, Names, inside_probabilities
from rnn2fsa.languages.transduction.tasks import Pair, SourceLengths

Terminal = tuple[str, str]  # its source and target forms; one may be empty
Item = str | Terminal

_RULES_A_SYMBOL = 8  # a derivation that needs more is going round in circles


@dataclass(frozen=True)
class Rule:
    name: str
    items: tuple[Item, ...]
    order: tuple[int, ...]  # the items' places, as the target has them
    weight: float

    @cached_property
    def symbols(self) -> int:
        """How many source symbols it writes itself."""
        return sum(isinstance(item, tuple) and item[0] != "" for item in self.items)

    @cached_property
    def names(self) -> Names:
        return tuple(item for item in self.items if isinstance(item, str))


class TransductionGrammar:
    """A task. The first rule's name is the start."""

    def __init__(self, rules: Sequence[Rule], lengths: SourceLengths) -> None:
        self._start, self._lengths = rules[0].name, lengths
        terminals = [item for rule in rules for item in rule.items if isinstance(item, tuple)]
        self.sources = _alphabet(source for source, _ in terminals)
        self.targets = _alphabet(target for _, target in terminals)
        totals: dict[str, float] = defaultdict(float)
        for rule in rules:
            totals[rule.name] += rule.weight
        rules = [replace(rule, weight=rule.weight / totals[rule.name]) for rule in rules]
        self._rules: dict[str, list[Rule]] = defaultdict(list)
        for rule in rules:
            self._rules[rule.name].append(rule)
        expansions = [Expansion(rule.name, rule.names, rule.symbols, rule.weight) for rule in rules]
        self._inside = inside_probabilities(expansions, lengths.of(for_test=True)[-1])
        self._rule_odds = cache(self._cumulative_rule_odds)
        self._split_odds = cache(self._cumulative_split_odds)

    def draw(self, rng: Random, *, for_test: bool) -> Pair | None:
        """As likely as the grammar makes it among the pairs whose sources have allowed lengths."""
        lengths = self._lengths.of(for_test)
        odds = self._inside[self._start,][lengths.start : lengths.stop].tolist()
        if not any(odds):
            return None
        source: list[str] = []
        root: list[object] = []  # the target, as nested lists
        waiting: list[tuple[Item, int, list[object]]] = [
            (self._start, rng.choices(lengths, odds)[0], root)
        ]
        rules_left = _RULES_A_SYMBOL * lengths.stop
        while waiting:
            item, length, part = waiting.pop()
            if isinstance(item, tuple):
                source += filter(None, item[:1])
                part += filter(None, item[1:])
                continue
            if not (rules_left := rules_left - 1):
                return None
            (rule,) = rng.choices(self._rules[item], cum_weights=self._rule_odds(item, length))
            shares = self._shares(rng, rule.names, length - rule.symbols)
            parts: list[list[object]] = [[] for _ in rule.items]
            part += [parts[place] for place in rule.order]
            for child, own in zip(rule.items[::-1], parts[::-1], strict=True):
                waiting.append((child, shares.pop() if isinstance(child, str) else 0, own))
        return tuple(source), _flattened(root)

    def _shares(self, rng: Random, names: Names, length: int) -> list[int]:
        """How many of `length` source symbols each name derives."""
        shares: list[int] = []
        for start in range(len(names) - 1):
            odds = self._split_odds(names[start:], length)
            shares += rng.choices(range(length + 1), cum_weights=odds)
            length -= shares[-1]
        return [*shares, length]

    def _cumulative_rule_odds(self, name: str, length: int) -> list[float]:
        return list(
            accumulate(
                rule.weight * float(self._inside[rule.names][length - rule.symbols])
                if rule.symbols <= length
                else 0.0
                for rule in self._rules[name]
            )
        )

    def _cumulative_split_odds(self, names: Names, length: int) -> list[float]:
        """Of each share of the first name."""
        first, rest = self._inside[names[:1]], self._inside[names[1:]]
        return list(accumulate((first[: length + 1] * rest[length::-1]).tolist()))


def _alphabet(forms: Iterable[str]) -> Alphabet:
    return Alphabet(dict.fromkeys(filter(None, forms)))


def _flattened(nested: list[object]) -> tuple[str, ...]:
    symbols, waiting = [], nested[::-1]
    while waiting:
        part = waiting.pop()
        if isinstance(part, list):
            waiting += part[::-1]
        else:
            symbols.append(str(part))
    return tuple(symbols)
