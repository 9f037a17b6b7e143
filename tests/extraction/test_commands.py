import json
import subprocess
import sys

import pytest
import torch

import rnn2fsa

QUICK = ("--max-queries", 20_000)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.pt"
    rnn2fsa.train("tomita4", output=path, size=8, max_length=12, steps=300)
    return path


def test_extract_writes_the_rule_and_says_what_it_knows(cli, model, tmp_path):
    picture, saved = tmp_path / "rule.svg", tmp_path / "rule.json"
    result = cli("extract", model, *QUICK, "-o", picture, "-o", saved)
    assert result.exit_code == 0 and "<svg" in picture.read_text()
    assert cli("compare", saved, "tomita4").exit_code == 0
    for part in ("Rule: a DFA of 4 states", "As a regex", "Ladder", "constant answer", "Stopped"):
        assert part in result.stdout
    assert "equivalent" not in result.stdout and "Proved" not in result.stdout


def test_a_rule_above_max_states_is_said_to_be_passed_over(cli, model):
    for most, is_above in ((2, True), (4, False)):
        printed = cli("extract", model, "--max-queries", 3000, "--max-states", most).stdout
        assert ("above --max-states" in printed) == is_above


def test_json_is_one_object_and_convert_writes_any_rung_later(cli, model, tmp_path):
    facts = json.loads(cli("extract", model, *QUICK, "--json", "--run", tmp_path / "run").stdout)
    assert len(facts["automaton"]["outputs"]) == facts["rule"]["states"] == 4
    for flags, states in (
        (["--pick", "best"], facts["best"]["states"]),
        (["--max-states", 1], 1),
        ([], 4),
    ):
        assert cli("convert", tmp_path / "run", *flags, "-o", tmp_path / "a.json").exit_code == 0
        assert rnn2fsa.read_automaton(tmp_path / "a.json").size == states


@pytest.mark.parametrize(
    "test", ["refinement", "w", "wp", "random-w", "random-wp", "pac", "guided"]
)
def test_each_equivalence_test_can_be_chosen(cli, model, test):
    result = cli("extract", model, *QUICK, "--equivalence", test, "--learner", "lstar", "--json")
    assert json.loads(result.stdout)["rule"]["states"] >= 1 + (test not in ("w", "wp"))


def test_labels_report_the_networks_own_accuracy(cli, model, tmp_path):
    (tmp_path / "words.txt").write_text("0101:True\n0001:False\n11:False\n")
    result = cli("extract", model, *QUICK, "--words", tmp_path / "words.txt")
    assert "gets 2 of your 3 labels right" in result.stdout


def test_bad_input_gets_one_error_and_the_old_output_survives(cli, model, tmp_path):
    old, bad = tmp_path / "old.json", tmp_path / "bad.pt"
    old.write_text("precious")

    def refusal(*arguments):
        result = cli("extract", *arguments, "-o", old)
        assert (result.exit_code, result.stdout, old.read_text()) == (2, "", "precious")
        return result.stderr

    assert "No such file" in refusal(bad)
    bad.write_bytes(b"")
    assert "empty" in refusal(bad)
    bad.write_bytes(model.read_bytes()[:700])
    assert "bad.pt" in refusal(bad)
    torch.save(torch.nn.Linear(2, 2).state_dict(), bad)
    assert "recurrent" in refusal(bad)
    saved = torch.load(model, weights_only=True)
    saved["state_dict"]["fc.bias"][0] = torch.nan
    torch.save(saved, bad)
    assert "NaN" in refusal(bad)
    assert "--alphabet" in refusal(model, "--alphabet", "abc")
    assert "Cannot write" in refusal(model, "-o", tmp_path / "no" / "rule.svg")
    assert "format" in refusal(model, "-o", tmp_path / "rule.doc")
    assert "above 0" in refusal(model, "--time-limit", "nan")
    assert "Cannot make the folder" in refusal(model, "--run", bad)


def test_the_referee_confirms_the_shortest_counterexample_and_the_errors(cli, shared, tmp_path):
    network, saved = shared / "networks/drifting/tomita6-gru.pt", tmp_path / "rule.json"
    facts = json.loads(
        cli("extract", network, "--max-queries", 40_000, "--json", "-o", saved).stdout
    )
    command = [sys.executable, "-B", shared / "tools/referee.py", network, saved, "--json"]
    score = json.loads(subprocess.check_output(command))[str(saved)]
    assert len(facts["counterexamples"][0]) == score["exact"] + 1
    assert facts["rule"]["short_error"] == pytest.approx(score["near"], abs=0.08)
    assert facts["rule"]["long_error"] == pytest.approx(score["long"], abs=0.08)
