import gzip
import json
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rnn2fsa.errors import InputError
from rnn2fsa.experiments.agreement import readers
from rnn2fsa.experiments.agreement.corpus import ATTRACTORS, PREFIXES, load_corpus
from rnn2fsa.experiments.agreement.items import (
    Item,
    TreebankItems,
    english_number,
    english_other_form,
    is_clear,
)
from rnn2fsa.experiments.text.english import made_treebank
from rnn2fsa.experiments.text.figures import interval
from rnn2fsa.experiments.text.finding import find_files
from rnn2fsa.experiments.text.lexicon import Lexicon
from rnn2fsa.experiments.text.plain import read_paragraphs, read_running_text, tokenised
from rnn2fsa.experiments.text.treebanks import read_treebank, treebank_parts
from rnn2fsa.experiments.text.vectors import read_vectors

SINGULAR, PLURAL = (f"Number={n}|Person=3|Tense=Pres|VerbForm=Fin" for n in ("Sing", "Plur"))
RUSSIAN = f"""# text = Ключи от шкафа лежат
1 Ключи ключ NOUN _ Number=Plur 4 nsubj _ _
2-3 отшкафа _ _ _ _ _ _ _ _
2 от от ADP _ _ 3 case _ _
3 шкафа шкаф NOUN _ Number=Sing 1 nmod _ _
4 лежат лежать VERB _ {PLURAL} 0 root _ _

1 Ключ ключ NOUN _ Number=Sing 2 nsubj _ _
2 лежит лежать VERB _ {SINGULAR} 0 root _ _
""".replace(" ", "\t")
POSITIONS = (
    "sentence\tsubj_idx\tverb_idx\tverb_pos\tverb\tinflected_verb\n"
    "the keys , NNP said , VBP .\t1\t6\tVBP\tshine\tshines\n"
)
KINDS = ("prefixes", "positions", "treebank", "colourless", "blimp", "vectors")


@pytest.fixture
def file(tmp_path):
    def write(name, text):
        data = text.encode()
        (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return find_files([tmp_path / name], (*KINDS, "text"))[0]

    return write


@pytest.mark.parametrize("text", [RUSSIAN, "\ufeff\n" + RUSSIAN.replace("\n", "\r\n") + "\t\t\n"])
def test_items_come_from_a_treebank_in_any_script(file, text):
    treebank = read_treebank(file("ru.CONLLU.gz", text).path)
    (item,) = TreebankItems(treebank)(treebank[0])
    assert item.flipped == ("ключи", "от", "шкафа", "лежит")
    assert (item.number, item.attractors, item.distance) == (1, 1, 3)
    assert (item.intervening, item.relative, item.compound) == ("other number", "none", "no")


def test_the_shipped_grammar_agrees_and_has_every_kind_of_case():
    treebank = made_treebank(600).training
    for sentence in treebank:
        for noun in sentence:
            if noun.relation == "nsubj" and noun.upos == "NOUN":
                assert sentence[noun.head].number in (noun.number, None)
    items_of = TreebankItems(treebank)
    items = [item for sentence in treebank for item in items_of(sentence)]
    for item in items:
        assert english_number(item.words[item.verb]) == item.number
        assert english_number(item.other_form) != item.number
        between = set(item.prefix[-item.distance :])
        assert item.relative != "overt" or between & {"that", "which", "who"}
        assert item.relative != "none" or not between & {"which", "who"}
    assert {item.relative for item in items} == {"none", "overt", "reduced"}
    assert {item.compound for item in items} == {"yes", "no"}
    assert {0, 1, 2} <= {item.attractors for item in items}


@pytest.mark.parametrize(
    "text",
    [
        POSITIONS,
        "My items\n\n" + POSITIONS.replace("\t", ";").replace("sentence", "Sentence") + ";;;\n",
        POSITIONS.replace("\t", ",").replace("the k", '"The k').replace(" .,", ' .",'),
    ],
)
def test_positions_as_people_save_them(file, text):
    ((item, subject),) = readers.read_positions(file("wiki-dev.txt", text))
    assert " ".join(item.flipped) == "the keys , NNP said , shines ."
    assert (subject, item.words[item.verb], item.number) == (1, "shine", 1)


def test_the_test_sets(file, tmp_path):
    (tmp_path / "a.text").write_text("The dogs near it sleep . <eos>\n")
    ((_, gold),) = readers.read_colourless(file("a.gold", "4\tbark\tbarks\t0\n"))
    header = "correct_number\tform\tclass\ttype\tlen_prefix\tsent\n"
    row = "plur\t{}\toriginal\t4\tThe dogs near it sleep . <eos>\n".format
    table = header + row("bark\tcorrect") + row("barks\twrong")
    ((name, tab),) = readers.read_colourless(file("a.tab", table))
    assert name == "Gulordava, original"
    assert gold.flipped == tab.flipped == ("the", "dogs", "near", "it", "barks", ".")
    assert gold.number == tab.number == 1

    pair = {"sentence_good": "Al's dog isn't in.", "sentence_bad": "Al's dogs isn't in."}
    text = json.dumps(pair | {"two_prefix_prefix_good": "Al's dog"})
    (item,) = readers.read_blimp(file("my_subject_verb_agreement.jsonl", text))
    assert (item.flipped, item.number) == (("al", "'s", "dog", "are", "n't", "in", "."), 0)


@pytest.mark.parametrize(
    ("name", "text", "line", "read"),
    [
        ("numpred.val", "VBZ\tthe key\n\nVBX\tthe keys\n", 3, readers.read_prefixes),
        ("numpred.val", "VBZ\n", 1, readers.read_prefixes),
        ("wiki-dev.txt", POSITIONS + "a b\t0\t2\tVBZ\tis\tare", 3, readers.read_positions),
        ("wiki-dev.txt", POSITIONS + "a b\t0\t1\tVBZ", 3, readers.read_positions),
        ("wiki-dev.txt", POSITIONS + "a b\t1\t0\tVBZ\tis\tare", 3, readers.read_positions),
        ("distractor_agreement.jsonl", "\n[1]", 2, readers.read_blimp),
        ("a.conllu", RUSSIAN.replace("\tcase\t_", ""), 4, lambda f: read_treebank(f.path)),
        ("a.conllu", RUSSIAN.replace("1\tnmod", "9\tnmod"), 5, lambda f: read_treebank(f.path)),
        ("a.conllu", RUSSIAN.replace("\n\n", "\n"), 7, lambda f: read_treebank(f.path)),
        ("glove.txt", "a 1 2\nb 1\n", 2, lambda f: read_vectors([f], {"a"})),
        ("glove.txt", "a 1 2\nb 1 nan\n", 2, lambda f: read_vectors([f], {"b"})),
    ],
)
def test_a_malformed_row_is_named(file, name, text, line, read):
    with pytest.raises(InputError, match=f"{name}, line {line}: "):
        read(file(name, text))


def test_vectors(file):
    vectors = read_vectors([file("a.vec", "3 2\nÄ 1 2\n. . . 3 4\nb 5 6 \nä 7 8\n")], {"ä", "."})
    assert {word: list(vector) for word, vector in vectors.items()} == {"ä": [1, 2]}


def test_plain_text(file):
    text = " = Title = \n\nIt isn't 1 @.@ 5 , <unk> . Да, (нет)!\n猫はとても小さいです。犬も。\n"
    first, second = read_paragraphs(file("notes.txt", text).path)
    assert [" ".join(words) for words in first] == ["it is n't 1 . 5 , <unk> .", "да , ( нет ) !"]
    assert second[1] == ("犬", "も", "。")


@given(st.text("aZß1 \n.,'-@<>”猫é"))
def test_tokenising_loses_nothing_but_space_and_case(text):
    assert "".join(tokenised(text)) == "".join(text.lower().split())


@pytest.mark.parametrize("pair", ["is are", "has have", "tries try", "dies die", "passes pass"])
def test_english_forms(pair):
    singular, plural = pair.split()
    assert (english_other_form(singular), english_other_form(plural)) == (plural, singular)
    assert (english_number(singular), english_number(plural)) == (0, 1)


@pytest.mark.parametrize(
    ("text", "clear"),
    [("the NNS IN NN", True), ("NNS WDT VBP NN", True), ("NN NNS", False), ("NNS CC NN", False)],
)
def test_only_clear_cases_are_shown_as_mistakes(text, clear):
    words = tuple(text.split())
    assert is_clear(Item(words=words, verb=len(words), number=1), Lexicon([])) == clear
    assert not is_clear(Item(words=words, verb=len(words), number=0), Lexicon([]))


def test_nothing_held_out_is_trained_on(file, tmp_path):
    rows = [f"VBZ\tthe key {n}\n" for n in range(200)]
    file("numpred.val", "".join(rows * 2))
    file("numpred.test.2", "".join(rows[:50]) + "VBP\tonly here\n")
    corpus = load_corpus([tmp_path], 0)
    trained = {item.prefix for item in corpus.training}
    assert len(trained) > 90 and corpus.removed > 20
    for items in (*corpus.tests.values(), *corpus.development.values()):
        assert items and trained.isdisjoint(item.prefix for item in items)
    assert Counter(item.attractors for item in corpus.tests[ATTRACTORS]) == {2: 51}
    assert corpus.tests[PREFIXES] and ("only", "here") not in trained


def test_a_test_sentence_is_known_with_tags_for_its_rare_words(file, tmp_path):
    kept, twin = "the NN keys to the door of the shed", "the JJ keys to the NN of the town"
    file("numpred.train", f"VBP\t{kept}\nVBP\t{twin}\n")
    file("numpred.test", "VBP\tthe keys\n")
    assert {" ".join(words) for words in load_corpus([tmp_path], 0).text} == {kept, twin}
    (tmp_path / "a.text").write_text("The rusty keys to the crypt of the town are lost .\n")
    file("a.gold", "9\tare\tis\t2\n")
    corpus = load_corpus([tmp_path], 0)
    assert [" ".join(words) for words in corpus.text] == [kept] and corpus.removed == 1


@pytest.mark.parametrize("names", ["train dev test", "dev test", "test", "all", "train"])
def test_a_treebank_gets_three_parts_whatever_its_files(file, names):
    line = "1\t{}{}\t_\tX\t_\t_\t0\troot\t_\t_\n\n".format
    files = [
        file(f"{name}.conllu", "".join(line(name, n) for n in range(100))) for name in names.split()
    ]
    parts = treebank_parts(files)
    assert all(vars(parts).values()) and sum(map(len, vars(parts).values())) == 100 * len(files)
    if len(files) > 1:
        assert {sentence[0].form[:4] for sentence in parts.test} == {"test"}
        assert len(parts.test) == 100


def test_one_language_is_taken(file, tmp_path):
    file("ru_gsd-ud-dev.conllu", RUSSIAN), file("fr_gsd-ud-dev.conllu", RUSSIAN)
    with pytest.raises(InputError, match="several languages: fr, ru"):
        find_files([tmp_path], KINDS)
    english = file("en_ewt-ud-dev.conllu", RUSSIAN)
    assert find_files([tmp_path], KINDS) == [english]


def test_wilsons_interval():
    assert interval(np.arange(10) < 8) == pytest.approx([0.4902, 0.9433], abs=1e-4)


def test_the_published_files(shared):
    files = find_files([shared / "data/gulordava/English"], KINDS)
    gold, table = (readers.read_colourless(file) for file in files)
    assert len(gold) == 410
    assert [(name, i.flipped) for name, i in gold] == [(name, i.flipped) for name, i in table]


def test_titles_markup_and_comments_are_no_text(file):
    text = """<doc id="1" url="?curid=1" title="Ann">
Ann Lee

# A comment
“Mr. Lee isn\u2019t in.” She left—again.
</doc>
"""
    ((first, second),) = read_paragraphs(file("wiki_00.gz", text).path)
    assert (" ".join(first), " ".join(second)) == ("“ mr. lee is n't in . ”", "she left — again .")


@pytest.mark.parametrize("header", ["word 0 1 2", "word a b c", "# three numbers each", "2 3"])
def test_a_header_above_vectors_is_no_word(file, header):
    vectors = read_vectors([file("a.vec", f"{header}\na 1 2 4\n")], set(), commonest=9)
    assert {word: list(vector) for word, vector in vectors.items()} == {"a": [1, 2, 4]}


def test_a_row_that_is_commented_out_is_not_read(file):
    with pytest.raises(InputError, match=r"line 3: .* may be a comment"):
        readers.read_positions(file("wiki-dev.txt", POSITIONS + "# a b\t1\t2\tVBZ\tis\tare"))


def test_a_folder_of_books_is_read_until_there_is_enough(file, tmp_path):
    for name in ("a.txt", "b.txt.gz", "c.txt", "README.txt"):
        file(name, "One two three.\n")
    paragraphs, unread = read_running_text(find_files([tmp_path], ["text"]), 5)
    assert len(paragraphs) == 2 and [each.name for each in unread] == ["c.txt"]
