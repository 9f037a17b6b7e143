"""Move the labels that Graphviz left under an edge: along their own edge, or with their loop.

Lengths are in points. A box is its centre and half its size.
"""

import re
from collections.abc import Iterator
from html import unescape
from typing import Any

import numpy as np

from rnn2fsa.arrays import Bools, Floats
from rnn2fsa.automata.drawing.sketches import Sketch

LABEL_POINTS = 14
POINTS_AN_INCH = 72

_CHARACTER = np.array([0.61, 1.1]) * LABEL_POINTS  # its width and height
_GAP, _STEP = 2.5, 3.0  # around a label, and between the points that stand for a curve
_PLACES_ALONG = 40
_LOOP_REACHES, _LOOP_DIRECTIONS, _LOOP_OPENING = (30, 55), 16, 0.3
_ARROWHEAD = 8


def point(text: str) -> Floats:
    return np.array(text.split(","), float)


def control_points(position: str) -> tuple[Floats, Floats]:
    """An edge's cubic Bézier curves, which share their ends, and the tip of its arrow."""
    tip, *points = position.split()
    return np.array(list(map(point, points))), point(tip.removeprefix("e,"))


def clear_labels(graph: Any, sketch: Sketch) -> int:
    """Change a laid-out `AGraph`, and return how many labels something still touches."""
    edges = [edge for edge in graph.edges() if edge.attr["pos"]]
    curves = [_along(*control_points(edge.attr["pos"])) for edge in edges]
    boxes = np.array([_label_box(e, sketch) for e in edges] + list(map(_state_box, graph.nodes())))
    floor = POINTS_AN_INCH * float(graph.graph_attr["lheight"] or 0) if sketch.caption else 0
    still_touched = 0
    for index, edge in enumerate(edges):
        (centre, half), others = boxes[index], np.delete(boxes, index, axis=0)
        if not edge.attr["lp"] or not _touches(centre[None], half, np.vstack(curves), others)[0]:
            continue
        if edge[0] == edge[1]:
            ink = np.vstack(curves[:index] + curves[index + 1 :])
            routes = _loops(graph.get_node(edge[0]), half + _GAP, ink, others)
        else:
            ink = np.vstack(curves)
            routes = iter([(edge.attr["pos"], _beside(curves[index], half + _GAP))])
        for position, places in routes:
            is_inside = (places - half >= (0, floor)).all(axis=1)
            if len(free := places[is_inside & ~_touches(places, half, ink, others)]):
                boxes[index, 0], curves[index] = free[0], _along(*control_points(position))
                edge.attr.update(pos=position, lp=_text(free[0]))
                break
        else:
            still_touched += 1
    corner = np.maximum(point(graph.graph_attr["bb"])[2:], boxes.sum(axis=1).max(axis=0))
    graph.graph_attr["bb"] = f"0,0,{_text(corner)}"
    return still_touched


def _text(place: Floats) -> str:
    return "{:.1f},{:.1f}".format(*place)


def _label_box(edge: Any, sketch: Sketch) -> tuple[Floats, Floats]:
    if not edge.attr["lp"]:
        return np.zeros(2), np.zeros(2)
    lines = sketch.labels[int(edge[0]), int(edge[1])]
    width = max(len(unescape(re.sub("<[^>]*>", "", line))) for line in lines)
    return point(edge.attr["lp"]), _CHARACTER * (width, len(lines)) / 2 + 1


def _state_box(node: Any) -> tuple[Floats, Floats]:
    inches = np.array([node.attr["width"], node.attr["height"]], float)
    return point(node.attr["pos"]), inches * POINTS_AN_INCH / 2


def _along(points: Floats, tip: Floats) -> Floats:
    """Points at even distances along an edge."""
    t = np.linspace(0, 1, 16)[:, None]
    weights = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    pieces = [weights @ points[at : at + 4] for at in range(0, len(points) - 1, 3)]
    rough = np.vstack([*pieces, tip])
    distances = np.append(0, np.cumsum(np.linalg.norm(np.diff(rough, axis=0), axis=1)))
    wanted = np.arange(0, distances[-1] + _STEP, _STEP)
    return np.column_stack([np.interp(wanted, distances, axis) for axis in rough.T])


def _beside(curve: Floats, half: Floats) -> Floats:
    """The centres of boxes that lean on the curve, those nearest to its middle first."""
    sides = np.array([(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y])
    places = (curve[:: 1 + len(curve) // _PLACES_ALONG, None] + sides * half).reshape(-1, 2)
    return np.asarray(places[np.argsort(np.linalg.norm(places - curve[len(curve) // 2], axis=1))])


def _loops(node: Any, half: Floats, ink: Floats, boxes: Floats) -> Iterator[tuple[str, Floats]]:
    """Loops on each side of a state, and the place of their label. The freest come first."""
    centre, size = _state_box(node)
    norm = np.inf if node.attr["shape"] == "box" else 2
    found = []
    for reach in _LOOP_REACHES:
        for angle in np.linspace(0, 2 * np.pi, _LOOP_DIRECTIONS, endpoint=False):
            angles = angle + np.array([_LOOP_OPENING, 0, -_LOOP_OPENING])
            out, middle, back = ways = np.column_stack([np.cos(angles), np.sin(angles)])
            start, _, tip = centre + ways / np.linalg.norm(ways / size, norm, axis=1)[:, None]
            bends = [start + reach * out, tip + reach * back]
            points = np.array([start, *bends, tip + _ARROWHEAD * back])
            curve = _along(points, tip)
            crown = curve[len(curve) // 3 : -len(curve) // 3]
            if not _touches(crown, np.ones(2), ink[:0], boxes).any():
                place = crown[len(crown) // 2] + half * middle / np.abs(middle).max()
                crossings = _touches(curve, np.full(2, _STEP), ink, boxes[:0]).sum()
                position = f"e,{' '.join(map(_text, [tip, *points]))}"
                found.append((crossings, position, place[None]))
    return (loop[1:] for loop in sorted(found, key=lambda loop: loop[0]))


def _touches(centres: Floats, half: Floats, ink: Floats, boxes: Floats) -> Bools:
    """For each centre, whether a box around it holds a point of an edge, or meets another box."""
    ink = ink[((ink > centres.min(0) - half) & (ink < centres.max(0) + half)).all(axis=1)]
    crossed = np.any(np.all(np.abs(centres[:, None] - ink) < half, axis=2), axis=1)
    overlaps: Bools = np.abs(centres[:, None] - boxes[:, 0]) < half + boxes[:, 1] - 1
    met = np.any(np.all(overlaps, axis=2), axis=1)
    return np.asarray(crossed | met)
