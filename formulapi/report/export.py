"""A grid as Markdown, LaTeX or HTML, in which users' text stays text."""

import html
import re
from collections.abc import Callable

from .._support.errors import escaped
from .layout import Grid

NOT_MATHEMATICS = "tex2jax_ignore mathjax_ignore"  # the classes that stop MathJax from reading `$a$`
# nbconvert's page makes a <pre> inherit the proportional font of the text. Wrapped lines would also break the columns.
_CONSOLE = "font-family: var(--jp-code-font-family, monospace); white-space: pre; overflow-x: auto"
_GREEK = (
    "αalpha βbeta γgamma δdelta εvarepsilon ζzeta ηeta θtheta ιiota κkappa λlambda μmu νnu ξxi πpi ρrho σsigma τtau "  # noqa: RUF001
    "υupsilon φphi χchi ψpsi ωomega ΓGamma ΔDelta ΘTheta ΛLambda ΞXi ΠPi ΣSigma ΦPhi ΨPsi ΩOmega"  # noqa: RUF001
)
_LATEX_ESCAPES = str.maketrans(
    {special: "\\" + special for special in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\textasciitilde{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "`": r"\textasciigrave{}"}
    | {"[": "{[}", "*": "{*}"}  # at the start of a row, both would be read as part of the line break
    # pdfLaTeX stops at these, which are common in labels.
    | {symbol[0]: f"$\\{symbol[1:]}$" for symbol in f"{_GREEK} ≤leq ≥geq ≠neq ≈approx ∞infty".split()}
    | {"−": "$-$", "²": r"\textsuperscript{2}"}
    | {digit: rf"\textsubscript{{{value}}}" for value, digit in enumerate("₀₁₂₃₄₅₆₇₈₉")}
)


def markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", escaped(text).strip())


def latex_text(text: str) -> str:
    return escaped(text).strip().translate(_LATEX_ESCAPES).replace("--", "-{}-")


def to_markdown(grid: Grid) -> str:
    return _tabulated(grid, "pipe", markdown_text)


def to_latex(grid: Grid) -> str:
    return _tabulated(grid, "latex_raw", latex_text)


def to_html(grid: Grid) -> str:
    table = _tabulated(grid, "html", lambda text: escaped(text).strip())  # tabulate escapes HTML itself
    table = re.sub("<(t[dh])>", r'<\1 style="text-align: left;">', table)  # notebooks would align these right
    return table.replace("<table>", f'<table class="{NOT_MATHEMATICS}">', 1)


def preformatted(text: str) -> str:
    """Lines whose columns line up in HTML as they do in a console."""
    return f'<pre style="{_CONSOLE}">{html.escape(text)}</pre>'


def _tabulated(grid: Grid, style: str, clean: Callable[[str], str]) -> str:
    from tabulate import tabulate

    rows = [[clean(cell) for cell in row] for row in zip(grid.row_labels, *grid.columns, strict=True)]
    headers = [clean(header) for header in ("", *grid.headers)]
    alignment = ["right" if header else "left" for header in headers] if rows else None
    return str(tabulate(rows, headers, tablefmt=style, disable_numparse=True, colalign=alignment))
