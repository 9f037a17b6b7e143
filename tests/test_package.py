import re
from pathlib import Path

import rnn2fsa
from rnn2fsa.cli.main import COMMANDS, main

ROOT = Path(__file__).parents[1]


def test_the_reference_lists_every_public_name_and_command():
    reference = (ROOT / "docs" / "reference.md").read_text()
    for name in rnn2fsa.__all__:
        assert getattr(rnn2fsa, name) is not None
        assert re.search(rf"`{name}\b", reference), name
    assert all(f"`{command}" in reference for command in COMMANDS)


def test_the_docs_name_every_flag():
    docs = "".join(path.read_text() for path in (ROOT / "docs").glob("*.md"))
    for command in COMMANDS:
        for parameter in main.get_command(None, command).params:
            if parameter.opts[0].startswith("-"):
                assert any(flag in docs for flag in parameter.opts), (command, parameter.opts)
