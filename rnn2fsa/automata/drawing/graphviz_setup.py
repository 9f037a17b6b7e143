"""What the Graphviz in pygraphviz's wheel needs from us: fonts, and a place for its messages."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from html import escape
from importlib.util import find_spec
from pathlib import Path
from typing import IO

_FONT_CONFIGURATION = """<fontconfig>
<dir>{}</dir><dir>/usr/share/fonts</dir><dir>/System/Library/Fonts</dir>
<cachedir prefix="xdg">fontconfig</cachedir><config><rescan><int>0</int></rescan></config>
</fontconfig>"""


@cache
def load_fonts() -> None:
    """Use matplotlib's DejaVu, so that a system without fonts draws the same picture.

    Graphviz reads its font configuration once, when it first measures text.
    """
    from pygraphviz import AGraph

    matplotlib = find_spec("matplotlib")
    if "FONTCONFIG_FILE" in os.environ or matplotlib is None or matplotlib.origin is None:
        return
    fonts = Path(matplotlib.origin).parent / "mpl-data" / "fonts" / "ttf"
    with tempfile.TemporaryDirectory() as folder:
        configuration = Path(folder, "fonts.conf")
        configuration.write_text(_FONT_CONFIGURATION.format(escape(str(fonts))), encoding="utf-8")
        os.environ["FONTCONFIG_FILE"] = str(configuration)
        try:
            AGraph(string="digraph { a }").draw(format="svg", prog="dot")
        finally:
            del os.environ["FONTCONFIG_FILE"]


@contextmanager
def caught_messages() -> Iterator[IO[bytes]]:
    """Collect what Graphviz prints, which goes straight to the process's standard error."""
    with tempfile.TemporaryFile() as messages:
        kept = os.dup(2)
        os.dup2(messages.fileno(), 2)
        try:
            yield messages
        finally:
            os.dup2(kept, 2)
            os.close(kept)
