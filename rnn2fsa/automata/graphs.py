"""An automaton seen as a graph."""

from rnn2fsa.automata.machines import DFA, Automaton, Mealy


def dead_states(automaton: Automaton) -> set[int]:
    """The states, other than the initial one, that can be left out without loss.

    From them a DFA never accepts, and a machine has no output but `None`.
    """
    rows = automaton.transitions.tolist()
    sources: list[set[int]] = [set() for _ in rows]
    live: set[int] = set()
    for state, (row, output) in enumerate(zip(rows, automaton.outputs, strict=True)):
        for target in row:
            sources[target].add(state)
        if isinstance(automaton, Mealy):
            live.update(target for target, out in zip(row, output, strict=True) if out is not None)
        elif output if isinstance(automaton, DFA) else output is not None:
            live.add(state)
    fresh = live
    while fresh := {source for state in fresh for source in sources[state]} - live:
        live |= fresh
    return set(range(automaton.size)) - live - {automaton.initial}
