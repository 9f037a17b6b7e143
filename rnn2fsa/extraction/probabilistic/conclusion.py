"""From the search's steps to the result: figures on unseen words, beside n-gram tables."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

import numpy as np

from rnn2fsa.arrays import Floats
from rnn2fsa.automata.alphabet import Word
from rnn2fsa.automata.predicting import END, UNUSED
from rnn2fsa.automata.probabilistic import ProbabilisticDFA
from rnn2fsa.budget import Meter
from rnn2fsa.errors import ModelFailure
from rnn2fsa.extraction.probabilistic import loops
from rnn2fsa.extraction.probabilistic.by_length import ByLength
from rnn2fsa.extraction.probabilistic.climbing import FittedStep, ProbabilisticClimb, divergence
from rnn2fsa.extraction.probabilistic.corpus import FEWEST_OWN_WORDS, LONGEST_GENERATED
from rnn2fsa.extraction.probabilistic.ngrams import ngram_curve
from rnn2fsa.extraction.probabilistic.result import (
    Gap,
    HeldOutPrefixes,
    ProbabilisticExtraction,
    ProbabilisticRung,
)
from rnn2fsa.extraction.probabilistic.word_level import WordLevel
from rnn2fsa.extraction.result import Stop
from rnn2fsa.networks.language_models import LanguageModel

_FAULTS_SHOWN = 5
_WITHIN_TOLERANCE = 0.95
_SMALLEST_GAP = 0.02
_DIGITS = 6


def conclude(
    climb: ProbabilisticClimb, by_class: WordLevel | None, meter: Meter, stopped: Stop
) -> ProbabilisticExtraction:
    request, words = climb.request, climb.figures.words
    classes = by_class.vocabulary.members if by_class else {}
    steps = climb.ladder(np.inf if request.earlier else request.max_states or np.inf)
    by_length = ByLength(climb.figures)
    ladder = _rungs(climb, steps, by_length)
    rule = ladder[steps.index(climb.rule(steps))]
    faults: list[Gap] = []
    try:
        faults = _faults(climb, rule.automaton, by_class)
    except ModelFailure as failure:
        meter.interrupt(failure)
    return ProbabilisticExtraction(
        kind=rule.automaton.kind,
        ladder=tuple(ladder),
        rule=rule,
        faults=tuple(faults),
        evidence=HeldOutPrefixes(
            words=len(words),
            prefixes=len(climb.figures),
            longest=int(words.lengths.max(initial=0)),
            generated=climb.supply.is_generated,
            lengths=by_length.counts,
            fixed_by_length=by_length.of_one_distribution(),
        ),
        stopped=stopped,
        word_classes=classes,
        warnings=tuple(_warnings(climb)),
    )


def _warnings(climb: ProbabilisticClimb) -> Iterator[str]:
    if not climb.supply.is_generated:
        return
    if climb.request.words is not None:
        yield (
            f"Fewer than {FEWEST_OWN_WORDS} words cannot be divided for learning and measuring, "
            "so words that the model generates were used instead."
        )
    lengths = climb.figures.words.lengths
    if climb.supply.has_end and (lengths == LONGEST_GENERATED).sum() > len(lengths) / 2:
        yield (
            f"Most generated words were cut at {LONGEST_GENERATED} symbols. Check that --end names "
            "the symbol that ends a word."
        )


def _rungs(
    climb: ProbabilisticClimb, steps: list[FittedStep], by_length: ByLength
) -> list[ProbabilisticRung]:
    figures, found = climb.figures, []
    curve = ngram_curve(climb.fed(), figures, steps[-1].size) if len(figures) else None
    for step in steps:
        numbers: list[float | None] = [None] * 5
        states = figures.states(step.transitions)
        if curve:
            numbers = [
                divergence(step.transitions, step.rows, figures),
                float((step.rows[:, :UNUSED].argmax(axis=1)[states] == figures.likeliest).mean()),
                float(np.quantile(loops.gaps(figures.rows, step.rows, states), _WITHIN_TOLERANCE)),
                float(curve.divergence[step.size]),
                float(curve.agreement[step.size]),
            ]
        names = ("divergence", "agreement", "tolerance", "ngram_divergence", "ngram_agreement")
        rows = _rounded(step.rows)
        automaton = ProbabilisticDFA(
            climb.supply.alphabet,
            step.transitions,
            rows[:, :END],
            rows[:, END],
            unused=rows[:, UNUSED],
        )
        named = dict(zip(names, numbers, strict=True))
        found.append(
            ProbabilisticRung(
                automaton=automaton,
                choosing_error=step.divergence,
                by_length=by_length.divergences(states, step.rows),
                **named,
            )
        )
    return found


def _faults(
    climb: ProbabilisticClimb, rule: ProbabilisticDFA, by_class: WordLevel | None
) -> list[Gap]:
    """The shortest prefixes whose gap is at least half of the greatest."""
    corpus, model = climb.figures, climb.request.model
    assert isinstance(model, LanguageModel)
    gaps = loops.gaps(corpus.rows, rule.rows.copy(), corpus.states(rule.transitions))
    wide = np.flatnonzero(gaps >= max(float(gaps.max(initial=0)) / 2, _SMALLEST_GAP))[:20_000]
    wide = wide[np.argsort(corpus.prefixes(wide).lengths, kind="stable")[:2000]]
    real, classes = (by_class.held_out, by_class.vocabulary.members) if by_class else (corpus, {})
    words = corpus.prefixes(wide).decode(rule.alphabet)
    sentences = dict(zip(words, real.prefixes(wide).decode(model.alphabet), strict=True))
    found = []
    for word, sentence in islice(sentences.items(), _FAULTS_SHOWN):
        theirs, ours = next_chances(model, sentence, classes), rule.next_symbols(word)
        symbol = max(theirs, key=lambda symbol: abs(theirs[symbol] - ours.get(symbol, 0)))
        found.append(
            Gap(word, symbol, theirs[symbol], ours.get(symbol, 0), sentence * bool(classes))
        )
    return found


def next_chances(
    model: LanguageModel, prefix: Word, classes: Mapping[str, Sequence[str]]
) -> dict[str | None, float]:
    """The network's own, summed by class if there are classes."""
    chances = model.next_symbols(prefix)
    summed: dict[str | None, float] = {
        name: sum(map(chances.__getitem__, words)) for name, words in classes.items()
    }
    return summed | {None: chances.get(None, 0)} if classes else chances


def _rounded(rows: Floats) -> Floats:
    """To the digits that float32 networks bear out, which keeps files short."""
    powers = _DIGITS - np.ceil(np.log10(np.maximum(rows, 1e-16)))
    return np.asarray(np.where(rows < 1e-16, rows, np.round(rows * 10.0**powers) / 10.0**powers))
