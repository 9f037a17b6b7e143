"""Options that `train`, `learn` and `experiment` share."""

import click


def _symbols(_context: click.Context, _option: click.Parameter, text: str | None) -> object:
    if text is None:
        return None
    from rnn2fsa.loading.files.vocabulary import given_symbols, in_order

    return in_order(given_symbols(text))


alphabet_option = click.option(
    "--alphabet",
    metavar="SYMBOLS",
    callback=_symbols,
    help="The symbols in order: 01, a,b,c, a JSON list or a file (default: those in the input).",
)
device_option = click.option(
    "--device", default="cpu", metavar="DEVICE", help="Where torch runs (default cpu)."
)
