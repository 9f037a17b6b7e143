import io
from collections import Counter
from contextlib import redirect_stdout
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rnn2fsa.errors import InputError
from rnn2fsa.languages.transduction.grammar import TransductionGrammar
from rnn2fsa.languages.transduction.itg_syntax import named_rules, read_rules
from rnn2fsa.languages.transduction.programs import Addition, ProgramTask
from rnn2fsa.languages.transduction.tasks import (
    Reordering,
    SourceLengths,
    coarse_and_fine,
    draw_corpus,
    swap_pairs,
)

LENGTHS = SourceLengths(1, 12)
MIRROR = "# mirrored\nS -> X S => 2 1 @ 3/4\nS -> X @ 0.25  # the last\n\nX -> a{1..3}/b{4..6}\n"


def corpus(task):
    return draw_corpus(task, training=400, development=20, test=100, seed=0)


def grammar(tmp_path, text):
    (tmp_path / "own.itg").write_bytes(text.encode())
    return TransductionGrammar(read_rules(tmp_path / "own.itg"), LENGTHS)


def svo_target(source):
    """The main verb is the first that closes no relative clause."""
    open_clauses, words = 0, [f"{word[:-1]}o" if word == "rpi" else word for word in source]
    words = [word.replace("i", "o") for word in words]
    for place, word in enumerate(words):
        open_clauses += (word == "rpo") - word.startswith("v")
        if open_clauses < 0:
            return (*words[:place], *words[place + 1 :], word)
    return None


def gender_target(source):
    articles = {"the": ["der", "die", "das"], "a": ["ein", "eine", "ein"]}
    return tuple(
        articles[word]["mfn".index(source[place + 1][1])]
        if word in articles
        else {"or": "oder", "and": "und"}.get(word, word.replace("e", "g"))
        for place, word in enumerate(source)
    )


@pytest.mark.parametrize(
    ("name", "target_of", "symbols", "example"),
    [
        (
            "svo",
            svo_target,
            100,
            "si1 vi28 oi5 si15 rpi si19 vi16 > so1 oo5 so15 rpo so19 vo16 vo28",
        ),
        ("gender", gender_target, 104, "we11 the en19 and the em17 > wg11 das gn19 und der gm17"),
    ],
)
def test_a_named_grammar_agrees_with_a_direct_translation(name, target_of, symbols, example):
    source, target = (tuple(side.split()) for side in example.split(">"))
    assert target_of(source) == target
    drawn = corpus(TransductionGrammar(named_rules(name), LENGTHS))
    assert len(drawn.sources) == symbols
    assert all(target_of(source) == target for source, target in [*drawn.training, *drawn.test])


@pytest.mark.parametrize(
    "task",
    [Reordering("bigram", 2, LENGTHS), TransductionGrammar(named_rules("gender"), LENGTHS)],
)
def test_test_sources_are_longer_than_any_in_training(task):
    drawn = corpus(task)
    assert max(len(source) for source, _ in [*drawn.training, *drawn.development]) == 12
    assert all(12 < len(source) <= 24 for source, _ in drawn.test)


@pytest.mark.parametrize("task", [Reordering("copy", 2, LENGTHS), Addition(2), ProgramTask(1, 1)])
def test_no_source_is_in_two_parts(task):
    drawn = corpus(task)
    parts = [set(dict(part)) for part in (drawn.training, drawn.development, drawn.test)]
    assert sum(map(len, parts)) == len(set.union(*parts)) and len(parts[2]) == 100


def test_bigram_swaps_each_pair():
    assert swap_pairs(tuple("abcdef")) == tuple("badcfe")


@settings(deadline=None, derandomize=True)
@given(st.integers(0), st.integers(1, 6), st.integers(1, 6), st.booleans())
def test_a_target_is_what_python_prints(seed, digits, nesting, for_test):
    for task, template in ((ProgramTask(digits, nesting), "{}"), (Addition(digits), "print({})")):
        source, target = task.draw(Random(seed), for_test=for_test)
        with redirect_stdout(io.StringIO()) as printed:
            exec(template.format("".join(source)), {})
        assert printed.getvalue() == "".join(target) + "\n"
        assert set(source) <= set(task.sources) and set(target) <= set(task.targets)


@pytest.mark.parametrize(
    ("written", "figures"),
    [("abc", (1, 1)), ("axc", (0, 0.25)), ("ab", (0, 0.5)), ("abcd", (0, 0.75)), ("", (0, 0))],
)
def test_coarse_and_fine(written, figures):
    assert coarse_and_fine([tuple(written)], [tuple("abc")]) == figures


@pytest.mark.parametrize(
    "text",
    [MIRROR, "\ufeff" + MIRROR.replace("\n", "\r\n").replace(" ", "\t"), MIRROR.replace("->", "→")],
)
def test_a_users_grammar(tmp_path, text):
    drawn = corpus(grammar(tmp_path, text))
    for source, target in drawn.training:
        assert target == tuple(f"b{int(symbol[1]) + 3}" for symbol in reversed(source))


def test_pairs_are_as_likely_as_the_grammar_makes_them(tmp_path):
    task = grammar(tmp_path, "S -> A B\nA -> a/x A @ 3\nA ->\nB -> B\nB -> B b/y\nB ->")
    odds = {"a" * m + "b" * n: 0.75**m * 0.5**n for m in range(13) for n in range(13 - m) if m + n}
    rng = Random(0)
    counts = Counter("".join(task.draw(rng, for_test=False)[0]) for _ in range(4000))
    for word, chance in odds.items():
        assert counts[word] / 4000 == pytest.approx(chance / sum(odds.values()), abs=0.015)


def test_long_sources_are_drawn_however_rare_they_are(tmp_path):
    drawn = corpus(grammar(tmp_path, "S -> a{1..9}/b{1..9} S @ 1/1000\nS -> a{1..99}/b{1..99}"))
    assert len(drawn.test) == 100 and min(len(source) for source, _ in drawn.test) == 13


def test_a_terminal_may_have_one_side(tmp_path):
    for source, target in corpus(grammar(tmp_path, "S -> a/ S @ 4\nS -> b/x ε/y S @ 4\nS ->")).test:
        assert target == ("x", "y") * source.count("b")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("S a/b", "line 1: this is no rule"),
        ("S -> a/b\nS -> a/b T", "line 2: 'T' has no rule"),
        ("S -> a/b | c/d", "a line of its own"),
        ("S -> a/b S => 1 1", "from 1 to 2 once"),
        ("S -> a/b @ 1/0", "weight"),
        ("S -> a/b @ nan", "weight"),
        ("S -> a/b/c", "no terminal"),
        ("S -> a{1..3}/b{1..4}", "equally long"),
        ("S -> a{1..999999999}/b", "over 20,000 rules"),
        ("S -> a/", "no target symbol"),
        ("# nothing", "no source symbol"),
        ("S -> a/b", "1 different sources"),
        ("S -> S S" + " a/b" * 30, "0 different sources"),
        pytest.param(
            "S -> a/b\nT ->\n"
            + "".join(
                f"S -> {f'{n:0100b}'.translate({48: 'S ', 49: 'T '})}\n" for n in range(1001)
            ),
            "100,100 names",
            id="too many names",
        ),
    ],
)
def test_a_faulty_grammar_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        corpus(grammar(tmp_path, text))
