"""What a grammar derives: a given pair, all pairs of a length, the longest source."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import chain
from typing import NamedTuple

from rnn2fsa.automata.alphabet import Word
from rnn2fsa.budget import Meter
from rnn2fsa.languages.transduction.grammar import Item, Rule
from rnn2fsa.languages.transduction.tasks import Pair

MAX_LISTED = 500_000  # pairs, of all names and lengths together

_CHECK_EVERY = 4096


def _word(form: str) -> Word:
    return (form,) if form else ()


def _target(rule: Rule, parts: Sequence[Word]) -> Word:
    return tuple(chain.from_iterable(parts[place] for place in rule.order))


def _by_name(rules: Sequence[Rule]) -> dict[str, list[Rule]]:
    named = defaultdict(list)
    for rule in rules:
        named[rule.name].append(rule)
    return named


class _Partial(NamedTuple):
    """A rule whose first items span `first` to `last` of the source, and have these targets."""

    rule: Rule
    first: int
    last: int
    parts: tuple[Word, ...] = ()

    def extended(self, last: int, part: Word) -> "_Partial":
        return _Partial(self.rule, self.first, last, (*self.parts, part))


def derives(rules: Sequence[Rule], source: Word, target: Word, meter: Meter) -> bool:
    """Earley's parser on the source. It keeps those phrases whose target is a part of `target`."""
    named, start, text = _by_name(rules), rules[0].name, _spaced(target)
    waiting: dict[tuple[str, int], list[_Partial]] = {(start, 0): []}
    phrases: dict[tuple[str, int], set[tuple[int, Word]]] = defaultdict(set)
    agenda, seen = [_Partial(rule, 0, 0) for rule in named[start]], set[_Partial]()
    while agenda:
        if (partial := agenda.pop()) in seen:
            continue
        seen.add(partial)
        if len(seen) % _CHECK_EVERY == 0:
            meter.spend(0)
        rule, first, last, parts = partial
        if len(parts) == len(rule.items):
            phrase, known = (last, _target(rule, parts)), phrases[rule.name, first]
            if phrase not in known and _spaced(phrase[1]) in text:
                known.add(phrase)
                agenda += [each.extended(*phrase) for each in waiting[rule.name, first]]
        elif isinstance(item := rule.items[len(parts)], tuple):
            if source[last : (end := last + bool(item[0]))] == _word(item[0]):
                agenda.append(partial.extended(end, _word(item[1])))
        else:
            if (item, last) not in waiting:
                agenda += [_Partial(each, last, last) for each in named[item]]
            waiting.setdefault((item, last), []).append(partial)
            agenda += [partial.extended(*phrase) for phrase in phrases[item, last]]
    return (len(source), target) in phrases[start, 0]


def _spaced(word: Word) -> str:
    """No symbol of a grammar holds a space."""
    return "".join(f" {symbol}" for symbol in word) + " "


class Enumeration:
    """Every source of a grammar with one of its targets, built up by length."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules, self._named = _useful(rules), _by_name(_useful(rules))
        self._shortest = _shortest_sources(rules)
        self._found: dict[tuple[str, int], dict[Word, Word]] = defaultdict(dict)
        self._size = 0

    def pairs(self, length: int, meter: Meter) -> Iterable[Pair] | None:
        """None if there are too many. Ask for the lengths in rising order."""
        start, wanted = self._rules[0].name, self._wanted(self._rules[0].name, length)
        for own_length in sorted({each for _, each in wanted}):
            names = [name for name, each in wanted if each == own_length]
            if not self._fill(names, own_length, meter):
                return None
        return self._found[start, length].items()

    def _wanted(self, start: str, length: int) -> list[tuple[str, int]]:
        """The names and lengths that a source of this length may be made of, and are not known."""
        longest, waiting = {start: length}, [start]
        while waiting:
            for rule in self._named[name := waiting.pop()]:
                spare = longest[name] - self._least(rule.items)
                for item in (item for item in rule.items if isinstance(item, str) and spare >= 0):
                    if (most := int(spare + self._shortest[item])) > longest.get(item, -1):
                        longest[item] = most
                        waiting.append(item)
        keys = ((name, each) for name, most in longest.items() for each in range(most + 1))
        return [key for key in keys if key not in self._found]

    def _fill(self, names: Sequence[str], length: int, meter: Meter) -> bool:
        """Until nothing is added, since a name may derive itself or another of the same length."""
        before = -1
        while before < self._size:
            before = self._size
            for rule in (rule for name in names for rule in self._named[name]):
                known, new = self._found[rule.name, length], {}
                for count, (source, parts) in enumerate(self._sequences(rule.items, length)):
                    if count % _CHECK_EVERY == 0:
                        meter.spend(0)
                    if source not in known:
                        new[source] = _target(rule, parts)
                    if self._size + len(new) > MAX_LISTED:
                        return False
                known |= new
                self._size += len(new)
        return True

    def _sequences(
        self, items: Sequence[Item], length: int
    ) -> Iterator[tuple[Word, tuple[Word, ...]]]:
        """Each source of these items together, with a target for each item."""
        if not items or self._least(items) > length:
            yield from [((), ())] * (not items and not length)
            return
        for own in range(length - int(self._least(items[1:])) + 1):
            if isinstance(item := items[0], str):
                firsts = self._found.get((item, own), {})
            else:
                firsts = {_word(item[0]): _word(item[1])} if own == bool(item[0]) else {}
            for rest, parts in self._sequences(items[1:], length - own) if firsts else ():
                for source, target in firsts.items():
                    yield source + rest, (target, *parts)

    def _least(self, items: Sequence[Item]) -> float:
        return _length(items, self._shortest)


def _length(items: Sequence[Item], lengths: dict[str, float]) -> float:
    return sum(lengths[item] if isinstance(item, str) else bool(item[0]) for item in items)


def _shortest_sources(rules: Sequence[Rule]) -> dict[str, float]:
    """Infinite for a name whose derivations never end."""
    lengths, before = dict.fromkeys((rule.name for rule in rules), math.inf), None
    while lengths != before:
        before = dict(lengths)
        for rule in reversed(rules):
            lengths[rule.name] = min(lengths[rule.name], _length(rule.items, lengths))
    return lengths


def _useful(rules: Sequence[Rule]) -> list[Rule]:
    """Those whose derivations can end. The start's stay first."""
    shortest = _shortest_sources(rules)
    useful = (rule for rule in rules if _length(rule.items, shortest) < math.inf)
    return sorted(useful, key=lambda rule: rule.name != rules[0].name)


def longest_source(rules: Sequence[Rule]) -> float:
    """Infinite for a recursive grammar, and 0 for one that derives nothing."""
    start, named = rules[0].name, _by_name(_useful(rules))
    uses, waiting = dict[str, set[str]](), [start]
    while waiting:
        name = waiting.pop()
        uses[name] = {item for rule in named[name] for item in rule.items if isinstance(item, str)}
        waiting += uses[name] - uses.keys()
    lengths: dict[str, float] = {}
    try:
        for name in TopologicalSorter(uses).static_order():
            lengths[name] = max((_length(rule.items, lengths) for rule in named[name]), default=0)
    except CycleError:
        return math.inf
    return lengths[start]
