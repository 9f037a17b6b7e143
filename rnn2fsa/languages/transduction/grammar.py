"""Inversion transduction grammars (Wu 1997), which derive a source and its target together."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from random import Random

from rnn2fsa.automata.alphabet import Alphabet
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


class TransductionGrammar:
    """A task. The first rule's name is the start."""

    def __init__(self, rules: Sequence[Rule], lengths: SourceLengths) -> None:
        self._start, self._lengths = rules[0].name, lengths
        terminals = [item for rule in rules for item in rule.items if isinstance(item, tuple)]
        self.sources = _alphabet(source for source, _ in terminals)
        self.targets = _alphabet(target for _, target in terminals)
        self._rules: dict[str, list[Rule]] = defaultdict(list)
        for rule in rules:
            self._rules[rule.name].append(rule)
        self._odds = {
            name: list(accumulate(rule.weight for rule in choices))
            for name, choices in self._rules.items()
        }

    def draw(self, rng: Random, *, for_test: bool) -> Pair | None:
        """Derive the source from the left, and give up as soon as it passes the greatest length."""
        lengths = self._lengths.of(for_test)
        source: list[str] = []
        root: list[object] = []  # the target, as nested lists
        waiting: list[tuple[Item, list[object]]] = [(self._start, root)]
        size, rules_left = 0, _RULES_A_SYMBOL * lengths.stop
        while waiting:
            item, part = waiting.pop()
            if isinstance(item, tuple):
                source += filter(None, item[:1])
                part += filter(None, item[1:])
                continue
            (rule,) = rng.choices(self._rules[item], cum_weights=self._odds[item])
            size += rule.symbols
            rules_left -= 1
            if size >= lengths.stop or not rules_left:
                return None
            parts: list[list[object]] = [[] for _ in rule.items]
            part += [parts[place] for place in rule.order]
            waiting += zip(rule.items[::-1], parts[::-1], strict=True)
        return (tuple(source), _flattened(root)) if size in lengths else None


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
