"""The methods with which an automaton of any kind leaves the program: files and pictures.

Formats and drawing are built on the automata, which import neither. So these methods name the
function that does the work, as an entry point does, and it is loaded when first called.
"""

from pkgutil import resolve_name
from typing import Any

from rnn2fsa.errors import InputError
from rnn2fsa.files import PathLike


class Exportable:
    def save(self, path: PathLike, *, hide_dead: bool = False) -> None:
        """Write a file or a picture. The extension chooses the format."""
        resolve_name("rnn2fsa.automata.formats:write_automaton")(self, path, hide_dead=hide_dead)

    def to_graphviz(self, *, hide_dead: bool = False) -> Any:
        """The picture as a `graphviz.Digraph` to restyle. State `n` is the node named `"n"`."""
        return resolve_name("rnn2fsa.automata.drawing:to_graphviz")(self, hide_dead=hide_dead)

    def _repr_svg_(self) -> Any:
        """The picture that a notebook shows, unless there are too many states to draw."""
        try:
            return resolve_name("rnn2fsa.automata.drawing:svg")(self)
        except InputError:
            return None
