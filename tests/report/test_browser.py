import io
import math
import string

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from rnn2fsa import DFA, Budget, Moore, Pushdown, extract, load_grammar
from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.loading.opening import open_model
from rnn2fsa.report.html import Subject
from rnn2fsa.report.html.conversion import write_converted
from rnn2fsa.report.html.exhibits import exhibit, explorer
from rnn2fsa.report.html.extraction import write_extraction
from rnn2fsa.report.terminal.console import output_text
from rnn2fsa.sweeps.model_tables import write_sweep
from rnn2fsa.sweeps.models import Group, ModelSweep
from tests.extraction.made import network_of
from tests.formats.awkward import machines
from tests.probabilistic.known import FOUR

FEW = settings(max_examples=15, suppress_health_check=list(HealthCheck))
NO_NETWORK = "this page runs no network"
AWKWARD = ["</script><script>alert(1)</script>", "<img src=x onerror=alert(2)>", "<!--", "a b", '"']
ANSWERS = """([{symbols, shown, exhibits: [exhibit]}, texts]) => {
    const alphabet = new Alphabet(symbols, shown);
    const run = (text) => RUNNERS[exhibit.kind](exhibit, alphabet.parse(text).word, alphabet);
    return texts.map((text) => run(text).answer);
}"""


@pytest.fixture
def answers(visit, tmp_path, request):
    """What the page's script answers, for an automaton and words as they are typed."""
    (blank := tmp_path / "blank.html").write_text("<!doctype html>")
    page = visit(blank)
    for name in ("words.js", "machines.js"):
        page.add_script_tag(path=request.config.rootpath / "rnn2fsa/report/html/assets" / name)

    def answered(automaton, words):
        shown = explorer(automaton.alphabet, [exhibit(automaton, "it")])
        return page.evaluate(ANSWERS, [shown, list(map(automaton.alphabet.format, words))])

    return answered


def marked(page, explorer_id):
    return page.locator(f"#{explorer_id} .node.current").get_attribute("data-part")


@FEW
@given(automaton=machines(), data=st.data())
def test_the_script_reads_and_answers_words_as_python_does(answers, automaton, data):
    word = st.lists(st.sampled_from(automaton.alphabet), min_size=automaton.kind == "mealy")
    words = data.draw(st.lists(word, min_size=8, max_size=8))
    assert answers(automaton, words) == [output_text(automaton.run(each)) for each in words]


def test_the_script_keeps_a_stack_and_multiplies_probabilities(answers):
    moves = [(0, "(", 0, "r"), (0, "[", 1, "s"), (1, "[", 1, "s"), (1, "]", 0, None, "s")]
    stack = Pushdown("([])x", [*moves, (0, ")", 0, None, "r"), (0, "x", 1)], [True, False])
    words = ["", "()", "([])", "(", ")", "[)", "x", "[[]]", "(x]", "([])[]", "]()"]
    assert answers(stack, words) == [output_text(stack.run(word)) for word in words]
    assert answers(stack, words).count("accept") == 4

    words = ["", "ab", "ba" * 2000]
    for word, answer in zip(words, answers(FOUR, words), strict=True):
        figure, _, power = answer.removeprefix("probability ").partition("e")
        logarithm = math.log(float(figure)) + int(power or 0) * math.log(10)
        assert logarithm == pytest.approx(FOUR.log_probability(word), abs=1e-3)


def test_a_typed_word_gets_only_the_automatons_answer(visit, flipping, flipping_report):
    page, (_, result) = visit(flipping_report), flipping
    page.fill("#rule-word", "100")
    assert marked(page, "rule") == "state-2"
    assert "the rule gives accept" in page.inner_text("#rule .answer")
    page.fill("#rule-word", "0" * 77)  # on which the network differs, though nobody replayed it
    assert NO_NETWORK in page.inner_text("#rule .answer")
    page.fill("#rule-word", "012")
    assert '"2" is not a symbol' in page.inner_text("#rule .answer")

    page.click(".faults .word >> nth=0")
    assert page.input_value("#rule-word") == "".join(result.faults[0].word)
    assert "gives reject. The network, replayed, gave accept" in page.inner_text("#rule .answer")


def test_it_works_by_keyboard(visit, flipping, flipping_report):
    page, (_, result) = visit(flipping_report), flipping

    def tab_to(selector):
        for _ in range(40):
            page.keyboard.press("Tab")
            if page.evaluate("(s) => document.activeElement.matches(s)", selector):
                return
        pytest.fail(f"Tab does not reach {selector}")

    tab_to("#rule .viewer")
    width = page.locator("#rule svg").bounding_box()["width"]
    page.keyboard.press("+")
    assert page.locator("#rule svg").bounding_box()["width"] > 1.3 * width
    tab_to("#rule-word")
    page.keyboard.type("000")
    tab_to("#rule [type=range]")
    seen = []
    for key in ("Home", "ArrowRight", "ArrowRight", "End"):
        page.keyboard.press(key)
        seen.append(marked(page, "rule"))
    assert seen == ["state-0", "state-1", "state-2", "state-3"]

    tab_to("#rungs input")
    page.keyboard.press("ArrowUp")
    below = result.ladder[result.ladder.index(result.best) - 1]
    title = "the rule" if below is result.rule else f"the rung of {below.states} state"
    assert page.get_attribute("#rungs :checked", "aria-label").endswith(f" {below.states} states")
    assert title in page.inner_text("#ladder .answer")
    assert title in page.inner_text("#errors .legend")


def test_a_rungs_counterexample_plays_through_that_rung(visit, flipping, flipping_report):
    page, (_, result) = visit(flipping_report), flipping
    page.evaluate("matchMedia = () => ({matches: false})")  # a reader who does not mind motion
    page.click("#rungs .word >> nth=0")
    assert page.locator("#ladder [data-part^=state]").count() == result.ladder[0].states
    assert "replayed" in page.inner_text("#ladder .answer")
    page.click(".faults .word >> nth=0")
    assert page.inner_text("#rule [data-move=play]") == "Pause"
    page.wait_for_selector("#rule .place:text-matches('^After [1-9]')")


@pytest.mark.parametrize(("scheme", "is_dark"), [("light", False), ("dark", True)])
def test_both_schemes_fit_a_narrow_screen(visit, flipping_report, scheme, is_dark):
    page = visit(flipping_report, width=340, color_scheme=scheme)
    assert page.eval_on_selector("html", "(page) => page.scrollWidth === page.clientWidth")
    assert page.locator("#hidden circle").count() == 1500
    for part in ("header", "#rule .frame"):
        shot = np.array(Image.open(io.BytesIO(page.locator(part).screenshot())).convert("L"))
        assert (np.median(shot) < 60) == is_dark and np.ptp(shot) > 150


def test_a_large_automaton_shows_its_busiest_states_and_zooms(visit, tmp_path):
    automaton = load_grammar("random:120:2").automaton
    write_converted(path := tmp_path / "large.html", automaton, "random")
    page = visit(path)
    assert page.locator("[data-part^=state]").count() < 40
    page.fill("#automaton-word", word := "0110" * 50)
    page.click("text=Whole >> nth=0")
    assert page.locator("[data-part^=state]").count() == automaton.size
    state = automaton.initial
    for symbol in word:
        state = automaton.step(state, symbol)
    assert marked(page, "automaton") == f"state-{state}"
    for _ in range(4):
        page.click("[data-zoom=in]")
    assert page.evaluate("(b => b.scrollWidth > b.clientWidth)(document.querySelector('.viewer'))")


def test_a_word_that_leaves_the_picture_is_followed(visit, tmp_path):
    ring = DFA("ab", [[(n + 1) % 600, 0] for n in range(600)], [True] * 600)
    write_converted(path := tmp_path / "ring.html", ring, "ring")
    page = visit(path)
    page.fill("#automaton-word", "a" * 300)
    assert marked(page, "automaton") == "state-300"
    assert page.inner_text("[aria-pressed=true]") == "This word's path"
    page.click("[data-move=back]")
    assert marked(page, "automaton") == "state-299"
    page.fill("#automaton-word", "a")
    assert page.inner_text("[aria-pressed=true]") == "Most visited"


def test_a_newcomer_is_told_the_symbols_and_can_step_what_was_typed(visit, tmp_path):
    symbols = string.ascii_lowercase + "()[]"
    write_converted(path := tmp_path / "a.html", DFA(symbols, [[1] * 30] * 2, [0, 1]), "any")
    page = visit(path)
    assert "double outline" in page.inner_text(".key")
    page.fill("#automaton-word", "ab!")
    assert page.inner_text(".answer").endswith("Use these: ( ) [ ] a–z")
    page.fill("#automaton-word", "ab")
    for place in ("At the start", "After 1 of 2", "After 2 of 2"):
        page.click("[data-move=step]")
        assert page.inner_text(".place").startswith(place)


def test_a_language_model_opens_legibly_and_compares_like_with_like(visit, language_model_report):
    path, result = language_model_report
    page, gap = visit(path, width=500), result.faults[0]
    scales = "(pictures) => pictures.map((each) => each.clientWidth / each.viewBox.baseVal.width)"
    assert min(page.eval_on_selector_all(".viewer > svg", scales)) > 0.79
    page.click(".faults .word >> nth=0")
    own, network = page.locator("#rule .answer strong").all_inner_texts()
    following = f"for {gap.symbol or 'the end'} next"
    assert own == f"{gap.automaton:.3f} {following}" and network == f"{gap.network:.3f} {following}"


def test_the_ladder_shows_its_rule_and_names_its_picture(visit, flipping_report):
    page = visit(flipping_report)
    assert page.eval_on_selector("#rungs", "(box) => box.scrollHeight <= box.clientHeight")
    page.click("#rungs tbody tr >> nth=0")
    assert page.inner_text("#rung-title") == "The rung of 1 state"


def test_a_sweeps_counterexamples_are_whole_and_can_be_stepped(visit, tmp_path):
    even, word = DFA("01", [[0, 1], [1, 0]], [True, False]), "01" * 41
    row = {"group": 1, "alphabet": even.alphabet, "error": None, "short_error": 0.0}
    rows = [
        row | {"model": "bad.pt", "counterexample": list(word), "network_answer": "accept"},
        row | {"model": "good.pt", "counterexample": None},
    ]
    write_sweep(ModelSweep(rows, [Group(1, even, ("a", "b"))], 0), path := tmp_path / "a.html")
    page = visit(path, width=1280)
    assert page.inner_text("h1") == "2 models gave 1 rule. 1 breaks its rule."
    fits = "(boxes) => boxes.every((box) => box.scrollWidth <= box.clientWidth)"
    assert page.eval_on_selector_all(".scrolls", fits) and page.inner_text(".word") == word
    page.click(".word")
    assert "gives reject. The network, replayed, gave accept" in page.inner_text(".answer")


def test_symbols_outputs_and_file_names_stay_text(visit, tmp_path):
    machine = Moore(AWKWARD, [[1, 0, 0, 1, 0], [0, 1, 1, 1, 0]], ["<b>", "</noscript>&amp;"])
    opened = open_model(network_of(machine, flips_after=12))
    result = extract(opened, budget=Budget(queries=8000))
    name = "</title><script>alert(3)</script>\udcff{{ 7 * 7 }}.pt"
    write_extraction(path := tmp_path / "awkward.html", result, Subject(name, opened))
    page = visit(path)
    assert page.inner_text("header bdi") == name.replace("\udcff", "\\udcff")
    page.click(".faults .word >> nth=0")
    assert Alphabet(AWKWARD).parse(page.input_value("#rule-word")) == result.faults[0].word
    assert f"gave {result.faults[0].network}." in page.inner_text("#rule .answer")
    page.fill("#rule-word", AWKWARD[1])
    assert AWKWARD[1] in page.inner_text("#rule .tape")
    assert page.locator("img, b").count() == 0


def test_an_automaton_past_the_limit_says_that_it_cannot_step(visit, tmp_path, monkeypatch):
    monkeypatch.setattr("rnn2fsa.report.html.exhibits.MAX_STEPPED_CELLS", 3)
    write_converted(path := tmp_path / "a.html", DFA("01", [[0, 1], [1, 0]], [1, 0]), "even")
    assert "too large to be stepped" in visit(path).inner_text(".answer")
