"""A ladder of tables, as a run folder keeps it."""

from dataclasses import asdict
from typing import Any

import numpy as np

from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.machines import Moore
from rnn2fsa.extraction.finite.result import Evidence, Extraction, Fault, Rung
from rnn2fsa.extraction.kind import Arrays, Header
from rnn2fsa.extraction.table import Table


def packed(result: Extraction) -> tuple[Header, Arrays]:
    alphabet, classes, _ = result.rule.spelling
    header = {
        "alphabet": alphabet,
        "classes": classes,
        "rungs": [
            [rung.short_error, rung.long_error, rung.counterexample, rung.choosing_error]
            for rung in result.ladder
        ],
        "rule": result.ladder.index(result.rule),
        "faults": list(map(asdict, result.faults)),
        "evidence": asdict(result.evidence),
    }
    arrays: dict[str, Any] = {} if result.centres is None else {"centres": result.centres}
    for index, rung in enumerate(result.ladder):
        arrays |= {f"{name}{index}": array for name, array in vars(rung.table).items()}
    return header, arrays


def unpacked(header: Header, arrays: Arrays, kind: str) -> Extraction:
    alphabet, classes = Alphabet(header["alphabet"]), tuple(header["classes"])
    ladder = []
    for index, (short, long, word, choosing) in enumerate(header["rungs"]):
        transitions, labels, groups = (arrays[f"{name}{index}"] for name in Table.__annotations__)
        # The compiled loops check no bounds, and the constructor does.
        Moore(map(str, range(transitions.shape[1])), transitions, [0] * len(labels))
        np.ravel_multi_index((groups.reshape(len(alphabet)),), transitions.shape[1:])
        np.ravel_multi_index((labels,), (len(classes),))
        ladder.append(
            Rung(
                short_error=short,
                long_error=long,
                counterexample=None if word is None else tuple(word),
                table=Table(transitions.astype(np.int32), labels, groups),
                spelling=(alphabet, classes, kind),
                choosing_error=choosing,
            )
        )
    return Extraction(
        kind=kind,
        ladder=tuple(ladder),
        rule=ladder[header["rule"]],
        faults=tuple(Fault(**fault | {"word": tuple(fault["word"])}) for fault in header["faults"]),
        evidence=Evidence(**header["evidence"]),
        stopped=header["result"]["stopped"],
        centres=arrays.get("centres"),
    )
