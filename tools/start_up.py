"""How long commands take to start, on a first run after installing and on later ones.

    python tools/start_up.py [--repeats N]

A first run is one with an empty Numba cache. Each other figure is the least of several runs.
"""

import argparse
import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

MODEL = Path(__file__).parents[1] / "tests" / "samples" / "checkpoint-1.pt"
EXTRACT = ("-m", "rnn2fsa", "extract", str(MODEL), "--time-limit", "1")
LATER = {
    "import torch": ("-c", "import torch"),
    "extract --time-limit 1": EXTRACT,
    "run tomita3 0101": ("-m", "rnn2fsa", "run", "tomita3", "0101"),
    "an error for a missing model": ("-m", "rnn2fsa", "extract", "missing.pt"),
}


def processor_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def timed(arguments: tuple[str, ...], cache: str) -> tuple[float, float]:
    """Seconds by the clock, and of the processor. Bytecode is kept, as pip keeps it."""
    environment = os.environ | {"NUMBA_CACHE_DIR": cache, "PYTHONDONTWRITEBYTECODE": ""}
    began, used = time.perf_counter(), processor_seconds()
    done = subprocess.run([sys.executable, *arguments], capture_output=True, env=environment)
    if done.returncode != 2 * ("missing.pt" in arguments):
        sys.exit(done.stderr.decode())
    return time.perf_counter() - began, processor_seconds() - used


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    repeats = parser.parse_args().repeats
    with TemporaryDirectory() as cache:
        times = {"first extract --time-limit 1": [timed(EXTRACT, cache)]}
        for _ in range(repeats):
            for name, arguments in LATER.items():
                times.setdefault(name, []).append(timed(arguments, cache))
    least = {name: [min(each) for each in zip(*runs, strict=True)] for name, runs in times.items()}
    pairs = zip(least["extract --time-limit 1"], least["import torch"], strict=True)
    least["extract, beyond torch and the limit"] = [whole - torch - 1 for whole, torch in pairs]
    print(f"{'':38}{'clock':>8}{'CPU':>8}")
    for name, (elapsed, used) in least.items():
        print(f"{name:38}{elapsed:8.2f}{used:8.2f}")


if __name__ == "__main__":
    main()
