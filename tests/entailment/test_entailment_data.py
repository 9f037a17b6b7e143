import gzip
import json
import re
from itertools import chain

import pytest

from rnn2fsa.errors import InputError
from rnn2fsa.experiments.entailment.corpus import Pair, read_pairs, read_parts
from rnn2fsa.experiments.entailment.generated import made_parts
from rnn2fsa.experiments.entailment.study import TASKS
from rnn2fsa.experiments.text.finding import find_files
from rnn2fsa.networks.text.pairs import split_text

HEADER = "pair_ID\tsentence_A\tsentence_B\trelatedness_score\tentailment_judgment\n"
PAIR = Pair(("a", "dog", ",", "running"), ("it", "is", "n't"), 2)


def line(label="contradiction", premise="A dog, running", hypothesis="It isn't"):
    return json.dumps({"gold_label": label, "sentence1": premise, "sentence2": hypothesis}) + "\n"


def test_texts_are_split_as_the_vectors_are():
    assert " ".join(split_text("The man\u2019s T-shirt isn't RED.")) == (
        "the man 's t - shirt is n't red ."
    )


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("snli_dev.jsonl", line()),
        (
            "snli_dev.txt",
            "gold_label\tsentence1\tsentence2\tlabel2\ncontradiction\tA dog, running\tIt isn't",
        ),
        ("SICK_trial.txt", f"{HEADER}1\tA dog, running\tIt isn't\t3.3\tCONTRADICTION\n"),
        (
            "SICK_trial.txt",
            f'\ufeffSICK\r\n{HEADER}1\t"A dog, running"\tIt isn\'t\t3\tContradiction\r\n\t\t\r\n',
        ),
        ("sick.csv", 'Premise,Hypothesis,Label\n"A dog, running",It isn\'t,contradiction\n'),
        ("sick.csv", "premise;hypothesis;label\nA dog, running;It isn't;contradiction\n;;\n"),
    ],
)
def test_every_form_reads_the_same(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert read_pairs(tmp_path / name) == [(None, PAIR)]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("snli.jsonl", line() + "\n{broken\n", "line 3: '{broken' is no JSON object"),
        ("snli.jsonl", line() + "[1]\n", "line 2: '[1]' is no JSON object"),
        ("snli.jsonl", line("maybe"), "line 1: the label is 'maybe'"),
        ("snli.jsonl", line(1), "line 1: it has no text for gold_label"),
        ("snli.jsonl", line(hypothesis=" "), "line 1: it has no text for sentence2"),
        ("snli.jsonl", line(premise="a " * 201), "line 1: a text has 201 words"),
        (
            "SICK.txt",
            f"{HEADER}1\tA dog\tA cat\n",
            "line 2: '1\\tA dog\\tA cat' has 3 cells",
        ),
        ("SICK.txt", f"{HEADER}1\tA\tdog\tA cat\t3\tNEUTRAL\n", "line 2: "),
    ],
)
def test_a_malformed_row_names_its_file_and_line(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=re.escape(f"{name}, {message}")):
        read_pairs(tmp_path / name)


def test_the_parts_are_kept_apart(tmp_path):
    training = line("-") + line() + "".join(line(premise=f"Dog {n // 2}") for n in range(200))
    (tmp_path / "snli_train.jsonl.gz").write_bytes(gzip.compress(training.encode()))
    (tmp_path / "snli_test.jsonl").write_text(line())
    (tmp_path / "snli_test.txt").write_text("the same part again")
    parts, note = read_parts(find_files([tmp_path], TASKS))
    assert parts.test == [PAIR] and len(parts.training) + len(parts.development) == 200
    assert not {p.premise for p in parts.training} & {p.premise for p in parts.development}
    assert "Skipped 1 pairs with no gold label, and 1 training" in note
    with pytest.raises(InputError, match="no training pair"):
        read_parts(find_files([tmp_path / "snli_test.jsonl"], TASKS))


def test_one_file_may_name_the_parts(tmp_path):
    rows = "".join(f"{part}\tb\tNEUTRAL\t{part}\n" for part in ("TEST", "TRAIN", "TRIAL"))
    header = "sentence_A\tsentence_B\tentailment_label\tSemEval_set\n"
    (tmp_path / "SICK.txt").write_text(header + rows)
    parts, _ = read_parts(find_files([tmp_path], TASKS))
    assert [p.premise for p in chain(*vars(parts).values())] == [("train",), ("trial",), ("test",)]


def test_a_generated_pair_has_one_label():
    labels = {}
    for pair in chain(*vars(made_parts(3000)).values()):
        assert labels.setdefault(pair[:2], pair.label) == pair.label
        if set(pair.hypothesis) <= set(pair.premise):
            assert pair.label == 0


def test_sick_has_its_published_sizes(shared):
    parts, _ = read_parts(find_files([shared / "data/sick"], TASKS))
    assert (len(parts.development), len(parts.test)) == (500, 4927)
    assert sum(pair.label == 1 for pair in parts.test) == 2793
