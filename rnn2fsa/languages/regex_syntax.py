"""A regex as a graph of nodes. Python's own parser reads it, so the syntax is exactly `re`'s."""

import re
import string
import unicodedata
import warnings
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from rnn2fsa.automata.alphabet import Alphabet, composed
from rnn2fsa.errors import InputError

MAX_REGEX_NODES = 100_000
MAX_REGEX_NESTING = 200  # A group, a repeat and a choice each count.
MAX_INFERRED_SYMBOLS = 5_000

# `re` has no public syntax tree.
_parser: Any = import_module("re._parser")
_compiler: Any = import_module("re._compiler")

_REFUSED = {
    "GROUPREF": "a backreference, which is not regular",
    "GROUPREF_EXISTS": "a conditional group, which needs a backreference and so is not regular",
    "ATOMIC_GROUP": "an atomic group, whose meaning depends on the order of backtracking",
    "POSSESSIVE_REPEAT": "a possessive quantifier, whose meaning depends on backtracking",
}
_PRINTABLE = "".join(map(chr, range(32, 127)))
_CATEGORIES = {
    "CATEGORY_DIGIT": string.digits,
    "CATEGORY_WORD": string.ascii_letters + string.digits + "_",
    "CATEGORY_SPACE": " \t\n",
}
# Before Python 3.14, \B does not match in an empty text.
_SOME_TEXT = "" if re.match(r"\B", "") else r"(?:(?<=[\s\S])|(?=[\s\S]))"
# Every anchor is a look-around: without and with re.MULTILINE.
_ANCHORS = {
    "AT_BEGINNING": (r"(?<![\s\S])", r"(?<![^\n])"),
    "AT_BEGINNING_STRING": (r"(?<![\s\S])",) * 2,
    "AT_END": (r"(?=\n?(?![\s\S]))", r"(?![^\n])"),
    "AT_END_STRING": (r"(?![\s\S])",) * 2,
    "AT_BOUNDARY": (r"(?<=\w)(?!\w)|(?<!\w)(?=\w)",) * 2,
    "AT_NON_BOUNDARY": (rf"(?:(?<=\w)(?=\w)|(?<!\w)(?!\w)){_SOME_TEXT}",) * 2,
}


@dataclass(frozen=True)
class Read:
    """Read a character that passes `tests[test]`."""

    test: int
    then: int


@dataclass(frozen=True)
class Fork:
    branches: list[int]  # in the order in which `re` tries them


@dataclass(frozen=True)
class Look:
    """Go on only if the part that begins at `start` matches here, or only if it does not."""

    start: int
    behind: bool
    wanted: bool
    then: int


Node = Read | Fork | Look

# MATCHED ends the regex and each look-behind. SEEN ends a look-ahead, and reads the rest.
MATCHED, SEEN = 0, 1


class RegexGraph:
    """Accents in the text are composed, unless `alphabet` has them as symbols of their own.

    A compiled pattern is taken exactly as it is.
    """

    def __init__(self, pattern: str | re.Pattern[str], alphabet: Alphabet | None = None) -> None:
        self.text, flags = (pattern, 0) if isinstance(pattern, str) else _parts(pattern)
        self._composes = isinstance(pattern, str) and not _tells_accents_apart(alphabet)
        self._in_parts: dict[str, str] = {}  # letters that the alphabet has only in parts
        if self._composes:
            self.text = composed(self.text)
        if self._composes and alphabet is not None and alphabet.has_bare_accents:
            parts = {c: unicodedata.normalize("NFD", c) for c in self.text}
            self._in_parts = {c: text for c, text in parts.items() if len(text) > 1}
        self.nodes: list[Node] = [Fork([]), Read(0, SEEN)]
        self.tests = [re.compile(r"[\s\S]")]
        self.look_behinds: list[int] = []  # Their starts, inner ones first.
        self._numbers: dict[tuple[str, int], int] = {}
        self._items: list[tuple[Any, Any]] = []
        self._own_tests: list[re.Pattern[str]] = []
        self._built = 0
        self.is_lazy = False
        if len(self.text) > MAX_REGEX_NODES:
            raise self.refusal(f"is over {MAX_REGEX_NODES:,} characters long. Shorten it")
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = _parser.parse(self.text, flags)
            self.start = self._sequence(tree, MATCHED, tree.state.flags, 0)
        except (re.error, OverflowError, ValueError) as error:
            if isinstance(error, InputError):
                raise
            raise self.refusal(f"is not valid: {error}. Write it as for Python's re") from None
        except RecursionError:
            raise self._too_deep() from None

    def refusal(self, reason: str) -> InputError:
        shown = self.text if len(self.text) <= 60 else f"{self.text[:60]}…"
        return InputError(f"The regex '{shown}' {reason}.")

    def spelling(self, symbol: str) -> str:
        """The characters as which the graph reads a symbol."""
        return composed(symbol) if self._composes else symbol

    def characters(self) -> set[str]:
        """The characters it names. A dot or a negation stands for printable ASCII."""
        found: set[str] = set()
        for operator, value in self._items:
            for kind, item in value if operator.name == "IN" else [(operator, value)]:
                if kind.name == "LITERAL":
                    found.add(chr(item))
                elif kind.name == "RANGE":
                    last = min(item[1], item[0] + MAX_INFERRED_SYMBOLS)
                    found.update(map(chr, range(item[0], last + 1)))
                else:
                    found.update(_CATEGORIES.get(str(item), _PRINTABLE))
                if len(found) > MAX_INFERRED_SYMBOLS:
                    raise self.refusal(
                        f"names over {MAX_INFERRED_SYMBOLS:,} characters. Give --alphabet"
                    )
        cased = [test for test in self._own_tests if test.flags & re.IGNORECASE]
        others = {other for other in map(str.swapcase, found) if len(other) == 1}
        return found | {other for other in others if any(test.match(other) for test in cased)}

    def reads_any(self, characters: str) -> bool:
        """Whether one of the characters can be part of a match, or the regex reads none."""
        both = characters + self.spelling(characters)
        return not self._items or any(test.search(both) for test in self._own_tests)

    def looks_outside(self) -> bool:
        """Whether a look-around or an anchor can be met at the very start or end of a match."""
        looks = [node for node in self.nodes if isinstance(node, Look)]
        ahead = self._unread([look.then for look in looks if not look.behind])
        at_start = [self.nodes[number] for number in self._unread([self.start])]
        return MATCHED in ahead or any(isinstance(node, Look) and node.behind for node in at_start)

    def _unread(self, numbers: list[int]) -> set[int]:
        """The nodes that follow from these with nothing read."""
        seen: set[int] = set()
        while numbers:
            if (number := numbers.pop()) not in seen:
                seen.add(number)
                match self.nodes[number]:
                    case Fork(branches):
                        numbers += branches
                    case Look(then=then):
                        numbers.append(then)
        return seen

    def _add(self, node: Node) -> int:
        self.nodes.append(node)
        return len(self.nodes) - 1

    def _sequence(self, items: Any, then: int, flags: int, depth: int, own: bool = True) -> int:
        """Add `items`, last first, and return where they start. An anchor's are not our `own`."""
        if depth > MAX_REGEX_NESTING:
            raise self._too_deep()
        self._built += max(len(items), 1)
        if self._built > MAX_REGEX_NODES:
            raise self.refusal(
                f"has over {MAX_REGEX_NODES:,} parts once its repeats are written out. "
                "Lower the counts in {…}"
            )
        for operator, value in reversed(list(items)):
            then = self._item(operator, value, then, flags, depth + 1, own)
        return then

    def _item(self, operator: Any, value: Any, then: int, flags: int, depth: int, own: bool) -> int:
        match operator.name:
            case "LITERAL" | "NOT_LITERAL" | "ANY" | "IN":
                test = self._test(operator, value, flags, own)
                starts = [self._add(Read(test, then))] + [
                    self._literal(parts, then, flags, own)
                    for letter, parts in self._in_parts.items()
                    if self.tests[test].match(letter)
                ]
                return self._add(Fork(starts)) if starts[1:] else starts[0]
            case "BRANCH":
                starts = [self._sequence(part, then, flags, depth, own) for part in value[1]]
                return self._add(Fork(starts))
            case "SUBPATTERN":
                kept = flags & ~_parser.TYPE_FLAGS if value[1] & _parser.TYPE_FLAGS else flags
                inner = (kept | value[1]) & ~value[2]
                return self._sequence(value[3], then, inner, depth, own)
            case "MAX_REPEAT" | "MIN_REPEAT":
                least, most, body = value
                order = -1 if operator.name == "MIN_REPEAT" else 1
                self.is_lazy |= order < 0
                start = then
                if most == _parser.MAXREPEAT:
                    branches: list[int] = []
                    loop = self._add(Fork(branches))
                    once = self._sequence(body, loop, flags, depth, own)
                    branches += [once, then][::order]
                    start, least = (once, least - 1) if least else (loop, 0)
                else:
                    for _ in range(most - least):
                        once = self._sequence(body, start, flags, depth, own)
                        start = self._add(Fork([once, then][::order]))
                for _ in range(least):
                    start = self._sequence(body, start, flags, depth, own)
                return start
            case "ASSERT" | "ASSERT_NOT":
                behind = value[0] < 0
                if behind and len(set(value[1].getwidth())) > 1:
                    raise re.error("a look-behind needs a fixed width")
                start = self._sequence(value[1], MATCHED if behind else SEEN, flags, depth, own)
                if behind:
                    self.look_behinds.append(start)
                return self._add(Look(start, behind, operator.name == "ASSERT", then))
            case "AT":
                anchor = _ANCHORS[value.name][bool(flags & re.MULTILINE)]
                return self._sequence(_parser.parse(anchor), then, flags, depth, own=False)
            case "FAILURE":
                return self._add(Fork([]))
        feature = _REFUSED.get(operator.name, f"{operator.name}, which is not supported")
        raise self.refusal(f"has {feature}. Write it without")

    def _literal(self, text: str, then: int, flags: int, own: bool) -> int:
        for character in reversed(text):
            then = self._add(Read(self._test(_parser.LITERAL, ord(character), flags, own), then))
        return then

    def _test(self, operator: Any, value: Any, flags: int, own: bool) -> int:
        """Let `re` say which characters match, with its own rules for case and for Unicode."""
        key = (f"{own} {operator} {value}", flags)
        if key not in self._numbers:
            tree = _parser.SubPattern(_parser.State(), [(operator, value)])
            self._numbers[key] = len(self.tests)
            self.tests.append(_compiler.compile(tree, flags & ~re.DEBUG))
            if own:
                self._items.append((operator, value))
                self._own_tests.append(self.tests[-1])
        return self._numbers[key]

    def _too_deep(self) -> InputError:
        return self.refusal(f"is nested over {MAX_REGEX_NESTING} deep. Flatten it")


def _tells_accents_apart(alphabet: Alphabet | None) -> bool:
    """Whether the alphabet can spell one accented letter in two ways."""
    if alphabet is None:
        return False
    symbols = set(alphabet)
    return len(set(map(composed, symbols))) < len(symbols) or any(
        len(parts := unicodedata.normalize("NFD", symbol)) > 1 and symbols >= set(parts)
        for symbol in symbols
    )


def _parts(pattern: re.Pattern[str]) -> tuple[str, int]:
    if not isinstance(pattern.pattern, str):
        raise InputError(f"{pattern!r} matches bytes. Compile it from a string.")
    return pattern.pattern, pattern.flags
