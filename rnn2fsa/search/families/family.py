"""A family of faults as a result: in JSON, and in lines for the terminal."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rnn2fsa.automata.alphabet import Alphabet, Word
from rnn2fsa.automata.machines import Output
from rnn2fsa.automata.spelling import printable

_SYMBOLS_SHOWN = 500
_LONGEST_PERIOD = 40


@dataclass(frozen=True, kw_only=True)
class Family:
    """Every word of `regex` should get `expected`. The two figures come from fresh words."""

    regex: str
    network: Output
    expected: Output
    precision: float  # the share of words drawn from the regex on which the network says `network`
    precision_words: int  # distinct ones
    share: float | None  # the part of the sampled faults that the regex matches, if there were any
    share_faults: int
    example: Word  # the shortest that was found, and replayed
    sentence: str
    state: int  # where the trouble begins
    access: Word  # leads there
    cycle: str | None  # a regex for the cycle at that state which is repeated
    transitions: str | None  # or else for the steps from it

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "example": list(self.example), "access": list(self.access)}

    @staticmethod
    def from_dict(content: Mapping[str, Any]) -> "Family":
        words: dict[str, Any] = {name: tuple(content[name]) for name in ("example", "access")}
        return Family(**{**content, **words})

    @property
    def place(self) -> str:
        if self.cycle:
            return f"the cycle {self.cycle} at state {self.state}"
        return f"reading {self.transitions} from state {self.state}"

    @property
    def figures(self) -> str:
        text = f"{self.precision:.0%} of {self.precision_words} new words from the regex are faults"
        if self.precision_words == 1:
            text = f"The one word drawn from the regex is {'a' if self.precision else 'no'} fault"
        if self.share is None:
            return text
        return f"{text}, and it covers {self.share:.0%} of {self.share_faults} sampled faults"


def family_lines(families: Sequence[Family], alphabet: Alphabet) -> list[str]:
    lines = ["The faults fall into these families:"] * bool(families)
    for number, family in enumerate(families, 1):
        lines += [
            f"  {number}. {family.sentence}",
            f"     regex:    {family.regex}",
            f"     shortest: {abridged(family.example, alphabet)}",
            f"     at fault: {family.place}",
            f"     {family.figures}.",
        ]
    return list(map(printable, lines))


def abridged(word: Word, alphabet: Alphabet) -> str:
    """A long word by the cycle that fills its middle, or else by its ends."""
    if len(word) <= _SYMBOLS_SHOWN:
        return alphabet.format(word)
    middle = len(word) // 2
    for period in range(1, _LONGEST_PERIOD + 1):
        first = last = middle
        while first and word[first - 1] == word[first - 1 + period]:
            first -= 1
        while last + period < len(word) and word[last] == word[last + period]:
            last += 1
        times = (last - first) // period + 1
        if len(word) - times * period < _SYMBOLS_SHOWN // 2:
            head, cycle, tail = (
                word[:first],
                word[first : first + period],
                word[first + times * period :],
            )
            parts = [alphabet.format(head)] * bool(head) + [
                f"({alphabet.format(cycle)}) × {times:,}"
            ]
            return ", then ".join(parts + [alphabet.format(tail)] * bool(tail))
    return f"{alphabet.format(word[:60])} … {alphabet.format(word[-60:])}"
