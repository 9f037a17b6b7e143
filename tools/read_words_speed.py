"""Time and memory to read long files of labelled words: `read_words_speed.py [COUNT]...`

Each file is read in a fresh process. The words have 1 to 40 symbols.
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

LAYOUTS = {
    "words.txt": ("", "{text}:{name}"),
    "words.csv": ("word,label\n", "{text},{name}"),
    "tokens.tsv": ("", "{spaced}\t{name}"),
    "words.abbadingo": ("{count} 10\n", "{label} {length} {spaced}"),
}


def write(path: Path, count: int) -> None:
    header, line = LAYOUTS[path.name]
    rng = np.random.default_rng(0)
    with path.open("w") as file:
        file.write(header.format(count=count))
        for first in range(0, count, 100_000):
            lengths = rng.integers(1, 41, min(count - first, 100_000)).tolist()
            digits = rng.integers(48, 58, 40 * len(lengths), np.uint8).tobytes().decode()
            for row, length in enumerate(lengths):
                text, label = digits[40 * row : 40 * row + length], length % 2
                fields = {"label": label, "name": ("reject", "accept")[label], "length": length}
                print(line.format(text=text, spaced=" ".join(text), **fields), file=file)


def measure(path: str) -> None:
    from rnn2fsa import read_words

    wall, cpu = time.perf_counter(), time.process_time()
    count = len(read_words(path).words)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"| `{Path(path).name}` | {count:,} | {wall:.1f} | {cpu:.1f} | {peak:,.0f} |")


def main(counts: list[int]) -> None:
    print("| File | Words | Seconds | CPU seconds | Peak MB |\n|---|--:|--:|--:|--:|", flush=True)
    for count in counts:
        for name in list(LAYOUTS)[: None if count <= 1_000_000 else 1]:
            with tempfile.TemporaryDirectory() as folder:
                write(path := Path(folder, name), count)
                subprocess.run([sys.executable, __file__, "--read", path], check=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--read"]:
        measure(sys.argv[2])
    else:
        main(list(map(int, sys.argv[1:])) or [1_000_000, 10_000_000])
