"""A new kind needs its own folder and a line in two tables, and then every command serves it."""

import json

from click.testing import CliRunner

import rnn2fsa
from rnn2fsa.automata.kinds import FURTHER_KINDS
from rnn2fsa.cli.main import main
from rnn2fsa.extraction.kinds import FOLDERS, kind_named
from rnn2fsa.sweeps.grouping import grouped


def test_a_kind_in_a_folder_is_extracted_stored_drawn_run_and_reported(tmp_path, monkeypatch):
    monkeypatch.setitem(FOLDERS, "threshold", "tests.extraction.threshold")
    monkeypatch.setitem(FURTHER_KINDS, "threshold", "tests.extraction.threshold.kind:Threshold")
    monkeypatch.chdir(tmp_path)
    teacher = rnn2fsa.FunctionTeacher(lambda word: word.count("a") >= 3, "ab")
    result = rnn2fsa.extract(teacher, kind="threshold", run="run")
    rule = result.rule.automaton
    assert "at least 3" in result._repr_html_()
    assert json.dumps(kind_named("threshold").as_dict(result, result.rule))

    def cli(*arguments):
        return CliRunner().invoke(main, arguments)

    assert cli("convert", "run", "-o", "r.json", "-o", "r.svg", "-o", "r.html").exit_code == 0
    assert grouped([rule, rnn2fsa.read_automaton("r.json")], False) == [[0, 1]]
    assert "count &gt;= 3" in (tmp_path / "r.svg").read_text()
    assert "at least 3" in (tmp_path / "r.html").read_text()
    assert cli("run", "r.json", "abaa", "aab").stdout.split() == ["accept", "reject"]
    assert (
        cli("compare", "r.json", "a*").exit_code
        == cli("convert", "r.json", "-o", "r.jff").exit_code
        == 2
    )
