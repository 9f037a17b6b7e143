from pathlib import Path

import rnn2fsa

NETWORKS = Path(__file__).parent / "networks"
SAMPLES = Path(__file__).parents[1] / "samples"


def reversing(**changes):
    """The JSON of a program that reverses with a stack."""
    top = {"origin": "top"}
    writes = {"write": top, "pop": ["top"], "to": 2}
    return {
        "format": 1,
        "kind": "program",
        "alphabet": ["a", "b", "c"],
        "initial": 0,
        "states": 3,
        "memory": "stack",
        "targets": ["a", "b", "c"],
        "classes": [0, 0, 0],
        "translations": ["a", "b", "c"],
        "watches": top,
        "instructions": [
            {"from": 0, "reads": ["start"], "push": ["top"], "to": 1},
            {"from": 1, "reads": [0], "push": ["top"], "to": 1},
            {"from": 1, "reads": ["separator"], **writes},
            {"from": 2, "reads": ["written"], "sees": [0], **writes},
            {"from": 2, "reads": ["written"], "sees": ["start"], "to": None},
        ],
    } | changes


def program_of(content):
    return rnn2fsa.MemoryProgram.from_fields(content)


def reversing_only(most):
    """It stops after writing `most` symbols."""
    reading = reversing()["instructions"][:3]
    writes = {"reads": ["written"], "sees": [0], "write": {"origin": "top"}, "pop": ["top"]}
    counting = [{"from": state, **writes, "to": state + 1} for state in range(2, most + 1)]
    return program_of(reversing(states=most + 2, instructions=reading + counting))
