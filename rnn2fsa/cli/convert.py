"""`rnn2fsa convert`"""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from rnn2fsa.cli.command import Command
from rnn2fsa.cli.options import echo_json, json_option
from rnn2fsa.cli.output_options import hide_dead_option, outputs_or_report_option
from rnn2fsa.cli.training_options import alphabet_option
from rnn2fsa.errors import InputError

if TYPE_CHECKING:
    from rnn2fsa.automata.drawing.sketches import Notes
    from rnn2fsa.automata.kinds import AnyAutomaton

Pick = Literal["rule", "best"]

_KINDS = {
    "dfa": "DFA",
    "probabilistic": "probabilistic DFA",
    "pushdown": "pushdown automaton",
    "program": "program",
}


@click.command("convert", cls=Command)
@click.argument("source", metavar="IN|DIR")
@outputs_or_report_option
@click.option(
    "--pick", type=click.Choice(["rule", "best"]), help="The rung of DIR to write (default rule)."
)
@click.option(
    "--max-states",
    type=click.IntRange(min=1),
    metavar="N",
    help="Pick among the rungs of DIR with at most N states.",
)
@click.option(
    "--threshold",
    type=float,
    metavar="P",
    help="Make a probabilistic automaton the DFA of the words with no step below P.",
)
@alphabet_option
@hide_dead_option
@json_option
def command(
    source: str,
    outputs: tuple[Path, ...],
    pick: Pick | None,
    max_states: int | None,
    threshold: float | None,
    alphabet: list[str] | None,
    hide_dead: bool,
    as_json: bool,
) -> None:
    """Write an automaton in another format, or draw it.

    IN is an automaton file, a regex or the name of a regular grammar. DIR is a folder that
    `extract --run` wrote.
    """
    from rnn2fsa.automata.formats import write_to_all
    from rnn2fsa.automata.probabilistic import ProbabilisticDFA
    from rnn2fsa.report.html import check_output, is_report
    from rnn2fsa.report.terminal.console import counted, printable, standard_output

    for path in outputs:
        check_output(path)
    if os.path.isdir(source):  # noqa: PTH112  (Path.is_dir raises on a long regex.)
        automaton, notes = _of_run(source, pick, max_states, alphabet)
    else:
        automaton, notes = _chosen(source, pick, max_states, alphabet), None
    if threshold is not None:
        if not isinstance(automaton, ProbabilisticDFA):
            raise InputError(f"{source} has no probabilities. Leave --threshold out.")
        automaton = automaton.to_dfa(threshold)
    files = [path for path in outputs if not is_report(path)]
    write_to_all(automaton, files, hide_dead=hide_dead, notes=notes)
    for path in filter(is_report, outputs):
        from rnn2fsa.report.html.conversion import write_converted

        write_converted(path, automaton, source, hide_dead=hide_dead)
    written = list(map(str, outputs))
    if as_json:
        shape = {"kind": automaton.kind, "states": automaton.size, "alphabet": automaton.alphabet}
        echo_json({**shape, "written": written})
        return
    kind = _KINDS.get(automaton.kind, f"{automaton.kind.title()} machine")
    size = f"{counted(automaton.size, 'state')} over {counted(len(automaton.alphabet), 'symbol')}"
    standard_output().print(f"Wrote a {kind} of {size} to {printable(', '.join(written))}.")


def _of_run(
    folder: str, pick: Pick | None, max_states: int | None, alphabet: list[str] | None
) -> "tuple[AnyAutomaton, Notes | None]":
    from rnn2fsa.extraction.kinds import kind_named
    from rnn2fsa.extraction.runs import load_extraction

    result = load_extraction(Path(folder))
    rung = result.pick(pick or "rule", max_states=max_states)
    automaton = _over(rung.automaton, alphabet)
    is_same = automaton == rung.automaton  # --alphabet may number the states anew
    return automaton, kind_named(result.kind).picture_notes(result, rung) if is_same else None


def _chosen(
    source: str, pick: Pick | None, max_states: int | None, alphabet: list[str] | None
) -> "AnyAutomaton":
    from rnn2fsa.automata.formats import is_automaton_path, read_automaton
    from rnn2fsa.automata.machines import Automaton

    is_file = os.path.isfile(source) and is_automaton_path(source)  # noqa: PTH113
    automaton = read_automaton(source) if is_file else None
    automaton = _over(
        source if not automaton or isinstance(automaton, Automaton) else automaton, alphabet
    )
    if max_states is not None and automaton.size > max_states:
        automaton = automaton.minimised() if isinstance(automaton, Automaton) else automaton
        if automaton.size > max_states:
            raise InputError(
                f"{source} needs {automaton.size:,} states, more than --max-states {max_states}. "
                "For a smaller rung, give the folder of `extract --run`."
            )
    if pick == "best":
        raise InputError(f"{source} has no rungs to pick from. Give the folder of `extract --run`.")
    return automaton


def _over(source: "str | AnyAutomaton", alphabet: list[str] | None) -> "AnyAutomaton":
    from rnn2fsa.automata.machines import Automaton
    from rnn2fsa.workflows.compare import regular_automaton

    if isinstance(source, str | Automaton):
        return regular_automaton(source, alphabet)
    if alphabet is not None:
        raise InputError(f"A {source.kind} automaton keeps its symbols. Leave --alphabet out.")
    return source
