"""Variants of `svo` and `gender` that show why a stack fails at them.

    python tools/stack_grammars.py DIR
    rnn2fsa experiment transduction --preset standard --model stack --data DIR/svo-mirrored.itg ...

`mirrored` writes each target backwards, so that what was read last is needed first. `one-word`
keeps the order, and has one word of each class, so that there is far less to remember.
"""

import re
import sys
from importlib import resources
from pathlib import Path


def mirrored(rule: str) -> str:
    rule, at, weight = rule.partition("@")
    rule, _, order = rule.partition("=>")
    places = order.split() or [str(n) for n in range(1, len(rule.split()) - 1)]
    return f"{rule} => {' '.join(reversed(places))} {at}{weight}"


def one_word(rule: str) -> str:
    return re.sub(r"\{1\.\.[0-9]+\}", "1", rule)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for name in ("svo", "gender"):
        text = (resources.files("rnn2fsa.grammars") / f"{name}.itg").read_text("utf-8")
        rules = [line for line in text.splitlines() if "->" in line and not line.startswith("#")]
        for variant, change in {"mirrored": mirrored, "one-word": one_word}.items():
            (folder / f"{name}-{variant}.itg").write_text("\n".join(map(change, rules)) + "\n")
