"""`standard` trains every kind of text network, in bfloat16 too."""

from dataclasses import replace

import pytest
import torch

from rnn2fsa.experiments.agreement import study as agreement
from rnn2fsa.experiments.entailment import study as entailment
from rnn2fsa.experiments.probing import study as probing
from rnn2fsa.experiments.protocol import Setup
from rnn2fsa.experiments.reading import study as reading
from rnn2fsa.experiments.runner import run_study
from rnn2fsa.experiments.tagging import study as tagging
from rnn2fsa.experiments.text import fitting

TINY = {
    agreement: {"size": 8, "embedding": 8, "steps": 1, "made_sentences": 200},
    tagging: {"size": 8, "steps": 1, "made_sentences": 100},
    probing: {"sizes": (8,), "steps": 2, "probe_steps": 1, "made_sentences": 400},
    reading: {"babi_size": 8, "babi_steps": 1, "made_questions": 100},
    entailment: {"size": 8, "most_steps": 1, "made_pairs": 100},
}


@pytest.mark.parametrize(
    ("study", "tasks", "models"),
    [
        (agreement, ("grammaticality", "language-model"), ("lstm", "gru")),
        (tagging, ("upos",), ("bilstm",)),
        (probing, ("content",), ("cbow", "autoencoder", "skip-thought")),
        (reading, ("babi1",), ("deep-lstm", "uniform", "impatient")),
        (entailment, ("snli",), ("lexical", "word-by-word-two-way")),
    ],
)
def test_it_trains_in_bfloat16_and_saves_float32(study, tasks, models, tmp_path, monkeypatch):
    monkeypatch.setitem(
        study.PRESETS, "standard", replace(study.PRESETS["standard"], **TINY[study])
    )
    monkeypatch.setattr(agreement, "draw_rule", lambda *_: {})
    # oneDNN has no bfloat16 on older processors, and torch's own kernels have it everywhere.
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", fitting.has_bfloat16())
    monkeypatch.setattr(fitting, "has_bfloat16", lambda: True)
    types = set()

    def note_type(module, inputs, output):
        types.update([output.dtype] if torch.is_tensor(output) else [])

    with torch.nn.modules.module.register_module_forward_hook(note_type):
        run_study(
            study.STUDY, Setup(preset="standard", tasks=tasks, models=models, folder=tmp_path)
        )
    saved = [torch.load(path, weights_only=True)["state_dict"] for path in tmp_path.glob("*.pt")]
    assert torch.bfloat16 in types
    assert {weight.dtype for weights in saved for weight in weights.values()} == {torch.float32}
