"""Names of symbols and classes: typed, in a file of their own, or saved beside the weights."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from numbers import Integral
from pathlib import Path
from typing import Any

from rnn2fsa.automata.alphabet import composed
from rnn2fsa.automata.machines import Output, plain_output
from rnn2fsa.errors import InputError
from rnn2fsa.files import read_text

Names = list[str] | dict[int, str]  # in order, or by row

_SYMBOL_KEYS = re.compile(
    r"alphabet|vocab(ulary)?(_?(list|dict|itos|stoi))?|symbols|tokens|(all_?)?(chars|characters|letters)|itos|stoi|itoc|ctoi"
    r"|(char|word|token|tok|sym|symbol|letter|[cwt])s?_?(2|to)_?(i|id|idx|ix|index|int)s?"
    r"|(i|id|idx|ix|index|int)_?(2|to)_?(char|word|token|tok|sym|symbol|letter|[cwt])s?"
)
_CLASS_KEYS = re.compile(
    r"classes|(class|label|target)_?names|labels|(all_?)?categories|outputs|(label|tag)_?vocab"
    r"|(class|label|tag)_?(2|to)_?(id|idx|ix|index)|(id|idx|ix|index)_?(2|to)_?(class|label|tag)"
)
_OF_CLASSES = re.compile(r"label|tag|class|target|tgt|trg|out")
_FILE_NAME = re.compile(
    r"[\w.~/\\: -]*\w\.(json|txt|csv|tsv|vocab|gz)|[\w.~-]*(/[\w.-]{2,})+", re.I
)
_ROW = r'"?(?P<row>\d{1,9})(\.0)?"?'
_NUMBERED_LINES = (
    re.compile(rf"(?P<name>.{{1,200}}?) ?[\t,; ] ?{_ROW}([\t,;].*)?"),
    re.compile(rf"{_ROW} ?[\t,; ] ?(?P<name>.+)"),
)
_MOST_MARKERS = 5  # a string that is further from the rows is a setting, not an alphabet
_COLUMN_TITLES = {"symbol", "symbols", "token", "tokens", "alphabet", "vocabulary", "vocab"}


def given_symbols(given: Any) -> Names:
    return _given(given, _SYMBOL_KEYS, "--alphabet")


def given_classes(given: Any) -> list[Output]:
    if not isinstance(given, str | os.PathLike | Mapping):
        return [plain_output(output) for output in given]
    names = _given(given, _CLASS_KEYS, "--classes")
    return _as_outputs(list(names.values()) if isinstance(names, dict) else names)


def saved_symbols(beside: Mapping[str, Any], rows: int) -> tuple[str, Names] | None:
    """The vocabulary that fits the model's input rows best, and its key."""
    found = [
        (path, names)
        for path, names in _saved(beside, _SYMBOL_KEYS)
        if not _OF_CLASSES.search(path.lower())
        and (not isinstance(beside[path], str) or len(names) <= rows < len(names) + _MOST_MARKERS)
    ]
    return min(found, key=lambda item: abs(len(item[1]) - rows), default=None)


def saved_classes(beside: Mapping[str, Any], count: int) -> list[Output] | None:
    for path, names in _saved(beside, _CLASS_KEYS):
        if isinstance(beside[path], str) and not beside[path].startswith(("[", "{")):
            continue
        if len(set(ordered := in_order(names))) == len(ordered) == count:
            return _as_outputs(ordered)
    return None


def _saved(beside: Mapping[str, Any], keys: re.Pattern[str]) -> Iterable[tuple[str, Names]]:
    for path, value in beside.items():
        if not keys.fullmatch(path.rpartition(".")[2].lower().lstrip("_")):
            continue
        try:
            if isinstance(value, str) and not _FILE_NAME.fullmatch(value):
                value = json.loads(value) if value[:2] in ('["', '{"') else list(value)
            if names := _names(value):
                yield path, names
        except (ValueError, RecursionError):
            continue


def _given(given: Any, keys: re.Pattern[str], flag: str) -> Names:
    if isinstance(given, str) and not _names_a_file(given):
        given = _typed(given, flag)
    elif isinstance(given, str | os.PathLike):
        given = _from_file(Path(given), keys, flag)
    elif isinstance(given, set | frozenset):
        raise InputError(f"{flag} is a set, which has no order. Give a list.")
    names = _names(given if isinstance(given, Mapping) else list(given))
    if not names:
        raise InputError(
            f"{flag} is not a list of names, or of names with distinct whole numbers. Correct it."
        )
    return names


def _names_a_file(text: str) -> bool:
    """Two characters, as in `01`, are symbols even beside a file of that name."""
    return bool(_FILE_NAME.fullmatch(text)) or (len(text) > 2 and os.path.isfile(text))  # noqa: PTH113


def _typed(text: str, flag: str) -> Any:
    if re.match(r'\s*(\[\s*["\'\d].*\]|\{\s*".*\})\s*$', text, re.S):
        return _json(text, flag)
    for separator in ",; ":
        items = [item.strip() for item in text.strip().split(separator)]
        # In "ab .,;" the separators are symbols. A character that repeats rules that out.
        is_plain = all(re.fullmatch(r".|[\w<>/\[\]-]+", item) for item in items)
        if len(items) > 1 and all(items) and (is_plain or len(set(text)) < len(text)):
            return items
    # A typed accent belongs to its letter, unless the letter is also listed with it.
    return list(joined if len(set(joined := composed(text))) == len(joined) else text)


def _from_file(path: Path, keys: re.Pattern[str], flag: str) -> Any:
    text = read_text(path)
    if ".json" in path.name.lower() or re.match(r'\s*[\[{]\s*"', text):
        content = _json(text, str(path))
        for holder in (content, content.get("model")) if isinstance(content, dict) else ():
            for key, value in holder.items() if isinstance(holder, dict) else ():
                if keys.fullmatch(key.lower()) and isinstance(value, list | dict | str):
                    return value if not isinstance(value, str) else list(value)
        return content if isinstance(content, list | dict) else []
    lines = [line for line in text.split("\n") if line.strip(",;\t") or len(line) == 1]
    # One line of one space is the space symbol.
    has_space = [line for line in lines if line.isspace()] == [" "] and lines[-1:] != lines[:1]
    lines = [line.strip() or line for line in lines if line.strip() or has_space]
    if len(lines) == 1:
        return _typed(lines[0], flag)
    if rows := _numbered_lines(lines, path):
        return rows
    names = [_unquoted(line) for line in lines]
    return names[1:] if names and names[0].lower() in _COLUMN_TITLES else names


def _numbered_lines(lines: list[str], path: Path) -> dict[str, int] | None:
    """A table of names and rows. Titles above it and notes below it are skipped."""
    is_table = {".csv", ".tsv"} & {suffix.lower() for suffix in path.suffixes}
    for pattern in _NUMBERED_LINES:
        pairs = {i: pair for i, line in enumerate(lines) if (pair := pattern.fullmatch(line))}
        if len(pairs) < 2 or not (is_table or 2 * len(pairs) > len(lines)):
            continue
        if odd := [lines[i] for i in range(min(pairs), max(pairs)) if i not in pairs]:
            raise InputError(f"{path} has the line {odd[0]!r}. Give one name and its row a line.")
        rows = {_unquoted(pair["name"]): int(pair["row"]) for pair in pairs.values()}
        if len(set(rows.values())) < len(pairs) or min(rows.values()) > len(rows) + 1:
            raise InputError(f"The numbers in {path} are not rows. Keep only the names.")
        return rows
    return None


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if re.fullmatch(r'".+"', cell) else cell


def _json(text: str, origin: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise InputError(f'{origin} is not valid JSON. Write a list, as in ["a", "b"].') from None


def _names(value: Any) -> Names | None:
    """From a list, or from a mapping in either direction."""
    if isinstance(value, list | tuple):
        fits = all(isinstance(item, str | Integral) for item in value)
        return [str(item) for item in value] if fits else None
    if not isinstance(value, Mapping):
        return None
    if all(isinstance(k, str | Integral) and isinstance(v, Integral) for k, v in value.items()):
        rows = {int(row): str(name) for name, row in value.items()}
    elif all(str(k).isdecimal() and isinstance(v, str) for k, v in value.items()):
        rows = {int(row): name for row, name in value.items()}
    elif all(re.fullmatch(r"\d{1,9}(\.0)?", str(row)) for row in value.values()):
        rows = {int(float(row)): str(name) for name, row in value.items()}
    else:
        return None
    return dict(sorted(rows.items())) if len(rows) == len(value) else None


def in_order(names: Names) -> list[str]:
    return list(names.values()) if isinstance(names, dict) else names


def _as_outputs(names: list[str]) -> list[Output]:
    if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", name) for name in names):
        return [int(name) for name in names]
    return list(names)
