"""Abbadingo samples: `words symbols`, then `label length symbol...` on each line.

PAutomaC and TAYSIR write the same without the label.
"""

import re
from collections.abc import Iterator, Sequence

from rnn2fsa.automata.alphabet import Alphabet, Word
from rnn2fsa.automata.machines import Output
from rnn2fsa.automata.spelling import is_integer, line_error, numbered_alphabet, quoted
from rnn2fsa.languages.word_formats.rows import Line, Row

MAX_DECLARED_SYMBOLS = 1 << 20
_UNKNOWN = "-1"
_LINES_TRIED = 200
_WITH_ATTRIBUTES = re.compile(r"(?=.*:)\s*[0-9]+(:\S+)?\s+[0-9]+(:\S+)?\s*")


def looks_like(lines: Sequence[Line]) -> bool:
    """Whether a header is followed by lines that state their own length."""
    counts, rows = header(lines[0][1]), [text.split() for _, text in lines[1:_LINES_TRIED]]
    if counts is None or not rows:
        return False
    fitting = max(_fitting(rows, 0), _fitting(rows, 1))
    if counts[0] == len(lines) - 1:
        return 2 * fitting >= len(rows)
    return 2 * fitting > len(rows) >= 2 and len(set(map(len, rows))) > 1


def refuse_attributes(lines: Sequence[Line]) -> None:
    """FlexFringe extends the layout with values after `:` and `/`."""
    rows = [text.split() for _, text in lines[1:_LINES_TRIED]]
    bare = [[field.partition(":")[0] for field in row] for row in rows]
    if rows and _WITH_ATTRIBUTES.fullmatch(lines[0][1]) and _fitting(bare, 1) == len(rows):
        raise line_error(
            lines[0][0],
            "this is FlexFringe's layout with attributes, which no automaton here can hold. "
            "Remove each `:` and what follows it in its field.",
        )


def read(lines: Sequence[Line], alphabet: Alphabet | None) -> tuple[list[Row], Alphabet | None]:
    """The rows, and the alphabet where it is given or declared."""
    (first, text), body = lines[0], lines[1:]
    if (counts := header(text)) is None:
        raise line_error(
            first, f"{quoted(text)} is no Abbadingo header. Give the numbers of words and symbols."
        )
    count, size = counts
    if count != len(body):
        raise line_error(
            first,
            f"the header promises {count:,} words, but {len(body):,} follow. "
            "Copy the file again, or correct the header.",
        )
    split = [text.split() for _, text in body]
    length_at = 1 if _fitting(split, 1) >= _fitting(split, 0) else 0
    rows = []
    for (number, text), fields in zip(body, split, strict=True):
        if not _fitting([fields], length_at):
            raise line_error(
                number,
                f"{quoted(text)} does not state its length. "
                f"Write {'a label, ' * length_at}the length, and that many symbols.",
            )
        label = fields[0] if length_at and fields[0] != _UNKNOWN else None
        rows.append(Row(number, tuple(fields[length_at + 1 :]), label))
    used = {symbol for row in rows for symbol in row.word}
    if size > MAX_DECLARED_SYMBOLS or not all(is_integer(s) and 0 <= int(s) < size for s in used):
        return rows, alphabet
    if alphabet is None:
        return rows, numbered_alphabet(size)
    if size == len(alphabet) and not any(map(is_integer, alphabet)):
        rows = [row._replace(word=alphabet.decode(map(int, row.word))) for row in rows]
    return rows, alphabet


def write(
    alphabet: Alphabet, words: Sequence[Word], labels: Sequence[Output] | None
) -> Iterator[str]:
    yield f"{len(words)} {len(alphabet)}"
    for index, word in enumerate(words):
        label = _UNKNOWN if labels is None else labels[index]
        yield " ".join(
            map(str, (int(label) if isinstance(label, bool) else label, len(word), *word))
        )


def header(text: str) -> tuple[int, int] | None:
    """The numbers of words and symbols, if the line gives them."""
    fields = text.split()
    if len(fields) == 2 and all(is_integer(field) and int(field) > 0 for field in fields):
        return int(fields[0]), int(fields[1])
    return None


def _fitting(rows: Sequence[Sequence[str]], length_at: int) -> int:
    return sum(len(r) > length_at and r[length_at] == str(len(r) - length_at - 1) for r in rows)
