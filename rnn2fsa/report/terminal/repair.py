"""A repair's rounds, and the network before and after."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rnn2fsa.report.terminal.console import counted, standard_error
from rnn2fsa.report.terminal.training import percent
from rnn2fsa.report.terminal.verification import verification_dict, verification_lines

if TYPE_CHECKING:
    from rnn2fsa.verification.repair.loop import TuningRound
    from rnn2fsa.workflows.repair import Assessment, Repaired

_VERDICTS = {"proved": "proved", "differs": "differs", "undecided": "none found"}


def repair_progress(done: TuningRound) -> None:
    verdict = f", verify: {_VERDICTS[done.verification.verdict]}" if done.verification else ""
    standard_error().print(
        f"Step {done.steps:,}: error {percent(done.error)}{verdict}", style="dim"
    )


def repair_lines(result: Repaired) -> list[str]:
    before, after = result.before, result.after
    if result.steps:
        first = f"Tuned for {counted(result.steps, 'step')} in {result.seconds:.0f} s."
    elif before.verification.certificate:
        first = "The network needs no repair, so its weights are unchanged."
    else:
        first = "No better network was found in the time, so the weights are unchanged."
    first += " It was interrupted, and this is the best network so far." * result.interrupted
    rows = [
        ("", "before", "after", "constant"),
        (
            f"error on {result.short_words:,} new short words",
            percent(before.short_error),
            percent(after.short_error),
            percent(result.baseline_short_error),
        ),
        (
            f"error on {result.long_words:,} new long words",
            percent(before.long_error),
            percent(after.long_error),
            percent(result.baseline_long_error),
        ),
        (
            "verify",
            _VERDICTS[before.verification.verdict],
            _VERDICTS[after.verification.verdict],
            "",
        ),
    ]
    width = max(len(row[0]) for row in rows)
    return [
        first,
        *(
            f"  {title:<{width}}{old:>12}{new:>12}{constant:>12}".rstrip()
            for title, old, new, constant in rows
        ),
        "Error is the mean of the classes' error rates; constant is the best single answer's.",
        *verification_lines(after.verification),
    ]


def repair_dict(result: Repaired) -> dict[str, object]:
    return {
        "before": _assessment_dict(result.before),
        "after": _assessment_dict(result.after),
        "short_words": result.short_words,
        "long_words": result.long_words,
        "baseline_short_error": result.baseline_short_error,
        "baseline_long_error": result.baseline_long_error,
        "steps": result.steps,
        "interrupted": result.interrupted,
        "seconds": result.seconds,
    }


def _assessment_dict(assessment: Assessment) -> dict[str, object]:
    errors = {"short_error": assessment.short_error, "long_error": assessment.long_error}
    return errors | verification_dict(assessment.verification)
