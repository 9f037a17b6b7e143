"""Options that mean the same in every command."""

import json
from pathlib import Path

import click

FILE = click.Path(path_type=Path)
OUTPUT = click.Path(path_type=Path, readable=False)  # which `outputs` keeps off every input

seed_option = click.option(
    "--seed", type=click.IntRange(0, 2**32 - 1), default=0, metavar="N", help="Seed (default 0)."
)
json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object on standard output."
)
ignore_empty_option = click.option(
    "--ignore-empty", is_flag=True, help="Leave the empty word out of every comparison."
)


def echo_json(content: dict[str, object]) -> None:
    click.echo(json.dumps(content, allow_nan=False))
