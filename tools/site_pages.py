"""A hook for MkDocs, which puts the README, its neighbours and the notebooks into the site.

They lie outside docs/, so the links between the two places lose a step of their paths.
"""

import re
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, Files

ROOT = Path(__file__).parents[1]
BESIDE_THE_DOCS = ("*.md", "CITATION.cff", "LICENSE", "notebooks/*.ipynb")


def on_files(files: Files, config: Any) -> Files:
    for path in (path for pattern in BESIDE_THE_DOCS for path in sorted(ROOT.glob(pattern))):
        name = path.relative_to(ROOT).as_posix()
        files.append(File.generated(config, name, abs_src_path=str(path)))
    return files


def on_page_markdown(markdown: str, **_: Any) -> str:
    return re.sub(r"\]\((?:docs/|\.\./)", "](", markdown)
