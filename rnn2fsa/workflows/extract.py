"""Extract a ladder of automata from a network."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.budget import Budget, Meter
from rnn2fsa.errors import InputError
from rnn2fsa.extraction.conclusion import conclude
from rnn2fsa.extraction.job import Job
from rnn2fsa.extraction.probabilistic.result import ProbabilisticExtraction
from rnn2fsa.extraction.result import Extraction, Progress, Status
from rnn2fsa.files import PathLike
from rnn2fsa.learning.kearns_vazirani import KearnsVazirani
from rnn2fsa.learning.protocols import EquivalenceTest, Learner
from rnn2fsa.loading.opening import OpenedModel, Source, open_model
from rnn2fsa.loading.options import ModelOptions
from rnn2fsa.networks.language_models import LanguageModel
from rnn2fsa.networks.protocol import ACCEPTOR, Model
from rnn2fsa.networks.recurrent.network import RecurrentNetwork
from rnn2fsa.verification.checker.certificate import fingerprint
from rnn2fsa.workflows import runs
from rnn2fsa.workflows.extract_finite import worked, working_meter
from rnn2fsa.workflows.extract_probabilistic import extract_probabilistic, predicting
from rnn2fsa.workflows.extract_pushdown import extract_pushdown, stack_notes
from rnn2fsa.workflows.verify import open_for_proofs
from rnn2fsa.workflows.word_classes import over_word_classes

DEFAULT_BUDGET = Budget(seconds=10)

_KINDS = ("dfa", "moore", "mealy", "probabilistic", "pushdown")


def extract(
    model: Source | OpenedModel,
    *,
    budget: Budget = DEFAULT_BUDGET,
    words: PathLike | Iterable[str | Iterable[str]] | None = None,
    word_classes: PathLike | Mapping[str, Iterable[str]] | None = None,
    max_states: int | None = None,
    kind: str | None = None,
    ignore_empty: bool = False,
    error: str | None = None,
    learner: Learner | None = None,
    equivalence: EquivalenceTest | None = None,
    z3: bool = False,
    run: PathLike | None = None,
    seed: int = 0,
    progress: Callable[[Status], None] | None = None,
    **reading: Any,
) -> Extraction | ProbabilisticExtraction:
    """Find the rule that a network follows, where it breaks it, and closer automata above it.

    `model` is a file, a live module, a function or a loaded model, and `reading` takes the options
    of `load_model`. `words` is a word file, or the words. Ctrl-C returns the results so far.
    """
    _check_arguments(budget, max_states, error, learner, equivalence, z3, seed)
    opened = model
    if not isinstance(opened, OpenedModel):
        path = words if isinstance(words, str | os.PathLike) else None
        opened = open_model(opened, ModelOptions(**reading), words=path)
    if classed := over_word_classes(opened, word_classes, _own_words(opened, words)):
        opened, words = classed.opened, None
    kind = _checked_kind(kind, opened.model)
    if kind in ("probabilistic", "pushdown") and (learner or equivalence or z3):
        raise InputError(f"The kind {kind} has its own learner. Choose no learner, test or z3.")
    if kind == "probabilistic" and (error or ignore_empty):
        raise InputError("The kind probabilistic takes no --error or --ignore-empty. Leave it out.")
    opened = predicting(opened) if kind == "probabilistic" else opened
    network = opened.model
    own_words = _own_words(opened, words)
    ignore_empty = ignore_empty or kind == "mealy"
    store = None
    if run is not None:
        listed = own_words and runs.digest(own_words.symbols, own_words.offsets)
        store = runs.Store(
            run, model=_identity(network), words=listed, kind=kind, ignore_empty=ignore_empty
        )
    earlier = store.progress if store else Progress()
    if kind == "probabilistic":
        kept = store.earlier if store else None
        weighted = extract_probabilistic(
            opened,
            own_words,
            budget=budget,
            max_states=max_states,
            seeds=(seed, earlier.runs),
            earlier=kept if isinstance(kept, ProbabilisticExtraction) else None,
            progress=progress,
        )
        return store.saved_probabilistic(weighted) if store else weighted
    notes = _accuracy(opened, ignore_empty)

    whole, hints = Meter(budget), kind != "pushdown"
    if kind == "pushdown":
        found = extract_pushdown(
            network,
            own_words,
            meter=whole,
            max_states=max_states,
            ignore_empty=ignore_empty,
            error=error,
            seed=seed,
            earlier=earlier,
        )
        if isinstance(found, Extraction):
            found = replace(found, notes=tuple(notes), assumptions=opened.assumptions)
            found = classed.annotated(found) if classed else found
            return store.saved(found, None) if store else found
        kind, notes = "dfa", [found, *notes]
    job = Job(
        model=network,
        meter=working_meter(whole),
        own_words=own_words,
        max_states=max_states,
        ignore_empty=ignore_empty,
        is_balanced=None if error is None else error == "balanced",
        seed=seed,
        earlier=earlier,
        watcher=progress,
    )
    stopped = worked(job, learner or KearnsVazirani(), equivalence, z3, classed)
    result = conclude(job, kind, "interrupted" if whole.interrupted else stopped)
    result = replace(result, queries=result.queries + whole.queries)
    notes += stack_notes(job) if hints else []
    assumptions = (open_for_proofs(opened) if stopped == "proved" else opened).assumptions
    notes = [*result.notes, *notes, *assumptions[len(opened.assumptions) :]]
    result = replace(result, seconds=whole.seconds, notes=tuple(notes), assumptions=assumptions)
    result = classed.annotated(result) if classed else result
    return store.saved(result, job.centres) if store else result


def _check_arguments(
    budget: Budget,
    max_states: int | None,
    error: str | None,
    learner: Learner | None,
    equivalence: EquivalenceTest | None,
    z3: bool,
    seed: int,
) -> None:
    for name, value, method in (
        ("learner", learner, "refine"),
        ("equivalence", equivalence, "check"),
    ):
        if value is not None and (isinstance(value, type) or not hasattr(value, method)):
            raise InputError(f"The {name} is {value!r}. Give an object with a `{method}` method.")
    if not isinstance(budget, Budget) or seed < 0:
        raise InputError("Give a budget such as Budget(seconds=10), and a seed from 0.")
    if budget == Budget():
        raise InputError("An extraction may never end by itself. Limit its seconds or queries.")
    if max_states is not None and max_states < 1:
        raise InputError(f"The most states allowed is {max_states}. Give 1 or more.")
    if error not in (None, "balanced", "plain"):
        raise InputError(f"The error {error!r} is unknown. Use 'balanced' or 'plain'.")
    if z3 and equivalence:
        raise InputError("z3 asks no equivalence queries. Choose one of the two.")


def _checked_kind(kind: str | None, network: Model) -> str:
    is_acceptor = network.classes == ACCEPTOR
    if kind in ("dfa", "pushdown") and network.kind == "probabilistic":
        raise InputError(
            "A language model accepts no words by itself. Give --threshold P, the least "
            "probability of each symbol in an accepted word."
        )
    if kind in ("dfa", "pushdown") and not is_acceptor:
        raise InputError(
            f"The model has {len(network.classes)} classes, and a DFA has accept and reject. "
            "Use the kind 'moore'."
        )
    if kind not in (None, *_KINDS):
        raise InputError(f"The kind {kind!r} cannot be extracted. Use {', '.join(_KINDS)}.")
    return kind or network.kind


def _own_words(
    opened: OpenedModel, words: PathLike | Iterable[str | Iterable[str]] | None
) -> WordBatch | None:
    alphabet = opened.model.alphabet
    if opened.words is not None:
        return WordBatch.encode(alphabet, opened.words.words)
    if words is None or isinstance(words, str | os.PathLike):
        return None
    if not len(batch := WordBatch.encode(alphabet, map(alphabet.word, words))):
        raise InputError("The list of words is empty. Give some, or leave it out.")
    return batch


def _identity(network: Model) -> str:
    """A black box is known by its answers on a few fixed words."""
    if isinstance(network, LanguageModel):
        return f"{_identity(network.network)} {network.has_end}"
    if isinstance(network, RecurrentNetwork):
        return fingerprint(network)
    lengths, width = np.arange(1, 257) % 16 + 1, len(network.alphabet)
    symbols = np.arange(lengths.sum()) ** 2 * 7919 // 1009 % width
    scores = network.scores(WordBatch.of_lengths(symbols, lengths))
    return f"{list(network.alphabet)} {runs.digest(scores.argmax(axis=1))}"


def _accuracy(opened: OpenedModel, ignore_empty: bool) -> list[str]:
    if not (counts := opened.label_agreement(ignore_empty)):
        return []
    return [
        f"The network itself gets {counts['reproduced']:,} of your {counts['words']:,} labels "
        f"right; the commonest label alone would get {counts['commonest']:,}."
    ]
