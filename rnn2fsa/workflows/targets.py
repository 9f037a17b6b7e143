"""What a command's argument names: a model, or an automaton or grammar."""

import os
from collections.abc import Sequence
from pathlib import Path

from rnn2fsa.automata.alphabet import EMPTY_WORD, awkward_word
from rnn2fsa.automata.formats import read_automaton
from rnn2fsa.automata.probabilistic import ProbabilisticDFA
from rnn2fsa.automata.spelling import format_suffix
from rnn2fsa.errors import InputError
from rnn2fsa.files import PathLike
from rnn2fsa.languages.grammar import (
    Grammar,
    grammar_names,
    is_grammar_path,
    is_regex,
    load_grammar,
)
from rnn2fsa.languages.regex_syntax import RegexGraph
from rnn2fsa.languages.word_files import read_words
from rnn2fsa.loading.files.vocabulary import given_symbols, in_order
from rnn2fsa.loading.options import Symbols

MODEL_SUFFIXES = (".pt", ".pth", ".ckpt", ".safetensors", ".onnx", ".h5", ".hdf5", ".keras")

_NOT_TEXT = (*MODEL_SUFFIXES, ".svg", ".png", ".pdf", ".xlsx", ".npy", ".npz", ".pkl", ".parquet")


def is_model_path(target: PathLike) -> bool:
    """Whether it is a file that, by its name, is no automaton or grammar."""
    is_file = os.path.isfile(target)  # noqa: PTH113  (Path.is_file raises on a long regex.)
    return is_file and os.fspath(target) not in grammar_names() and not is_grammar_path(target)


def stored_automaton(source: object) -> object:
    """The automaton in the JSON or AT&T file that this names, or else the source itself."""
    is_file = isinstance(source, str | os.PathLike) and os.path.isfile(source)  # noqa: PTH113
    is_stored = is_file and format_suffix(str(source)) in (".json", ".att")
    return read_automaton(str(source)) if is_stored else source


def weighted_automaton(source: object) -> ProbabilisticDFA | None:
    """The probabilistic automaton that this is or names, if any."""
    automaton = stored_automaton(source)
    return automaton if isinstance(automaton, ProbabilisticDFA) else None


def open_grammar(
    target: str,
    alphabet: Symbols | None,
    typed: Sequence[str] = (),
    word_file: Path | None = None,
) -> Grammar:
    """Open a grammar under `--alphabet`. Without one, a typed regex reads the words' characters."""
    if alphabet is not None:
        return load_grammar(target, alphabet=in_order(given_symbols(alphabet)))
    if not is_regex(target) or not (typed or word_file):
        return load_grammar(target)
    characters = RegexGraph(target).characters()
    characters.update(*(awkward_word(text) or text for text in typed if text != EMPTY_WORD))
    if word_file is not None:
        characters.update(*(symbols := read_words(word_file).alphabet))
        characters.update("" if symbols.is_characters else " ")
    return load_grammar(target, alphabet=sorted(characters) or None)


def check_word_output(output: Path) -> None:
    """Refuse to put words under a name that promises something else."""
    suffix = format_suffix(output)
    if suffix != ".abbadingo" and (is_grammar_path(output) or suffix in _NOT_TEXT):
        raise InputError(
            f"{output} is no name for a word file. Use .txt, .csv, .tsv, .jsonl or .abbadingo."
        )
