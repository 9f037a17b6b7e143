"""Opening a model of any kind: our answers are its own, or we refuse and say what is missing."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from torch import nn

from rnn2fsa import clock
from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.probabilistic import ProbabilisticDFA
from rnn2fsa.budget import Meter
from rnn2fsa.errors import InputError
from rnn2fsa.files import PathLike, check_readable
from rnn2fsa.languages.word_files import WordList, read_words
from rnn2fsa.learning.protocols import Teacher
from rnn2fsa.loading.choices import OpenChoice
from rnn2fsa.loading.evidence.labels import as_classes
from rnn2fsa.loading.evidence.settling import settle
from rnn2fsa.loading.files.containers import find_contents, read_file
from rnn2fsa.loading.files.name_lists import marker_role
from rnn2fsa.loading.files.vocabulary import given_symbols, in_order
from rnn2fsa.loading.inference.predicting import (
    as_language_model,
    frame_of,
    unframed,
    with_threshold,
)
from rnn2fsa.loading.inference.reading import Reading, read_contents
from rnn2fsa.loading.live.functions import read_function
from rnn2fsa.loading.live.modules import LiveModule
from rnn2fsa.loading.live.user_code import run_user_code
from rnn2fsa.loading.options import FIXED_TEXTS, NEXT, NUMBERS, Change, ModelOptions
from rnn2fsa.loading.own import read_checkpoint, read_model
from rnn2fsa.loading.teachers import as_model
from rnn2fsa.networks.checkpoint import is_checkpoint
from rnn2fsa.networks.language_models import LanguageModel
from rnn2fsa.networks.protocol import Model
from rnn2fsa.networks.text.pairs import FixedText, PairModel
from rnn2fsa.networks.text.stepping import SteppedText
from rnn2fsa.networks.training.language_modelling import predicts
from rnn2fsa.networks.training.trainer import check_device

Source = PathLike | dict[str, Any] | nn.Module | Teacher | ProbabilisticDFA | Callable[..., Any]

_SHARE_OF_TIME = 0.5  # for the search by labels


@dataclass(frozen=True)
class OpenedModel:
    model: Model
    assumptions: tuple[str, ...]  # each completes "Assumed: ...", and names its flag
    words: WordList | None  # in the model's alphabet, with labels as its classes
    options: ModelOptions  # with those that evidence chose
    reading: Reading
    open_choice: OpenChoice | None = None  # only where a doubtful reading was asked for

    @property
    def summary(self) -> list[str]:
        """The assumptions, with those that hold of nearly every model in one line."""
        briefs = {a.text: a.brief for a in self.reading.assumptions if a.brief is not None}
        line = ", ".join(filter(None, briefs.values()))
        unusual = [text for text in self.assumptions if text not in briefs]
        return [f"{line} (see `rnn2fsa inspect`)"] * bool(line) + unusual

    def label_agreement(self, ignore_empty: bool) -> dict[str, int] | None:
        """How many of the words' labels the model reproduces, beside the commonest label."""
        if self.words is None or self.words.labels is None:
            return None
        pairs = zip(self.words.words, self.words.labels, strict=True)
        labelled = [(word, label) for word, label in pairs if word or not ignore_empty]
        answers = self.model.answer([word for word, _ in labelled])
        labels = [label for _, label in labelled]
        return {
            "words": len(labels),
            "reproduced": sum(a == b for a, b in zip(answers, labels, strict=True)),
            "commonest": max(Counter(labels).values(), default=0),
        }


def load_model(source: Source, *, words: PathLike | None = None, **options: Any) -> Model:
    """Open a file, a live module or a function. The options are the flags of `docs/models.md`.

    Labelled `words` choose among the readings that the file allows. What had to be assumed is in
    the result's `assumptions`.
    """
    opened = open_model(source, ModelOptions(**options), words=words, pairs=True)
    opened.model.assumptions = opened.assumptions
    return opened.model


def open_model(
    source: Source | None,
    options: ModelOptions | None = None,
    *,
    words: PathLike | None = None,
    kind: str | None = None,
    meter: Meter | None = None,
    doubtful: bool = False,
    pairs: bool = False,
) -> OpenedModel:
    """`kind` is that of the automaton wanted, and `meter` limits the search for a reading.

    With `doubtful`, a reading that needs the user's word is returned, not refused. With `pairs`,
    so is a model of two texts of which neither is fixed.
    """
    options = options or ModelOptions()
    check_device(options.device)
    if isinstance(source, str | os.PathLike):
        source = check_readable(source)
    if words is not None:
        words = check_readable(words)
    name = str(source) if isinstance(source, Path) else options.code or "the model"
    with about(name), clock.stopped():  # a time limit starts once the file is read
        read = _with_language_models(_reader(source, options))
    seen = None if words is None else _words_to_choose_by(read, options, words)
    with about(name):
        options = replace(options, **_implied(read, options, kind, seen))
        options = replace(options, **_start_spelled_out(read, options, seen))
        share = (meter or Meter()).part(_SHARE_OF_TIME)
        settled = settle(lambda tried: read(tried, seen), options, seen, share, name)
    reading, options = settled.reading, replace(options, **settled.change)
    for fixed in options.given().keys() & FIXED_TEXTS:
        if not isinstance(reading.model, FixedText | SteppedText):
            raise InputError(f"Cannot open {name}: it reads one text. Leave out --{fixed}.")
    if reading.doubt and not (doubtful or (pairs and isinstance(reading.model, PairModel))):
        raise InputError(f"Cannot open {name}: {reading.doubt}")
    if settled.open_choice and not doubtful:
        raise settled.open_choice
    listed = None
    if words is not None and reading.decision.predicts:
        with about(name):
            reading, framing, listed = unframed(
                lambda more: read(more, None), options, reading, words
            )
        options = replace(options, **framing)
    if words is not None and listed is None:
        listed = read_words(words, reading.model.alphabet)
    if listed and listed.labels is not None:
        listed = replace(listed, labels=as_classes(reading, listed.labels))
    texts = tuple(assumption.text for assumption in reading.assumptions)
    if isinstance(source, Model):
        texts += source.assumptions
    if names := _class_names(reading, source if options.accept is None else None):
        reading.model.class_names = names
    return OpenedModel(reading.model, texts, listed, options, reading, settled.open_choice)


def _class_names(reading: Reading, source: Source | None) -> tuple[str, ...]:
    names = tuple(map(str, reading.decision.names))
    if set(names) - {"0", "1", "False", "True"}:
        return names
    return source.class_names if isinstance(source, Model) else ()


WordsReader = Callable[[ModelOptions, WordList | None], Reading]


def _with_language_models(read: WordsReader) -> WordsReader:
    def reading(options: ModelOptions, words: WordList | None) -> Reading:
        found = read(options, words)
        if found.decision.predicts and not isinstance(found.model, LanguageModel):
            found = as_language_model(found, options)
        return with_threshold(found, options.threshold)

    return reading


def _reader(source: Source | None, options: ModelOptions) -> WordsReader:
    beside: dict[str, Any] = {}
    if options.code is not None:
        if not isinstance(source, Path | None):
            raise InputError("--from takes the place of a live model. Give only one of them.")
        source, beside = run_user_code(options.code, source, options)
    if isinstance(source, Teacher | ProbabilisticDFA):
        model = as_model(source)
        return lambda options, _: read_model(
            model, _left_to_read(options, isinstance(model, LanguageModel))
        )
    if isinstance(source, nn.Module):
        return LiveModule(source, beside).read
    if callable(source):
        function = source
        return lambda options, words: read_function(function, options, words)
    if source is None:
        raise InputError("No model is given. Name its file, or give --from MODULE:NAME.")
    if not isinstance(source, Path | dict):
        raise InputError(
            f"it is a {type(source).__name__}. Give a path, a module, a function or a teacher."
        )
    if isinstance(source, Path) and source.suffix.lower() == ".onnx":
        try:
            from rnn2fsa.loading.live.onnx.graphs import OnnxGraph
        except ImportError:
            raise InputError("it is ONNX, an extra. Run: pip install 'rnn2fsa[onnx]'") from None
        return OnnxGraph(source).read
    if isinstance(source, Path) and source.suffix.lower() in (".h5", ".hdf5", ".keras"):
        try:
            from rnn2fsa.loading.live.keras.models import KerasModel
        except ImportError:
            raise InputError("it is Keras, an extra. Run: pip install 'rnn2fsa[keras]'") from None
        return KerasModel(source, options.device).read
    tree, file_format = read_file(source) if isinstance(source, Path) else (source, "torch")
    if is_checkpoint(tree):
        return lambda options, _: read_checkpoint(tree, _left_to_read(options, predicts(tree)))
    contents = find_contents(tree, file_format, options.key)
    return lambda options, words: read_contents(contents, options, words)


def _left_to_read(options: ModelOptions, is_language_model: bool) -> ModelOptions:
    """A language model's threshold is applied once it has been read."""
    if not is_language_model:
        return options
    is_next = isinstance(options.classes, str) and options.classes == NEXT
    return replace(options, threshold=None, classes=None if is_next else options.classes)


def _implied(
    read: WordsReader, options: ModelOptions, kind: str | None, words: WordList | None
) -> Change:
    """The kind of automaton says whether outputs are classes. So do words that spell out ends."""
    is_framed = words is not None and words.labels is None and len(frame_of(words)) == 2
    if options.classes is not None or not (kind or is_framed):
        return {}
    with suppress(InputError):  # a model that describes itself takes no such option
        if kind == "probabilistic":
            read(replace(options, classes=NEXT), words)
            return {"classes": NEXT}
        if (assumed := read(options, words).assumption("classes")) and assumed.question:
            return {"classes": NUMBERS if kind in ("moore", "mealy") else NEXT}
    return {}


def _start_spelled_out(read: WordsReader, options: ModelOptions, words: WordList | None) -> Change:
    """A marker that begins every word answers the question of a language model's start."""
    if words and options.start is None and marker_role(start := frame_of(words).get("start", "")):
        with suppress(InputError):
            if read(replace(options, start=start), words).decision.predicts:
                return {"start": start}
    return {}


def _words_to_choose_by(read: WordsReader, options: ModelOptions, path: PathLike) -> WordList:
    """The words, with the symbols that occur as their alphabet.

    The model's alphabet, or else the given one, says how to split them, if it fits. It need not:
    words may name numbered symbols, or spell out their start and end.
    """
    known = None if options.alphabet is None else in_order(given_symbols(options.alphabet))
    with suppress(InputError):
        known = list(read(options, None).model.alphabet)
    try:
        words = read_words(path, known)
    except InputError as misfit:
        try:
            return read_words(path)
        except InputError as error:  # whose advice may be to give the alphabet
            raise (error if options.alphabet is None else misfit) from None
    used = {symbol for word in words.words for symbol in word}
    alphabet = [symbol for symbol in words.alphabet if symbol in used]
    return replace(words, alphabet=Alphabet(alphabet or words.alphabet))


@contextmanager
def about(name: str) -> Iterator[None]:
    """The parts' messages begin in lower case, and speak of the model as "it"."""
    try:
        yield
    except InputError as error:
        if str(error)[0].isupper():
            raise
        raise InputError(f"Cannot open {name}: {error}") from error.__cause__
