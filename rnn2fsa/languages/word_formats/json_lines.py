"""JSON Lines: a word a line, as a list of symbols, or in an object with its label."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from rnn2fsa.automata.alphabet import Word
from rnn2fsa.automata.machines import Output, plain_output
from rnn2fsa.automata.spelling import line_error, quoted
from rnn2fsa.errors import InputError
from rnn2fsa.languages.word_formats.headers import columns_named
from rnn2fsa.languages.word_formats.rows import Line, Row

_EXAMPLE = 'Write ["a", "b"] or {"word": ["a", "b"], "label": true} on each line.'


def read(lines: Sequence[Line]) -> list[Row]:
    rows = []
    for number, text in lines:
        try:
            rows.append(Row(number, *_word_and_label(json.loads(text))))
        except InputError as error:
            raise line_error(number, str(error)) from None
        except (ValueError, RecursionError):
            raise line_error(number, f"{quoted(text)} is not JSON. {_EXAMPLE}") from None
    return rows


def write(words: Sequence[Word], labels: Sequence[Output] | None) -> Iterator[str]:
    for index, word in enumerate(words):
        yield json.dumps(word if labels is None else {"word": word, "label": labels[index]})


def _word_and_label(value: Any) -> tuple[str | Word, Output]:
    word, label = value, None
    if isinstance(value, dict):
        columns = columns_named(tuple(value))
        if columns is None:
            raise InputError(f'no key is called "word". {_EXAMPLE}')
        fields = list(value.values())
        word, label = fields[columns.word], None if columns.label is None else fields[columns.label]
    match value:
        case [list(), _] | [str(), int()]:
            word, label = value
    if isinstance(word, list) and all(type(s) is int or (type(s) is str and s) for s in word):
        word = tuple(map(str, word))
    elif not isinstance(word, str):
        raise InputError(f"{quoted(word)} is not a word. {_EXAMPLE}")
    return word, plain_output(label)
