"""A network that reads sentences, as a teacher over classes of words.

One real word stands for each class. So every query is a sentence that the network really reads,
and a counterexample can be pasted into it. What that simplification costs is in the fidelity on
held-out sentences, where the network reads the true words and the automaton their classes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata.alphabet import Alphabet, Word
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Automaton, Output
from rnn2fsa.automata.spelling import quoted
from rnn2fsa.budget import Meter
from rnn2fsa.errors import InputError
from rnn2fsa.extraction.result import Result
from rnn2fsa.extraction.words.samples import Sample
from rnn2fsa.files import PathLike
from rnn2fsa.languages.word_classes import WordClasses, word_classes_from
from rnn2fsa.languages.word_files import WordList
from rnn2fsa.learning.queries import Queries
from rnn2fsa.loading.opening import OpenedModel
from rnn2fsa.networks.protocol import Model
from rnn2fsa.networks.recurrent.network import RecurrentNetwork
from rnn2fsa.networks.text.corpus_summary import CorpusSummary
from rnn2fsa.networks.text.sentence_network import text_of

OTHER = "other"

_WRONG_SHOWN = 5
_FEWEST_FITTED, _MOST_FITTED = 100, 5000
_MOST_MEASURED = 5000  # sentences, since that is done after the time limit
_HELD_OUT_ONE_IN = 4  # of the user's own sentences


@dataclass(frozen=True, kw_only=True)
class ClassTeacher:
    network: Model  # over words
    opened: OpenedModel  # over classes
    class_of: Ints  # for each word of the network
    standing: Word  # the word that stands for each class
    fitting: WordBatch  # sentences for the rule; `opened.words` are others
    held_out: WordBatch
    tests: Sequence[tuple[Word, Output]]

    def fitting_sample(self, meter: Meter) -> Sample:
        """The classes of real sentences, with the network's answers on their own words."""
        answered = Sample.asked(self.fitting, Queries(self.network, meter))
        return Sample.of(answered.words.mapped(self.class_of), answered.labels)

    @cached_property
    def _answered(self) -> Sample:
        """The held-out sentences, less any that the network scores as NaN."""
        return Sample.of(self.held_out, self.network.classify(self.held_out)).answered()

    def fidelity(self, automaton: Automaton) -> float:
        """The share of held-out sentences on which it answers as the network does."""
        classes = self._answered.words.mapped(self.class_of).decode(automaton.alphabet)
        said = [self.network.classes[code] for code in self._answered.labels]
        return float(
            np.mean([a == b for a, b in zip(automaton.answer(classes), said, strict=True)])
        )

    @property
    def constant_fidelity(self) -> float:
        return float(np.bincount(self._answered.labels).max() / len(self._answered.words))

    def mistakes(self) -> list[tuple[Word, Output]]:
        """The test sentences that the network gets wrong, shortest first, with its answers."""
        answers = self.network.answer([sentence for sentence, _ in self.tests])
        wrong = [test for test, said in zip(self.tests, answers, strict=True) if said != test[1]]
        wrong.sort(key=lambda test: len(test[0]))
        replayed = self.network.replay_all([sentence for sentence, _ in wrong])
        pairs = zip(wrong, replayed, strict=True)
        return [(sentence, said) for (sentence, right), said in pairs if said != right]

    def annotated(self, result: Result[Any]) -> Result[Any]:
        names = self.opened.model.alphabet
        pairs = ", ".join(f"{n} ({word})" for n, word in zip(names, self.standing, strict=True))
        notes = [f"The symbols are classes of words, each read as one word: {pairs}"]
        if count := len(self._answered.words):
            notes.append(
                f"Fidelity on {count:,} held-out sentences, in their own words: "
                f"{self.fidelity(result.rule.automaton):.2%} for the rule, "
                f"{self.fidelity(result.best.automaton):.2%} for the best rung, "
                f"{self.constant_fidelity:.2%} for a constant answer."
            )
        else:
            notes.append("To measure the fidelity on real sentences, give some with --words.")
        if self.tests:
            wrong = self.mistakes()
            notes.append(
                f"The network itself is wrong on {len(wrong):,} of {len(self.tests):,} short test "
                f"sentences{'. The shortest:' if wrong else '.'}"
            )
            notes += [
                f"  {' '.join(s)}  (it wrongly {_saying(said)})" for s, said in wrong[:_WRONG_SHOWN]
            ]
        return replace(result, notes=(*result.notes, *notes))


class _OverClasses(Model):
    """For a network that cannot be stepped."""

    def __init__(self, network: Model, names: Alphabet, standing: Ints) -> None:
        self.alphabet, self.classes = names, network.classes
        self._network, self._standing = network, standing

    def scores(self, words: WordBatch) -> Floats:
        return self._network.scores(words.mapped(self._standing))


def over_word_classes(
    opened: OpenedModel,
    given: PathLike | WordClasses | None = None,
    own_words: WordBatch | None = None,
) -> ClassTeacher | None:
    """`None` if no classes are given and the model brings none."""
    network, text = opened.model, text_of(opened.model)
    if given is None and not (text and text.word_classes):
        return None
    text = text or CorpusSummary()
    alphabet = network.alphabet
    sentences, held_out = (
        WordBatch.encode(alphabet, map(str.split, part))
        for part in (text.examples(), text.held_out)
    )
    tests = [_test(line, network) for line in text.tests]
    if own_words is not None:
        distinct = WordBatch.of(dict.fromkeys(tuple(word.tolist()) for word in own_words))
        is_held = np.arange(1, len(distinct) + 1) % _HELD_OUT_ONE_IN == 0
        sentences, held_out = distinct.take(~is_held), distinct.take(is_held)
    if opened.words and opened.words.labels is not None:
        tests = list(zip(opened.words.words, opened.words.labels, strict=True))
    if given is None:
        given = {name: words for name, _, words in (c.partition(" ") for c in text.word_classes)}
    names, standing, class_of = _sorted(word_classes_from(given), alphabet, sentences)
    is_fitted = np.zeros(len(sentences), bool)
    if len(sentences) >= 2 * _FEWEST_FITTED:
        is_fitted[:: max(2, len(sentences) // _MOST_FITTED)] = True
    fitting, sentences = sentences.take(is_fitted), sentences.take(~is_fitted)
    words = tuple(sentences.mapped(class_of).decode(names))
    listed = WordList(names, words, None, tuple(range(1, len(words) + 1))) if words else None
    return ClassTeacher(
        network=network,
        opened=replace(opened, model=_reading_classes(network, names, standing), words=listed),
        class_of=class_of,
        standing=alphabet.decode(standing.tolist()),
        fitting=fitting,
        held_out=held_out.take(slice(_MOST_MEASURED)),
        tests=tests[:_MOST_MEASURED],
    )


def _test(line: str, network: Model) -> tuple[Word, Output]:
    answer, _, sentence = line.partition(" ")
    if answer not in map(str, range(len(network.classes))):
        raise InputError(f"The checkpoint's test {quoted(line)} is damaged. Train it again.")
    return tuple(sentence.split()), network.classes[int(answer)]


def _sorted(
    classes: dict[str, list[str]], alphabet: Alphabet, sentences: WordBatch
) -> tuple[Alphabet, Ints, Ints]:
    """The classes' names, the word that stands for each, and the class of every word."""
    class_of, standing, rows = np.full(len(alphabet), -1), [], alphabet.positions
    for number, (name, words) in enumerate(classes.items()):
        spellings = [next((w for w in _spellings(word) if w in rows), None) for word in words]
        if not (known := [rows[word] for word in spellings if word]):
            raise InputError(
                f"The model knows no word of the class {quoted(name)}. Use words such as "
                f"{alphabet.listing()}."
            )
        class_of[known] = number
        standing.append(known[0])
    names = list(classes)
    if len(rest := np.flatnonzero(class_of < 0)):
        if OTHER not in names:
            names.append(OTHER)
            counts = np.bincount(sentences.symbols, minlength=len(alphabet))
            standing.append(int(rest[counts[rest].argmax()]))
        class_of[rest] = names.index(OTHER)
    return Alphabet(names), np.array(standing), class_of


def _spellings(word: str) -> tuple[str, ...]:
    """A list may have commas between its words, and capitals that the model has not."""
    return word, word.lower(), word.removesuffix(","), word.removesuffix(",").lower()


def _reading_classes(network: Model, names: Alphabet, standing: Ints) -> Model:
    if not isinstance(network, RecurrentNetwork):
        return _OverClasses(network, names, standing)
    rows = tuple(network.weights.symbol_rows[word] for word in standing)
    weights = replace(network.weights, symbol_rows=rows)
    return RecurrentNetwork(weights, names, network.classes, device=network.device)


def _saying(answer: Output) -> str:
    if isinstance(answer, bool):
        return "accepts" if answer else "rejects"
    return f"says {answer}"
