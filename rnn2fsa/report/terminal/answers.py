"""What `run` prints for each kind of model and automaton."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from rnn2fsa.automata.alphabet import EMPTY_WORD, Word
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Mealy, Output
from rnn2fsa.automata.predicting import Predictor
from rnn2fsa.extraction.program.automaton import MemoryProgram
from rnn2fsa.networks.protocol import Model, WordWriter
from rnn2fsa.report.terminal.console import output_text
from rnn2fsa.report.terminal.probabilistic import probability_text

if TYPE_CHECKING:
    from rnn2fsa.networks.text.pairs import Reply


@dataclass(frozen=True)
class PrintedAnswers:
    lines: list[str]
    fields: dict[str, object]  # of the JSON object
    labels: Sequence[Output] | None = None  # where a word file's labels could equal them


def answers_to(subject: Any, words: list[Word], beam: int) -> PrintedAnswers:
    if isinstance(subject, Predictor):
        logs = subject.logarithms(WordBatch.encode(subject.alphabet, words))[0].tolist()
        fields: dict[str, object] = {
            "outputs": list(map(math.exp, logs)),
            "log_probabilities": [log if math.isfinite(log) else None for log in logs],
        }
        return PrintedAnswers(list(map(probability_text, logs)), fields)
    if isinstance(subject, WordWriter | MemoryProgram):
        decoding = {"beam": beam} if isinstance(subject, WordWriter) else {}
        targets = subject.transduce_all(words, **decoding)
        return PrintedAnswers(
            list(map(subject.target_alphabet.format, targets)), {"outputs": targets}
        )
    labels = list(subject.answer(words))
    if isinstance(subject, Mealy):
        traces = list(map(subject.transduce, words))
    elif isinstance(subject, Model) and subject.is_mealy:
        prefixes = ([word[: n + 1] for n in range(len(word))] for word in words)
        traces = [tuple(subject.answer(each)) for each in prefixes]
    else:
        return PrintedAnswers(list(map(output_text, labels)), {"outputs": labels}, labels)
    lines = [" ".join(map(output_text, trace)) or EMPTY_WORD for trace in traces]
    return PrintedAnswers(lines, {"outputs": traces}, labels)


def replies_to(replies: Sequence["Reply"]) -> PrintedAnswers:
    """Of a model of two texts."""
    labels = [reply.answer for reply in replies]
    looks = [reply.attention for reply in replies]
    fields: dict[str, object] = {
        "outputs": labels,
        "probabilities": [reply.probabilities for reply in replies],
        "attention": [look and vars(look) | {"weights": look.weights.tolist()} for look in looks],
    }
    return PrintedAnswers(list(map(output_text, labels)), fields)
