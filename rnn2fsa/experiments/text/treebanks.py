"""Treebanks in CoNLL-U, the format of Universal Dependencies."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from rnn2fsa.automata.spelling import line_error, located, quoted
from rnn2fsa.errors import InputError
from rnn2fsa.experiments.text.finding import DataFile, numbered_lines
from rnn2fsa.experiments.text.sentences import MAX_WORDS, Sentence, Splits, Token, part_of, words_of

_COLUMNS = 10
_NOT_A_WORD = re.compile(r"[0-9]+[-.][0-9]+")  # the span of a contraction, or an empty node


def read_treebank(path: Path) -> list[Sentence]:
    lines = numbered_lines(path)
    with located(path):
        blocks = groupby(lines, lambda line: bool(line[1].strip()))
        sentences = [_sentence(list(block)) for is_filled, block in blocks if is_filled]
        if not any(sentences):
            raise InputError("It holds no sentence. Give a treebank in CoNLL-U.")
    return list(filter(None, sentences))


def treebank_parts(files: Sequence[DataFile], test_share: float = 0) -> Splits[Sentence]:
    """By the files' names. A part that no file is named for is cut from the others.

    `test_share` of the other sentences join the test files' own.
    """
    named = {file.part or "training" for file in files}
    parts: Splits[Sentence] = Splits()
    for file in files:
        role = file.part or "training"
        is_lowest = role == next(p for p in ("training", "development", "test") if p in named)
        test = test_share or 0.15 * (is_lowest and ("test" not in named or role == "test"))
        development = 0.1 * (is_lowest and ("development" not in named or role == "development"))
        for sentence in read_treebank(file.path):
            part = part_of(words_of(sentence), development=development, test=test)
            parts[part if is_lowest or part == "test" else role].append(sentence)
    return parts


def _sentence(lines: list[tuple[int, str]]) -> Sentence:
    rows = list(_rows(lines))
    if len(rows) > MAX_WORDS:
        raise line_error(rows[0][0], f"the sentence has over {MAX_WORDS:,} words. Split it.")
    heads = {"_": -1, **{str(head): head - 1 for head in range(len(rows) + 1)}}
    tokens = []
    for position, (line, cells) in enumerate(rows, 1):
        number, form, lemma, upos, xpos, features, head, relation = cells[:8]
        if number != str(position):
            raise line_error(
                line,
                f"the word's number is {quoted(number)}, and {position} was due. "
                "Number each sentence from 1, and put an empty line after it.",
            )
        if head not in heads or head == number:
            raise line_error(
                line, f"the head {quoted(head)} is no other word of the sentence. Give one, or 0."
            )
        if not form or not upos:
            raise line_error(line, "the word or its part of speech is empty. Fill it in.")
        form = "_".join(form.split())
        tokens.append(Token(form, lemma, upos.upper(), xpos, features, heads[head], relation))
    return tuple(tokens)


def _rows(lines: list[tuple[int, str]]) -> Iterator[tuple[int, list[str]]]:
    for number, line in lines:
        if line.startswith("#"):
            continue
        cells = [cell.strip() for cell in line.rstrip().split("\t")]
        if len(cells) != _COLUMNS:
            raise line_error(
                number,
                f"{quoted(line)} has {len(cells)} of CoNLL-U's {_COLUMNS} columns. "
                "Put a tab between them, and _ in an empty one.",
            )
        if cells[0].isdigit() or not _NOT_A_WORD.fullmatch(cells[0]):
            yield number, cells
