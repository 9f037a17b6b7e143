"""Options of the commands that write automata."""

from functools import partial

import click

from rnn2fsa.cli.options import OUTPUT

_FORMATS = "A .json, .dot, .jff, .att, .abbadingo, .regex, .lark, .svg, .png, .pdf, .tex or .tikz"
_OR_REPORT = f"{_FORMATS}, or a .html report. May repeat."

_outputs = partial(
    click.option, "-o", "--output", "outputs", type=OUTPUT, multiple=True, metavar="FILE"
)
outputs_option = _outputs(required=True, help=f"{_FORMATS}. May repeat.")
outputs_or_report_option = _outputs(required=True, help=_OR_REPORT)
optional_outputs_option = _outputs(help=_OR_REPORT)
hide_dead_option = click.option(
    "--hide-dead", is_flag=True, help="Leave the dead state out of pictures and DOT."
)
