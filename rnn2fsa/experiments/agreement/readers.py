"""The published agreement sets, in their own formats."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from rnn2fsa.automata.spelling import line_error, located, quoted
from rnn2fsa.errors import InputError
from rnn2fsa.experiments.agreement.items import Item, english_number, english_other_form
from rnn2fsa.experiments.text.finding import DataFile, numbered_lines, split_words, uncommented_rows
from rnn2fsa.experiments.text.lexicon import PENN_TAGS
from rnn2fsa.experiments.text.plain import tokenised
from rnn2fsa.experiments.text.sentences import Words
from rnn2fsa.languages.spreadsheets import read_table

Lines = Iterable[tuple[int, str]]

_NUMBERS = {"vbz": 0, "vbp": 1, "sing": 0, "plur": 1}
_LINZEN_COLUMNS, _COLOURLESS_COLUMNS = 4, 12


def read_prefixes(file: DataFile) -> list[Item]:
    """Linzen et al.: VBZ or VBP, and the words before the verb. The name counts the attractors."""
    last = file.name.rpartition(".")[2]
    attractors = int(last) if last.isdecimal() else None
    items, lines = [], _filled(file.path)
    with located(file.path):
        for line, text in lines:
            label, *rest = text.split(None, 1)
            number, words = _number(line, label), _words(line, "".join(rest))
            items.append(Item(words=words, verb=len(words), number=number, attractors=attractors))
    return items


def read_positions(file: DataFile) -> list[tuple[Item, int]]:
    """Linzen et al.: whole sentences with both forms of the verb, and the subject's position."""
    items, lines = [], _filled(file.path)
    is_full_set = file.name.startswith("agr_")  # its positions count from 1
    places = ("subj_index", "verb_index") if is_full_set else ("subj_idx", "verb_idx")
    columns = ("sentence", "verb_pos", *places, *("verb", "inflected_verb") * (not is_full_set))
    with located(file.path):
        # The published set has sentences that begin with #.
        for line, row in (read_table if is_full_set else uncommented_rows)(lines, columns):
            words = _words(line, row["sentence"])
            subject, verb = (_position(line, row[key], len(words), is_full_set) for key in places)
            if subject >= verb:
                raise line_error(line, "the subject is not before the verb. Mend the positions.")
            form = words[verb] if is_full_set else _form(line, row["verb"])
            if is_full_set:
                other = {"VBZ": "VBP", "VBP": "VBZ"}.get(form) or english_other_form(form)
            else:
                other = _form(line, row["inflected_verb"])
            words = (*words[:verb], form, *words[verb + 1 :])
            number = _number(line, row["verb_pos"])
            items.append((Item(words=words, verb=verb, number=number, other_form=other), subject))
    return items


def read_colourless(file: DataFile) -> list[tuple[str, Item]]:
    """Gulordava et al.: a .tab file, or a .gold file with its .text. Each item's set is named."""
    lines = _filled(file.path)
    if file.name.endswith(".tab"):
        with located(file.path):
            return list(_colourless_table(lines))
    name = file.path.name
    cut = name.lower().rindex(".gold")
    beside = file.path.with_name(f"{name[:cut]}.text{name[cut + len('.gold') :]}")
    sentences = _filled(beside)
    if len(sentences) != len(lines):
        raise InputError(
            f"{file.path} has {len(lines):,} rows but {beside} has {len(sentences):,}. "
            "Give a sentence for each row."
        )
    with located(beside):
        texts = [_words(line, text) for line, text in sentences]
    with located(file.path):
        return [_gold_item(*line, words) for line, words in zip(lines, texts, strict=True)]


def read_blimp(file: DataFile) -> list[Item]:
    """Where a pair changes the subject, we take its good sentence and change the verb."""
    items, lines = [], _filled(file.path)
    with located(file.path):
        for line, text in lines:
            try:
                row = json.loads(text)
                good, bad = tokenised(row["sentence_good"]), tokenised(row["sentence_bad"])
                before = row.get("one_prefix_prefix") or row["two_prefix_prefix_good"]
                verb = len(tokenised(before))
                form = good[verb]
                other = bad[verb] if "one_prefix_prefix" in row else english_other_form(form)
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
                raise line_error(
                    line,
                    f"{quoted(text)} is no pair of BLiMP. Give a JSON object with sentence_good, "
                    "sentence_bad and the prefix before the verb.",
                ) from None
            words = split_words(line, " ".join(good))
            items.append(
                Item(words=words, verb=verb, number=english_number(form), other_form=other)
            )
    return items


def _colourless_table(lines: Lines) -> Iterator[tuple[str, Item]]:
    columns = ("correct_number", "form", "class", "type", "len_prefix", "sent")
    rows = uncommented_rows(lines, columns)
    for line, row in rows:
        wrong = next(rows, (line, row))[1]
        if (row["class"].lower(), wrong["class"].lower()) != ("correct", "wrong"):
            raise line_error(
                line, "a row of class correct is due, then one of class wrong. Add it."
            )
        words = _words(line, row["sent"])
        item = _put(
            line, words, row["len_prefix"], row["form"], wrong["form"], row["correct_number"]
        )
        yield "Gulordava, " + ("original" if row["type"].lower() == "original" else "nonce"), item


def _gold_item(line: int, text: str, words: Words) -> tuple[str, Item]:
    cells = text.split("\t")
    if len(cells) == _COLOURLESS_COLUMNS:
        number = cells[5].partition("Number=")[2].partition("|")[0]
        item = _put(line, words, cells[3], cells[6], cells[7], number)
        return "Gulordava, " + ("original" if cells[2] == "0" else "nonce"), item
    if len(cells := text.split()) != _LINZEN_COLUMNS or not cells[3].isdecimal():
        raise line_error(
            line,
            f"{quoted(text)} is not the verb's position, its two forms and the attractors, nor "
            f"{_COLOURLESS_COLUMNS} columns. Mend it.",
        )
    number = ("sing", "plur")[english_number(cells[1].lower())]
    item = _put(line, words, cells[0], cells[1], cells[2], number, int(cells[3][:9]))
    return "Gulordava, Wikipedia", item


def _put(
    line: int,
    words: Words,
    place: str,
    right: str,
    wrong: str,
    number: str,
    attractors: int | None = None,
) -> Item:
    verb = _position(line, place, len(words), False)
    return Item(
        words=(*words[:verb], _form(line, right), *words[verb + 1 :]),
        verb=verb,
        number=_number(line, number),
        other_form=_form(line, wrong),
        attractors=attractors,
    )


def _filled(path: Path) -> list[tuple[int, str]]:
    lines = [(number, line) for number, line in numbered_lines(path) if line.strip(" \t,;")]
    if not lines:
        raise InputError(f"{path} holds no rows. Save or copy it again.")
    return lines


def _words(line: int, text: str) -> Words:
    words = split_words(line, text.strip().removesuffix("<eos>"))
    return tuple(word if word in PENN_TAGS else word.lower() for word in words)


def _form(line: int, text: str) -> str:
    return "_".join(_words(line, text))


def _number(line: int, label: str) -> int:
    if label.lower() not in _NUMBERS:
        raise line_error(line, f"{quoted(label)} is no number. Give VBZ or VBP, or Sing or Plur.")
    return _NUMBERS[label.lower()]


def _position(line: int, text: str, length: int, first: int) -> int:
    if not (text.isdecimal() and len(text) < 9 and 0 <= int(text) - first < length):
        raise line_error(
            line,
            f"{quoted(text)} is outside the sentence. Give {first:d} to {length + first - 1}.",
        )
    return int(text) - first
