"""The report of a verification."""

from pathlib import Path

from rnn2fsa.automata.drawing.sketches import Notes
from rnn2fsa.automata.kinds import AnyAutomaton
from rnn2fsa.automata.spelling import output_text
from rnn2fsa.extraction.presenting import Replayed
from rnn2fsa.languages.pushdown import PushdownGrammar
from rnn2fsa.report.html.exhibits import exhibit, explorer, with_examples
from rnn2fsa.report.html.pages import write_page
from rnn2fsa.report.terminal.verification import verdict_lines
from rnn2fsa.verification.decide import Verification


def write_verification(path: Path, result: Verification, name: str) -> None:
    language = result.scope.against
    alphabet, (headline, *lines) = language.alphabet, verdict_lines(result)
    faults = [
        Replayed.of(
            alphabet,
            fault.word,
            output_text(fault.network, result.class_names),
            output_text(fault.expected, result.class_names),
            "shortest" * fault.shortest,
        )
        for fault in result.faults
    ]
    notes = Notes(class_names=dict(zip((False, True), result.class_names, strict=False)))
    families = with_examples(result.families, alphabet, notes)
    words = faults + [example for _, example in families]
    automaton: AnyAutomaton | None = language.automaton
    if isinstance(language, PushdownGrammar):
        automaton = language.pushdown
    write_page(
        path,
        "verification",
        name=name,
        language=language.name,
        result=result,
        headline=headline,
        summary=[line for line in lines if not line.startswith(("  ", "Long words are abridged"))],
        faults=faults,
        families=families,
        shown=automaton
        and explorer(alphabet, [exhibit(automaton, "the language", notes=notes)], words),
    )
