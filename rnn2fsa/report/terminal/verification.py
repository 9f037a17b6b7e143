"""A verdict, its counterexamples, and the checker's finding."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from rnn2fsa.automata.formats.json_format import to_dict
from rnn2fsa.automata.spelling import printable
from rnn2fsa.report.terminal.console import counted, output_text
from rnn2fsa.search.families.family import Family, abridged, family_lines

if TYPE_CHECKING:
    from rnn2fsa.verification.checker.certificate import Certificate
    from rnn2fsa.verification.checker.claim import Claim
    from rnn2fsa.verification.decide import Verification
    from rnn2fsa.verification.faults import Counterexample
    from rnn2fsa.verification.problem import Scope
    from rnn2fsa.workflows.verify import Checked, ModelRow


def verification_lines(result: Verification) -> list[str]:
    return verdict_lines(result) + family_lines(result.families, result.scope.against.alphabet)


def verdict_lines(result: Verification) -> list[str]:
    scope, alphabet = result.scope, result.scope.against.alphabet
    if result.verdict == "proved":
        proof = result.certificate
        claim = _claim_text(proof.claim if proof else scope, "the language", proof)
        return [f"Proved: the network {claim}.", _method(proof)]
    certain = _claim_text(replace(scope, max_length=max(result.agrees_up_to, 0)), "the language")
    lines = [f"It {certain}."] * (result.agrees_up_to > 0)
    if result.verdict == "undecided":
        longest = counted(result.longest_tested, "symbol")
        found = f"No fault was found in {counted(result.tested, 'word')} of up to {longest}."
        return [f"Undecided: {result.reason}.", found, *lines]
    lines.insert(0, "Differs: the network breaks the language on these words.")
    lines[1:1] = [f"  {_fault_text(fault, result)}" for fault in result.faults]
    if any(abridged(word, alphabet) != alphabet.format(word) for word in result.counterexamples):
        lines.append("Long words are abridged. --json gives them whole.")
    if not result.faults[0].word:
        lines.append("--ignore-empty leaves the empty word out.")
    if result.cut_short:
        lines.append(f"The search ended early. {printable(result.cut_short)}")
    return lines


def table_lines(rows: Sequence[ModelRow]) -> list[str]:
    """A row for each model."""
    bands = {(each.shortest, each.longest): each for row in rows for each in row.accuracies}
    ranges = sorted(bands)
    table = [["model", "verdict", "fails at", *(f"{a}-{b}" for a, b in ranges), "main family"]]
    for row in rows:
        own = {(each.shortest, each.longest): _percent(each.accuracy) for each in row.accuracies}
        result, accuracies = row.verification, (own.get(each, "") for each in ranges)
        verdict = result.verdict if result else "failed"
        table.append([printable(row.model), verdict, _first_length(row), *accuracies, _main(row)])
    table.append(["a constant", "", "", *(_percent(bands[each].baseline) for each in ranges), ""])
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = ["  ".join(map(str.ljust, cells, widths)).rstrip() for cells in table]
    counts = sorted({each.words for each in bands.values()}) or [0]
    words = f"{counts[0]:,}" + f" to {counts[-1]:,}" * (len(counts) > 1)
    return [
        *lines,
        f"The figures are accuracies by length, each on {words} members and near misses.",
        '"Fails at" is the length of the shortest fault; after "≤", a shorter one may exist.',
    ]


def row_dict(row: ModelRow) -> dict[str, object]:
    result = row.verification
    return {
        "model": row.model,
        **(verification_dict(result) if result else {"verdict": "failed", "error": row.error}),
        "first_failing_length": len(result.faults[0].word) if result and result.faults else None,
        "accuracy_by_length": list(map(vars, row.accuracies)),
    }


def _percent(share: float) -> str:
    """Rounded down, so that 100% means every word."""
    return f"{int(100 * share + 1e-9)}%"


def _first_length(row: ModelRow) -> str:
    faults = row.verification.faults[:1] if row.verification else ()
    return "".join(f"{'≤ ' * (not fault.shortest)}{len(fault.word):,}" for fault in faults)


def _main(row: ModelRow) -> str:
    if not (result := row.verification) or not result.families:
        return ""
    family = result.families[0]
    share = "" if family.share is None else f" ({family.share:.0%})"
    return printable(f"{_mistake(family, result.class_names)}{share}: {family.regex}")


def verification_dict(result: Verification) -> dict[str, object]:
    return {
        "verdict": result.verdict,
        "counterexamples": result.counterexamples,
        "faults": [vars(fault) for fault in result.faults],
        "families": [family.to_dict() for family in result.families],
        "class_names": result.class_names,
        "agrees_up_to": result.agrees_up_to,
        "tested": result.tested,
        "longest_tested": result.longest_tested,
        "regions": result.certificate.size if result.certificate else None,
        "reason": result.reason,
        "cut_short": result.cut_short,
        "seconds": result.seconds,
        "assumptions": result.assumptions,
    }


def check_lines(checked: Checked, certificate: Certificate) -> list[str]:
    if not checked:
        return [
            f"Rejected: the certificate proves nothing of this network, as {checked.objection}."
        ]
    automaton = f"the certificate's automaton of {counted(checked.claim.automaton.size, 'state')}"
    return [
        f"Proved: the network {_claim_text(checked.claim, automaton, certificate)}.",
        _method(certificate),
    ]


def check_dict(checked: Checked) -> dict[str, object]:
    claim = checked.claim
    return {
        "valid": bool(checked),
        "objection": checked.objection,
        "automaton": to_dict(claim.automaton),
        "within": claim.within and to_dict(claim.within),
        "max_length": claim.max_length,
        "ignore_empty": claim.ignore_empty,
        "only": claim.only,
    }


def _claim_text(claim: Claim | Scope, language: str, proof: Certificate | None = None) -> str:
    within = claim.within is not None
    words = f"{'non-empty ' * claim.ignore_empty}word{' that --within allows' * within}"
    if claim.max_length is not None:
        words += f"{',' * within} of up to {counted(claim.max_length, 'symbol')}"
    text = {
        None: f"agrees with {language} on every {words}",
        "false-accepts": f"rejects every {words} that {language} rejects",
        "false-rejects": f"accepts every {words} that {language} accepts",
    }[claim.only]
    return text + ", of any length" * bool(claim.max_length is None and proof and proof.size)


def _method(certificate: Certificate | None) -> str:
    if certificate is None or certificate.invariant is None:
        return "Each of those words was run."
    regions = counted(certificate.size, "region")
    return f"The checker passed an invariant of {regions}, which allows for float32's rounding."


def _mistake(fault: Counterexample | Family, names: tuple[str, ...]) -> str:
    if isinstance(fault.network, bool) and not names:
        return f"false {output_text(fault.network)}"
    return f"gives {output_text(fault.network, names)}, not {output_text(fault.expected, names)}"


def _fault_text(fault: Counterexample, result: Verification) -> str:
    notes = counted(len(fault.word), "symbol") + ", shortest" * fault.shortest
    word = abridged(fault.word, result.scope.against.alphabet)
    return f"{_mistake(fault, result.class_names)} ({notes}): {word}"
