"""A language model's output, factored into the next word's class and the word within it.

P(word) is the sum over classes of P(class | state) P(word | class), so "works" is likely where a
singular verb is or where a plural noun is. The text has no tags: training sees only that sum.
Each of the commonest words is a class of its own.
"""

from collections import defaultdict
from collections.abc import Hashable

import numpy as np
import torch
from torch import Tensor, nn

from rnn2fsa.arrays import Floats
from rnn2fsa.experiments.agreement.examples import Examples
from rnn2fsa.experiments.agreement.items import english_other_form
from rnn2fsa.experiments.text.lexicon import CLASSES, VERBS, class_of_token
from rnn2fsa.experiments.text.vocabulary import is_real

_VERB_TAGS = ("VB", "VBD", "VBN", "VBG")
_CLASSES = (*CLASSES, *_VERB_TAGS)
_SINGULAR, _PLURAL = map(_CLASSES.index, VERBS)
_OWN_CLASSES = 100
_LEAST_SHARE, _NEVER = 1e-4, -1e4


class NextWord(nn.Module):
    own_class: Tensor  # -1 for a word that has none
    singular_form: Tensor  # of a plural verb, and -1 for other words

    def __init__(self, examples: Examples, size: int) -> None:
        super().__init__()
        words, counts = examples.vocabulary.words, examples.vocabulary.counts
        by_count = np.argsort(-counts, kind="stable")
        common = [word for word in by_count if is_real(words[word])][:_OWN_CLASSES]
        own_class, singular_form = np.full((2, len(words)), -1)
        own_class[common] = len(_CLASSES) + np.arange(len(common))
        for form, number in examples.verb_numbers.items():
            pair = [words.positions.get(word) for word in (form, english_other_form(form))]
            if number and None not in pair and own_class[pair].max() < 0:
                singular_form[pair[0]] = pair[1]
        self.register_buffer("own_class", torch.tensor(own_class), persistent=False)
        self.register_buffer("singular_form", torch.tensor(singular_form), persistent=False)
        self.classes = nn.Linear(size, len(_CLASSES) + len(common))
        expected = (counts[:, None] + 1) * (_first_shares(examples) + _LEAST_SHARE)
        self.members = nn.Parameter(torch.tensor(np.log(expected.T.copy()), dtype=torch.float32))

    def forward(self, states: Tensor, words: Tensor) -> Tensor:
        """The log probability of each word after its state."""
        classes: Tensor = self.classes(states).float().log_softmax(dim=1)
        own = self.own_class[words]
        shared = classes[:, : len(_CLASSES)] + self._within_classes().index_select(1, words).T
        alone = classes.gather(1, own.clamp(min=0)[:, None])[:, 0]
        return alone.where(own >= 0, shared.logsumexp(dim=1))

    def choice(self, verbs: Tensor) -> nn.Linear:
        """A head that compares a singular and a plural verb, or else the classes of such verbs."""
        own = self.own_class[verbs]
        rows = own if own.min() >= 0 else own.new_tensor([_SINGULAR, _PLURAL])
        head = nn.Linear(self.classes.in_features, len(rows))
        head.weight.data, head.bias.data = self.classes.weight[rows], self.classes.bias[rows]
        return head

    def _within_classes(self) -> Tensor:
        """(classes, words). A verb has one share, whether among singular or among plural verbs."""
        scores = self.members + _NEVER * (self.own_class >= 0)
        tied = self.members[_SINGULAR].index_select(0, self.singular_form.clamp(min=0))
        scores[_PLURAL] = tied.where(self.singular_form >= 0, scores[_PLURAL])
        return scores.log_softmax(dim=1)


def _first_shares(examples: Examples) -> Floats:
    """(words, classes): a word's tags in the treebank, and once those of the words like it."""
    vocabulary = examples.vocabulary
    counts = np.zeros((len(vocabulary.words), len(_CLASSES)), np.float32)
    for sentence in examples.corpus.tagged:
        for token in sentence:
            name = token.xpos if token.xpos in _VERB_TAGS else class_of_token(token)
            counts[vocabulary.position(token.form.lower()), _CLASSES.index(name)] += 1
    alike: defaultdict[Hashable, list[int]] = defaultdict(list)
    for position, word in enumerate(vocabulary.words):
        name = examples.class_of(word)
        counts[position, _CLASSES.index(name)] += 0.1
        alike[name, word[-1], word in examples.verb_numbers].append(position)
    shares = counts / counts.sum(axis=1, keepdims=True)
    for group in alike.values():
        counts[group] += shares[group].mean(axis=0)
    return np.asarray(counts / counts.sum(axis=1, keepdims=True))
