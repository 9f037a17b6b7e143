import json
import re
from dataclasses import replace
from html import unescape
from pathlib import Path

import pytest

from rnn2fsa import DFA, Budget, Moore, extract, load_grammar
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.experiments.protocol import Column, Drawing, Plot, Results, ResultTable, Series, Setup
from rnn2fsa.extraction.finite.summary import error_texts, fidelity_lines
from rnn2fsa.loading.opening import open_model
from rnn2fsa.loading.options import ModelOptions
from rnn2fsa.report.html import Subject
from rnn2fsa.report.html.extraction import write_extraction
from rnn2fsa.report.html.views import views_of
from rnn2fsa.report.terminal.console import output_text
from rnn2fsa.report.terminal.experiment import write_results
from tests.extraction.made import network_of
from tests.probabilistic import known as predicting
from tests.verification.handmade import copy_of, save_state_dict

TOMITA4 = load_grammar("tomita4").automaton


def embedded(path):
    """The data of the explorers and then of the charts."""
    pattern = r'<script type="application/json"[^>]*>(.*?)</script>'
    return list(map(json.loads, re.findall(pattern, path.read_text())))


def headline(path):
    return unescape(re.search("<h1[^>]*>(.*)</h1>", path.read_text())[1])


def reported(model, path, **settings):
    opened = open_model(model, ModelOptions(alphabet=settings.pop("alphabet", None)))
    result = extract(opened, budget=Budget(queries=settings.pop("queries", 8000)), **settings)
    write_extraction(path, result, Subject("model", opened))
    return result


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    save_state_dict(copy_of(TOMITA4, "gru"), path := tmp_path_factory.mktemp("model") / "model.pt")
    return path


def test_every_word_shown_has_the_networks_own_answer(flipping, flipping_report):
    network = flipping[0].model
    assert headline(flipping_report) == "We found a rule of 4 states, and the network breaks it."
    rule, ladder, _ = embedded(flipping_report)
    assert len(rule["replayed"]) == len(flipping[1].faults) + len(flipping[1].families) > 0
    for text, said, _ in ladder["replayed"]:
        assert output_text(network.replay(network.alphabet.parse(text))) == said


def test_the_error_begins_where_the_network_leaves_the_rule(flipping_report):
    charts = embedded(flipping_report)[-1]
    errors = charts["errors"]
    for name, error in zip(errors["ranges"], errors["curves"][charts["rule"]], strict=True):
        assert (error > 0) == (int(name.split("–")[-1]) > 40), name


def test_hidden_states_take_the_colour_of_the_state_that_they_encode(tmp_path):
    result = reported(network_of(TOMITA4), path := tmp_path / "a.html")
    assert headline(path).endswith("and no word that breaks it.")
    assert "That is not a proof." in path.read_text()
    assert f"up to {result.evidence.exhaustive_length} symbols was tried" in path.read_text()
    hidden = embedded(path)[-1]["hidden"]
    colours = hidden["colourings"][result.ladder.index(result.rule)]["colours"]
    pairs = set(zip(map(tuple, hidden["points"]), colours, strict=True))
    assert len(set(colours)) == 4 and len(pairs) == len(dict(pairs))


def test_the_page_finds_no_faults_of_its_own(flipping, tmp_path):
    result = extract(network_of(TOMITA4), budget=Budget(queries=8000))
    write_extraction(path := tmp_path / "a.html", result, Subject("model", flipping[0]))
    assert not result.faults and not embedded(path)[0]["replayed"]
    assert "no word that breaks it" in headline(path)


def test_the_page_has_the_terminals_figures_and_families(flipping, flipping_report):
    result, page = flipping[1], unescape(flipping_report.read_text())
    assert result.families and fidelity_lines(result)
    figures = [*fidelity_lines(result), *error_texts(result.evidence, result.best)]
    assert all(text in page for text in [*figures, *(each.regex for each in result.families)])


def test_an_unreliable_rule_says_so_first(flipping, tmp_path):
    result = replace(flipping[1], fidelity=replace(flipping[1].fidelity, reliable=False))
    write_extraction(path := tmp_path / "a.html", result, None)
    assert headline(path).startswith("No small automaton")


def test_a_moore_ladder_gives_the_networks_answer(tmp_path):
    count = Moore("ab", [[1, 0], [2, 1], [3, 2], [0, 3]], ["w", "x", "y", "z"])
    reported(network_of(count), path := tmp_path / "a.html")
    replayed = embedded(path)[1]["replayed"]
    assert replayed and all(said == count.run(text) for text, said, _ in replayed)


def test_states_show_the_users_words_in_pages_and_pictures(cli, model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("words.txt").write_text("".join(f"{number:b}\n" for number in range(200)))
    flags = "--words", "words.txt", "--max-queries", 8000, "--run", "run", "--json"
    printed = cli("extract", model, *flags, "-o", "a.html", "-o", "a.svg").stdout
    assert cli("convert", "run", "-o", "b.svg").exit_code == 0
    assert Path("a.svg").read_text() == Path("b.svg").read_text()
    for state in json.loads(printed)["visitors"]:
        assert f"{state['count']} words" in Path("a.svg").read_text()
        assert f"<code>{state['examples'][0]}</code>" in Path("a.html").read_text()


def test_a_proof_of_another_rung_is_not_claimed_for_the_rule(flipping, tmp_path):
    closer = replace(flipping[1].rule, choosing_error=-1)
    result = replace(flipping[1], ladder=(*flipping[1].ladder, closer), faults=(), stopped="proved")
    write_extraction(path := tmp_path / "a.html", result, None)
    assert "proved" not in headline(path)


def test_a_language_model_gets_divergences(tmp_path):
    result = reported(predicting.network_of(predicting.FOUR), path := tmp_path / "a.html")
    curves = embedded(path)[-1]["errors"]["curves"]
    assert max(curves[result.ladder.index(result.best)]) < 1e-4 < min(curves[0])


def test_a_stack_and_a_black_box(tmp_path):
    def balanced(word):
        depths = [word[:n].count("(") - word[:n].count(")") for n in range(min(len(word), 60) + 1)]
        return len(word) <= 60 and min(depths) == depths[-1] == 0 and max(depths) < 7

    reported(balanced, path := tmp_path / "a.html", alphabet="()", kind="pushdown")
    assert "and a stack" in headline(path)
    assert "follows it to depth 6" in path.read_text()
    assert "hidden states cannot be seen" in path.read_text()


def test_word_classes_are_measured_as_they_were_extracted(cli, request, tmp_path):
    sentences, path = request.config.rootpath / "tests/samples/sentence-1.pt", tmp_path / "a.html"
    assert cli("extract", sentences, "--max-queries", 5000, "-o", path).exit_code == 0
    assert embedded(path)[0]["symbols"] == ["noun-sg", "noun-pl", "other"]
    assert embedded(path)[-1]["hidden"]


def test_extract_and_later_convert_write_a_report(cli, model, tmp_path):
    first, later, run = tmp_path / "a.HTML", tmp_path / "b.html", tmp_path / "run"
    flags = "--max-queries", 8000, "--kind", "mealy", "--run", run
    assert cli("extract", model, *flags, "-o", first).stdout.endswith(f"is in {first}.\n")
    assert cli("convert", run, "-o", later).exit_code == 0
    assert embedded(first)[0] == embedded(later)[0]
    assert embedded(first)[0]["exhibits"][0]["kind"] == "mealy"
    assert embedded(first)[-1]["errors"] and "does not hold the network" in later.read_text()
    assert ".html" in cli("extract", model, "-o", tmp_path / "a.doc").stderr


def test_verify_writes_each_verdict(cli, model, tmp_path):
    path = tmp_path / "a.html"
    assert cli("verify", model, "--against", "tomita4", "-o", path).exit_code == 0
    assert headline(path).startswith("Proved")
    printed = cli("verify", model, "--regex", "1*", "-o", path, "--json")
    assert printed.exit_code == 1 and headline(path).startswith("Differs")
    found = json.loads(printed.stdout)
    examples = [family["example"] for family in found["families"]]
    words = list(map("".join, [*found["counterexamples"], *examples]))
    assert embedded(path)[0]["replayed"] == [[word, "accept", None] for word in words]
    (grammar := tmp_path / "g.lark").write_text('start: "0" start "1" | "1"')
    assert cli("verify", model, "--against", grammar, "-o", path).exit_code == 1
    assert "no automaton to draw" in path.read_text()

    refused = cli("verify", model, "--against", "tomita4", "-o", tmp_path / "a.svg")
    assert refused.exit_code == 2 and "--certificate" in refused.stderr


def test_an_experiments_report_refers_to_no_other_file(tmp_path):
    series = [Series("<i>", [0, 1], [1, 0])]
    results = Results(
        summary="<script>x</script>",
        runs=[],
        tables=[
            ResultTable(
                "t", (Column("a", "<u>"), Column("b", "b", "share")), [{"a": "<s>", "b": 1}]
            )
        ],
        drawings=[Drawing("d", '"<d>', TOMITA4)],
        plots=[Plot(name="p", caption='"><p>', x_label="x", y_label="y", series=series)],
    )
    setup = Setup(preset="smoke", tasks=(), models=(), data=(), folder=tmp_path, seed=0, device="")
    page = write_results("made", setup, results, [tmp_path / "report.html"]).read_text()
    assert page == (tmp_path / "index.html").read_text() and ">100%<" in page
    assert [link[:19] for link in re.findall('(?:src|href)="(.*?)"', page)] == [
        "data:image/svg+xml;"
    ]
    assert not re.search('<script>x|<u>|<s>|<d>|"><p>', page)


def test_the_most_visited_states_are_those_of_the_words():
    size = 5000
    ring = DFA("ab", [[(n + 1) % size, 4000] for n in range(size)], [True] * size)
    words = WordBatch.encode(ring.alphabet, ["b" + "a" * 10] * 3)
    [view] = views_of(ring, words, hide_dead=False, is_main=True)
    states = set(map(int, re.findall(r'"state-(\d+)"', view["svg"])))
    assert states == {0, *range(4000, 4011), 1, 4011}  # of which the last two are only named
    assert "12 of 5,000. They get 100%" in view["note"]
