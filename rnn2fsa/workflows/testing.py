"""One call for a user's own tests: does this function or network agree with that grammar?"""

import inspect
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, combinations, islice, product
from typing import Any, cast

import numpy as np

from rnn2fsa.automata.alphabet import Alphabet, Word
from rnn2fsa.automata.machines import DFA, Automaton, Mealy
from rnn2fsa.automata.pushdown import Pushdown
from rnn2fsa.errors import InputError
from rnn2fsa.languages.cover import covering_words
from rnn2fsa.languages.grammar import Grammar, GrammarLike, is_pattern, load_grammar
from rnn2fsa.languages.sampling import balanced, members
from rnn2fsa.networks.protocol import Model
from rnn2fsa.workflows.targets import is_model_path

_SHORT_WORDS = 1 << 14
_BATCH = 256
_MAX_PAIRED_LENGTH = 100

Answers = Callable[[Sequence[Word]], Sequence[object]]
Rejections = type[Exception] | tuple[type[Exception], ...]


def assert_agrees(
    subject: object,
    grammar: GrammarLike,
    *,
    alphabet: Iterable[str] | None = None,
    rejects_with: Rejections = (),
    max_length: int = 50,
    samples: int = 5000,
    ignore_empty: bool = False,
    seed: int = 0,
) -> None:
    """Raise AssertionError with a minimal word on which `subject` and the grammar differ.

    `subject` is a function of one word, a network, an automaton, or the path of one. All short
    words are tried, then words that cover the grammar, then `samples` random ones. So passing is
    evidence and no proof. With `rejects_with`, a function rejects by raising one of those
    exceptions, and accepts by returning anything at all.
    """
    __tracebackhide__ = True
    if max_length < 0:
        raise InputError(f"max_length is {max_length}. Give 0 or more.")
    language, answers = _opened(subject, grammar, alphabet, rejects_with)
    symbols = language.alphabet
    ignore_empty |= isinstance(language.automaton, Mealy)  # It has no output before a symbol.

    def first_fault(words: Iterable[Word]) -> Word | None:
        remaining = (word for word in words if word or not ignore_empty)
        while batch := list(islice(remaining, _BATCH)):
            for word, got, wanted in zip(
                batch, answers(batch), language.answer(batch), strict=True
            ):
                if got != wanted and _alone(answers, word) != wanted:
                    return word
        return None

    rng = np.random.default_rng(seed)
    drawn = balanced(language, samples, range(max_length + 1), rng)
    word, claim = first_fault(_short_words(symbols, max_length)), "No shorter word differs."
    if word is None:
        covering = map(symbols.decode, covering_words(language, max_length, rng))
        word = first_fault(dict.fromkeys(chain(covering, sorted(drawn, key=len))))
        claim = "Deleting or lowering symbols gave no simpler word that differs."
        while word is not None and (simpler := first_fault(_simpler(word, symbols))) is not None:
            word = simpler
    if word is not None:
        got = _alone(answers, word)
        name = subject if isinstance(subject, str | os.PathLike) else _name(subject)
        raise AssertionError(
            f"{name} and {language.name} differ on {_plain(word, symbols)!r}: the first "
            f"{_told(got)}, the second {_told(language.run(word))}. {claim}"
        ) from (got if isinstance(got, Exception) else None)
    _refuse_without_members(language, max_length)


def _refuse_without_members(language: Grammar, longest: int) -> None:
    """Else a subject that rejects everything would pass."""
    automaton = language.automaton
    if automaton is not None and not (
        isinstance(automaton, DFA) and any(automaton.minimised().outputs)
    ):
        return
    if not members(language, 1, range(longest + 1), np.random.default_rng(0)):
        raise InputError(
            f"{language.name} has no member of up to {longest} symbols, so none was tried. "
            "Raise max_length."
        )


class _NetworkAnswers:
    def __init__(self, model: Model) -> None:
        self.model = model

    def __call__(self, words: Sequence[Word]) -> Sequence[object]:
        return self.model.answer(words)


def _alone(answers: Answers, word: Word) -> object:
    if isinstance(answers, _NetworkAnswers):
        return answers.model.replay(word)
    return answers([word])[0]


def _opened(
    subject: Any, grammar: GrammarLike, alphabet: Iterable[str] | None, rejects_with: Rejections
) -> tuple[Grammar, Answers]:
    is_text = isinstance(subject, str | os.PathLike)
    if alphabet is None and is_pattern(subject):
        alphabet = load_grammar(grammar).alphabet
        if is_pattern(grammar):
            alphabet = sorted({*alphabet, *load_grammar(subject).alphabet})
    is_language = isinstance(subject, Automaton | Pushdown | Grammar | re.Pattern)
    if is_language or (is_text and not is_model_path(subject)):
        teacher = load_grammar(subject, alphabet=alphabet)
        return load_grammar(grammar, alphabet=teacher.alphabet), teacher.answer
    if is_text or isinstance(subject, Model | dict) or _is_torch_module(subject):
        from rnn2fsa.loading.opening import load_model

        model = load_model(subject, alphabet=alphabet)
        return load_grammar(grammar, alphabet=model.alphabet), _NetworkAnswers(model)
    try:
        inspect.signature(subject).bind("")
    except TypeError:
        raise InputError(
            f"Cannot test {subject!r}. Give a function of one word, a network, or its path."
        ) from None
    except ValueError:  # Some built-in functions have no signature.
        pass
    language = load_grammar(grammar, alphabet=alphabet)
    is_acceptor = language.automaton is None or isinstance(language.automaton, DFA)
    rejections = _checked_rejections(rejects_with, is_acceptor)

    def call(word: Word) -> object:
        try:
            result = subject(_plain(word, language.alphabet))
            return (bool(rejections) or bool(result)) if is_acceptor else result
        except rejections:
            return False
        except Exception as error:  # A crash is a difference too, and is shrunk like one.
            return error

    return language, lambda words: list(map(call, words))


def _is_torch_module(subject: object) -> bool:
    """Without importing torch, which takes seconds: a module's maker has imported it."""
    return "torch" in sys.modules and isinstance(subject, sys.modules["torch"].nn.Module)


def _checked_rejections(given: Any, is_acceptor: bool) -> tuple[type[Exception], ...]:
    kinds = tuple(given) if isinstance(given, tuple | list) else (given,)
    if not all(isinstance(kind, type) and issubclass(kind, Exception) for kind in kinds):
        raise InputError(f"rejects_with is {given!r}. Give exception classes, such as ValueError.")
    if kinds and not is_acceptor:
        raise InputError("The grammar gives outputs, and rejects nothing. Leave rejects_with out.")
    return kinds


def _short_words(alphabet: Alphabet, longest: int) -> Iterator[Word]:
    lengths = (product(alphabet, repeat=n) for n in range(min(longest, _BATCH) + 1))
    return islice(chain.from_iterable(lengths), _SHORT_WORDS)


def _simpler(word: Word, alphabet: Alphabet) -> Iterator[Word]:
    """The word without a stretch, without two symbols, or with an earlier symbol in one place."""
    size = len(word)
    widths = range(size, 0, -1)
    if size > _MAX_PAIRED_LENGTH:
        halves = [size >> shift for shift in range(size.bit_length() - 3)]
        spans = [(at, width) for width in halves for at in range(0, size, width)]
        yield from (word[:at] + word[at + width :] for at, width in spans)
        widths = range(8, 0, -1)
    for width in widths:
        yield from (word[:at] + word[at + width :] for at in range(size - width + 1))
    if size <= _MAX_PAIRED_LENGTH:
        for first, last in combinations(range(size), 2):
            yield word[:first] + word[first + 1 : last] + word[last + 1 :]
    for at, symbol in enumerate(word):
        for earlier in alphabet[: alphabet.positions[symbol]]:
            yield (*word[:at], earlier, *word[at + 1 :])


def _plain(word: Word, alphabet: Alphabet) -> str | Word:
    return "".join(word) if alphabet.is_characters else word


def _name(subject: object) -> str:
    if isinstance(subject, Grammar | re.Pattern):
        return str(subject.name if isinstance(subject, Grammar) else subject.pattern)
    is_named = inspect.isroutine(subject) or inspect.isclass(subject)
    return str(cast(Any, subject).__name__ if is_named else type(subject).__name__)


def _told(answer: object) -> str:
    if isinstance(answer, Exception):
        return f"raises {answer!r}"
    if isinstance(answer, bool):
        return "accepts" if answer else "rejects"
    return f"gives {answer!r}"
