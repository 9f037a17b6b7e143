"""A picture for LaTeX, with Graphviz's layout and styles that a paper can redefine."""

import re
import unicodedata
from html import unescape
from typing import Any

from rnn2fsa.arrays import Floats
from rnn2fsa.automata.drawing.clearing import POINTS_AN_INCH, control_points, point
from rnn2fsa.automata.drawing.sketches import Sketch

_SCALE = 0.65  # from Graphviz's text of 14 points to a paper's
_OPENING = rf"""% Needs \usepackage{{tikz}} and nothing else.
\begin{{tikzpicture}}[x={_SCALE}pt, y={_SCALE}pt, >=stealth, font=\footnotesize,
  state/.style={{draw, align=center, inner sep=0pt}},
  accepting/.style={{double}},
  dead/.style={{gray}},
  symbols/.style={{align=center, inner sep=0pt}}]"""
_TAGS = {"<b>": r"\texttt{", "<i>": r"\textit{", "<br/>": r"\\{}", "</b>": "}", "</i>": "}"}
_SIGNS = {"␣": r"\textvisiblespace{}", "…": r"\dots{}", "ε": r"$\varepsilon$", "–": "--"}
_SIGNS |= {"‘": "`", "’": "'", "'": r"\textquotesingle{}", "`": r"\textasciigrave{}", "-": "-{}"}  # noqa: RUF001
_SIGNS |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\xa0": "~"}
_SIGNS |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_SIGNS |= {"→": r"$\to$", "·": r"$\cdot$"}
_SIGNS |= {'"': r"\texttt{\char34}"} | {c: f"\\{c}" for c in "#$%&_{}"}


def tikz_document(sketch: Sketch, graph: Any) -> str:
    """A document of one picture. `\\usepackage{standalone}` lets a paper `\\input` it."""
    opening = "\\documentclass[border=4pt]{standalone}\n\\usepackage{tikz}\n\\begin{document}\n"
    return f"{opening}{tikz_picture(sketch, graph)}\\end{{document}}\n"


def tikz_picture(sketch: Sketch, graph: Any) -> str:
    lines = [_OPENING]
    for state, look in sketch.states.items():
        node = graph.get_node(state).attr
        width, height = (
            POINTS_AN_INCH * _SCALE * float(node[side]) for side in ("width", "height")
        )
        styles = [
            "state",
            "rounded corners" if look.get("shape") == "box" else "circle",
            *["accepting"] * (look.get("shape") == "doublecircle" or "peripheries" in look),
            *["dead"] * (state in sketch.dead),
            f"minimum width={width:.0f}pt, minimum height={height:.0f}pt",
        ]
        label = re.sub(
            r"\bq([0-9]+)", r"$q_{\1}$", _latex(re.sub("^<|>$", "", str(look["label"]))), count=1
        )
        lines.append(
            f"  \\node[{', '.join(styles)}] (q{state}) at {_at(point(node['pos']))} {{{label}}};"
        )
    for edge in graph.edges():
        points, tip = control_points(edge.attr["pos"])
        curves = "".join(
            " .. controls {} and {} .. {}".format(*map(_at, points[at : at + 3]))
            for at in range(1, len(points), 3)
        )
        dead = ", dead" * (int(edge[1]) in sketch.dead)
        lines.append(f"  \\draw[->{dead}] {_at(points[0])}{curves} -- {_at(tip)};")
        if edge[0] != "start":
            label = _latex("<br/>".join(sketch.labels[int(edge[0]), int(edge[1])]))
            lines.append(f"  \\node[symbols{dead}] at {_at(point(edge.attr['lp']))} {{{label}}};")
    if sketch.caption:
        caption = _latex("<br/>".join(sketch.caption))
        lines.append(
            f"  \\node[align=center] at {_at(point(graph.graph_attr['lp']))} {{{caption}}};"
        )
    return "\n".join([*lines, "\\end{tikzpicture}\n"])


def _at(place: Floats) -> str:
    return "({:.0f},{:.0f})".format(*place)


def _latex(markup: str) -> str:
    parts = re.split("(<[^>]*>)", markup)
    parts[1::2] = [_TAGS.get(tag, "") for tag in parts[1::2]]
    texts = (unescape(text).replace("\\\\", "\\") for text in parts[::2])
    parts[::2] = ["".join(map(_sign, text)) for text in texts]
    return "".join(parts)


def _sign(character: str) -> str:
    """pdfLaTeX stops at most characters beyond Latin letters, so those show their code."""
    is_latin = character.isascii() or unicodedata.normalize("NFD", character)[0].isascii()
    is_set_up = character == "ß" or (
        is_latin and ord(character) < 0x180 and character not in "ąęįųĄĘĮŲ"
    )
    return _SIGNS.get(character) or (character if is_set_up else f"U+{ord(character):04X}")
