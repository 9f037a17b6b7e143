import json
import re
from pathlib import Path

import pytest
import torch

import rnn2fsa
from rnn2fsa.automata.formats import read_automaton
from rnn2fsa.experiments.extraction.study import nesting_depth
from rnn2fsa.languages.grammar import load_grammar
from rnn2fsa.networks.checkpoint import network_from_checkpoint

SMOKE = ("experiment", "extraction", "--preset", "smoke", "--model", "gru")


def test_a_random_dfa_is_recovered(cli, tmp_path):
    facts = json.loads(cli(*SMOKE, "--task", "random", "-o", tmp_path, "--json").stdout)
    assert facts == json.loads((tmp_path / "results.json").read_text())
    assert facts["format"] == 1 and facts["accuracy"] > 0.95 and facts["exact"]
    stored = json.loads((Path(__file__).parents[1] / "samples" / "results-1.json").read_text())
    assert facts.keys() >= stored.keys() and facts["runs"][0].keys() >= stored["runs"][0].keys()
    rule = read_automaton(tmp_path / "random-3-2-0-gru1x16.json")
    assert rule.separating_word(load_grammar("random:3:2:0").automaton) is None
    assert (tmp_path / "random-3-2-0-gru1x16.svg").exists()
    assert 'data-part="state-2"' in (tmp_path / "index.html").read_text()


def test_the_word_shown_is_one_that_the_network_gets_wrong(cli, tmp_path):
    printed = cli(*SMOKE, "--task", "parens", "-o", tmp_path).stdout
    run = json.loads((tmp_path / "results.json").read_text())
    network = network_from_checkpoint(torch.load(tmp_path / run["checkpoint"], weights_only=True))
    assert network.run(run["wrong_on"]) != load_grammar("parens").run(run["wrong_on"])
    assert run["wrong_text"] in printed and "The ladder for parentheses" in printed


def test_faults_against_the_true_language_come_in_families(cli, tmp_path):
    run = json.loads(cli(*SMOKE, "--task", "lists", "-o", tmp_path, "--json").stdout)
    network, language = rnn2fsa.load_model(tmp_path / run["checkpoint"]), load_grammar("lists")
    assert run["families"] and "Families of faults" in (tmp_path / "index.html").read_text()
    for family in run["families"]:
        word = family["example"]
        assert re.fullmatch(family["regex"], "".join(word))
        assert network.run(word) == family["network"] != language.run(word)


def test_nesting_depth():
    eight = load_grammar("parens8").automaton
    assert (nesting_depth(eight), nesting_depth(~eight)) == (8, None)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--task", "copy"], "random, lists"),
        (["--model", "stack"], "gru, lstm"),
        (["--data", "."], "its own data"),
        (["-o", __file__], "Cannot make"),
    ],
)
def test_bad_arguments(cli, tmp_path, arguments, message):
    result = cli(*SMOKE, "-o", tmp_path, *arguments)
    assert result.exit_code == 2 and message in result.stderr
