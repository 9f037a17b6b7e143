import json
import re

import numpy as np
import pytest

from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import DFA, Moore
from rnn2fsa.budget import Budget, Meter
from rnn2fsa.languages.grammar import load_grammar
from rnn2fsa.learning.teachers import FunctionTeacher
from rnn2fsa.search.comparison import Comparison
from rnn2fsa.search.families import Family, family_lines, find_families

DIGITS = "0123456789"


def language(regex, alphabet):
    return load_grammar(re.compile(regex), alphabet=alphabet).automaton.minimised()


def families_of(rule, teacher, *known, meter=None):
    words = WordBatch.encode(rule.alphabet, known)
    comparison = Comparison.of(rule, teacher, meter or Meter())
    return find_families(comparison, words, np.random.default_rng(0))


def faults_of(family, rule):
    return language(family.regex, rule.alphabet)


def test_a_long_run_is_one_family_with_its_state_and_cycle():
    rule = language(r"v[0-9]+\.[0-9]+", DIGITS + "v.")
    teacher = language(r"v[0-9]+\.[0-9]{1,31}", DIGITS + "v.")
    family = families_of(rule, teacher, "v3." + "7" * 50)[0]
    assert not any((faults_of(family, rule) - (rule - teacher)).minimised().outputs)
    assert (family.network, family.expected, family.precision) == (False, True, 1)
    assert (family.regex, family.share) == (r"v[0-9]+\.[0-9]{32,}", 1)
    assert family.cycle == "[0-9]"
    assert rule.step(family.state, "5") == family.state and rule.outputs[family.state]
    assert re.fullmatch(family.regex, "".join(family.example)) and len(family.example) < 40


def test_a_wrong_transition_is_one_family_with_the_exact_language():
    rule = language("[01][0-9]-(0[1-9]|[12][0-9])", DIGITS + "-")
    teacher = language("[01][0-9]-[012][0-9]", DIGITS + "-")
    (family,) = families_of(rule, teacher, "12-00")
    assert faults_of(family, rule).separating_word(teacher - rule) is None
    assert (family.transitions, family.cycle, family.share) == ("0", None, 1)
    assert family.example == tuple("00-00")
    assert family.access == tuple("00-0")


def test_a_teacher_that_forgets_is_told_to_go_on_from_another_state():
    rule = language("(1|01|001)*0{0,2}", "01")
    teacher = FunctionTeacher(lambda word: "000" not in word.split("1" * 12)[-1], "01")
    family = families_of(rule, teacher, "000" + "1" * 20)[0]
    assert "as if it had read nothing" in family.sentence
    assert family.precision == 1 and family.share > 0.9


def test_families_of_a_moore_machine_over_long_symbols_match_printed_words():
    rule = Moore(["the", "cat", "a.b"], [[0, 1, 0], [0, 1, 0]], ["other", "noun"])
    teacher = FunctionTeacher(
        lambda word: "other" if word[-6:] == ("cat",) * 6 else rule.run(word), rule.alphabet
    )
    family = families_of(rule, teacher, ["cat"] * 9)[0]
    assert (family.network, family.expected, family.precision) == ("other", "noun", 1)
    assert re.fullmatch(family.regex, "a.b the" + " cat" * 9)
    assert not re.fullmatch(family.regex, "the" + " cat" * 3)
    assert Family.from_dict(json.loads(json.dumps(family.to_dict()))) == family
    assert "gives other in place of noun" in family_lines([family], rule.alphabet)[1]


def test_a_lone_fault_is_a_family_of_one_word():
    nothing = DFA("ab", [[0, 0]], [False])
    teacher = FunctionTeacher(lambda word: word == "abbabaabbbab", "ab")
    (family,) = families_of(nothing, teacher, "abbabaabbbab")
    assert faults_of(family, nothing).separating_word(language("abbabaabbbab", "ab")) is None
    assert family.precision_words == 1 and family.figures.startswith("The one word")


def test_a_rare_fault_is_widened_to_every_context_in_which_a_longer_run_fails():
    letters = "abcdefghijklmnopqrstuvwxyz"
    rule = language(r"[a-z]+@[a-z]+\.com", letters + "@.")

    def is_accepted(word):
        run = 60 if word.startswith("oc@") else 85
        return rule.accepts(word) and "c" * run not in word.partition("@")[2]

    teacher = FunctionTeacher(is_accepted, rule.alphabet)
    family = families_of(rule, teacher, "oc@" + "c" * 60 + ".com")[0]
    assert re.fullmatch(family.regex, "zed@xy" + "c" * 100 + "z.com") and family.precision == 1


def test_many_long_faults_come_before_a_short_quirk():
    rule, teacher = language("a[ab]*", "ab"), language("a[ab]{0,150}|bbab", "ab")
    long = ["a" + "b" * length for length in range(200, 300)]
    family = families_of(rule, teacher, "bbab", *long)[0]
    assert family.cycle == "[ab]" and family.share > 0.9


def test_each_short_fault_of_another_kind_gets_its_family():
    rule = language("[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9])", DIGITS + "-")
    teacher = rule | language("[0-9]{4}-(02-00|12-3-)|204-02", rule.alphabet)
    families = families_of(rule, teacher, "204-02", "2032-12-3-", "2032-02-00")
    for word in ("1999-02-00", "1999-12-3-"):
        (family,) = (each for each in families if re.fullmatch(each.regex, word))
        assert family.precision >= 0.8 and "as if" not in family.sentence


def test_words_that_are_no_faults_give_no_family():
    rule = language("a*", "ab")
    assert families_of(rule, rule, "ab") == families_of(rule, rule) == ()


@pytest.mark.parametrize("queries", [1, 300, 3000])
def test_families_keep_to_the_meter_and_do_not_depend_on_the_clock(queries):
    rule, teacher = language("a*", "ab"), language("a{0,20}", "ab")
    found = [
        families_of(rule, teacher, "a" * 30, meter=Meter(Budget(queries=queries))) for _ in range(2)
    ]
    assert found[0] == found[1]
    assert bool(found[0]) == (queries > 1)


def test_rare_wrong_turns_are_sampled_and_get_families_though_none_was_known():
    symbols = "abcdefghijklmnopqrstuvwxyz@."
    rule = language(r"[a-z]+@[a-z]+\.(com|net|co\.[a-z]{2})", symbols)
    teacher = rule | language(r"[a-z]+@[a-z]+\.(co\.net|n[ai]t)|q@q\.cdm", symbols)
    families = families_of(rule, teacher, "q@q.cdm")
    for word in ("ann@home.co.net", "ann@home.nit", "q@q.cdm"):
        (family,) = (each for each in families if re.fullmatch(each.regex, word))
        assert family.precision == 1
    assert families[0].share_faults >= 20 and sum(each.share for each in families) > 0.9


def test_a_misconception_that_shows_in_some_contexts_is_one_broad_family():
    symbols = "abcdefghijklmnopqrstuvwxyz@."
    rule = language(r"[a-z]+@[a-z]+\.(com|net)", symbols)
    # It takes a second host, but only after a host of odd length or one that ends in a to f.
    host = r"([a-z]([a-z]{2})*|[a-z]*[a-f])"
    teacher = rule | language(rf"[a-z]+@{host}\.(com|net)[a-z]+@[a-z]+\.(com|net)", symbols)
    family = families_of(rule, teacher, "a@a.coma@a.com")[0]
    assert re.fullmatch(family.regex, "ann@home.netbob@work.com")
    assert family.share > 0.8 and 0.4 < family.precision < 0.8
    assert family.sentence.startswith("The network often wrongly accepts")
