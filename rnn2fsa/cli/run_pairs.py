"""`rnn2fsa run` with --premise or --question: a model of two texts."""

from dataclasses import replace
from pathlib import Path

import click

from rnn2fsa.automata.spelling import format_suffix
from rnn2fsa.cli.options import echo_json
from rnn2fsa.errors import InputError
from rnn2fsa.experiments.text.heat import heat_map
from rnn2fsa.files import check_writable, read_text
from rnn2fsa.loading.opening import open_model
from rnn2fsa.loading.options import FIXED_TEXTS, ModelOptions
from rnn2fsa.networks.text.pairs import PairModel, unknown_words
from rnn2fsa.report.terminal.answers import replies_to
from rnn2fsa.report.terminal.inspection import print_assumptions


def run_pairs(
    target: str | None,
    typed: tuple[str, ...],
    word_file: Path | None,
    outputs: tuple[Path, ...],
    options: ModelOptions,
    as_json: bool,
) -> None:
    texts = [*typed, *(_lines(word_file) if word_file else ())]
    for output in outputs:
        if output.suffix.lower() not in (".svg", ".png"):
            raise InputError(f"{output} is no name for a heat map. Use .svg or .png.")
        check_writable(output)
    if outputs and len(texts) > 1:
        raise InputError(f"A heat map is of one text, and there are {len(texts):,}. Quote it.")
    model = _opened(target, options)
    replies = [model.reply(getattr(options, model.fixed_name), text) for text in texts]
    if unknown := tuple(dict.fromkeys(word for reply in replies for word in reply.unknown)):
        print_assumptions([unknown_words(unknown)])
    for output in outputs:
        from rnn2fsa.report.plots import write_plot

        if replies[0].attention is None:
            raise InputError(
                f"There is no attention to draw: the model has none, or the {model.free_name} is "
                "empty. Leave out -o."
            )
        write_plot(heat_map(model, replies[0].attention, output.stem, ""), output)
    answers = replies_to(replies)
    if as_json:
        echo_json({"words": list(map(model.free_words, texts)), **answers.fields})
    else:
        click.echo("\n".join(answers.lines))


def _opened(target: str | None, options: ModelOptions) -> PairModel:
    model = open_model(target, replace(options, premise=None, question=None), pairs=True).model
    for name in options.given().keys() & FIXED_TEXTS:
        if not isinstance(model, PairModel):
            raise InputError(f"{target or options.code} reads one text. Leave out --{name}.")
        if name != model.fixed_name:
            raise InputError(f"{target} takes no --{name}. Give only --{model.fixed_name}.")
    assert isinstance(model, PairModel)
    return model


def _lines(path: Path) -> list[str]:
    is_table = format_suffix(path) in (".csv", ".tsv", ".json", ".jsonl")
    if is_table or not (lines := list(filter(str.strip, read_text(path).split("\n")))):
        raise InputError(f"{path} is no list of texts. Give a .txt file with one on each line.")
    return lines
