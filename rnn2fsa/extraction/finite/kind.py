"""DFAs, Moore machines and Mealy machines, as kinds of extraction."""

from collections.abc import Sequence
from typing import Any

from rnn2fsa.automata import loops  # noqa: F401  (compiled before the clock starts)
from rnn2fsa.budget import Budget, Meter
from rnn2fsa.errors import InputError
from rnn2fsa.extraction import shares
from rnn2fsa.extraction.finite import storage, strategies, summary
from rnn2fsa.extraction.finite.conclusion import conclude
from rnn2fsa.extraction.finite.findings import findings_of
from rnn2fsa.extraction.finite.job import Job
from rnn2fsa.extraction.finite.result import Extraction, Progress, Rung
from rnn2fsa.extraction.kind import Arrays, Header, Kind
from rnn2fsa.extraction.presenting import (
    Findings,
    Section,
)
from rnn2fsa.extraction.request import Request
from rnn2fsa.extraction.result import Stop
from rnn2fsa.extraction.stopping import until_stopped, why_stopped
from rnn2fsa.learning.kearns_vazirani import KearnsVazirani
from rnn2fsa.loading.opening import OpenedModel
from rnn2fsa.networks.language_models import LanguageModel
from rnn2fsa.networks.protocol import ACCEPTOR

_LONGEST_PROOF_SECONDS = 30


class FiniteKind(Kind[Extraction]):
    def __init__(
        self, name: str, *, needs_acceptor: bool = False, ignores_empty: bool = False
    ) -> None:
        self.name, self._needs_acceptor, self.ignores_empty = name, needs_acceptor, ignores_empty

    def prepared(self, opened: OpenedModel) -> OpenedModel:
        model = opened.model
        if self._needs_acceptor and isinstance(model, LanguageModel):
            raise InputError(
                "A language model accepts no words by itself. Give --threshold P, the least "
                "probability of each symbol in an accepted word."
            )
        if self._needs_acceptor and model.classes != ACCEPTOR:
            raise InputError(
                f"The model has {len(model.classes)} classes, and a DFA has accept and reject. "
                "Use the kind 'moore'."
            )
        return opened

    def extract(self, request: Request, meter: Meter) -> Extraction:
        job = Job(
            model=request.model,
            meter=meter.part(shares.FINITE_WORK, of_queries=1),
            own_words=request.words,
            max_states=request.max_states,
            ignore_empty=request.ignore_empty,
            is_balanced=None if request.error is None else request.error == "balanced",
            seed=request.seed,
            earlier=Progress.of(request.earlier, request.earlier_runs),
            watcher=request.on_status,
        )
        return conclude(job, self.name, _worked(job, request))

    def pack(self, result: Extraction) -> tuple[Header, Arrays]:
        return storage.packed(result)

    def unpack(self, header: Header, arrays: Arrays) -> Extraction:
        return storage.unpacked(header, arrays, self.name)

    def summary(self, result: Extraction) -> list[Section]:
        return [
            summary.rule_section(result),
            summary.faults_section(result),
            summary.ladder_section(result),
            summary.stop_section(result),
        ]

    def figures(self, result: Extraction, rung: Rung) -> dict[str, Any]:
        return {
            "states": rung.states,
            "short_error": rung.short_error,
            "long_error": rung.long_error,
            "counterexample": rung.counterexample,
        }

    def as_dict(self, result: Extraction, picked: Rung) -> dict[str, Any]:
        return super().as_dict(result, picked) | {"nesting": None}

    def findings(
        self,
        result: Extraction,
        rungs: Sequence[Rung],
        standing: dict[str, str],
    ) -> Findings:
        return findings_of(result, rungs, standing)


DFA_KIND = FiniteKind("dfa", needs_acceptor=True)
KINDS = [DFA_KIND, FiniteKind("moore"), FiniteKind("mealy", ignores_empty=True)]


def _worked(job: Job, request: Request) -> Stop:
    fitted, learner = None, request.learner or KearnsVazirani()
    with until_stopped(job.meter):
        if request.equivalence:
            strategies.by_one_test(job, learner, request.equivalence)
        elif request.z3:
            strategies.by_solver(job, learner)
        else:
            if classed := request.word_classes:  # sentences give a better rule than short words
                meter = job.meter.part(shares.SENTENCE_RULE)
                fitted = classed.rule(meter, job.seed, job.max_states)
                job.first_rungs += [fitted] if fitted else []
            strategies.by_all_means(job, learner)
    job.rule = fitted or job.rule
    if job.settled:
        with until_stopped(job.meter):
            job.stop = "proved" if _is_proved(job, request) else "none found"
    return why_stopped(job.meter, job.stop)


def _is_proved(job: Job, request: Request) -> bool:
    """How far a proof gets depends on the clock, so only a time limit leaves room for one."""
    network, meter = job.model, job.meter
    if not meter.budget.seconds or meter.exhausted:
        return False
    if job.unfaulted is None or job.figures.wrong(job.unfaulted).any():
        return False
    kind = "dfa" if network.classes == ACCEPTOR else "moore"
    automaton = job.unfaulted.automaton(network.alphabet, network.classes, kind)
    allowed = Meter(Budget(seconds=min(meter.seconds_left / 2, _LONGEST_PROOF_SECONDS)))
    return request.prove(automaton, allowed)
