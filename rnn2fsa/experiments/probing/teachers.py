"""A probe on a recurrent encoder, saved as one network from which automata can be extracted."""

from collections import Counter

import numpy as np

from rnn2fsa.experiments.probing.bench import Frozen
from rnn2fsa.experiments.probing.probes import Probe
from rnn2fsa.experiments.probing.questions import LENGTH_BINS, length_bins
from rnn2fsa.experiments.probing.recurrent import RecurrentEncoder
from rnn2fsa.experiments.protocol import Run
from rnn2fsa.experiments.runner import Trial
from rnn2fsa.experiments.text.saving import Teaching, save_teacher
from rnn2fsa.experiments.text.sentences import Words
from rnn2fsa.experiments.text.vocabulary import is_real
from rnn2fsa.loading.opening import OpenedModel
from rnn2fsa.networks.protocol import ACCEPTOR
from rnn2fsa.networks.text.sentence_network import SentenceModule

_WORDS_ASKED = {"length": 0, "content": 1, "order": 2}


def save_probe(trial: Trial, task: str, probe: Probe, frozen: Frozen) -> tuple[OpenedModel, Run]:
    """A teacher reads only the sentence, so the words asked about are fixed."""
    encoder, (training, _, test) = frozen.encoder, frozen.bench.parts
    assert isinstance(encoder, RecurrentEncoder)
    # Those that are nearest to occurring in every second sentence.
    spread = Counter(word for sentence in training for word in set(sentence) if is_real(word))
    ranked = sorted(spread, key=lambda w: (not w.isalpha(), abs(2 * spread[w] - len(training)), w))
    asked = tuple(ranked[: _WORDS_ASKED[task]])
    if task == "order":
        training, test = ([s for s in part if set(asked) <= set(s)] for part in (training, test))

    vocabulary, outputs = encoder.vocabulary, LENGTH_BINS if task == "length" else ACCEPTOR
    module = SentenceModule(
        encoder.shape, len(vocabulary.words), len(outputs), hidden=probe.fc.in_features
    )
    assert module.hidden
    module.embedding.load_state_dict(encoder.embedding.state_dict())
    module.rnn.load_state_dict(encoder.rnn.state_dict())
    module.hidden.load_state_dict(probe.first_layer(encoder.word_vectors(asked)))
    module.fc.load_state_dict(probe.fc.state_dict())
    teaching = Teaching(
        vocabulary=vocabulary.words,
        counts=vocabulary.counts,
        class_of=lambda word: f'"{word}"' if word in asked else vocabulary.lexicon[word],
        sentences=training,
        held_out=test,
        tests=[(sentence, _answer(sentence, asked)) for sentence in test],
    )
    name = f"{task}-{trial.model}"
    teacher = save_teacher(trial, module, outputs, teaching, name)
    return teacher, {"checkpoint": f"{name}.pt", "words": list(asked)}


def _answer(sentence: Words, asked: Words) -> int:
    if not asked:
        return int(length_bins(np.array(len(sentence))))
    if len(asked) == 1:
        return int(asked[0] in sentence)
    return int(sentence.index(asked[0]) < sentence.index(asked[1]))
