"""An extraction that goes on from a run's folder, and saves there as it goes."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.budget import Meter
from rnn2fsa.extraction.kind import Kind
from rnn2fsa.extraction.kinds import kind_named
from rnn2fsa.extraction.request import Request
from rnn2fsa.extraction.result import Result
from rnn2fsa.extraction.runs import TOO_SHORT, digest, run_folder
from rnn2fsa.extraction.stopping import why_stopped
from rnn2fsa.files import PathLike
from rnn2fsa.learning.teachers import unwrapped
from rnn2fsa.networks.language_models import LanguageModel
from rnn2fsa.networks.protocol import Model
from rnn2fsa.verification.checker.bounds import Bounded, fingerprint


def extract_in_folder(
    run: PathLike,
    kind: Kind[Any],
    request: Request,
    meter: Meter,
    finished: Callable[[Result[Any]], Result[Any]],
) -> Result[Any]:
    model, words = request.model, request.words
    by_weights = kind.fingerprint(model) or _fingerprint(model)
    with run_folder(
        run,
        model=by_weights or _by_answers(model, request.max_length),
        words=words and digest(words.symbols, words.offsets),
        kind=kind.name,
        ignore_empty=request.ignore_empty,
        max_length=request.max_length,
    ) as folder:
        request = replace(
            request,
            earlier=folder.earlier,
            earlier_runs=folder.earlier_runs,
            on_result=lambda so_far: folder.save_if_due(lambda: finished(so_far())),
        )
        result = folder.saved(finished(kind.extract(request, meter)))
    # A stored result is shown again only for the same weights, and with no claim of a proof.
    stored = folder.earlier
    if not (stored and by_weights and folder.is_better_than(result)) or meter.failure:
        return result
    if not kind_named(stored.kind).still_holds(stored, model):
        return result
    stopped = why_stopped(meter)
    return replace(stored, stopped=stopped, max_states=request.max_states, warnings=(TOO_SHORT,))


def _fingerprint(model: Model) -> str | None:
    inner = unwrapped(model)
    if isinstance(inner, LanguageModel):
        return (weights := _fingerprint(inner.network)) and f"{weights} {inner.has_end}"
    return fingerprint(inner) if isinstance(inner, Bounded) else None


def _by_answers(model: Model, max_length: int | None) -> str:
    """A black box is known by its answers on a few fixed words."""
    if isinstance(inner := unwrapped(model), LanguageModel):
        return f"{_by_answers(inner.network, max_length)} {inner.has_end}"
    lengths = np.minimum(np.arange(1, 257) % 16 + 1, max_length or 16)
    symbols = np.arange(lengths.sum()) ** 2 * 7919 // 1009 % len(model.alphabet)
    return (
        f"{list(model.alphabet)} {digest(model.classify(WordBatch.of_lengths(symbols, lengths)))}"
    )
