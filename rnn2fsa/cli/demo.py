"""`rnn2fsa demo`"""

from pathlib import Path

import click

from rnn2fsa.budget import Budget, Meter
from rnn2fsa.cli.command import Command
from rnn2fsa.cli.extract import deliver
from rnn2fsa.cli.options import json_option, seed_option
from rnn2fsa.cli.output_options import optional_outputs_option

_STEPS = 1500
_LONGEST_TRAINED = 15
_BUDGET = Budget(seconds=5)


@click.command("demo", cls=Command)
@optional_outputs_option
@seed_option
@json_option
def command(outputs: tuple[Path, ...], seed: int, as_json: bool) -> None:
    """Train a small network, extract its rule, and draw it.

    The picture goes to rnn2fsa-demo.svg, unless -o says otherwise.
    """
    from rnn2fsa.report.html import Subject, check_output
    from rnn2fsa.report.terminal.console import standard_error, standard_output

    outputs = tuple(map(check_output, outputs or [Path("rnn2fsa-demo.svg")]))
    console = standard_error() if as_json else standard_output()
    console.print(
        "Training a GRU on tomita3: words of 0 and 1 in which no odd run of 1s\n"
        "is followed, at once or later, by an odd run of 0s."
    )
    from rnn2fsa.loading.opening import open_model
    from rnn2fsa.report.terminal.extraction import extraction_bar
    from rnn2fsa.report.terminal.training import training_bar, training_lines
    from rnn2fsa.workflows.extract import extract
    from rnn2fsa.workflows.train import train

    with training_bar(_STEPS) as check:
        trained = train(
            "tomita3", size=16, max_length=_LONGEST_TRAINED, steps=_STEPS, seed=seed, progress=check
        )
    console.print("\n".join([*training_lines(trained), ""]))
    opened = open_model(trained.network)
    with extraction_bar(meter := Meter(_BUDGET)) as status:
        result = extract(opened, budget=meter, seed=seed, progress=status)
    subject = Subject("a GRU trained on tomita3", opened, seed=seed)
    deliver(result, "rule", outputs, hide_dead=False, as_json=as_json, subject=subject)
