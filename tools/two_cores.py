"""Queries a second of whole extractions, on one core and on two.

    python tools/two_cores.py [SHARED] [--seconds 10 | --queries 1000000]

Every run has a process of its own, and needs the machine to itself.
"""

import argparse
import os
import statistics
import subprocess
import sys
from pathlib import Path

NETWORKS = ("tomita3-gru", "tomita6-lstm", "parens2-gru", "parens1-lstm")
EXTRACTION = """
import rnn2fsa
result = rnn2fsa.extract({path!r}, budget=rnn2fsa.Budget({limit}))
print(result.queries / result.seconds)
"""


def pace(path, limit, cores):
    names = "OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"
    environment = {name: value for name, value in os.environ.items() if name not in names}
    command = [sys.executable, "-c", EXTRACTION.format(path=str(path), limit=limit)]
    environment["OMP_NUM_THREADS"] = str(cores)
    return float(subprocess.run(command, env=environment, capture_output=True, check=True).stdout)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("shared", nargs="?", type=Path, default=Path("../shared"))
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--queries", type=int, help="a limit in place of the time limit")
    parser.add_argument("--only", nargs="+", metavar="NAME", default=NETWORKS)
    arguments = parser.parse_args()
    folder = arguments.shared / "networks" / "drifting"
    if not folder.is_dir():
        print(f"Skipped: {folder} is absent.")
        return
    limit = f"queries={arguments.queries}" if arguments.queries else f"seconds={arguments.seconds}"
    gains = []
    for name in arguments.only:
        one, two = (pace(folder / f"{name}.pt", limit, cores) for cores in (1, 2))
        gains.append(two / one)
        print(f"{name:14} {one:9,.0f} {two:9,.0f} queries a second: {gains[-1]:.2f}", flush=True)
    print(f"geometric mean: {statistics.geometric_mean(gains):.2f}")


if __name__ == "__main__":
    main()
