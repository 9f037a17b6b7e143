"""The page that `convert` writes: a run's report, or else one automaton to step words through."""

import os
from pathlib import Path

from rnn2fsa.automata.kinds import AnyAutomaton
from rnn2fsa.report.html import Subject
from rnn2fsa.report.html.exhibits import exhibit, explorer
from rnn2fsa.report.html.pages import write_page


def write_converted(
    path: Path, automaton: AnyAutomaton, source: str, *, hide_dead: bool = False
) -> None:
    if os.path.isdir(source):  # noqa: PTH112  (Path.is_dir raises on a long regex.)
        from rnn2fsa.extraction.runs import load_extraction
        from rnn2fsa.report.html.extraction import write_extraction

        result = load_extraction(source)
        for rung in result.ladder:  # of which --threshold or --alphabet leaves none
            if rung.states == automaton.size and rung.automaton == automaton:
                write_extraction(path, result, Subject(source), picked=rung, hide_dead=hide_dead)
                return
    shown = explorer(automaton.alphabet, [exhibit(automaton, "the automaton", hide_dead=hide_dead)])
    write_page(path, "automaton", name=source, automaton=automaton, shown=shown)
