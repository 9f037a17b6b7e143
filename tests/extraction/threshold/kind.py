"""A toy kind: the automaton that accepts the words with at least so many of one symbol."""

from dataclasses import asdict, dataclass

from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.formats.json_format import from_dict, to_dict
from rnn2fsa.automata.kinds import FurtherAutomaton
from rnn2fsa.extraction.kind import Kind
from rnn2fsa.extraction.presenting import Findings, RungRow, stop_line
from rnn2fsa.extraction.result import Result
from rnn2fsa.extraction.stopping import until_stopped, why_stopped


@dataclass(frozen=True)
class Threshold(FurtherAutomaton):
    alphabet: Alphabet
    least: int

    kind, size = "threshold", 2

    def answer(self, words):
        return [word.count(self.alphabet[0]) >= self.least for word in words]

    def edges(self):
        return [(0, 0, "count"), (0, 1, f"count >= {self.least}")]

    def fields(self):
        return {"least": self.least}

    @classmethod
    def from_fields(cls, content):
        return cls(Alphabet(content["alphabet"]), content["least"])


@dataclass(frozen=True)
class ThresholdRung:
    automaton: Threshold
    states, choosing_error = 2, 0


@dataclass(frozen=True)
class Tried:
    words: int


class ThresholdResult(Result):
    @property
    def measured_on(self):
        return self.evidence.words


class ThresholdKind(Kind):
    name = Threshold.kind

    def extract(self, request, meter):
        model, least, finished = request.model, 0, None
        with until_stopped(meter):
            while not model.run(model.alphabet[0] * least):
                meter.spend(1)
                least += 1
            finished = "converged"
        rule = Threshold(model.alphabet, least)
        return self._result(rule, Tried(least + 1), why_stopped(meter, finished))

    def pack(self, result):
        return {"rule": to_dict(result.rule.automaton), "evidence": asdict(result.evidence)}, {}

    def unpack(self, header, arrays):
        rule, evidence = from_dict(header["rule"]), Tried(**header["evidence"])
        return self._result(rule, evidence, header["result"]["stopped"])

    def summary(self, result):
        return [[f"Rule: at least {result.rule.automaton.least}"], [stop_line(result)]]

    def figures(self, result, rung):
        return {"states": rung.states}

    def findings(self, result, rungs, standing):
        return Findings(
            verdict="undecided",
            headline=self.summary(result)[0][0],
            summary=[],
            faults_title="No fault was sought.",
            faults=[],
            columns=["States"],
            rows=[RungRow("rule", ["2"])],
            method="",
        )

    def _result(self, automaton, evidence, stopped):
        rung = ThresholdRung(automaton)
        return ThresholdResult(
            kind=self.name, ladder=(rung,), rule=rung, faults=(), evidence=evidence, stopped=stopped
        )


KINDS = [ThresholdKind()]
