"""Labels as people spell them."""

import difflib
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence

from rnn2fsa.automata.alphabet import composed
from rnn2fsa.automata.machines import Output
from rnn2fsa.automata.spelling import line_error, quoted, typed_outputs
from rnn2fsa.languages.word_formats.rows import Row

_TRUE = ("true", "accept", "accepted", "yes", "valid", "positive", "pos", "+", "1", "1.0")
_FALSE = ("false", "reject", "rejected", "no", "invalid", "negative", "neg", "-", "0", "0.0")
_TRUTH = dict.fromkeys(_TRUE, True) | dict.fromkeys(_FALSE, False)
# These mean true and false only as a pair: -1, 0 and 1 are three classes.
_PAIRS = (("1", "-1"), ("+1", "-1"), ("t", "f"), ("y", "n"))
_DECIMAL = re.compile(r"-?[0-9]+(\.[0-9]+(e[-+]?[0-9]+)?|e[-+][0-9]+)", re.IGNORECASE)
_MISSING = re.compile(r"nan|n/?a|null|none|\?|#\S+[!?]|#n/a")
_TYPO_LIKENESS = 0.75


def is_truth(text: str) -> bool:
    return _folded(text.strip()) in _TRUTH


def truth_values(texts: Collection[str]) -> dict[str, Output] | None:
    """What each text stands for, if all of them say true or false."""
    lowered = set(map(_folded, texts))
    if lowered <= _TRUTH.keys():
        return {text: _TRUTH[_folded(text)] for text in texts}
    for true, false in _PAIRS:
        if lowered == {true, false}:
            return {text: _folded(text) == true for text in texts}
    return None


def read_labels(rows: Sequence[Row], *, typed: bool) -> tuple[Output, ...] | None:
    """Booleans, numbers or class names. `typed` labels come from JSON, which tells them apart."""
    if all(row.label is None for row in rows):
        return None
    for row in rows:
        if row.label is None:
            raise line_error(row.line, "the label is missing. Label every word, or none.")
    counts = Counter(str(row.label) for row in rows)
    meanings = truth_values(counts)
    if meanings is None:
        if typed:
            return tuple(row.label for row in rows)
        if (meanings := _numbers(counts)) is None:
            _refuse_stray_label(rows, counts)
            meanings = _class_names(counts)
    return tuple(meanings[str(row.label)] for row in rows)


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()


def _refuse_stray_label(rows: Sequence[Row], counts: Counter[str]) -> None:
    """A typo or a gap among true and false would silently become a third class."""
    truths = sorted({_folded(text) for text in counts if is_truth(text)})
    if {_TRUTH[text] for text in truths} != {True, False}:
        return
    allows_a_third = not {"true", "1"} & {*truths}  # as in yes, no and maybe
    for text in counts:
        folded = _folded(text)
        is_typo = difflib.get_close_matches(folded, truths, cutoff=_TYPO_LIKENESS)
        if not is_truth(text) and (is_typo or _MISSING.fullmatch(folded) or not allows_a_third):
            raise line_error(
                next(row.line for row in rows if row.label == text),
                f"the label {quoted(text)} is not {' or '.join(truths)}. "
                "Correct it, or use a .jsonl file if it is a class of its own.",
            )


def _numbers(texts: Collection[str]) -> dict[str, Output] | None:
    decimals = {t: float(t) for t in texts if _DECIMAL.fullmatch(t) and math.isfinite(float(t))}
    integers = typed_outputs(text for text in texts if text not in decimals)
    if any(isinstance(value, str) for value in integers.values()):
        return None
    numbers = integers | decimals
    return {t: bool(n) for t, n in numbers.items()} if {*numbers.values()} <= {0, 1} else numbers


def _class_names(counts: Counter[str]) -> dict[str, Output]:
    """Names that differ in case alone take their commonest spelling. Single letters stay apart."""

    def key(text: str) -> str:
        return _folded(text) if len(text) > 1 else text

    commonest = {key(text): text for text in sorted(counts, key=lambda t: (counts[t], t))}
    return {text: composed(commonest[key(text)]) for text in counts}
