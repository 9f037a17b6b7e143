"""What `forward` could do that leaves no trace in the weights, and is assumed not to do."""

import torch
from torch import Tensor

from rnn2fsa.loading.files.containers import Contents, join, listing
from rnn2fsa.loading.inference.wiring import Wiring
from rnn2fsa.loading.options import Assumption

_COARSE = (torch.float16, torch.bfloat16)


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
