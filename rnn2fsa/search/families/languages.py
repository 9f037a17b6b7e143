"""A pattern as a language: its regex, its shortest word, and random words from it."""

import re
from functools import cache, cached_property

import numpy as np

from rnn2fsa.arrays import Bools, Ints
from rnn2fsa.automata import regex_terms as terms
from rnn2fsa.automata import tables
from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import DFA
from rnn2fsa.automata.sampling import draw_words
from rnn2fsa.automata.specification import Specification
from rnn2fsa.automata.to_regex import to_regex
from rnn2fsa.search.families.patterns import ANY_LENGTH, Pattern, Steps, Tail, follow
from rnn2fsa.search.walks import Guide

_LONGEST_REGEX = 160  # characters, unless the pattern has no open end
_LONGEST_END = 100  # characters of the regex for a beginning or a tail
_MOST_STATES, _MOST_TRANSITIONS = 24, 20_000  # of an automaton whose regex is sought
_DRAWN_BEYOND = 30  # symbols, beyond the shortest word
_STAND_IN = 0xF0000  # the first of the private characters that stand for longer symbols


class _End:
    """The words that may begin or end a pattern: those that lead from a state to a goal."""

    def __init__(self, transitions: Ints, start: int, is_goal: Bools, longest: int) -> None:
        kept, self.transitions = tables.minimise(transitions, is_goal.astype(np.int32), start)
        self.is_goal, self.longest = is_goal[kept], longest
        self.shortest = tables.breadth_first(self.transitions, 0).path(int(self.is_goal.argmax()))
        ahead, logs, scale = self.is_goal.astype(np.float64), [], 0.0
        for _ in range(min(longest, len(self.shortest) + _DRAWN_BEYOND) + 1):
            logs.append(scale + np.log(ahead[0]) if ahead[0] else -np.inf)
            ahead = ahead[self.transitions].sum(axis=1)
            top = ahead.max() or 1
            ahead, scale = ahead / top, scale + np.log(top)
        self.log_counts = np.array(logs)
        self.lengths = np.flatnonzero(self.log_counts > -np.inf)

    @cached_property
    def _guide(self) -> Guide:
        return Guide(self.transitions)

    def uniform(self, lengths: Ints, rng: np.random.Generator) -> WordBatch:
        return draw_words(self.transitions, self.is_goal, 0, lengths, rng)

    def skewed(self, count: int, rng: np.random.Generator) -> WordBatch:
        lengths = rng.choice(self.lengths, (count, 2)).min(axis=1)
        return self._guide.walks(np.flatnonzero(self.is_goal), lengths, rng, True, edited=False)

    @property
    def has_one_word(self) -> bool:
        return len(self.lengths) == 1 and bool(self.log_counts.max() < np.log(1.5))

    @property
    def is_simple(self) -> bool:
        most = _MOST_STATES if self.longest == ANY_LENGTH else 3
        is_small = len(self.is_goal) <= most and self.transitions.size <= _MOST_TRANSITIONS
        return is_small or not self.lengths.any()

    def language(self, letters: Alphabet) -> DFA:
        language = DFA(letters, self.transitions, self.is_goal)
        if self.longest == ANY_LENGTH:
            return language
        counter = np.minimum(np.arange(1, self.longest + 3), self.longest + 1)
        rows = np.repeat(counter[:, None], len(letters), axis=1)
        return (language & DFA(letters, rows, np.arange(len(rows)) <= self.longest)).minimised()


class PatternLanguages:
    """The languages of patterns over one automaton. It keeps what they have in common."""

    def __init__(self, table: Specification, alphabet: Alphabet) -> None:
        self._table, self._alphabet = table, alphabet
        self._letters = alphabet
        if not alphabet.is_characters:
            self._letters = Alphabet(chr(_STAND_IN + at) for at in range(len(alphabet)))
        self._head, self._tail = cache(self._new_head), cache(self._new_tail)
        self._end_regex, self._branches = cache(self._new_end_regex), cache(self._new_branches)

    def is_simple(self, pattern: Pattern) -> bool:
        """Whether a regex is worth seeking, which takes far longer than this."""
        ends = [end for branch in self._branches(pattern) for end in branch]
        states = sum(len(end.is_goal) for end in ends if end.lengths.any())
        return bool(ends) and all(end.is_simple for end in ends) and states <= _MOST_STATES

    def regex(self, pattern: Pattern) -> str | None:
        """`None` if it would be too long to read."""
        branches = []
        for head, tail in self._branches(pattern):
            if (last := self._end_regex(tail)) is None or (first := self._end_regex(head)) is None:
                return None
            branches.append(self._joined(first, pattern, last))
        text = self._spelled("|".join(branches))
        is_closed = pattern.starts is None and not pattern.tail.longest
        return text if branches and (is_closed or len(text) <= _LONGEST_REGEX) else None

    def _joined(self, head: str, pattern: Pattern, tail: str) -> str:
        """The ends give up what only repeats the cycle: `a+`, `a{9,}` and `a*` make `a{10,}`."""
        before, cycle, after = map(self._term, pattern.core)
        repeats, once_or_more = pattern.repeats, terms.repeated(cycle, 1, None).text
        if pattern.core.cycle and not pattern.core.before:
            ending = re.fullmatch(rf"((?:\\.|[^\\])*){re.escape(once_or_more[:-1])}([*+])", head)
            head, repeats = (ending[1], repeats + (ending[2] == "+")) if ending else (head, repeats)
        if pattern.core.cycle and not pattern.core.after:
            again = rf"{re.escape(once_or_more[:-1])}([*+])"
            if beginning := re.match(again, tail):
                tail, repeats = tail[beginning.end() :], repeats + (beginning[1] == "+")
        return (
            head + terms.sequence([before, terms.repeated(cycle, repeats, None), after]).text + tail
        )

    def plainest(self, pattern: Pattern) -> Pattern:
        """The same language, without the starts and the conditions that make no difference."""
        branches = self._branches(pattern)
        if not any(head.lengths.any() for head, _ in branches):
            pattern = pattern._replace(starts=None)
        elif pattern.starts:
            used = (
                start
                for start in pattern.starts
                if self._branches(pattern._replace(starts=(start,)))
            )
            pattern = pattern._replace(starts=tuple(used))
        if not any(tail.lengths.any() for _, tail in branches):
            return pattern._replace(tail=Tail(0))
        if len(branches) == 1 and (tail := branches[0][1]).has_one_word:
            after = (*pattern.core.after, *((symbol,) for symbol in tail.shortest))
            return pattern._replace(core=pattern.core._replace(after=after), tail=Tail(0))
        plain = pattern._replace(tail=Tail(pattern.tail.longest))
        ours, theirs = (
            [(tail.transitions.tolist(), tail.is_goal.tolist()) for _, tail in self._branches(each)]
            for each in (pattern, plain)
        )
        return plain if ours == theirs else pattern

    def text(self, steps: Steps) -> str:
        return self._spelled(self._term(steps).text)

    def shortest(self, pattern: Pattern) -> tuple[list[int], list[int]]:
        """A shortest word, as its beginning and the rest."""
        before, cycle, after = ([symbols[0] for symbols in steps] for steps in pattern.core)
        core = before + cycle * pattern.repeats + after
        options = [(head.shortest, core + tail.shortest) for head, tail in self._branches(pattern)]
        return min(options, key=lambda option: sum(map(len, option)))

    def draw(self, pattern: Pattern, count: int, rng: np.random.Generator) -> WordBatch:
        """Five sixths are nearly uniform for their length. The rest have skewed odds."""
        branches, parts = self._branches(pattern), []
        each = count // (6 * len(branches))
        shapes = _uniform_shapes(branches, pattern.core.cycle, count - each * len(branches), rng)
        for number, (head, tail) in enumerate(branches):
            before, extra, after = shapes[shapes[:, 0] == number, 1:].T
            extra = np.append(extra, rng.integers(pattern.repeats // 2 + 1, size=each))
            heads = WordBatch.join([head.uniform(before, rng), head.skewed(each, rng)])
            tails = WordBatch.join([tail.uniform(after, rng), tail.skewed(each, rng)])
            parts.append(heads.followed_by(_cores(pattern, extra, rng)).followed_by(tails))
        return WordBatch.join(parts)

    def _new_branches(self, pattern: Pattern) -> list[tuple[_End, _End]]:
        """Beginnings and tails, for each state that the core leads to and a tail can follow."""
        starts = np.array(pattern.states)
        ends, branches = follow(self._table.transitions, starts, pattern.core)[0], []
        for end in np.unique(ends).tolist():
            if len((tail := self._tail(end, pattern.tail, pattern.wanted, pattern.answer)).lengths):
                own = pattern.starts and tuple(starts[ends == end].tolist())
                branches.append((self._head(own), tail))
        return branches

    def _new_head(self, starts: tuple[int, ...] | None) -> _End:
        is_goal = np.isin(np.arange(len(self._table.wanted)), starts or 0)
        return _End(self._table.transitions, 0, is_goal, ANY_LENGTH if starts else 0)

    def _new_tail(self, start: int, tail: Tail, wanted: int, answer: int) -> _End:
        transitions, classes = self._table.transitions, self._table.wanted
        if tail.like is None:
            return _End(transitions, start, classes == wanted, tail.longest)
        size = len(classes)
        pairs = (transitions[:, None] * size + transitions).reshape(size * size, -1)
        is_goal = ((classes == wanted)[:, None] & (classes == answer)).ravel()
        return _End(pairs, start * size + tail.like, is_goal, tail.longest)

    def _new_end_regex(self, end: _End) -> str | None:
        if not end.lengths.any():
            return ""
        allowed = _LONGEST_END if self._alphabet.is_characters else 10 * _LONGEST_END
        text = to_regex(end.language(self._letters), max_length=allowed)
        return f"({text})" if text and _has_options(text) else text

    def _term(self, steps: Steps) -> terms.Term:
        return terms.sequence(terms.one_of(self._letters.decode(symbols)) for symbols in steps)

    def _spelled(self, text: str) -> str:
        """Longer symbols are matched as words are printed, with spaces between them."""
        if self._alphabet.is_characters:
            return text

        def symbols(found: re.Match[str]) -> str:
            codes = re.findall(r"U(\w{8})", found[0])
            if len(codes) == len(self._alphabet) > 2:
                return r"(\S+( |$))"
            names = [re.escape(self._alphabet[int(code, 16) - _STAND_IN]) for code in codes]
            return f"({names[0]} ?)" if len(names) == 1 else f"(({'|'.join(names)}) ?)"

        return re.sub(r"\[.*?\]|\\U\w{8}", symbols, text)


def _has_options(regex: str) -> bool:
    """Whether it has a `|` outside all brackets."""
    depth = 0
    for token in re.findall(r"\\.|\[(?:\\.|[^\]])*\]|.", regex):
        depth += (token == "(") - (token == ")")
        if token == "|" and not depth:
            return True
    return False


def _uniform_shapes(
    branches: list[tuple[_End, _End]], cycle: Steps, count: int, rng: np.random.Generator
) -> Ints:
    """Rows of a branch, a beginning's length, further repeats of the cycle and a tail's length.

    The whole length is uniform, and a shape of that length is as likely as it has words.
    """
    extra = np.arange(_DRAWN_BEYOND // len(cycle) + 1 if cycle else 1)
    choices = sum(np.log(len(symbols)) for symbols in cycle)
    parts, logs = [], []
    for number, (head, tail) in enumerate(branches):
        grid = np.reshape(np.meshgrid([number], head.lengths, extra, tail.lengths), (4, -1))
        parts.append(grid.T)
        logs.append(head.log_counts[grid[1]] + choices * grid[2] + tail.log_counts[grid[3]])
    shapes = np.concatenate(parts)
    lengths = shapes @ [0, 1, len(cycle), 1]
    kept = lengths <= lengths.min() + _DRAWN_BEYOND
    odds = np.exp(np.concatenate(logs)[kept] - np.concatenate(logs)[kept].max()) + 1e-300
    odds /= np.bincount(lengths[kept], odds)[lengths[kept]]
    return np.asarray(rng.choice(shapes[kept], count, p=odds / odds.sum()))


def _cores(pattern: Pattern, extra: Ints, rng: np.random.Generator) -> WordBatch:
    before, cycle, after = pattern.core
    steps = before + cycle + after
    sizes, symbols = np.array([*map(len, steps)]), np.concatenate(steps)
    first, middle, last = np.split(np.arange(len(steps)), np.cumsum([len(before), len(cycle)]))
    places = WordBatch.of(
        np.concatenate([first, np.tile(middle, pattern.repeats + more), last]) for more in extra
    )
    chosen = (np.cumsum(sizes) - sizes)[places.symbols] + rng.integers(sizes[places.symbols])
    return WordBatch(symbols[chosen].astype(np.int32), places.offsets)
