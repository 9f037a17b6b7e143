"""No output replaces an input or another output, whichever flags named them."""

from pathlib import Path

import click
import pytest

from rnn2fsa import InputError, load_grammar
from rnn2fsa.cli.command import Command
from rnn2fsa.cli.main import COMMANDS, main
from rnn2fsa.cli.options import OUTPUT
from rnn2fsa.files import protecting, write_atomically


@pytest.fixture(autouse=True)
def belongings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("run/job").mkdir(parents=True)
    texts = {
        "symbols.json": '["0", "1"]',
        "words.txt": "0:1\n1:0\n",
        "box.py": "import part\ndef f(word): return True\n",
        "part.py": "LIMIT = 3\n",
        **dict.fromkeys(["model.pt", "run/extraction.npz", "run/job/job.json"], "precious"),
    }
    for name, text in texts.items():
        Path(name).write_text(text)
    load_grammar("tomita3").automaton.save("rule.json")
    Path("soft.json").symlink_to("symbols.json")
    Path("hard.json").hardlink_to("symbols.json")
    Path("ladder.json").symlink_to("run/extraction.npz")
    Path("ahead.dot").symlink_to("new.json")


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "line",
    [
        "learn words.txt --alphabet symbols.json -o symbols.json",
        "learn words.txt --alphabet=symbols.json -o run/../symbols.json",
        "learn words.txt --alphabet symbols.json -o soft.json",
        "learn words.txt --alphabet soft.json -o hard.json",
        "convert rule.json -o rule.json",
        "convert run -o ladder.json",
        "extract model.pt --classes symbols.json -o symbols.json",
        "extract model.pt rule.json --run run -o run/job/job.json",
        "verify model.pt --regex 0 --within rule.json --certificate rule.json",
        "verify --from box.py:f --regex 0 --certificate box.py",
        "verify --from box:f --regex 0 --certificate part.py",
        "repair model.pt --regex 0 --embedding words.txt -o words.txt",
        "train tomita1 --alphabet words.txt -o words.txt",
    ],
)
def test_an_output_that_is_an_input_is_refused(line, cli):
    before, result = contents(), cli(*line.split())
    assert result.exit_code == 2
    assert "is also the input" in result.stderr or "is part of the run" in result.stderr
    assert contents() == before


@pytest.mark.parametrize(
    "line",
    [
        "convert tomita1 -o new.json -o ahead.dot",
        "repair model.pt --regex 0 -o new.pt --certificate ./new.pt",
        "extract model.pt --run new.json -o new.json",
    ],
)
def test_two_outputs_with_one_name_are_refused(line, cli):
    result = cli(*line.split())
    assert result.exit_code == 2 and "name the same file" in result.stderr


def test_an_earlier_output_is_replaced(cli):
    for _ in range(2):
        assert cli("convert", "rule.json", "-o", "run/rule.json").exit_code == 0


def test_a_file_whose_name_we_chose_replaces_no_input():
    with protecting(["soft.json"]), pytest.raises(InputError, match="also the input"):
        write_atomically("symbols.json", "lost")
    write_atomically("symbols.json", "meant")
    assert Path("soft.json").read_text() == "meant"


def test_a_loop_of_links_is_no_traceback(cli):
    Path("loop.json").symlink_to("loop.json")
    assert cli("convert", "tomita1", "-o", "loop.json").exit_code in (0, 2)


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_declares_its_outputs(name):
    command = main.get_command(None, name)
    assert isinstance(command, Command)
    for option in (each for each in command.params if isinstance(each, click.Option)):
        assert (option.type is OUTPUT) == (option.opts[-1] in ("--output", "--certificate"))
