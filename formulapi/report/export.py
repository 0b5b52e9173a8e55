"""A grid as Markdown, LaTeX or HTML, in which users' text stays text."""

import re
from collections.abc import Callable

from ..errors import escaped
from .layout import Grid

_LATEX_ESCAPES = str.maketrans(
    {special: "\\" + special for special in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\textasciitilde{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}"}
    | {"[": "{[}", "*": "{*}"}  # at the start of a row, both would be read as part of the line break
)


def to_markdown(grid: Grid) -> str:
    return _tabulated(grid, "pipe", lambda text: re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", text))


def to_latex(grid: Grid) -> str:
    return _tabulated(grid, "latex_raw", lambda text: text.translate(_LATEX_ESCAPES))


def to_html(grid: Grid) -> str:
    # tabulate escapes HTML itself; the classes stop MathJax from reading `$a$` as mathematics.
    return _tabulated(grid, "html", str).replace("<table>", '<table class="tex2jax_ignore mathjax_ignore">', 1)


def _tabulated(grid: Grid, style: str, escape: Callable[[str], str]) -> str:
    from tabulate import tabulate

    def clean(text: str) -> str:
        return escape(escaped(text).strip())

    rows = [[clean(cell) for cell in row] for row in zip(grid.row_labels, *grid.columns, strict=True)]
    headers = [clean(header) for header in ("", *grid.headers)]
    alignment = ["right" if header else "left" for header in headers] if rows else None
    return str(tabulate(rows, headers, tablefmt=style, disable_numparse=True, colalign=alignment))
