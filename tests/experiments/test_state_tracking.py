import json

import numpy as np

from rnn2fsa import load_grammar, load_model
from rnn2fsa.automata.batch import WordBatch


def test_the_study_measures_the_network_that_it_saves(cli, tmp_path):
    chosen = "--preset", "smoke", "--task", "flipflop", "--model", "mingru"
    result = cli("experiment", "state-tracking", *chosen, "-o", tmp_path / "run", "--json")
    (run,) = json.loads(result.stdout)["runs"]
    network, truth = load_model(tmp_path / "run" / run["checkpoint"]), load_grammar("flipflop")
    words = WordBatch.of_rows(np.random.default_rng(5).integers(3, size=(4000, 16)))
    right = network.classify(words) == truth.answer(words.decode(truth.alphabet))
    assert abs(run["accuracy"] - right.mean()) < 0.06 and 0.5 <= run["baseline"] < 0.56
    assert [row[0] for row in run["by_length"]] == [1, 2, 4, 8, 16, 32, 64]
    assert run["fails_at"] or min(row[1] for row in run["by_length"]) >= 0.9
