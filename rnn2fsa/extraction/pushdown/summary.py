"""A rule with a stack in words: its brackets, its grammar, and how deep the network follows it."""

from contextlib import suppress

from rnn2fsa.automata.formats.stacks import lark_lines
from rnn2fsa.automata.pushdown import Pushdown
from rnn2fsa.automata.spelling import counted, printable
from rnn2fsa.errors import InputError
from rnn2fsa.extraction.presenting import Detail
from rnn2fsa.extraction.pushdown.nesting import Nesting, NestingLevel

_GRAMMAR_LINES = 16
_LEVELS_SHOWN = 9


def stack_sections(rule: Pushdown, nesting: Nesting, notes: tuple[str, ...]) -> list[list[str]]:
    """Each is a title and its lines."""
    size, symbols = counted(rule.size, "state"), counted(len(rule.alphabet), "symbol")
    opening, closing = (printable(" ".join(side)) for side in (rule.opening, rule.closing))
    lines = [f"Rule: a pushdown automaton of {size} over {symbols}"]
    lines.append(f"Opening: {opening}    Closing: {closing}")
    with suppress(InputError):
        if len(grammar := lark_lines(rule)) <= _GRAMMAR_LINES:
            lines += ["As a grammar:", *(f"  {line}" for line in grammar)]
    return [[*lines, *map(printable, notes)], _depths(nesting)]


def nesting_dict(nesting: Nesting) -> dict[str, object]:
    levels = [vars(level) | {"followed": level.followed} for level in nesting.levels]
    return {"depth": nesting.depth, "levels": levels}


def depths_detail(nesting: Nesting) -> Detail:
    title, *_, note = _depths(nesting)
    columns = "Depth", "Members accepted", "Near misses rejected"
    return Detail(title, columns, list(map(_cells, nesting.levels)), note)


def _depths(nesting: Nesting) -> list[str]:
    levels, depth = nesting.levels, nesting.depth
    title = f"The network follows it to depth {depth}"
    if levels[-1].depth == depth:
        title += ", the deepest that was tried"
    if len(levels) > _LEVELS_SHOWN:
        step = -(-(len(levels) - 4) // (_LEVELS_SHOWN - 4))
        levels = (*levels[:-4:step], *levels[-4:])
    row = "{:>5}{:>19}{:>23}  {}".format
    return [
        f"{title}. Deeper, the rule is extrapolated.",
        row("depth", "members accepted", "near misses rejected", "").rstrip(),
        *(row(*_cells(level), "extrapolated" * (level.depth > depth)).rstrip() for level in levels),
        "A depth counts as followed where the network agrees on three in four of each.",
    ]


def _cells(level: NestingLevel) -> tuple[int, str, str]:
    return (
        level.depth,
        f"{level.accepted} of {level.members}",
        f"{level.rejected} of {level.near_misses}",
    )
