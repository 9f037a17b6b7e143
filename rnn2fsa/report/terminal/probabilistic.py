"""A probabilistic extraction in words, and the probabilities of words."""

import math
from dataclasses import asdict, fields
from typing import TYPE_CHECKING

from rnn2fsa.automata.formats.json_format import to_dict
from rnn2fsa.report.terminal.console import counted, printable

if TYPE_CHECKING:
    from rnn2fsa.extraction.probabilistic.result import ProbabilisticExtraction, ProbabilisticRung
    from rnn2fsa.workflows.train_language_model import TrainedLanguageModel

_RUNGS_SHOWN = 8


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


def probabilistic_sections(result: "ProbabilisticExtraction") -> list[list[str]]:
    """Each is a title and its lines."""
    automaton = result.rule.automaton
    size, symbols = counted(automaton.size, "state"), counted(len(automaton.alphabet), "symbol")
    rule = [f"Rule: a probabilistic DFA of {size} over {symbols}", *map(printable, result.notes)]
    if result.rule.tolerance is not None:
        rule.append(
            f"After 95% of prefixes, every probability is within {result.rule.tolerance:.3f} of "
            "the network's."
        )
    return [rule, _faults(result), _ladder(result)]


def probabilistic_dict(
    result: "ProbabilisticExtraction", picked: "ProbabilisticRung"
) -> dict[str, object]:
    def figures(rung: "ProbabilisticRung") -> dict[str, object]:
        names = ["states", *(f.name for f in fields(rung) if f.repr and f.name != "automaton")]
        return {name: getattr(rung, name) for name in names}

    shared = ("stopped", "queries", "seconds", "notes", "warnings", "assumptions")
    return {
        "rule": figures(result.rule),
        "best": figures(result.best),
        "ladder": list(map(figures, result.ladder)),
        "counterexamples": [gap.word for gap in result.faults],
        "faults": list(map(asdict, result.faults)),
        "evidence": asdict(result.evidence),
        **{name: getattr(result, name) for name in shared},
        "automaton": to_dict(picked.automaton),
    }


def _faults(result: "ProbabilisticExtraction") -> list[str]:
    if not result.evidence.prefixes:
        return ["The limit left no room to compare the rule with the network."]
    if not result.faults:
        prefixes = f"{result.evidence.prefixes:,} held-out prefixes"
        return [f"On {prefixes}, no probability of the rule's is 0.02 from the network's."]
    alphabet = result.rule.automaton.alphabet
    texts = [
        f"after {alphabet.format(gap.word)}, "
        + ("the end" if gap.symbol is None else alphabet.format([gap.symbol]))
        for gap in result.faults
    ]
    width = min(max(map(len, texts)), 48)
    lines = [
        f"{text:{width}}  network: {gap.network:.3f}, rule: {gap.automaton:.3f}"
        for text, gap in zip(texts, result.faults, strict=True)
    ]
    return ["Short prefixes on which the network is furthest from it", *lines]


def _ladder(result: "ProbabilisticExtraction") -> list[str]:
    evidence, last = result.evidence, result.ladder.index(result.best)
    if not evidence.prefixes:
        return ["Ladder", "The limit left no room to measure divergences."]
    spread = {last * n // (_RUNGS_SHOWN - 1) for n in range(_RUNGS_SHOWN)}
    shown = [result.ladder[n] for n in sorted(spread | {result.ladder.index(result.rule)})]
    row = "{:6}{:>7}{:>11}{:>12}{:>9}{:>11}{:>9}".format
    lines = [row("", "states", "tolerance", "divergence", "n-gram", "agreement", "n-gram")]
    for rung in shown:
        name = "rule" if rung is result.rule else "best" if rung is result.best else ""
        divergences = (f"{nats:.5f}" for nats in (rung.divergence, rung.ngram_divergence))
        agreements = (f"{share:.1%}" for share in (rung.agreement, rung.ngram_agreement))
        lines.append(
            row(name, f"{rung.states:,}", f"{rung.tolerance:.3f}", *divergences, *agreements)
        )
    origin = "that the network generated" if evidence.generated else "of yours"
    return [
        "Ladder" + f" ({len(shown)} of {len(result.ladder)} rungs)" * (shown != [*result.ladder]),
        *lines,
        "Divergence is in nats a symbol, and agreement is on the likeliest next symbol.",
        f"Both are on {counted(evidence.words, 'held-out word')} {origin}, beside the best n-gram "
        "table of as many states.",
    ]
