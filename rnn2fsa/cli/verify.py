"""`rnn2fsa verify`"""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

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
from rnn2fsa.errors import InputError
from rnn2fsa.files import check_writable
from rnn2fsa.loading.options import ModelOptions
from rnn2fsa.report.html import is_report

if TYPE_CHECKING:
    from rnn2fsa.loading.opening import OpenedModel

STATUSES = {"proved": 0, "differs": 1, "undecided": 3}


def open_with_assumptions(path: Path | None, options: ModelOptions) -> "OpenedModel":
    """Open a model, and print on standard error what a proof of it would assume."""
    from rnn2fsa.loading.opening import open_model
    from rnn2fsa.report.terminal.inspection import print_assumptions
    from rnn2fsa.workflows.verify import open_for_proofs

    opened = open_for_proofs(open_model(path, options))
    print_assumptions(opened.summary)
    return opened


@click.command("verify", cls=Command)
@click.argument("model", type=FILE, required=False)
@language_options
@click.option("-o", "--output", "report", type=OUTPUT, metavar="FILE", help="Write a .html report.")
@click.option("--within", metavar="AUTOMATON|GRAMMAR", help="Compare on these words only.")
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
    help="Give up after S seconds (default 60).",
)
@ignore_empty_option
@model_options
@seed_option
@json_option
def command(
    model: Path | None,
    against: str | None,
    regex: str | None,
    report: Path | None,
    certificate: Path | None,
    options: ModelOptions,
    as_json: bool,
    seconds: float,
    **settings: Any,
) -> None:
    """Find words that break a network, or prove there are none.

    The exit status is 0 if the network is proved to keep to the language, 1 if it differs, and 3
    if that is undecided.
    """
    require_one_language(against, regex)
    settings["budget"] = Budget(seconds=seconds)
    from rnn2fsa.report.terminal.console import printable, standard_output, warn
    from rnn2fsa.report.terminal.verification import verification_dict, verification_lines
    from rnn2fsa.workflows.verify import verify

    if report and not is_report(report):
        raise InputError(
            f"verify writes only a report to -o, so end {report} in .html. "
            "For a proof, use --certificate."
        )
    for output in filter(None, [report, certificate]):
        check_writable(output)
    opened = open_with_assumptions(model, options)
    network = opened.model
    language = language_for(network, against, regex)
    result = verify(opened, language, **settings)
    lines = verification_lines(
        result, network.alphabet, settings["within"] is not None, settings["ignore_empty"]
    )
    written = None
    if certificate and result.certificate:
        result.certificate.save(certificate)
        written = str(certificate)
        lines.append(f"Wrote {printable(written)}.")
    if report:
        from rnn2fsa.report.html.verification import write_verification

        scope = {name: settings[name] for name in ("within", "max_length", "ignore_empty")}
        write_verification(report, result, str(model or options.code), language, **scope)
        lines.append(f"The report is in {printable(str(report))}.")
    if as_json:
        echo_json({**verification_dict(result), "certificate": written})
    else:
        standard_output().print("\n".join(lines))
    if certificate and not written:
        warn(f"There is no proof, so {certificate} was not written.")
    click.get_current_context().exit(STATUSES[result.verdict])
