"""What `forward` could do that leaves no trace in the weights.

It is assumed not to, unless a saved setting says that it does.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from rnn2fsa.loading.files.containers import Contents, join, listing
from rnn2fsa.loading.files.settings import Setting, saved_settings
from rnn2fsa.loading.inference.wiring import Wiring
from rnn2fsa.loading.options import FROM, Assumption, ModelOptions, listed

_COARSE = (torch.float16, torch.bfloat16)
_SIGMOID = re.compile(r"(\w+\.)*(sigmoid|logistic)(\(\))?")


def _is_on(value: str | float) -> bool:
    return value == 1


def _is_positive(value: str | float) -> bool:
    return not isinstance(value, str) and value > 0


def _is_a_factor(value: str | float) -> bool:
    return value is True or (_is_positive(value) and value != 1)


def _has_equal_widths(wiring: Wiring) -> bool:
    """A skip without weights adds a layer's input to its output."""
    layers = [(level.directions[0], len(level.directions)) for level in wiring.levels]
    widths = [(layer.input_weight.shape[1], ways * layer.size) for layer, ways in layers]
    widths += [(matrix.inputs, matrix.outputs) for matrix in wiring.head[:-1]]
    return any(inputs == outputs for inputs, outputs in widths)


class _Step(NamedTuple):
    text: str
    names: str  # a regex for the settings that speak of it
    is_set: Callable[[str | float], bool] = _is_on
    fits: Callable[[Wiring], bool] = lambda _: True
    switch: str = ""  # a regex for a setting which, if off, leaves the choice of a variant idle


_STEPS = (
    _Step(
        "skip connections",
        r"(residual|skip_conn(ect(ion)?)?)s?(_conn(ection)?s?)?",
        fits=_has_equal_widths,
    ),
    _Step(
        "attention",
        r"(self_)?(attention|attn)(_(type|mode|method|model))?",
        lambda value: value == 1 or "dot" in str(value),
        switch="attention|attn",
    ),
    _Step("normalisation", r"(layer|rms|l2)_?norm|normali[sz]e_(emb|hidden|state)\w*"),
    _Step(
        "a scaled embedding",
        r"scale_emb(ed(ding)?)?s?|emb(ed(ding)?)?_(scal(e|ing)|max_norm)",
        _is_a_factor,
        lambda wiring: wiring.entry is not None,
    ),
    _Step("an encoding of positions", r"pos(ition(al)?)?_(enc|encoding)s?"),
    _Step("zoneout", r"zone_?out(_\w+)?", _is_positive),
    _Step("a clipped state", r"(cell|state|hidden)_clip|clip_(cell|state|hidden)", _is_positive),
    _Step("a leaky state", r"leak(ing|y)?(_rate)?", _is_a_factor),
    _Step(
        "other gates",
        r"(recurrent|gate)_activation",
        lambda value: isinstance(value, str) and not _SIGMOID.fullmatch(value),
        lambda wiring: any(level.directions[0].gates > 1 for level in wiring.levels),
    ),
    _Step(
        "another start state",
        r"(init|initial)_(hidden|state)|(hidden|state|h0)_init|h0",
        lambda value: value == "ones",
        lambda wiring: wiring.start_states is None,
    ),
)


def unfollowed_settings(contents: Contents, wiring: Wiring, options: ModelOptions) -> str:
    """Why the weights alone would give another model than the saved settings describe."""
    found = [
        pair for pair in _steps_set(contents, wiring) if pair[1].name not in listed(options.unused)
    ]
    if not found:
        return ""
    texts = ", and ".join(f"{setting} speaks of {text}" for text, setting in found)
    unused = dict.fromkeys([*listed(options.unused), *(setting.name for _, setting in found)])
    return (
        f"its saved setting {texts}, which cannot be followed from the weights. Run the model "
        f"with {FROM}. If forward takes no notice of that, give --unused {','.join(unused)}."
    )


def _steps_set(contents: Contents, wiring: Wiring) -> Iterator[tuple[str, Setting]]:
    for step in _STEPS:
        settings = list(dict.fromkeys(saved_settings(contents.beside, step.names)))
        if step.switch and any(not s.value for s in saved_settings(contents.beside, step.switch)):
            settings = [s for s in settings if not isinstance(s.value, str)]
        yield from ((step.text, s) for s in settings if step.is_set(s.value) and step.fits(wiring))


def unseen_steps(contents: Contents, wiring: Wiring) -> list[Assumption]:
    """No flag changes these, so each points to the user's own code."""
    path = listing([name for name in wiring.order if name != "."])
    plain = f"forward only runs {path} in turn: no attention, scaling or skips (else use --from)"
    texts = [
        f"{block.name} reads the input and then the state, side by side"
        for block in wiring.blocks
        if block.levels[0].assumed == "linear"
    ]
    if names := _tensor_attributes(contents):
        texts.append(f"forward does not read the attribute {listing(names)}")
    if any(tensor.dtype in _COARSE for tensor in contents.tensors.values()):
        texts.append("it runs in single precision, though saved in half")
    return [Assumption(plain, brief=""), *(Assumption(f"{t} (else use --from)") for t in texts)]


def _tensor_attributes(contents: Contents) -> list[str]:
    """A module may keep a tensor that is neither a parameter nor a buffer."""
    return [
        join(path, name)
        for path, module in contents.modules.items()
        for name, value in module.attributes.items()
        if isinstance(name, str) and not name.startswith("_")
        if any(isinstance(item, Tensor) for item in (value if type(value) is tuple else [value]))
    ]
