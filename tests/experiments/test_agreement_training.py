"""What the agreement networks are trained on: no held-out sentence, and only true labels."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from rnn2fsa.experiments.agreement import study
from rnn2fsa.experiments.agreement.corpus import POSITIONS, load_corpus
from rnn2fsa.experiments.agreement.examples import Examples
from rnn2fsa.experiments.agreement.items import Item, english_number, english_verbs
from rnn2fsa.experiments.agreement.lengthening import Lengthener
from rnn2fsa.experiments.agreement.next_word import NextWord
from rnn2fsa.experiments.agreement.overlap import overlapping
from rnn2fsa.experiments.agreement.training import Grammaticality, Recipe
from rnn2fsa.experiments.protocol import Setup
from rnn2fsa.experiments.runner import run_study
from rnn2fsa.experiments.text.lexicon import Lexicon
from rnn2fsa.networks.recurrent.classifier import Shape
from rnn2fsa.networks.training.trainer import seeded

COMMON = ("the", "keys", "to", "of", "door", "town", "are", "lost", "he", "said", "that", "NN")
HELD = "the NNS to the door of the town are lost"


def words(text):
    return tuple(text.split())


def prefix(text, number):
    return Item(words=words(text), verb=len(words(text)), number=number)


@pytest.fixture(scope="module")
def examples():
    return Examples(load_corpus([], 300))


@pytest.mark.parametrize(
    ("text", "overlaps"),
    [
        ("the latchkeys to the door of the town are lost", True),
        ("he said that the latchkeys to the door of the town are lost", True),
        ("the `` latchkeys '' to the door , of the town", True),
        ("the keys to the door of the town are lost", True),
        ("the keys to the town of the door are lost", False),
        ("to the door of the town are", False),
    ],
)
def test_a_held_out_sentence_is_found_however_it_is_cut(text, overlaps):
    assert overlapping([COMMON, words(text)], [words(HELD)]) == (
        {words(text)} if overlaps else set()
    )


@given(st.lists(st.lists(st.sampled_from("ab"), min_size=1, max_size=12).map(tuple), min_size=2))
def test_overlap_is_a_shared_run_of_eight_or_a_whole_sentence(sentences):
    def runs(sentence):
        return {sentence[start : start + 8] for start in range(max(len(sentence) - 7, 1))}

    held, *text = [*sentences, ("a", "b")]
    assert overlapping(text, [held]) == {each for each in text if runs(each) & runs(held)}


@pytest.mark.parametrize(("sentences", "is_trained_on"), [(2, True), (200, False)])
def test_development_sentences_are_spared_if_running_text_is_plenty(
    sentences, is_trained_on, tmp_path
):
    header = "sentence\tsubj_idx\tverb_idx\tverb_pos\tverb\tinflected_verb\n"
    for part in ("dev", "test"):
        rows = (f"{part} key{n} shines\t1\t2\tVBZ\tshines\tshine\n" for n in range(30))
        (tmp_path / f"wiki-{part}.txt").write_text(header + "".join(rows))
    (tmp_path / "a.tokens").write_text("".join(f"door{n} is open .\n" for n in range(sentences)))
    corpus = load_corpus([tmp_path], 0)
    assert (POSITIONS in corpus.sources) == is_trained_on
    assert (len(corpus.development[POSITIONS]) == 30) != is_trained_on


def test_lengthening_borrows_only_what_modifies_a_subject_of_that_number():
    lenders = [
        prefix("DT NN IN NN", 0),
        prefix("DT NN IN JJ NNS", 0),
        prefix("DT NN WDT VBZ NNS", 0),  # its verb cannot follow a plural
        prefix("DT NN VBD IN DT NNS", 1),  # the subject is the last noun
    ]
    lengthen, rng = Lengthener(lenders, Lexicon([])), np.random.default_rng(0)
    item = Item(words=words("DT NNS VBP RB"), verb=2, number=1, other_form="VBZ")
    longer = [lengthen(item, rng) for _ in range(50)]
    assert {word for each in longer for word in each.prefix[2:]} == {"IN", "NN", "JJ", "NNS"}
    assert {(each.words[:2], each.words[each.verb :], each.number) for each in longer} == {
        (("DT", "NNS"), ("VBP", "RB"), 1)
    }
    assert any("WDT" in lengthen(prefix("DT NN", 0), rng).words for _ in range(50))


def test_a_verb_is_known_by_its_gerund():
    known = words("try trying make making run running table tables")
    singular, plural = words("tries makes runs"), words("try make run")
    assert english_verbs(known) == dict.fromkeys(singular, 0) | dict.fromkeys(plural, 1)


def test_a_sentence_with_a_borrowed_verb_is_accepted_only_if_that_agrees(examples, monkeypatch):
    shape = Shape(cell="lstm", size=4, layers=1, embedding=4)
    task, asked = Grammaticality(examples, shape, Recipe(batch=200), "cpu"), []
    questions = task.questions
    monkeypatch.setattr(task, "questions", lambda items: asked.extend(items) or questions(items))
    assert task.loss(np.random.default_rng(0), 0).isfinite() and len(asked) == 200
    for item, sentence, answer in zip(asked, *questions(asked), strict=True):
        verb = sentence[item.verb]
        number = ("VBZ", "VBP").index(verb) if verb.isupper() else english_number(verb)
        assert answer == (number == item.number)


def test_the_next_words_probabilities_sum_to_one(examples):
    with seeded(0):
        next_word, state = NextWord(examples, 4), torch.randn(1, 4)
    every = torch.arange(len(examples.vocabulary.words))
    total = next_word(state.expand(len(every), -1), every).exp().sum()
    assert total.item() == pytest.approx(1, abs=1e-4)


def test_the_lstms_finish_first_and_are_not_trained_again(tmp_path, monkeypatch):
    tiny = replace(study.PRESETS["standard"], size=4, embedding=4, steps=1, made_sentences=200)
    monkeypatch.setitem(study.PRESETS, "standard", tiny)
    monkeypatch.setattr(study, "draw_rule", lambda *_: {})
    trained, begun = study.trained, []

    def interrupted_once(examples, preset, trial):
        begun.append(trial.name)
        if len(begun) == 3:
            raise KeyboardInterrupt
        return trained(examples, preset, trial)

    monkeypatch.setattr(study, "trained", interrupted_once)
    tasks, models = ("number", "language-model"), ("lstm", "elman")
    setup = Setup(preset="standard", tasks=tasks, models=models, folder=tmp_path)
    with pytest.raises(KeyboardInterrupt):
        run_study(study.STUDY, setup)
    results = run_study(study.STUDY, setup)
    runs = results.runs
    assert begun == [
        *("number-lstm", "language-model-lstm", "number-elman"),
        *("number-elman", "language-model-elman"),
    ]
    assert [(run["task"], run["model"]) for run in runs] == [(t, m) for t in tasks for m in models]
    assert [run["steps"] for run in runs] == [1, 1, 3, 1]
    warned = {table.title for table in results.tables if "lstm 3, elman 1" in table.note}
    assert warned == {"language-model, by kind of case"}
