"""Write docs/flags.md from the commands themselves. A test fails while that page is out of date.

python tools/write_flags_page.py
"""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path

import click

from rnn2fsa.cli.command import MODEL_SECTION, Command
from rnn2fsa.cli.main import COMMANDS, main

PAGE = Path(__file__).parents[1] / "docs" / "flags.md"
OPENING = """# Commands and flags

<!-- Written by tools/write_flags_page.py. Change the commands, and run that again. -->

This page holds what `rnn2fsa COMMAND --help` prints. The [reference](reference.md#commands) has the
exit statuses, and points to the guide for each command."""


def page() -> str:
    commands = {name: main.get_command(click.Context(main), name) for name in COMMANDS}
    parts = [OPENING, *(part for command in commands.values() for part in described(command))]
    inspecting = commands["inspect"]  # the one command that hides none of these
    model_flags = table("Flag", inspecting.sections(click.Context(inspecting))[MODEL_SECTION])
    about = "Every command that opens a model takes these. [The guide](models.md) explains them."
    return "\n\n".join([*parts, f"## {MODEL_SECTION}", about, model_flags]) + "\n"


def described(command: Command) -> Iterator[str]:
    context = click.Context(command, help_option_names=[])
    yield f"## {command.name}"
    yield f"```text\nrnn2fsa {command.name} {' '.join(command.collect_usage_pieces(context))}\n```"
    yield from (prose(inspect.cleandoc(text)) for text in (command.help, command.epilog) if text)
    sections = command.sections(context)
    if sections.pop(MODEL_SECTION, None):
        yield "It also takes the flags for [reading the model](#reading-the-model)."
    yield from (table(title, records) for title, records in sections.items())


def table(title: str, records: list[tuple[str, str]]) -> str:
    lines = [f"| {title} | Meaning |", "|---|---|"]
    for flag, text in records:
        meaning = " ".join(prose(text).split()).replace("|", "&#124;")
        lines.append(f"| `{flag.replace('|', ', ')}` | {meaning} |")
    return "\n".join(lines)


def prose(text: str) -> str:
    """Outside code spans, nothing in a help text may be read as Markdown or HTML."""
    marks = re.compile(r"(`[^`]*`)|([*_\[\]])|(<)")
    return marks.sub(lambda found: found[1] or ("&lt;" if found[3] else f"\\{found[2]}"), text)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
