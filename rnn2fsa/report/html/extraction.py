"""The report of an extraction. Every figure and fault in it comes from the result."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.extraction.kinds import kind_named
from rnn2fsa.extraction.result import Result
from rnn2fsa.extraction.word_classes import over_word_classes
from rnn2fsa.loading.opening import OpenedModel
from rnn2fsa.report.html import Subject
from rnn2fsa.report.html.exhibits import exhibit, explorer, with_examples
from rnn2fsa.report.html.hidden_states import hidden_chart
from rnn2fsa.report.html.pages import write_page
from rnn2fsa.report.html.state_table import state_rows
from rnn2fsa.report.html.walks import usual_words
from rnn2fsa.report.terminal.console import counted

MAX_RUNGS = 12

_MOST_OWN_WORDS = 20_000


def write_extraction(
    path: Path,
    result: Result[Any],
    subject: Subject | None,
    *,
    picked: Any = None,
    hide_dead: bool = False,
) -> None:
    """The ladder opens at the `picked` rung, or at the best if that is the rule."""
    subject, kind = subject or Subject("the network"), kind_named(result.kind)
    first = result.best if picked in (None, result.rule) else picked
    rungs = _listed(result.ladder, [result.rule, result.best, first])
    opened, standing = _as_extracted(subject, result)
    findings, words = kind.findings(result, rungs, standing), _words(result, opened)
    rng, automata = np.random.default_rng(subject.seed), [rung.automaton for rung in rungs]
    hidden = hidden_chart(opened.model, words, automata, rng) if opened else None
    errors = asdict(findings.chart) if findings.chart and findings.chart.ranges else None
    exhibits = [
        exhibit(
            rung.automaton,
            "the rule" if rung is result.rule else f"the rung of {counted(rung.states, 'state')}",
            words=words,
            notes=kind.picture_notes(result, rung),
            hide_dead=hide_dead,
            is_main=rung in (result.rule, result.best, first),
        )
        for rung in rungs
    ]
    alphabet, rule = result.rule.automaton.alphabet, rungs.index(result.rule)
    notes = kind.picture_notes(result, result.rule)
    families = with_examples(findings.families, alphabet, notes)
    faults = [*(example for _, example in families), *findings.faults]
    replayed = [*(row.counterexample for row in findings.rows), *faults]
    write_page(
        path,
        "extraction",
        name=subject.name,
        result=result,
        sections=kind.summary(result),
        findings=findings,
        rule=explorer(alphabet, [exhibits[rule]], faults),
        families=families,
        states=state_rows(result.rule.automaton, notes),
        ladder=explorer(alphabet, exhibits, list(filter(None, replayed))),
        first=rungs.index(first),
        charts={"rule": rule, "errors": errors, "hidden": hidden},
        has_network=opened is not None,
    )


def _words(result: Result[Any], opened: OpenedModel | None) -> WordBatch:
    """Those whose states the pictures favour: the user's, or else words that suit the rule."""
    rule = result.rule.automaton
    if opened and opened.words and opened.model.alphabet == rule.alphabet:
        return WordBatch.encode(rule.alphabet, opened.words.words[:_MOST_OWN_WORDS])
    return usual_words(rule)


def _listed(ladder: Sequence[Any], named: Sequence[Any]) -> list[Any]:
    """The named rungs, and an even spread of the others."""
    kept = {ladder.index(rung) for rung in named}
    others = [number for number in range(len(ladder)) if number not in kept]
    spread = np.linspace(0, len(others) - 1, min(MAX_RUNGS - len(kept), len(others)))
    return [ladder[n] for n in sorted(kept | {others[round(place)] for place in spread})]


def _as_extracted(
    subject: Subject, result: Result[Any]
) -> tuple[OpenedModel | None, dict[str, str]]:
    """The model as the extraction saw it, and the word that stood for each class of words."""
    opened, standing = subject.opened, {}
    if opened is None:
        return None, {}
    own = WordBatch.encode(opened.model.alphabet, opened.words.words) if opened.words else None
    if classed := over_word_classes(opened, subject.word_classes, own):
        opened = classed.opened
        standing = dict(zip(opened.model.alphabet, classed.standing, strict=True))
    return kind_named(result.kind).prepared(opened), standing
