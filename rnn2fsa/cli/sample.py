"""`rnn2fsa sample`: labelled words from a grammar."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from rnn2fsa.cli.command import Command
from rnn2fsa.cli.model_options import model_options, open_for_command
from rnn2fsa.cli.options import OUTPUT, echo_json, json_option, seed_option
from rnn2fsa.errors import InputError
from rnn2fsa.files import check_writable
from rnn2fsa.loading.options import ModelOptions, flag

if TYPE_CHECKING:
    from rnn2fsa.automata.alphabet import Word
    from rnn2fsa.automata.machines import Output
    from rnn2fsa.automata.predicting import Predictor
    from rnn2fsa.languages.grammar import Grammar

_KINDS = ("balanced", "members", "non-members", "near-misses")
_DEFAULT_SPAN = 20
_LENGTH = click.IntRange(0)


@click.command("sample", cls=Command, short_help="Draw words from a grammar or a language model.")
@click.argument("source", metavar="GRAMMAR|MODEL")
@click.option(
    "-n", "--count", type=click.IntRange(1), default=20, metavar="N", help="Words (default 20)."
)
@click.option(
    "--kind",
    type=click.Choice(_KINDS, case_sensitive=False),
    help="The default is half members, and half non-members that are mostly near misses.",
)
@click.option("--min-length", type=_LENGTH, default=0, metavar="N", help="Default 0.")
@click.option(
    "--max-length",
    type=_LENGTH,
    metavar="N",
    help="Default 20 above the least, or 1,000 where words are drawn until they end.",
)
@click.option("-o", "--output", type=OUTPUT, help="Write a word file, in its extension's format.")
@model_options
@seed_option
@json_option
def command(
    source: str,
    count: int,
    kind: str | None,
    min_length: int,
    max_length: int | None,
    output: Path | None,
    options: ModelOptions,
    seed: int,
    as_json: bool,
) -> None:
    """Draw words from GRAMMAR, and print each as WORD:LABEL.

    GRAMMAR is a name such as tomita3, email, dyck2 or random:10:3:0, a regex, an automaton file,
    or a context-free grammar in a .lark file. A probabilistic automaton or a language model
    generates words by their probabilities, without labels.
    """
    from rnn2fsa.languages.word_files import write_words
    from rnn2fsa.languages.word_formats.notations import word_text
    from rnn2fsa.report.terminal.console import counted, output_text
    from rnn2fsa.workflows.targets import check_word_output, open_grammar

    if max_length is not None and max_length < min_length:
        raise InputError(
            f"--max-length {max_length} is below --min-length {min_length}. Swap them."
        )
    if output is not None:
        check_word_output(output)
        check_writable(output)
    labels = None
    if predictor := _predictor(source, options):
        if kind not in (None, "members"):
            raise InputError(f"{source} generates words, and has no {kind}. Leave --kind out.")
        alphabet = predictor.alphabet
        words = predictor.sample(count, min_length=min_length, max_length=max_length, seed=seed)
    else:
        grammar = open_grammar(source, options.alphabet)
        longest = min_length + _DEFAULT_SPAN if max_length is None else max_length
        words, labels = _labelled(grammar, kind or _KINDS[0], count, min_length, longest, seed)
        alphabet = grammar.alphabet
    if output is not None:
        write_words(output, alphabet, words, labels)
        click.echo(f"Wrote {counted(len(words), 'word')} to {output}.", err=True)
    if as_json:
        echo_json({"alphabet": alphabet, "words": words, "labels": labels})
    elif output is None:
        columns = [[word_text(alphabet, word) for word in words]]
        columns += [list(map(output_text, labels))] if labels else []
        click.echo("\n".join(map(":".join, zip(*columns, strict=True))))


def _predictor(source: str, options: ModelOptions) -> "Predictor | None":
    from rnn2fsa.automata.predicting import Predictor
    from rnn2fsa.workflows.targets import MODEL_SUFFIXES, is_model_path, weighted_automaton

    if options.code or (is_model_path(source) and source.lower().endswith(MODEL_SUFFIXES)):
        model = open_for_command(Path(source), options).model
        if not isinstance(model, Predictor):
            raise InputError(
                f"{source} is read as a classifier, which generates no words. Give a grammar, or a "
                "language model without --threshold (and with --classes next if it is small)."
            )
        return model
    weighted = weighted_automaton(source)
    if stray := sorted(options.given().keys() - {"device", *["alphabet"] * (not weighted)}):
        raise InputError(f"{flag(stray[0])} is for models, and {source} is none. Leave it out.")
    return weighted


def _labelled(
    grammar: "Grammar", kind: str, count: int, shortest: int, longest: int, seed: int
) -> "tuple[list[Word], list[Output]]":
    import numpy as np

    from rnn2fsa.languages import sampling
    from rnn2fsa.report.terminal.console import warn

    samplers = (sampling.balanced, sampling.members, sampling.non_members, sampling.near_misses)
    lengths, rng = range(shortest, longest + 1), np.random.default_rng(seed)
    words = samplers[_KINDS.index(kind)](grammar, count, lengths, rng)
    if not words:
        raise InputError(
            f"Found no {kind.replace('r-m', 'r m')} of {grammar.name} with {shortest:,} to "
            f"{longest:,} symbols. Change --min-length, --max-length or --alphabet."
        )
    labels = grammar.answer(words)
    if kind == "balanced" and count > 1 and set(labels) in ({True}, {False}):
        warn(
            f"Found no {'non-' * (True in labels)}members with {shortest:,} to {longest:,} "
            "symbols, so the sample is not balanced. Change --max-length or --alphabet."
        )
    return words, labels
