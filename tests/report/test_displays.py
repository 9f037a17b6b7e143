import rnn2fsa
from rnn2fsa import Budget


def test_an_extraction_shows_its_rule_and_faults(flipping):
    result = flipping[1]
    shown = result._repr_html_()
    assert "a DFA of 4 states" in shown and "".join(result.faults[0].word) in shown
    assert "<img" in shown and "<script" not in shown


def test_a_verification_says_which_words_count(flipping):
    verified = rnn2fsa.verify(flipping[0], "tomita4", within="0*")
    shown = verified._repr_html_()
    assert "false accept" in shown and "that --within allows" in shown and "<img" in shown


def test_training_and_repair_show_their_baselines():
    trained = rnn2fsa.train("tomita4", size=2, steps=1)
    assert "majority baseline" in trained._repr_html_()
    repaired = rnn2fsa.repair(trained.network, "tomita4", budget=Budget(seconds=0.3))
    assert "constant" in repaired._repr_html_()


def test_a_language_model_shows_its_loss(tmp_path):
    (path := tmp_path / "words.txt").write_text("".join(f"{n:b}\n" for n in range(200)))
    trained = rnn2fsa.train_language_model(path, size=2, steps=1)
    assert f"{trained.loss:.4f} nats" in trained._repr_html_()


def test_learners_show_their_automata_and_symbols_stay_text():
    learned = rnn2fsa.learn(rnn2fsa.load_grammar("tomita4").automaton)._repr_html_()
    assert "a DFA of 4 states" in learned and "<img" in learned
    sample = {"<b>": True, "<": False, "b": False}
    shown = rnn2fsa.learn_sample(sample, max_states=1)._repr_html_()
    assert "&lt;b&gt;" in shown and "<b>" not in shown
