"""The sizes of each preset."""

import math
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Preset:
    sizes: tuple[int, ...]
    steps: int  # of the auto-encoder
    probe_steps: int
    probe_units: int = 128
    longest: int = 40
    words: int  # in the vocabulary
    text_words: float = 400_000  # after which no more files are read
    made_sentences: int  # without text


PRESETS = {
    "smoke": Preset(sizes=(8, 16), steps=60, probe_steps=80, words=500, made_sentences=900),
    "quick": Preset(
        sizes=(32, 64, 128), steps=1000, probe_steps=1000, words=4000, made_sentences=12_000
    ),
    "standard": Preset(
        sizes=(64, 128, 256),
        steps=3600,
        probe_steps=2000,
        probe_units=256,
        words=10_000,
        text_words=12e6,
        made_sentences=50_000,
    ),
    "paper": Preset(
        sizes=(100, 300, 500, 750, 1000),
        steps=150_000,
        probe_steps=20_000,
        longest=70,
        words=50_000,
        text_words=math.inf,
        made_sentences=100_000,
    ),
}
