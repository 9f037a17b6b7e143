"""`rnn2fsa verify`"""

import math
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

import click

from rnn2fsa.budget import Budget, Meter
from rnn2fsa.cli.command import Command
from rnn2fsa.cli.language_options import (
    language_for,
    language_options,
    require_one_language,
)
from rnn2fsa.cli.model_options import model_options
from rnn2fsa.cli.options import (
    FILE,
    OUTPUT,
    echo_json,
    ignore_empty_option,
    json_option,
    seed_option,
)
from rnn2fsa.errors import InputError
from rnn2fsa.files import check_writable
from rnn2fsa.loading.options import ModelOptions
from rnn2fsa.report.html import is_report

if TYPE_CHECKING:
    from rnn2fsa.loading.opening import OpenedModel
    from rnn2fsa.verification.problem import Scope

_STATUSES = {"failed": 2, "differs": 1, "undecided": 3, "proved": 0}  # the first that occurs counts


class _Case(NamedTuple):
    name: str
    opened: "OpenedModel"
    scope: "Scope"
    budget: Budget  # what opening it left


def open_with_assumptions(
    path: Path | None, options: ModelOptions, meter: Meter | None = None
) -> "OpenedModel":
    """Open a model, and print on standard error what a proof of it would assume."""
    from rnn2fsa.loading.opening import open_model
    from rnn2fsa.report.terminal.inspection import print_assumptions
    from rnn2fsa.workflows.verify import open_for_proofs

    opened = open_for_proofs(open_model(path, options, meter=meter))
    print_assumptions(opened.summary)
    return opened


@click.command("verify", cls=Command)
@click.argument("models", type=FILE, nargs=-1, metavar="[MODEL]...")
@language_options
@click.option("-o", "--output", "report", type=OUTPUT, metavar="FILE", help="Write a .html report.")
@click.option("--within", metavar="AUTOMATON|GRAMMAR", help="Compare on these words only.")
@click.option(
    "--only",
    type=click.Choice(["false-accepts", "false-rejects"], case_sensitive=False),
    help="Search and prove this one direction.",
)
@click.option(
    "--max-length",
    type=click.IntRange(min=0),
    metavar="N",
    help="Compare on words of up to N symbols only.",
)
@click.option(
    "--certificate", type=OUTPUT, metavar="FILE", help="Save a proof for `rnn2fsa check`."
)
@click.option(
    "--time-limit",
    "seconds",
    type=click.FloatRange(0, math.inf, min_open=True, max_open=True),
    default=60,
    metavar="S",
    help="Give up on a model after S seconds (default 60).",
)
@ignore_empty_option
@model_options
@seed_option
@json_option
def command(
    models: tuple[Path, ...],
    against: str | None,
    regex: str | None,
    report: Path | None,
    certificate: Path | None,
    options: ModelOptions,
    as_json: bool,
    seconds: float,
    seed: int,
    **limits: Any,
) -> None:
    """Find words that break a network, or prove there are none.

    Several models give one table. The exit status is 0 if every network is proved to keep to the
    language, 1 if one differs, and 3 if that is undecided.

    For a transducer or a saved program, --against takes a task (copy, reversal, bigram, svo,
    gender, addition or program), an .itg grammar or a saved program.
    """
    require_one_language(against, regex)
    if len(models) > 1 and (report or certificate):
        raise click.UsageError("-o and --certificate take one model. Verify each on its own.")
    if report and not is_report(report):
        raise InputError(
            f"verify writes only a report to -o, so end {report} in .html. "
            "For a proof, use --certificate."
        )
    for output in filter(None, [report, certificate]):
        check_writable(output)
    from rnn2fsa.workflows.verify import scope_for
    from rnn2fsa.workflows.verify_transducer import is_transduction

    if against and is_transduction(against):
        from rnn2fsa.cli.verify_transducers import verify_transducers

        if report or certificate:
            raise InputError(
                f"-o and --certificate are for languages, and {against} is none. Use --json."
            )
        budget = Budget(seconds=seconds)
        _exit_with(
            verify_transducers(models or [None], against, options, budget, seed, as_json, limits)
        )
    cases = []
    for model in models or [None]:
        meter = Meter(Budget(seconds=seconds))
        opened = open_with_assumptions(model, options, meter)
        scope = scope_for(opened.model, language_for(opened.model, against, regex), **limits)
        left = Budget(seconds=max(meter.seconds_left, 1e-9))
        cases.append(_Case(str(model or options.code), opened, scope, left))
    if len(cases) > 1:
        _exit_with(_verify_several(cases, seed, as_json))
    _exit_with([_verify_one(cases[0], seed, report, certificate, as_json)])


def _exit_with(verdicts: list[str]) -> NoReturn:
    click.get_current_context().exit(
        next(_STATUSES[each] for each in _STATUSES if each in verdicts)
    )


def _verify_one(
    case: _Case, seed: int, report: Path | None, certificate: Path | None, as_json: bool
) -> str:
    from rnn2fsa.automata.spelling import printable
    from rnn2fsa.report.terminal.console import standard_output, warn
    from rnn2fsa.report.terminal.verification import verification_dict, verification_lines
    from rnn2fsa.workflows.verify import verify_opened

    result = verify_opened(case.opened, case.scope, Meter(case.budget), seed)
    lines, written = verification_lines(result), None
    if certificate and result.certificate:
        result.certificate.save(certificate)
        written = str(certificate)
        lines.append(f"Wrote {printable(written)}.")
    if report:
        from rnn2fsa.report.html.verification import write_verification

        write_verification(report, result, case.name)
        lines.append(f"The report is in {printable(str(report))}.")
    if as_json:
        echo_json({**verification_dict(result), "certificate": written})
    else:
        standard_output().print("\n".join(lines))
    if certificate and not written:
        cause = "needs an automaton" if result.verdict == "proved" else "needs a proof"
        warn(f"A certificate {cause}, so {certificate} was not written.")
    return result.verdict


def _verify_several(cases: list[_Case], seed: int, as_json: bool) -> list[str]:
    """Ctrl-C keeps the rows so far."""
    from rnn2fsa.report.terminal.console import standard_output, warn
    from rnn2fsa.report.terminal.verification import row_dict, table_lines
    from rnn2fsa.workflows.verify import verify_as_row

    rows = []
    with suppress(KeyboardInterrupt):
        for case in cases:
            meter = Meter(case.budget)
            rows.append(verify_as_row(case.name, case.opened, case.scope, meter, seed))
            if rows[-1].error:
                warn(f"{case.name}: {rows[-1].error}")
            if meter.interrupted:
                break
    if not rows:
        raise KeyboardInterrupt
    if as_json:
        echo_json({"models": list(map(row_dict, rows))})
    else:
        standard_output().print("\n".join(table_lines(rows)))
    verdicts = [row.verification.verdict if row.verification else "failed" for row in rows]
    if len(rows) < len(cases):
        warn(f"It was interrupted after {len(rows)} of {len(cases)} models.")
        verdicts.append("undecided")
    return verdicts
