"""A Python function from a word to an answer, a score, or a score for each class."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from torch import Tensor

from rnn2fsa.arrays import Floats
from rnn2fsa.automata.alphabet import Alphabet, Word
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Output
from rnn2fsa.errors import InputError, ModelFailure
from rnn2fsa.languages.word_files import WordList
from rnn2fsa.loading.files.vocabulary import given_classes, given_symbols, in_order
from rnn2fsa.loading.inference.decisions import Decision, decide
from rnn2fsa.loading.inference.feeding import Feeding
from rnn2fsa.loading.inference.reading import Reading
from rnn2fsa.loading.inference.whole_words import BlackBox
from rnn2fsa.loading.live.forwards import check_probabilities, look_like_probabilities
from rnn2fsa.loading.live.guard import HoldsUserCode, running_user_code
from rnn2fsa.loading.options import Assumption, ModelOptions, flag
from rnn2fsa.networks.protocol import ACCEPTOR

_OPTIONS = {"alphabet", "classes", "threshold", "accept", "scores", "code", "device"}
_PROBE_LENGTHS = range(1, 17)
_PROBES_OF_A_LENGTH = 8
_SURELY_SHORT = 4  # a function that fails on a word this short is broken, not limited in length
_MOST_SHOWN = 60


class _Asker(HoldsUserCode):
    def __init__(self, function: Callable[..., Any], alphabet: Alphabet) -> None:
        self._function, self._alphabet = function, alphabet

    def __call__(self, words: Sequence[Word]) -> list[Any]:
        results: list[Any] = []
        try:
            with running_user_code():
                for word in words:
                    results.append(self._result(word))
        except ModelFailure as error:
            word = words[len(results)]
            remedy = "It gets a string where every symbol is one character, else a tuple."
            if len(word) > _SURELY_SHORT:
                remedy = "If it takes only shorter words, give --max-length."
            text = self._alphabet.format(word[:_MOST_SHOWN]) + "..." * (len(word) > _MOST_SHOWN)
            raise ModelFailure(
                f"The function failed on the word {text}, of {len(word):,} symbols: "
                f"{error}. {remedy}"
            ) from error.__cause__
        return results

    def _result(self, word: Word) -> Any:
        result = self._function("".join(word) if self._alphabet.is_characters else word)
        result = result.tolist() if isinstance(result, Tensor | np.ndarray | np.generic) else result
        while isinstance(result, list | tuple) and len(result) == 1:
            result = result[0]
        return result

    def probed(self) -> list[Any]:
        """Its results for random words, up to the length at which it begins to fail."""
        rng, results = np.random.default_rng(0), []
        for length in _PROBE_LENGTHS:
            rows = rng.integers(len(self._alphabet), size=(_PROBES_OF_A_LENGTH, length))
            try:
                results += self(WordBatch.of_rows(rows).decode(self._alphabet))
            except ModelFailure:
                if length <= _SURELY_SHORT:
                    raise
                break
        return results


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
        words = rows.decode(self.alphabet)
        for index, (word, result) in enumerate(zip(words, self._ask(words), strict=True)):
            if self._answers and str(_plain(result)) in self._codes:
                outputs[index, self._codes[str(_plain(result))]] = 1
            elif not self._answers and _width(result) == self._width:
                outputs[index] = result
            else:
                raise ModelFailure(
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
    results = ask.probed()
    results += ask(words.words[: len(results)] if words else ())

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
