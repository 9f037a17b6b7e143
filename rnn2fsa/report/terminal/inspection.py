"""What was found in a model, what was assumed, and the command to run next."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.loading.options import Change, as_arguments
from rnn2fsa.networks.protocol import ACCEPTOR, Stepper
from rnn2fsa.report.terminal.console import counted, printable, standard_error, standard_output

if TYPE_CHECKING:
    from rnn2fsa.loading.opening import OpenedModel

_CLASSES_LISTED = 12


def print_assumptions(assumptions: Sequence[str]) -> None:
    for index, text in enumerate(assumptions):
        standard_error().print(f"{'' if index else 'Assumed:':9}{printable(text)}", style="dim")


def inspection(
    opened: "OpenedModel", path: Path | None, words: Path | None, *, ignore_empty: bool
) -> dict[str, Any]:
    from rnn2fsa.verification.checker.bounds import Bounded

    model, doubt = opened.model, opened.reading.doubt

    def command(change: Change) -> str:
        options = {**opened.options.given(), **change, **({"words": words} if words else {})}
        typed = [*([str(path)] if path else []), *as_arguments(options)]
        typed += ["--ignore-empty"] * ignore_empty
        return shlex.join(["rnn2fsa", "extract", *typed, "-o", "rule.svg"])

    missing, choices = doubt, []
    if asked := opened.open_choice:
        missing = asked.explained(command)
        for choice in asked.choices:
            answers = dict(zip(asked.words, choice.answers, strict=True))
            choices.append({"command": command(choice.options), "answers": answers})
    return {
        "model": str(path or opened.options.code),
        "found": opened.reading.found,
        "alphabet": list(model.alphabet),
        "classes": list(model.classes),
        "kind": model.kind,
        "black_box": not isinstance(model, Stepper),
        "provable": isinstance(model, Bounded),
        "assumptions": list(opened.assumptions),
        "labels": opened.label_agreement(ignore_empty),
        "missing": missing[:1].upper() + missing[1:] or None,
        "choices": choices,
        "next": None if missing else command({}),
    }


def print_inspection(facts: dict[str, Any]) -> None:
    classes = [str(output) for output in facts["classes"]]
    listed = ", ".join(classes[:_CLASSES_LISTED]) + ", ..." * (len(classes) > _CLASSES_LISTED)
    rows = facts["found"] | {
        "symbols": f"{len(facts['alphabet']):,}: {Alphabet(facts['alphabet']).listing()}",
        "answers": "accept or reject"
        if tuple(facts["classes"]) == ACCEPTOR
        else f"{len(classes):,}: {listed}",
        "use": "a black box: extraction without refinement, and no proofs"
        if facts["black_box"]
        else f"stepped: extraction with refinement, and {'no ' * (not facts['provable'])}proofs",
    }
    if facts["kind"] == "probabilistic":
        rows["answers"] = "a language model: the probability of each next symbol"
        rows["use"] = "extraction of a probabilistic automaton, or with --threshold of an acceptor"
    if labels := facts["labels"]:
        rows["labels"] = (
            f"{labels['reproduced']:,} of {counted(labels['words'], 'label')} reproduced; "
            f"the commonest label alone would give {labels['commonest']:,}"
        )
    console = standard_output()
    console.print(printable(facts["model"]), style="bold")
    for name, text in rows.items():
        console.print(f"  {name:9}{printable(text)}")
    for title, lines in (
        ("Assumed", facts["assumptions"] or ["nothing"]),
        ("Missing", facts["missing"].split("\n"))
        if facts["missing"]
        else ("Next", [facts["next"]]),
    ):
        console.print(f"\n{title}", style="bold")
        for line in lines:
            console.print(f"  {printable(line)}")
