"""rnn2fsa inspect"""

from pathlib import Path

import click

from rnn2fsa.cli.command import Command
from rnn2fsa.cli.model_options import model_options
from rnn2fsa.cli.options import FILE, echo_json, ignore_empty_option, json_option
from rnn2fsa.loading.options import ModelOptions


@click.command("inspect", cls=Command)
@click.argument("model", type=FILE, required=False)
@click.option("--words", type=FILE, metavar="FILE", help="Labelled words, to choose the reading.")
@model_options
@ignore_empty_option
@json_option
def command(
    model: Path | None, words: Path | None, options: ModelOptions, ignore_empty: bool, as_json: bool
) -> None:
    """Show how a model is read, and what had to be assumed."""
    from rnn2fsa.loading.opening import open_model
    from rnn2fsa.report.terminal.inspection import inspection, print_inspection

    opened = open_model(model, options, words=words, doubtful=True)
    facts = inspection(opened, model, words, ignore_empty=ignore_empty)
    if as_json:
        echo_json(facts)
    else:
        print_inspection(facts)
