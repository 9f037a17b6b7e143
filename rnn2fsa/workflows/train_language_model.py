"""Train a language model on a list of words, a grammar or a probabilistic automaton."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np
import torch

from rnn2fsa.automata.alphabet import Alphabet, Word
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.probabilistic import ProbabilisticDFA
from rnn2fsa.automata.spelling import sorted_alphabet
from rnn2fsa.budget import Budget, Meter
from rnn2fsa.display import Displayed
from rnn2fsa.errors import InputError
from rnn2fsa.extraction.runs import digest
from rnn2fsa.files import PathLike
from rnn2fsa.languages.grammar import GrammarLike, load_grammar
from rnn2fsa.languages.sampling import levelled_odds
from rnn2fsa.languages.word_files import WordList, read_words
from rnn2fsa.networks.checkpoint import save_checkpoint
from rnn2fsa.networks.language_models import END_CLASS, LanguageModel
from rnn2fsa.networks.recurrent.classifier import Classifier, Shape
from rnn2fsa.networks.training import language_modelling
from rnn2fsa.networks.training.examples import MAX_TRAINED_LENGTH, MIN_WORDS
from rnn2fsa.networks.training.pacing import Pace, words_to_draw
from rnn2fsa.networks.training.trainer import Check, Schedule, Stop, fit, seeded
from rnn2fsa.workflows.labelled import is_sample
from rnn2fsa.workflows.targets import MODEL_SUFFIXES, weighted_automaton
from rnn2fsa.workflows.training_start import EMBEDDING, default_rate, started, unfinished_path

Source = GrammarLike | ProbabilisticDFA | WordList | Sequence[str | Sequence[str]]

_DRAWN_WORDS, _DRAWN_SYMBOLS = 100_000, 2_000_000
_MOST_HELD_OUT = 4000


@dataclass(frozen=True, kw_only=True)
class TrainedLanguageModel(Displayed):
    """Losses are cross-entropies in nats a symbol, the end included, on held-out words."""

    network: LanguageModel
    loss: float
    baseline: float  # of the symbols' frequencies alone
    tested: int
    steps: int
    stop: Stop
    resumed_at: int
    seconds: float


def train_language_model(
    source: Source,
    *,
    output: PathLike | None = None,
    alphabet: Iterable[str] | None = None,
    cell: str = "gru",
    size: int = 32,
    layers: int = 1,
    max_length: int | None = None,
    steps: int = 5000,
    rate: float | None = None,
    budget: Budget | None = None,
    seed: int = 0,
    device: str = "cpu",
    progress: Callable[[Check], None] | None = None,
) -> TrainedLanguageModel:
    """Learn to predict the next symbol and the end of the word. The settings are those of `train`.

    A word counts as often as it is listed. Of labelled words, the accepted ones are taken.
    """
    shape = Shape(cell=cell, size=size, layers=layers, embedding=EMBEDDING)
    rate = default_rate(cell, size * layers) if rate is None else rate
    meter, unfinished = started(budget, steps, rate, seed, device), unfinished_path(source, output)
    rng = np.random.default_rng(seed)
    symbols, words = _words(
        source, None if alphabet is None else Alphabet(alphabet), max_length, rng, meter
    )
    if len(words) < MIN_WORDS or words.lengths.max() > MAX_TRAINED_LENGTH:
        raise InputError(
            f"There are {len(words):,} words of up to {words.lengths.max(initial=0):,} symbols. "
            f"Give at least {MIN_WORDS}, of up to {MAX_TRAINED_LENGTH:,} symbols."
        )
    held_out = min(len(words) // 10, _MOST_HELD_OUT)
    parts = np.split(rng.permutation(len(words)), [held_out, 2 * held_out])
    test, development, training = map(words.take, parts)
    with seeded(seed):
        module = Classifier(shape, len(symbols) + 1, len(symbols) + 1).to(device)
    pace = Pace(module, meter)
    task = language_modelling.Predicting(module, training, development, pace)
    test = test.take(pace.to_test(test))
    schedule = Schedule(
        steps=steps,
        rate=rate,
        final_rate=rate / 50,
        decay=0.1,
        check_every=50,
        patience=20,
        seconds=pace.seconds_to_train(),
    )
    fitted = fit(
        module,
        task.loss,
        task.score,
        schedule,
        seed=seed,
        optimiser=partial(torch.optim.Adam, betas=(0.9, 0.99), foreach=True),
        resume=unfinished,
        data_id=f"{symbols} {digest(words.symbols, words.offsets)}",
        progress=progress,
    )
    outputs = (*symbols, END_CLASS)
    network = language_modelling.as_model(module, symbols, outputs, device)
    if output is not None and unfinished is not None:
        save_checkpoint(
            output,
            module,
            architecture={"name": language_modelling.NAME, **asdict(shape)},
            alphabet=symbols,
            outputs=outputs,
            training={"seed": seed, "steps": fitted.best.step},
        )
        unfinished.unlink(missing_ok=True)
    seen, met = (
        np.append(np.bincount(part.symbols, minlength=len(symbols)), len(part))
        for part in (training, test)
    )
    return TrainedLanguageModel(
        network=network,
        loss=float(-network.logarithms(test)[0].sum() / met.sum()),
        baseline=float(-met @ np.log((seen + 0.5) / (seen + 0.5).sum()) / met.sum()),
        tested=len(test),
        steps=fitted.history[-1].step,
        stop=fitted.stop,
        resumed_at=fitted.resumed_at,
        seconds=meter.seconds,
    )


def _words(
    source: Any,
    alphabet: Alphabet | None,
    max_length: int | None,
    rng: np.random.Generator,
    meter: Meter,
) -> tuple[Alphabet, WordBatch]:
    if max_length is not None and not 0 < max_length <= MAX_TRAINED_LENGTH:
        raise InputError(f"The longest word is {max_length:,}. Give 1 to {MAX_TRAINED_LENGTH:,}.")
    words: Sequence[Word]
    if automaton := weighted_automaton(source):
        if not automaton.has_end:
            raise InputError("The automaton's words never end. Give one with ends, or its sample.")
        own, seed = automaton.alphabet, int(rng.integers(1 << 31))
        pilot = automaton.sample(100, max_length=max_length, seed=seed)
        count = min(_DRAWN_WORDS, 100 * _DRAWN_SYMBOLS // sum(map(len, pilot), 100))
        words = automaton.sample(words_to_draw(count, meter), max_length=max_length, seed=seed)
    elif is_sample(source) or isinstance(source, list | tuple):
        if max_length is not None:
            raise InputError("--max-length is for words drawn from a grammar. Leave it out.")
        own, words = _listed(source, alphabet)
    else:
        grammar, longest = load_grammar(source, alphabet=alphabet), max_length or 30
        own, count = grammar.alphabet, min(_DRAWN_WORDS // 5, _DRAWN_SYMBOLS // longest)
        odds = levelled_odds(grammar, np.arange(longest + 1), rng)
        # Short words are the commoner, so that a word may end wherever the grammar allows.
        parts = [
            grammar.draw(True, words_to_draw(count, meter), np.arange(longest // n + 1), rng, odds)
            for n in (1, 2, 4)
        ]
        if not (words := WordBatch.join(parts).decode(own)):
            raise InputError(
                f"{grammar.name} has no member of up to {longest:,} symbols. Raise --max-length."
            )
    symbols = alphabet or own
    return symbols, WordBatch.encode(symbols, words)


def _listed(source: Any, alphabet: Alphabet | None) -> tuple[Alphabet, Sequence[Word]]:
    if isinstance(source, list | tuple) and alphabet is not None:
        return alphabet, list(map(alphabet.word, source))
    if isinstance(source, list | tuple):
        words = list(map(tuple, source))
        return sorted_alphabet(Alphabet(dict.fromkeys(s for word in words for s in word))), words
    if isinstance(source, dict) or str(source).lower().endswith(MODEL_SUFFIXES):
        raise InputError(
            "A language model learns from words. Give a word file, a list or a grammar."
        )
    listed = source if isinstance(source, WordList) else read_words(source, alphabet)
    if listed.labels is None:
        return listed.alphabet, listed.words
    if not all(isinstance(label, bool) for label in listed.labels):
        raise InputError(
            "The words have classes, which a language model cannot use. Give them without labels."
        )
    return listed.alphabet, [
        w for w, label in zip(listed.words, listed.labels, strict=True) if label
    ]
