"""From a model's outputs to its answer: class names, the accepting class and the threshold."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from rnn2fsa.automata.machines import Output
from rnn2fsa.errors import InputError
from rnn2fsa.loading.files.settings import saved_settings
from rnn2fsa.loading.files.vocabulary import given_classes, saved_classes
from rnn2fsa.loading.inference.feeding import Feeding
from rnn2fsa.loading.options import NEXT, NUMBERS, Ambiguity, Assumption, ModelOptions
from rnn2fsa.networks.protocol import ACCEPTOR
from rnn2fsa.networks.recurrent.weights import DecisionLayer

_ACCEPTING = {"accept", "accepted", "true", "yes", "pos", "positive", "valid", "member", "1"}
_FEWEST_PREDICTED = 5  # with fewer, as many classes as symbols is likely to be chance
_MOST_CLASSES, _MOST_CLASSES_WITH_END = 1000, 50  # beyond these, they are surely next symbols
_THRESHOLD_KEYS = ("threshold", "best_threshold", "decision_threshold")
_TIE_BREAK = 1e-30  # lets a probability that equals the threshold accept


@dataclass(frozen=True)
class Decision:
    classes: tuple[Output, ...]
    fold: DecisionLayer | None = None  # turns the outputs into scores whose greatest is the answer
    names: tuple[Output, ...] = ()  # the user's names for reject and accept
    on_threshold: bool = False  # rather than on the greatest output
    probabilities: bool = False  # whether the threshold takes the outputs as such
    predicts: bool = False  # the outputs are next symbols, as a language model's are


def decide(
    outputs: int,
    probabilities: bool,
    options: ModelOptions,
    beside: Mapping[str, Any],
    feeding: Feeding | None = None,
) -> tuple[Decision, list[Assumption]]:
    count = max(outputs, 2)
    names = saved_classes(beside, count)
    is_named = names or options.classes is not None
    seems_to_predict = not is_named and feeding and feeding.rows == outputs >= _FEWEST_PREDICTED
    keyword = options.classes if isinstance(options.classes, str) else None
    if seems_to_predict or keyword == NEXT:
        if options.accept is not None or outputs < 2:
            raise InputError(
                "a language model has an output for each symbol, and no accepting class. "
                f"Leave out {'--accept' if outputs > 1 else '--classes'}."
            )
        guesses = [_language_model(feeding, options)] if seems_to_predict and feeding else []
        return Decision(tuple(range(outputs)), predicts=True), guesses
    if keyword == NUMBERS:
        names = None
    elif options.classes is not None:
        names = given_classes(options.classes)
        if not len(names) == len(set(names)) == count:
            raise InputError(
                f"it has {count} classes but --classes lists {len(set(names))}. Give a name for "
                "each, in the order of the outputs."
            )
    if count > 2:
        if options.threshold is not None or options.accept is not None:
            raise InputError(
                f"it has {count} classes, and --threshold and --accept are for two. Leave them out."
            )
        numbered = Assumption(f"the classes are numbered 0 to {count - 1} (--classes)", brief="")
        return Decision(tuple(names or range(count))), [] if is_named else [numbered]

    accept = _accepting(options, names)
    saved = [beside.get(key) for key in _THRESHOLD_KEYS]
    given = options.threshold or next(
        (t for t in saved if isinstance(t, float) and 0 < t < 1), None
    )
    threshold = given or 0.5
    fold = None
    on_threshold = outputs == 1 or given is not None
    if on_threshold:
        fold = _threshold_fold(outputs, probabilities, accept, threshold)
    elif accept == 0:
        swap = np.eye(2, dtype=np.float32)[::-1].copy()
        fold = DecisionLayer(swap, np.array([0, _TIE_BREAK], np.float32), accept=0)
    phrases, alternatives = [], []
    name = f" ({names[accept]})" if names and str(names[accept]) != str(accept) else ""
    if options.accept is None:
        phrases.append(f"class {accept}{name} accepts (--accept)")
        alternatives = [{"accept": 1 - accept}]
    if on_threshold and options.threshold is None:
        phrases.append(f"the threshold is {threshold:g} (--threshold)")
    if on_threshold and options.scores is None:
        phrases.append(f"outputs are {'probabilities' if probabilities else 'logits'} (--scores)")
    ordered = (names[1 - accept], names[accept]) if names else ()
    decision = Decision(ACCEPTOR, fold, ordered, on_threshold, on_threshold and probabilities)
    is_saved = given is not None and options.threshold is None
    brief = None if is_saved else f"class {accept}{name} accepts" * (options.accept is None)
    assumed = Assumption("; ".join(phrases), tuple(alternatives), {"accept": accept}, brief=brief)
    doubts = _threshold_among_settings(beside) if given is None else []
    return decision, [assumed] * bool(phrases) + doubts


def _threshold_among_settings(beside: Mapping[str, Any]) -> list[Assumption]:
    """One that is not at the file's top level may be a threshold on anything."""
    for setting in saved_settings(beside, "|".join(_THRESHOLD_KEYS)):
        if isinstance(value := setting.value, float) and 0.01 <= value <= 0.99 and value != 0.5:
            saved = ({"threshold": value},)
            question = Ambiguity(f"whether its setting {setting} is for its answers", saved)
            text = f"the setting {setting} is not for its answers (--threshold)"
            return [Assumption(text, saved, {"threshold": 0.5}, question)]
    return []


def is_accepting(name: object) -> bool:
    return str(name).lower() in _ACCEPTING


def _language_model(feeding: Feeding, options: ModelOptions) -> Assumption:
    most = _MOST_CLASSES_WITH_END if feeding.end_rows else _MOST_CLASSES
    question = None
    if feeding.rows <= most and options.threshold is None:
        text = f"whether its {feeding.rows} outputs are next symbols or classes"
        question = Ambiguity(text, ({"classes": NUMBERS},))
    text = "a language model, since it has an output for each input symbol (--classes)"
    return Assumption(text, (), {"classes": NEXT}, question)


def _accepting(options: ModelOptions, names: list[Output] | None) -> int:
    texts = [str(name) for name in names or ()]
    if options.accept is None:
        return 0 if texts and is_accepting(texts[0]) and texts[0] != "1" else 1
    if isinstance(options.accept, str) and options.accept in texts:
        return texts.index(options.accept)
    if str(options.accept) not in ("0", "1"):
        choices = " or ".join(dict.fromkeys([*texts, "0", "1"]))
        raise InputError(f"it has no class {options.accept!r} for --accept. Give {choices}.")
    return int(options.accept)


def _threshold_fold(
    outputs: int, probabilities: bool, accept: int, threshold: float
) -> DecisionLayer:
    """Scores 0 for reject, and for accept the margin by which the threshold is passed."""
    weight, sign = np.zeros((2, outputs), np.float32), 1 if accept else -1
    bias = -threshold if probabilities else -math.log(threshold / (1 - threshold))
    if outputs == 1:
        weight[1] = sign
        bias += probabilities and not accept
    elif probabilities:
        weight[1, accept] = 1
    else:
        weight[1] = (-sign, sign)
    if probabilities:
        bias = float(np.nextafter(np.float32(bias), np.float32(np.inf)))
    biases = np.array([0, bias or _TIE_BREAK], np.float32)
    return DecisionLayer(
        weight, biases, accept=accept, threshold=threshold, on_probabilities=probabilities
    )
