"""The manual's links lead somewhere, and its commands and examples run."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import torch
from torch import nn

import rnn2fsa
from rnn2fsa.cli.main import main
from tests.verification.handmade import copy_of, save_state_dict

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
SHORTENED = {"--time-limit": "0.5", "--steps": "20", "--preset": "smoke"}
NEED_THE_USERS_OWN = {"--data", "--scheduler", "--from"}


def blocks(page, languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
    return [text for language, text in found if language in languages]


def commands(page):
    text = "\n".join(blocks(page, ("", "sh", "console"))).replace("\\\n", " ")
    lines = re.findall(r"^(?:\$ )?rnn2fsa (.*)", text, re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def each_page(has=bool):
    return pytest.mark.parametrize("page", list(filter(has, PAGES)), ids=lambda page: page.name)


@pytest.fixture(scope="module")
def belongings(tmp_path_factory):
    """The files that the manual supposes its reader to have."""
    folder, language = tmp_path_factory.mktemp("reader"), rnn2fsa.load_grammar("tomita3")
    weights = save_state_dict(copy_of(language.automaton, "gru"), folder / "weights.pt")
    torch.save({"state_dict": torch.load(weights), "alphabet": ["0", "1"]}, folder / "model.pt")
    layers = {"embedding": nn.Embedding(5, 4), "rnn": nn.GRU(4, 3), "fc": nn.Linear(3, 2)}
    torch.save(nn.ModuleDict(layers).state_dict(), folder / "marked.pt")
    words = [f"{number:b}" for number in range(100)]
    rows = "".join(f"{word},{int(language.run(word))}\n" for word in words)
    (folder / "words.csv").write_text(f"word,label\n{rows}")
    rnn2fsa.train("email", output=folder / "email.pt", size=4, steps=1)
    shutil.copy(ROOT / "tests/program/networks/reversal-stack.pt", folder)
    return folder


@pytest.fixture
def at_home(belongings, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(belongings, tmp_path / "home"))


@each_page()
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@each_page(commands)
def test_the_commands_run(page, at_home, cli):
    for name, *arguments in commands(page):
        command = main.get_command(None, name)
        if NEED_THE_USERS_OWN & set(arguments):
            assert command.make_context(name, arguments).params
            continue
        flags = {flag for parameter in command.params for flag in parameter.opts}
        limits = [f"{flag}={value}" for flag, value in SHORTENED.items() if flag in flags]
        if "--certificate" in arguments and name == "verify":
            limits = []
        expanded = [path for each in arguments for path in matches(each)]
        result = cli(name, *limits, *expanded, *limits)
        assert result.exit_code != 2, (name, arguments, result.output)


def matches(argument):
    return sorted(Path().glob(argument)) if re.search(r"\*\S*\.pt$", argument) else [argument]


@each_page(lambda page: blocks(page, ("python",)) and page.name != "models.md")
def test_the_examples_run(page, at_home):
    names = {}
    for block in blocks(page, ("python",)):
        block = re.sub(r"seconds=\d+", "seconds=0.5", block)
        exec(
            re.sub(
                r"(rnn2fsa\.train\w*\((?!.*steps=).*)\)$",
                r"\1, steps=20)",
                block,
                flags=re.MULTILINE,
            ),
            names,
        )
    assert names.keys() > {"__builtins__"}
