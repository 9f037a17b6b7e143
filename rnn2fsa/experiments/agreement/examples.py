"""The training examples of all the study's networks, and how often each is drawn."""

from collections import Counter
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import chain, takewhile

import numpy as np

from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.experiments.agreement.corpus import AgreementCorpus
from rnn2fsa.experiments.agreement.items import Item, english_other_form, english_verbs
from rnn2fsa.experiments.agreement.lengthening import Lengthener
from rnn2fsa.experiments.text.layers import Batches
from rnn2fsa.experiments.text.lexicon import CLASSES, NOUNS, VERBS, class_of_token
from rnn2fsa.experiments.text.sentences import Words, words_of
from rnn2fsa.experiments.text.vectors import read_vectors
from rnn2fsa.experiments.text.vocabulary import Vocabulary, commonest_words

LONGEST = 50
_COMMONEST_WORDS, _COMMONEST_VECTORS, _MOST_WORDS = 6000, 8000, 30_000
_PAST = ("was", "were")
_AUXILIARIES = ("is", "are", "has", "have", *_PAST)
# After these, a word that can be a verb is seldom a noun.
_BEFORE_VERBS = (("he", "she", "it", "which", "who"), ("they", "we"))
_BEFORE_NOUNS = ("determiner", "adjective", "preposition", "numeral", "verb")

# How often a case is drawn, against a singular one of running text.
_LABELLED, _PLURAL, _AFTER_PRONOUN = 3, 1.5, 0.15
_MOST_MISLEADING = 4
# How often a language model reads a sentence, against one with a present main verb.
_WITH_AUXILIARY, _WITHOUT_PRESENT_VERB = 0.4, 0.05
# The shares of borrowed verbs: of labelled cases, auxiliaries of running text, and its main verbs.
_LENDERS = (0.1, 0.3, 0.6)


class Examples:
    def __init__(self, corpus: AgreementCorpus) -> None:
        self.corpus, self.class_of = corpus, cache(corpus.lexicon.__getitem__)
        self._text, self._plain = corpus.text, set(corpus.plain)
        common = commonest_words(chain.from_iterable(self._text))
        self.verb_numbers = english_verbs(common[:_MOST_WORDS])
        self.vocabulary = self._vocabulary(common)
        self.items = corpus.training
        self.whole = [item for item in self.items if item.other_form]
        tagged = [sentence[:LONGEST] for sentence in corpus.tagged]
        self.tagged = self.vocabulary.encode(map(words_of, tagged))
        self.tags = WordBatch.of([CLASSES.index(class_of_token(t)) for t in s] for s in tagged)

    def _vocabulary(self, common: list[str]) -> Vocabulary:
        """Most rare words become their tags, as they do in the data of Linzen et al."""
        labelled = set(chain.from_iterable(i.words for i in chain(*self.corpus.sources.values())))
        wanted = {*common[:_COMMONEST_WORDS], *labelled, *self.verb_numbers}
        vectors = read_vectors(self.corpus.files, wanted, _COMMONEST_VECTORS)
        most = _COMMONEST_WORDS if vectors else _MOST_WORDS
        return Vocabulary(self._text, self.corpus.lexicon, most, vectors)

    def misleading_nouns(self, item: Item) -> int:
        """How many of the last nouns before the verb have the other number."""
        nouns = (name for name in map(self.class_of, reversed(item.prefix)) if name in NOUNS)
        return len([*takewhile(lambda name: name != NOUNS[item.number], nouns)])

    def batches(self, oversampling: float) -> Batches:
        """Each misleading noun adds `oversampling` to a case's weight of 1."""
        usual, misleading = self._case_weights
        return Batches(np.zeros(len(self.items), int), usual * (1 + oversampling * misleading))

    @cached_property
    def _case_weights(self) -> tuple[np.ndarray, np.ndarray]:
        usual, misleading = [], []
        for item in self.items:
            weight = _PLURAL if item.number else 1.0
            count = min(self.misleading_nouns(item), _MOST_MISLEADING)
            if item.words not in self._plain:
                weight *= _LABELLED
            elif self.class_of(item.words[item.verb - 1]) not in (*NOUNS, "adverb", "punctuation"):
                weight, count = weight * _AFTER_PRONOUN, 0
            usual.append(weight)
            misleading.append(count)
        return np.array(usual), np.array(misleading)

    @cached_property
    def lengthener(self) -> Lengthener:
        return Lengthener(self.items, self.corpus.lexicon)

    @cached_property
    def sentences(self) -> tuple[WordBatch, Batches]:
        """For a language model. That of Linzen et al. read only sentences in the present tense."""
        verbs = {word for word in self.vocabulary.words if self.class_of(word) in VERBS}
        main, auxiliaries = verbs - {*_AUXILIARIES}, {*_AUXILIARIES} - {*_PAST}

        def weight(words: Words) -> float:
            if not main.isdisjoint(words):
                return 1
            return _WITHOUT_PRESENT_VERB if auxiliaries.isdisjoint(words) else _WITH_AUXILIARY

        # A bare prefix would teach that no verb follows a subject.
        bare = {item.words for item in self.items if item.verb == len(item.words)}
        text = [words[:LONGEST] for words in self._text if len(words) > 1 and words not in bare]
        encoded = self.vocabulary.encode(text)
        return encoded, Batches(encoded.lengths, np.array([*map(weight, text)]))

    @cached_property
    def predicates(self) -> tuple[list[Item], Batches]:
        """Verbs with what follows them, for other sentences to borrow."""
        labelled = [item for item in self.whole if item.words not in self._plain]
        auxiliaries = [item for item in self.whole if item.words in self._plain]
        present = [item for item in auxiliaries if item.words[item.verb] not in _PAST]
        main = [*chain.from_iterable(map(self._main_verbs, self.corpus.plain))]
        kinds = (labelled, present or auxiliaries, main)
        weights = []
        for items, share in zip(kinds, _LENDERS, strict=True):
            # A common main verb needs fewer turns than it has in text.
            counts = Counter(item.words[item.verb] for item in items)
            odds = np.array([counts[item.words[item.verb]] for item in items], float)
            odds **= -0.5 * (items is main)
            weights.append(share * odds / odds.sum())
        lenders = [*chain(*kinds)]
        return lenders, Batches(np.zeros(len(lenders), int), np.concatenate(weights))

    def _main_verbs(self, words: Words) -> Iterator[Item]:
        for verb in range(1, len(words) - 1):
            if (number := self.verb_numbers.get(words[verb])) is None:
                continue
            before, own, after = map(self.class_of, words[verb - 1 : verb + 2])
            if (
                words[verb - 1] in _BEFORE_VERBS[number]
                or (own == VERBS[0] and before not in _BEFORE_NOUNS)
                or (before == NOUNS[number] and after == "determiner")
            ):
                other = english_other_form(words[verb])
                yield Item(words=words, verb=verb, number=number, other_form=other)
