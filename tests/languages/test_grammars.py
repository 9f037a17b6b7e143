import ast
import itertools
import random
import re
from itertools import combinations, permutations

import pytest

from rnn2fsa.automata.machines import DFA
from rnn2fsa.errors import InputError
from rnn2fsa.languages.grammar import grammar_names, load_grammar

BINARY = ["".join(word) for n in range(10) for word in itertools.product("01", repeat=n)]
TOMITA = {
    1: lambda w: "0" not in w,
    2: lambda w: w == "10" * (len(w) // 2),
    3: lambda w: not re.search("(?<!1)1(11)*(?!1).*(?<!0)0(00)*(?!0)", w),
    4: lambda w: "000" not in w,
    5: lambda w: w.count("0") % 2 == w.count("1") % 2 == 0,
    6: lambda w: (w.count("0") - w.count("1")) % 3 == 0,
    7: lambda w: w.count("10") <= 1,
}
EXAMPLES = {
    "anbn": (["", "aaabbb"], ["aab", "abab"]),
    "dyck1": (["", "(())()"], [")(", "(()"]),
    "dyck2": (["([])[]"], ["([)]"]),
    "dyck3": (["{([])}()"], ["{(})"]),
    "email": (["a1@b.com", "a@2.co.uk"], ["25.net", "1a@b.com", "a@b.co.u"]),
    "flipflop": (["1", "01ii"], ["", "i", "10i"]),
    "parity": (["1", "0111"], ["", "101"]),
    "lists": (["S", "[F,S,0]", "{S:F,S:0}", "[]", "{}"], ["", "[F,]", "{0:F}", "[[]]"]),
    "lists-nested": (["[[],{S:[N,T]}]", "0"], ["[[]", "{S}"]),
    "parens": (["a(b)c", "(" * 9 + ")" * 9], ["a)(b"]),
    "parens8": (["a(b)c", "(x" * 8 + ")y" * 8], ["(" * 9 + ")" * 9]),
}


def product_of(word, things, even=False):
    inversions = {p: sum(a > b for a, b in combinations(p, 2)) for p in permutations(range(things))}
    group = [p for p, count in inversions.items() if not (even and count % 2)]
    places = range(things)
    for symbol in word:
        places = [group[int(symbol)][place] for place in places]
    return group.index(tuple(places))


COUNTED = {
    **{f"sum{n}": lambda word, n=n: sum(map(int, word)) % n for n in range(3, 11)},
    "cycle5": lambda word: (word.count("r") - word.count("l")) % 5,
    "s3": lambda word: product_of(word, 3),
    "a5": lambda word: product_of(word, 5, even=True),
    "s5": lambda word: product_of(word, 5),
}


@pytest.mark.parametrize("name", COUNTED)
def test_state_tracking_tasks_meet_their_definitions(name):
    grammar, rng = load_grammar(name), random.Random(0)
    words = [tuple(rng.choices(grammar.alphabet, k=length)) for length in range(40)]
    assert grammar.answer(words) == list(map(COUNTED[name], words))


@pytest.mark.parametrize("number", TOMITA)
def test_tomita_languages_meet_their_definitions(number):
    answers = load_grammar(f"tomita{number}").answer(list(map(tuple, BINARY)))
    assert answers == list(map(TOMITA[number], BINARY))


def test_tomita_languages_are_the_referees(shared):
    source = (shared / "tools" / "referee.py").read_text()
    tables = ast.literal_eval(re.search(r"TOMITA = (\{.*?\})", source, re.DOTALL)[1])
    for name, (accepting, rows) in tables.items():
        theirs = DFA("01", rows, [state in accepting for state in range(len(rows))])
        assert load_grammar(name).automaton.separating_word(theirs) is None


@pytest.mark.parametrize(
    "name", sorted({*grammar_names()} - {*COUNTED, *(f"tomita{n}" for n in TOMITA)})
)
def test_named_grammars(name):
    grammar, (inside, outside) = load_grammar(name), EXAMPLES[name]
    assert all(map(grammar.run, inside))
    assert not any(map(grammar.run, outside))


@pytest.mark.parametrize(("states", "symbols"), [(1, 1), (7, 1), (10, 3), (300, 2), (3, 70)])
def test_a_random_dfa_is_minimal_and_of_its_size(states, symbols):
    dfa = load_grammar(f"random:{states}:{symbols}:5").automaton
    assert dfa.minimised().transitions.shape == (states, symbols)


def test_a_seed_names_one_dfa_for_good():
    dfa = load_grammar("random:3:2:1").automaton
    assert (dfa.transitions.tolist(), dfa.outputs) == (
        [[0, 1], [2, 2], [1, 1]],
        (True, True, False),
    )
    assert load_grammar("random:3:2:2").automaton != dfa


@pytest.mark.parametrize(
    "text",
    [
        *("tomita9", "tomita 3", "dyk2", "palindromes", "randon:5:2:0", "random:5", "random:0:2"),
        *("rule.jsno", "runs/rule", "rule (1).json", "runs/lr=0.1/best.dot", r"C:\a\b.json", ""),
    ],
)
def test_a_mistake_is_not_taken_for_a_regex(text):
    with pytest.raises(InputError, match=r"No grammar|no file|DFA|empty"):
        load_grammar(text)


@pytest.mark.parametrize("text", ["ab", "0101", "(tomita9)", "a.b", r"rule\.json", "a*/b"])
def test_other_text_is_a_regex(text):
    assert load_grammar(text).name == text


def test_an_alphabet_reorders_widens_and_narrows():
    assert load_grammar("dyck2", alphabet="([)]").alphabet == tuple("([)]")
    assert load_grammar("tomita1", alphabet="1x0").answer([("1",), ("x",)]) == [True, False]
    assert load_grammar("parens8", alphabet="()").run("(())")
    with pytest.raises(InputError, match="same symbols"):
        load_grammar("tomita1", alphabet="12")
    for name in ("tomita1", "dyck1", "0*1"):
        with pytest.raises(InputError, match="'x', 'y'"):
            load_grammar(name, alphabet="xy")


def test_files_as_windows_saves_them(tmp_path):
    (tmp_path / "A.REGEX").write_bytes(b"\xef\xbb\xbf\r\n(ab)* \r\n\r\n")
    (tmp_path / "A.LARK").write_bytes(b'\xef\xbb\xbfstart: "ab"\r\n  | start "ab"\r\n')
    for path in tmp_path.iterdir():
        assert load_grammar(path).answer([tuple("abab"), tuple("aba")]) == [True, False]
