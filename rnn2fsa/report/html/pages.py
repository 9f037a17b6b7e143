"""Fills the templates. All that is not `Markup` is escaped, and its invisible characters shown."""

from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from rnn2fsa.files import write_atomically
from rnn2fsa.report.terminal.console import counted, printable


def rendered(template: str, **values: Any) -> str:
    return _environment().get_template(f"{template}.html").render(values)


def write_page(path: Path, template: str, **values: Any) -> None:
    write_atomically(path, rendered(template, **values))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.globals.update(asset=_asset, counted=counted)
    return environment


def _asset(name: str) -> Markup:
    return Markup((resources.files(__package__) / "assets" / name).read_text(encoding="utf-8"))
