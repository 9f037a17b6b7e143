"""Extract a ladder of automata from a network."""

import operator
import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Automaton, Output
from rnn2fsa.budget import Budget, Meter
from rnn2fsa.errors import InputError
from rnn2fsa.extraction import shares
from rnn2fsa.extraction.kind import Kind
from rnn2fsa.extraction.kinds import FOLDERS, kind_named
from rnn2fsa.extraction.request import Request, RoundReport, Status
from rnn2fsa.extraction.result import ExtractionCutShort, Result
from rnn2fsa.extraction.stopping import keeping_results, until_stopped
from rnn2fsa.extraction.word_classes import over_word_classes
from rnn2fsa.files import PathLike
from rnn2fsa.learning.protocols import EquivalenceTest, Learner
from rnn2fsa.learning.scores import overflow_note
from rnn2fsa.learning.teachers import unwrapped
from rnn2fsa.loading.opening import OpenedModel, Source, open_model
from rnn2fsa.loading.options import ModelOptions
from rnn2fsa.networks.protocol import Model
from rnn2fsa.verification.checker.bounds import Bounded
from rnn2fsa.verification.prover.prove import prove
from rnn2fsa.workflows.extract_in_folder import extract_in_folder
from rnn2fsa.workflows.verify import open_for_proofs

DEFAULT_BUDGET = Budget(seconds=10)

_FIRST_LABELS = 64


def extract(
    model: Source | OpenedModel,
    *,
    budget: Budget | Meter = DEFAULT_BUDGET,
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

    `model` is a file, a live module, a function or any teacher, and `reading` takes the options of
    `load_model`. `words` is a word file, or the words. Ctrl-C returns the results so far.
    """
    meter = budget if isinstance(budget, Meter) else start_meter(budget)
    opened = model
    if not isinstance(opened, OpenedModel):
        path = words if isinstance(words, str | os.PathLike) else None
        opened = open_model(opened, ModelOptions(**reading), words=path, kind=kind, meter=meter)
    if classed := over_word_classes(opened, word_classes, _own_words(opened, words)):
        opened, words = classed.opened, None
    chosen = kind_named(kind or opened.model.kind)
    opened = chosen.prepared(opened)
    ignore_empty = ignore_empty or chosen.ignores_empty
    request = Request(
        model=opened.model,
        words=_own_words(opened, words),
        word_classes=classed,
        max_states=max_states,
        max_length=max_length,
        ignore_empty=ignore_empty,
        error=error,
        learner=learner,
        equivalence=equivalence,
        z3=z3,
        seed=seed,
        on_status=progress or (lambda _: None),
        on_round=on_round or (lambda _: None),
        prove=partial(_is_proved, opened.model, ignore_empty),
    )
    others = [] if kind else [kind_named(name) for name in FOLDERS]
    with keeping_results(meter):
        notes = _first_notes(request, opened, others, meter)
        finished = partial(_finished, request=request, opened=opened, notes=notes, meter=meter)
        if run is None:
            result = finished(chosen.extract(request, meter))
        else:
            result = extract_in_folder(run, chosen, request, meter, finished)
    if meter.failure:
        kept = "" if run is None else f" The work so far is kept in {run}."
        raise ExtractionCutShort(f"{meter.failure}{kept}", result) from meter.failure.__cause__
    return result


def start_meter(budget: Budget) -> Meter:
    """The clock covers the reading of the model, but not the loading of our own code."""
    if not isinstance(budget, Budget) or budget == Budget():
        raise InputError(
            "An extraction may never end by itself. Limit its seconds or queries, "
            "with a budget such as Budget(seconds=10)."
        )
    for name in FOLDERS:
        kind_named(name)
    return Meter(budget)


def _is_proved(model: Model, ignore_empty: bool, automaton: Automaton, meter: Meter) -> bool:
    if not isinstance(network := unwrapped(model), Bounded):
        return False
    return prove(network, automaton, meter, ignore_empty=ignore_empty) is not None


def _first_notes(
    request: Request, opened: OpenedModel, others: list[Kind[Any]], meter: Meter
) -> list[str]:
    notes: list[str | None] = []
    with until_stopped(meter):
        notes.append(_accuracy(opened, request.ignore_empty, meter.part(shares.LABELS)))
        notes += (other.hint(request, meter.part(shares.HINT)) for other in others)
    return list(filter(None, notes))


def _finished(
    result: Result[Any], *, request: Request, opened: OpenedModel, notes: list[str], meter: Meter
) -> Result[Any]:
    """With what is the same for every kind."""
    is_cut_short = meter.interrupted and result.stopped != "proved"
    result = replace(result, stopped="interrupted" if is_cut_short else result.stopped)
    result = result.limited_to(request.max_states)
    assumptions = (open_for_proofs(opened) if result.stopped == "proved" else opened).assumptions
    result = replace(result, notes=(*result.notes, *notes, *assumptions[len(opened.assumptions) :]))
    if note := overflow_note(meter):
        result = replace(result, warnings=(*result.warnings, f"{note[0].upper()}{note[1:]}."))
    if request.word_classes and not meter.failure:
        result = request.word_classes.annotated(result)
    return replace(
        result,
        queries=meter.queries,
        seconds=meter.seconds,
        assumptions=assumptions,
    )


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


def _accuracy(opened: OpenedModel, ignore_empty: bool, meter: Meter) -> str | None:
    """On as many of the user's labels as the time allows. They cost no queries."""
    if opened.words is None or opened.words.labels is None:
        return None
    pairs = zip(opened.words.words, opened.words.labels, strict=True)
    labelled = (pair for pair in pairs if pair[0] or not ignore_empty)
    seen, right, is_part = Counter[Output](), 0, False
    while batch := list(islice(labelled, seen.total() // 4 + _FIRST_LABELS)):
        if is_part := bool(seen) and meter.seconds_left <= 0:
            break
        words, labels = zip(*batch, strict=True)
        right += sum(map(operator.eq, opened.model.answer(words), labels))
        seen.update(labels)
    return (
        f"The network itself gets {right:,} of your {'first ' * is_part}{seen.total():,} labels "
        f"right; the commonest label alone would get {max(seen.values(), default=0):,}."
    )
