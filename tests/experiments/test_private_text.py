"""A checkpoint holds no sentence of its data, unless the user asks for that."""

import random
from dataclasses import replace
from itertools import chain

import pytest
import torch

import rnn2fsa
from rnn2fsa.errors import InputError
from rnn2fsa.experiments.agreement import study as agreement
from rnn2fsa.experiments.entailment import training as entailment
from rnn2fsa.experiments.tagging import study as tagging
from rnn2fsa.networks.text.corpus_summary import CorpusSummary, class_ngrams

SECRET = ["zed", "owes", "moira", "eleven", "crowns"]  # each as common as the next
WORDS = ["the", "nurse", "saw", "a", "chart", "and", "left", "it", "there"]


def sentences():
    rng = random.Random(0)
    others = [rng.choices(WORDS, k=rng.randint(5, 9)) for _ in range(300)]
    return [[*SECRET, *other[:3]] for other in others[:30]] + others


def write_treebank(folder):
    row = "{}\t{}\t_\t{}\t_\t_\t0\t_\t_\t_\n".format
    blocks = ["".join(row(n, w, "XY"[len(w) % 2]) for n, w in enumerate(s, 1)) for s in sentences()]
    (folder / "a.conllu").write_text("\n".join(blocks))


def write_prefixes(folder):
    rows = (f"VB{'ZP'[len(s) % 2]}\t{' '.join(s)}\n" for s in sentences())
    (folder / "numpred.val").write_text("".join(rows))


def write_pairs(folder):
    rows = (f"{' '.join(s)},it,neutral\n" for s in sentences())
    (folder / "snli.csv").write_text("premise,hypothesis,label\n" + "".join(rows))


def strings_in(value):
    if isinstance(value, dict | list):
        return [*chain(*map(strings_in, value.values() if isinstance(value, dict) else value))]
    return [value] if isinstance(value, str) else []


@pytest.mark.parametrize(
    ("write", "arguments", "leaks"),
    [
        (write_treebank, ["tagging"], False),
        (write_treebank, ["tagging", "--keep-sentences"], True),
        (write_prefixes, ["agreement", "--task", "number", "--model", "gru"], False),
        (write_pairs, ["entailment", "--model", "independent"], False),
    ],
)
def test_no_stored_text_or_order_of_words_spells_a_sentence(
    cli, tmp_path, monkeypatch, write, arguments, leaks
):
    for presets, steps in (
        (tagging.PRESETS, "steps"),
        (agreement.PRESETS, "steps"),
        (entailment.PRESETS, "most_steps"),
    ):
        monkeypatch.setitem(presets, "smoke", replace(presets["smoke"], **{steps: 2}))
    monkeypatch.setattr(agreement, "draw_rule", lambda *_: {})
    write(tmp_path)
    flags = "--preset", "smoke", "--data", tmp_path, "-o", tmp_path / "out"
    assert cli("experiment", *arguments, *flags).exit_code == 0
    (path,) = (tmp_path / "out").rglob("*.pt")
    stored = " ".join(strings_in(torch.load(path, weights_only=True)))
    assert "moira" in stored and ("zed owes moira" in stored) == leaks


def test_made_up_sentences_have_the_common_shapes_and_not_a_rare_one():
    shapes = [[0, 1]] * 5 + [[0, 1, 1]] * 5 + [[1, 0, 0]] * 4
    summary = CorpusSummary(
        word_classes=["determiner the a", "noun key"],
        word_counts=[9, 1, 5],
        class_ngrams=class_ngrams(shapes),
    )
    made = summary.examples()
    assert set(made) == {f"{first} key{more}" for first in ("the", "a") for more in ("", " key")}
    assert sum(s.startswith("the") for s in made) / len(made) == pytest.approx(0.9, abs=0.02)


def test_the_stored_sample_gives_its_rule_without_any_sentence(request, tmp_path):
    """Its network answers by the last noun."""
    sample = request.config.rootpath / "tests/samples/sentence-2.pt"
    found = rnn2fsa.extract(sample, budget=rnn2fsa.Budget(queries=10_000))
    assert found.rule.automaton.size == 2
    assert found.rule.automaton.run("noun-sg other noun-pl other") == "plural"

    saved = torch.load(sample, weights_only=True)
    assert saved["format"] == 2 and not saved["architecture"]["sentences"]
    saved["architecture"]["class_ngrams"][0][2] = 7
    torch.save(saved, tmp_path / "damaged.pt")
    with pytest.raises(InputError, match="do not fit together"):
        rnn2fsa.load_model(tmp_path / "damaged.pt")
