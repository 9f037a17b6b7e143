"""The files of questions, the cloze builder and the baselines."""

import gzip
import re
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rnn2fsa.errors import InputError
from rnn2fsa.experiments.reading import baselines, cloze, data, formats
from rnn2fsa.experiments.reading.questions import Question, Triple
from rnn2fsa.experiments.reading.stories import made_stories
from rnn2fsa.experiments.reading.triples import match
from rnn2fsa.networks.text.entities import BLANK, cased_words

BABI = """1 Mary went to the garden.
2 Where is Mary? \tgarden\t1
3 John went to the office.
4 Where is John? \toffice\t3
1 Sandra went to the kitchen.
2 Is Sandra in the kitchen? \tyes\t1
"""
NEWS = """http://example.org/story

@entity7 met @entity2 , and @entity7 left

@placeholder met @entity2

@entity7

@entity2:Bob
@entity7:Ann
"""
MCTEST = "\t".join(
    ["mc160.dev.0", "Author: 1", r"Tom has a cat.\newlineIt is black."]
    + ["one: What has Tom?", "a dog", "a cat", "a hat", "nothing"] * 4
)


def saved(folder, name, text):
    (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
    return path


def words(text):
    return tuple(text.split())


def asked(passage, query):
    return Question(words(passage), words(query), ("A",), (("A",), ("B",)))


@pytest.mark.parametrize(
    "change",
    [str, str.upper, lambda t: "\ufeff" + t.replace("\n", "\r\n\r\n"), lambda t: t.expandtabs()],
)
def test_a_babi_passage_is_its_story_so_far(tmp_path, change):
    (first, second), (third,) = formats.read_babi(saved(tmp_path, "qa1.txt.gz", change(BABI)))
    assert first == Question(
        words("mary went to the garden ."), words("where is mary ?"), ("garden",)
    )
    assert second.passage == first.passage + words("john went to the office .")
    assert (third.passage[0], third.answer) == ("sandra", ("yes",))


def test_a_news_question_chooses_among_the_passages_entities(tmp_path):
    ((question,),) = formats.read_news(saved(tmp_path, "a.question", NEWS))
    assert question.query == (BLANK, "met", "@entity2")
    assert (question.answer, question.choices) == (("@entity7",), (("@entity7",), ("@entity2",)))


def test_mctest_has_four_choices_and_a_file_of_answers(tmp_path):
    saved(tmp_path, "mc160.dev.ans", "B\tA\tD\tC\r\n")
    (story,) = formats.read_mctest(saved(tmp_path, "mc160.dev.tsv", MCTEST))
    assert story[0].passage == words("tom has a cat . it is black .")
    assert story[0].query == words("what has tom ?")
    assert [" ".join(q.answer) for q in story] == ["a cat", "a dog", "nothing", "a hat"]


@pytest.mark.parametrize(
    ("read", "text", "line"),
    [
        (formats.read_babi, BABI.replace("3 John", "John"), 3),
        (formats.read_babi, BABI.replace("3 John", "5 John"), 3),
        (formats.read_babi, BABI.replace("\toffice\t3", ""), 4),
        (formats.read_babi, BABI.replace("\toffice\t3", "\t\t3"), 4),
        (formats.read_babi, BABI.replace("John?", "John"), 4),
        (formats.read_babi, "1 Where is Mary?\tgarden\t1", 1),
        (formats.read_news, NEWS.replace("@placeholder", "who"), 5),
        (formats.read_news, NEWS.replace("\n@entity7\n", "\n@entity9\n"), 7),
        (formats.read_news, NEWS[:30], 3),
        (formats.read_mctest, "\n" + MCTEST.replace("\tnothing", "", 1), 2),
        (formats.read_mctest, MCTEST.replace("a hat", " "), 1),
    ],
)
def test_a_malformed_row_is_named(tmp_path, read, text, line):
    saved(tmp_path, "bad.ans", "A\tA\tA\tA")
    with pytest.raises(InputError, match=rf"bad\.tsv, line {line}: "):
        read(saved(tmp_path, "bad.tsv", text))


@pytest.mark.parametrize(
    ("answers", "message"), [("A\tB\tE\tA", r"mc\.ans, line 1"), ("A A A A\n" * 2, "answers 2")]
)
def test_bad_answers_of_mctest(tmp_path, answers, message):
    saved(tmp_path, "mc.ans", answers)
    with pytest.raises(InputError, match=message):
        formats.read_mctest(saved(tmp_path, "mc.tsv", MCTEST))


def test_words_keep_titles_numbers_and_hyphens():
    assert cased_words("Dr. Lee\u2019s U.S. well @-@ known 3.5 <unk> ___.") == words(
        "Dr. Lee 's U.S. well-known 3.5 <unk> @placeholder ."
    )


def test_the_builder_blanks_an_entity_of_the_passage_before(tmp_path):
    text = """ = One =
    The day I met Ann Lee in
    Paris was warm. Ann Lee left Rome.
     = = Section = =
    We missed Paris, old Paris.
     = Two =
    They saw Ann Lee."""
    one, two = cloze.read_articles(saved(tmp_path, "a.txt", text))
    (question,) = cloze.cloze_questions(one)
    assert question.passage == ("the", "day", "i", "met", "Ann Lee", *words("in Paris was warm ."))
    assert (question.query, question.answer) == ((BLANK, "left", "Rome", "."), ("Ann Lee",))
    assert question.choices == (("Ann Lee",), ("Paris",))
    assert not cloze.cloze_questions(two)


@given(st.lists(st.sampled_from(words("Ann Bob Cy saw the the . . ___")), max_size=300))
def test_an_answer_is_in_the_passage_and_not_in_the_question(text):
    for question in cloze.cloze_questions(list(cloze.sentences([" ".join(text)]))):
        (answer,) = question.answer
        assert answer in question.passage and answer not in question.query
        assert question.query.count(BLANK) == 1
        assert len(question.passage) <= cloze.LONGEST_PASSAGE


def test_an_article_stays_in_one_part(tmp_path):
    article = "= {0} =\n" + "In year{0} we saw Ann and Bob. " * 4 + "\n"
    path = saved(tmp_path, "wiki.test.tokens", "".join(map(article.format, range(60))))
    parts = vars(data.read_task("cloze", [path], 10).parts).values()
    years = [{question.passage[1] for question in part} for part in parts]
    assert all(years) and sum(map(len, years)) == len(set().union(*years)) == 60


def test_held_out_questions_are_not_trained_on():
    parts = data.made_task("babi1", 3000).parts
    assert len(parts.training) + len(parts.development) + len(parts.test) < 3000
    assert not set(parts.training) & set(parts.development + parts.test)


def test_generated_answers_follow_from_their_stories():
    for story in made_stories(200, about_things=True):
        for question in story:
            text, thing = " ".join(question.passage), question.query[-2]
            *_, last = re.finditer(rf"(\w+) (took|dropped) the {thing}", text)
            told = text if last[2] == "took" else text[: last.start()]
            assert question.answer == (re.findall(rf"{last[1]} \w+ to the (\w+)", told)[-1],)


def test_the_largest_english_release_of_babi_is_taken(tmp_path):
    story = "1 Mary{0} went to the {1}.\n2 Where is Mary{0}?\t{1}\t1\n"
    for release, place in {"en": "park", "en-10k": "garden", "hn": "daftar"}.items():
        for part, first in {"train": 0, "test": 100}.items():
            text = "".join(story.format(first + n, place) for n in range(40))
            saved(tmp_path, f"{release}/qa1_single_{part}.txt", text)
    task = data.read_task("babi1", data.find_tasks([tmp_path])["babi1"], 10)
    assert (task.answers, task.copies, len(task.parts.test)) == (("garden",), True, 40)


def test_the_frequencies():
    question = asked("B B B A A", f"{BLANK} saw B")
    assert (baselines.frequency(question), baselines.exclusive(question)) == ([2, 3], [2, 0])


def test_word_distance_saves_what_is_left_of_each_penalty():
    question = asked("A won gold and then B lost", f"{BLANK} won gold")
    assert baselines.distance(question, penalty=8) == [8 + 8, 3 + 3]
    assert baselines.distance(question, penalty=4) == [4 + 4, 0]


def test_exclusive_distance_skips_the_questions_entities_and_breaks_ties_by_count():
    named = asked("A lost , B B won", f"{BLANK} B won")
    assert baselines.outcomes(partial(baselines.exclusive_distance, penalty=8), [named], 0).all()
    assert not baselines.outcomes(partial(baselines.distance, penalty=8), [named], 0).any()
    a, b = baselines.exclusive_distance(asked("B A A", f"{BLANK} won"), penalty=8)
    assert a > b
    a, b = baselines.exclusive_distance(asked("A A A B won", f"{BLANK} won"), penalty=8)
    assert a < b


def test_ties_favour_no_position():
    right = baselines.outcomes(baselines.frequency, [asked("A B", "who")] * 400, seed=0)
    assert 0.4 < right.mean() < 0.6


def test_the_rules_for_triples_are_in_order():
    facts = ["nsubj love Sue", "nsubj love Tom", "obj love Sue", "nsubj see Sue", "obj see Tom"]
    query = Triple(BLANK, "nsubj", "love", "Sue")
    assert [match(query, Triple("Kim", *fact.split())) for fact in facts] == [4, 3, 2, 1, 0]


def test_triples_see_through_a_passive(tmp_path):
    parses = [
        "then/3/advmod Ann/3/nsubj hired/0/root Bob/3/obj",
        "then/3/advmod Bob/3/nsubj met/0/root Cy/3/obj",
        "then/4/advmod Dee/4/nsubj:pass was/4/aux hired/0/root by/6/case Ann/4/obl:agent",
    ]
    row = "{0}\t{1}\t{1}\tX\t_\t_\t{2}\t{3}\t_\t_\n"
    blocks = [
        "".join(row.format(n, *word.split("/")) for n, word in enumerate(parse.split(), 1))
        for parse in parses
    ]
    text = "\n".join([*blocks, f"# newdoc id = b\n{blocks[0]}"])
    first, second = cloze.read_documents(saved(tmp_path, "a.conllu", text))
    question = cloze.cloze_questions(first)[-1]
    assert (len(first), len(second), question.answer) == (3, 1, ("Ann",))
    assert baselines.outcomes(baselines.triples, [question], 0).all()
    assert not baselines.outcomes(baselines.exclusive, [question], 0).any()


def test_the_answers_of_mctest_may_lie_in_another_folder(tmp_path):
    for part in ("train", "dev", "test"):
        saved(tmp_path, f"MCTest/mc160.{part}.tsv", MCTEST.replace("black", part))
    for name in ("MCTest/mc160.train.ans", "MCTest/MC160.dev.ANS.gz", "Answers/mc160.test.ans"):
        saved(tmp_path, name, "B\tB\tB\tB" if "Answers" in name else "A\tA\tA\tA")

    def read(*paths):
        return data.read_task("mctest", data.find_tasks(paths)["mctest"], 10).parts

    for paths in ([tmp_path], [tmp_path / "MCTest", tmp_path / "Answers/mc160.test.ans"]):
        assert {question.answer for question in read(*paths).test} == {("a", "cat")}
    with pytest.raises(InputError, match=r"Add the folder that has mc160\.test\.ans"):
        read(tmp_path / "MCTest")
    saved(tmp_path, "Other/mc160.test.ans", "C\tC\tC\tC")
    with pytest.raises(InputError, match="both answer"):
        read(tmp_path)


def test_a_book_stays_in_one_part_and_a_quotation_mark_makes_no_name(tmp_path):
    for book in range(10):
        saved(tmp_path, f"{book}.txt", f"“In book{book} we saw Ann and Bob.” He left.\n" * 60)
    saved(tmp_path, "README.txt", "In readme we saw Ann and Bob. " * 9)
    parts = vars(data.read_task("cloze", data.find_tasks([tmp_path])["cloze"], 99).parts).values()
    books = [{w for q in part for w in q.passage if w.startswith("book")} for part in parts]
    assert [len(each) for each in books] == [7, 1, 2]
    assert {question.answer for part in parts for question in part} == {("Ann",), ("Bob",)}
