"""DFAs, Moore machines and Mealy machines, as kinds of extraction."""

import math
from collections.abc import Sequence
from typing import Any

from rnn2fsa.automata.drawing.sketches import Notes
from rnn2fsa.budget import Meter
from rnn2fsa.errors import InputError
from rnn2fsa.extraction import shares
from rnn2fsa.extraction.finite import storage, summary
from rnn2fsa.extraction.finite.conclusion import conclude
from rnn2fsa.extraction.finite.context import Context
from rnn2fsa.extraction.finite.findings import findings_of, picture_notes
from rnn2fsa.extraction.finite.pace import pace_of
from rnn2fsa.extraction.finite.result import Extraction, Rung
from rnn2fsa.extraction.finite.stages import nothing_yet, run_stages
from rnn2fsa.extraction.kind import Arrays, Header, Kind
from rnn2fsa.extraction.presenting import (
    Findings,
    Section,
)
from rnn2fsa.extraction.request import Request, Status
from rnn2fsa.extraction.result import Stop
from rnn2fsa.extraction.stopping import until_stopped, why_stopped
from rnn2fsa.loading.opening import OpenedModel
from rnn2fsa.networks.language_models import LanguageModel
from rnn2fsa.networks.protocol import ACCEPTOR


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
        context = Context.of(request)
        now, work = nothing_yet(context), meter.part(shares.FINITE_WORK, of_queries=1)

        def result(stopped: Stop) -> Extraction:
            return conclude(request, now, context.loop, self.name, stopped, meter)

        with until_stopped(work):
            work.pace = pace_of(request, work.part(1, of_queries=shares.PACE))
            for found in run_stages(context, now, work):
                now = found
                request.on_result(lambda: result("interrupted"))
                if now.climbed.ladder.steps:
                    best = now.climbed.ladder.best(request.max_states or math.inf)
                    request.on_status(Status(meter.share_used, best.table.size, best.error))
        return result(why_stopped(work, now.finished))

    def pack(self, result: Extraction) -> tuple[Header, Arrays]:
        return storage.packed(result)

    def unpack(self, header: Header, arrays: Arrays) -> Extraction:
        return storage.unpacked(header, arrays, self.name)

    def summary(self, result: Extraction) -> list[Section]:
        return [
            summary.rule_section(result),
            *summary.fidelity_sections(result),
            summary.faults_section(result),
            *summary.family_sections(result),
            summary.ladder_section(result),
            summary.stop_section(result),
        ]

    def figures(self, result: Extraction, rung: Rung) -> dict[str, Any]:
        short = result.evidence.estimate(rung.short_error, long=False)
        long = result.evidence.estimate(rung.long_error, long=True)
        figures = {
            "states": rung.states,
            "short_error": rung.short_error,
            "long_error": rung.long_error,
            "short_interval": short and short.interval,
            "long_interval": long and long.interval,
            "counterexample": rung.counterexample,
        }
        if rung is not result.rule:
            return figures
        fidelity = result.fidelity
        precision = fidelity and result.precision is not None and fidelity.agreement
        return figures | {
            "precision": result.precision,
            "recall": result.recall,
            "precision_interval": precision.interval if precision else None,
            "recall_interval": fidelity and fidelity.recall and fidelity.recall.interval,
        }

    def as_dict(self, result: Extraction, picked: Rung) -> dict[str, Any]:
        return super().as_dict(result, picked) | {
            "reliable": result.reliable,
            **storage.rule_fields(result),
            "nesting": None,
        }

    def findings(
        self,
        result: Extraction,
        rungs: Sequence[Rung],
        standing: dict[str, str],
    ) -> Findings:
        return findings_of(result, rungs, standing)

    def picture_notes(self, result: Extraction, rung: Rung) -> Notes:
        return picture_notes(result, rung)


DFA_KIND = FiniteKind("dfa", needs_acceptor=True)
KINDS = [DFA_KIND, FiniteKind("moore"), FiniteKind("mealy", ignores_empty=True)]
