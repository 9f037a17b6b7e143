"""`rnn2fsa extract`"""

from collections.abc import Sequence
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rnn2fsa.budget import Budget
from rnn2fsa.cli.command import Command
from rnn2fsa.cli.learner_options import equivalence_option, equivalence_test, learner_option
from rnn2fsa.cli.model_options import model_options, open_for_command
from rnn2fsa.cli.options import FILE, echo_json, ignore_empty_option, json_option, seed_option
from rnn2fsa.cli.output_options import hide_dead_option, optional_outputs_option
from rnn2fsa.cli.sweep_options import worker_options
from rnn2fsa.errors import InputError
from rnn2fsa.extraction.kinds import FOLDERS, kind_named
from rnn2fsa.files import make_folder
from rnn2fsa.loading.options import ModelOptions
from rnn2fsa.report.html import Subject, check_output, is_report

if TYPE_CHECKING:
    from rnn2fsa.extraction.result import Result

_COUNT = click.IntRange(min=1)
_DEFAULT_SECONDS = 10


@click.command("extract", cls=Command)
@click.argument("models", type=FILE, nargs=-1, metavar="MODEL...")
@optional_outputs_option
@click.option(
    "--pick",
    type=click.Choice(["rule", "best"], case_sensitive=False),
    default="rule",
    help="Write the small rule (default), or the rung with the least error.",
)
@click.option("--max-states", type=_COUNT, metavar="N", help="Seek the best of up to N states.")
@click.option("--max-length", type=_COUNT, metavar="N", help="Ask for no word longer than N.")
@click.option("--time-limit", "seconds", type=float, metavar="S", help="Seconds (default 10).")
@click.option(
    "--max-queries", type=_COUNT, metavar="N", help="A limit that gives the same result each time."
)
@click.option("--words", type=FILE, metavar="FILE", help="Learn and measure around these words.")
@click.option(
    "--word-classes",
    type=FILE,
    metavar="FILE",
    help="Extract over these classes of words. Saved sentence models bring their own.",
)
@click.option(
    "--kind",
    type=click.Choice(list(FOLDERS), case_sensitive=False),
    help="Default: dfa for two classes, probabilistic for a language model, program for a "
    "transducer with a memory, else moore.",
)
@click.option(
    "--error",
    type=click.Choice(["balanced", "plain"], case_sensitive=False),
    help="Count every class alike, or every word. The default is plain for a sample of --words.",
)
@click.option("--run", type=FILE, metavar="DIR", help="Keep the ladder here, and go on from it.")
@ignore_empty_option
@hide_dead_option
@learner_option
@equivalence_option
@click.option("--z3", is_flag=True, help="Take as rule the smallest automaton that fits a sample.")
@click.option("--verbose", "-v", is_flag=True, help="Print each hypothesis and its counterexample.")
@worker_options
@model_options
@seed_option
@json_option
def command(
    models: Sequence[Path],
    outputs: Sequence[Path],
    pick: str,
    seconds: float | None,
    max_queries: int | None,
    words: Path | None,
    equivalence: str | None,
    hide_dead: bool,
    verbose: bool,
    jobs: int | None,
    scheduler: str | None,
    options: ModelOptions,
    as_json: bool,
    **settings: Any,
) -> None:
    """Show the rule that a network learned, and where it breaks it.

    Ctrl-C keeps the results so far.

    Many models give one table, grouped by rule. Then -o writes it as .csv, .json, .txt or .html,
    or plots when a run's rule appeared as .svg, .png or .pdf. A rerun skips the models that are
    finished in --run DIR (default rnn2fsa-sweep).
    """
    if seconds is None and max_queries is None:
        seconds = _DEFAULT_SECONDS
    budget = Budget(seconds=seconds, queries=max_queries)
    if len(models) > 1 or jobs or scheduler is not None:
        from rnn2fsa.cli.extract_many import extract_many

        test = equivalence and equivalence_test(equivalence, settings["seed"])
        settings |= {"budget": budget, "pick": pick, "words": words, "equivalence": test}
        if verbose:
            raise InputError("--verbose shows the rounds of one model. Give one, or leave it out.")
        if settings["max_length"] is None:  # so that jobs finished without it are recognised
            del settings["max_length"]
        extract_many(
            models, outputs, as_json, jobs=jobs, scheduler=scheduler, options=options, **settings
        )
        return
    model = models[0] if models else None
    if settings["run"] in [output.parent for output in outputs]:
        make_folder(settings["run"])
    for output in outputs:
        check_output(output)

    from rnn2fsa.extraction.result import ExtractionCutShort
    from rnn2fsa.report.terminal.extraction import extraction_bar, round_printer
    from rnn2fsa.workflows.extract import extract, start_meter

    settings |= {"equivalence": equivalence_test(equivalence, settings["seed"])}
    settings |= {"on_round": round_printer() if verbose else None}
    meter = start_meter(budget)
    opened = open_for_command(model, options, words, kind=settings["kind"], meter=meter)
    name = str(model or options.code)
    subject = Subject(name, opened, settings["word_classes"], settings["seed"])
    try:
        with extraction_bar(meter) as progress:
            result = extract(opened, budget=meter, progress=progress, **settings)
    except ExtractionCutShort as failure:
        if failure.result and not _says_nothing(failure.result):
            deliver(failure.result, pick, _beside(outputs), hide_dead, as_json, Subject(name))
        raise
    written = _beside(outputs) if result.is_premature else outputs
    if _says_nothing(result):
        written = [output for output in outputs if not output.exists()]
    deliver(result, pick, written, hide_dead, as_json, subject)
    if kept := ", ".join(str(output) for output in outputs if output not in written):
        rule = "a rule was found" if _says_nothing(result) else "the rule was confirmed"
        click.echo(f"The work ended before {rule}, so {kept} stays as it was.", err=True)
        if result.stopped == "interrupted":
            raise KeyboardInterrupt
    elif result.stopped == "interrupted":
        click.echo("Interrupted. The results so far were kept.", err=True)


def _says_nothing(result: "Result[Any]") -> bool:
    return result.is_placeholder and result.rule.states == 1


def _beside(outputs: Sequence[Path]) -> list[Path]:
    """Names that are free: an existing `rule.json` gives way to `rule.partial-1.json`."""

    def free(output: Path) -> Path:
        stem, dot, ending = output.name.partition(".")
        others = (output.with_name(f"{stem}.partial-{n}{dot}{ending}") for n in count(1))
        return next(each for each in chain([output], others) if not each.exists())

    return list(map(free, outputs))


def deliver(
    result: "Result[Any]",
    pick: str,
    outputs: Sequence[Path],
    hide_dead: bool,
    as_json: bool,
    subject: Subject,
) -> None:
    """A format that cannot hold the automaton costs neither the summary nor the other files."""
    from rnn2fsa.automata.formats import write_automaton
    from rnn2fsa.report.terminal.console import counted, printable, standard_output, warn
    from rnn2fsa.report.terminal.extraction import print_extraction

    picked, written, refusals = result.pick(pick), [], []
    for output in outputs:
        try:
            if is_report(output):
                from rnn2fsa.report.html.extraction import write_extraction

                write_extraction(output, result, subject, picked=picked, hide_dead=hide_dead)
            else:
                notes = kind_named(result.kind).picture_notes(result, picked)
                write_automaton(picked.automaton, output, hide_dead=hide_dead, notes=notes)
            written.append(str(output))
        except InputError as error:
            refusals.append(str(error))
    if as_json:
        echo_json({**kind_named(result.kind).as_dict(result, picked), "written": written})
    else:
        print_extraction(result)
        name = "the rule" if picked is result.rule else "the best rung"
        reports = [each for each in written if is_report(Path(each))]
        if files := printable(", ".join(each for each in written if each not in reports)):
            standard_output().print(f"Wrote {name}, {counted(picked.states, 'state')}, to {files}.")
        if reports:
            standard_output().print(f"The report is in {printable(', '.join(reports))}.")
        if not outputs:
            standard_output().print(
                "To see it, add -o rule.svg or -o report.html. To keep it, add -o rule.json."
            )
    for warning in result.warnings:
        warn(warning)
    if refusals:
        raise InputError("\n".join(refusals))
