"""Probabilistic automata, as a kind of extraction."""

import math
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from rnn2fsa.automata.predicting import END, UNUSED
from rnn2fsa.automata.probabilistic import ProbabilisticDFA
from rnn2fsa.budget import Meter
from rnn2fsa.errors import InputError
from rnn2fsa.extraction import shares
from rnn2fsa.extraction.kind import Arrays, Header, Kind
from rnn2fsa.extraction.presenting import (
    Findings,
    Section,
)
from rnn2fsa.extraction.probabilistic import summary
from rnn2fsa.extraction.probabilistic.climbing import ProbabilisticClimb
from rnn2fsa.extraction.probabilistic.conclusion import conclude, next_chances
from rnn2fsa.extraction.probabilistic.corpus import Supply
from rnn2fsa.extraction.probabilistic.result import (
    Gap,
    HeldOutPrefixes,
    ProbabilisticExtraction,
    ProbabilisticRung,
)
from rnn2fsa.extraction.probabilistic.word_level import WordLevel, is_word_level
from rnn2fsa.extraction.request import Request
from rnn2fsa.extraction.stopping import until_stopped, why_stopped
from rnn2fsa.loading.inference.predicting import as_language_model
from rnn2fsa.loading.opening import OpenedModel, about
from rnn2fsa.networks.language_models import LanguageModel
from rnn2fsa.networks.protocol import Model

_FIGURES = ("divergence", "agreement", "tolerance", "ngram_divergence", "ngram_agreement")


class ProbabilisticKind(Kind[ProbabilisticExtraction]):
    name = ProbabilisticDFA.kind

    def prepared(self, opened: OpenedModel) -> OpenedModel:
        """Read the outputs as next symbols, where the model did not show that by itself."""
        if isinstance(opened.model, LanguageModel):
            return opened
        if opened.options.threshold is not None:
            raise InputError(
                "A threshold gives an acceptor, which has no probabilities. Leave it out."
            )
        with about("the model as a language model"):
            reading = as_language_model(opened.reading, opened.options)
        added = reading.assumptions[len(opened.reading.assumptions) :]
        assumptions = (*opened.assumptions, *(assumption.text for assumption in added))
        return replace(opened, model=reading.model, assumptions=assumptions, reading=reading)

    def extract(self, request: Request, meter: Meter) -> ProbabilisticExtraction:
        request.refuse_learner(self.name)
        if request.error or request.ignore_empty:
            raise InputError(
                "The kind probabilistic takes no --error or --ignore-empty. Leave it out."
            )
        meter, finished = meter.part(shares.PROBABILISTIC_WORK, of_queries=1), None
        model, rng = request.model, np.random.default_rng([request.seed, request.earlier_runs])
        assert isinstance(model, LanguageModel)
        by_class = WordLevel(request, model, meter) if is_word_level(request) else None
        supply = by_class.supply if by_class else Supply.of(request, model, rng)
        climb = ProbabilisticClimb(
            request, supply, rng, lambda: conclude(climb, by_class, meter, "interrupted")
        )
        with until_stopped(meter):
            finished = climb.run(meter)
        return conclude(climb, by_class, meter, why_stopped(meter, finished))

    def still_holds(self, result: ProbabilisticExtraction, model: Model) -> bool:
        assert isinstance(model, LanguageModel)
        return all(
            math.isclose(
                next_chances(model, gap.sentence or gap.word, result.word_classes)[gap.symbol],
                gap.network,
                abs_tol=1e-4,
            )
            for gap in result.faults
        )

    def pack(self, result: ProbabilisticExtraction) -> tuple[Header, Arrays]:
        header = {
            "alphabet": result.rule.automaton.alphabet,
            "rungs": [
                {name: vars(rung)[name] for name in (*_FIGURES, "choosing_error", "by_length")}
                for rung in result.ladder
            ],
            "rule": result.ladder.index(result.rule),
            "faults": list(map(asdict, result.faults)),
            "evidence": asdict(result.evidence),
            "word_classes": result.word_classes,
        }
        arrays: dict[str, Any] = {}
        for index, rung in enumerate(result.ladder):
            arrays[f"transitions{index}"] = rung.automaton.transitions
            arrays[f"probabilities{index}"] = rung.automaton.rows
        return header, arrays

    def unpack(self, header: Header, arrays: Arrays) -> ProbabilisticExtraction:
        ladder = []
        for index, stored in enumerate(header["rungs"]):
            table, rows = arrays[f"transitions{index}"], arrays[f"probabilities{index}"]
            automaton = ProbabilisticDFA(
                header["alphabet"], table, rows[:, :END], rows[:, END], unused=rows[:, UNUSED]
            )
            figures = {name.lstrip("_"): value for name, value in stored.items()}  # as in format 1
            ladder.append(ProbabilisticRung(automaton=automaton, **figures))
        return ProbabilisticExtraction(
            kind=self.name,
            ladder=tuple(ladder),
            rule=ladder[header["rule"]],
            faults=tuple(
                Gap(**gap | {name: tuple(gap.get(name, ())) for name in ("word", "sentence")})
                for gap in header["faults"]
            ),
            word_classes={
                name: tuple(words) for name, words in header.get("word_classes", {}).items()
            },
            evidence=HeldOutPrefixes(**header["evidence"]),
            stopped=header["result"]["stopped"],
        )

    def summary(self, result: ProbabilisticExtraction) -> list[Section]:
        return summary.sections_of(result)

    def figures(self, result: ProbabilisticExtraction, rung: ProbabilisticRung) -> dict[str, Any]:
        return {"states": rung.states, **{name: vars(rung)[name] for name in _FIGURES}}

    def as_dict(self, result: ProbabilisticExtraction, picked: ProbabilisticRung) -> dict[str, Any]:
        return super().as_dict(result, picked) | {"word_classes": result.word_classes}

    def findings(
        self,
        result: ProbabilisticExtraction,
        rungs: Sequence[ProbabilisticRung],
        standing: dict[str, str],
    ) -> Findings:
        return summary.findings_of(result, rungs)


KINDS = [ProbabilisticKind()]
