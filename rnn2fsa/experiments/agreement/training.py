"""What each agreement task brings to the trainer: batches, a loss and a score."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from rnn2fsa.arrays import Bools, Floats, Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Output
from rnn2fsa.experiments.agreement.corpus import AgreementCorpus
from rnn2fsa.experiments.agreement.items import Item, last_noun, plain_predicates
from rnn2fsa.experiments.agreement.lengthening import Lengthener
from rnn2fsa.experiments.text import layers
from rnn2fsa.experiments.text.lexicon import CLASSES, VERBS, class_of_token, tag_for
from rnn2fsa.experiments.text.sentences import NUMBERS, Words, words_of
from rnn2fsa.experiments.text.vocabulary import Vocabulary, is_real
from rnn2fsa.networks.batching import Padded, at_ends
from rnn2fsa.networks.protocol import ACCEPTOR
from rnn2fsa.networks.recurrent.classifier import Classifier, Shape
from rnn2fsa.networks.text.sentence_network import SentenceModule

_MOST_SCORED = 3000
_LONGEST = 50
_SIDE_BATCH = 16  # sentences, for a joint task


@dataclass(frozen=True, kw_only=True)
class Recipe:
    batch: int = 96
    sentences: int = 32  # in a batch of the language model
    dropout: float = 0.2
    forget: float = 0.15  # the chance that a trait of a word is hidden
    oversampling: float = 3  # the weight of a case whose last noun misleads
    lengthened: float = 0.25  # the share of cases that get more prepositional phrases
    borrowed: float = 0  # the share that get another sentence's verb and ending
    tagging: float = 0.5  # the weights of the joint tasks
    language_model: float = 0


class Objective(nn.Module):
    outputs: ClassVar[tuple[Output, ...]] = NUMBERS
    needs_verb: ClassVar[bool] = True  # in both forms

    def __init__(
        self,
        corpus: AgreementCorpus,
        vocabulary: Vocabulary,
        shape: Shape,
        recipe: Recipe,
        device: str,
    ) -> None:
        super().__init__()
        self.vocabulary, self.recipe, self.device = vocabulary, recipe, device
        lexicon = corpus.lexicon
        traits = [str, lexicon.__getitem__, lambda w: w[-1:], lambda w: w[-3:]]
        self.words = layers.WordVectors(
            vocabulary.words, vocabulary.counts, traits, vocabulary.vectors, shape.embedding
        )
        self.core = Classifier(shape, 1, len(NUMBERS))
        self.judge = nn.Linear(shape.size, len(ACCEPTOR))
        self.tagger = nn.Linear(shape.size, len(CLASSES))
        self.predictor = nn.Linear(shape.size, shape.embedding)
        self.noise = layers.NoiseWords(vocabulary.counts, device)

        self.items = corpus.training
        self.whole = [item for item in self.items if item.other_form]
        self.predicates = [
            item
            for words in (corpus.plain if recipe.borrowed else ())
            for item in plain_predicates(words, lexicon)
        ]
        misleads = np.array([last_noun(i, lexicon) == 1 - i.number for i in self.items])
        lengths = np.array([item.verb for item in self.items])
        self.batches = layers.Batches(lengths, np.where(misleads, recipe.oversampling, 1.0))
        self.lengthener = Lengthener(self.items, lexicon)
        development = self.suited([*chain(*corpus.development.values())])
        self.development = development[:: len(development) // _MOST_SCORED + 1]
        self.is_hard = np.array([last_noun(i, lexicon) == 1 - i.number for i in self.development])

        tagged = [sentence[:_LONGEST] for sentence in corpus.tagged]
        self.tagged = vocabulary.encode(map(words_of, tagged))
        self.tags = WordBatch.of([CLASSES.index(class_of_token(t)) for t in s] for s in tagged)
        self.tag_batches = layers.Batches(self.tagged.lengths)
        self.text = vocabulary.encode(w[:_LONGEST] for w in corpus.text if len(w) > 1)
        self.text_batches = layers.Batches(self.text.lengths)

    @classmethod
    def suited(cls, items: Sequence[Item]) -> list[Item]:
        return [item for item in items if item.other_form or not cls.needs_verb]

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

    def own_loss(self, rng: np.random.Generator) -> Tensor:
        sentences, answers = self.questions(self.drawn_items(rng))
        states, within = self.states(self.vocabulary.encode(sentences))
        return cross_entropy(self.core.fc(at_ends(states, within)), self.tensor(answers))

    def loss(self, rng: np.random.Generator, step: int) -> Tensor:
        loss = self.own_loss(rng)
        if self.recipe.tagging and len(self.tagged):
            which = self.tag_batches.draw(rng, _SIDE_BATCH)
            states, within = self.states(self.tagged.take(which))
            tags = self.tensor(self.tags.take(which).symbols)
            loss = loss + self.recipe.tagging * cross_entropy(self.tagger(states[within]), tags)
        if self.recipe.language_model:
            text = self.text.take(self.text_batches.draw(rng, _SIDE_BATCH))
            loss = loss + self.recipe.language_model * self.next_word_loss(text, rng)
        return loss

    def score(self) -> float:
        """Minus the development loss, in which the misleading cases count more."""
        losses = np.logaddexp(0, -self.margins(self.development))
        return -float(np.average(losses, weights=1 + self.is_hard))

    def drawn_items(self, rng: np.random.Generator) -> list[Item]:
        items = [self.items[index] for index in self.batches.draw(rng, self.recipe.batch)]
        count = round(len(items) * self.recipe.lengthened)
        return [self.lengthener(item, rng) for item in items[:count]] + items[count:]

    def next_word_loss(self, text: WordBatch, rng: np.random.Generator) -> Tensor:
        states, within = self.states(text)
        following = Padded.of(text, self.device)[0][:, 1:][within[:, 1:]]
        predicted = self.predictor(states[:, :-1][within[:, 1:]])
        return self.noise.loss(predicted, following, self.words, rng)

    def states(self, sentences: WordBatch) -> tuple[Tensor, Tensor]:
        symbols, within = Padded.of(sentences, self.device)
        inputs = self.words(symbols, self.recipe.forget)
        states = self.core.rnn(layers.locked_dropout(inputs, self.recipe.dropout, self.training))[0]
        return layers.locked_dropout(states, self.recipe.dropout, self.training), within

    def final_states(self, sentences: Sequence[Words]) -> Tensor:
        encoded = self.vocabulary.encode(sentences)
        return layers.for_each(encoded, lambda part: at_ends(*self.states(part)))

    def tensor(self, array: Ints) -> Tensor:
        return torch.as_tensor(array, dtype=torch.int64, device=self.device)

    def forms(self, item: Item) -> tuple[str, str]:
        """The right and the wrong verb. If either is rare, both become their tags."""
        right, wrong = item.words[item.verb], item.other_form or ""
        if right in self.vocabulary.words.positions and wrong in self.vocabulary.words.positions:
            return right, wrong
        return tag_for(VERBS[item.number]), tag_for(VERBS[1 - item.number])

    @torch.no_grad()
    def saved(self) -> SentenceModule:
        module = SentenceModule(self.core.shape, len(self.vocabulary.words), len(self.outputs))
        module.embedding.weight.copy_(self.words.table())
        module.rnn.load_state_dict(self.core.rnn.state_dict())
        module.fc.load_state_dict(self.head().state_dict())
        return module


class Number(Objective):
    needs_verb = False


class Grammaticality(Objective):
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

    def own_loss(self, rng: np.random.Generator) -> Tensor:
        """One verdict a sentence is too weak a signal, so each prefix and the number count too."""
        items = [self._completed(item, rng) for item in self.drawn_items(rng)]
        sentences, answers = self.questions(items)
        if rng.random() < 0.75:  # most of the cost is in the tails, and little of the difficulty
            sentences = [s[: item.verb + 4] for s, item in zip(sentences, items, strict=True)]
        states, within = self.states(self.vocabulary.encode(sentences))
        verbs = self.tensor(np.array([item.verb for item in items]))
        is_judged = within & (torch.arange(within.shape[1], device=self.device) >= verbs[:, None])
        verdicts = self.tensor(answers)[:, None].expand_as(within)
        numbers = self.tensor(np.array([item.number for item in items]))
        return cross_entropy(self.judge(states[is_judged]), verdicts[is_judged]) + cross_entropy(
            self.core.fc(states[torch.arange(len(items)), verbs - 1]), numbers
        )

    def _completed(self, item: Item, rng: np.random.Generator) -> Item:
        """A bare prefix borrows the verb and the rest from a whole sentence."""
        borrows = bool(self.predicates) and rng.random() < self.recipe.borrowed
        if borrows or not item.other_form:
            lenders = self.predicates if borrows else self.whole
            lender = lenders[rng.integers(len(lenders))]
            right, wrong = self.forms(lender)[:: 1 if lender.number == item.number else -1]
            words = (*item.prefix, right, *lender.words[lender.verb + 1 :])
            item = replace(item, words=words, other_form=wrong)
        return replace(item, words=item.words[: item.verb + _LONGEST // 2])


class LanguageModelling(Objective):
    """It is told nothing about agreement. As a teacher it compares the commonest verb's forms."""

    def loss(self, rng: np.random.Generator, step: int) -> Tensor:
        text = self.text.take(self.text_batches.draw(rng, self.recipe.sentences))
        return self.next_word_loss(text, rng)

    def score(self) -> float:
        text = self.vocabulary.encode(item.words[:_LONGEST] for item in self.development[:500])
        return -float(self.next_word_loss(text, np.random.default_rng(0)))

    def margins(self, items: Sequence[Item]) -> Floats:
        forms = self.tensor(self.vocabulary.encode(map(self.forms, items)).symbols).view(-1, 2)
        predicted = self.predictor(self.final_states([item.prefix for item in items]))
        scores: Tensor = (self.words(forms) * predicted[:, None]).sum(dim=2) + self.noise.prior(
            forms
        )
        return (scores[:, 0] - scores[:, 1]).cpu().numpy()

    def head(self) -> nn.Linear:
        pairs = Counter(self.forms(item)[:: 1 - 2 * item.number] for item in self.whole)
        pair = max(pairs, key=lambda pair: (is_real(pair[0]), pairs[pair]))
        forms = self.tensor(self.vocabulary.encode([pair]).symbols)
        head = nn.Linear(self.predictor.in_features, len(NUMBERS))
        head.weight.data = self.words(forms) @ self.predictor.weight
        head.bias.data = self.words(forms) @ self.predictor.bias + self.noise.prior(forms)
        return head
