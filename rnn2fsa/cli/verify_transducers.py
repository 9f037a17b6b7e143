"""`rnn2fsa verify` against a task, a transduction grammar or a program."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rnn2fsa.budget import Budget, Meter
from rnn2fsa.cli.options import echo_json
from rnn2fsa.errors import InputError
from rnn2fsa.loading.options import ModelOptions
from rnn2fsa.report.terminal.console import printable, standard_output, warn
from rnn2fsa.report.terminal.transducers import transducer_dict, transducer_lines
from rnn2fsa.workflows.verify_transducer import open_writer, relation_for, verify_writer


def verify_transducers(
    models: Sequence[Path | None],
    against: str,
    options: ModelOptions,
    budget: Budget,
    seed: int,
    as_json: bool,
    limits: dict[str, Any],
) -> list[str]:
    """Print each model's verdict, and return them all."""
    if limits["within"] or limits["only"]:
        raise InputError(
            f"--within and --only are for languages, and {against} is none. Drop them."
        )
    writers = [open_writer(model, options) for model in models]
    cases = [(writer, relation_for(writer, against)) for writer in writers]
    rows: list[dict[str, object]] = []
    for model, case in zip(models, cases, strict=True):
        meter = Meter(budget)
        result = verify_writer(*case, meter, limits["max_length"], seed)
        rows.append({"model": str(model), **transducer_dict(result)})
        if not as_json:
            lines = transducer_lines(result)
            if len(models) > 1:
                lines = [printable(str(model)), *(f"  {line}" for line in lines)]
            standard_output().print("\n".join(lines))
        if meter.interrupted and len(rows) < len(models):
            warn(f"It was interrupted after {len(rows)} of {len(models)} models.")
            break
    if as_json:
        echo_json({"models": rows} if len(models) > 1 else rows[0])
    return [str(row["verdict"]) for row in rows] + ["undecided"] * (len(models) - len(rows))
