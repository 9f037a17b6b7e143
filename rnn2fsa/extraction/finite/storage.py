"""A ladder of tables, as a run folder keeps it."""

from dataclasses import asdict
from typing import Any

import numpy as np

from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.machines import Moore
from rnn2fsa.extraction.estimates import Estimate
from rnn2fsa.extraction.finite.result import (
    AtLength,
    Evidence,
    Extraction,
    Fault,
    Fidelity,
    HeldOut,
    LengthRange,
    Rung,
    Visitors,
)
from rnn2fsa.extraction.kind import Arrays, Header
from rnn2fsa.extraction.table import Table
from rnn2fsa.search.equivalence import Tally
from rnn2fsa.search.families import Family


def rule_fields(result: Extraction) -> Header:
    """What a run folder and `--json` both say of the rule, and of how it was found."""
    return {
        "fidelity": result.fidelity and asdict(result.fidelity),
        "families": [family.to_dict() for family in result.families],
        "learner": result.learner,
        "found_by": {name: asdict(tally) for name, tally in result.found_by.items()},
        "class_names": result.class_names,
        "visitors": list(map(asdict, result.visitors)),
    }


def packed(result: Extraction) -> tuple[Header, Arrays]:
    alphabet, classes, _ = result.rule.spelling
    header = {
        "answers": [rung.network_answer for rung in result.ladder],
        "length_errors": [rung.length_errors for rung in result.ladder],
        **rule_fields(result),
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
    header, ladder = _upgraded(header), []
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
                network_answer=header["answers"][index],
                length_errors=tuple(header["length_errors"][index]),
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
        evidence=_evidence(header["evidence"]),
        fidelity=header["fidelity"] and _fidelity(header["fidelity"]),
        families=tuple(map(Family.from_dict, header["families"])),
        learner=header["learner"],
        found_by={name: Tally(**tally) for name, tally in header["found_by"].items()},
        class_names=tuple(header["class_names"]),
        visitors=tuple(Visitors(v["count"], tuple(v["examples"])) for v in header["visitors"]),
        stopped=header["result"]["stopped"],
        centres=arrays.get("centres"),
    )


def _upgraded(header: Header) -> Header:
    """Format 1 had no figures for the rule alone, and kept nothing of how it was found."""
    if header["format"] > 1:
        return header
    rungs = len(header["rungs"])
    by_rung = {"answers": [None] * rungs, "length_errors": [[]] * rungs}
    empty: Header = {"families": [], "found_by": {}, "class_names": [], "visitors": []}
    return header | by_rung | empty | {"fidelity": None, "learner": ""}


def _evidence(fields: dict[str, Any]) -> Evidence:
    lengths = tuple(LengthRange(**each) for each in fields.get("lengths", ()))
    effective = fields.get("effective_words")
    fields = fields | {"lengths": lengths, "effective_words": effective and (*effective,)}
    return Evidence(**fields)


def _fidelity(fields: dict[str, Any]) -> Fidelity:
    def with_error(each: dict[str, Any]) -> dict[str, Any]:
        return each | {"error": Estimate(**each["error"])}

    nested: dict[str, Any] = {
        name: fields[name] and Estimate(**fields[name]) for name in ("agreement", "recall")
    }
    nested["uniform"] = tuple(AtLength(**with_error(each)) for each in fields["uniform"])
    nested["held_out"] = fields["held_out"] and HeldOut(**with_error(fields["held_out"]))
    return Fidelity(**fields | nested)
