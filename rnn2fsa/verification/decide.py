"""Searches and the prover take turns until one of them settles the question."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from rnn2fsa import clock
from rnn2fsa.automata.alphabet import Word
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.budget import BudgetSpent, Meter
from rnn2fsa.display import Displayed
from rnn2fsa.languages.protocol import Grammar
from rnn2fsa.search.short_words import Exhaustive
from rnn2fsa.verification.checker.bounds import Bounded, fingerprint
from rnn2fsa.verification.checker.certificate import Certificate
from rnn2fsa.verification.checker.check import CertificateError, checking
from rnn2fsa.verification.faults import Fault, Findings
from rnn2fsa.verification.prover.prove import Prover
from rnn2fsa.verification.question import Question
from rnn2fsa.verification.searches import searches

Verdict = Literal["proved", "differs", "undecided"]

COVERED = "recurrences that are stepped and read one way, with no padding"

_EVEN_SECONDS = 3  # after this the prover gets most of the time
_PROVER_SHARE = 20  # against 1 for each search
_SECONDS_FOR_MORE_FAULTS = 1.0
_SECONDS_TO_CONFIRM = 2.0


@dataclass(frozen=True, kw_only=True)
class Verification(Displayed):
    """What is known of a network against a language."""

    verdict: Verdict
    faults: tuple[Fault, ...]  # shortest first
    certificate: Certificate | None  # checked, and there just when the verdict is "proved"
    agrees_up_to: int  # every word of this length or less was run, and agrees; -1 if none
    tested: int  # words run, with repeats
    longest_tested: int
    reason: str  # why it is undecided
    seconds: float
    assumptions: tuple[str, ...] = ()  # made in reading the model
    _against: Grammar = field(repr=False, compare=False)
    _within: bool = field(repr=False)
    _ignore_empty: bool = field(repr=False)

    @property
    def counterexamples(self) -> tuple[Word, ...]:
        return tuple(fault.word for fault in self.faults)


@dataclass
class _Task:
    work: Iterator[WordBatch | None]
    share: float = 1
    proves: bool = False
    spent: float = 0  # seconds, over the share


def decide(
    question: Question,
    *,
    seed: int = 0,
    known: WordBatch | None = None,
    thorough: bool = True,
) -> Verification:
    """`known` are words to try first.

    Unless `thorough`, the first faults that turn up are enough.
    """
    rng, meter = np.random.default_rng(seed), question.meter
    findings, exhaustive = Findings(question, rng), Exhaustive(question)
    proofs = _Proofs(question, exhaustive, meter)
    reserve = min((meter.budget.seconds or np.inf) / 20, _SECONDS_TO_CONFIRM)

    def longest() -> int:
        return findings.replayable_length(meter.seconds_left / 3)

    tasks = [_Task(exhaustive.run(), 1 if question.longest is None else 6)]
    suspects = (lambda: proofs.provers[0].suspects) if proofs.provers else None
    tasks += [_Task(search) for search in searches(question, longest, suspects, rng)]
    tasks += [_Task(work, proves=True) for work in proofs.attempts()]
    if known:
        with suppress(BudgetSpent):
            findings.add(question.wrong(known))
    differs = bool(findings) and findings.confirm(min(_SECONDS_TO_CONFIRM, meter.seconds_left))
    while tasks and not (differs or proofs.certificate) and meter.seconds_left > reserve:
        if meter.exhausted or (exhaustive.finished and not any(task.proves for task in tasks)):
            break
        _take_turn(tasks, findings, _PROVER_SHARE if meter.seconds > _EVEN_SECONDS else 2)
        if findings:
            end = meter.seconds + min(_SECONDS_FOR_MORE_FAULTS, meter.seconds_left / 4) * thorough
            searching = [task for task in tasks if not task.proves]
            while searching and meter.seconds < end:
                _take_turn(searching, findings, 0)
            differs = findings.confirm(min(_SECONDS_TO_CONFIRM, meter.seconds_left))
    verdict: Verdict = "differs" if differs else "proved" if proofs.certificate else "undecided"
    reason = proofs.reason()
    if findings.unconfirmed:
        reason += "; some words lie so near the threshold that their answer depends on rounding"
    return Verification(
        verdict=verdict,
        faults=findings.faults(exhaustive.agrees_up_to),
        certificate=proofs.certificate if verdict == "proved" else None,
        agrees_up_to=exhaustive.agrees_up_to,
        tested=question.tested,
        longest_tested=question.longest_tested,
        reason=reason if verdict == "undecided" else "",
        seconds=meter.seconds,
        _against=question.against,
        _within=question.within is not None,
        _ignore_empty=question.ignore_empty,
    )


def _take_turn(tasks: list[_Task], findings: Findings, prover_share: float) -> None:
    task = min(tasks, key=lambda task: task.spent)
    began = clock.now()
    try:
        if found := next(task.work):
            findings.add(found)
    except (StopIteration, BudgetSpent):
        tasks.remove(task)
    # An idle turn is charged too, so that a task which waits does not spin.
    seconds = max(clock.now() - began, 1e-4)
    task.spent += seconds / (prover_share if task.proves else task.share)


class _Proofs:
    """An invariant for every length, one for the lengths asked about, or running every word."""

    def __init__(self, question: Question, exhaustive: Exhaustive, meter: Meter) -> None:
        self.question, self.exhaustive = question, exhaustive
        self.provers: list[Prover] = []
        self._by_running: Certificate | None = None
        self._refusal = ""
        if (claim := question.claim) and isinstance(question.model, Bounded):
            claims = dict.fromkeys([replace(claim, max_length=None), claim])
            self.provers = [Prover(question.model, claim, meter) for claim in claims]

    @property
    def certificate(self) -> Certificate | None:
        return next(
            (prover.certificate for prover in self.provers if prover.certificate), self._by_running
        )

    def attempts(self) -> list[Iterator[None]]:
        return (
            [*(prover.run() for prover in self.provers), self._run_every_word()]
            if self.provers
            else []
        )

    def reason(self) -> str:
        if self.question.claim is None:
            return "a context-free grammar gets the search only"
        if not self.provers:
            return f"proofs cover only {COVERED}"
        return self._refusal or self.provers[0].reason

    def _run_every_word(self) -> Iterator[None]:
        network, claim = self.provers[0].network, self.provers[-1].claim
        if claim.max_length is None and claim.within is None:
            return
        while not self.exhaustive.finished:
            yield
        certificate = Certificate(claim, fingerprint(network), None)
        self._refusal = "every word agrees, but time ran out while the checker ran them again"
        try:
            yield from checking(network, certificate)
        except CertificateError as error:
            self._refusal = f"every word agrees in the search, but for the checker {error}"
        else:
            self._by_running = certificate
