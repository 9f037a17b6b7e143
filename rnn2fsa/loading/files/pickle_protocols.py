"""Rewriting a pickle of protocol 3, 4 or 5 in protocol 2, which torch's restricted reader takes.

Instructions are translated one by one, and none is carried out.
"""

import pickle
import pickletools
import struct
from typing import IO, Any

ADD_TO_SET = "rnn2fsa.add_to_set"  # a function of a set and some items, which the reader supplies

_STRINGS = ("SHORT_BINUNICODE", "BINUNICODE", "BINUNICODE8")
_BYTES = ("SHORT_BINBYTES", "BINBYTES", "BINBYTES8", "BYTEARRAY8")
_LONGEST_NAME = 256


class TooLong(ValueError):
    """The pickle, or its translation, is longer than allowed."""


def in_protocol_2(file: IO[bytes], most_bytes: int) -> bytes:
    """Translate the next pickle of a file."""
    translation, done = _Translation(), file.tell()
    for opcode, argument, _ in pickletools.genops(file):
        length = file.tell() - done
        file.seek(done)
        translation.add(opcode, argument, file.read(length))
        done += length
        if max(done, translation.size) > most_bytes:
            raise TooLong
    return b"".join(translation.pieces)


def global_instruction(dotted_name: str) -> bytes:
    module, _, name = dotted_name.rpartition(".")
    return _global(module, name)


class _Translation:
    """The reader cannot drop a value, so the two strings that name a class must never reach it.

    A short string is therefore remembered here, and written out again wherever it is recalled.
    """

    def __init__(self) -> None:
        self.pieces: list[bytes] = []
        self.size = 0
        self._strings: list[str] = []  # the short ones that the last pieces push
        self._remembered: dict[int, str] = {}
        self._memo_size = 0
        self._last_set = 0  # the piece at which the latest set begins
        self._marks: list[tuple[int, int]] = []  # each open mark's piece, and the set before it

    def add(self, opcode: pickletools.OpcodeInfo, argument: Any, original: bytes) -> None:
        name = opcode.name
        if name == "MEMOIZE" or name.endswith("PUT"):
            self._remember(self._memo_size if name == "MEMOIZE" else argument)
        elif name in _STRINGS:
            self._push_string(argument)
        elif name.endswith("GET") and argument in self._remembered:
            self._push_string(self._remembered[argument])
        elif name != "FRAME":
            self._write(self._translated(opcode, argument) or original)
            self._strings.clear()

    def _translated(self, opcode: pickletools.OpcodeInfo, argument: Any) -> bytes | None:
        closes_mark = pickletools.markobject in opcode.stack_before
        mark, set_before = self._marks.pop() if closes_mark else (0, 0)
        match opcode.name:
            case "MARK":
                self._marks.append((len(self.pieces), self._last_set))
            case "EMPTY_SET":
                self._last_set = len(self.pieces)
            case "PROTO":
                return pickle.PROTO + b"\2"
            case "STACK_GLOBAL":
                del self.pieces[-2:]
                return _global(*self._strings[-2:])
            case "NEWOBJ_EX":
                return pickle.TUPLE2 + pickle.NEWOBJ
            case "ADDITEMS":
                self._last_set = set_before
                return self._added_to_set(set_before, b"")
            case "FROZENSET":
                return self._added_to_set(mark, pickle.EMPTY_SET)
            case name if name in _BYTES:
                arguments = _string(argument.decode("latin1")) + _string("latin1") + pickle.TUPLE2
                return _global("_codecs", "encode") + arguments + pickle.REDUCE
        return None

    def _added_to_set(self, piece: int, new_set: bytes) -> bytes:
        self.pieces[piece] = global_instruction(ADD_TO_SET) + new_set + self.pieces[piece]
        return pickle.TUPLE + pickle.TUPLE2 + pickle.REDUCE

    def _remember(self, index: int) -> None:
        self._memo_size += 1
        if self._strings:
            self._remembered[index] = self._strings[-1]
        else:
            self._remembered.pop(index, None)
            self._write(pickle.LONG_BINPUT + struct.pack("<I", index))

    def _push_string(self, text: str) -> None:
        self._write(_string(text))
        self._strings = [*self._strings[-1:], text] if len(text) <= _LONGEST_NAME else []

    def _write(self, piece: bytes) -> None:
        self.pieces.append(piece)
        self.size += len(piece)


def _string(text: str) -> bytes:
    encoded = text.encode("utf-8", "surrogatepass")
    return pickle.BINUNICODE + struct.pack("<I", len(encoded)) + encoded


def _global(module: str, name: str) -> bytes:
    if "\n" in module + name:
        raise ValueError("a name holds a line break")
    return pickle.GLOBAL + f"{module}\n{name}\n".encode()
