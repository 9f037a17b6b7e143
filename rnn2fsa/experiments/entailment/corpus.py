"""Labelled pairs of sentences, from the files of SNLI and SICK."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, cast

from rnn2fsa.automata.spelling import format_suffix, line_error, located, quoted
from rnn2fsa.errors import InputError
from rnn2fsa.experiments.text.finding import DataFile, numbered_lines, uncommented_rows
from rnn2fsa.experiments.text.sentences import Part, Splits, Words, part_of
from rnn2fsa.networks.text.pairs import MAX_FIXED_WORDS, split_text

LABELS = ("entailment", "neutral", "contradiction")

_NO_LABEL = "-"
_FIELDS = (  # the names that each may have
    ("sentence1", "sentence_a", "premise"),
    ("sentence2", "sentence_b", "hypothesis"),
    ("gold_label", "entailment_judgment", "entailment_label", "label"),
)
_PART_FIELD = "semeval_set"  # of the one file that holds all of SICK
_PARTS = {"train": "training", "trial": "development", "test": "test"}

Lines = Iterable[tuple[int, str]]
Rows = Iterator[tuple[int, dict[str, Any]]]

_split = lru_cache(1 << 16)(split_text)  # premises repeat


class Pair(NamedTuple):
    premise: Words
    hypothesis: Words
    label: int  # a position in `LABELS`


def read_parts(files: Sequence[DataFile]) -> tuple[Splits[Pair], str]:
    """With a note on what was read. A part that no file has is cut from the training pairs."""
    parts, skipped, files = Splits[Pair](), 0, _without_copies(files)
    for file in files:
        for part, pair in read_pairs(file.path):
            skipped += pair is None
            parts[part or file.part or "training"].extend([pair] if pair else [])
    shares = {"development": 0.1 * (not parts.development), "test": 0.15 * (not parts.test)}
    held = {pair[:2] for pair in parts.development + parts.test}
    kept = [pair for pair in parts.training if pair[:2] not in held]
    removed = len(parts.training) - len(kept)
    parts.training.clear()
    for pair in kept:
        parts[part_of(pair.premise, **shares)].append(pair)
    names = ", ".join(file.path.name for file in files)
    for name, pairs in vars(parts).items():
        if not pairs:
            raise InputError(
                f"There is no {name} pair in {names}. Give more pairs, in files with train, dev "
                "and test in their names."
            )
    return parts, (
        f"Read {names}. Skipped {skipped:,} pairs with no gold label, and {removed:,} training "
        "pairs that are also held out."
    )


def read_pairs(path: Path) -> list[tuple[Part | None, Pair | None]]:
    """Each row's part, if it names one, and its pair, if it has a gold label."""
    lines = (line for line in numbered_lines(path) if line[1].strip(" \t,;"))
    with located(path):
        rows = (
            _objects(lines) if format_suffix(path) == ".jsonl" else uncommented_rows(lines, _FIELDS)
        )
        return [(_part(row), _pair(line, row)) for line, row in rows]


def _without_copies(files: Sequence[DataFile]) -> list[DataFile]:
    """SNLI has each part in two formats. SICK has its test twice, and also a file of all."""
    if any(file.part for file in files):
        files = [file for file in files if file.name != "sick.txt"]
    best: dict[Path, DataFile] = {}
    for file in sorted(files, key=lambda f: ("annotated" in f.name, f.name.endswith(".jsonl"))):
        best[file.path.with_name(re.sub(r"(_annotated)?\.\w+$", "", file.name))] = file
    return list(best.values())


def _objects(lines: Lines) -> Rows:
    for number, line in lines:
        try:
            yield number, {key.lower(): value for key, value in json.loads(line).items()}
        except (ValueError, RecursionError, AttributeError):
            raise line_error(number, f"{quoted(line)} is no JSON object. Mend it.") from None


def _part(row: dict[str, Any]) -> Part | None:
    return cast(Part | None, _PARTS.get(str(row.get(_PART_FIELD)).strip().lower()))


def _pair(line: int, row: dict[str, Any]) -> Pair | None:
    texts = []
    for names in _FIELDS:
        name = next((name for name in names if name in row), names[0])
        if not isinstance(text := row.get(name), str) or not text.strip():
            raise line_error(
                line, f"it has no text for {name}. Give two sentences and the name of their label."
            )
        texts.append(text)
    label, (premise, hypothesis) = texts.pop().strip().lower(), map(_split, texts)
    if label == _NO_LABEL:
        return None
    if label not in LABELS:
        raise line_error(line, f"the label is {quoted(label)}. Use {', '.join(LABELS)} or -.")
    if (longest := max(len(premise), len(hypothesis))) > MAX_FIXED_WORDS:
        raise line_error(line, f"a text has {longest:,} words. Give at most {MAX_FIXED_WORDS}.")
    return Pair(premise, hypothesis, LABELS.index(label))
