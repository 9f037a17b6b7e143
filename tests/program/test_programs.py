import json

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import rnn2fsa
from rnn2fsa.extraction.program.workspace import POPPED_ENDS, PUSHED_ENDS, Place, Workspace
from rnn2fsa.networks.memory.memories import MEMORIES
from tests.program.made import SAMPLES, program_of, reversing


@pytest.mark.parametrize("name", MEMORIES)
@given(moves=st.lists(st.lists(st.booleans(), min_size=4, max_size=4), max_size=8))
def test_a_workspace_is_the_neural_memory_with_whole_moves(name, moves):
    memory, workspace, state = MEMORIES[name](), Workspace([0] * len(moves)), None
    for step, flags in enumerate(moves):
        pops, pushes = flags[: memory.ends], flags[2 : 2 + memory.ends]
        strengths = (torch.tensor(each).float().view(1, -1, 1) for each in (pushes, pops))
        value = torch.full((1, memory.ends, 1), step + 1.0)
        read, state = memory.step_unchecked(value, *strengths, state)
        workspace.move(
            [end for end, is_on in zip(POPPED_ENDS[name], pops, strict=True) if is_on],
            [end for end, is_on in zip(PUSHED_ENDS[name], pushes, strict=True) if is_on],
        )
        seen = [workspace.input_at(Place(end)) + 1 for end in POPPED_ENDS[name]]
        assert seen == read.flatten().tolist()


def test_the_stored_sample_runs_on_any_length():
    program = rnn2fsa.read_automaton(SAMPLES / "program-1.json")
    assert program == program_of(reversing())
    source = tuple("abcab" * 4000)
    assert program.transduce(source) == source[::-1]
    assert program.transduce_all(["abc", "", "cca"]) == [tuple("cba"), (), tuple("acc")]


def test_a_program_that_never_stops_is_cut_as_a_network_is():
    endless = {"from": 2, "reads": ["written"], "write": "b", "to": 2}
    program = program_of(reversing(instructions=[*reversing()["instructions"][:3], endless]))
    assert program.transduce("ac") == tuple("c" + "b" * 39)


def test_it_is_saved_drawn_and_run(cli, tmp_path):
    names = ["<b>", 'a"', "c"]
    program = program_of(reversing(alphabet=names, targets=names, translations=names[::-1]))
    program.save(path := tmp_path / "p.json")
    assert rnn2fsa.read_automaton(path) == program
    assert cli("run", path, '<b> a" a"').stdout == 'a" a" c\n'
    assert cli("convert", path, "-o", tmp_path / "p.svg").exit_code == 0
    picture = (tmp_path / "p.svg").read_text()
    assert "read a symbol / push input" in picture and ">stop<" in picture


def changed(number, **changes):
    instructions = reversing()["instructions"]
    instructions[number] |= changes
    return {"instructions": instructions}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"memory": "tape"}, '"memory" is'),
        ({"memory": "queue"}, '"origin" is'),
        ({"states": 2}, '"to" is 2'),
        ({"states": 10**9}, "from 1 to 500"),
        ({"initial": True}, "initial"),
        ({"classes": [0]}, 'Give 3 "classes"'),
        ({"translations": ["a", "b", "z"]}, "translations"),
        ({"targets": None}, 'no list "targets"'),
        ({"watches": {"origin": "top", "depth": 9}}, '"depth" is 9'),
        ({"instructions": [[]]}, "is no object"),
        (changed(1, reads=[7]), 'Instruction 2: An entry of "reads"'),
        (changed(1, write="a"), 'Give a "write" just where'),
        (changed(1, pushes=[]), "A key is"),
        (changed(4, sees=[0]), "where instruction 4 does"),
        (changed(4, sees=[]), "where instruction 4 does"),
        (changed(3, sees=[]), "where instruction 4 does"),
        (changed(1, push=["top"] * 9), "may each list 8"),
        (changed(4, pop=["top"]), "It stops"),
    ],
)
def test_a_wrong_file_is_refused(changes, message, cli, tmp_path):
    (path := tmp_path / "p.json").write_text(json.dumps(reversing(**changes)))
    result = cli("run", path, "ab")
    assert result.exit_code == 2 and message in result.stderr


def test_a_repeated_condition_counts_once():
    repeated = changed(3, reads=["written"] * 3, sees=[0] * 3)
    assert program_of(reversing(**repeated)) == program_of(reversing())


def test_a_symbol_that_the_controller_holds_can_be_written():
    instructions = changed(2, write={"origin": "first"})["instructions"]
    instructions[3]["write"] = {"origin": "top", "age": 1}
    program = program_of(reversing(instructions=instructions))
    assert program.transduce("abcc") == tuple("accb")
    assert program_of({**reversing(), **program.fields()}) == program
    labels = " ".join(label for *_, label in program.edges())
    assert "write first symbol" in labels and "write previous top" in labels
