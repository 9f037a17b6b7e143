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

from rnn2fsa.errors import InputError
from rnn2fsa.loading.files.pickle_protocols import (
    ADD_TO_SET,
    TooLong,
    global_instruction,
    in_protocol_2,
)

MAX_FILE_BYTES = 2 << 30  # packed or unpacked
MAX_PICKLE_BYTES = 64 << 20  # all but the tensors
MAX_CLASSES = 1000

SAVE_AGAIN = "Save the model with torch.save(model.state_dict(), 'model.pt')"

_MAGIC = pickle.dumps(torch.serialization.MAGIC_NUMBER, protocol=2)[2:-1]
_MOST_CONTAINER_CLASSES = 12
_OLDER_PICKLES = 5  # magic number, version, system, content, storage keys
_CLASS_OF_RECORD = "rnn2fsa.class_of_record"
# Protocol 2 writes the names of Python 2, and torch looks up those of Python 3.
_RENAMED_MODULES = {"__builtin__": "builtins", "copy_reg": "copyreg"}
_RENAMED_BUILTINS = {"xrange": "range", "unicode": "str", "long": "int"}


class StandIn:
    """Keeps the attributes of an object whose class we do not load."""

    origin = ""

    def __init__(self, *arguments: object) -> None:
        pass

    def __setstate__(self, state: object) -> None:
        for part in state if isinstance(state, tuple) else (state,):
            if isinstance(part, dict):
                self.__dict__.update(part)


def load_pickled(path: Path, *, plain: bool = False) -> Any:
    """With `plain`, a file of `pickle.dump` is read too. It cannot hold tensors."""
    with path.open("rb") as file:
        head = file.read(32)
    is_zip, is_older = head.startswith(b"PK"), head.startswith(pickle.PROTO) and _MAGIC in head
    if not (is_zip or is_older or plain):
        raise InputError(
            f"it is not a file of torch.save, safetensors or ONNX. {SAVE_AGAIN}, or load it in "
            "your own function with --from."
        )
    try:
        if is_zip:
            source, names = _scan_zip(path)
        else:
            content = path.read_bytes()
            source, names = _scan_older(content if is_older else _as_older_format(content))
        if len(names) > MAX_CLASSES:
            raise InputError(f"it names over {MAX_CLASSES:,} classes. {SAVE_AGAIN}.")
        return _load(source, names)
    except TooLong:
        raise InputError(
            f"it holds over {MAX_PICKLE_BYTES >> 20} MiB besides tensors. {SAVE_AGAIN}."
        ) from None
    except InputError:
        raise
    except pickle.UnpicklingError:
        raise InputError(
            f"it cannot be read without running code. {SAVE_AGAIN}, or, if you trust it, load it "
            "in your own function with --from."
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


def _scan_zip(path: Path) -> tuple[Path | bytes, set[str]]:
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
            raise TooLong
        content = archive.read(members["data.pkl"])
        if not _is_newer(content):
            return path, _scan(io.BytesIO(content), 1)[0]
        content, copy = in_protocol_2(io.BytesIO(content), MAX_PICKLE_BYTES), io.BytesIO()
        with zipfile.ZipFile(copy, "w") as translated:
            for name, info in members.items():
                stored = content if name == "data.pkl" else archive.read(info)
                translated.writestr(info.filename, stored)
        return copy.getvalue(), _scan(io.BytesIO(content), 1)[0]


def _is_newer(pickled: bytes) -> bool:
    return pickled.startswith(pickle.PROTO) and pickled[1] > 2


def _as_older_format(pickled: bytes) -> bytes:
    """A plain pickle as torch would have saved it, with no storages."""
    header = (torch.serialization.MAGIC_NUMBER, torch.serialization.PROTOCOL_VERSION, None)
    protocol = pickle.HIGHEST_PROTOCOL
    return b"".join([*(pickle.dumps(x, protocol) for x in header), pickled, pickle.dumps([])])


def _scan_older(content: bytes) -> tuple[bytes, set[str]]:
    """The older format stores a module's class in a record that torch's safe reader refuses.

    Each such record becomes a call that returns the class's stand-in.
    """
    if _is_newer(content):
        file = io.BytesIO(content)
        pickles = [in_protocol_2(file, MAX_PICKLE_BYTES) for _ in range(_OLDER_PICKLES)]
        content = b"".join([*pickles, file.read()])
    names, records = _scan(io.BytesIO(content), _OLDER_PICKLES)
    call = global_instruction(_CLASS_OF_RECORD)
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
                raise TooLong
            if opcode.name == "GLOBAL":
                module, _, name = str(argument).partition(" ")
                name = _RENAMED_BUILTINS.get(name, name) if module == "__builtin__" else name
                names.add(f"{_RENAMED_MODULES.get(module, module)}.{name}")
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
    if name == ADD_TO_SET:
        return lambda known, items: set.update(known, items) or known
    members: dict[str, object] = {"origin": name}
    if container:
        members["__new__"] = lambda *arguments: container()
    return type(f"StandIn({name})", (StandIn,), members)
