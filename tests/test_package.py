import ast
import re
import runpy
import sys
import tomllib
from importlib.metadata import packages_distributions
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


def test_the_page_of_flags_is_up_to_date():
    written = runpy.run_path(str(ROOT / "tools" / "write_flags_page.py"))["page"]()
    stored = (ROOT / "docs" / "flags.md").read_text(encoding="utf-8")
    assert stored == written, "Run: python tools/write_flags_page.py"
    for command in COMMANDS:
        for parameter in main.get_command(None, command).params:
            assert not parameter.opts[0].startswith("-") or parameter.opts[0] in stored


def test_help_lists_the_usual_flags_first(cli):
    text = cli("extract", "--help").stdout.partition("\nOptions:\n")[2]
    marks = ["--time-limit", "Reading the model:", "--alphabet", "The method:", "--learner"]
    assert sorted(marks, key=lambda mark: re.search(rf"^ *{mark}", text, re.M).start()) == marks


def test_all_that_the_package_imports_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = (each for name, each in project["optional-dependencies"].items() if name != "dev")
    needed = [*project["dependencies"], *(line for extra in extras for line in extra)]
    declared = set(re.findall(r"[a-z][\w-]*", " ".join(needed).lower()))
    sources = "".join(path.read_text() for path in (ROOT / "rnn2fsa").rglob("*.py"))
    found = re.findall(r"^ *(?:from (\w+)[\w.]* import |import (\w+)[\w. ]*$)", sources, re.M)
    modules = set(map("".join, found)) - sys.stdlib_module_names - {"rnn2fsa"}
    providers = packages_distributions()
    for module in modules:
        names = {name.lower().replace("_", "-") for name in providers.get(module, [module])}
        assert names & declared, module


def test_no_module_imports_a_private_name_of_another():
    """Ruff checks this only for other packages."""
    for path in (ROOT / "rnn2fsa").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("rnn2fsa"):
                assert not any(each.name.startswith("_") for each in node.names), path
