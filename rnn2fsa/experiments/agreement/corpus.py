"""All that the agreement study trains, chooses and tests on, kept apart."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, cycle
from pathlib import Path

from rnn2fsa.experiments.agreement import readers
from rnn2fsa.experiments.agreement.items import Item, TreebankItems, plain_items, with_subject
from rnn2fsa.experiments.agreement.overlap import overlapping
from rnn2fsa.experiments.text import english
from rnn2fsa.experiments.text.finding import DataFile, find_files, of_kind
from rnn2fsa.experiments.text.lexicon import Lexicon
from rnn2fsa.experiments.text.plain import read_running_text
from rnn2fsa.experiments.text.sentences import Sentence, Splits, Words, part_of, words_of
from rnn2fsa.experiments.text.treebanks import treebank_parts

# In the order in which they are preferred as the natural mix, on which `accuracy` is measured.
NATURAL = PREFIXES, POSITIONS, TREEBANK = "Linzen, natural mix", "Linzen, sentences", "treebank"
ATTRACTORS = "Linzen, with attractors"

_TREEBANK_TEST_SHARE = 0.2  # a test file alone has too few relative clauses
_LONGEST_TRAINED = 50
_PLENTY = 5  # times as many cases in running text, and a development file is not trained on
_KINDS = ("prefixes", "positions", "treebank", "colourless", "blimp", "vectors", "text")
_QUOTES = frozenset('"“”')


@dataclass(kw_only=True)
class AgreementCorpus:
    files: Sequence[DataFile]
    training: list[Item] = field(default_factory=list)
    sources: dict[str, list[Item]] = field(default_factory=dict)  # each set's part of `training`
    development: dict[str, list[Item]] = field(default_factory=dict)
    tests: dict[str, list[Item]] = field(default_factory=dict)
    tagged: list[Sentence] = field(default_factory=list)  # these two serve training only
    plain: list[Words] = field(default_factory=list)
    lexicon: Lexicon = field(init=False)
    removed: int = 0

    @property
    def text(self) -> list[Words]:
        """Every training sentence, once."""
        items = (item.words for item in self.training)
        return list(dict.fromkeys([*items, *map(words_of, self.tagged), *self.plain]))

    def add(self, name: str, parts: Splits[Item]) -> None:
        self.training += parts.training
        kept = (self.sources, self.development, self.tests)
        for sets, items in zip(kept, vars(parts).values(), strict=True):
            if items := [item for item in items if item.verb]:
                sets.setdefault(name, []).extend(items)

    def remove_overlap(self) -> None:
        """Drop each sentence that is or overlaps a held-out one, or has its prefix at a verb."""
        tested = _keys(self.tests)
        for items in self.development.values():
            items[:] = [item for item in items if tested.isdisjoint((item.prefix, item.words))]
        held = tested | _keys(self.development)
        leaking = held | {item.words for item in self.training if item.prefix in held}
        text = self.text
        leaking |= overlapping(text, held)
        self.removed = len(leaking.intersection(text))
        for items in (self.training, *self.sources.values()):
            items[:] = [
                i for i in items if i.words not in leaking and 0 < i.verb <= _LONGEST_TRAINED
            ]
        self.tagged = [sentence for sentence in self.tagged if words_of(sentence) not in leaking]
        self.plain = [words for words in self.plain if words not in leaking]


def load_corpus(
    paths: Sequence[Path], made_sentences: int, text_words: float = math.inf
) -> AgreementCorpus:
    files = find_files(paths, ("prefixes", "positions", "treebank"))
    paragraphs, unread = read_running_text(files, text_words)
    corpus = AgreementCorpus(files=[file for file in of_kind(files, *_KINDS) if file not in unread])
    if paths:
        treebank = treebank_parts(of_kind(files, "treebank"), _TREEBANK_TEST_SHARE)
    else:
        treebank = english.made_treebank(made_sentences)
    parsed = vars(treebank).values()
    items_of = TreebankItems(chain(*parsed))
    corpus.add(TREEBANK, Splits(*([*chain(*map(items_of, part))] for part in parsed)))
    corpus.tagged = treebank.training

    for file in of_kind(files, "prefixes"):
        items = readers.read_prefixes(file)
        if items[0].attractors is None:
            corpus.add(PREFIXES, _divided(items, file, files))
        else:
            corpus.add(ATTRACTORS, Splits(test=items))
    corpus.plain = [*map(_with_penn_quotes, chain.from_iterable(paragraphs))]
    is_english = all(file.language in ("en", None) for file in files)
    from_text = [*chain.from_iterable(map(plain_items, corpus.plain))] if is_english else []
    corpus.training += from_text
    lexicon = Lexicon(corpus.tagged, (item.words for item in corpus.training))
    for file in of_kind(files, "positions"):
        items = [
            with_subject(item, subject, [lexicon[word] for word in item.prefix])
            for item, subject in readers.read_positions(file)
        ]
        is_spared = len(from_text) > _PLENTY * len(items)
        corpus.add(POSITIONS, _divided(items, file, files, has_training=is_spared))
    _add_test_sets(corpus)
    if corpus.tests.keys() & {PREFIXES, POSITIONS}:
        # Relative clauses are few, and where other data can teach them, all serve to test.
        seen = [*corpus.sources.get(TREEBANK, ()), *corpus.development.get(TREEBANK, ())]
        corpus.add(TREEBANK, Splits(test=[item for item in seen if item.relative != "none"]))
    corpus.remove_overlap()
    corpus.lexicon = Lexicon(corpus.tagged, (item.words for item in corpus.training))
    return corpus


def _with_penn_quotes(words: Words) -> Words:
    """As Linzen et al. write them."""
    if _QUOTES.isdisjoint(words):
        return words
    marks = cycle(("``", "''"))
    return tuple(next(marks) if word in _QUOTES else word for word in words)


def _add_test_sets(corpus: AgreementCorpus) -> None:
    colourless = of_kind(corpus.files, "colourless")
    # A .tab file comes after its .gold, and holds the same items.
    for file in {(f.path.parent, f.name.rpartition(".")[0]): f for f in colourless}.values():
        for name, item in readers.read_colourless(file):
            corpus.add(name, Splits(test=[item]))
    for file in of_kind(corpus.files, "blimp"):
        name = file.name.removesuffix(".jsonl").replace("_subject_verb", "")
        name = name.replace("_agreement", "").replace("_", " ")
        corpus.add(f"BLiMP, {name}", Splits(test=readers.read_blimp(file)))


def _divided(
    items: list[Item], file: DataFile, files: Sequence[DataFile], has_training: bool = False
) -> Splits[Item]:
    """A test file is never trained on. The parts that no file is named for are cut by a hash."""
    named = {f.part for f in of_kind(files, file.kind) if not f.name[-1].isdecimal()}
    if has_training:
        named.add("training")
    if file.part == "test" or (file.part == "development" and {"training", "test"} <= named):
        return Splits(**{file.part: items})
    parts: Splits[Item] = Splits()
    for item in items:
        parts[part_of(item.prefix, test=0.15 * ("test" not in named))].append(item)
    return parts


def _keys(sets: dict[str, list[Item]]) -> set[Words]:
    return {key for item in chain(*sets.values()) for key in (item.prefix, item.words)}
