"""Torch files, with an inert stand-in for every class and function that they name.

torch's restricted unpickler does the reading, so nothing that a file names is imported or called.
"""

import io
import pickle
import pickletools
import warnings
import zipfile
from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import torch
from torch._utils import IMPORT_MAPPING, NAME_MAPPING

from rnn2fsa.errors import InputError

MAX_FILE_BYTES = 2 << 30  # packed or unpacked
MAX_PICKLE_BYTES = 64 << 20  # all but the tensors
MAX_CLASSES = 1000

SAVE_AGAIN = "Save the model with torch.save(model.state_dict(), 'model.pt')"

_OLDER_FORMAT = pickle.dumps(torch.serialization.MAGIC_NUMBER, protocol=2)[:-1]
_MOST_CONTAINER_CLASSES = 12
_OLDER_PICKLES = 5  # magic number, version, system, content, storage keys
_CLASS_OF_RECORD = "rnn2fsa.class_of_record"


class StandIn:
    """Keeps the attributes of an object whose class we do not load."""

    origin = ""

    def __init__(self, *arguments: object) -> None:
        pass

    def __setstate__(self, state: object) -> None:
        for part in state if isinstance(state, tuple) else (state,):
            if isinstance(part, dict):
                self.__dict__.update(part)


def load_pickled(path: Path) -> Any:
    with path.open("rb") as file:
        head = file.read(len(_OLDER_FORMAT))
    if not head.startswith(b"PK") and head != _OLDER_FORMAT:
        raise InputError(
            f"it is not a file of torch.save with the default pickle protocol, safetensors or "
            f"ONNX. {SAVE_AGAIN}, or load it in your own function with --from."
        )
    try:
        source, names = _scan_zip(path) if head.startswith(b"PK") else _scan_older(path)
        if len(names) > MAX_CLASSES:
            raise InputError(f"it names over {MAX_CLASSES:,} classes. {SAVE_AGAIN}.")
        return _load(source, names)
    except InputError:
        raise
    except pickle.UnpicklingError:
        raise InputError(
            "it cannot be read without running code, or has another pickle protocol than 2. "
            f"{SAVE_AGAIN}, or, if you trust it, load it in your own function with --from."
        ) from None
    except Exception:  # torch has no one error for a damaged file
        raise InputError("it is cut short or damaged. Copy or save it again.") from None


def _load(source: Path | bytes, names: set[str]) -> Any:
    """torch puts items only into plain dicts and lists, and names the stand-in that is neither."""
    containers: dict[str, type] = {
        "collections.defaultdict": OrderedDict,
        "collections.deque": list,
    }
    while True:
        # torch looks in its own list first, so a stand-in never replaces a tensor's classes.
        stand_ins: list[Any] = [(_stand_in(name, containers.get(name)), name) for name in names]
        file = source if isinstance(source, Path) else io.BytesIO(source)
        try:
            with warnings.catch_warnings(), torch.serialization.safe_globals(stand_ins):
                warnings.simplefilter("ignore")
                return torch.load(file, weights_only=True, map_location="cpu")
        except pickle.UnpicklingError as error:
            message = str(error)
            filled = [name for name in names - containers.keys() if f"StandIn({name})" in message]
            if not filled or len(containers) > _MOST_CONTAINER_CLASSES:
                raise
            containers[filled[0]] = OrderedDict if "SETITEM" in message else list


def _scan_zip(path: Path) -> tuple[Path, set[str]]:
    with zipfile.ZipFile(path) as archive:
        members = {info.filename.partition("/")[2]: info for info in archive.infolist()}
        if sum(info.file_size for info in archive.infolist()) > MAX_FILE_BYTES:
            raise InputError(f"it unpacks to over {MAX_FILE_BYTES >> 30} GiB. {SAVE_AGAIN}.")
        if "constants.pkl" in members:
            raise InputError(
                f"it is TorchScript, which is code. {SAVE_AGAIN}, or, if you trust it, give "
                "--from torch.jit:load."
            )
        if "data.pkl" not in members:
            raise InputError(
                "it is a zip archive that torch.save did not write. Unpack it, export the model "
                "to ONNX, or load it in your own function with --from."
            )
        if members["data.pkl"].file_size > MAX_PICKLE_BYTES:
            raise _too_much_besides_tensors()
        return path, _scan(io.BytesIO(archive.read(members["data.pkl"])), 1)[0]


def _scan_older(path: Path) -> tuple[bytes, set[str]]:
    """The older format stores a module's class in a record that torch's safe reader refuses.

    Each such record becomes a call that returns the class's stand-in.
    """
    content = path.read_bytes()
    names, records = _scan(io.BytesIO(content), _OLDER_PICKLES)
    call = pickle.GLOBAL + _CLASS_OF_RECORD.replace(".", "\n").encode() + b"\n"
    pieces, done = [], 0
    for first, last in records:
        pieces += [content[done:first], call, content[first:last], pickle.REDUCE]
        done = last + 1
    return b"".join([*pieces, content[done:]]), names | {_CLASS_OF_RECORD}


def _scan(file: IO[bytes], pickles: int) -> tuple[set[str], list[tuple[int, int]]]:
    """The names in some pickles, and where each record of a module's class begins and ends."""
    names, records = set(), []
    for _ in range(pickles):
        tags, mark, tag, record = set(), None, False, None
        for opcode, argument, position in pickletools.genops(file):
            assert position is not None
            if position > MAX_PICKLE_BYTES:
                raise _too_much_besides_tensors()
            if opcode.name == "GLOBAL":
                module, _, name = str(argument).partition(" ")
                renamed = (IMPORT_MAPPING.get(module, module), name)
                names.add(".".join(NAME_MAPPING.get((module, name), renamed)))
            elif opcode.name == "BINPERSID" and record is not None:
                records.append((record, position))
                record = None
            elif tag and opcode.name.endswith("PUT"):
                tags.add(argument)
                continue
            if mark is not None and opcode.name == "GLOBAL" and tag:
                record = mark
            tag = argument in tags if opcode.name.endswith("GET") else argument == "module"
            if not tag:
                mark = position if opcode.name == "MARK" else None
            if opcode.name == "MARK" and record != mark:
                record = None
    return names, records


def _stand_in(name: str, container: type | None) -> Callable[..., object]:
    if name == _CLASS_OF_RECORD:
        return lambda tag, stand_in, file, source: stand_in
    members: dict[str, object] = {"origin": name}
    if container:
        members["__new__"] = lambda *arguments: container()
    return type(f"StandIn({name})", (StandIn,), members)


def _too_much_besides_tensors() -> InputError:
    return InputError(f"it holds over {MAX_PICKLE_BYTES >> 20} MiB besides tensors. {SAVE_AGAIN}.")
