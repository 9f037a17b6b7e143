"""The experiments by name. Each has a folder here, imported when it is asked for."""

import importlib
import re
from pathlib import Path
from typing import TYPE_CHECKING, cast

from rnn2fsa.errors import InputError

if TYPE_CHECKING:
    from rnn2fsa.experiments.runner import Study

# What `--help` says of each, since it cannot import them.
ABOUT = {
    "extraction": "Tasks random, lists, parens, email. Models gru, lstm.",
    "state-tracking": "Tasks flipflop, parity, sum3, sum5, cycle5, s3, a5, s5. Models gru, lstm, "
    "mingru, mingru-negative, ssm, ssm-negative.",
    "probing": "Tasks length, content, order, state. Models cbow, glove, autoencoder, "
    "skip-thought, a checkpoint's path, or MODULE:FUNCTION.",
    "agreement": "Tasks number, grammaticality, language-model. Models lstm, gru, elman.",
    "tagging": "Task upos. Model bilstm.",
    "transduction": "Tasks copy, reversal, bigram, svo, gender, addition, program. Models lstm, "
    "stack, queue, deque. --data takes a transduction grammar.",
    "entailment": "Tasks snli, sick. Models majority, lexical, hypothesis-only, independent, "
    "conditional, conditional-shared, attention, attention-two-way, word-by-word, "
    "word-by-word-two-way.",
    "reading": "Tasks babi1 to babi20, cloze, treebank, news, mctest. Models frequency, exclusive, "
    "distance, triples, deep-lstm, uniform, attentive, impatient.",
}
NAMES = tuple(ABOUT)
PRESETS = ("smoke", "quick", "standard", "paper")


def study_named(name: str) -> "Study":
    package = f"rnn2fsa.experiments.{name.replace('-', '_')}"
    return cast("Study", importlib.import_module(f"{package}.study").STUDY)


def tasks_of(name: str) -> tuple[str, ...]:
    """As `--help` lists them, so that a misspelled one is refused before torch is imported."""
    tasks: list[str] = []
    for item in ABOUT[name].partition(".")[0].partition(" ")[2].split(", "):
        span = re.fullmatch(r"(\D+)1 to \1(\d+)", item)
        tasks += [f"{span[1]}{n}" for n in range(1, int(span[2]) + 1)] if span else [item]
    return tuple(tasks)


def chosen(what: str, given: tuple[str, ...], known: tuple[str, ...]) -> tuple[str, ...]:
    """The tasks or models that were asked for; all, if none was."""
    for name in given:
        if name.lower() not in known:
            raise InputError(f"This experiment has no {what} {name!r}. Use {', '.join(known)}.")
    return tuple(name for name in known if not given or name in map(str.lower, given))


def chosen_models(study: "Study", given: tuple[str, ...]) -> tuple[str, ...]:
    """The user's own, a path or MODULE:NAME, come last, if the experiment takes any."""
    own = [
        name
        for name in dict.fromkeys(given)
        if study.takes_own_models and name.lower() not in study.models and _is_own(name)
    ]
    named = tuple(name for name in given if name not in own)
    return (*(chosen("model", named, study.models) if named or not own else ()), *own)


def _is_own(name: str) -> bool:
    return any(mark in name for mark in ":./") or Path(name).is_file()
