"""The lengths of padding and cutting at which a reading gives exactly the labels."""

import copy
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rnn2fsa.arrays import Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.loading.evidence.labels import Labels, as_classes
from rnn2fsa.loading.inference.feeding import Feeding
from rnn2fsa.loading.inference.reading import Reading
from rnn2fsa.loading.inference.whole_words import BlackBox
from rnn2fsa.loading.options import Change, ModelOptions

_ROUND = (20, 25, 30, 32, 40, 50, 60, 64, 80, 100, 120, 128, 140, 150, 160, 200, 250, 256, 280, 300)
_LONG = (400, 500, 512, 1000, 1024)
_EVERY_LENGTH_TO = 128
_STAGES = (2, 6, 16, 48, 128)
_MOST_KEPT = 6  # of one side and row


def fitting_lengths(
    reading: Reading, options: ModelOptions, labels: Labels, hardest_first: Ints
) -> list[Change]:
    """Changes to a reading without padding, the likeliest first.

    Every length is run on two words, and only those that get both right go on to more.
    """
    feeding, of_rows = reading.feeding, _reading_rows(reading)
    if of_rows is None or feeding is None or options.pad_to:
        return []
    symbols = set(feeding.alphabet)
    usable = [index for index in hardest_first if symbols.issuperset(labels.words[index])]
    left = list(_resized(feeding, options, [len(word) for word in labels.words]))
    left = left[: reading.affordable(len(left), _STAGES[0] * _EVERY_LENGTH_TO, effort=4)]
    for stage in np.split(np.array(usable[: _STAGES[-1]], int), _STAGES):
        if not left or not len(stage):
            break
        words = WordBatch.encode(feeding.alphabet, [labels.words[index] for index in stage])
        wanted = as_classes(reading, [labels.labels[index] for index in stage])
        classes = of_rows.classes
        codes = [classes.index(x) if x in classes else len(classes) for x in wanted]
        answers = of_rows.classify(WordBatch.join([resized.fed(words) for _, resized in left]))
        fits = (answers.reshape(len(left), -1) == codes).all(axis=1)
        left = [pair for pair, fit in zip(left, fits, strict=True) if fit]
        if len(stage) > 16:
            left = _likeliest(left, 4 * _MOST_KEPT)
    return [change for change, _ in _likeliest(left, _MOST_KEPT)]


def _resized(
    feeding: Feeding, options: ModelOptions, lengths: list[int]
) -> Iterator[tuple[Change, Feeding]]:
    """A length must pad or cut a fair part of the words, or it would fit by changing nothing."""
    longest, short = max(lengths), int(np.percentile(lengths, 25))
    every = [longest, *_ROUND, *range(1, _EVERY_LENGTH_TO + 1), *_LONG]
    for length in dict.fromkeys(every):
        is_cut = length < longest and options.cut_to is None
        if is_cut:
            yield {"cut_to": length}, replace(feeding, cut_to=length)
        if options.pad_to is not None or length + feeding.marks <= min(lengths):
            continue
        for pad, row in feeding.pad_choices:
            for side in ("right", "left"):
                total = length if length != longest else length + feeding.marks
                change = {"pad_to": total, "pad_side": side, "pad": pad}
                padded = replace(feeding, pad_to=total, pad_left=side == "left", pad_row=row)
                kept = total - feeding.marks
                if 0 < kept < longest and options.cut_to is None:
                    yield change | {"cut_to": kept}, replace(padded, cut_to=kept)
                if kept > short:
                    yield change, padded


def _reading_rows(reading: Reading) -> BlackBox | None:
    """The model with the input rows as its symbols, and nothing added to them."""
    if reading.feeding is None or reading.decision.predicts:
        return None
    rows = reading.feeding.rows
    plain = Feeding(reading.feeding.alphabet, rows, tuple(range(rows + 1)), pad_to=1)
    if reading.whole_words:
        return reading.whole_words(plain)
    model = copy.copy(reading.model.reference or reading.model)
    if not isinstance(model, BlackBox):
        return None
    model.feeding = plain
    return model


def _likeliest(pairs: list[tuple[Change, Feeding]], most: int) -> list[tuple[Change, Feeding]]:
    ways: dict[object, list[tuple[Change, Feeding]]] = {}
    for change, feeding in pairs:
        ways.setdefault((change.get("pad"), change.get("pad_side")), []).append((change, feeding))
    return [pair for way in ways.values() for pair in way[:most]]
