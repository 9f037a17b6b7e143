"""What `train` and `learn` start from: labelled words, or a grammar."""

import os
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any

from rnn2fsa.automata.alphabet import Alphabet, composed
from rnn2fsa.automata.machines import Output, plain_output
from rnn2fsa.automata.spelling import sorted_alphabet
from rnn2fsa.errors import InputError
from rnn2fsa.files import PathLike
from rnn2fsa.languages.grammar import is_grammar_path
from rnn2fsa.languages.word_files import WordList, read_words
from rnn2fsa.languages.word_formats.labels import truth_values
from rnn2fsa.languages.word_formats.traces import Traces, read_traces
from rnn2fsa.workflows.targets import MODEL_SUFFIXES

# In a mapping, a word is a string of one-character symbols or a tuple of symbols.
SampleLike = PathLike | WordList | Mapping[str, Output] | Mapping[tuple[str, ...], Output]


def is_sample(source: object) -> bool:
    """Any file that is neither a grammar nor an automaton is taken for words."""
    if isinstance(source, str | os.PathLike):
        is_file = os.path.exists(source) and not os.path.isdir(source)  # noqa: PTH110, PTH112
        return is_file and not is_grammar_path(source)
    return isinstance(source, WordList | Mapping)


def open_traces(source: SampleLike, alphabet: Iterable[str] | None = None) -> Traces | None:
    """The `input/output` traces in a file, or `None` if the source is something else."""
    if not isinstance(source, str | os.PathLike) or Path(source).suffix.lower() in MODEL_SUFFIXES:
        return None
    return read_traces(source, None if alphabet is None else Alphabet(alphabet))


def open_sample(
    source: SampleLike, alphabet: Iterable[str] | None = None
) -> tuple[WordList, Sequence[Output]]:
    """The words, and their labels."""
    alphabet = None if alphabet is None else Alphabet(alphabet)
    if isinstance(source, Mapping):
        listed = _from_mapping(source, alphabet)
    elif isinstance(source, WordList):
        listed = source
    elif not isinstance(source, str | os.PathLike):
        raise InputError(
            f"A {type(source).__name__} is no sample. Give a path, or a dict from words to labels."
        )
    elif Path(source).suffix.lower() in MODEL_SUFFIXES:
        raise InputError(f"{source} is a model, not labelled words. Use `rnn2fsa extract` on it.")
    elif open_traces(source) is not None:
        raise InputError(
            f"{source} holds input/output traces. Make a Mealy machine of them with "
            f"`rnn2fsa learn {source} -o machine.json`, and give that instead."
        )
    else:
        listed = read_words(source, alphabet)
    if listed.labels is None:
        name = "The word list" if isinstance(source, WordList) else source
        raise InputError(
            f"{name} has no labels that we can find. Write them as in 0110:accept, or call their "
            "column `label`. To predict the words instead, use `rnn2fsa train --language-model`."
        )
    if alphabet is not None:
        listed = WordList(alphabet, listed.words, listed.labels, listed.lines)
    return listed, listed.labels or ()


def _from_mapping(labels: Mapping[Any, Output], alphabet: Iterable[str] | None) -> WordList:
    """Integer symbols become text, and labels such as 1 or "accept" booleans, as in a file."""
    if not all(isinstance(word, str | tuple) for word in labels):
        raise InputError("A word is neither a string nor a tuple of symbols. Make it one.")
    words = tuple(tuple(str(s) if isinstance(s, Integral) else s for s in word) for word in labels)
    if alphabet is None:
        words = tuple(
            tuple(composed(text)) if isinstance(text, str) else word
            for text, word in zip(labels, words, strict=True)
        )
        alphabet = sorted_alphabet(Alphabet(dict.fromkeys(s for word in words for s in word)))
    outputs = tuple(map(plain_output, labels.values()))
    if truths := truth_values(set(map(str, outputs))):
        outputs = tuple(truths[str(output)] for output in outputs)
    return WordList(Alphabet(alphabet), words, outputs, tuple(range(1, len(words) + 1)))
