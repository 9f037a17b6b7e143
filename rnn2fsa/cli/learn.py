"""`rnn2fsa learn`"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import click

from rnn2fsa.budget import Budget
from rnn2fsa.cli.command import Command
from rnn2fsa.cli.learner_options import learner_option
from rnn2fsa.cli.options import echo_json, json_option, seed_option
from rnn2fsa.cli.output_options import hide_dead_option, outputs_option
from rnn2fsa.cli.training_options import alphabet_option
from rnn2fsa.errors import InputError

if TYPE_CHECKING:
    from rnn2fsa.automata.machines import Automaton
    from rnn2fsa.learning.protocols import Learner
    from rnn2fsa.learning.samples.smallest import Method

_UNDECIDED = 3


class _Result(NamedTuple):
    automaton: Automaton
    lines: list[str]
    facts: dict[str, object]
    finished: bool


@click.command("learn", cls=Command)
@click.argument("source", metavar="SAMPLE|AUTOMATON|GRAMMAR")
@outputs_option
@click.option(
    "--max-states",
    type=click.IntRange(min=1),
    metavar="N",
    help="Use at most N states, and list the words of SAMPLE that are then wrong.",
)
@click.option(
    "--method",
    type=click.Choice(["z3", "edsm", "rpni"], case_sensitive=False),
    help="For SAMPLE: edsm and rpni only merge states; z3 (default) then seeks the minimum.",
)
@learner_option
@alphabet_option
@click.option("--time-limit", type=float, default=20, metavar="S", help="Seconds (default 20).")
@hide_dead_option
@seed_option
@json_option
def command(
    source: str,
    outputs: tuple[Path, ...],
    max_states: int | None,
    method: Method | None,
    learner: Learner | None,
    alphabet: list[str] | None,
    time_limit: float,
    hide_dead: bool,
    seed: int,
    as_json: bool,
) -> None:
    """Learn an automaton from labelled words, or by querying an automaton or a grammar.

    From SAMPLE it finds the smallest automaton that fits, and says whether that is proved.
    Lines of input/output steps give a Mealy machine.
    """
    from rnn2fsa.automata.formats import check_output, write_to_all
    from rnn2fsa.report.terminal.console import printable, standard_output
    from rnn2fsa.workflows.labelled import is_sample

    budget = Budget(seconds=time_limit)
    for path in outputs:
        check_output(path)
    if is_sample(source):
        if learner:
            raise InputError(f"--learner asks queries, which {source} cannot answer. Use --method.")
        result = _from_sample(source, alphabet, method or "z3", max_states, budget, seed)
    else:
        result = _by_queries(source, alphabet, method, learner, max_states, budget, seed)
    write_to_all(result.automaton, outputs, hide_dead=hide_dead)
    written = list(map(str, outputs))
    if as_json:
        echo_json({**result.facts, "written": written})
    else:
        lines = [*result.lines, f"Wrote {printable(', '.join(written))}."]
        standard_output().out("\n".join(lines))
    if not result.finished:
        click.get_current_context().exit(_UNDECIDED)


def _from_sample(
    source: str,
    alphabet: list[str] | None,
    method: Method,
    max_states: int | None,
    budget: Budget,
    seed: int,
) -> _Result:
    from rnn2fsa.report.terminal.learning import sample_dict, sample_lines
    from rnn2fsa.workflows.learn_sample import learn_sample

    found = learn_sample(
        source, alphabet=alphabet, method=method, max_states=max_states, budget=budget, seed=seed
    )
    finished = max_states is not None or not found.mistakes
    return _Result(found.automaton, sample_lines(found, max_states), sample_dict(found), finished)


def _by_queries(
    source: str,
    alphabet: list[str] | None,
    method: Method | None,
    learner: Learner | None,
    max_states: int | None,
    budget: Budget,
    seed: int,
) -> _Result:
    from rnn2fsa.languages.grammar import load_grammar
    from rnn2fsa.learning.protocols import OutOfBudget
    from rnn2fsa.report.terminal.learning import query_dict, query_lines
    from rnn2fsa.workflows.learn import learn

    grammar = load_grammar(source, alphabet=alphabet)
    if method:
        raise InputError(f"--method is for labelled words, and {source} is none. Use --learner.")
    teacher = grammar.automaton or grammar
    learned = learn(teacher, learner=learner, budget=budget, max_states=max_states, seed=seed)
    finished = not isinstance(learned.outcome, OutOfBudget)
    return _Result(learned.automaton, query_lines(learned), query_dict(learned), finished)
