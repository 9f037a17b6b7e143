"""A proof as data, and its file: NumPy's `.npz`, whatever the name ends in."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata.formats.json_format import from_dict, to_dict
from rnn2fsa.automata.machines import DFA, Automaton
from rnn2fsa.errors import InputError
from rnn2fsa.files import PathLike, check_readable, replacing
from rnn2fsa.verification.checker.claim import Claim
from rnn2fsa.verification.checker.regions import Regions

FORMAT = 2
MAX_BYTES = 1 << 30

ANY_MODEL = ""  # in place of a fingerprint, where the model can only be asked
NOWHERE = -1  # the target of a symbol after which nothing is claimed


@dataclass(frozen=True, eq=False)
class Invariant:
    """Region 0 holds the start, and symbol `i` takes region `r` into `targets[r, i]`."""

    regions: Regions
    targets: Ints
    shares: Floats  # (regions, symbols, parts), for `covering`; no parts where regions are boxes


@dataclass(frozen=True, eq=False, repr=False)
class Certificate:
    """Why a claim holds. With no invariant, the claim's words are few enough to run them all."""

    claim: Claim
    network: str  # the fingerprint
    invariant: Invariant | None

    @property
    def size(self) -> int:
        """The number of regions."""
        return len(self.invariant.targets) if self.invariant else 0

    def save(self, path: PathLike) -> None:
        claim = self.claim
        header = {
            "format": FORMAT,
            "network": self.network,
            "automaton": to_dict(claim.automaton),
            "within": claim.within and to_dict(claim.within),
            "ignore_empty": claim.ignore_empty,
            "max_length": claim.max_length,
            "only": claim.only,
        }
        arrays: dict[str, Any] = {
            "certificate": np.frombuffer(json.dumps(header).encode(), np.uint8)
        }
        if self.invariant:
            arrays |= vars(self.invariant.regions)
            arrays |= {"targets": self.invariant.targets, "shares": self.invariant.shares}
        with replacing(path) as scratch, scratch.open("wb") as file:
            np.savez(file, allow_pickle=False, **arrays)

    def __repr__(self) -> str:
        return f"<Certificate: {self.size:,} regions for {self.claim.automaton!r}>"


def load_certificate(path: PathLike) -> Certificate:
    path = check_readable(path)
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
                raise InputError(
                    f"{path} unpacks to over {MAX_BYTES:,} bytes. No certificate does."
                )
        with np.load(path, allow_pickle=False) as arrays:
            header = json.loads(arrays["certificate"].tobytes())
            if header["format"] > FORMAT:
                raise InputError(
                    f"{path} is a certificate of format {header['format']}, and this version "
                    f"reads up to {FORMAT}. Upgrade rnn2fsa."
                )
            invariant = _invariant(arrays) if "targets" in arrays else None
        within = None if header["within"] is None else from_dict(header["within"])
        if not isinstance(within, DFA | None) or not isinstance(header["ignore_empty"], bool):
            raise TypeError
        if not isinstance(automaton := from_dict(header["automaton"]), Automaton):
            raise TypeError
        claim = Claim(
            automaton=automaton,
            within=within,
            ignore_empty=header["ignore_empty"],
            max_length=header["max_length"],
            only=header["only"] if header["format"] > 1 else None,
        )
        return Certificate(claim, str(header["network"]), invariant)
    except InputError:
        raise
    except _DAMAGE:
        raise InputError(
            f"{path} is no certificate, or is damaged. Make one with `verify --certificate`."
        ) from None


def _invariant(arrays: Mapping[str, Any]) -> Invariant:
    def floats(name: str) -> Floats:
        return np.asarray(arrays[name].astype(np.float64, casting="safe"))

    regions = Regions(*(floats(part.name) for part in fields(Regions)))
    return Invariant(regions, arrays["targets"].astype(np.int64, casting="safe"), floats("shares"))


_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    AttributeError,
    EOFError,
    KeyError,
    MemoryError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
)
