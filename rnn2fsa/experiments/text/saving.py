"""Saving a trained network with what extraction needs to treat it as a teacher."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata.machines import Output
from rnn2fsa.experiments.text.sentences import Words
from rnn2fsa.experiments.text.vocabulary import is_real
from rnn2fsa.networks.checkpoint import save_checkpoint
from rnn2fsa.networks.text.sentence_network import SentenceModule, Text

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
    path: Path,
    module: SentenceModule,
    outputs: Iterable[Output],
    teaching: Teaching,
    training: dict[str, object],
) -> None:
    tests = {test for test in teaching.tests if all(map(is_real, test[0]))}
    shortest = sorted(tests, key=lambda test: (len(test[0]), test))[:_MOST_TESTS]
    module.text = Text(
        word_classes=_word_classes(teaching, module.embedding.weight.detach().cpu().numpy()),
        sentences=_spread(teaching.sentences),
        held_out=_spread(teaching.held_out),
        tests=[" ".join([str(answer), *words]) for words, answer in shortest],
    )
    save_checkpoint(
        path,
        module,
        architecture=module.architecture,
        alphabet=teaching.vocabulary,
        outputs=outputs,
        training=training,
    )


def _spread(sentences: Sequence[Words]) -> list[str]:
    return [" ".join(words) for words in sentences[:: len(sentences) // _MOST_SENTENCES + 1]]


def _word_classes(teaching: Teaching, vectors: Floats) -> list[str]:
    """Each class begins with the common word that lies nearest to its mean in running text."""
    vocabulary, counts = teaching.vocabulary, teaching.counts
    classes: dict[str, list[int]] = {}
    for word in np.argsort(-counts, kind="stable").tolist():
        classes.setdefault(teaching.class_of(vocabulary[word]), []).append(word)
    lines = []
    for name, words in sorted(classes.items()):
        if not counts[words].any():
            continue
        mean = np.average(vectors[words], axis=0, weights=counts[words])
        real = [word for word in words if is_real(vocabulary[word])] or words
        first = min(real[:_CANDIDATES], key=lambda word: np.linalg.norm(vectors[word] - mean))
        ordered = [first, *(word for word in words if word != first)]
        lines.append(" ".join([name, *(vocabulary[word] for word in ordered)]))
    return lines
