"""Extract a ladder of probabilistic automata from a language model."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, fields, replace
from typing import Any

import numpy as np

from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.predicting import END, UNUSED
from rnn2fsa.automata.probabilistic import ProbabilisticDFA
from rnn2fsa.budget import Budget, BudgetSpent, Meter
from rnn2fsa.errors import InputError
from rnn2fsa.extraction.outcome import Stop
from rnn2fsa.extraction.probabilistic import conclusion
from rnn2fsa.extraction.probabilistic.climbing import Climb
from rnn2fsa.extraction.probabilistic.corpus import FEWEST_OWN_WORDS, LONGEST_GENERATED
from rnn2fsa.extraction.probabilistic.result import (
    Gap,
    HeldOut,
    ProbabilisticExtraction,
    ProbabilisticRung,
)
from rnn2fsa.extraction.result import Status
from rnn2fsa.loading.inference.predicting import as_language_model
from rnn2fsa.loading.opening import OpenedModel, about
from rnn2fsa.networks.language_models import LanguageModel

_WORKING_SHARE = 0.92  # the rest is for the figures and the n-gram tables
_TEXTS = ("notes", "warnings", "assumptions")


def predicting(opened: OpenedModel) -> OpenedModel:
    """Read the outputs as next symbols, where the model did not show that by itself."""
    if isinstance(opened.model, LanguageModel):
        return opened
    if opened.options.threshold is not None:
        raise InputError("A threshold gives an acceptor, which has no probabilities. Leave it out.")
    with about("the model as a language model"):
        reading = as_language_model(opened.reading, opened.options)
    added = reading.assumptions[len(opened.reading.assumptions) :]
    assumptions = (*opened.assumptions, *(assumption.text for assumption in added))
    return replace(opened, model=reading.model, assumptions=assumptions, reading=reading)


def extract_probabilistic(
    opened: OpenedModel,
    own_words: WordBatch | None,
    *,
    budget: Budget,
    max_states: int | None,
    seeds: tuple[int, int],
    earlier: ProbabilisticExtraction | None,
    progress: Callable[[Status], None] | None,
) -> ProbabilisticExtraction:
    """`seeds` are the user's, and the number of runs that led to `earlier`."""
    model, whole, warnings = opened.model, Meter(budget), []
    assert isinstance(model, LanguageModel)
    if own_words is not None and len(own_words) < FEWEST_OWN_WORDS:
        own_words = None
        warnings.append(
            f"Fewer than {FEWEST_OWN_WORDS} words cannot be divided for learning and measuring, "
            "so words that the model generates were used instead."
        )
    meter = Meter(replace(budget, seconds=budget.seconds and budget.seconds * _WORKING_SHARE))
    climb = Climb(model, own_words, max_states, seeds, progress)
    stopped: Stop | None = None
    try:
        with suppress(BudgetSpent):
            stopped = climb.run(meter, [r.automaton for r in earlier.ladder] if earlier else [])
    except KeyboardInterrupt:
        stopped = "interrupted"
    is_out_of_time = budget.seconds and meter.seconds_left < 0.25 * budget.seconds
    stopped = stopped or ("query limit" if budget.queries and not is_out_of_time else "time limit")

    steps = climb.ladder(np.inf if earlier else max_states or np.inf)
    ladder = conclusion.rungs(climb, model, steps)
    rule, words = ladder[steps.index(climb.rule(steps))], climb.figures.words
    if (
        own_words is None
        and model.has_end
        and (words.lengths == LONGEST_GENERATED).sum() > len(words) / 2
    ):
        warnings.append(
            f"Most generated words were cut at {LONGEST_GENERATED} symbols. Check that --end names "
            "the symbol that ends a word."
        )
    return ProbabilisticExtraction(
        ladder=tuple(ladder),
        rule=rule,
        faults=tuple(conclusion.faults(model, rule.automaton, climb.figures)),
        evidence=HeldOut(
            words=len(words),
            prefixes=len(climb.figures),
            longest=int(words.lengths.max(initial=0)),
            generated=own_words is None,
        ),
        stopped=stopped,
        queries=meter.queries + (earlier.queries if earlier else 0),
        seconds=whole.seconds + (earlier.seconds if earlier else 0),
        max_states=max_states,
        warnings=tuple(warnings),
        assumptions=opened.assumptions,
    )


def packed(result: ProbabilisticExtraction) -> tuple[dict[str, Any], dict[str, Any]]:
    """The header and the arrays of a run's file."""
    names = [field.name for field in fields(ProbabilisticRung) if field.name != "automaton"]
    header = {
        "kind": ProbabilisticDFA.kind,
        "alphabet": result.rule.automaton.alphabet,
        "rungs": [{name: getattr(rung, name) for name in names} for rung in result.ladder],
        "rule": result.ladder.index(result.rule),
        "faults": list(map(asdict, result.faults)),
        "evidence": asdict(result.evidence),
        "result": {name: getattr(result, name) for name in ("stopped", "queries", "seconds")},
        "texts": {name: getattr(result, name) for name in _TEXTS},
    }
    arrays: dict[str, Any] = {}
    for index, rung in enumerate(result.ladder):
        arrays[f"transitions{index}"] = rung.automaton.transitions
        arrays[f"probabilities{index}"] = rung.automaton._rows
    return header, arrays


def unpacked(header: dict[str, Any], arrays: Any) -> ProbabilisticExtraction:
    ladder = []
    for index, figures in enumerate(header["rungs"]):
        table, rows = arrays[f"transitions{index}"], arrays[f"probabilities{index}"]
        automaton = ProbabilisticDFA(
            header["alphabet"], table, rows[:, :END], rows[:, END], unused=rows[:, UNUSED]
        )
        ladder.append(ProbabilisticRung(automaton=automaton, **figures))
    texts: dict[str, Any] = {name: tuple(header["texts"][name]) for name in _TEXTS}
    return ProbabilisticExtraction(
        ladder=tuple(ladder),
        rule=ladder[header["rule"]],
        faults=tuple(Gap(**gap | {"word": tuple(gap["word"])}) for gap in header["faults"]),
        evidence=HeldOut(**header["evidence"]),
        **header["result"],
        **texts,
    )
