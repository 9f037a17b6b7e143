"""Step, prove and repair the models of ../shared/networks/modern, from their own `forward`.

python tools/traced_cells.py [agreement] [speed] [proofs]
"""

import os
import sys
import tempfile
import time
from pathlib import Path
from runpy import run_path

os.environ["OMP_NUM_THREADS"] = "1"

import numpy as np
import torch

import rnn2fsa
from rnn2fsa.automata.batch import WordBatch

FOLDER = Path(__file__).resolve().parents[2] / "shared" / "networks" / "modern"
LANGUAGES = {"ends011": "[01]*011", "parity": "parity", "s3": "s3"}
LENGTH, WORDS, SECONDS = 2000, 100, 2


def recurrent_models():
    load = run_path(FOLDER / "models.py")["load"]
    for path in sorted(FOLDER.glob("*.pt")):
        if "transformer" not in path.name:
            module = load(path)
            classes = list(range(6)) if path.name.startswith("s3") else None
            yield path.stem, module, rnn2fsa.load_model(module, classes=classes)


@torch.no_grad()
def own_scores(module, rows):
    return module(torch.tensor(rows)).numpy()


def agreement():
    """Every prefix of random words, whose symbols have uneven odds."""
    for name, module, network in recurrent_models():
        rng, symbols = np.random.default_rng(0), len(network.alphabet)
        odds = rng.dirichlet(np.ones(symbols), WORDS)
        rows = np.array([rng.choice(symbols, LENGTH, p=each) for each in odds])
        theirs = own_scores(module, rows).reshape(rows.size, -1)
        ours = network.read(network.trace(network.initial_states(WORDS), WordBatch.of_rows(rows)))
        differ = ours.argmax(axis=1) != theirs.argmax(axis=1)
        leads = np.diff(np.sort(theirs[differ])[:, -2:])
        print(
            f"{name:16} {type(network).__name__:17} state {network.width:3}: {differ.sum()} of "
            f"{rows.size:,} answers differ, at a lead of at most {leads.max(initial=0):.1g}; "
            f"scores differ by up to {abs(ours - theirs).max():.1g}"
        )


def rates(network):
    """Symbols a CPU second in plain stepping, and queries a CPU second in extraction."""
    rows = np.random.default_rng(0).integers(len(network.alphabet), size=(5000, 100))
    rnn2fsa.extract(network, budget=rnn2fsa.Budget(queries=20_000))
    began = time.process_time()
    network.scores(WordBatch.of_rows(rows))
    stepped = time.process_time()
    found = rnn2fsa.extract(network, budget=rnn2fsa.Budget(seconds=SECONDS))
    return rows.size / (stepped - began), found.queries / (time.process_time() - stepped)


def speed():
    """The GRU is trained on the same task. With as many inputs as units, it has 6n² weights."""
    for name, module, network in recurrent_models():
        weights = sum(p.numel() for key, p in module.named_parameters() if "embed" not in key)
        size, language = round((weights / 6) ** 0.5), LANGUAGES[name.split("-")[0]]
        stock = rnn2fsa.train(language, size=size, max_length=16, steps=300).network
        (symbols, queries), (their_symbols, their_queries) = rates(network), rates(stock)
        print(
            f"{name:16} against a GRU of {size}: {queries:,.0f} queries a second, "
            f"{queries / their_queries:.2f} times as many; symbols {symbols / their_symbols:.2f}"
        )


def proofs():
    """The repaired file is loaded by the model's own class, checked, and run on long words."""
    load = run_path(FOLDER / "models.py")["load"]
    for name in "ends011-mingru", "parity-lnlstm":
        grammar = rnn2fsa.load_grammar(LANGUAGES[name.split("-")[0]])
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"{name}.pt")
            repaired = rnn2fsa.repair(load(FOLDER / path.name), grammar, output=path)
            module = load(path)
        before, after = repaired.before.verification, repaired.after.verification
        rows = np.random.default_rng(0).integers(2, size=(200, 2000))
        wanted = grammar.answer(WordBatch.of_rows(rows).decode(grammar.alphabet))
        right = np.mean(own_scores(module, rows)[:, -1].argmax(axis=1) == wanted)
        holds = after.certificate and bool(rnn2fsa.check(module, after.certificate))
        print(
            f"{name}: {before.verdict}, and after {repaired.steps} steps and "
            f"{repaired.seconds:.0f} s {after.verdict} ({after.certificate}; it holds: {holds}). "
            f"Its own class is right on {right:.0%} of 200 words of 2,000 symbols."
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (agreement, speed, proofs)}
    for name in sys.argv[1:] or parts:
        parts[name]()
