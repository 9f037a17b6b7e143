"""CPU time for the queries of extraction, on models of two texts with one text fixed.

    python tools/pair_speed.py

The networks have the sizes of `quick` and random weights. They answer every word of up to six
symbols as `extract` asks them, and then 500 random words of 20 symbols.
"""

import json
import tempfile
import time
from dataclasses import asdict
from itertools import product
from pathlib import Path

import numpy as np
import torch

import rnn2fsa
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.networks.checkpoint import save_checkpoint
from rnn2fsa.networks.protocol import Stepper
from rnn2fsa.networks.text import entailment, reading_networks

WORDS = "a young dog cat is running in the park fast mary john went to garden office where . ?"
PREMISE = {"premise": "A young dog is running in the park."}
PLACES = ["garden", "office"]
MOVES = [f"{who} went to the {place}." for who, place in product(["Mary", "John"], PLACES)]


def entailment_model(name, path):
    words = ["<unk>", *WORDS.split()]
    shape = entailment.EntailmentShape(model=name, size=64, embedding=50, corrected=9, matches=True)
    architecture = {"name": "entailment", **asdict(shape)}
    module = entailment.entailment_module(shape, len(words), 3)
    save_checkpoint(path, module, architecture=architecture, alphabet=words, outputs="enc")
    return rnn2fsa.load_model(path, **PREMISE, alphabet="dog,cat,running,fast")


def reader(name, path):
    words = reading_networks.vocabulary_of(WORDS.split(), 0)
    shape = reading_networks.ReaderShape(reader=name, size=32, markers=0, copies=True)
    architecture = {"name": "reader", **asdict(shape)}
    module = reading_networks.ReadingNetwork(shape, len(words))
    save_checkpoint(path, module, architecture=architecture, alphabet=words, outputs=PLACES)
    return rnn2fsa.load_model(path, question="Where is Mary?", alphabet=json.dumps(MOVES))


def every_short_word(model):
    """A stepper pays for each word's last symbol only."""
    if not isinstance(model, Stepper):
        for length in range(1, 7):
            model.scores(WordBatch.of_rows(np.array(list(product(range(4), repeat=length)))))
        return
    states = model.initial_states(1)
    for _ in range(6):
        states = model.step(states.repeat(4, axis=0), np.tile(np.arange(4), len(states)))
        model.read(states)


def long_words(model):
    model.scores(WordBatch.of_rows(np.random.default_rng(0).integers(4, size=(500, 20))))


def cpu_seconds(work, model):
    began = time.process_time()
    work(model)
    return time.process_time() - began


if __name__ == "__main__":
    torch.set_num_threads(1)
    makers = dict.fromkeys(
        ("conditional", "word-by-word", "word-by-word-two-way"), entailment_model
    )
    makers |= dict.fromkeys(("deep-lstm", "attentive"), reader)
    print("model                  5,460 short words  500 long words")
    with tempfile.TemporaryDirectory() as folder:
        for name, make in makers.items():
            model = make(name, Path(folder, "model.pt"))
            short, long = (cpu_seconds(work, model) for work in (every_short_word, long_words))
            print(f"{name:22} {short:15.3f} s {long:13.3f} s")
