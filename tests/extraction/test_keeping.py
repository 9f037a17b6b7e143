"""Work is kept however an extraction ends, and nothing stored is claimed of something else."""

import itertools
import signal
from dataclasses import replace

import pytest
from click.testing import CliRunner

import rnn2fsa
from rnn2fsa import Budget, InputError, Meter
from rnn2fsa.cli.main import main
from rnn2fsa.errors import ModelFailure
from rnn2fsa.extraction import runs
from rnn2fsa.extraction.stopping import keeping_results, until_stopped
from rnn2fsa.report.terminal import extraction as terminal
from tests.extraction.made import fading_vote, network_of

TOMITA4 = rnn2fsa.load_grammar("tomita4").automaton.minimised()
ODDS = rnn2fsa.ProbabilisticDFA("ab", [[1, 0], [0, 1]], [[0.6, 0.2], [0.1, 0.7]], [0.2, 0.2])
BOX = """
import itertools
calls = itertools.count()
def f(word):
    if next(calls) >= {after}:
        raise {error}
    return "000" not in word
"""


def failing(after, answer):
    calls = itertools.count()

    def box(word):
        if next(calls) >= after:
            raise OSError("the server is down")
        return answer(word)

    return box


@pytest.mark.parametrize("after", [1000, 4000])
@pytest.mark.parametrize("kind", ["dfa", "pushdown", "probabilistic"])
def test_a_black_box_that_fails_for_good_leaves_its_run(kind, after, tmp_path):
    def odds(word):
        return [*ODDS.next_symbols(word).values()]

    box = failing(after, odds if kind == "probabilistic" else lambda word: "aaa" not in word)
    with pytest.raises(ModelFailure, match=r"server is down.*kept in") as caught:
        rnn2fsa.extract(box, alphabet="ab", kind=kind, budget=Budget(queries=20_000), run=tmp_path)
    stored = rnn2fsa.load_extraction(tmp_path)
    assert stored.stopped == "interrupted"
    assert stored.rule.automaton == caught.value.result.rule.automaton


@pytest.mark.parametrize(("error", "status"), [("KeyboardInterrupt", 130), ("OSError", 2)])
def test_a_placeholder_replaces_no_output(error, status, tmp_path):
    (box := tmp_path / f"box_{status}.py").write_text(BOX.format(after=200, error=error))
    (old := tmp_path / "rule.json").write_text("earlier")
    arguments = ["extract", "--from", f"{box}:f", "--alphabet", "01", "-o", str(old)]
    assert CliRunner().invoke(main, arguments).exit_code == status
    assert old.read_text() == "earlier"


@pytest.mark.parametrize(("error", "status"), [("KeyboardInterrupt", 130), ("OSError", 2)])
def test_an_unconfirmed_rule_is_written_beside_an_existing_output(error, status, tmp_path):
    text = BOX.format(after=4000, error=error).replace(">=", "==" if status == 130 else ">=")
    text = text.replace('"000" not in word', 'word.count("0") > word.count("1")')
    (box := tmp_path / f"late_{status}.py").write_text(text)
    (old := tmp_path / "rule.json").write_text("earlier")
    arguments = ["extract", "--from", f"{box}:f", "--alphabet", "01", "--max-queries", "20000"]
    assert CliRunner().invoke(main, [*arguments, "-o", str(old)]).exit_code == status
    assert old.read_text() == "earlier"
    assert rnn2fsa.read_automaton(tmp_path / "rule.partial-1.json").accepts("010")


def test_only_a_reliable_rule_replaces_an_output_after_an_interruption():
    result = rnn2fsa.extract(TOMITA4.accepts, alphabet="01", budget=Budget(queries=5000))
    interrupted = replace(result, stopped="interrupted")
    doubtful = replace(result.fidelity, reliable=False)
    assert not interrupted.is_premature
    assert not replace(interrupted, evidence=replace(result.evidence, short_words=0)).is_premature
    assert not replace(result, stopped="none found", fidelity=doubtful).is_premature
    assert replace(interrupted, fidelity=doubtful).is_premature
    assert replace(interrupted, fidelity=None).is_premature


def test_ctrl_c_between_stages_loses_nothing_and_a_second_one_ends_all():
    meter, before = Meter(), signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with keeping_results(meter):
            signal.raise_signal(signal.SIGINT)
            assert meter.interrupted
            with pytest.raises(KeyboardInterrupt):
                signal.raise_signal(signal.SIGINT)
        with keeping_results(meter := Meter()), until_stopped(meter):
            signal.raise_signal(signal.SIGINT)
            pytest.fail("The work went on.")
    finally:
        signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize("model", [lambda: TOMITA4, lambda: ODDS])
def test_a_run_saves_as_it_goes_to_the_same_end(model, tmp_path, monkeypatch):
    monkeypatch.setattr(runs, "_SECONDS_BETWEEN_SAVES", 0)
    seen, budget = [], Budget(queries=3000)

    def look(_):
        if (tmp_path / runs.FILE_NAME).exists() and not seen:
            seen.append(rnn2fsa.load_extraction(tmp_path).stopped)

    saved = rnn2fsa.extract(model(), budget=budget, run=tmp_path, progress=look)
    assert seen == ["interrupted"]
    assert saved.best.automaton == rnn2fsa.extract(model(), budget=budget).best.automaton


def test_two_runs_cannot_share_a_folder(tmp_path):
    with runs.run_folder(tmp_path), pytest.raises(InputError, match="Another extraction"):
        rnn2fsa.extract(TOMITA4, budget=Budget(queries=100), run=tmp_path)
    assert rnn2fsa.extract(TOMITA4, budget=Budget(queries=100), run=tmp_path).ladder


def test_a_proof_passes_to_no_other_rung_or_run(tmp_path):
    network = network_of(TOMITA4)
    first = rnn2fsa.extract(network, budget=Budget(queries=30_000), run=tmp_path)
    proved = replace(first, stopped="proved")
    assert proved.limited_to(4).stopped == "proved"
    assert proved.limited_to(3).stopped == "state limit"
    again = rnn2fsa.extract(network, budget=Budget(queries=10), max_states=3, run=tmp_path)
    assert again.stopped == "query limit" and again.rule.automaton == TOMITA4
    assert rnn2fsa.load_extraction(tmp_path).stopped == first.stopped


def test_a_changed_black_box_inherits_no_fault(tmp_path):
    def extract(box, queries):
        return rnn2fsa.extract(box, alphabet="01", budget=Budget(queries=queries), run=tmp_path)

    old = extract(lambda word: "000" not in word and word != "1" * 7, 20_000)
    assert old.faults[0].word == ("1",) * 7
    assert not extract(TOMITA4.accepts, 300).faults


def test_a_log_gets_lines_of_progress(monkeypatch, capsys):
    monkeypatch.setattr(terminal, "LINE_SECONDS", 0.001)
    with terminal.extraction_bar(meter := Meter(Budget(queries=3000))) as progress:
        rnn2fsa.extract(fading_vote(), budget=meter, progress=progress)
    assert "Extracting: " in capsys.readouterr().err


def test_no_prefix_of_a_language_model_is_longer_than_allowed():
    lengths = []

    def odds(word):
        lengths.append(len(word))
        return [*ODDS.next_symbols(word).values()]

    model = rnn2fsa.load_model(odds, alphabet="ab", classes="next")
    lengths.clear()
    result = rnn2fsa.extract(model, max_length=4, budget=Budget(queries=2000))
    assert max(lengths) == result.evidence.longest == 4
