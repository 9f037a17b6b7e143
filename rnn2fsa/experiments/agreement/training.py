"""What each agreement task brings to the trainer: batches, a loss and a score."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, embedding

from rnn2fsa.arrays import Bools, Floats, Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Output
from rnn2fsa.experiments.agreement.examples import LONGEST, Examples
from rnn2fsa.experiments.agreement.items import Item, english_number, english_other_form
from rnn2fsa.experiments.agreement.next_word import NextWord
from rnn2fsa.experiments.text import layers
from rnn2fsa.experiments.text.lexicon import CLASSES, VERBS, tag_for
from rnn2fsa.experiments.text.sentences import NUMBERS, Words
from rnn2fsa.experiments.text.vocabulary import is_real
from rnn2fsa.networks.batching import Padded, at_ends
from rnn2fsa.networks.protocol import ACCEPTOR
from rnn2fsa.networks.recurrent.classifier import Classifier, Shape
from rnn2fsa.networks.text.sentence_network import SentenceModule

_MOST_SCORED = 3000
_TAGGED_BATCH = 16  # sentences
_BANDS = 3  # of length, in which a batch is read so that little is padding
_OWN_VECTORS = 2000  # the commonest words have one. Others share theirs with their other form.
_SHORT_TAIL, _SHORT_TAIL_SHARE = 4, 0.5
_TAGGED_SHARE = 0.03  # of verbs, which are read as rare ones are


@dataclass(frozen=True, kw_only=True)
class Recipe:
    batch: int = 96  # cases
    sentences: int = 32  # in a batch of the language model
    dropout: float = 0.2
    forget: float = 0.1  # the chance that a trait of a word is hidden
    oversampling: float = 1  # what each misleading noun adds to a case's weight of 1
    lengthened: float = 0.25  # the share of cases that get more phrases before the verb
    borrowed: float = 0.7  # the share of whole sentences that get another's verb and ending
    tagging: float = 0.5  # the weights of the joint tasks
    language_model: float = 0.3


def _traits(examples: Examples) -> list[layers.Trait]:
    """Two forms, such as "run" and "runs", differ only by vectors that many such pairs share."""
    known, class_of = examples.vocabulary.words, examples.class_of
    common = {known[word] for word in np.argsort(-examples.vocabulary.counts)[:_OWN_VECTORS]}

    def stem(word: str) -> str:
        other = english_other_form(word)
        return other if not english_number(word) and other in known.positions else word

    def inflection(word: str) -> tuple[object, ...] | None:
        if (other := english_other_form(word)) not in known.positions:
            return None
        return english_number(word), class_of(word), class_of(other), word in examples.verb_numbers

    def own(word: str) -> str | None:
        return word if word in common else None

    return [own, stem, inflection, class_of, lambda w: w[-1:], lambda w: stem(w)[-3:]]


def _tags(item: Item) -> tuple[str, str]:
    return tag_for(VERBS[item.number]), tag_for(VERBS[1 - item.number])


def _unpadded(states: Tensor, within: Tensor) -> Tensor:
    """Unlike a mask, `index_select` has a fast gradient."""
    return states.flatten(0, 1).index_select(0, within.flatten().nonzero()[:, 0])


class Objective(nn.Module):
    outputs: ClassVar[tuple[Output, ...]] = NUMBERS
    needs_verb: ClassVar[bool] = True  # in both forms

    def __init__(self, examples: Examples, shape: Shape, recipe: Recipe, device: str) -> None:
        super().__init__()
        self.examples, self.recipe, self.device = examples, recipe, device
        self.vocabulary = vocabulary = examples.vocabulary
        self.words = layers.WordVectors(
            vocabulary.words,
            vocabulary.counts,
            _traits(examples),
            vocabulary.vectors,
            shape.embedding,
        )
        self.core = Classifier(shape, 1, len(NUMBERS))
        self.judge = nn.Linear(shape.size, len(ACCEPTOR))
        self.tagger = nn.Linear(shape.size, len(CLASSES))
        self.next_word = NextWord(examples, shape.size)
        if shape.cell != "tanh":
            # An LSTM's second gate and a GRU's both keep the state. They start half open or more.
            keeping = self.core.rnn.get_parameter("bias_hh_l0")[shape.size : 2 * shape.size]
            nn.init.uniform_(keeping, 0, 2)

        development = self.suited([*chain(*examples.corpus.development.values())])
        self.development = development[:: len(development) // _MOST_SCORED + 1]

    @classmethod
    def suited(cls, items: Sequence[Item]) -> list[Item]:
        return [item for item in items if item.other_form or not cls.needs_verb]

    def loss(self, rng: np.random.Generator, step: int) -> Tensor:
        raise NotImplementedError

    def questions(self, items: Sequence[Item]) -> tuple[list[Words], Ints]:
        """What the saved network is asked, and the positions of the right answers."""
        return [item.prefix for item in items], np.array([item.number for item in items])

    def margins(self, items: Sequence[Item]) -> Floats:
        """The log odds of the right answer."""
        sentences, answers = self.questions(items)
        scores = self.head()(self.final_states(sentences)).cpu().numpy()
        return np.asarray((scores[:, 1] - scores[:, 0]) * (2 * answers - 1))

    @torch.no_grad()
    def correct(self, items: Sequence[Item]) -> Bools:
        return self.margins(items) > 0

    def head(self) -> nn.Linear:
        return self.core.fc

    def score(self) -> float:
        """Minus the development loss, in which the misleading cases count more."""
        losses = np.logaddexp(0, -self.margins(self.development))
        weights = [1 + bool(self.examples.misleading_nouns(item)) for item in self.development]
        return -float(np.average(losses, weights=weights))

    def vectors(self, symbols: Tensor, forget: float = 0) -> Tensor:
        distinct, places = torch.unique(symbols, return_inverse=True)
        return embedding(places, self.words(distinct, forget))

    def states(self, *batches: WordBatch) -> list[tuple[Tensor, Tensor]]:
        """For each batch, the state at each word, and which places are not padding."""
        padded = [Padded.of(batch, self.device) for batch in batches]
        vectors = self.vectors(torch.cat([s.flatten() for s, _ in padded]), self.recipe.forget)
        parts = torch.split(vectors, [symbols.numel() for symbols, _ in padded])
        found = []
        for inputs, (_, within) in zip(parts, padded, strict=True):
            inputs = self._dropped(inputs.view(*within.shape, -1))
            found.append((self._dropped(self.core.rnn(inputs)[0]), within))
        return found

    def _dropped(self, values: Tensor) -> Tensor:
        share = self.recipe.dropout
        return layers.locked_dropout(values, share, self.training) if share else values

    def final_states(self, sentences: Sequence[Words]) -> Tensor:
        encoded = self.vocabulary.encode(sentences)
        return layers.for_each(encoded, lambda part: at_ends(*self.states(part)[0]))

    def surprise(self, states: Tensor, text: WordBatch, skipped: Ints) -> Tensor:
        """The mean loss of predicting each next word, but for those after the skipped places."""
        counted = np.ones(len(states), np.float32)
        counted[skipped] = 0
        likelihoods: Tensor = self.next_word(states, self.tensor(np.roll(text.symbols, -1)))
        weights = torch.as_tensor(counted / max(counted.sum(), 1), device=self.device)
        return -(likelihoods * weights).sum()

    def tensor(self, array: Ints) -> Tensor:
        return torch.as_tensor(array, dtype=torch.int64, device=self.device)

    def forms(self, item: Item) -> tuple[str, str]:
        """The right and the wrong verb. If either is rare, both become their tags."""
        right, wrong = item.words[item.verb], item.other_form or ""
        if right in self.vocabulary.words.positions and wrong in self.vocabulary.words.positions:
            return right, wrong
        return _tags(item)

    @torch.no_grad()
    def saved(self) -> SentenceModule:
        module = SentenceModule(self.core.shape, len(self.vocabulary.words), len(self.outputs))
        module.embedding.weight.copy_(self.words.table())
        module.rnn.load_state_dict(self.core.rnn.state_dict())
        module.fc.load_state_dict(self.head().state_dict())
        return module


class _Supervised(Objective):
    def __init__(self, examples: Examples, shape: Shape, recipe: Recipe, device: str) -> None:
        super().__init__(examples, shape, recipe, device)
        self._cases = examples.batches(recipe.oversampling)
        self._tag_batches = layers.Batches(examples.tagged.lengths)

    def drawn_items(self, rng: np.random.Generator) -> list[Item]:
        count = self.recipe.batch
        items = [self.examples.items[index] for index in self._cases.draw(rng, count, bands=1)]
        longer = round(count * self.recipe.lengthened)
        return [self.examples.lengthener(item, rng) for item in items[:longer]] + items[longer:]

    def read(
        self, sentences: Sequence[Words], items: Sequence[Item], rng: np.random.Generator
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The states at all words in one row, the loss on the number, and that of joint tasks."""
        encoded = self.vocabulary.encode(sentences)
        bands = np.array_split(np.arange(len(encoded)), min(_BANDS, len(encoded)))
        batches = [encoded.take(band) for band in bands]
        joint = self.judge.weight.new_zeros(())
        is_tagging = self.recipe.tagging and len(self.examples.tagged)
        if is_tagging:
            which = self._tag_batches.draw(rng, _TAGGED_BATCH)
            batches.append(self.examples.tagged.take(which))
        read = [_unpadded(*each) for each in self.states(*batches)]
        if is_tagging:
            tags = self.tensor(self.examples.tags.take(which).symbols)
            joint = self.recipe.tagging * cross_entropy(self.tagger(read.pop()), tags)
        states = torch.cat(read)
        before_verbs = np.array([item.verb - 1 for item in items])
        before_verbs += encoded.offsets[:-1]
        if self.recipe.language_model:
            # The verb may be flipped or borrowed, so it is not predicted.
            unsure = np.concatenate([before_verbs, encoded.offsets[1:] - 1])
            joint = joint + self.recipe.language_model * self.surprise(states, encoded, unsure)
        numbers = self.tensor(np.array([item.number for item in items]))
        scores = self.core.fc(states.index_select(0, self.tensor(before_verbs)))
        return states, cross_entropy(scores, numbers), joint


class Number(_Supervised):
    needs_verb = False

    def loss(self, rng: np.random.Generator, step: int) -> Tensor:
        items = sorted(self.drawn_items(rng), key=lambda item: item.verb)
        _, number, joint = self.read([item.prefix for item in items], items, rng)
        return number + joint


class Grammaticality(_Supervised):
    outputs = ACCEPTOR

    def head(self) -> nn.Linear:
        return self.judge

    def questions(self, items: Sequence[Item]) -> tuple[list[Words], Ints]:
        """Every second sentence has the verb flipped."""
        sentences = [
            (*item.prefix, self.forms(item)[index % 2], *item.words[item.verb + 1 :])
            for index, item in enumerate(items)
        ]
        return sentences, 1 - np.arange(len(items)) % 2

    def loss(self, rng: np.random.Generator, step: int) -> Tensor:
        """One verdict a sentence is too weak a signal, so it is due from the verb on."""
        predicates, batches = self.examples.predicates
        lenders = (predicates[index] for index in batches.draw(rng, self.recipe.batch, bands=1))
        drawn = zip(self.drawn_items(rng), lenders, strict=True)
        items = [self._completed(item, lender, rng) for item, lender in drawn]
        items.sort(key=lambda item: len(item.words))
        sentences, answers = self.questions(items)
        states, number, joint = self.read(sentences, items, rng)
        lengths = np.array([*map(len, sentences)])
        judged = lengths - [item.verb for item in items]
        places = np.concatenate([np.arange(-count, 0) for count in judged])
        places += np.repeat(lengths.cumsum(), judged)
        scores = self.judge(states).index_select(0, self.tensor(places))
        return cross_entropy(scores, self.tensor(np.repeat(answers, judged))) + number / 2 + joint

    def _completed(self, item: Item, lender: Item, rng: np.random.Generator) -> Item:
        """A bare prefix borrows the verb and the rest from a whole sentence, and so may any."""
        if item.other_form and rng.random() >= self.recipe.borrowed:
            lender = item
        forms = self.forms(lender)[:: 1 if lender.number == item.number else -1]
        right, wrong = _tags(item) if rng.random() < _TAGGED_SHARE else forms
        # Most of the cost is in the tails, and little of the difficulty.
        length = _SHORT_TAIL if rng.random() < _SHORT_TAIL_SHARE else LONGEST // 2
        words = (*item.prefix, right, *lender.words[lender.verb + 1 : lender.verb + length])
        return Item(words=words, verb=item.verb, number=item.number, other_form=wrong)


class LanguageModelling(Objective):
    """Its only target is the next word. As a teacher it compares the commonest verb's forms."""

    def loss(self, rng: np.random.Generator, step: int) -> Tensor:
        text, batches = self.examples.sentences
        return self._next_word_loss(text.take(batches.draw(rng, self.recipe.sentences, bands=16)))

    def score(self) -> float:
        text = self.vocabulary.encode(item.words[:LONGEST] for item in self.development[:500])
        return -float(self._next_word_loss(text))

    def _next_word_loss(self, text: WordBatch) -> Tensor:
        return self.surprise(_unpadded(*self.states(text)[0]), text, text.offsets[1:] - 1)

    def margins(self, items: Sequence[Item]) -> Floats:
        forms = self.tensor(self.vocabulary.encode(map(self.forms, items)).symbols).view(-1, 2)
        states = self.final_states([item.prefix for item in items])
        right, wrong = (self.next_word(states, form) for form in forms.T)
        return np.asarray((right - wrong).cpu().numpy())

    def head(self) -> nn.Linear:
        pairs = Counter(self.forms(item)[:: 1 - 2 * item.number] for item in self.examples.whole)
        pair = max(pairs, key=lambda pair: (is_real(pair[0]), pairs[pair]))
        return self.next_word.choice(self.tensor(self.vocabulary.encode([pair]).symbols))
