"""What every command does before its own work, and how it lists its flags."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence

import click

from rnn2fsa.cli.options import FILE
from rnn2fsa.cli.outputs import Argument, check_outputs, inputs_among
from rnn2fsa.files import check_readable, protecting

_RANGE = re.compile(r" +\[[\w.<=]*x[<>=]+[\w.]+\]$")  # as in [x>=1], which click appends
_READ_FLAGS = ("--words", "--word-classes")
_USUAL, MODEL_SECTION = "Options", "Reading the model"
# A flag that is named nowhere here is a usual one.
_SECTIONS = {
    _USUAL: (),
    MODEL_SECTION: (),
    "Which words count": ("--within", "--only", "--word-classes", "--error", "--ignore-empty"),
    "The method": ("--learner", "--equivalence", "--z3", "--method", "--rate"),
    "Many jobs at once": ("--jobs", "--scheduler"),
    "Output and repeatability": ("--hide-dead", "--verbose", "--json", "--seed", "--help"),
}


class Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[__name__] = list(self._as_typed(ctx, args))
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        arguments = ctx.meta[__name__]
        _refuse_missing_file(arguments)
        check_outputs(arguments)
        with protecting(inputs_among(arguments)):
            return super().invoke(ctx)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, records in self.sections(ctx).items():
            with formatter.section(title):
                formatter.write_dl(records)

    def sections(self, ctx: click.Context) -> dict[str, list[tuple[str, str]]]:
        """Each flag and its help, by purpose. The usual ones come first."""
        sections: dict[str, list[tuple[str, str]]] = {title: [] for title in _SECTIONS}
        for option in self.get_params(ctx):
            if isinstance(option, click.Option) and (record := option.get_help_record(ctx)):
                sections[_section(option)].append((record[0], _RANGE.sub("", record[1])))
        return {title: records for title, records in sections.items() if records}

    def _as_typed(self, ctx: click.Context, args: list[str]) -> Iterator[Argument]:
        """Before callbacks turn a file's name into its content."""
        values, _, _ = self.make_parser(ctx).parse_args(list(args))
        for parameter in self.params:
            value = values.get(parameter.name or "")
            texts = value if isinstance(value, list | tuple) else [value]
            yield from (Argument(parameter, text) for text in texts if isinstance(text, str))


def _refuse_missing_file(arguments: Sequence[Argument]) -> None:
    """At once, as opening it would import torch. One of many models costs only its own row."""
    times_given = Counter(argument.parameter for argument in arguments)
    for parameter, text in arguments:
        if os.path.exists(text) or times_given[parameter] > 1:  # noqa: PTH110
            continue
        is_read = isinstance(parameter, click.Argument) or parameter.opts[0] in _READ_FLAGS
        if parameter.type is FILE and is_read:
            check_readable(text)
        elif parameter.nargs == 1 and "GRAMMAR" in (parameter.metavar or ""):
            from rnn2fsa.languages.grammar import check_spelling
            from rnn2fsa.languages.transduction.relations import names_relation

            if not (parameter.opts[0] == "--against" and names_relation(text)):
                check_spelling(text)


def _section(option: click.Option) -> str:
    if (option.name or "").startswith("model_"):
        return MODEL_SECTION
    titles = (title for title, flags in _SECTIONS.items() if set(flags) & set(option.opts))
    return next(titles, _USUAL)
