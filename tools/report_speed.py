"""How long does a report take to write, and how large is it?

python tools/report_speed.py [SHARED] [--seconds 30]

Times cover all that `-o report.html` adds: its imports, the measuring, the layouts and the file.
"""

import argparse
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from rnn2fsa.budget import Budget
from rnn2fsa.languages.grammar import load_grammar
from rnn2fsa.loading.opening import open_model
from rnn2fsa.report.html import Subject
from rnn2fsa.workflows.extract import extract

RANDOM = [(500, 2), (500, 5), (500, 26), (5000, 2), (50_000, 5)]
NETWORKS = [
    ("tomita3-gru", 500),
    ("tomita6-lstm", 500),
    ("tomita3-gru", None),
    ("tomita6-gru", None),
]


@contextmanager
def timed(name):
    with tempfile.TemporaryDirectory() as folder:
        began, path = time.perf_counter(), Path(folder, "report.html")
        yield path
        seconds = time.perf_counter() - began
        print(f"{name:64} {seconds:5.2f} s {path.stat().st_size / 1e6:5.2f} MB", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("shared", nargs="?", type=Path, default=Path("../shared"))
    parser.add_argument("--seconds", type=float, default=10, help="for each extraction")
    arguments = parser.parse_args()
    for states, symbols in RANDOM:
        automaton = load_grammar(f"random:{states}:{symbols}").automaton
        with timed(f"a random DFA of {automaton.size:,} states over {symbols} symbols") as path:
            from rnn2fsa.report.html.conversion import write_converted

            write_converted(path, automaton, "random")
    if not (folder := arguments.shared / "networks" / "drifting").is_dir():
        print(f"Skipped the networks: {arguments.shared} is absent.")
        return
    for name, most in NETWORKS:
        opened = open_model(folder / f"{name}.pt")
        result = extract(opened, budget=Budget(seconds=arguments.seconds), max_states=most)
        with timed(f"{name}: {len(result.ladder)} rungs, best {result.best.states:,}") as path:
            from rnn2fsa.report.html.extraction import write_extraction

            write_extraction(path, result, Subject(name, opened))


if __name__ == "__main__":
    main()
