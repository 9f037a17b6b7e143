"""The report of an experiment."""

from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path

from rnn2fsa.experiments.protocol import Results
from rnn2fsa.report.html.exhibits import exhibit, explorer
from rnn2fsa.report.html.pages import write_page
from rnn2fsa.report.plots import plot_picture
from rnn2fsa.report.tables import table_cells

_MOST_MAIN_DRAWINGS = 3


def write_experiment(
    path: Path,
    title: str,
    results: Results,
    pictures: Sequence[tuple[str, bytes]] = (),
    template: str = "experiment",
    **values: object,
) -> None:
    """`pictures` are further plots, each a caption and its SVG. A `template` may add more."""
    pictures = [*((plot.caption, plot_picture(plot, "svg")) for plot in results.plots), *pictures]
    is_main = len(results.drawings) <= _MOST_MAIN_DRAWINGS
    drawings = []
    for drawing in results.drawings:
        shown = exhibit(drawing.automaton, "the automaton", hide_dead=True, is_main=is_main)
        drawings.append((drawing.caption, explorer(drawing.automaton.alphabet, [shown])))
    write_page(
        path,
        template,
        name=title,
        results=results,
        tables=[(table, table_cells(table)) for table in results.tables],
        plots=[(caption, b64encode(svg).decode()) for caption, svg in pictures],
        drawings=drawings,
        **values,
    )
