"""The observation table of L*, to be read."""

from dataclasses import dataclass
from html import escape

from rnn2fsa.automata.alphabet import Alphabet, Word
from rnn2fsa.automata.machines import Output
from rnn2fsa.automata.spelling import counted, printable

Rows = dict[Word, tuple[Output, ...]]

_ROWS_SHOWN, _SUFFIXES_SHOWN = 60, 20  # rows in each half


@dataclass(frozen=True)
class ObservationTable:
    """A row holds the teacher's answer for its word followed by each suffix.

    Each distinct row of the `prefixes` is a state. An extension is a prefix and one more symbol,
    and its row says to which state that transition leads.
    """

    alphabet: Alphabet
    suffixes: tuple[Word, ...]
    prefixes: Rows
    extensions: Rows

    def __str__(self) -> str:
        parts = self._parts()
        columns = zip(*(line for part in parts for line in part), strict=True)
        widths = [max(map(len, column)) for column in columns]
        rule = "\n" + "-" * (sum(widths) + 2 * len(widths) - 2) + "\n"
        texts = [
            "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in part)
            for part in parts
        ]
        return "\n".join(filter(None, [rule.join(texts), self._left_out()]))

    def html(self) -> str:
        groups = []
        for part, tag in zip(self._parts(), ("th", "td", "td"), strict=True):
            lines = ("".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in line) for line in part)
            rows = "".join(f"<tr>{line}</tr>" for line in lines)
            groups.append(f'<tbody style="border-bottom: 2px solid">{rows}</tbody>')
        # The two classes keep MathJax from reading a `$` in a word.
        opening = '<table class="tex2jax_ignore mathjax_ignore">'
        return f"{opening}{''.join(groups)}</table>{self._left_out()}"

    _repr_html_ = html

    def _parts(self) -> list[list[list[str]]]:
        """The heading, the prefixes and the extensions, as lines of cells."""
        states = {row: f"q{n}" for n, row in enumerate(dict.fromkeys(self.prefixes.values()))}

        def line(word: Word, row: tuple[Output, ...]) -> list[str]:
            cells = (
                printable(str(int(x) if type(x) is bool else x)) for x in row[:_SUFFIXES_SHOWN]
            )
            return [self.alphabet.format(word), *cells, states.get(row, "")]

        heading = ["", *map(self.alphabet.format, self.suffixes[:_SUFFIXES_SHOWN]), "state"]
        halves = [[*half.items()][:_ROWS_SHOWN] for half in (self.prefixes, self.extensions)]
        return [[heading], *([line(*pair) for pair in half] for half in halves)]

    def _left_out(self) -> str:
        if len(self.extensions) <= _ROWS_SHOWN and len(self.suffixes) <= _SUFFIXES_SHOWN:
            return ""
        rows = counted(len(self.prefixes) + len(self.extensions), "row")
        return f"This is a part of {rows} and {counted(len(self.suffixes), 'column')}."
