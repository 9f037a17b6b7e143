"""`rnn2fsa run`: the answers of a model, an automaton or a grammar."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rnn2fsa.cli.command import Command
from rnn2fsa.cli.model_options import model_options
from rnn2fsa.cli.options import FILE, OUTPUT, echo_json, ignore_empty_option, json_option
from rnn2fsa.errors import InputError
from rnn2fsa.loading.options import FIXED_TEXTS, ModelOptions, flag

if TYPE_CHECKING:
    from rnn2fsa.languages.word_files import WordList

_WORD_SUFFIXES = (".txt", ".csv", ".tsv", ".jsonl")


@click.command(
    "run", cls=Command, short_help="Print the answers of a model, an automaton or a grammar."
)
@click.argument("arguments", metavar="MODEL|AUTOMATON|GRAMMAR [WORD]...", nargs=-1)
@click.option("--words", "word_file", type=FILE, help="A file of words, run after the typed ones.")
@click.option(
    "--beam",
    type=click.IntRange(1, 64),
    metavar="N",
    help="For a transducer: the width of the beam search (default 1, greedy).",
)
@click.option(
    "-o",
    "--output",
    "outputs",
    type=OUTPUT,
    multiple=True,
    metavar="FILE",
    help="With --premise or --question: a heat map of the attention, as .svg or .png.",
)
@model_options
@ignore_empty_option
@json_option
def command(
    arguments: tuple[str, ...],
    word_file: Path | None,
    outputs: tuple[Path, ...],
    beam: int | None,
    options: ModelOptions,
    ignore_empty: bool,
    as_json: bool,
) -> None:
    """Print one line a word: accept, reject, or the output.

    A word is its symbols written together where each is one character, else separated by spaces.
    ε is the empty word. A Mealy machine gives an output for each symbol. A language model or a
    probabilistic automaton gives the word's probability, or with --threshold accept or reject.
    With --from, MODEL may be left out.

    An entailment model takes --premise, and each WORD is a hypothesis. A reader takes --question,
    and each WORD is a passage.
    """
    from rnn2fsa.networks.protocol import WordWriter
    from rnn2fsa.report.terminal.answers import answers_to

    target, typed = _target_and_words(arguments, has_code=bool(options.code))
    if not typed and word_file is None:
        raise InputError("There are no words to run. Type some, or give --words FILE.")
    if options.given().keys() & FIXED_TEXTS and options.alphabet is None:
        from rnn2fsa.cli.run_pairs import run_pairs

        if beam is not None:
            raise InputError("--beam is for transducers, which read one text. Leave it out.")
        run_pairs(target, typed, word_file, outputs, options, as_json)
        return
    if outputs:
        raise InputError(
            "-o draws the attention between two texts. Give --premise or --question, and no "
            "--alphabet; or leave it out."
        )
    subject, listed = _opened(target, typed, word_file, options)
    if beam is not None and not isinstance(subject, WordWriter):
        raise InputError(f"--beam is for transducers, and {target} is none. Leave it out.")
    words = [subject.alphabet.parse(text) for text in typed]
    words += listed.words if listed else ()
    answers = answers_to(subject, words, beam or 1)
    if listed and listed.labels is not None and answers.labels is not None:
        rows = zip(listed.words, listed.labels, answers.labels[len(typed) :], strict=True)
        same = [label == answer for word, label, answer in rows if word or not ignore_empty]
        click.echo(f"{sum(same):,} of {len(same):,} answers equal the file's labels.", err=True)
    if as_json:
        echo_json({"words": words, **answers.fields})
    else:
        click.echo("\n".join(answers.lines))


def _opened(
    target: str | None, typed: tuple[str, ...], word_file: Path | None, options: ModelOptions
) -> "tuple[Any, WordList | None]":
    from rnn2fsa.automata.kinds import FurtherAutomaton
    from rnn2fsa.languages.word_files import read_words
    from rnn2fsa.workflows.targets import (
        is_model_path,
        open_grammar,
        stored_automaton,
        weighted_automaton,
    )

    subject: Any
    if target is None or options.code or is_model_path(target):
        from rnn2fsa.loading.opening import open_model
        from rnn2fsa.networks.protocol import WordWriter
        from rnn2fsa.report.terminal.inspection import print_assumptions

        opened = open_model(target, options, words=word_file)
        if not isinstance(opened.model, WordWriter):  # whose assumptions are about `extract`
            print_assumptions(opened.summary)
        return opened.model, opened.words
    weighted = weighted_automaton(stored := stored_automaton(target))
    allowed = {"threshold" if weighted else "alphabet", "device"}
    if stray := sorted(options.given().keys() - allowed):
        raise InputError(f"{flag(stray[0])} is for models, and {target} is none. Leave it out.")
    if weighted:
        subject = weighted if options.threshold is None else weighted.to_dfa(options.threshold)
    elif isinstance(stored, FurtherAutomaton):
        subject = stored
    else:
        subject = open_grammar(target, options.alphabet, typed, word_file)
        subject = subject.automaton or subject
    return subject, read_words(word_file, subject.alphabet) if word_file else None


def _target_and_words(
    arguments: tuple[str, ...], *, has_code: bool
) -> tuple[str | None, tuple[str, ...]]:
    """With --from, the first argument is a word unless it is a file or is named like a model."""
    from rnn2fsa.workflows.targets import MODEL_SUFFIXES, is_model_path

    first = arguments[0] if arguments else ""
    if has_code and not (is_model_path(first) or first.lower().endswith(MODEL_SUFFIXES)):
        return None, arguments
    if not arguments:
        raise click.UsageError("Name a model, an automaton or a grammar, or give --from.")
    if not has_code and is_model_path(first) and first.lower().endswith(_WORD_SUFFIXES):
        raise InputError(f"{first} is named like a word file. Name a model, then --words {first}.")
    return first, arguments[1:]
