"""Searches and the prover take turns until one of them settles it."""

from dataclasses import dataclass, field, replace
from itertools import starmap
from typing import Literal

import numpy as np

from rnn2fsa import clock
from rnn2fsa.automata.alphabet import Word
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.spelling import counted
from rnn2fsa.automata.tables import walk
from rnn2fsa.budget import BudgetSpent, time_limit_of
from rnn2fsa.display import Displayed
from rnn2fsa.errors import ModelFailure
from rnn2fsa.learning.queries import Queries
from rnn2fsa.learning.scores import overflow_note
from rnn2fsa.search.comparison import Comparison
from rnn2fsa.search.families import Family, find_families
from rnn2fsa.search.short_words import Exhaustive
from rnn2fsa.verification import shares
from rnn2fsa.verification.checker.certificate import Certificate
from rnn2fsa.verification.faults import Counterexample, FaultCollector
from rnn2fsa.verification.problem import Scope, VerificationProblem
from rnn2fsa.verification.proofs import Attempt, Proofs
from rnn2fsa.verification.searches import searches

Verdict = Literal["proved", "differs", "undecided"]

_MOST_KNOWN = 200


@dataclass(frozen=True, kw_only=True)
class Verification(Displayed):
    """What is known of a network against a language."""

    verdict: Verdict
    faults: tuple[Counterexample, ...]  # shortest first
    families: tuple[Family, ...]  # largest first
    certificate: Certificate | None  # for a proof against an automaton
    agrees_up_to: int  # every word of this length or less was run, and agrees; -1 if none
    tested: int  # words run, with repeats
    longest_tested: int
    reason: str  # why it is undecided
    cut_short: str  # by what, if the work was: Ctrl-C, or an error in the model
    seconds: float
    assumptions: tuple[str, ...] = ()  # made in reading the model
    class_names: tuple[str, ...] = ()  # an acceptor's own, for reject and accept
    scope: Scope = field(repr=False, compare=False)

    @property
    def counterexamples(self) -> tuple[Word, ...]:
        return tuple(fault.word for fault in self.faults)


def decide(
    problem: VerificationProblem,
    *,
    seed: int = 0,
    known: WordBatch | None = None,
    checked: Certificate | None = None,
    thorough: bool = True,
) -> Verification:
    """`known` are words to try first, and `checked` is a certificate that these weights passed.

    Unless `thorough`, the first faults that turn up are enough.
    A model that fails before any fault is found raises `ModelFailure`, which says what was learned.
    """
    turns, families = _Turns(problem, np.random.default_rng(seed)), tuple[Family, ...]()
    meter, proofs, failure = problem.meter, turns.proofs, None
    try:
        turns.run(known, checked, thorough)
        if thorough and turns.differs and not proofs.copy_is_wrong:
            families = _families(problem, turns.findings.words(), turns.rng)
    except KeyboardInterrupt:
        meter.interrupt()
    except ModelFailure as error:
        failure = error
    failure = turns.failure or failure
    differs = turns.differs or turns.findings.confirm(0)
    agrees_up_to = -1 if proofs.copy_is_wrong else turns.exhaustive.agrees_up_to
    agrees_up_to = int(min(agrees_up_to, meter.shortest_unanswered - 1))
    if failure and not differs:
        raise ModelFailure(f"{failure} {_before_failing(problem, agrees_up_to)}") from failure
    verdict: Verdict = "differs" if differs else "proved" if proofs.is_proved else "undecided"
    reason = "it was interrupted" if meter.interrupted else proofs.reason
    if note := overflow_note(meter):
        reason += f"; {note}"
    if turns.findings.unconfirmed:
        reason += "; some words lie so near the threshold that their answer depends on rounding"
    return Verification(
        verdict=verdict,
        faults=turns.findings.faults(agrees_up_to),
        families=families,
        certificate=proofs.certificate if verdict == "proved" else None,
        agrees_up_to=agrees_up_to,
        tested=problem.tested,
        longest_tested=problem.longest_tested,
        reason=reason if verdict == "undecided" else "",
        cut_short=str(failure or "It was interrupted." * meter.interrupted),
        seconds=meter.seconds,
        class_names=problem.model.class_names,
        scope=problem.scope,
    )


def _before_failing(problem: VerificationProblem, agrees_up_to: int) -> str:
    text = f"Until then, no fault was found in {counted(problem.tested, 'word')}"
    return (
        text
        + f", and every word of up to {counted(agrees_up_to, 'symbol')} agreed" * (agrees_up_to > 0)
        + "."
    )


def _families(
    problem: VerificationProblem, faults: WordBatch, rng: np.random.Generator
) -> tuple[Family, ...]:
    """With states numbered as in the user's automaton."""
    if problem.claim is None or problem.meter.exhausted:
        return ()
    meter = problem.meter.part(min(shares.SECONDS_FOR_FAMILIES / problem.meter.seconds_left, 1))
    queries = Queries(problem.model, meter)
    comparison = Comparison(queries, problem.table, problem.shortest, problem.longest)
    families, automaton = find_families(comparison, faults, rng), problem.claim.automaton
    access = WordBatch.encode(automaton.alphabet, [family.access for family in families])
    states = walk(automaton.transitions, automaton.initial, access).tolist()
    return tuple(replace(each, state=state) for each, state in zip(families, states, strict=True))


@dataclass(eq=False)
class _Task:
    work: Attempt
    share: float = 1
    proves: bool = False
    spent: float = 0  # seconds, over the share


class _Turns:
    def __init__(self, problem: VerificationProblem, rng: np.random.Generator) -> None:
        self.rng, self._problem, self._meter = rng, problem, problem.meter
        self.findings, self.exhaustive = FaultCollector(problem, rng), Exhaustive(problem)
        self.proofs = Proofs(problem)
        self.differs = False
        self.failure: ModelFailure | None = None
        self._tasks: list[_Task] = []

    def run(self, known: WordBatch | None, checked: Certificate | None, thorough: bool) -> None:
        meter, provers = self._meter, self.proofs.provers
        suspects = (lambda: provers[0].suspects) if provers else None
        attempts = (
            [self.proofs.conclude(checked)] if checked else map(self.proofs.by_invariant, provers)
        )
        first = [known.take(np.argsort(known.lengths)[:_MOST_KNOWN])] if known else []
        every_word = 1 if self._problem.longest is None else shares.EVERY_WORD_IF_BOUNDED
        self._tasks = [
            _Task(map(self._problem.wrong, first), spent=-np.inf),
            _Task(self._every_word(), every_word, spent=-shares.SECONDS_FOR_SHORTEST_WORDS),
            *starmap(_Task, searches(self._problem, self._replayable_length, suspects, self.rng)),
            *(_Task(attempt, proves=True) for attempt in attempts),
        ]
        seconds = meter.budget.seconds or np.inf
        reserve = min(shares.KEPT_TO_CONFIRM * seconds, shares.SECONDS_TO_CONFIRM)
        while self._tasks and meter.seconds_left > reserve and not meter.exhausted:
            self._take_turn(self._tasks)
            if self.findings or self.failure:
                more = min(shares.MORE_FAULTS * meter.seconds_left, shares.SECONDS_FOR_MORE_FAULTS)
                self._search_on(more * thorough)
                self.differs = self.findings.confirm(
                    min(shares.CONFIRMING * meter.seconds_left, shares.SECONDS_TO_CONFIRM)
                )
            if self.differs or self.failure or self.proofs.is_proved:
                return

    def _every_word(self) -> Attempt:
        yield from self.exhaustive.run()
        if self.exhaustive.finished:  # so the other searches can find nothing
            self._tasks = [task for task in self._tasks if task.proves]
            self._tasks.append(_Task(self.proofs.by_running(), proves=True))

    def _replayable_length(self) -> int:
        return self.findings.replayable_length(shares.REPLAYING_ONE * self._meter.seconds_left)

    def _search_on(self, seconds: float) -> None:
        """For faults of other kinds."""
        end = self._meter.seconds + seconds
        while self._meter.seconds < end and not self._meter.exhausted:
            if not (searching := [task for task in self._tasks if not task.proves]):
                return
            self._take_turn(searching)

    def _take_turn(self, tasks: list[_Task]) -> None:
        task, began = min(tasks, key=lambda task: task.spent), clock.now()
        try:
            with time_limit_of(self._meter):
                found = next(task.work)
            if found:
                self.findings.add(found)
        except (StopIteration, BudgetSpent, ModelFailure) as end:
            self._tasks = [other for other in self._tasks if other is not task]
            if isinstance(end, ModelFailure):
                self.failure = self.failure or end
        # An idle turn is charged too, so that a task which waits does not spin.
        seconds = max(clock.now() - began, 1e-4)
        is_early = self._meter.seconds < shares.SECONDS_AT_FIRST
        prover_share = shares.PROVER_AT_FIRST if is_early else shares.PROVER
        task.spent += seconds / (prover_share if task.proves else task.share)
