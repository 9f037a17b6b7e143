"""Programs, as a kind of extraction. Where none is found, it gives a Moore machine."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from random import Random
from typing import Any

from rnn2fsa.automata.alphabet import Word
from rnn2fsa.automata.formats.json_format import to_dict
from rnn2fsa.automata.spelling import counted
from rnn2fsa.budget import Meter
from rnn2fsa.errors import InputError
from rnn2fsa.extraction import shares
from rnn2fsa.extraction.kind import Arrays, Header, Kind
from rnn2fsa.extraction.kinds import kind_named
from rnn2fsa.extraction.presenting import Findings, Section, stop_line
from rnn2fsa.extraction.program import summary
from rnn2fsa.extraction.program.automaton import MemoryProgram
from rnn2fsa.extraction.program.finding import better_programs, most_states
from rnn2fsa.extraction.program.following import FollowingTest
from rnn2fsa.extraction.program.result import Following, LengthCount, ProgramExtraction, ProgramRung
from rnn2fsa.extraction.program.symbols import NoProgram
from rnn2fsa.extraction.request import Request, Status
from rnn2fsa.extraction.result import Result, Stop
from rnn2fsa.extraction.stopping import until_stopped, why_stopped
from rnn2fsa.loading.opening import OpenedModel
from rnn2fsa.networks.memory.transducer import MAX_SOURCE_LENGTH, Transducer
from rnn2fsa.networks.protocol import Model
from rnn2fsa.search.sources import LONGEST_SOURCE, SourceFault

_OWN_TO_LEARN_FROM = 200  # the shortest of one half of the user's words


class ProgramKind(Kind[Any]):
    name, ignores_empty = MemoryProgram.kind, True

    def prepared(self, opened: OpenedModel) -> OpenedModel:
        if not isinstance(opened.model, Transducer) or not opened.model.memory:
            raise InputError(
                "Only a transducer with a stack, a queue or a deque has a program, and this model "
                "is none. Leave out --kind."
            )
        # Here its answer is the whole target.
        others = (text for text in opened.assumptions if text not in Transducer.assumptions)
        return replace(opened, assumptions=tuple(others))

    def extract(self, request: Request, meter: Meter) -> Result[Any]:
        if request.learner or request.equivalence or request.z3:
            raise InputError(
                "A program has its own learner. Choose no learner, test or z3; or give --kind "
                "moore, for the first symbol that the network writes."
            )
        try:
            return _extracted(request, meter)
        except NoProgram as reason:
            note = (
                f"No program is proposed: {reason}. The Moore machine describes only the first "
                "symbol that the network writes."
            )
        if isinstance(request.earlier, ProgramExtraction):
            request = replace(request, earlier=None)
        result: Result[Any] = kind_named("moore").extract(request, meter)
        return replace(result, notes=(note, *result.notes))

    def fingerprint(self, model: Model) -> str:
        """Every network that has learned a task writes the same first symbols."""
        assert isinstance(model, Transducer)
        return model.fingerprint

    def still_holds(self, result: ProgramExtraction, model: Model) -> bool:
        assert isinstance(model, Transducer)
        return all(model.transduce(fault.word) == fault.network for fault in result.faults)

    def pack(self, result: ProgramExtraction) -> tuple[Header, Arrays]:
        return {
            "program": to_dict(result.rule.automaton),
            "choosing_error": result.rule.choosing_error,
            "faults": list(map(asdict, result.faults)),
            "evidence": asdict(result.evidence),
        }, {}

    def unpack(self, header: Header, arrays: Arrays) -> ProgramExtraction:
        rung = ProgramRung(MemoryProgram.from_fields(header["program"]), header["choosing_error"])
        lengths = tuple(LengthCount(*row) for row in header["evidence"]["lengths"])
        faults = tuple(
            SourceFault(tuple(each["word"]), tuple(each["network"]), tuple(each["expected"]))
            for each in header["faults"]
        )
        following = Following(lengths, header["evidence"]["source"])
        return _result(rung, following, faults, header["result"]["stopped"])

    def summary(self, result: ProgramExtraction) -> list[Section]:
        return [
            summary.program_section(result),
            summary.following_section(result.evidence),
            summary.faults_section(result),
            [stop_line(result)],
        ]

    def figures(self, result: ProgramExtraction, rung: ProgramRung) -> dict[str, Any]:
        return {
            "states": rung.states,
            "follows_up_to": result.evidence.follows_up_to,
            "mostly_up_to": result.evidence.mostly_up_to,
            "even_only": result.evidence.even_only,
            "left_out": result.evidence.left_out,
            "counterexample": result.faults[0].word if result.faults else None,
        }

    def as_dict(self, result: ProgramExtraction, picked: ProgramRung) -> dict[str, Any]:
        lengths = [row._asdict() for row in result.evidence.lengths]
        evidence = asdict(result.evidence) | {"lengths": lengths}
        return super().as_dict(result, picked) | {"evidence": evidence}

    def findings(
        self, result: ProgramExtraction, rungs: Sequence[ProgramRung], standing: dict[str, str]
    ) -> Findings:
        return summary.findings_of(result)


KINDS = [ProgramKind()]


def _extracted(request: Request, meter: Meter) -> ProgramExtraction:
    """Raises `NoProgram`."""
    model, rng, rung, finished = request.model, Random(request.seed), None, 0
    assert isinstance(model, Transducer)
    learned_from, held_out = _halves(request, rng)
    with until_stopped(search := meter.part(shares.PROGRAM_SEARCH)):
        for rung in better_programs(request, model, learned_from, rng, search):
            request.on_status(Status(meter.share_used, rung.states, rung.choosing_error))
        finished += 1
    if rung:
        test = FollowingTest(model, rung.automaton, held_out, rng, meter)
        with until_stopped(meter):
            test.run(min(request.max_length or LONGEST_SOURCE, MAX_SOURCE_LENGTH))
            finished += 1
        if test.confirms:
            stopped = why_stopped(meter, "converged" if finished == 2 else None)
            return _result(rung, test.following, test.faults, stopped)
    if finished < 1 + bool(rung):
        raise NoProgram("the work ended before one was confirmed. Allow more time or queries")
    states = counted(most_states(request), "state")
    raise NoProgram(
        "the best one found holds only on sources too short to need a memory"
        if rung
        else f"none of up to {states} was found that writes the network's targets"
    )


def _halves(request: Request, rng: Random) -> tuple[list[Word], list[Word]]:
    """Of the user's words: those to learn from, and those for the figures."""
    if request.words is None:
        return [], []
    longest = min(request.max_length or MAX_SOURCE_LENGTH, MAX_SOURCE_LENGTH)
    distinct = dict.fromkeys(request.words.decode(request.model.alphabet))
    words = [word for word in distinct if 0 < len(word) <= longest]
    if len(words) < 2:
        raise InputError(f"Give two or more words of 1 to {longest:,} symbols, or none at all.")
    rng.shuffle(words)
    return sorted(words[::2], key=len)[:_OWN_TO_LEARN_FROM], words[1::2]


def _result(
    rung: ProgramRung, following: Following, faults: tuple[SourceFault, ...], stopped: Stop
) -> ProgramExtraction:
    return ProgramExtraction(
        kind=MemoryProgram.kind,
        ladder=(rung,),
        rule=rung,
        faults=faults,
        evidence=following,
        stopped=stopped,
    )
