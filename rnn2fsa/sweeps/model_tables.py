"""A sweep over models as text, CSV, JSON, a page or a plot."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from rnn2fsa.automata.formats.json_format import to_dict
from rnn2fsa.automata.machines import DFA
from rnn2fsa.automata.spelling import printable
from rnn2fsa.automata.to_regex import to_regex
from rnn2fsa.errors import InputError
from rnn2fsa.experiments.protocol import Column, Results
from rnn2fsa.extraction.estimates import Estimate
from rnn2fsa.files import check_writable, write_atomically
from rnn2fsa.report.terminal.console import counted
from rnn2fsa.report.terminal.experiment import results_lines
from rnn2fsa.sweeps.models import Group, ModelSweep, Row
from rnn2fsa.sweeps.tables import filled_table, rows_as_csv
from rnn2fsa.sweeps.timeline_plot import headline, timelines_picture
from rnn2fsa.sweeps.timelines import Timeline, timelines

FORMAT = 1
TABLES, PLOTS = (".csv", ".json", ".txt", ".html"), (".svg", ".png", ".pdf")

_CSV_COLUMNS = (
    *("model", "group", "kind", "states", "short_error", "long_error", "counterexample"),
    *("best_states", "best_short_error", "best_long_error"),
    *("baseline_short_error", "baseline_long_error"),
    *("divergence", "agreement", "ngram_divergence", "ngram_agreement"),
    *("best_divergence", "best_agreement", "stopped", "queries", "seconds", "run", "error"),
    *("network_answer", "reliable", "precision", "recall"),
)
_COLUMNS = (
    Column("model", "model"),
    Column("group", "rule", "count"),
    Column("states", "states", "count"),
    Column("trust", "reliable"),
    Column("breaks", "breaks it"),
    Column("short", "short error"),
    Column("long", "long error"),
    Column("constant", "a constant's"),
    Column("nats", "divergence"),
    Column("agreement", "agreement", "share"),
    Column("ngram_agreement", "an n-gram's", "share"),
    Column("best_states", "best", "count"),
    Column("stopped", "stopped"),
)
_WORD_COLUMN = Column("word", "shortest known counterexample")
_GROUP_COLUMNS = (
    Column("group", "rule", "count"),
    Column("count", "models", "count"),
    Column("kind", "kind"),
    Column("states", "states", "count"),
    Column("first", "first model"),
    Column("regex", "as a regex"),
)
_LONGEST_WORD, _LONGEST_REGEX, _MOST_REGEX_STATES = 28, 50, 30


def check_sweep_output(path: Path) -> Path:
    if path.suffix.lower() not in (*TABLES, *PLOTS):
        raise InputError(
            f"With many models, {path} can be the table ({', '.join(TABLES)}) or the plot "
            f"({', '.join(PLOTS)}). To write one model's automaton, run `convert` on its folder."
        )
    return check_writable(path)


def write_sweep(sweep: ModelSweep, path: Path) -> None:
    match path.suffix.lower():
        case ".csv":
            rows = [row | {"counterexample": _word(row)} for row in sweep.rows]
            write_atomically(path, rows_as_csv(_CSV_COLUMNS, rows))
        case ".json":
            write_atomically(path, json.dumps(sweep_dict(sweep), allow_nan=False) + "\n")
        case ".txt":
            write_atomically(path, "\n".join([*sweep_lines(sweep), ""]))
        case ".html":
            from rnn2fsa.sweeps.model_page import write_sweep_page

            write_sweep_page(sweep, path)
        case suffix:
            runs = timelines(sweep.rows, insist=True)
            write_atomically(path, timelines_picture(runs, suffix[1:]))


def sweep_dict(sweep: ModelSweep) -> dict[str, object]:
    facts = ("run", "unit", "group", "first_seen", "holds_from")
    return {
        "format": FORMAT,
        "rows": [{k: v for k, v in row.items() if k != "alphabet"} for row in sweep.rows],
        "groups": [
            {"group": group.number, "models": group.models, "automaton": to_dict(group.automaton)}
            for group in sweep.groups
        ],
        "timelines": [{k: getattr(each, k) for k in facts} for each in timelines(sweep.rows)],
        "skipped": sweep.skipped,
    }


def sweep_lines(sweep: ModelSweep) -> list[str]:
    return results_lines(sweep_results(sweep))


def remarks(sweep: ModelSweep, kind: str) -> Iterator[str]:
    """Each of the assumptions or warnings once. Those on the same models share a line."""
    concerned, texts_on = defaultdict(list), defaultdict(list)
    for row in sweep.rows:
        for text in row.get(kind, ()):
            concerned[text].append(row["model"])
    for text, models in concerned.items():
        texts_on[tuple(models)].append(text)
    joint = "; " if kind == "assumptions" else " "
    for group, texts in texts_on.items():
        yield f"{counted(len(group), 'model') if group[1:] else group[0]}: {joint.join(texts)}"


def sweep_results(sweep: ModelSweep, *, with_words: bool = True) -> Results:
    runs = timelines(sweep.rows)
    in_time = {row["model"]: row for run in runs for row in run.rows}  # a shell puts 100 before 20
    rows = [_shown(row) for row in (in_time | {row["model"]: row for row in sweep.rows}).values()]
    failed = [row for row in rows if row["error"]]
    note = "Errors are against the network, and best is the closest automaton's states."
    tables = [
        filled_table("Models", (*_COLUMNS, _WORD_COLUMN) if with_words else _COLUMNS, rows, note),
        filled_table("Rules", _GROUP_COLUMNS, list(map(_group_row, sweep.groups))),
    ]
    return Results(
        summary=_summary(sweep),
        runs=[],
        tables=[table for table in tables if table.rows],
        notes=[*map(_failure, failed), *map(appearance, runs)],
    )


def _summary(sweep: ModelSweep) -> str:
    rows = [row for row in sweep.rows if not row["error"]]
    failed = len(sweep.rows) - len(rows)
    text = f"{counted(len(rows), 'model')} gave {counted(len(sweep.groups), 'rule')}"
    text += f", and {failed:,} failed." if failed else "."
    if not any("counterexample" in row for row in rows):  # language models have none
        return text
    match sum(row.get("counterexample") is not None for row in rows):
        case 0:
            return f"{text} No word was found on which one breaks its rule."
        case 1:
            return f"{text} 1 breaks its rule."
        case broken:
            return f"{text} {broken:,} break their rule."


def _shown(row: Row) -> Row:
    word, nats = _word(row), row.get("divergence")
    if word and len(word) > _LONGEST_WORD:
        word = f"{word[: _LONGEST_WORD - 3]}... ({len(row['counterexample']):,} symbols)"
    constant = [row.get(f"baseline_{part}_error") for part in ("short", "long")]
    texts = ("–" if error is None else f"{error:.0%}" for error in constant)
    return row | {
        "constant": None if constant == [None, None] else ", ".join(texts),
        "word": word,
        "short": _error(row, "short_error", 0),
        "long": _error(row, "long_error", 1),
        "trust": {True: "yes", False: "no", None: None}[row.get("reliable")],
        "breaks": _breaking(row),
        "nats": None if nats is None else f"{nats:.5f}",
        "stopped": row.get("stopped", "failed"),
    }


def _error(row: Row, name: str, place: int) -> str | None:
    """With no more digits than its words support."""
    if row.get(name) is None:
        return None
    words = row.get("effective_words")
    return Estimate(row[name], words[place] if words else 0).brief


def _breaking(row: Row) -> str | None:
    if "counterexample" not in row:
        return None
    word = row["counterexample"]
    return "none found" if word is None else f"at length {len(word):,}"


def _word(row: Row) -> str | None:
    word = row.get("counterexample")
    return None if word is None else row["alphabet"].format(tuple(word))


def _group_row(group: Group) -> Row:
    automaton, regex = group.automaton, None
    is_simple = automaton.size <= _MOST_REGEX_STATES and automaton.alphabet.is_characters
    if isinstance(automaton, DFA) and automaton.size == 1:
        regex = "every word" if automaton.outputs[0] else "no word"
    elif isinstance(automaton, DFA) and is_simple:
        regex = to_regex(automaton, max_length=_LONGEST_REGEX)
    about = {"group": group.number, "count": len(group.models), "first": group.models[0]}
    return about | {"kind": automaton.kind, "states": automaton.size, "regex": regex}


def _failure(row: Row) -> str:
    return row["error"] if row["model"] in row["error"] else f"{row['model']}: {row['error']}"


def appearance(run: Timeline) -> str:
    before = f" It was first seen at {run.unit} {run.first_seen:,}."
    place = f"{printable(run.run)}*: " if run.run else ""
    return f"{place}{headline(run)}.{before * (run.first_seen < run.holds_from)}"
