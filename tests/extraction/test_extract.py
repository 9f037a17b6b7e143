import itertools
import json
from pathlib import Path

import numpy as np
import pytest

import rnn2fsa
from rnn2fsa import DFA, Budget, InputError, Moore, extract, load_extraction, load_grammar
from rnn2fsa.extraction import runs
from tests.extraction.made import fading_vote, network_of

QUICK = Budget(queries=45_000)
TOMITA3, TOMITA4 = (load_grammar(name).automaton.minimised() for name in ("tomita3", "tomita4"))


def summary(result):
    return [(r.automaton, r.short_error, r.long_error, r.counterexample) for r in result.ladder]


@pytest.fixture(scope="module")
def drifting():
    return extract(fading_vote(), budget=QUICK)


def test_an_exact_network_gives_its_language_and_sampling_is_not_called_proof():
    result = extract(network_of(TOMITA3), budget=Budget(queries=3_000_000))
    assert result.rule.automaton == TOMITA3 and result.best is result.rule
    assert (result.stopped, result.faults) == ("none found", ())
    assert result.evidence.exhaustive_length == 17 and result.queries < 3_000_000


def test_a_fault_among_short_words_is_the_first_that_exists():
    network = network_of(TOMITA4, flips_after=9)
    result = extract(network, budget=QUICK)
    words = (w for n in itertools.count() for w in itertools.product("01", repeat=n))
    wrong = itertools.islice((w for w in words if network.run(w) != TOMITA4.run(w)), 5)
    assert result.rule.automaton == TOMITA4
    assert [fault.word for fault in result.faults] == list(wrong)
    assert {(fault.network, fault.automaton) for fault in result.faults} == {(True, False)}


def test_a_fault_beyond_short_words_is_shrunk_and_the_best_rung_counts_up_to_it():
    result = extract(network_of(TOMITA4, flips_after=40), budget=Budget(queries=80_000))
    assert result.rule.automaton == TOMITA4 and len(result.faults[0].word) == 41
    assert result.rule.long_error > 0 == result.best.long_error


def test_error_falls_up_the_ladder_and_every_counterexample_is_real(drifting):
    network = fading_vote()
    assert [rung.states for rung in drifting.ladder] == sorted(r.states for r in drifting.ladder)
    errors = [(rung.short_error + rung.long_error) / 2 for rung in drifting.ladder]
    assert errors[0] > errors[len(errors) // 3] > errors[-1]
    assert drifting.best.short_error < 0.03 and drifting.best.long_error < 0.03
    assert drifting.evidence.baseline_short_error == pytest.approx(0.5)
    for rung in drifting.ladder:
        assert rung.automaton == rung.automaton.minimised()
        if rung.counterexample is not None:
            assert network.replay(rung.counterexample) != rung.automaton.run(rung.counterexample)


def test_printed_errors_hold_on_other_words(drifting):
    words = list(map(tuple, np.random.default_rng(1).choice(["a", "b"], (2000, 200))))
    wrong = np.not_equal(fading_vote().answer(words), drifting.best.automaton.answer(words))
    assert wrong.mean() < 0.04


def test_a_limit_on_queries_is_kept_and_gives_the_same_result_each_time(drifting):
    assert drifting.stopped == "query limit" and drifting.queries <= QUICK.queries
    assert summary(extract(fading_vote(), budget=QUICK)) == summary(drifting)


@pytest.mark.parametrize(
    "budget", [Budget(queries=n) for n in (1, 7, 60, 900)] + [Budget(seconds=1e-6)]
)
def test_the_least_budget_still_gives_a_result(budget):
    result = extract(fading_vote(), budget=budget)
    assert result.rule in result.ladder and result.queries <= (budget.queries or 0)
    assert result.stopped == ("query limit" if budget.queries else "time limit")


@pytest.mark.parametrize("seed", range(3))
def test_a_hundred_queries_are_enough_for_parity(seed):
    parity = load_grammar("parity").automaton.minimised()
    for teacher in network_of(parity), rnn2fsa.FunctionTeacher(parity.accepts, "01"):
        assert extract(teacher, budget=Budget(queries=100), seed=seed).rule.automaton == parity


def test_max_states_does_better_than_the_learners_hypothesis_of_that_size():
    limited = extract(fading_vote(), budget=QUICK, max_states=12)
    early = extract(fading_vote(), budget=QUICK, max_states=12, equivalence=rnn2fsa.ShortWords())
    assert limited.best.states <= 12
    assert limited.best.long_error < early.best.long_error


def test_a_state_that_only_the_empty_word_needs_gets_a_warning():
    network = network_of(TOMITA3, wrong_on_empty=True)
    plain, ignoring = (extract(network, budget=QUICK, ignore_empty=flag) for flag in (False, True))
    assert plain.rule.states == 6 and "--ignore-empty" in plain.warnings[0]
    assert ignoring.rule.automaton == TOMITA3 and not ignoring.warnings and not ignoring.faults


def test_more_classes_give_a_moore_or_mealy_machine():
    counter = Moore("ab", [[1, 0], [2, 1], [0, 2]], [0, 1, 2])
    network = network_of(counter)
    assert extract(network, budget=QUICK).rule.automaton == counter
    assert extract(network, budget=QUICK, kind="mealy").rule.automaton.transduce("aba") == (1, 1, 2)
    with pytest.raises(InputError, match="3 classes"):
        extract(network, kind="dfa")


def test_hidden_states_lead_to_every_branch_of_a_language_that_short_and_random_words_miss():
    target = load_grammar(r"[a-l]+@[a-l]+\.(deca|elk)").automaton.minimised()
    assert extract(network_of(target), budget=Budget(queries=400_000)).rule.automaton == target


def test_states_that_mend_a_rare_fault_near_the_last_length_tried_are_no_part_of_the_rule():
    fourth_last = load_grammar("(a|b|c|d)*a(a|b|c|d)(a|b|c|d)(a|b|c|d)").automaton.minimised()
    quirk = load_grammar("b{7}", alphabet="abcd").automaton
    result = extract(network_of((fourth_last | quirk).minimised()), budget=Budget(queries=500_000))
    assert result.rule.automaton == fourth_last
    assert result.faults[0].word == tuple("bbbbbbb")


def test_max_states_is_not_stored_with_a_run(tmp_path):
    extract(fading_vote(), budget=QUICK, run=tmp_path, max_states=4)
    assert extract(fading_vote(), budget=QUICK, run=tmp_path).best.states > 4


def test_a_short_run_does_not_replace_a_stored_ladder(tmp_path):
    first = extract(fading_vote(), budget=QUICK, run=tmp_path)
    again = extract(fading_vote(), budget=Budget(queries=5), run=tmp_path)
    assert summary(again) == summary(first) == summary(load_extraction(tmp_path))
    assert "too short" in again.warnings[0]


@pytest.mark.parametrize(
    "arguments", [{"learner": rnn2fsa.LStar}, {"budget": 5}, {"seed": -1}, {"error": "mean"}]
)
def test_a_bad_argument_is_refused(arguments):
    with pytest.raises(InputError):
        extract(fading_vote(), **arguments)


def test_the_users_words_lead_a_black_box_to_such_a_language():
    target = load_grammar(r"[a-z]+@[a-z]+\.com").automaton.minimised()
    words = ["ann@mail.com", "b@c.com", "bob@web.org", "x.com", "joe@@a.com", "zed@host.com"]
    result = extract(target.accepts, alphabet=target.alphabet, words=words, budget=QUICK)
    assert result.best.automaton.answer(list(map(tuple, words))) == [
        w.count("@") == 1 and "com" in w for w in words
    ]
    assert result.best.short_error < 0.01


@pytest.mark.parametrize("learner", [None, rnn2fsa.LStar(), rnn2fsa.LStar(all_prefixes=True)])
@pytest.mark.parametrize("name", ["tomita2", "tomita3", "tomita7"])
def test_refinement_alone_recovers_an_exact_network(name, learner):
    target, test = load_grammar(name).automaton.minimised(), rnn2fsa.AbstractionRefinement()
    result = extract(network_of(target), budget=QUICK, learner=learner, equivalence=test)
    assert result.rule.automaton == target and result.stopped == "none found"


def test_refinement_splits_a_cell_that_hides_a_counterexample():
    network, test = network_of(TOMITA3), rnn2fsa.AbstractionRefinement()
    nearly = DFA("01", [[0, 1], [2, 0], [3, 4], [2, 0], [4, 4]], TOMITA3.outputs)
    (word,) = test.check(nearly, network, rnn2fsa.Meter()).words
    assert network.run(word) != nearly.run(word)
    with pytest.raises(InputError, match="stepped"):
        test.check(nearly, TOMITA3, rnn2fsa.Meter())


def test_a_sample_of_words_counts_each_word_alike_unless_told_otherwise():
    words = list(np.random.default_rng(0).choice(["0", "1"], (300, 20)))
    plain, balanced = (
        extract(network_of(TOMITA4), words=words, budget=QUICK, error=error).evidence
        for error in (None, "balanced")
    )
    assert plain.error == "plain" and plain.baseline_long_error < 0.4
    assert balanced.baseline_long_error == pytest.approx(0.5)


def test_z3_proves_the_smallest_automaton_for_a_sample():
    result = extract(network_of(TOMITA3), budget=QUICK, z3=True)
    assert result.rule.automaton == TOMITA3 and result.stopped == "solved"
    assert "no smaller automaton" in result.notes[0]


def test_ctrl_c_keeps_the_results_so_far():
    def interrupt(status):
        if status.states > 30:
            raise KeyboardInterrupt

    result = extract(fading_vote(), budget=QUICK, progress=interrupt)
    assert result.stopped == "interrupted" and result.best.states > 30
    assert result.best.short_error < 0.5


def test_a_run_opens_whole_and_goes_on(tmp_path):
    first = extract(fading_vote(), budget=Budget(queries=8_000), run=tmp_path / "run")
    opened = load_extraction(tmp_path / "run")
    assert summary(opened) == summary(first)
    assert (opened.faults, opened.evidence) == (first.faults, first.evidence)
    second = extract(fading_vote(), budget=QUICK, run=tmp_path / "run")
    assert second.rule.automaton == first.rule.automaton
    assert second.queries > first.queries and second.best.states > first.best.states
    third = extract(fading_vote(), budget=Budget(queries=5), run=tmp_path / "run")
    assert third.best.automaton == second.best.automaton
    with pytest.raises(InputError, match="another model"):
        extract(network_of(TOMITA3), run=tmp_path / "run")


def test_a_run_that_goes_on_keeps_a_sound_rule(tmp_path):
    network = network_of(TOMITA4, flips_after=12)
    for queries in (8_000, 20_000):
        assert (
            extract(network, budget=Budget(queries=queries), run=tmp_path).rule.automaton == TOMITA4
        )


def test_a_run_of_format_1_opens():
    result = load_extraction(Path(__file__).parents[1] / "samples" / "run-1")
    assert result.rule.automaton == TOMITA4 and "".join(result.faults[0].word) == "0000000000"
    assert result.best.states > 4 and result.stopped == "query limit"


def test_a_run_of_format_2_opens_with_the_rules_figures():
    result = load_extraction(Path(__file__).parents[1] / "samples" / "run-2")
    assert result.rule.automaton == TOMITA4 and result.faults[0].is_yours
    assert (result.precision, result.reliable, result.fidelity.held_out.error.words) == (
        1,
        False,
        18,
    )
    assert result.families[0].precision == 1 and result.visitors[0].count == 200
    assert result.found_by["refinement"].rounds == 3 and result.rule.network_answer is True


def test_a_damaged_or_newer_run_is_refused(tmp_path):
    path = tmp_path / runs.FILE_NAME
    with np.load(Path(__file__).parents[1] / "samples" / "run-1" / runs.FILE_NAME) as file:
        arrays = dict(file)
    np.savez(path, **arrays | {"transitions0": arrays["transitions0"] + 99})
    with pytest.raises(InputError, match="damaged"):
        load_extraction(tmp_path)
    np.savez(path, header=np.frombuffer(json.dumps({"format": 99}).encode(), np.uint8))
    with pytest.raises(InputError, match="Upgrade"):
        load_extraction(tmp_path)


@pytest.mark.parametrize("name", ["three-outputs-gru", "five-outputs-lstm"])
def test_the_moore_networks_give_their_machines(shared, name):
    folder = shared / "networks" / "moore"
    machine = rnn2fsa.read_automaton(folder / f"{name.rsplit('-', 1)[0]}.dot")
    classes = sorted(set(machine.outputs))
    network = rnn2fsa.load_model(folder / f"{name}.pt", alphabet="1234", classes=classes)
    rule = extract(
        network, budget=Budget(queries=150_000), ignore_empty=True, max_states=20
    ).rule.automaton
    assert rnn2fsa.compare(rule, machine, ignore_empty=True).word is None
