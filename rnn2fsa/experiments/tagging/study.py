"""A bidirectional LSTM that gives each word's part of speech, on any CoNLL-U treebank."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, groupby

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from rnn2fsa.arrays import Bools, Floats, Ints
from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.errors import InputError
from rnn2fsa.experiments.protocol import Column, Results, ResultTable, Run, Setup
from rnn2fsa.experiments.runner import Case, Plan, Study, Trial
from rnn2fsa.experiments.text import english, layers
from rnn2fsa.experiments.text.figures import accuracy_figures, share
from rnn2fsa.experiments.text.finding import find_files, of_kind
from rnn2fsa.experiments.text.fitting import train
from rnn2fsa.experiments.text.saving import Teaching, save_teacher
from rnn2fsa.experiments.text.sentences import Sentence, Splits, Words
from rnn2fsa.experiments.text.treebanks import treebank_parts
from rnn2fsa.experiments.text.vectors import read_vectors
from rnn2fsa.networks.batching import Padded, mirrored
from rnn2fsa.networks.recurrent.classifier import Shape
from rnn2fsa.networks.text.sentence_network import SentenceModule
from rnn2fsa.networks.training.trainer import seeded

_BATCH, _RATE, _DROPOUT, _FORGET = 32, 8e-3, 0.2, 0.15
_FEWEST_SENTENCES = 2


@dataclass(frozen=True, kw_only=True)
class _Preset:
    size: int
    steps: int
    made_sentences: int


PRESETS = {
    "smoke": _Preset(size=16, steps=80, made_sentences=500),
    "quick": _Preset(size=64, steps=2000, made_sentences=5000),
    "standard": _Preset(size=128, steps=8000, made_sentences=20_000),
    "paper": _Preset(size=200, steps=20_000, made_sentences=20_000),
}
_COLUMNS = (
    Column("words", "words"),
    Column("count", "cases", "count"),
    Column("accuracy", "accuracy", "share"),
    Column("interval", "95% interval", "interval"),
    Column("baseline", "most frequent tag", "share"),
)


class _Tagger(nn.Module):
    def __init__(self, words: layers.WordVectors, size: int, tags: int, device: str) -> None:
        super().__init__()
        self.words, self.device = words, device
        self.core = SentenceModule(_shape(size), 1, tags, backward=True)

    def forward(self, sentences: WordBatch) -> Tensor:
        """(words of all the sentences, tags). Each direction meets its padding last."""
        symbols, within = Padded.of(sentences, self.device)
        inputs = layers.locked_dropout(self.words(symbols, _FORGET), _DROPOUT, self.training)
        assert self.core.backward
        backward = mirrored(self.core.backward(mirrored(inputs, within))[0], within)
        states = torch.cat([self.core.rnn(inputs)[0], backward], dim=2)
        scores: Tensor = self.core.fc(
            layers.locked_dropout(states, _DROPOUT, self.training)[within]
        )
        return scores

    @torch.no_grad()
    def tags(self, sentences: WordBatch) -> Ints:
        tags = np.empty(len(sentences.symbols), np.int64)
        places = WordBatch(np.arange(len(tags)), sentences.offsets)
        for chunk in layers.by_length(sentences):
            tags[places.take(chunk).symbols] = (
                self(sentences.take(chunk)).argmax(dim=1).cpu().numpy()
            )
        return tags

    @torch.no_grad()
    def saved(self) -> SentenceModule:
        table, core = self.words.table(), self.core
        module = SentenceModule(core.shape, len(table), core.fc.out_features, backward=True)
        module.load_state_dict(core.state_dict() | {"embedding.weight": table})
        return module


def _plan(setup: Setup) -> Plan:
    preset = PRESETS[setup.preset]
    files = find_files(setup.data, ("treebank",))
    treebanks = of_kind(files, "treebank")
    parts = treebank_parts(treebanks) if files else english.made_treebank(preset.made_sentences)
    removed = _remove_overlap(parts)
    every = [*chain(*parts.training, *parts.development, *parts.test)]
    # A word that training never sees is known by its spelling and its vector alone.
    forms = Alphabet(sorted({token.form for token in every}))
    tags = Alphabet(sorted({token.upos for token in every}))
    if len(tags) < 2 or min(map(len, vars(parts).values())) < _FEWEST_SENTENCES:
        raise InputError(
            "The treebank is too small to train, choose and test on, or has no UPOS tags. "
            "Give more tagged sentences."
        )
    lower = read_vectors(files, {form.lower() for form in forms})
    vectors = {form: lower[form.lower()] for form in forms if form.lower() in lower}
    notes = [
        f"Read {', '.join(f.path.name for f in treebanks)}." if files else english.NOTE,
        f"Trained on {len(parts.training):,} sentences, after removing {removed:,} that are also "
        f"held out. {len(vectors):,} of {len(forms):,} words have a pretrained vector.",
    ]
    case = Case("upos", "bilstm", partial(_measure, parts, forms, tags, vectors))
    return Plan([case], partial(_report, notes))


def _measure(
    parts: Splits[Sentence],
    forms: Alphabet,
    tags: Alphabet,
    vectors: dict[str, Floats],
    trial: Trial,
) -> Run:
    setup, preset = trial.setup, PRESETS[trial.setup.preset]
    (words, right), development, test = (_encoded(p, forms, tags) for p in vars(parts).values())
    counts = np.bincount(words.symbols, minlength=len(forms))
    with seeded(setup.seed):
        inputs = layers.WordVectors(forms, counts, _TRAITS, vectors, preset.size, fewest=2)
        tagger = _Tagger(inputs, preset.size, len(tags), setup.device)
    batches = layers.Batches(words.lengths)

    def loss(rng: np.random.Generator, step: int) -> Tensor:
        which = batches.draw(rng, _BATCH, bands=16)
        wanted = torch.as_tensor(right.take(which).symbols, device=setup.device)
        return cross_entropy(tagger(words.take(which)), wanted.long(), reduction="sum") / _BATCH

    def score() -> float:
        return float(np.mean(tagger.tags(development[0]) == development[1].symbols))

    train(trial, tagger, loss, score, preset.steps, _RATE)
    usual = _most_frequent_tags(words.symbols, right.symbols, len(forms))
    teaching = Teaching(
        vocabulary=forms,
        counts=counts,
        class_of=lambda form: tags[usual[forms.positions[form]]],
        sentences=_beginnings(parts.training),
        held_out=_beginnings(parts.test),
        tests=[(_forms(s), tags.positions[s[-1].upos]) for s in parts.test],
    )
    save_teacher(trial, tagger.saved(), tags, teaching)
    outcomes = tagger.tags(test[0]) == test[1].symbols, usual[test[0].symbols] == test[1].symbols
    is_seen = counts[test[0].symbols] > 0
    groups = {"all": is_seen | True, "seen in training": is_seen, "unseen": ~is_seen}
    groups |= {tag: test[1].symbols == index for index, tag in enumerate(tags)}
    rows = [_row(name, which, *outcomes) for name, which in groups.items() if which.any()]
    return {**rows[0], "by": rows}


def _report(notes: list[str], runs: list[Run]) -> Results:
    (run,) = runs
    return Results(
        summary=f"The BiLSTM tags {run['accuracy']:.1%} of {run['count']:,} held-out words "
        f"rightly, and each word's most frequent tag {run['baseline']:.1%}.",
        runs=runs,
        tables=[ResultTable("Parts of speech", _COLUMNS, run["by"], "On held-out sentences.")],
        notes=notes,
    )


def _shape(size: int) -> Shape:
    return Shape(cell="lstm", size=size, layers=1, embedding=size)


def _look(word: str) -> str:
    """McCoy-2 looks like AaAa-."""
    kinds = (
        "A" if c.isupper() else "a" if c.isalpha() else "0" if c.isdigit() else c for c in word
    )
    return "".join(kind for kind, _ in groupby(kinds))[:5]


def _ending(length: int, word: str) -> str:
    return word.lower()[-length:]


_TRAITS: list[Callable[[str], str]] = [
    str.lower,
    _look,
    lambda w: w[:2],
    *(partial(_ending, n) for n in (1, 2, 3, 4)),
]


def _forms(sentence: Sentence) -> Words:
    return tuple(token.form for token in sentence)


def _beginnings(sentences: Sequence[Sentence]) -> list[Words]:
    """Cut anywhere, since the last word of a whole sentence is nearly always a stop."""
    return [_forms(s)[: index % len(s) + 1] for index, s in enumerate(sentences)]


def _remove_overlap(parts: Splits[Sentence]) -> int:
    held = set(map(_forms, parts.development + parts.test))
    before = len(parts.training)
    parts.training[:] = [sentence for sentence in parts.training if _forms(sentence) not in held]
    return before - len(parts.training)


def _encoded(part: list[Sentence], forms: Alphabet, tags: Alphabet) -> tuple[WordBatch, WordBatch]:
    right = WordBatch.encode(tags, ([token.upos for token in sentence] for sentence in part))
    return WordBatch.encode(forms, map(_forms, part)), right


def _most_frequent_tags(words: Ints, tags: Ints, forms: int) -> Ints:
    """An unseen word gets the commonest tag of all."""
    counts: defaultdict[int, Counter[int]] = defaultdict(Counter)
    for word, tag in zip(words.tolist(), tags.tolist(), strict=True):
        counts[word][tag] += 1
    usual = np.full(forms, np.bincount(tags).argmax())
    usual[list(counts)] = [seen.most_common(1)[0][0] for seen in counts.values()]
    return usual


def _row(name: str, which: Bools, right: Bools, usual: Bools) -> Run:
    return {
        "words": name,
        **accuracy_figures(right[which]),
        "baseline": share(usual[which]),
    }


STUDY = Study(tasks=("upos",), models=("bilstm",), plan=_plan, options=("keep_sentences",))
