"""The flags that name the language which a network should keep to."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from rnn2fsa.errors import InputError

if TYPE_CHECKING:
    from rnn2fsa.languages.grammar import Grammar
    from rnn2fsa.networks.protocol import Model


def language_options(command: Callable[..., Any]) -> Callable[..., Any]:
    command = click.option("--regex", metavar="R", help="The language, as a regex.")(command)
    text = "The language: an automaton file, a grammar's name or a grammar file."
    return click.option("--against", metavar="AUTOMATON|GRAMMAR", help=text)(command)


def require_one_language(against: str | None, regex: str | None) -> None:
    if (against is None) == (regex is None):
        raise click.UsageError("Give the language with either --against or --regex.")


def language_for(model: "Model", against: str | None, regex: str | None) -> "Grammar":
    import re

    from rnn2fsa.languages.grammar import load_grammar

    if against is not None:
        return load_grammar(against, alphabet=model.alphabet)
    try:
        pattern = re.compile(regex or "")
    except (re.error, RecursionError, OverflowError) as error:
        raise InputError(f"The regex {regex!r} cannot be read: {error}. Correct it.") from None
    return load_grammar(pattern, alphabet=model.alphabet)
