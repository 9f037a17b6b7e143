"""What the HTML report says: its verdict, the words that break the rule, and the ladder."""

from collections.abc import Mapping, Sequence
from typing import Literal

from rnn2fsa.automata.alphabet import Word
from rnn2fsa.automata.spelling import counted
from rnn2fsa.extraction.finite.result import Extraction, Fault, Rung
from rnn2fsa.extraction.finite.summary import (
    baseline_texts,
    error_method,
    error_texts,
    fault_claims,
)
from rnn2fsa.extraction.presenting import (
    Findings,
    Replayed,
    RungRow,
    rung_name,
)


def findings_of(
    result: Extraction,
    rungs: Sequence[Rung],
    standing: Mapping[str, str],
) -> Findings:
    alphabet = result.rule.automaton.alphabet

    def replayed(fault: Fault) -> Replayed:
        sentence = " ".join(standing[symbol] for symbol in fault.word) if standing else ""
        remark = f"read as: {sentence}" * bool(sentence)
        return Replayed.of(alphabet, fault.word, fault.network, fault.automaton, remark)

    rows = []
    for rung in rungs:
        known = _own_fault(rung, rung.counterexample)
        cells = f"{rung.states:,}", *error_texts(result.evidence, rung)
        rows.append(RungRow(rung_name(result, rung), cells, replayed(known[0]) if known else None))
    title, agreed = fault_claims(result)
    rule = (
        f"a rule of {counted(result.rule.states, 'state')}{' and a stack' * bool(result.nesting)}"
    )
    verdict: Literal["proved", "differs", "undecided"]
    if result.faults:
        verdict, headline = "differs", f"We found {rule}, and the network breaks it."
        length = len(result.faults[0].word)
        size = f"has {counted(length, 'symbol')}" if length else "is the empty one"
        summary = [*agreed, f"The shortest word known to break it {size}."]
        if 1 < length <= result.evidence.exhaustive_length + 1:
            agreed_on = f"every word of up to {counted(length - 1, 'symbol')}{_aside(result)}"
            summary = [f"They agree on {agreed_on}, and first differ on a word of {length:,}."]
    elif result.stopped == "proved" and result.rule is result.best:
        verdict, headline = "proved", f"The network follows {rule}. That is proved."
        summary = [f"It holds for words of any length{_aside(result)}."]
    else:
        verdict, headline = "undecided", f"We found {rule}, and no word that breaks it."
        summary = [*agreed, "That is not a proof."]
    summary += _errors(result) if verdict != "proved" else []
    return Findings(
        verdict=verdict,
        headline=headline,
        summary=summary,
        faults_title=title,
        faults=list(map(replayed, result.faults)),
        columns=("States", "Short error", "Long error"),
        rows=rows,
        method=" ".join(error_method(result.evidence)),
        tested=_tested(result),
    )


def _own_fault(rung: Rung, word: Word | None) -> list[Fault]:
    """The ladder keeps the replayed word, but not which other answer the network gave."""
    if word is None:
        return []
    own = rung.automaton.run(word)
    others = [name for name in rung.spelling[1] if name != own]
    return [Fault(word, others[0] if len(others) == 1 else f"not {own}", own)]


def _aside(result: Extraction) -> str:
    return ", the empty word aside" * result.evidence.ignores_empty


def _tested(result: Extraction) -> list[str]:
    if result.stopped == "proved":
        return []
    tried = result.evidence.exhaustive_length
    every = f"Every word of up to {counted(tried, 'symbol')} was tried{_aside(result)}."
    return [every] * (tried > 0) + ["The errors are estimates from samples."]


def _errors(result: Extraction) -> list[str]:
    rule, best, evidence = result.rule, result.best, result.evidence
    if rule.short_error is None and rule.long_error is None:
        return []
    constant, (short, long) = " and ".join(baseline_texts(evidence)), error_texts(evidence, rule)
    lines = [
        f"The rule's error is {short} on short words and "
        f"{long} on long ones, where a constant answer has {constant}."
    ]
    if best is not rule:
        errors = " and ".join(error_texts(evidence, best))
        within = " within --max-states" * (result.max_states is not None)
        size = counted(best.states, "state")
        lines.append(f"The closest automaton{within}, of {size}, has {errors}.")
        lines += [f"It is proved to match the network{_aside(result)}."] * (
            result.stopped == "proved"
        )
    return lines
