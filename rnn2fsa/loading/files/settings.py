"""The hyperparameters that were saved beside a model's weights, by name."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from rnn2fsa.loading.files.vocabulary import is_name_table

_OF_TRAINING = re.compile(r"optim|sched|callback|early_?stop|(^|\.)loops\.", re.I)
_OF_WORDS = re.compile(r"(count(er)?|freq(uency|uencie)?|(2|_to_)(id|idx|ix|index))s?$", re.I)
_MOST_WHOLE_NUMBERS = 30  # more, with nothing else among them, are the counts or rows of words
_TRUTHS = {"true": True, "yes": True, "false": False, "no": False, "none": False, "": False}


class Setting(NamedTuple):
    name: str
    value: str | float  # text is in lower case, and a switch is a bool

    def __str__(self) -> str:
        return f"{self.name}={self.value!r}"


def saved_settings(beside: Mapping[str, Any], names: str) -> Iterator[Setting]:
    """Those that the regex `names` matches in snake case, perhaps after a prefix like `use_`."""
    pattern = re.compile(rf"((use|is|do|with|has|add|apply)_)?({names})")
    for path, value in beside.items():
        if not isinstance(value, str | int | float):
            continue
        holder, _, name = path.rpartition(".")
        key = re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", name).lower()
        if pattern.fullmatch(key) and _holds_settings(holder, beside.get(holder)):
            yield Setting(name, _typed(value) if isinstance(value, str) else value)


def switched_on(beside: Mapping[str, Any], names: str) -> Setting | None:
    return next((each for each in saved_settings(beside, names) if each.value == 1), None)


def _holds_settings(path: str, holder: object) -> bool:
    """In a table of words, `attention: 1` is no setting."""
    values = list(holder.values()) if isinstance(holder, dict) else []
    are_numbers = bool(values) and all(type(value) is int for value in values)
    is_table = are_numbers and (len(values) > _MOST_WHOLE_NUMBERS or _OF_WORDS.search(path))
    return not (is_table or is_name_table(path) or _OF_TRAINING.search(path))


def _typed(text: str) -> str | float:
    """Safetensors keeps every setting as text."""
    text = text.strip().lower()
    if re.fullmatch(r"-?[0-9]{1,9}(\.[0-9]{1,20})?", text):
        return float(text) if "." in text else int(text)
    return _TRUTHS.get(text, text)
