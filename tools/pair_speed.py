"""What extraction gains from encoding a fixed text once, and from stepping the other.

    python tools/pair_speed.py

The networks have the sizes of `quick` and random weights. Each answers as `extract` has it do, and
again with every pair read in full, in the same batches. The answers must be the same. The queries
are an observation table, whose 341 access words of up to four symbols each take 16 suffixes of up
to seven, and then 500 random words of 20 symbols. A time is the least of three, in CPU seconds.
"""

import time
from itertools import product

import numpy as np
import torch

from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.learning.queries import EMPTY, Queries
from rnn2fsa.networks.protocol import Stepper
from rnn2fsa.networks.text import entailment, reading_networks
from rnn2fsa.networks.text.entailment_model import EntailmentModel
from rnn2fsa.networks.text.pairs import FixedText
from rnn2fsa.networks.text.readers import Reader
from rnn2fsa.networks.training.trainer import seeded

WORDS = "a young dog cat is running in the park fast mary john went to garden office where . ?"
PLACES = ("garden", "office")
MOVES = [f"{who} went to the {place}." for who, place in product(["Mary", "John"], PLACES)]


def entailment_teacher(name, in_full):
    words = Alphabet(["<unk>", *WORDS.split()])
    shape = entailment.EntailmentShape(
        model=name, size=64, embedding=50, corrected=len(words), matches=True
    )
    module = entailment.entailment_module(shape, len(words), 3).eval()
    torch.nn.init.normal_(module.table)
    if in_full:  # it is not told that the premises are the same
        module.register_forward_pre_hook(lambda _, pairs, __: (pairs, {}), with_kwargs=True)
    model = EntailmentModel(module, words, tuple("enc"), "cpu")
    symbols = Alphabet(["dog", "cat", "running", "fast"])
    teacher = FixedText(model, "A young dog is running in the park.", symbols)
    return teacher if in_full else model.fastest(teacher)


def reading_teacher(name, in_full):
    words = reading_networks.vocabulary_of(WORDS.split(), 0)
    shape = reading_networks.ReaderShape(reader=name, size=32, markers=0, copies=True)
    # In training mode it encodes each question. There is no dropout.
    model = Reader(reading_networks.ReadingNetwork(shape, len(words)).train(in_full), words, PLACES)
    teacher = FixedText(model, "Where is Mary?", Alphabet(MOVES))
    return teacher if in_full else model.fastest(teacher)


def table(teacher):
    queries, level, rng = Queries(teacher), np.array([EMPTY]), np.random.default_rng(0)
    for _ in range(4):
        level = queries.remember(level.repeat(4), np.tile(np.arange(4), len(level)))
    suffixes = WordBatch.of(rng.integers(4, size=count % 8) for count in range(16))
    rows, columns = np.divmod(np.arange(len(queries.prefixes) * len(suffixes)), len(suffixes))
    return queries.ask(suffixes.take(columns), rows)


def long_words(teacher):
    words = np.random.default_rng(0).integers(4, size=(500, 20))
    return Queries(teacher).ask(WordBatch.of_rows(words))


def timed(work, teacher):
    began = time.process_time()
    answers = work(teacher)
    return time.process_time() - began, answers


def compared(work, teachers):
    """They take turns, so that other work on the machine slows both alike."""
    times, answers = zip(*(timed(work, teacher) for teacher in teachers * 3), strict=True)
    if differing := (answers[0] != answers[1]).sum():
        raise SystemExit(f"{differing} answers differ.")
    before, after = min(times[::2]), min(times[1::2])
    return f"{before:7.3f} {after:7.3f} {before / after:5.1f}x"


if __name__ == "__main__":
    torch.set_num_threads(1)
    names = ("conditional", "attention", "word-by-word", "word-by-word-two-way")
    makers = dict.fromkeys(names, entailment_teacher)
    makers |= dict.fromkeys(("deep-lstm", "attentive", "impatient"), reading_teacher)
    print(f"{'':30}{'table':24}long words\n{'model':21}stepped" + "  in full extract   gain" * 2)
    for name, make in makers.items():
        teachers = []
        for in_full in (True, False):
            with seeded(0):
                teachers.append(make(name, in_full))
        stepped = "yes" if isinstance(teachers[1], Stepper) else "no"
        figures = (compared(work, teachers) for work in (table, long_words))
        print(f"{name:21}{stepped:7}", *figures, sep="  ")
