"""The entry point. A command's module imports what is heavy inside the command."""

import importlib
from typing import Any

import click

from rnn2fsa.errors import Rnn2fsaError

# In the order of the help page. Each is the `command` of the module of that name.
COMMANDS = (
    "demo",
    "extract",
    "verify",
    "check",
    "repair",
    "inspect",
    "run",
    "train",
    "learn",
    "sample",
    "compare",
    "convert",
    "experiment",
)


class Refusal(click.ClickException):
    exit_code = 2


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"rnn2fsa.cli.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Rnn2fsaError as error:
            from rnn2fsa.report.terminal.console import printable

            raise Refusal("\n".join(map(printable, str(error).split("\n")))) from None
        except KeyboardInterrupt:
            # Click would exit with 1, which here means "differs".
            click.echo("Interrupted.", err=True)
            ctx.exit(130)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="rnn2fsa")
def main() -> None:
    """Show what a recurrent network has learned, as a small automaton."""
