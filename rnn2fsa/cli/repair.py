"""`rnn2fsa repair`"""

import math
from pathlib import Path

import click

from rnn2fsa.budget import Budget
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
from rnn2fsa.cli.verify import open_with_assumptions
from rnn2fsa.files import check_writable
from rnn2fsa.loading.options import ModelOptions


@click.command("repair", cls=Command)
@click.argument("model", type=FILE)
@language_options
@click.option(
    "-o",
    "--output",
    type=OUTPUT,
    required=True,
    metavar="MODEL",
    help="The new model, in the layout of the old one.",
)
@click.option(
    "--certificate", type=OUTPUT, metavar="FILE", help="Save the new model's proof, if any."
)
@click.option(
    "--time-limit",
    "seconds",
    type=click.FloatRange(0, math.inf, min_open=True, max_open=True),
    default=170,
    metavar="S",
    help="Stop after S seconds (default 170).",
)
@ignore_empty_option
@model_options
@seed_option
@json_option
def command(
    model: Path,
    against: str | None,
    regex: str | None,
    output: Path,
    certificate: Path | None,
    options: ModelOptions,
    as_json: bool,
    seconds: float,
    ignore_empty: bool,
    seed: int,
) -> None:
    """Fine-tune a network until it keeps to a regular language.

    The exit status is 0 if the new model is proved or no fault is found in it, and 1 if it still
    differs. It is written either way.
    """
    require_one_language(against, regex)
    from rnn2fsa.report.terminal.console import printable, standard_output, warn
    from rnn2fsa.report.terminal.repair import repair_dict, repair_lines, repair_progress
    from rnn2fsa.workflows.repair import repair_opened, start_clock
    from rnn2fsa.workflows.verify import scope_for

    for path in filter(None, (output, certificate)):
        check_writable(path)
    meter = start_clock(Budget(seconds=seconds))
    opened = open_with_assumptions(model, options, meter)
    language = language_for(opened.model, against, regex)
    scope = scope_for(opened.model, language, ignore_empty=ignore_empty)
    result = repair_opened(opened, scope, output, meter, seed, repair_progress)
    written, last = [str(output)], result.after.verification
    if certificate and last.certificate:
        last.certificate.save(certificate)
        written.append(str(certificate))
    elif certificate:
        warn(f"There is no proof, so {certificate} was not written.")
    if as_json:
        echo_json({**repair_dict(result), "written": written})
    else:
        lines = repair_lines(result)
        standard_output().print("\n".join([*lines, f"Wrote {printable(' and '.join(written))}."]))
    click.get_current_context().exit(int(last.verdict == "differs"))
