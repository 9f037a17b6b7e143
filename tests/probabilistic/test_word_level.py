"""A language model over more words than can be read gets a rule over classes of them."""

from pathlib import Path

import numpy as np
import pytest

import rnn2fsa
from rnn2fsa import Budget
from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.extraction.kinds import kind_named
from rnn2fsa.networks.language_models import SteppedLanguageModel
from rnn2fsa.networks.protocol import Stepper

EACH = 400
WORDS = [f"{part}{n}" for part in ("det", "noun", "verb") for n in range(EACH)]
# After the start or a verb, a determiner and a noun: the odds of each part, and of the end.
NEXT = np.array([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0.6, 0.4]]) + 1e-9
ZIPF = 1 / np.arange(1, EACH + 1) / (1 / np.arange(1, EACH + 1)).sum()
LOGITS = np.log(np.column_stack([np.kron(NEXT[:, :3], ZIPF), NEXT[:, 3]]), dtype=np.float32)


class Clauses(Stepper):
    alphabet, classes, initial_state = Alphabet(WORDS), tuple(range(3 * EACH + 1)), np.float32([0])

    def step(self, states, symbols):
        return np.float32((symbols[:, None] // EACH + 1) % 3)

    def read(self, states):
        return LOGITS[states[:, 0].astype(int)]


MODEL = SteppedLanguageModel(Clauses(), range(3 * EACH), 3 * EACH)


@pytest.mark.parametrize("own", [False, True])
def test_the_parts_of_speech_and_their_order_are_found(own, tmp_path):
    words = MODEL.sample(400) if own else None
    result = rnn2fsa.extract(MODEL, words=words, budget=Budget(queries=4000), run=tmp_path)
    assert result.word_classes == {
        f"{part}0/{part}1": tuple(word for word in WORDS if word.startswith(part))
        for part in ("det", "noun", "verb")
    }
    assert result.rule.states == 3 and result.rule.divergence < 0.01
    after = result.rule.automaton.next_symbols("det0/det1 noun0/noun1")
    assert after["verb0/verb1"] == pytest.approx(0.6, abs=0.01)
    assert result.queries <= 4000 and result.evidence.generated is not own
    again = rnn2fsa.extract(MODEL, words=words, budget=Budget(queries=2000), run=tmp_path)
    assert rnn2fsa.load_extraction(tmp_path).word_classes == result.word_classes
    assert again.rule.states == 3


def test_a_fault_is_a_real_sentence_with_the_networks_own_probability():
    result = rnn2fsa.extract(MODEL, max_states=1, budget=Budget(queries=2000))
    gap = next(gap for gap in result.faults if gap.word and gap.symbol)
    chances = MODEL.next_symbols(gap.sentence)
    assert gap.network == pytest.approx(sum(chances[w] for w in result.word_classes[gap.symbol]))
    summary = str(kind_named(result.kind).summary(result))
    assert " ".join(gap.sentence) in summary and "held-out sentences" in summary


@pytest.mark.parametrize("budget", [Budget(queries=1), Budget(seconds=1e-6)])
def test_the_smallest_limit_gives_a_placeholder(budget):
    assert rnn2fsa.extract(MODEL, budget=budget).is_placeholder


def test_a_stored_run_of_format_2_opens_with_its_classes():
    result = rnn2fsa.load_extraction(Path(__file__).parents[1] / "samples" / "run-probabilistic-2")
    assert result.rule.states == 2 and result.word_classes["det0/det1"] == tuple(WORDS[:EACH])
    assert all(len(gap.sentence) == len(gap.word) for gap in result.faults)
    assert kind_named(result.kind).still_holds(result, MODEL)
