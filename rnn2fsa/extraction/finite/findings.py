"""What the HTML report says. Its figures are worded by `summary`, as the terminal's are."""

from collections.abc import Iterator, Mapping, Sequence

from rnn2fsa.automata.drawing.sketches import Notes
from rnn2fsa.automata.spelling import counted
from rnn2fsa.extraction.estimates import Estimate
from rnn2fsa.extraction.finite import summary
from rnn2fsa.extraction.finite.result import Extraction, Fault, Rung
from rnn2fsa.extraction.presenting import (
    Detail,
    Findings,
    LengthChart,
    Replayed,
    RungRow,
    Verdict,
    rung_name,
)


def findings_of(result: Extraction, rungs: Sequence[Rung], standing: Mapping[str, str]) -> Findings:
    def replayed(fault: Fault) -> Replayed:
        sentence = " ".join(standing[symbol] for symbol in fault.word) if standing else ""
        remark = "one of your words" if fault.is_yours else sentence and f"read as: {sentence}"
        answers = result.name_of(fault.network), result.name_of(fault.automaton)
        return Replayed.of(result.rule.automaton.alphabet, fault.word, *answers, remark)

    def row(rung: Rung) -> RungRow:
        cells = f"{rung.states:,}", *summary.error_texts(result.evidence, rung)
        fault = _shortest_fault(rung)
        return RungRow(rung_name(result, rung), cells, replayed(fault) if fault else None)

    verdict, headline, known = _verdict(result)
    return Findings(
        verdict=verdict,
        headline=headline,
        summary=known + (_errors(result) if verdict != "proved" else []),
        figures=summary.fidelity_lines(result),
        details=list(_uniform_errors(result)),
        faults_title=summary.fault_claims(result)[0],
        faults=list(map(replayed, result.faults)),
        families=result.families,
        columns=("States", "Short error", "Long error"),
        rows=list(map(row, rungs)),
        method=" ".join(summary.error_method(result.evidence)),
        chart=_chart(result, rungs),
        tested=_tested(result),
    )


def picture_notes(result: Extraction, rung: Rung) -> Notes:
    visitors = dict(enumerate(result.visitors if rung is result.rule else ()))
    return Notes(
        class_names=dict(zip((False, True), result.class_names, strict=False)),
        examples={state: each.examples for state, each in visitors.items()},
        counts={state: each.count for state, each in visitors.items()},
    )


def _verdict(result: Extraction) -> tuple[Verdict, str, list[str]]:
    """With the headline, and what is known of the shortest fault."""
    size = counted(result.rule.states, "state") + " and a stack" * bool(result.nesting)
    agreed = summary.fault_claims(result)[1]
    if result.stopped == "proved" and result.rule is result.best and not result.faults:
        scope = f"It holds for words of any length{_aside(result)}."
        return "proved", f"The network follows a rule of {size}. That is proved.", [scope]
    if result.faults:
        ending, known = "the network breaks it", _first_fault(result, agreed)
    else:
        ending, known = "no word that breaks it", [*agreed, "That is not a proof."]
    verdict: Verdict = "differs" if result.faults else "undecided"
    if result.reliable is False:
        nearest = f"The nearest, of {size}, is shown below as the rule. Do not rely on it."
        return verdict, summary.doubt(result), [nearest, *known]
    return verdict, f"We found a rule of {size}, and {ending}.", known


def _first_fault(result: Extraction, agreed: list[str]) -> list[str]:
    words = [result.rule.counterexample, *(fault.word for fault in result.faults)]
    length = min(len(word) for word in words if word is not None)
    if 1 < length <= result.evidence.exhaustive_length + 1:
        agreed_on = f"every word of up to {counted(length - 1, 'symbol')}{_aside(result)}"
        return [f"They agree on {agreed_on}, and first differ on a word of {length:,}."]
    size = f"has {counted(length, 'symbol')}" if length else "is the empty one"
    return [*agreed, f"The shortest word known to break it {size}."]


def _shortest_fault(rung: Rung) -> Fault | None:
    if (word := rung.counterexample) is None:
        return None
    own, network = rung.automaton.run(word), rung.network_answer
    if network is None:  # a run of format 1 kept only that it was another
        others = [name for name in rung.spelling[1] if name != own]
        network = others[0] if len(others) == 1 else "another answer"
    return Fault(word, network, own)


def _uniform_errors(result: Extraction) -> Iterator[Detail]:
    if result.fidelity and (uniform := result.fidelity.uniform):
        columns = "Length", "Words", "The rule's error", "A constant's"
        rows = [
            (each.length, f"{words:,}", str(each.error), Estimate(each.constant, words).brief)
            for each in uniform
            for words in [each.error.words]
        ]
        note = "Where a constant makes no error either, such words say little about the rule."
        is_easy = not all(each.constant for each in uniform)
        yield Detail("On uniformly random words", columns, rows, note * is_easy)


def _chart(result: Extraction, rungs: Sequence[Rung]) -> LengthChart:
    lengths = result.evidence.lengths
    return LengthChart(
        unit="word",
        ranges=[each.name for each in lengths],
        counts=[each.words for each in lengths],
        curves=[rung.length_errors for rung in rungs],
        baseline=[each.constant for each in lengths],
        baseline_name="the best constant answer",
        note="These are the words behind the ladder's errors, grouped by their length.",
    )


def _aside(result: Extraction) -> str:
    return ", the empty word aside" * result.evidence.ignores_empty


def _tested(result: Extraction) -> list[str]:
    if result.stopped == "proved":
        return []
    tried = result.evidence.exhaustive_length
    every = f"Every word of up to {counted(tried, 'symbol')} was tried{_aside(result)}."
    estimates = "The errors are estimates from samples, with 95% intervals in brackets."
    return [*[every] * (tried > 0), estimates]


def _errors(result: Extraction) -> list[str]:
    rule, best, evidence = result.rule, result.best, result.evidence
    if rule.short_error is None and rule.long_error is None:
        return []
    short, long = summary.error_texts(evidence, rule)
    constant = " and ".join(summary.baseline_texts(evidence))
    lines = [
        f"The rule's error is {short} on short words and "
        f"{long} on long ones, where a constant answer has {constant}."
    ]
    if best is not rule:
        errors = " and ".join(summary.error_texts(evidence, best))
        within = " within --max-states" * (result.max_states is not None)
        size = counted(best.states, "state")
        lines.append(f"The closest automaton{within}, of {size}, has {errors}.")
        if result.stopped == "proved":
            lines.append(f"It is proved to match the network{_aside(result)}.")
    return lines
