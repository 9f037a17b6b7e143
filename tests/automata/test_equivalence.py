from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rnn2fsa import InputError, ProbabilisticDFA, Pushdown, compare, strategies

WORDS = [word for length in range(7) for word in product("()a", repeat=length)]
DYCK = Pushdown("()", [(0, "(", 0, "x"), (0, ")", 0, None, "x")], [True])


@st.composite
def pushdowns(draw):
    targets, moves = st.sampled_from([0, 0, 1, 1, None]), []
    for state in (0, 1):
        moves += [
            (state, "a", draw(targets)),
            (state, "(", draw(targets), draw(st.sampled_from("xy"))),
        ]
        moves += [(state, ")", draw(targets), None, top) for top in "xy"]
    return Pushdown("()a", [m for m in moves if m[2] is not None], [True, draw(st.booleans())])


@settings(max_examples=100)
@given(
    pushdowns(),
    pushdowns() | strategies.automata("dfa", alphabet="()a", max_states=3),
    st.booleans(),
)
def test_a_separating_nested_word_is_a_shortest_one(left, right, ignore_empty):
    found, words = compare(left, right, ignore_empty=ignore_empty), WORDS[ignore_empty:]
    pairs = zip(words, left.answer(words), right.answer(words), strict=True)
    shortest = min((len(word) for word, a, b in pairs if a != b), default=None)
    assert found.word is None or left.run(found.word) != right.run(found.word)
    assert shortest == (None if found.word is None or len(found.word) > 6 else len(found.word))
    assert compare(left, left)


def test_a_stack_against_its_bounded_dfa_and_against_other_roles(tmp_path, cli):
    DYCK.save(tmp_path / "a.json")
    assert "".join(compare(tmp_path / "a.json", DYCK.to_dfa(20)).word) == "(" * 21 + ")" * 21
    assert cli("compare", tmp_path / "a.json", tmp_path / "a.json").exit_code == 0
    with pytest.raises(InputError, match="use the stack differently"):
        compare(DYCK, Pushdown("()", [(0, "(", 0)], [True]))


def test_probabilistic_automata(tmp_path):
    one = ProbabilisticDFA("ab", [[0, 0]], [[0.5, 0.3]], [0.2])
    unrolled = ProbabilisticDFA("ba", [[1, 1], [0, 0]], [[0.3, 0.5]] * 2, [0.2, 0.2])
    unrolled.save(tmp_path / "a.att")
    assert compare(one, tmp_path / "a.att")
    found = compare(
        one, ProbabilisticDFA("ab", [[0, 1], [1, 1]], [[0.5, 0.3], [0.5, 0.4]], [0.2, 0.1])
    )
    assert (found.word, found.answers) == (("b",), pytest.approx((0.06, 0.03)))
    found = compare(one, ProbabilisticDFA("a", [[0]], [[0.8]], [0.2]))
    assert (found.word, found.answers) == (("a",), (0.5, 0.8))
    assert "begins with a" in found.assumptions[0]
    with pytest.raises(InputError, match="--threshold"):
        compare(one, "(a|b)*")
