"""`rnn2fsa compare`"""

import click

from rnn2fsa.cli.command import Command
from rnn2fsa.cli.options import echo_json, ignore_empty_option, json_option


@click.command("compare", cls=Command)
@click.argument("first", metavar="A")
@click.argument("second", metavar="B")
@ignore_empty_option
@json_option
def command(first: str, second: str, ignore_empty: bool, as_json: bool) -> None:
    """Prove two automata equal, or show where they differ.

    A and B are automaton files of any kind, regexes or names of regular grammars. The exit status
    is 0 if they agree on every word, and 1 if not.
    """
    from rnn2fsa.report.terminal.console import output_text, printable, standard_output, warn
    from rnn2fsa.workflows.compare import compare

    result = compare(first, second, ignore_empty=ignore_empty)
    for assumption in result.assumptions:
        warn(assumption)
    say = standard_output().print
    if as_json:
        echo_json({"equal": result.word is None, "word": result.word, "answers": result.answers})
    elif result.word is None or result.answers is None:
        say(f"Equal: they agree on every word{' but the empty one' * ignore_empty}.")
    else:
        word = result.alphabet.format(result.word)
        say(f"They differ. A shortest word that separates them: {word}")
        texts = [output_text(answer) for answer in result.answers]
        if texts[0] == texts[1]:
            texts = [printable(repr(answer)) for answer in result.answers]
        names = [printable(first), printable(second)]
        for name, text in zip(names, texts, strict=True):
            say(f"  {name:<{max(map(len, names))}}  {text}")
        if not result.word:
            say("That is the empty word. --ignore-empty leaves it out.")
    click.get_current_context().exit(int(result.word is not None))
