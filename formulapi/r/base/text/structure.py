"""R's `str`: the type and first values of a vector, or of each column of a table."""

import itertools
import re
from typing import Any

import numpy as np
import pandas as pd

from ...._support.errors import FormulapiError
from ....report.layout import LINE_WIDTH, pad_right, width_of
from ....report.numbers import significant
from ....report.printout import printable
from .atoms import Atoms, atoms_of
from .printing import names_shown, quoted

_TYPES = {"logical": ("logi", 6), "integer": ("int", 10), "numeric": ("num", 10), "character": ("chr", 4)}
_DIGITS, _LEVELS_WIDTH = 3, 13


def str_(object: Any) -> None:
    """Print the type and the first values of a vector or matrix, or of each column of a table.

    Examples
    --------
    >>> str_([0.5, 2])
     num [1:2] 0.5 2
    """
    if isinstance(object, pd.DataFrame):
        names = [str(name) for name in object.columns]
        lines = [
            f"'data.frame':\t{len(object)} obs. of  {len(names)} variable{'s' * (len(names) != 1)}{':' * bool(names)}"
        ]
        width = max(map(width_of, names), default=0)
        lines += [
            f" $ {pad_right(str(name), width)}:{_line(atoms_of(str(name), x), ' ')}" for name, x in object.items()
        ]
    elif object is None:
        lines = [" NULL"]
    else:
        atoms, labels = atoms_of("object", object), names_shown(object)
        if labels is not None and atoms.kind not in _TYPES:
            raise FormulapiError("`str_` does not describe a factor or dates with names. Pass its `.array`.")
        sizes = ", ".join(f"1:{size}" if size > 1 else "1" for size in np.shape(object))
        extent = "" if sizes in ("", "1") else f"[{sizes}] "
        lines = [" Named" * (labels is not None) + _line(atoms, extent, is_alone=labels is None)]
        lines += [f' - attr(*, "names")={_line(Atoms("character", labels), extent)}'] if labels else []
    print(printable("\n".join(lines)))


def _line(atoms: Atoms, extent: str, is_alone: bool = False) -> str:
    if atoms.factor:
        levels, is_ordered = atoms.factor.levels, atoms.factor.is_ordered
        ends = itertools.accumulate(len(level) + 3 for level in levels)
        shown = [*map(quoted, levels[: 1 + sum(end <= _LEVELS_WIDTH for end in ends)])]
        listed = ("<" if is_ordered else ",").join([*shown, *[".."] * (len(shown) < len(levels))])
        codes = ["NA" if code < 0 else str(code + 1) for code in atoms.factor.codes[:10].tolist()]
        title = f"{'Ord.factor' if is_ordered else 'Factor'} w/ {len(levels)} level{'s' * (len(levels) != 1)}"
        return f" {title} {listed}: {_first(codes, atoms)}"
    if atoms.kind == "Date":
        return f" Date{extent.strip()}, format: {_first(_cells(atoms, 5 if is_alone else 2), atoms)}"
    name, count = _TYPES[atoms.kind]
    if not atoms.items:
        return f" {name}(0) "
    if atoms.kind == "numeric":
        is_short = (
            not x or (1e-10 < abs(x) < 1e10 and np.isclose(significant(x, _DIGITS) or 0, x, 1e-14, 0))
            for x in atoms.items[:count]
        )
        count = count if all(is_short) else count // 2
    elif atoms.kind == "character" and is_alone:
        ends = itertools.accumulate(width_of(cell) + 1 for cell in _cells(atoms, LINE_WIDTH))
        count = max(1, sum(end < LINE_WIDTH - len(f" {name} {extent}...") for end in ends))
    return f" {name} {extent}{_first(_cells(atoms, count), atoms)}"


def _cells(atoms: Atoms, count: int) -> list[str]:
    first = Atoms(atoms.kind, atoms.items[:count])
    if atoms.kind in ("character", "Date"):
        return ["NA" if text is None else quoted(text) for text in first.items]
    return [re.sub(r"e\+00$|\.0+$|(\.\d*[1-9])0+$", r"\1", cell) for cell in first.cells(_DIGITS)]


def _first(cells: list[str], atoms: Atoms) -> str:
    return " ".join([*cells, *["..."] * (len(cells) < len(atoms.items))])
