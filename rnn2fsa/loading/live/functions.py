"""A Python function from a word to an answer, a score, or a score for each class."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from torch import Tensor

from rnn2fsa.arrays import Floats
from rnn2fsa.automata.alphabet import Alphabet, Word
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Output
from rnn2fsa.errors import InputError
from rnn2fsa.languages.word_files import WordList
from rnn2fsa.loading.files.vocabulary import given_classes, given_symbols, in_order
from rnn2fsa.loading.inference.decisions import Decision, decide
from rnn2fsa.loading.inference.feeding import Feeding
from rnn2fsa.loading.inference.reading import Reading
from rnn2fsa.loading.inference.whole_words import BlackBox
from rnn2fsa.loading.live.forwards import check_probabilities, look_like_probabilities, summary
from rnn2fsa.loading.options import Assumption, ModelOptions, flag
from rnn2fsa.networks.protocol import ACCEPTOR

_OPTIONS = {"alphabet", "classes", "threshold", "accept", "scores", "code", "device"}
_PROBE_LENGTHS = np.repeat(np.arange(1, 17), 8)


class _Asker:
    def __init__(self, function: Callable[..., Any], alphabet: Alphabet) -> None:
        self._function, self._alphabet = function, alphabet

    def __call__(self, word: Word) -> Any:
        try:
            result = self._function("".join(word) if self._alphabet.is_characters else word)
        except Exception as error:  # the user's code may raise anything
            raise InputError(
                f"The function failed on the word {self._alphabet.format(word)}: {summary(error)}. "
                "It gets a string where every symbol is one character, else a tuple."
            ) from error
        result = result.tolist() if isinstance(result, Tensor | np.ndarray | np.generic) else result
        while isinstance(result, list | tuple) and len(result) == 1:
            result = result[0]
        return result


class FunctionModel(BlackBox):
    """With `answers`, the function returns one of them; without, it returns scores."""

    def __init__(
        self, ask: _Asker, alphabet: Alphabet, decision: Decision, answers: list[Output], width: int
    ) -> None:
        super().__init__(Feeding(alphabet, len(alphabet), tuple(range(len(alphabet)))), decision)
        self._ask, self._answers, self._width = ask, answers, width
        self._codes = {str(_plain(answer)): code for code, answer in enumerate(answers)}

    def outputs(self, rows: WordBatch) -> Floats:
        outputs = np.zeros((len(rows), self._width), np.float32)
        for index, word in enumerate(rows.decode(self.alphabet)):
            result = self._ask(word)
            if self._answers and str(_plain(result)) in self._codes:
                outputs[index, self._codes[str(_plain(result))]] = 1
            elif not self._answers and _width(result) == self._width:
                outputs[index] = result
            else:
                raise InputError(
                    f"The function gave {repr(result)[:60]} for {self.alphabet.format(word)}, "
                    "unlike its earlier answers. List all its answers with --classes."
                )
        if self.decision.probabilities:
            check_probabilities(outputs)
        return outputs


def read_function(
    function: Callable[..., Any], options: ModelOptions, words: WordList | None
) -> Reading:
    if others := [name for name in options.given() if name not in _OPTIONS]:
        raise InputError(f"it is a function of words, which takes no {flag(others[0])}. Drop it.")
    if options.alphabet is None and words is None:
        raise InputError("it is a function, which does not show its symbols. Give --alphabet.")
    alphabet = words.alphabet if words else Alphabet("?")
    assumptions = [Assumption("the symbols are those of --words (--alphabet)")]
    if options.alphabet is not None:
        alphabet, assumptions = Alphabet(in_order(given_symbols(options.alphabet))), []
    ask = _Asker(function, alphabet)
    rng = np.random.default_rng(0)
    probes = [alphabet.decode(rng.integers(len(alphabet), size=n)) for n in _PROBE_LENGTHS]
    results = [ask(word) for word in (*probes, *(words.words[: len(probes)] if words else ()))]

    answers: list[Output] = []
    if all(isinstance(result, int | str) for result in results):
        answers = _answers(results, options)
        width = len(answers)
        if options.threshold is not None:
            raise InputError("it returns answers, not scores. Drop --threshold.")
        decision, assumed = decide(width, False, replace(options, classes=answers), {})
        assumed = [] if answers == list(ACCEPTOR) else assumed
    else:
        width = _width(results[0])
        if not width or any(_width(result) != width for result in results):
            odd = next(result for result in results if not width or _width(result) != width)
            raise InputError(
                f"it returned {repr(odd)[:60]}. Return a bool, a class, a score or a list of "
                "scores, alike for every word."
            )
        probabilities = look_like_probabilities(np.array(results, float))
        if options.scores is not None:
            probabilities = options.scores == "probabilities"
        decision, assumed = decide(width, probabilities, options, {})
    model = FunctionModel(ask, alphabet, decision, answers, width)
    return Reading(model, assumptions + assumed, decision, {"holds": "Python function"})


def _answers(results: list[int | str], options: ModelOptions) -> list[Output]:
    if options.classes is not None:
        return given_classes(options.classes)
    if set(results) <= {0, 1}:
        return list(ACCEPTOR)
    answers: list[Output] = [*sorted(set(results), key=lambda r: (isinstance(r, str), r))]
    if len(answers) < 2:
        raise InputError(f"it gave only {answers[0]!r} so far. List its answers with --classes.")
    return answers


def _plain(answer: object) -> object:
    return int(answer) if isinstance(answer, bool) else answer


def _width(result: object) -> int:
    scores = result if isinstance(result, list | tuple) else [result]
    return len(scores) if all(isinstance(score, int | float) for score in scores) else 0
