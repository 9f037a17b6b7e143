"""`rnn2fsa extract` with many models."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rnn2fsa.cli.options import echo_json
from rnn2fsa.cli.sweep_options import conclude_sweep, sweeping
from rnn2fsa.errors import InputError
from rnn2fsa.files import make_folder
from rnn2fsa.loading.options import ModelOptions
from rnn2fsa.report.terminal.console import printable, standard_error, standard_output, warn
from rnn2fsa.sweeps import model_tables
from rnn2fsa.sweeps.models import ModelSweep, sweep_models
from rnn2fsa.sweeps.timelines import timelines

DEFAULT_FOLDER = Path("rnn2fsa-sweep")


def extract_many(
    models: Sequence[Path],
    outputs: Sequence[Path],
    as_json: bool,
    *,
    jobs: int | None,
    scheduler: str | None,
    run: Path | None,
    options: ModelOptions,
    **settings: Any,
) -> None:
    folder = run or DEFAULT_FOLDER
    models = [model for model in dict.fromkeys(models) if model != folder]  # as `*` gives it
    if not models:
        raise InputError("--jobs and --scheduler share out model files. Name some.")
    if folder in [output.parent for output in outputs]:
        make_folder(folder)
    for output in outputs:
        model_tables.check_sweep_output(output)
    with sweeping(jobs, scheduler, options.device) as (workers, progress):
        sweep = sweep_models(models, folder, workers, progress, options=options, **settings)

    written = outputs if sweep.groups else ()
    for output in written:
        model_tables.write_sweep(sweep, output)
    if as_json:
        echo_json({**model_tables.sweep_dict(sweep), "written": list(map(str, written))})
    else:
        lines = model_tables.sweep_lines(sweep)
        if sweep.groups:
            lines.append(printable(_next_step(sweep, settings["pick"])))
        lines += [printable(f"Wrote {', '.join(map(str, written))}.")] if written else []
        standard_output().out("\n".join(lines))
    for text in model_tables.remarks(sweep, "assumptions"):
        standard_error().print(printable(f"Assumed for {text}"), style="dim")
    for text in model_tables.remarks(sweep, "warnings"):
        warn(text)
    conclude_sweep(sweep.rows, sweep.skipped, folder)


def _next_step(sweep: ModelSweep, pick: str) -> str:
    """For the rule that a training run ends with, or else the commonest."""
    group = next((run.group for run in timelines(sweep.rows)), 1)
    folder = next(row["run"] for row in sweep.rows if row["group"] == group)
    flags = " --pick best" * (pick == "best")
    return f"To see rule {group}: rnn2fsa convert {shlex.quote(folder)}{flags} -o rule.svg"
