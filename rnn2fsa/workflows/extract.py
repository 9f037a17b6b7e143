"""Extract a ladder of automata from a network."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Automaton
from rnn2fsa.budget import Budget, Meter
from rnn2fsa.errors import InputError
from rnn2fsa.extraction import runs, shares
from rnn2fsa.extraction.kinds import FOLDERS, kind_named
from rnn2fsa.extraction.request import Request, RoundReport, Status
from rnn2fsa.extraction.result import Result
from rnn2fsa.extraction.stopping import until_stopped
from rnn2fsa.extraction.word_classes import over_word_classes
from rnn2fsa.files import PathLike
from rnn2fsa.learning.protocols import EquivalenceTest, Learner
from rnn2fsa.loading.opening import OpenedModel, Source, open_model
from rnn2fsa.loading.options import ModelOptions
from rnn2fsa.networks.language_models import LanguageModel
from rnn2fsa.networks.protocol import Model
from rnn2fsa.verification.checker.bounds import Bounded, fingerprint
from rnn2fsa.verification.prover.prove import prove
from rnn2fsa.workflows.verify import open_for_proofs

DEFAULT_BUDGET = Budget(seconds=10)


def extract(
    model: Source | OpenedModel,
    *,
    budget: Budget = DEFAULT_BUDGET,
    words: PathLike | Iterable[str | Iterable[str]] | None = None,
    word_classes: PathLike | Mapping[str, Iterable[str]] | None = None,
    max_states: int | None = None,
    max_length: int | None = None,
    kind: str | None = None,
    ignore_empty: bool = False,
    error: str | None = None,
    learner: Learner | None = None,
    equivalence: EquivalenceTest | None = None,
    z3: bool = False,
    run: PathLike | None = None,
    seed: int = 0,
    progress: Callable[[Status], None] | None = None,
    on_round: Callable[[RoundReport], None] | None = None,
    **reading: Any,
) -> Result[Any]:
    """Find the rule that a network follows, where it breaks it, and closer automata above it.

    `model` is a file, a live module, a function or a loaded model, and `reading` takes the options
    of `load_model`. `words` is a word file, or the words. Ctrl-C returns the results so far.
    """
    if not isinstance(budget, Budget) or budget == Budget():
        raise InputError(
            "An extraction may never end by itself. Limit its seconds or queries, "
            "with a budget such as Budget(seconds=10)."
        )
    opened = model
    if not isinstance(opened, OpenedModel):
        path = words if isinstance(words, str | os.PathLike) else None
        opened = open_model(opened, ModelOptions(**reading), words=path)
    if classed := over_word_classes(opened, word_classes, _own_words(opened, words)):
        opened, words = classed.opened, None
    chosen = kind_named(kind or opened.model.kind)
    opened = chosen.prepared(opened)
    network, own_words = opened.model, _own_words(opened, words)
    ignore_empty = ignore_empty or chosen.ignores_empty
    folder = None
    if run is not None:
        listed = own_words and runs.digest(own_words.symbols, own_words.offsets)
        folder = runs.RunFolder(
            run,
            model=_identity(network),
            words=listed,
            kind=chosen.name,
            ignore_empty=ignore_empty,
            max_length=max_length,
        )

    def is_proved(automaton: Automaton, meter: Meter) -> bool:
        return isinstance(network, Bounded) and bool(
            prove(network, automaton, meter, ignore_empty=ignore_empty)
        )

    request = Request(
        model=network,
        words=own_words,
        word_classes=classed,
        max_states=max_states,
        max_length=max_length,
        ignore_empty=ignore_empty,
        error=error,
        learner=learner,
        equivalence=equivalence,
        z3=z3,
        seed=seed,
        earlier=folder.earlier if folder else None,
        earlier_runs=folder.earlier_runs if folder else 0,
        on_status=progress or (lambda _: None),
        on_round=on_round or (lambda _: None),
        prove=is_proved,
    )
    others = [] if kind else [kind_named(name) for name in FOLDERS]
    meter, notes = Meter(budget), _accuracy(opened, ignore_empty)
    with until_stopped(meter):
        notes += filter(None, (other.hint(request, meter.part(shares.HINT)) for other in others))
    result: Result[Any] = chosen.extract(request, meter)
    assumptions = (open_for_proofs(opened) if result.stopped == "proved" else opened).assumptions
    result = replace(
        result,
        queries=meter.queries,
        seconds=meter.seconds,
        max_states=max_states,
        notes=(*result.notes, *notes, *assumptions[len(opened.assumptions) :]),
        assumptions=assumptions,
    )
    result = classed.annotated(result) if classed else result
    return folder.saved(result) if folder else result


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
    if isinstance(network, Bounded):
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
