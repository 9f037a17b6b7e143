"""Names of symbols and classes: typed, in a file of their own, or saved beside the weights."""

import json
import os
import pickle
import re
from collections.abc import Iterable, Mapping
from numbers import Integral
from pathlib import Path
from typing import Any

from rnn2fsa.automata.machines import Output, plain_output
from rnn2fsa.errors import InputError
from rnn2fsa.files import check_readable, read_text
from rnn2fsa.loading.files.name_lists import (
    names_in_text,
    parsed_json,
    refuse_settings,
    typed_names,
)

Names = list[str] | dict[int, str]  # in order, or by row

_SYMBOL_KEYS = re.compile(
    r"alphabet|vocab(ulary)?(_?(list|dict|itos|stoi))?|symbols|tokens|(all_?)?(chars|characters|letters)|itos|stoi|itoc|ctoi"
    r"|(char|word|token|tok|sym|symbol|letter|[cwt])s?_?(2|to)_?(i|id|idx|ix|index|int)s?"
    r"|(i|id|idx|ix|index|int)_?(2|to)_?(char|word|token|tok|sym|symbol|letter|[cwt])s?"
    r"|(char|word|token)_index|index_(char|word|token)"
)
_CLASS_KEYS = re.compile(
    r"classes|(class|label|target)_?names|labels|(all_?)?categories|outputs|(label|tag)_?vocab"
    r"|(class|label|tag)_?(2|to)_?(id|idx|ix|index)|(id|idx|ix|index)_?(2|to)_?(class|label|tag)"
)
_OF_CLASSES = re.compile(r"label|tag|class|target|tgt|trg|out")
_FILE_NAME = re.compile(
    r"[\w.~/\\: -]*\w\.(json|txt|csv|tsv|vocab|gz|pkl|pickle|pth?|npy)|[\w.~-]*(/[\w.-]{2,})+", re.I
)
_BINARY = re.compile(rb"\x93NUMPY|\x89HDF|\n.\n.<unk>", re.S)  # NumPy, HDF5, SentencePiece
_MOST_MARKERS = 5  # a string that is further from the rows is a setting, not an alphabet


def given_symbols(given: Any) -> Names:
    return _given(given, _SYMBOL_KEYS, "--alphabet")


def given_classes(given: Any) -> list[Output]:
    if not isinstance(given, str | os.PathLike | Mapping):
        return [plain_output(output) for output in given]
    names = _given(given, _CLASS_KEYS, "--classes")
    return _as_outputs(in_order(names))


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


def is_name_table(path: str) -> bool:
    """Whether the keys under this path are symbols or classes."""
    key = path.rpartition(".")[2].lower().lstrip("_")
    return bool(_SYMBOL_KEYS.fullmatch(key) or _CLASS_KEYS.fullmatch(key))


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
        given = typed_names(given, flag)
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


def _from_file(path: Path, keys: re.Pattern[str], flag: str) -> Any:
    with check_readable(path).open("rb") as file:
        head = file.read(16)
    export = f"Write the names to a JSON list, in order, and give that as {flag}."
    if _BINARY.match(head):
        raise InputError(f"{path} is neither text nor a pickle. {export}")
    if head.startswith((pickle.PROTO, b"PK\3\4")):
        content = _unpickled(path, export)
    else:
        text = read_text(path)
        if ".json" not in path.name.lower() and not re.match(r'\s*[\[{]\s*"', text):
            return names_in_text(text, path)
        content = parsed_json(text, str(path))
    members = content if isinstance(content, dict) else {}
    for holder in (members, members.get("model"), members.get("config")):
        values = {str(key): v for key, v in holder.items()} if isinstance(holder, dict) else {}
        for _, names in _saved(values, keys):
            return names
    if not _names(content):
        held = f"the keys {', '.join(map(str, list(members)[:6]))}" if members else "something else"
        raise InputError(f"{path} holds no list of names or table of rows, but {held}. {export}")
    refuse_settings([str(key) for key in members], path)
    return content


def _unpickled(path: Path, remedy: str) -> Any:
    """An object of the owner's class gives its attributes."""
    from rnn2fsa.loading.files.pickles import StandIn, load_pickled  # which imports torch

    try:
        content = load_pickled(path, plain=True)
    except InputError:
        raise InputError(
            f"{path} is a pickle that is damaged or cannot be read without running code. {remedy}"
        ) from None
    if not isinstance(content, StandIn):
        return content
    return {name: value for name, value in vars(content).items() if not isinstance(value, int)}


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
