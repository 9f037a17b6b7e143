"""`rnn2fsa check`"""

from pathlib import Path

import click

from rnn2fsa.cli.command import Command
from rnn2fsa.cli.model_options import model_options
from rnn2fsa.cli.options import FILE, echo_json, json_option
from rnn2fsa.cli.verify import open_with_assumptions
from rnn2fsa.loading.options import ModelOptions


@click.command("check", cls=Command)
@click.argument("model", type=FILE)
@click.argument("certificate", type=FILE)
@click.option(
    "--ignore-empty",
    is_flag=True,
    expose_value=False,
    help="Has no effect: the certificate says which words it covers.",
)
@model_options
@json_option
def command(model: Path, certificate: Path, options: ModelOptions, as_json: bool) -> None:
    """Confirm a certificate that `verify` saved.

    Read the model with the same flags as then. The exit status is 0 if the certificate proves its
    claim of this network, and 1 if not.
    """
    from rnn2fsa.report.terminal.console import standard_output
    from rnn2fsa.report.terminal.verification import check_dict, check_lines
    from rnn2fsa.verification.checker.certificate import load_certificate
    from rnn2fsa.workflows.verify import check

    proof = load_certificate(certificate)
    checked = check(open_with_assumptions(model, options), proof)
    if as_json:
        echo_json(check_dict(checked))
    else:
        standard_output().print("\n".join(check_lines(checked, proof)))
    click.get_current_context().exit(0 if checked else 1)
