"""The probabilities of words, and the loss of a language model."""

import math
from typing import TYPE_CHECKING

from rnn2fsa.report.terminal.console import counted

if TYPE_CHECKING:
    from rnn2fsa.workflows.train_language_model import TrainedLanguageModel


def probability_text(logarithm: float) -> str:
    """Also where the probability is too small for a float."""
    if logarithm > -700 or math.isinf(logarithm):
        return f"{math.exp(logarithm):.6g}"
    power = math.floor(logarithm / math.log(10))
    return f"{math.exp(logarithm - power * math.log(10)):.6g}e{power}"


def language_model_line(trained: "TrainedLanguageModel") -> str:
    return (
        f"Held-out loss: {trained.loss:.4f} nats a symbol on {counted(trained.tested, 'word')} "
        f"(the symbols' frequencies alone: {trained.baseline:.4f})."
    )
