"""Cloze questions from any text: an entity of a sentence is blanked, if the passage before has it.

An entity is a run of capitalised words. Two mentions are one entity only if they are spelled alike.
"""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import chain, groupby
from pathlib import Path

from rnn2fsa.experiments.reading.questions import Question, Story, Triple
from rnn2fsa.experiments.reading.triples import triples_of
from rnn2fsa.experiments.text.finding import numbered_lines
from rnn2fsa.experiments.text.plain import article_lines
from rnn2fsa.experiments.text.sentences import Sentence, Token, Words
from rnn2fsa.experiments.text.treebanks import read_treebank
from rnn2fsa.networks.text import entities
from rnn2fsa.networks.text.entities import BLANK, entities_of

LONGEST_PASSAGE, LONGEST_QUERY = 150, 50  # in words

_PIECE = 50  # sentences

Article = list[Sentence]


def read_articles(path: Path) -> list[Article]:
    """A title starts an article. A heading or an empty line ends a sentence."""
    return [article for lines in article_lines(path) if (article := list(sentences(lines)))]


def read_documents(path: Path) -> list[Article]:
    """Of a treebank, where `# newdoc` starts one."""
    sentences = iter(read_treebank(path))
    documents: list[Article] = [[]]
    for _, line in numbered_lines(path):
        if re.match(r"#\s*newdoc", line):
            documents.append([])
        elif line.partition("\t")[0].strip() == "1":
            documents[-1].append(next(sentences))
    return list(filter(None, documents))


def pieces(article: Article) -> list[Article]:
    return [article[first : first + _PIECE] for first in range(0, len(article), _PIECE)]


def cloze_questions(article: Article) -> Story:
    """A passage has two entities at least, and the answer occurs nowhere in its question."""
    forms = [tuple(token.form for token in sentence) for sentence in article]
    every = set(chain.from_iterable(forms))
    names = {word for word in entities.capitalised_inside(forms) if word.lower() not in every}
    before: deque[tuple[Words, tuple[Triple, ...]]] = deque()
    story = []
    for sentence, cased in zip(article, forms, strict=True):
        spans = entities.entity_spans(cased, names.__contains__)
        words = tuple(word for word, _ in spans)
        passage = tuple(chain.from_iterable(each for each, _ in before))
        facts = tuple(chain.from_iterable(each for _, each in before))
        choices = tuple((entity,) for entity in entities_of(passage))
        is_usable = len(choices) > 1 and 1 < len(words) <= LONGEST_QUERY and BLANK not in words
        for answer in choices if is_usable else ():
            if words.count(answer[0]) == 1:
                blanked = [(BLANK if (word,) == answer else word, at) for word, at in spans]
                query, asked = tuple(word for word, _ in blanked), triples_of(sentence, blanked)
                story.append(Question(passage, query, answer, choices, facts, asked))
        before.append((words, triples_of(sentence, spans)))
        while sum(len(each) for each, _ in before) > LONGEST_PASSAGE:
            before.popleft()
    return story


def sentences(lines: Sequence[str]) -> Iterator[Sentence]:
    for _, paragraph in groupby(lines, bool):
        for words in entities.sentences_of(entities.cased_words(" ".join(paragraph))):
            yield tuple(Token(word, "_", "_", "_", "_", -1, "_") for word in words)
