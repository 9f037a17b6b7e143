"""`rnn2fsa experiment`"""

from pathlib import Path
from typing import Any

import click

from rnn2fsa.cli.command import Command
from rnn2fsa.cli.options import FILE, OUTPUT, echo_json, json_option
from rnn2fsa.cli.sweep_options import conclude_sweep, numbers_option, sweeping, worker_options
from rnn2fsa.cli.training_options import device_option
from rnn2fsa.errors import InputError
from rnn2fsa.experiments import catalogue
from rnn2fsa.experiments.protocol import Results, Setup
from rnn2fsa.report.html import is_report


@click.command(
    "experiment",
    cls=Command,
    epilog="\n\n".join(f"{name}: {text}" for name, text in catalogue.ABOUT.items()),
)
@click.argument("name", type=click.Choice(catalogue.NAMES, case_sensitive=False))
@click.option("--task", "tasks", multiple=True, metavar="T", help="Only this task. May repeat.")
@click.option("--model", "models", multiple=True, metavar="M", help="Only this model. May repeat.")
@click.option(
    "--data", type=FILE, multiple=True, metavar="PATH", help="A data file or folder. May repeat."
)
@click.option(
    "--preset",
    type=click.Choice(catalogue.PRESETS, case_sensitive=False),
    multiple=True,
    help="smoke takes seconds, quick (default) minutes, standard up to 45 minutes on two "
    "cores, and paper hours.",
)
@click.option(
    "-o",
    "--output",
    "outputs",
    type=OUTPUT,
    multiple=True,
    metavar="DIR|FILE.html",
    help="A folder for results (default NAME-PRESET), or a .html report. Each may be given.",
)
@click.option(
    "--keep-sentences",
    is_flag=True,
    help="Store sentences of the data in the checkpoints of agreement, tagging and probing.",
)
@numbers_option("--layers", 1, 8, "For transduction: the lstm's layers.")
@numbers_option("--beam", 1, 64, "For transduction: the beam's width.")
@numbers_option("--seed", 0, 2**32 - 1, "Seed (default 0).")
@worker_options
@device_option
@json_option
def command(
    name: str,
    tasks: tuple[str, ...],
    models: tuple[str, ...],
    data: tuple[Path, ...],
    preset: tuple[str, ...],
    outputs: tuple[Path, ...],
    keep_sentences: bool,
    seed: tuple[int, ...],
    jobs: int | None,
    scheduler: str | None,
    device: str,
    as_json: bool,
    **options: tuple[int, ...],
) -> None:
    """Repeat a published study, from training to a table with pictures.

    Several values of --seed, --layers, --beam or --preset make a sweep, with one table of every
    combination. Repeat the flag, or give numbers as 0-4 or 1,2,4. A rerun skips what is finished.
    """
    tasks = catalogue.chosen("task", tasks, catalogue.tasks_of(name))

    from rnn2fsa.experiments.folder import FIGURES
    from rnn2fsa.experiments.runner import run_study
    from rnn2fsa.files import check_writable, make_folder
    from rnn2fsa.networks.training.trainer import check_device
    from rnn2fsa.report.terminal import experiment as report
    from rnn2fsa.report.terminal.training import runs_bar

    study = catalogue.study_named(name)
    if data and not study.reads_data:
        raise InputError(f"The {name} experiment makes its own data. Leave --data out.")
    options = {key: values for key, values in options.items() if values}
    for key in [*options, *["keep_sentences"] * keep_sentences]:
        if key not in study.options:
            flag = key.replace("_", "-")
            raise InputError(f"The {name} experiment takes no --{flag}. Leave it out.")
    if scheduler is None:
        check_device(device)
    presets = tuple(dict.fromkeys(preset)) or ("quick",)
    choices: dict[str, tuple[Any, ...]] = {"preset": presets, **options, "seed": seed or (0,)}
    reports = list(filter(is_report, outputs))
    folders = [Path("-".join([name, *presets])), *(each for each in outputs if not is_report(each))]
    setup = Setup(
        tasks=tasks,
        models=catalogue.chosen_models(study, models),
        data=data,
        folder=make_folder(folders[-1]),
        device=device,
        keep_sentences=keep_sentences,
        **{key: values[0] for key, values in choices.items()},
    )
    for file in (report.PAGE, FIGURES):
        setup.output.check_free(file)
    for path in reports:
        check_writable(path)
    if jobs or scheduler is not None or max(map(len, choices.values())) > 1:
        from rnn2fsa.sweeps import experiment_tables as tables
        from rnn2fsa.sweeps.experiments import sweep_experiment

        setup.output.check_free(tables.SPREADSHEET)
        with sweeping(jobs, scheduler, device) as (workers, show):
            sweep = sweep_experiment(name, setup, choices, workers, show)
        is_empty = all(row["error"] for row in sweep.rows)
        page = None if is_empty else tables.write_sweep(sweep, setup.output, reports)
        figures = tables.sweep_dict(sweep) if as_json else None
        _print(figures, tables.sweep_results(sweep), page, setup)
        conclude_sweep(sweep.rows, sweep.skipped, setup.folder)
        return
    with runs_bar() as progress:
        results = run_study(study, setup, progress)
    page = report.write_results(name, setup, results, reports)
    _print(report.results_dict(name, setup, results) if as_json else None, results, page, setup)


def _print(
    figures: dict[str, object] | None, results: Results, page: Path | None, setup: Setup
) -> None:
    from rnn2fsa.report.terminal.console import printable, standard_output
    from rnn2fsa.report.terminal.experiment import results_lines

    if figures:
        echo_json(figures)
    else:
        ending = [f"The report is in {printable(str(page))}."] if page else []
        if earlier := setup.output.moved_to:
            ending.append(f"The results that it replaces are now in {printable(str(earlier))}.")
        standard_output().out("\n".join([*results_lines(results), *ending]))
