"""A result in a notebook: what the terminal would print, with a picture, and with no script."""

from base64 import b64encode

from rnn2fsa.automata.drawing.sketches import Notes
from rnn2fsa.automata.kinds import AnyAutomaton
from rnn2fsa.extraction.kinds import kind_named
from rnn2fsa.extraction.result import Result
from rnn2fsa.learning.samples.smallest import Smallest
from rnn2fsa.report.html.pages import rendered
from rnn2fsa.report.html.views import views_of
from rnn2fsa.report.terminal.learning import query_lines, sample_lines
from rnn2fsa.report.terminal.probabilistic import language_model_line
from rnn2fsa.report.terminal.repair import repair_lines
from rnn2fsa.report.terminal.training import run_lines, training_lines
from rnn2fsa.report.terminal.transducers import transducer_lines
from rnn2fsa.report.terminal.verification import verification_lines
from rnn2fsa.verification.decide import Verification
from rnn2fsa.verification.transducers import TransducerVerification
from rnn2fsa.workflows.learn import Learned
from rnn2fsa.workflows.repair import Repaired
from rnn2fsa.workflows.train import Trained
from rnn2fsa.workflows.train_language_model import TrainedLanguageModel

_NAMESPACE = '<svg xmlns="http://www.w3.org/2000/svg"'


def notebook_html(result: object) -> str:
    automaton: AnyAutomaton | None = None
    notes, assumptions = Notes(), tuple[str, ...]()
    match result:
        case Result():
            kind, assumptions = kind_named(result.kind), result.assumptions
            sections, automaton = kind.summary(result), result.rule.automaton
            notes = kind.picture_notes(result, result.rule)
            sections += [[f"Warning: {warning}"] for warning in result.warnings]
        case Verification():
            sections, automaton = [verification_lines(result)], result.scope.against.automaton
            assumptions = result.assumptions
        case TransducerVerification():
            sections = [transducer_lines(result)]
        case Repaired():
            sections, assumptions = [repair_lines(result)], result.after.verification.assumptions
        case Trained():
            sections = [training_lines(result)]
        case TrainedLanguageModel():
            sections = [[*run_lines(result), language_model_line(result)]]
        case Learned():
            sections, automaton = [query_lines(result)], result.automaton
        case Smallest():
            sections, automaton = [sample_lines(result, result.automaton.size)], result.automaton
        case _:
            raise TypeError(f"{type(result).__name__} has no display.")
    if assumptions:
        sections.append(["Assumed", *assumptions])
    picture = note = ""
    if automaton:
        view = views_of(automaton, None, hide_dead=False, is_main=False, notes=notes)[0]
        svg, note = view["svg"].replace("<svg", _NAMESPACE, 1), view["note"]
        picture = b64encode(svg.encode()).decode()
    return rendered("notebook", sections=sections, picture=picture, note=note)
