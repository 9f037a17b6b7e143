"""Our checkpoint: a dict of plain values and tensors that says all that is needed to run it.

    format        1, or 2 for a model of sentences
    made_by       "rnn2fsa"
    architecture  {"name": ..., and the settings of that architecture}
    alphabet      the input symbols, in the order of the embedding's rows
    outputs       what each of the head's rows stands for
    state_dict    as the torch module gives it
    mealy         true if it was trained to write one output for each symbol; may be absent
    training      how it was made; for people only

A new architecture needs no new format: it brings an `Architecture`, and a line in `ARCHITECTURES`.
"""

import importlib
from collections.abc import Iterable, Mapping
from typing import Any, Protocol, cast

import torch
from torch import nn

from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.machines import Output, plain_output
from rnn2fsa.errors import InputError
from rnn2fsa.files import PathLike
from rnn2fsa.networks.protocol import Model
from rnn2fsa.networks.torch_files import check_format, save_file

FORMAT = 2  # the newest

# An architecture that is not here is still written as format 1, which every version opens.
_FORMATS = {"sentence": 2}

# Each name, and the Python module that is its `Architecture`, which is imported on demand.
ARCHITECTURES = {
    "classifier": "rnn2fsa.networks.recurrent.classifier",
    "memory classifier": "rnn2fsa.networks.memory.classifier",
    "linear recurrence": "rnn2fsa.networks.traced.classifier",
    "transducer": "rnn2fsa.networks.memory.transducer",
    "sentence": "rnn2fsa.networks.text.sentence_network",
    "language model": "rnn2fsa.networks.training.language_modelling",
    "entailment": "rnn2fsa.networks.text.entailment_model",
    "reader": "rnn2fsa.networks.text.readers",
    "pointing reader": "rnn2fsa.networks.text.pointing",
}


class Architecture(Protocol):
    def build(self, settings: dict[str, Any], symbols: int, outputs: int) -> nn.Module:
        """An untrained module, on the meta device: all its tensors must be in its state dict."""

    def as_model(
        self, module: Any, alphabet: Alphabet, outputs: tuple[Output, ...], device: str
    ) -> Model:
        """What the commands see of the trained module, which is on the CPU."""


def save_checkpoint(
    path: PathLike,
    module: nn.Module,
    *,
    architecture: Mapping[str, object],
    alphabet: Iterable[str],
    outputs: Iterable[Output],
    training: Mapping[str, object] | None = None,
    is_mealy: bool = False,
) -> None:
    content = {
        "format": _FORMATS.get(str(architecture["name"]), 1),
        "made_by": "rnn2fsa",
        "architecture": dict(architecture),
        "alphabet": list(alphabet),
        "outputs": list(outputs),
        "state_dict": {name: tensor.cpu() for name, tensor in module.state_dict().items()},
        "training": dict(training or {}),
    }
    save_file(path, content | ({"mealy": True} if is_mealy else {}))


def is_checkpoint(saved: object) -> bool:
    """Whether what `torch.load` returned is ours, of whatever format."""
    return isinstance(saved, dict) and str(saved.get("made_by")) == "rnn2fsa"


def module_from_checkpoint(saved: Any) -> nn.Module:
    check_format(saved, FORMAT, "The checkpoint")
    try:
        settings = dict(saved["architecture"])
        kind = _kind(settings.pop("name"))
        # The meta device takes no memory for sizes that the file only claims.
        with torch.device("meta"):
            module = kind.build(settings, len(saved["alphabet"]), len(saved["outputs"]))
        module.load_state_dict(saved["state_dict"], assign=True)
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, RuntimeError):
        raise InputError(
            "The checkpoint's architecture, alphabet, outputs and weights do not fit together. "
            "Train or copy it again."
        ) from None
    if not all(weight.isfinite().all() for weight in module.float().parameters()):
        raise InputError("The checkpoint's weights hold NaN or infinity. Train it again.")
    return module.eval()


def network_from_checkpoint(saved: Any, *, device: str = "cpu") -> Model:
    module, outputs = module_from_checkpoint(saved), tuple(map(plain_output, saved["outputs"]))
    kind = _kind(saved["architecture"]["name"])
    model = kind.as_model(module, Alphabet(saved["alphabet"]), outputs, device)
    model.is_mealy = saved.get("mealy") is True
    return model


def _kind(name: str) -> Architecture:
    if name not in ARCHITECTURES:
        raise InputError(
            f"The checkpoint's architecture is {name!r}, which this version does not know. "
            "Upgrade rnn2fsa."
        )
    return cast(Architecture, importlib.import_module(ARCHITECTURES[name]))
