"""Names as people type them, or keep them in a text file: one a line, with or without its row."""

import json
import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import Any

from rnn2fsa.automata.alphabet import composed
from rnn2fsa.errors import InputError

_MARKER = re.compile(r"(?:<+|\[|__?|@+)\|?(/?[a-z_]*[a-z])\|?(?:>+|\]|__?|@+)", re.I)
_BARE_MARKER = re.compile(r"_?(PAD|UNK|SOS|BOS|EOS)|_(GO|START|END)|xx(pad|unk|bos|eos)")
_ROLES = {
    **dict.fromkeys(("s", "sos", "bos", "start", "begin", "cls", "go"), "start"),
    **dict.fromkeys(("bow", "sow", "startoftext"), "start"),
    **dict.fromkeys(("/s", "eos", "end", "sep", "stop", "eow", "endoftext"), "end"),
    **dict.fromkeys(("pad", "padding", "blank", "null", "empty"), "pad"),
    **dict.fromkeys(("unk", "unknown", "oov", "mask"), "unknown"),
}
_FILLER = re.compile(r"(?<![a-z])(mask|fill(er)?|nil|none|void)(token)?(?![a-z])", re.I)
_ROW = r'"?(?P<row>\d{1,9})(\.0)?"?'
_NUMBERED_LINES = (
    re.compile(rf"(?P<name>.{{1,200}}?) ?[\t,; ] ?{_ROW}([\t,;].*)?"),
    re.compile(rf"{_ROW} ?[\t,; ] ?(?P<name>.+)"),
)
_COMMENT = re.compile(r"(#|//)(\w+:\s.*|\S*\s+(?![\s,;]*\d+$)\S.*)")  # but not # with its row
_ESCAPES = {r"\t": "\t", r"\n": "\n"}
_COLUMN_TITLE = re.compile(r"(symbol|token|char|character)s?|alphabet|vocab(ulary)?", re.I)
_TABLE_HEADER = re.compile(rf"({_COLUMN_TITLE.pattern})[,;\t] ?(id|idx|index|row)", re.I)
_SETTING = re.compile(
    r"\w+_(size|len|length|dim|idx|id|index|layers|count)|(n|num)_[a-z]+|maxlen", re.I
)
_SETTING_OR_WORD = re.compile(r"#\w+|_*(size|version|length|count|comment|format|total)_*", re.I)


def marker_role(symbol: str) -> str | None:
    """`start`, `end`, `pad` or `unknown`, for names such as `<s>`, `[PAD]` and `EOS`."""
    marker = _MARKER.fullmatch(symbol) or _BARE_MARKER.fullmatch(symbol)
    if not marker:
        return None
    name = next(filter(None, marker.groups())).lower()
    return _ROLES.get(name.replace("_", "").removesuffix("token"))


def may_pad(symbol: str) -> bool:
    """Whether it is a name such as `<mask>`, which some owners pad with and others do not."""
    return bool((_MARKER.fullmatch(symbol) or symbol == "MASK") and _FILLER.search(symbol))


def typed_names(text: str, origin: str) -> Any:
    """Characters, items between separators, or JSON."""
    if re.match(r'\s*(\[\s*["\'\d].*\]|\{\s*".*\})\s*$', text, re.S):
        return parsed_json(text, origin)
    has_repeats = len(set(text)) < len(text)
    for separator in ",; ":
        items = (text.strip(" ") if separator == " " else text).split(separator)
        items = [item.strip() or item * (len(items) > 2) for item in items]
        # In "ab .,;" the separators are symbols. A character that repeats rules that out.
        is_plain = all(re.fullmatch(r".|[\w<>/\[\]-]+", item) for item in items)
        if len(items) > 1 and all(items) and (is_plain or has_repeats):
            return [_ESCAPES.get(item, item) for item in items]
    # A typed accent belongs to its letter, unless the letter is also listed with it.
    return list(joined if len(set(joined := composed(text))) == len(joined) else text)


def names_in_text(text: str, path: Path) -> Any:
    """A list, or each name's row. Comment lines and a known column title are skipped."""
    lines = _filled_lines(text)
    if rows := _numbered_lines(lines, path):
        refuse_settings(rows, path)
        return rows
    if lines and _TABLE_HEADER.fullmatch(lines[0].strip()):
        raise InputError(f"{path} has the header {lines[0]!r}. Give a name and its row a line.")
    if len(lines) == 1:
        return typed_names(lines[0].strip(), str(path))
    names = [_cell(line) for line in lines]
    names = names[1:] if names and _COLUMN_TITLE.fullmatch(names[0]) else names
    refuse_settings(names, path)
    if names and _is_title(names[0], names[1:]):
        raise _stray(names[0], path)
    if names and " " in names[-1] and _is_title(names[-1], names[:-1]):
        raise _stray(names[-1], path)
    return names


def refuse_settings(names: Collection[str], path: Path) -> None:
    """Refuse a name such as `vocab_size`, or one such as `version` among characters."""
    words = [name for name in names if not _is_character(name)]
    for word in words:
        if _SETTING.fullmatch(word) and len(names) < 1000:  # a corpus may hold any word
            raise _stray(word, path)
    if len(words) < len(names) and words and all(map(_SETTING_OR_WORD.fullmatch, words)):
        raise _stray(words[0], path)


def parsed_json(text: str, origin: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise InputError(f'{origin} is not valid JSON. Write a list, as in ["a", "b"].') from None


def _filled_lines(text: str) -> list[str]:
    """A line of one space or one tab is that symbol, unless such lines repeat."""
    lines = [line for line in text.split("\n") if not _COMMENT.fullmatch(line.strip())]
    counts = Counter(lines)
    return [
        line
        for line in lines
        if (len(line) == 1 and (counts[line] == 1 or line.strip())) or line.strip(",;\t ")
    ]


def _numbered_lines(lines: list[str], path: Path) -> dict[str, int] | None:
    """A table of names and rows. Titles above it and notes below it are skipped."""
    is_table = {".csv", ".tsv"} & {suffix.lower() for suffix in path.suffixes}
    for pattern in _NUMBERED_LINES:
        matches = [pattern.fullmatch(line.strip()) or pattern.fullmatch(line) for line in lines]
        pairs = {index: pair for index, pair in enumerate(matches) if pair}
        if len(pairs) < 2 or not (is_table or 2 * len(pairs) > len(lines)):
            continue
        between = (lines[i] for i in range(min(pairs), max(pairs)) if i not in pairs)
        if odd := next(filter(str.strip, between), None):
            raise InputError(f"{path} has the line {odd!r}. Give one name and its row a line.")
        rows = {_cell(pair["name"]): int(pair["row"]) for pair in pairs.values()}
        if len(set(rows.values())) < len(pairs) or min(rows.values()) > len(rows) + 1:
            raise InputError(f"The numbers in {path} are not rows. Keep only the names.")
        return rows
    return None


def _cell(text: str) -> str:
    text = text.strip() or text
    text = text[1:-1].replace('""', '"') if re.fullmatch(r'".+"', text) else text
    return _ESCAPES.get(text, text)


def _is_character(name: str) -> bool:
    return len(name) == 1 or marker_role(name) is not None


def _is_title(name: str, others: list[str]) -> bool:
    """A word above characters, or a phrase beside words."""
    if _is_character(name) or len(others) < 2:
        return False
    if " " in name:
        return not any(" " in other.strip() for other in others)
    return name[0] not in "<[" and not name.isdecimal() and all(map(_is_character, others))


def _stray(name: str, path: Path) -> InputError:
    return InputError(
        f"{path} has {name!r}, which looks like a title or a setting. Remove it, or, if it is a "
        "name like the others, write them all as a JSON list."
    )
