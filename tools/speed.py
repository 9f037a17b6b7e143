"""Time the stepping kernel, the learner, and a large alphabet, on one core.

python tools/speed.py [stepping] [learning] [alphabet]
"""

import os
import sys
import time

os.environ["OMP_NUM_THREADS"] = "1"

import numpy as np
import torch

from rnn2fsa.automata import loops  # noqa: F401  (compiled before any clock starts)
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.interop import to_aalpy
from rnn2fsa.budget import Budget
from rnn2fsa.languages.grammar import load_grammar
from rnn2fsa.learning.kearns_vazirani import KearnsVazirani
from rnn2fsa.learning.lstar import LStar
from rnn2fsa.networks.recurrent.classifier import Classifier, Shape
from rnn2fsa.networks.recurrent.network import RecurrentNetwork
from rnn2fsa.networks.recurrent.weights import Dense, Layer, Weights
from rnn2fsa.workflows.extract import extract
from rnn2fsa.workflows.learn import learn

PEER_SECONDS = 60


def fastest(job, repeats=5):
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        job()
        times.append(time.perf_counter() - began)
    return min(times)


def product_rate():
    """Multiply-adds a second in the faster of NumPy's and torch's large matrix products."""
    square = np.ones((1024, 1024), np.float32)
    return max(1024**3 / fastest(lambda m=m: m @ m, 10) for m in (square, torch.tensor(square)))


def stepping():
    rate, rows = product_rate(), np.random.default_rng(0).integers(2, size=(512, 200))
    print(f"matrix product: {2 * rate / 1e9:.0f} GFLOP/s")
    for cell, gates in (("gru", 3), ("lstm", 4)):
        module = Classifier(Shape(cell=cell, size=50, layers=2, embedding=10), 2, 2)
        network, words = RecurrentNetwork(module.weights(), "01"), WordBatch.of_rows(rows)
        allowed = rate / (3 * gates * 50 * 50)  # the first layer's input is a look-up
        ours = rows.size / fastest(lambda n=network, w=words: n.scores(w))
        with torch.no_grad():
            inputs = module.embedding(torch.tensor(rows))
            stock = rows.size / fastest(lambda m=module, x=inputs: m.rnn(x))
        print(
            f"2 × 50 {cell}: {ours:,.0f} symbols a second, {ours / allowed:.0%} of what the "
            f"product allows; torch {stock:,.0f}, {stock / allowed:.0%}"
        )


def learning():
    import signal

    from aalpy.learning_algs import run_KV, run_Lsharp, run_Lstar
    from aalpy.oracles import PerfectKnowledgeEqOracle
    from aalpy.SULs import AutomatonSUL

    target = load_grammar("random:2000:10").automaton
    for learner in (KearnsVazirani, LStar):
        learned = learn(target, learner=learner())
        assert learned.automaton == target.minimised()
        seconds = fastest(lambda make=learner: learn(target, learner=make()), 3)
        name, queries = learner.__name__, learned.queries
        print(f"{name}: {target.size} states, {seconds:.2f} s, {queries:,} queries")

    def give_up(*_):
        raise TimeoutError

    signal.signal(signal.SIGALRM, give_up)
    symbols = list(target.alphabet)
    for name, run, options in (
        ("KV", run_KV, {}),
        ("KV without cache", run_KV, {"cache_and_non_det_check": False}),
        ("L*", run_Lstar, {}),
        ("L* without cache", run_Lstar, {"cache_and_non_det_check": False}),
        ("L#", run_Lsharp, {}),
    ):
        model = to_aalpy(target)
        teacher = AutomatonSUL(model)
        oracle = PerfectKnowledgeEqOracle(symbols, teacher, model)
        began = time.perf_counter()
        signal.alarm(PEER_SECONDS)
        try:
            size = run(symbols, teacher, oracle, "dfa", print_level=0, **options).size
            print(f"AALpy {name}: {size} states, {time.perf_counter() - began:.2f} s", flush=True)
        except TimeoutError:
            print(f"AALpy {name}: not done in {PEER_SECONDS} s", flush=True)
        signal.alarm(0)


def alphabet():
    """An Elman network over 5,000 symbols of three kinds, which remembers the last that counts."""
    rng, count = np.random.default_rng(0), 5000
    pushes = np.array([8, -8, 0])[np.arange(count) % 3] + 0.1 * rng.standard_normal(count)
    one, zero = np.ones((1, 1), np.float32), np.zeros(1, np.float32)
    layer = Layer(
        cell="tanh",
        input_weight=one,
        hidden_weight=4 * one,
        input_bias=zero,
        hidden_bias=zero,
        start=-one[0],
    )
    weights = Weights(
        embedding=pushes.astype(np.float32)[:, None],
        symbol_rows=tuple(range(count)),
        layers=(layer,),
        head=(Dense(np.array([[0], [1]], np.float32), np.zeros(2, np.float32)),),
    )
    network = RecurrentNetwork(weights, [f"w{n}" for n in range(count)])
    result = extract(network, budget=Budget(seconds=10))
    print(f"5,000 symbols: {result.rule}, {result.stopped}, {result.seconds:.1f} s")


if __name__ == "__main__":
    for name in sys.argv[1:] or ("stepping", "learning", "alphabet"):
        {"stepping": stepping, "learning": learning, "alphabet": alphabet}[name]()
