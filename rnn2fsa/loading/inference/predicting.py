"""From a reading whose outputs are next symbols to a language model, or to its acceptor."""

import copy
from collections.abc import Callable
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.errors import InputError
from rnn2fsa.languages.word_files import WordList, read_words
from rnn2fsa.loading.files.name_lists import marker_role
from rnn2fsa.loading.inference.decisions import Decision
from rnn2fsa.loading.inference.reading import Reading
from rnn2fsa.loading.inference.whole_words import BlackBox
from rnn2fsa.loading.options import (
    NEXT,
    NONE,
    Ambiguity,
    Assumption,
    Change,
    ModelOptions,
    other_values,
    typed,
)
from rnn2fsa.networks.language_models import LanguageModel, SteppedLanguageModel
from rnn2fsa.networks.padded import Unpadded, padded_like, unpadded
from rnn2fsa.networks.protocol import ACCEPTOR, Model, Stepper
from rnn2fsa.networks.recurrent.network import RecurrentNetwork
from rnn2fsa.networks.traced.network import TracedNetwork

_FEWEST_FRAMED_WORDS = 20
_AS_READ = "Give --direction forward, and write its words in the order in which it reads them."


def as_language_model(reading: Reading, options: ModelOptions) -> Reading:
    """Output `i` predicts input row `i`. One more output than rows is the end of the word."""
    model = unpadded(reading.model)
    feeding = model.feeding if isinstance(model, BlackBox) else reading.feeding
    if feeding is None or not isinstance(model, BlackBox | Unpadded):
        raise InputError(
            "it is a classifier, and does not predict the next symbol. Use --kind dfa."
        )
    outputs = len(model.classes)
    end = feeding.end_rows[0] if feeding.end_rows else None
    if end is None and outputs == feeding.rows + 1:
        end = feeding.rows
    predicted = max(*feeding.symbol_rows, end or 0)
    if reading.decision.fold or not predicted < outputs <= feeding.rows + 1:
        raise InputError(
            f"it has {feeding.rows} input symbols and {outputs} classes, but a language model has "
            f"an output for each symbol. Extract it as a classifier, without --classes {NEXT}."
        )
    if feeding.backward:
        raise InputError(f"a language model predicts in the order that it reads. {_AS_READ}")
    if feeding.pad_to and not feeding.pad_left:
        raise InputError("a language model predicts from its last input. Give --pad-side left.")

    network: Model
    if isinstance(model, RecurrentNetwork):  # the end is predicted, and never read
        weights = replace(model.weights, end_rows=())
        network = replace(model, weights=weights, classes=tuple(range(outputs)), reference=None)
    elif isinstance(model, TracedNetwork):
        network = replace(model, end_rows=(), classes=tuple(range(outputs)), reference=None)
    else:
        network = copy.copy(model)
        network.feeding = replace(feeding, end_rows=())
    if isinstance(network, Unpadded):
        network = padded_like(reading.model, network)
    probe = network.scores(WordBatch.of_rows(np.arange(24).reshape(8, 3) % len(model.alphabet)))
    add_up = bool((probe >= 0).all() and np.allclose(probe.sum(axis=1), 1, atol=1e-2))
    if options.scores == "probabilities" and (probe < 0).any():
        raise InputError("its outputs can be negative, so are no probabilities. Drop --scores.")
    are_probabilities = add_up if options.scores is None else options.scores == "probabilities"
    kind = SteppedLanguageModel if isinstance(network, Stepper) else LanguageModel
    own = (
        model.reference
        and as_language_model(replace(reading, model=model.reference), options).model
    )
    assert isinstance(own, LanguageModel | None)
    predictor = kind(
        network, feeding.symbol_rows, end, are_probabilities=are_probabilities, reference=own
    )

    phrases = []
    if options.scores is None and not are_probabilities:
        phrases.append("a softmax makes its outputs probabilities (--scores)")
    if end is None:
        phrases.append("words never end, so a word's probability is that of a prefix (--end)")
    if not feeding.start_rows:
        phrases.append("the start state predicts the first symbol (--start)")
    assumptions = [_for_prediction(each, options) for each in reading.assumptions]
    assumptions += [Assumption(phrase) for phrase in phrases]
    doubt = reading.doubt
    if (forwards := reading.assumption("direction")) and forwards.question:
        doubt = f"it does not say {forwards.question.text}. {_AS_READ}"
    return replace(reading, model=predictor, assumptions=assumptions, feeding=feeding, doubt=doubt)


def _for_prediction(assumed: Assumption, options: ModelOptions) -> Assumption:
    """Only the start is open: the end is never read, and padding follows all that is predicted."""
    if not assumed.flags.keys() & {"start", "end", "pad_to"}:
        return assumed
    start, end = assumed.flags.get("start"), assumed.flags.get("end", options.end)
    markers = [str(row) for row in dict.fromkeys((start, end)) if marker_role(str(row))]
    if not marker_role(str(start)):  # without a start marker, the start state predicts
        return replace(assumed, question=None)
    text = f"whether {' or '.join(markers)} is read before each word"
    others = other_values("start", [*markers, NONE], start)
    return replace(assumed, flags={"start": start}, question=Ambiguity(text, others))


def with_threshold(reading: Reading, threshold: float | None) -> Reading:
    if threshold is None or not isinstance(reading.model, LanguageModel):
        return reading
    steps = "each symbol and the end" if reading.model.has_end else "each symbol"
    text = f"a word is accepted where {steps} has a probability of at least {threshold:g}"
    return replace(
        reading,
        model=reading.model.acceptor(threshold),
        decision=Decision(ACCEPTOR, predicts=True),
        assumptions=[*reading.assumptions, Assumption(f"{text} (--threshold)")],
    )


def unframed(
    read: Callable[[ModelOptions], Reading], options: ModelOptions, reading: Reading, path: Path
) -> tuple[Reading, Change, WordList | None]:
    """A word file may spell out the start and end symbols, which shows what they are."""
    try:
        words = read_words(path)
    except InputError:
        return reading, {}, None
    frame, symbols = frame_of(words), reading.model.alphabet.positions
    given = options.given()
    change: dict[str, Any] = {
        name: mark for name, mark in frame.items() if mark in symbols and name not in given
    }
    if change and reading.feeding:
        reading = read(replace(options, **change))
        text = f"{typed(change)}, as in every word of --words"
        reading = replace(reading, assumptions=[*reading.assumptions, Assumption(text)])
    alphabet = reading.model.alphabet
    marks = set(frame.values()) - set(alphabet)
    if not marks or not marks.union(alphabet).issuperset(chain.from_iterable(words.words)):
        return reading, {}, None
    inner = tuple(tuple(symbol for symbol in word if symbol not in marks) for word in words.words)
    return reading, change, replace(words, alphabet=alphabet, words=inner)


def frame_of(words: WordList) -> dict[str, str]:
    """The symbols that begin and end every word, and stand nowhere else."""
    listed, frame = set(words.words), {}
    if len(listed) < _FEWEST_FRAMED_WORDS or min(map(len, listed)) < 2:
        return {}
    inside = {symbol for word in listed for symbol in word[1:-1]}
    for name, at in (("start", 0), ("end", -1)):
        if len(found := {word[at] for word in listed}) == 1 and not found & inside:
            frame[name] = found.pop()
    return frame
