"""Pushdown automata, as a kind of extraction. Where no stack is found, it gives a DFA."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.formats import stacks
from rnn2fsa.automata.formats.json_format import to_dict
from rnn2fsa.automata.pushdown import Pushdown
from rnn2fsa.budget import Meter
from rnn2fsa.errors import InputError
from rnn2fsa.extraction import shares
from rnn2fsa.extraction.finite import summary
from rnn2fsa.extraction.finite.kind import DFA_KIND, FiniteKind
from rnn2fsa.extraction.finite.result import Extraction, Progress, Rung
from rnn2fsa.extraction.kind import Arrays, Header
from rnn2fsa.extraction.presenting import (
    Findings,
    Section,
)
from rnn2fsa.extraction.pushdown.conclusion import Conclusion
from rnn2fsa.extraction.pushdown.finding import (
    FoundStack,
    NoStack,
    find_stack,
)
from rnn2fsa.extraction.pushdown.hint import hint_of_stack
from rnn2fsa.extraction.pushdown.nesting import Nesting, NestingLevel
from rnn2fsa.extraction.pushdown.rung import StackRung
from rnn2fsa.extraction.pushdown.summary import depths_detail, nesting_dict, stack_sections
from rnn2fsa.extraction.request import Request
from rnn2fsa.extraction.stopping import until_stopped


class PushdownKind(FiniteKind):
    """Its ladder is the rule with a stack, and then DFAs that cut it at some depth."""

    def extract(self, request: Request, meter: Meter) -> Extraction:
        request.refuse_learner(self.name)
        if request.max_length:
            raise InputError("Nesting shows only in words of any length. Leave out --max-length.")
        stack, reason = None, "the search for one was interrupted"
        try:
            with until_stopped(meter):
                stack = _stack(request, meter.part(shares.STACK_SEARCH))
        except NoStack as error:
            reason = str(error)
        if stack:
            return Conclusion(request, stack, meter).result()
        result = DFA_KIND.extract(request, meter)
        return replace(result, notes=(*result.notes, f"No stack is proposed: {reason}."))

    def hint(self, request: Request, meter: Meter) -> str | None:
        return hint_of_stack(request, meter)

    def pack(self, result: Extraction) -> tuple[Header, Arrays]:
        rule, nesting = _parts(result)
        header, arrays = super().pack(result)
        return header | {"stack": to_dict(rule), **asdict(nesting)}, arrays

    def unpack(self, header: Header, arrays: Arrays) -> Extraction:
        result = DFA_KIND.unpack(header, arrays)
        rule = StackRung.of(result.rule, stacks.from_fields(header["stack"]))
        nesting = Nesting(tuple(NestingLevel(**level) for level in header["levels"]))
        ladder = (rule, *result.ladder[1:])
        return replace(result, kind=self.name, rule=rule, ladder=ladder, nesting=nesting)

    def summary(self, result: Extraction) -> list[Section]:
        return [
            *stack_sections(*_parts(result), result.notes),
            summary.faults_section(result),
            summary.ladder_section(result),
            summary.stop_section(result),
        ]

    def as_dict(self, result: Extraction, picked: Rung) -> dict[str, Any]:
        return super().as_dict(result, picked) | {"nesting": nesting_dict(_parts(result)[1])}

    def findings(
        self,
        result: Extraction,
        rungs: Sequence[Rung],
        standing: dict[str, str],
    ) -> Findings:
        findings = super().findings(result, rungs, standing)
        return replace(findings, details=[depths_detail(_parts(result)[1]), *findings.details])


KINDS = [PushdownKind(Pushdown.kind, needs_acceptor=True)]


def _stack(request: Request, meter: Meter) -> FoundStack:
    """Raises `NoStack`."""
    model, earlier = request.model, Progress.of(request.earlier, request.earlier_runs)
    known = WordBatch.encode(model.alphabet, earlier.counterexamples)
    known = known if request.words is None else WordBatch.join([known, request.words])
    stack = find_stack(request, known, meter)
    if (
        request.max_states is not None
        and (size := stack.grammar.pushdown.size) > request.max_states
    ):
        raise NoStack(f"the rule with one has {size} states. Raise --max-states")
    return stack


def _parts(result: Extraction) -> tuple[Pushdown, Nesting]:
    assert isinstance(result.rule, StackRung)
    assert result.nesting
    return result.rule.stack, result.nesting
