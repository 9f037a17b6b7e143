"""Pretrained word vectors in GloVe's text format, which fastText's .vec files have too."""

import gzip
import zlib
from collections.abc import Container, Iterable, Sequence
from itertools import islice

import numpy as np

from rnn2fsa.arrays import Floats
from rnn2fsa.automata.spelling import line_error, located, quoted
from rnn2fsa.errors import InputError
from rnn2fsa.experiments.text.finding import DataFile, of_kind
from rnn2fsa.experiments.text.sentences import normal
from rnn2fsa.files import check_readable

MAX_VECTORS = 400_000  # these files list the commonest words first


def read_vectors(
    files: Sequence[DataFile], wanted: Container[str], commonest: int = 0
) -> dict[str, Floats]:
    """Of the wanted words and the first ones. The smallest file is taken, and streamed."""
    paths = [check_readable(file.path) for file in of_kind(files, "vectors")]
    if not paths:
        return {}
    path = min(paths, key=lambda path: path.stat().st_size)
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file, located(path):
            return _vectors(islice(file, MAX_VECTORS), wanted, commonest)
    except (UnicodeDecodeError, OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {error}. Save it again, as UTF-8.") from None


def _vectors(lines: Iterable[str], wanted: Container[str], commonest: int) -> dict[str, Floats]:
    vectors: dict[str, Floats] = {}
    width = 0
    for number, line in enumerate(lines, 1):
        word, _, rest = line.strip(" \t\n").replace("\t", " ").partition(" ")
        if not word or (not width and _is_header(word, rest.split())):
            continue
        width = width or len(rest.split())
        word = normal(word).lower()
        is_wanted = (number <= commonest or word in wanted) and word not in vectors
        if not is_wanted and rest and rest.count(" ") == width - 1:
            continue
        cells = rest.split()
        if len(cells) > width and not _is_number(cells[0]):  # a word with spaces in it
            continue
        try:
            vector = np.array(cells, np.float32)
        except ValueError:
            vector = np.zeros(0, np.float32)
        if not width or len(vector) != width or not np.isfinite(vector).all():
            raise line_error(
                number, f"{quoted(line)} is not a word and {width or 'its'} numbers. Mend it."
            )
        if is_wanted:
            vectors[word] = vector
    return vectors


def _is_header(word: str, cells: list[str]) -> bool:
    """fastText's two sizes, the columns' numbers as pandas writes them, a title or a comment."""
    if len(cells) == 1 and word.isdigit() and cells[0].isdigit():
        return True
    counting = ([*map(str, range(first, first + len(cells)))] for first in (0, 1))
    return (len(cells) > 2 and cells in counting) or not all(map(_is_number, cells[-1:] or [""]))


def _is_number(text: str) -> bool:
    try:
        return bool(np.isfinite(float(text)))
    except ValueError:
        return False
