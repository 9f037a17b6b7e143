"""What is no data is skipped or refused, and what is drawn or typed is read as it looks."""

import csv
import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rnn2fsa import DFA, InputError, Mealy, compare, learn_sample, load_grammar, read_automaton
from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.batch import PackedWords
from rnn2fsa.languages.spreadsheets import csv_text, read_table
from rnn2fsa.languages.word_files import read_words, write_words
from rnn2fsa.languages.word_formats import bulk

LETTERS = "abcdefghijklmnopqrstuvwxyz"
NAMES = "anne,en\nlaurent,fr\nmagnus,en\neugene,fr\n"


def texts(listed):
    return ["".join(word) for word in listed.words]


@pytest.mark.parametrize(
    ("name", "top", "body", "alphabet"),
    [
        ("a.csv", "name,language", NAMES, None),
        ("a.csv", "name,language", NAMES, LETTERS),
        ("a.csv", "My report\nPerson,Origin\nname,language", NAMES, None),
        ("a.csv", "Last name,Nationality", NAMES, None),
        ("a.txt", "name:language", NAMES.replace(",", ":"), None),
        ("a.csv", "Wort;Sprache", NAMES.replace(",", ";"), LETTERS),
        ("a.csv", "bits,parity", "01,2\n1,3\n", None),
        ("a.csv", "email", "a@b.c\nmail@e.f\n", None),
        ("a.csv", "Names", "anne\nmagnus\n", LETTERS),
        ("a.txt", "domain", "a.com\nmin.org\nd.io\n", None),
        ("a.txt", "#my own words", "01\n10\n", None),
        ("a.txt", "  # indented", "01\n10\n", None),
        ("a.txt", "// my words", "01\n10\n", None),
        ("a.txt", "% my words", "01:1\n10:0\n", "01"),
        ("a.txt", "; my own words", "01\n10\n", None),
        ("a.txt", "-- my words", "go stop:1\ngo:0\n", None),
        ("a.txt", "-- my words", "go stop\ngo\n", ["go", "stop"]),
        ("a.txt", "#-----", "01\n10\n", None),
        ("a.txt", "# bad cab", "a#b\nabcd\n", None),
        ("a.txt", "# bad cab", "a#b\nabcd\n", "abcd#"),
        ("a.abbadingo", "# made by me", "2 2\n1 1 0\n0 2 0 1\n", None),
    ],
)
def test_headers_and_comments_are_no_words(saved, name, top, body, alphabet):
    plain = read_words(saved(name, body), alphabet)
    topped = read_words(saved(name, f"{top}\n{body}"), alphabet)
    assert (topped.alphabet, topped.words, topped.labels) == (
        plain.alphabet,
        plain.words,
        plain.labels,
    )


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", f"nom,langue\n{NAMES}", "line 1.*header or a word"),
        ("a.csv", "Folge\n01\n10\n", "line 1.*header or a word"),
        ("a.txt", "Parity\n" + "01\n10\n" * 10, "line 1.*shares no letter"),
        ("a.txt", "01\n#todo\n10\n", "line 2.*comment or a word"),
        ("a.txt", "go stop\ngo go # very odd\n", "line 2.*end in a comment"),
        ("a.csv", "a,x\nb,y # not sure\nab,x\n", "line 2.*end in a comment"),
        ("a.txt", "go stop\n; wait here\ngo\n", "line 2.*comment or a word"),
        ("a.txt", "go stop\n-- wait here\ngo\n", "line 2.*comment or a word"),
        ("a.txt", "__label__a go\n__label__a __label__b stop\n", "line 2.*2 labels"),
        ("a.txt", "__label__a go\n__label__b go go\nstop\n", "line 3.*label is missing"),
        ("a.tsv", "ham\thi you!\nspam\tbuy!\nham\tbye.\n", "If the labels come first"),
        ("a.txt", "-- var end\nnum\n-- end % num\n", "line 1.*comment or a word"),
        ("a.dat", "2 2:1\n1 1 0:0.5\n0 2 0:1.5 1:2\n", "FlexFringe"),
    ],
)
def test_what_could_be_either_is_refused(saved, name, text, cause):
    with pytest.raises(InputError, match=cause):
        read_words(saved(name, text))


def test_marks_and_counts_that_are_no_comments_or_labels(saved):
    assert texts(read_words(saved("a.txt", "#fff\n#0af\n"))) == ["#fff", "#0af"]
    assert texts(read_words(saved("a.txt", "%20\n20\n//2\n"))) == ["%20", "20", "//2"]
    assert len(read_words(saved("a.csv", f"word,label\n{NAMES}total,40\n")).words) == 4
    assert read_words(saved("a.csv", "word,count\na,3\nb,5\n")).labels is None


def drawn(body):
    return f"digraph {{ i [shape=point]; i -> p; q [shape=doublecircle]; {body} }}"


@pytest.mark.parametrize(
    ("name", "text", "pattern"),
    [
        ("a.dot", drawn("p -> q [label=a]; p -> q [label=b, dir=back]"), "a(ba)*"),
        ("a.dot", drawn("p -> q [label=a, dir=both]"), "a(aa)*"),
        ("a.dot", drawn("edge [dir=both, arrowhead=none]; q -> p [label=a]"), "a"),
        ("a.dot", drawn('p -> q [label=<a<br align="left"/>b<BR/>c>]'), "[abc]"),
        ("a.dot", drawn("p -> q [xlabel=a]; q -> q [taillabel=b]"), "ab*"),
        ("a.dot", drawn('p -> q [label="a-c, _"]; q -> q [label="[0-2x]"]'), "[a-c_][0-2x]*"),
        ("a.dot", drawn("p -> q [label=a]; i -> q [style=invis]"), "a"),
        ("a.dot", drawn("q [peripheries=1]; p [peripheries=3]; p -> q [label=a]"), "a{0}"),
        ("a.dot", "strict " + drawn("p -> q [label=a]"), "a"),
        ("a.att", "0\t1\ta\ta\n0\t2\tb\tb\n1\n2\tInfinity\n", "a"),
        ("a.att", "0\t1\ta\n0\t1\tb\tInfinity\n1\n", "a"),
        ("a.att", "0\t1\ta\t0\n1\t1\tb\t0\n1\t0\n", "ab*"),
    ],
)
def test_automata_are_read_as_drawn_or_printed(saved, name, text, pattern):
    found = read_automaton(saved(name, text))
    assert isinstance(found, DFA)
    assert compare(found, load_grammar(f"({pattern})").automaton if "{" not in pattern else pattern)


def test_html_lines_of_a_mealy_edge(saved):
    text = "digraph { __start0 -> p; p -> p [label=<a/0<br/>b/1>] }"
    assert read_automaton(saved("a.dot", text)) == Mealy("ab", [[0, 0]], [[0, 1]])


def test_fourth_fields_that_are_weights(saved):
    found = read_automaton(saved("a.att", "0\t0\ta\t0.693147\n0\t0.693147\n"))
    assert found.probability("a") == pytest.approx(0.25, abs=1e-5)


TWO = {"alphabet": ["a"], "outputs": [True, False], "transitions": [[1], [0]]}


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.dot", "strict " + drawn("p -> q [label=a]; p -> q [label=b]"), "strict"),
        ("a.dot", drawn("p -> q [label=a, dir=none]"), "no arrowhead"),
        ("a.dot", drawn("p -> q [label=a, headlabel=b]"), "2 labels"),
        ("a.dot", drawn("r [shape=plain]; r -> q [label=a]; p -> q [label=b]"), "has the label"),
        ("a.dot", "digraph { __start0 -> p; q [color=green]; p -> q [label=a] }", "double circle"),
        ("a.dot", 'digraph { I -> 0; 0 [label="0 #9 fin: 0:3"]; 0 -> 0 [label=a] }', "FlexFringe"),
        ("a.json", '{"types": [], "alphabet": [], "nodes": [], "edges": []}', "FlexFringe"),
        ("a.json", json.dumps(TWO | {"initial_state": 1}), "'initial_state' is unknown"),
        ("a.json", json.dumps(TWO | {"from": 1}), "'from' is unknown"),
        ("a.json", json.dumps(TWO | {"type": "moore"}), "'type' is unknown"),
        ("a.json", json.dumps(TWO | {"accepting": [1]}), "'accepting' is unknown"),
        ("a.json", '{"initial": 0, "initial": 1}', "given twice"),
        ("a.att", "0\t1\t0\t0\n1\t2\t97\t97\n2\n", "--isymbols"),
        ("a.att", "0\t1\ta\t2.5\n1\t1\tb\n0\n1\n", "weights"),
    ],
    ids=lambda value: value[-20:],
)
def test_what_cannot_be_read_is_refused_by_name(saved, name, text, cause):
    with pytest.raises(InputError, match=cause):
        read_automaton(saved(name, text))


@pytest.mark.parametrize(
    "text",
    [
        "flip/on flip/off flip/on look/on\nlook/off flip/on look/on flip/off look/off\n",
        "trace\r\n# a lamp\r\nflip / on, flip / off, flip / on, look / on\r\n\r\n"
        "look/off;flip/on;look/on;flip/off;look/off;;\r\n",
    ],
)
def test_traces_give_the_smallest_mealy_machine(saved, text):
    found = learn_sample(saved("a.csv", text))
    assert found.automaton == Mealy(
        ["flip", "look"], [[1, 0], [0, 1]], [["on", "off"], ["off", "on"]]
    )
    assert found.proved_minimal


def test_more_outputs_than_states_and_what_traces_refuse(saved):
    assert learn_sample(saved("a.txt", "a/1 b/2 c/3\nc/3 a/1\n")).automaton.size == 1
    assert learn_sample(saved("a.txt", "1/2:yes\n3/4:no\n")).automaton.kind == "dfa"
    with pytest.raises(InputError, match="0 on line 1 and 1 on line 2"):
        learn_sample(saved("a.txt", "a/0 b/0\na/0 b/1\n"))
    with pytest.raises(InputError, match="line 2: 'b' is no step"):
        learn_sample(saved("a.txt", "a/0 b/0\na/0 b\nb/1\n"))
    with pytest.raises(InputError, match="at least 3 states"):
        learn_sample(saved("a.txt", "a/0 a/0 a/1 a/0 a/0 a/1\n"), max_states=2)


JOINED, APART = "\u00e9", "e\u0301"


@pytest.mark.parametrize("typed", [JOINED, APART])
@pytest.mark.parametrize(
    ("symbols", "word"),
    [
        (["t", "e", JOINED], ["t", JOINED]),
        (["t", "e", APART], ["t", APART]),
        (["t", "e", "\u0301"], ["t", "e", "\u0301"]),
    ],
)
def test_an_accent_is_spelled_as_the_alphabet_has_it(saved, typed, symbols, word):
    assert Alphabet(symbols).parse(f"t{typed}") == tuple(word)
    assert read_words(saved("a.txt", f"t{typed}\n"), symbols).words == (tuple(word),)
    for source in (f"(t[{typed}x]+)", saved("a.lark", f'start: "t" "{typed}"+')):
        grammar = load_grammar(source, alphabet=symbols)
        assert grammar.answer([word, word + word[1:], ["t", "e"]]) == [True, True, False]


def test_accents_without_an_alphabet_and_with_one_that_tells_them_apart(saved):
    assert read_words(saved("a.txt", f"{JOINED}\n{APART}\n")).alphabet == (JOINED,)
    assert compare(f"({JOINED}+)", f"({APART}+)")
    assert compare(DFA([JOINED], [[0]], [True]), DFA([APART], [[0]], [True]))
    both = Alphabet([JOINED, *APART])
    assert (both.parse(JOINED), both.parse(APART)) == ((JOINED,), tuple(APART))
    assert not load_grammar(f"({APART})", alphabet=both).run(JOINED)


@pytest.mark.parametrize(("name", "separator"), [("a.csv", ","), ("a.tsv", "\t")])
@settings(max_examples=60)
@given(st.lists(st.text("=+-@'1;", min_size=1, max_size=4), min_size=1, unique=True), st.booleans())
def test_formulas_stay_text_and_come_back(scratch, name, separator, words, are_tokens):
    alphabet = [*"=+-@'1;", *["go"] * are_tokens]
    words = tuple(map(tuple, words))
    labels = tuple(["=A1", "@b"][len(word) % 2] for word in words)
    write_words(scratch / name, alphabet, words, labels)
    lines = (scratch / name).read_text().splitlines()
    for guess in {separator, ";"}:
        cells = [cell for row in csv.reader(lines, delimiter=guess) for cell in row]
        assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)
    listed = read_words(scratch / name, alphabet)
    assert (listed.words, listed.labels) == (words, labels)


def test_an_apostrophe_in_an_older_file_is_a_symbol(saved):
    assert texts(read_words(saved("a.csv", "word,label\n'=1,accept\n=1,reject\n"))) == ["'=1", "=1"]


def test_tables_with_named_columns():
    text = 'My pairs\n;;\nID; Gold ;Text\n1;yes;"a;b"\n;;\n2;no;c;;'
    rows = read_table(enumerate(text.split("\n"), 1), ["text", ("label", "gold")])
    assert [(n, row["text"], row["label"]) for n, row in rows] == [
        (4, "a;b", "yes"),
        (6, "c", "no"),
    ]
    with pytest.raises(InputError, match=r"line 2.*1 cells"):
        list(read_table([(1, "a,b"), (2, "1")], ["b"]))
    assert csv_text(["a"], [["=1", -1]]) == '"a"\n"\'=1",-1\n'


@pytest.mark.parametrize(
    ("name", "symbols"),
    [
        *((name, "01") for name in ("a.txt", "a.csv", "a.jsonl", "a.abbadingo")),
        ("a.txt", "abcdefgh,:#"),
        ("a.csv", 'abcdefghij,"='),
        ("a.tsv", ["go", "stop", "do"]),
    ],
)
def test_long_files_read_as_short_ones_do(tmp_path, monkeypatch, name, symbols):
    rng, path = random.Random(0), tmp_path / name
    words = [tuple(rng.choices(symbols, k=rng.randrange(12))) for _ in range(1500)]
    words.sort(key=lambda word: len(word) % 2)
    write_words(path, symbols, words, [len(word) % 2 == 0 for word in words])
    lines = path.read_text().split("\n")
    lines[900:900] = [""]
    path.write_text("\n".join(lines))
    careful = read_words(path, symbols)
    monkeypatch.setattr(bulk, "LEAST_LINES", 1000)
    monkeypatch.setattr(bulk, "_CHUNK_CHARACTERS", 3000)
    quick = read_words(path, symbols)
    assert isinstance(quick.words, PackedWords)
    assert quick.words == careful.words == tuple(words)
    assert (quick.words[-1], quick.words[2:4]) == (words[-1], tuple(words[2:4]))
    assert (quick.labels, tuple(quick.lines)) == (careful.labels, careful.lines)


@pytest.mark.parametrize(
    ("line", "cause"), [("1:Ture", "line 701"), ("1010:0", "line 11 and reject on line 701")]
)
def test_long_files_are_refused_as_short_ones_are(saved, monkeypatch, line, cause):
    monkeypatch.setattr(bulk, "LEAST_LINES", 1000)
    lines = [f"{number:b}:{1 - number % 2}" for number in range(1200)]
    lines[700] = line
    with pytest.raises(InputError, match=cause):
        read_words(saved("a.txt", "\n".join(lines)))


def test_a_line_begins_with_a_semicolon_that_is_a_symbol_elsewhere(saved):
    listed = read_words(saved("a.txt", "go\ngo go\ngo ; stop\n; wait here\ngo stop\nstop\n"))
    assert listed.words[2:4] == (("go", ";", "stop"), (";", "wait", "here"))


@pytest.mark.parametrize("repeats", [1, 17_000])
def test_fasttext_lines_have_labels(saved, repeats):
    text = "__label__spam buy , now\n__label__ham\thi: you\nbuy __label__ham\n"
    listed = read_words(saved("a.txt", text * repeats))
    assert tuple(listed.words) == (("buy", ",", "now"), ("hi:", "you"), ("buy",)) * repeats
    assert listed.labels == ("spam", "ham", "ham") * repeats


def test_a_flag_diacritic_is_no_symbol(saved):
    with pytest.raises(InputError, match=r"line 1.*flag diacritic"):
        read_automaton(saved("a.att", "0\t1\t@P.CASE.ACC@\t@P.CASE.ACC@\n1\t2\ta\ta\n2\n"))
