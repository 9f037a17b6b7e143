"""A transducer's verdict against a task."""

from rnn2fsa.automata.spelling import counted
from rnn2fsa.extraction.program.automaton import MemoryProgram
from rnn2fsa.verification.transducers import TransducerVerification


def transducer_lines(result: TransducerVerification) -> list[str]:
    subject = "program" if isinstance(result.writer, MemoryProgram) else "network"
    sources, limit = "all the task's sources", f"of up to {counted(result.agrees_up_to, 'symbol')}"
    method = "Each of those sources was run."
    if result.by_shape:
        method = "It tells no symbols apart, so one run settles all the sources of a length."
    if result.verdict == "proved":
        sources += f" {limit}" * (result.agrees_up_to == result.max_length)
        return [f"Proved: the {subject} writes a right target for {sources}.", method]
    certain = [f"It is right on {sources} {limit}. {method}"] * (result.agrees_up_to > 0)
    tested = counted(result.tested, "source")
    if result.verdict == "undecided":
        found = (
            f"No fault was found in {tested} of up to {counted(result.longest_tested, 'symbol')}."
        )
        return [f"Undecided: {result.reason}.", *[found] * (result.tested > 0), *certain]
    fault = result.faults[0]
    how_short = "No shorter source is wrong."
    if not fault.shortest:
        how_short = f"It is the shortest that was found in {tested}; a shorter one may exist."
    return [
        f"Differs: the {subject} writes a wrong target for this source of "
        f"{counted(len(fault.word), 'symbol')}.",
        *(f"  {line}" for line in fault.lines(result.writer, (subject, "expected"))),
        how_short,
        *certain,
    ]


def transducer_dict(result: TransducerVerification) -> dict[str, object]:
    return {
        "verdict": result.verdict,
        "counterexamples": result.counterexamples,
        "faults": [vars(fault) for fault in result.faults],
        "families": [],
        "agrees_up_to": result.agrees_up_to,
        "tested": result.tested,
        "longest_tested": result.longest_tested,
        "reason": result.reason,
        "seconds": result.seconds,
    }
