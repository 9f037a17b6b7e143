"""Saving a trained network with what extraction needs to treat it as a teacher."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata.machines import Output
from rnn2fsa.experiments.runner import Trial
from rnn2fsa.experiments.text.sentences import Words
from rnn2fsa.experiments.text.vocabulary import is_real
from rnn2fsa.loading.opening import OpenedModel, open_model
from rnn2fsa.networks.text.corpus_summary import CorpusSummary, class_ngrams
from rnn2fsa.networks.text.sentence_network import SentenceModule, as_model

_MOST_SENTENCES = 8000
_MOST_TESTS = 3000  # the very shortest are too easy to show mistakes
_CANDIDATES = 20  # of a class's commonest words, one stands for it


@dataclass(frozen=True, kw_only=True)
class Teaching:
    vocabulary: Sequence[str]
    counts: Ints  # in training text
    class_of: Callable[[str], str]
    sentences: Sequence[Words]
    held_out: Sequence[Words]
    tests: Iterable[tuple[Words, int]]  # with the position of the right answer


def save_teacher(
    trial: Trial,
    module: SentenceModule,
    outputs: Sequence[Output],
    teaching: Teaching,
    name: str = "",
) -> OpenedModel:
    """Returns the network as the file gives it, but with held-out sentences to measure it on."""
    held_out = [" ".join(words) for words in _spread(teaching.held_out)]
    module.text = _summary(teaching, module.embedding.weight.detach().cpu().numpy())
    if trial.setup.keep_sentences:
        tests = {test for test in teaching.tests if all(map(is_real, test[0]))}
        shortest = sorted(tests, key=lambda test: (len(test[0]), test))[:_MOST_TESTS]
        module.text = replace(
            module.text,
            sentences=[" ".join(words) for words in _spread(teaching.sentences)],
            held_out=held_out,
            tests=[" ".join([str(answer), *words]) for words, answer in shortest],
        )
    opened = open_model(trial.save(module, module.architecture, teaching.vocabulary, outputs, name))
    module.text = replace(module.text, held_out=held_out)
    return replace(opened, model=as_model(module, opened.model.alphabet, tuple(outputs), "cpu"))


def _spread(sentences: Sequence[Words]) -> Sequence[Words]:
    return sentences[:: len(sentences) // _MOST_SENTENCES + 1]


def _summary(teaching: Teaching, vectors: Floats) -> CorpusSummary:
    classes, spelled = _word_classes(teaching, vectors), teaching.vocabulary
    numbers = {spelled[word]: n for n, words in enumerate(classes.values()) for word in words}
    sentences = dict.fromkeys(_spread(teaching.sentences))
    counts = Counter(chain.from_iterable(sentences))
    return CorpusSummary(
        word_classes=[" ".join([name, *(spelled[w] for w in ws)]) for name, ws in classes.items()],
        word_counts=[counts[word] for word in numbers],
        class_ngrams=class_ngrams([numbers[w] for w in s if w in numbers] for s in sentences),
    )


def _word_classes(teaching: Teaching, vectors: Floats) -> dict[str, list[int]]:
    """Each class begins with the common word that lies nearest to its mean in running text."""
    vocabulary, counts = teaching.vocabulary, teaching.counts
    classes: dict[str, list[int]] = {}
    for word in np.argsort(-counts, kind="stable").tolist():
        classes.setdefault(teaching.class_of(vocabulary[word]), []).append(word)
    ordered = {}
    for name, words in sorted(classes.items()):
        if not counts[words].any():
            continue
        mean = np.average(vectors[words], axis=0, weights=counts[words])
        real = [word for word in words if is_real(vocabulary[word])] or words
        first = min(real[:_CANDIDATES], key=lambda word: np.linalg.norm(vectors[word] - mean))
        ordered[name] = [first, *(word for word in words if word != first)]
    return ordered
