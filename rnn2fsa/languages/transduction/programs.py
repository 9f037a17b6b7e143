"""Learning to Execute (Zaremba and Sutskever 2014): read a sum or a program, and write its value.

Training mixes the difficulties: half of the draws have the set digits and nesting, and the others
any up to those. Tests have the set ones. A program is a tree, which gives its text and its value.
Its lines are joined by line breaks, so the text is Python as it stands.
"""

from dataclasses import dataclass
from random import Random
from typing import Literal

from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.languages.transduction.tasks import Pair

_DIGITS = "0123456789"
_NAMES = "abcdefghij"

Operation = Literal["+", "-", "*", "<", ">", "=", "+=", "-="]
_OPERATIONS: tuple[Operation, ...] = ("+", "+", "-", "-", "*", "*", "<", ">", "=", "=", "+=", "-=")


@dataclass(frozen=True)
class SyntaxTree:
    """An operation on a smaller tree and on numbers.

    `<` and `>` choose between the smaller tree and a number, `=` names it, and `+=` and `-=` change
    it in a loop.
    """

    operation: Operation
    inner: "SyntaxTree | int"
    numbers: tuple[int, int, int]
    small: int  # a factor, or a loop's turns
    name: str


def value_of(tree: SyntaxTree | int) -> int:
    if isinstance(tree, int):
        return tree
    inner, (a, b, c) = value_of(tree.inner), tree.numbers
    return {
        "+": inner + a,
        "-": inner - a,
        "*": inner * tree.small,
        "<": inner if a < b else c,
        ">": inner if a > b else c,
        "=": inner,
        "+=": inner + tree.small * a,
        "-=": inner - tree.small * a,
    }[tree.operation]


def text_of(tree: SyntaxTree | int) -> str:
    statements, expression = _written(tree)
    return "\n".join([*statements, f"print({expression})"])


def _written(tree: SyntaxTree | int) -> tuple[list[str], str]:
    """The statements that must come first, and the expression."""
    if isinstance(tree, int):
        return [], str(tree)
    (lines, inner), (a, b, c), name = _written(tree.inner), tree.numbers, tree.name
    match sign := tree.operation:
        case "+" | "-":
            return lines, f"({inner}{sign}{a})"
        case "*":
            return lines, f"({inner}*{tree.small})"
        case "<" | ">":
            return lines, f"({inner} if {a}{sign}{b} else {c})"
        case "=":
            return [*lines, f"{name}={inner}"], name
    return [*lines, f"{name}={inner}", f"for x in range({tree.small}):{name}{sign}{a}"], name


def draw_tree(rng: Random, digits: int, nesting: int) -> SyntaxTree | int:
    """Factors and loops stay small, at most 4 times `digits`, as in the paper."""
    top = 10**digits
    tree: SyntaxTree | int = rng.randrange(1, top)
    for _ in range(nesting):
        numbers = (rng.randrange(1, top), rng.randrange(1, top), rng.randrange(1, top))
        small = rng.randint(1, 4 * digits)
        tree = SyntaxTree(rng.choice(_OPERATIONS), tree, numbers, small, rng.choice(_NAMES))
    return tree


@dataclass(frozen=True)
class ProgramTask:
    digits: int
    nesting: int

    sources = Alphabet(sorted({*_DIGITS, *_NAMES, *"\n ()*+-:<=>", *"print if else for x range"}))
    targets = Alphabet(f"{_DIGITS}-")

    def draw(self, rng: Random, *, for_test: bool) -> Pair:
        digits, nesting = self.digits, self.nesting
        if not for_test and rng.random() < 0.5:
            digits, nesting = rng.randint(1, digits), rng.randint(1, nesting)
        tree = draw_tree(rng, digits, nesting)
        return tuple(text_of(tree)), tuple(str(value_of(tree)))


@dataclass(frozen=True)
class Addition:
    digits: int

    sources = Alphabet(f"{_DIGITS}+")
    targets = Alphabet(_DIGITS)

    def draw(self, rng: Random, *, for_test: bool) -> Pair:
        digits = self.digits if for_test or rng.random() < 0.5 else rng.randint(1, self.digits)
        a, b = (rng.randrange(10 ** (digits - 1), 10**digits) for _ in range(2))
        return tuple(f"{a}+{b}"), tuple(str(a + b))
