"""The files that a job reads. They decide whether it is finished, and they travel with it."""

import hashlib
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from modulefinder import ModuleFinder
from pathlib import Path

from rnn2fsa.errors import InputError
from rnn2fsa.files import check_readable

MAX_FILES = 100_000

_MEMBER = re.compile(r":[\w.]+\s*(\(.*\))?\s*$", re.DOTALL)


@dataclass(frozen=True)
class Input:
    typed: str  # as the job's arguments spell it
    folder: Path
    files: tuple[str, ...]  # within the folder
    entry: str | None  # what `typed` names within the folder; `None` for a module to import

    @cached_property
    def digest(self) -> str:
        """Names count too, since they say what a file holds."""
        whole = hashlib.sha256(ascii((self.folder.name, self.entry, self.files)).encode())
        for name in self.files:
            with _readable(self.folder / name).open("rb") as file:
                whole.update(hashlib.file_digest(file, "sha256").digest())
        return whole.hexdigest()


def _readable(path: Path) -> Path:
    return path if path.is_file() and not path.stat().st_size else check_readable(path)


def file_input(typed: str) -> Input:
    """With the files that its reader opens beside it."""
    if os.path.exists(typed) and not os.path.isfile(typed):  # noqa: PTH110, PTH113
        raise InputError(f"{typed} is not a plain file. Name a file.")
    path = _absolute(check_readable(typed))
    return Input(typed, path.parent, _present(path.parent, [path.name, *_beside(path)]), path.name)


def data_input(typed: str, results: Path) -> Input:
    """A file, or all of a folder but its hidden files and the sweep's own `results`."""
    if not os.path.isdir(typed):  # noqa: PTH112
        return file_input(typed)
    folder, results = _absolute(typed), _absolute(results)
    inside = list(islice(folder.rglob("[!.]*"), MAX_FILES + 1))
    if len(inside) > MAX_FILES:
        raise InputError(f"{typed} holds over {MAX_FILES:,} files. Name the data's own folder.")
    if folder == results:
        raise InputError(f"{typed} is for both data and results. Give -o another folder.")
    if results.is_relative_to(folder):
        inside = [path for path in inside if not path.is_relative_to(results)]
    relative = (path.relative_to(folder) for path in inside)
    names = [p.as_posix() for p in relative if not any(part[0] == "." for part in p.parts)]
    return Input(typed, folder, _present(folder, names), "")


def split_code(typed: str) -> tuple[str, str]:
    """The module, and the rest from its colon on. A path or a class's arguments may hold more."""
    found = _MEMBER.search(typed)
    return (typed[: found.start()], found[0]) if found else ("", typed)


def code_input(typed: str) -> Input:
    """The user's MODULE:NAME, and what it imports from its own folder. Nothing is run."""
    module, _ = split_code(typed)
    script = _absolute(check_readable(module)) if module.endswith(".py") else None
    folder = script.parent if script else Path.cwd()
    finder = ModuleFinder([str(folder)])
    with suppress(Exception):  # it is installed, or the job will say what is wrong with it
        finder.run_script(str(script)) if script else finder.import_hook(module)
    found = (Path(path) for each in finder.modules.values() if (path := vars(each)["__file__"]))
    names = [path.relative_to(folder).as_posix() for path in found]
    entry = script.name if script else None
    return Input(module, folder, _present(folder, [*names, entry or ""]), entry)


def _absolute(path: str | Path) -> Path:
    """A link keeps its own name."""
    path = Path(path)
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def _present(folder: Path, names: list[str]) -> tuple[str, ...]:
    within = (name for name in names if not Path(name).anchor and ".." not in Path(name).parts)
    return tuple(sorted({name for name in within if os.path.isfile(folder / name)}))  # noqa: PTH113


def _beside(path: Path) -> list[str]:
    if (cut := path.name.lower().rfind(".gold")) >= 0:
        return [f"{path.name[:cut]}.text{path.name[cut + len('.gold') :]}"]
    if path.suffix.lower() == ".onnx":
        with suppress(Exception):  # the job says that onnx is missing, or the file damaged
            import onnx

            graph = onnx.load(path, format="protobuf", load_external_data=False).graph
            facts = (fact for tensor in graph.initializer for fact in tensor.external_data)
            return [fact.value for fact in facts if fact.key == "location"]
    return []
