"""Ports a whole script, or the chunks of a document."""

import ast
import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._support import limits
from .._support.errors import FormulapiError
from ..formula import nodes
from ..formula.nodes import EMPTY, Argument, Call, Name, Node, String
from .code import wrapped
from .effects import assigned, mentioned
from .imports import Imports
from .lint import exemptions
from .losses import Left
from .scope import Scope
from .session import Session
from .syntax import Statement, parse_script


@dataclass(frozen=True)
class Piece:
    """A statement of the script with its Python."""

    statement: Statement
    lines: list[str]
    variables: dict[str, str]  # those that it may set: R's name and Python's
    is_ported: bool


@dataclass(frozen=True)
class Port:
    """A ported script. It unpacks into `text`, the Python, and `left`, the statements that were not ported."""

    text: str
    left: tuple[Left, ...]
    statements: int

    def __iter__(self) -> Any:
        return iter((self.text, self.left))

    def __str__(self) -> str:
        return self.text

    def count(self) -> str:
        return (
            f"{self.statements - len(self.left):,} of {self.statements:,} statements ported; {len(self.left):,} left."
        )


@dataclass(frozen=True)
class Translation:
    header: list[str]
    chunks: list[list[Piece]]
    footer: list[str]
    left: tuple[Left, ...]

    @property
    def pieces(self) -> list[Piece]:
        return [piece for chunk in self.chunks for piece in chunk]

    def as_port(self) -> Port:
        body = laid_out(line for piece in self.pieces for line in piece.lines)
        opens_with_def = next((line for line in body if not line.startswith("#")), "").startswith("def ")
        # In a file's first two lines, a comment could declare an encoding.
        header = (
            [*self.header, *[""] * (1 + opens_with_def)]
            if self.header
            else ["", ""] * any("coding" in line for line in body[:2])
        )
        nested = sum(piece.is_ported and piece.statement.value != EMPTY for piece in self.pieces)
        return Port("".join(f"{line}\n" for line in header + body + self.footer), self.left, nested + len(self.left))


def port(text: str, *, folder: str | os.PathLike[str] = ".") -> Port:
    """Port R code to Python that gives R's numbers.

    A statement that is not known to port exactly stays as a marked comment, and so does each that depends on it.

    Parameters
    ----------
    text : str
        The R code.
    folder : path
        Where the script would run. Data files that it names are read from there, for their columns.

    Returns
    -------
    Port
        `text` is the Python. `left` has the `line`, `reason` and `source` of each statement that was not ported.

    Examples
    --------
    >>> python, left = port("x <- c(4, 9, 16)\\nrest <- sqrt(x[-1])\\neval(rest)")
    >>> print(python)
    import numpy as np
    from formulapi.r import pick
    <BLANKLINE>
    x = np.array([4, 9, 16], float)
    rest = np.sqrt(pick(x, -1))
    # NOT PORTED, line 3: code that is built or loaded at run time is not ported
    #   eval(rest)
    del x, rest
    """
    if not isinstance(text, str):
        raise FormulapiError(f"`text` must be R code, not a {type(text).__name__}. For a file, pass its read_text().")
    return translate([(1, text)], Path(folder)).as_port()


def check_size(characters: int) -> None:
    if characters > limits.SCRIPT_LENGTH:
        raise FormulapiError(
            f"The script is longer than the limit of {limits.SCRIPT_LENGTH:,} characters. "
            "Split it, and keep data in files."
        )


def translate(chunks: Sequence[tuple[int, str]], folder: Path) -> Translation:
    """Port chunks of code, each given with its first line's number, as one script."""
    check_size(sum(len(text) for _, text in chunks))
    parsed = [
        parse_script(text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"), line)
        for line, text in chunks
    ]
    variables: Collection[str] = ()
    while True:  # again if a variable proves to have the name of an import
        translation, scope = _translated(parsed, Imports(variables), folder)
        if scope.use.sources.keys().isdisjoint(scope.spelling.spellings.values()):
            return translation
        variables = {*variables, *scope.spelling.spellings.values()}


def _translated(parsed: list[list[Statement]], use: Imports, folder: Path) -> tuple[Translation, Scope]:
    statements = [each for chunk in parsed for each in chunk]
    definitions: dict[str, list[Node]] = {}
    for node in (node for each in statements for node in nodes.walk(each.value)):
        match node:
            case Call("<-", (Argument(Name(name) | String(name)), Argument(Call("function") as definition))):
                definitions.setdefault(name, []).append(definition)
    last_assigned = {name: number for number, each in enumerate(statements, 1) for name in assigned(each.value)}
    scope = Scope(use, last_assigned, definitions)
    scope.spelling.taken = {name for each in statements for name in mentioned(each.value)} | {*last_assigned}
    session = Session(scope, folder)
    drafts = [[(each, session.top_level(each)) for each in chunk] for chunk in parsed]
    chunks = [
        [
            Piece(
                statement,
                [line for part in parts for line in ([part] if isinstance(part, str) else part.lines)],
                {
                    name: scope.spelling.spellings[name]
                    for name in assigned(statement.value)
                    if name in scope.spelling.spellings
                },
                id(statement) not in session.left,
            )
            for statement, parts in chunk
        ]
        for chunk in drafts
    ]
    footer = ["", f"{use('plt')}.show()"] * session.has_plots
    tree = ast.parse("\n".join([*(line for chunk in chunks for piece in chunk for line in piece.lines), *footer]))
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    left = tuple(sorted(session.left.values(), key=lambda each: each.line))
    return Translation(exemptions(tree) + use.lines(used), chunks, footer, left), scope


def laid_out(lines: Iterable[str]) -> list[str]:
    """Long lines are wrapped, and blank ones come singly, but in twos around a function at the top level."""
    found: list[str] = []
    gap, in_function = 0, False
    for line in lines:
        if not line:
            gap = 1
            continue
        if not line.startswith(" ") and (in_function or line.startswith("def ")):
            follows_comment = line.startswith("def ") and found and found[-1].startswith("#")
            gap = 0 if follows_comment else 2
        in_function = line.startswith("def ") or (in_function and line.startswith(" "))
        found += [""] * (gap if found and not found[-1].endswith(":") else 0) + list(wrapped(line))
        gap = 0
    return found
