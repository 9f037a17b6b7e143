"""A verdict, its counterexamples, and the checker's finding."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.formats.json_format import to_dict
from rnn2fsa.report.terminal.console import counted, output_text
from rnn2fsa.search.families.family import abridged

if TYPE_CHECKING:
    from rnn2fsa.verification.checker.certificate import Certificate
    from rnn2fsa.verification.decide import Verification
    from rnn2fsa.verification.faults import Fault
    from rnn2fsa.workflows.verify import Checked


def verification_lines(
    result: Verification, alphabet: Alphabet, within: bool = False, ignore_empty: bool = False
) -> list[str]:
    if result.certificate:
        return [
            f"Proved: the network agrees with the language on {_scope_of(result.certificate)}.",
            _method(result.certificate),
        ]
    certain = f"It agrees on {_scope(result.agrees_up_to, within, ignore_empty)}."
    lines = [certain] * (result.agrees_up_to > 0)
    if result.verdict == "undecided":
        longest = counted(result.longest_tested, "symbol")
        found = f"No fault was found in {counted(result.tested, 'word')} of up to {longest}."
        return [f"Undecided: {result.reason}.", found, *lines]
    lines.insert(0, "Differs: the network breaks the language on these words.")
    lines[1:1] = [f"  {_fault_text(fault, alphabet)}" for fault in result.faults]
    if any(
        abridged(fault.word, alphabet) != alphabet.format(fault.word) for fault in result.faults
    ):
        lines.append("Long words are abridged. --json gives them whole.")
    if not result.faults[0].word:
        lines.append("--ignore-empty leaves the empty word out.")
    return lines


def verification_dict(result: Verification) -> dict[str, object]:
    return {
        "verdict": result.verdict,
        "counterexamples": result.counterexamples,
        "faults": [vars(fault) for fault in result.faults],
        "agrees_up_to": result.agrees_up_to,
        "tested": result.tested,
        "longest_tested": result.longest_tested,
        "regions": result.certificate.size if result.certificate else None,
        "reason": result.reason,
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
        f"Proved: the network agrees with {automaton} on {_scope_of(certificate)}.",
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
    }


def _scope_of(certificate: Certificate) -> str:
    claim = certificate.claim
    scope = _scope(claim.max_length, claim.within is not None, claim.ignore_empty)
    return scope + ", of any length" * (claim.max_length is None and certificate.size > 0)


def _scope(longest: int | None, within: bool, ignore_empty: bool) -> str:
    scope = f"every {'non-empty ' * ignore_empty}word{' that --within allows' * within}"
    return (
        scope if longest is None else f"{scope}{',' * within} of up to {counted(longest, 'symbol')}"
    )


def _method(certificate: Certificate) -> str:
    if certificate.invariant is None:
        return "The checker ran each of those words."
    regions = counted(certificate.size, "region")
    return f"The checker passed an invariant of {regions}, which allows for float32's rounding."


def _fault_text(fault: Fault, alphabet: Alphabet) -> str:
    if isinstance(fault.network, bool):
        kind = f"false {output_text(fault.network)}"
    else:
        kind = f"gives {output_text(fault.network)}, not {output_text(fault.expected)}"
    notes = counted(len(fault.word), "symbol") + ", shortest" * fault.shortest
    return f"{kind} ({notes}): {abridged(fault.word, alphabet)}"
