"""`rnn2fsa train`"""

from pathlib import Path
from typing import Any

import click

from rnn2fsa.budget import Budget
from rnn2fsa.cli.command import Command
from rnn2fsa.cli.options import OUTPUT, echo_json, json_option, seed_option
from rnn2fsa.cli.training_options import alphabet_option, device_option

_COUNT = click.IntRange(min=1)
_CELLS = (
    *("gru", "lstm", "tanh", "relu", "mingru", "mingru-negative", "ssm", "ssm-negative"),
    *("stack", "queue", "deque"),
)


@click.command("train", cls=Command)
@click.argument("source", metavar="GRAMMAR|SAMPLE")
@click.option(
    "-o", "--output", type=OUTPUT, required=True, metavar="MODEL", help="The checkpoint to write."
)
@click.option(
    "--cell",
    type=click.Choice(_CELLS, case_sensitive=False),
    default="gru",
    help="tanh and relu are Elman cells, and ssm is a selective state-space layer. -negative "
    "allows negative eigenvalues. The last three are LSTMs with a memory (default gru).",
)
@click.option(
    "--language-model",
    is_flag=True,
    help="Learn to predict the next symbol, from words without labels or a grammar's members.",
)
@click.option("--size", type=_COUNT, default=32, metavar="N", help="Units a layer (default 32).")
@click.option("--layers", type=_COUNT, default=1, metavar="N", help="Layers (default 1).")
@alphabet_option
@click.option(
    "--max-length", type=_COUNT, metavar="N", help="Of the words drawn from GRAMMAR (default 30)."
)
@click.option(
    "--steps", type=_COUNT, default=5000, metavar="N", help="The most batches (default 5000)."
)
@click.option("--rate", type=float, metavar="R", help="Learning rate (default: by cell and size).")
@click.option("--time-limit", "seconds", type=float, metavar="S", help="Stop after S seconds.")
@seed_option
@device_option
@json_option
def command(
    source: str,
    output: Path,
    language_model: bool,
    seconds: float | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Train a network on a grammar or on labelled words.

    GRAMMAR is a name such as tomita3, a regex, or an automaton or .lark file. SAMPLE is a file of
    labelled words. After an interruption, the same command goes on from where it stopped.
    """
    from rnn2fsa.report.terminal import training as report
    from rnn2fsa.report.terminal.console import printable, standard_output, warn
    from rnn2fsa.report.terminal.probabilistic import language_model_line
    from rnn2fsa.workflows.targets import weighted_automaton
    from rnn2fsa.workflows.train import Trained, train
    from rnn2fsa.workflows.train_language_model import train_language_model

    trainer = train_language_model if language_model or weighted_automaton(source) else train
    with report.training_bar(settings["steps"]) as progress:
        budget = Budget(seconds=seconds)
        trained = trainer(source, output=output, budget=budget, progress=progress, **settings)
    if isinstance(trained, Trained):
        figures, lines = report.training_dict(trained), report.training_lines(trained)
        is_poor = trained.accuracy <= trained.baseline < 1
    else:
        figures = {name: value for name, value in vars(trained).items() if name != "network"}
        lines = [*report.run_lines(trained), language_model_line(trained)]
        is_poor = trained.loss >= trained.baseline
    if as_json:
        echo_json({**figures, "written": str(output)})
    else:
        for line in [*lines, f"Wrote {printable(str(output))}."]:
            standard_output().print(line)
    if is_poor:
        warn("The network does no better than the baseline. Try more words, steps or units.")
