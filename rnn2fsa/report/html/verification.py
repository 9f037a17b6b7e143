"""The report of a verification."""

from pathlib import Path

from rnn2fsa.automata.kinds import AnyAutomaton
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
            alphabet, fault.word, fault.network, fault.expected, "shortest" * fault.shortest
        )
        for fault in result.faults
    ]
    families = with_examples(result.families, alphabet)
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
        shown=automaton and explorer(alphabet, [exhibit(automaton, "the language")], words),
    )
