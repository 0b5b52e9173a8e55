"""What a formula's `s()`, `te()` and `ti()` ask for, read from their arguments."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._support import limits
from ..._support.arrays import Floats
from ..._support.errors import BadValueError, listing
from ...evaluate.binder import Binder
from ...evaluate.expression import Constant
from ...evaluate.functions.parameters import count, flag, scalar, texts
from ...formula.deparse import deparse
from ...formula.nodes import Call, Keyword, Node
from ...tables.values import Value, vector

FUNCTIONS = ("s", "te", "ti")
BASES = ("tp", "ts", "cr", "cs", "cc", "ps", "re")
_OPTIONS = {"s": ("k", "bs", "m", "fx", "by", "sp", "df")} | dict.fromkeys(
    ("te", "ti"), ("k", "bs", "m", "d", "fx", "by", "sp")
)
_MOST_VARIABLES = 8


@dataclass(frozen=True)
class Margin:
    """A basis in one variable or several. A tensor product has one for each direction."""

    variables: tuple[str, ...]
    basis: str
    k: int | None
    orders: tuple[int, ...]  # mgcv's `m`
    is_fixed: bool  # it has no penalty


@dataclass(frozen=True)
class Specification:
    code: str  # as it was written
    function: str
    margins: tuple[Margin, ...]
    by: str | None = None
    sp: tuple[float, ...] = ()
    df: float | None = None  # of a smoothing spline, as in the package gam

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(name for margin in self.margins for name in margin.variables)

    @property
    def label(self) -> str:
        return self.code if self.df is not None else f"{self.function}({','.join(self.variables)})"


def read_smooth(call: Call, binder: Binder) -> tuple[Specification, dict[str, Node]]:
    """The term's specification, and the variables that it uses by label."""
    nodes = [each.value for each in call.arguments if not each.name]
    unset = (Keyword("NA"), Keyword("NULL"))
    given = {each.name: each.value for each in call.arguments if each.name and each.value not in unset}
    if unknown := given.keys() - set(_OPTIONS[call.function]):
        raise BadValueError(
            f"there is no argument {listing(sorted(unknown))}. After its variables, {call.function}() takes "
            f"{listing(_OPTIONS[call.function], 9)}."
        )
    if call.function == "s" and len(nodes) == 2 and isinstance(binder.bind(nodes[1]), Constant):
        given["df"] = nodes.pop()
    variables, by = {deparse(node): node for node in nodes}, given.pop("by", None)
    if not 0 < len(variables) == len(nodes) <= _MOST_VARIABLES:
        raise BadValueError(f"a smooth takes from 1 to {_MOST_VARIABLES} different variables, as in s(x).")
    options, names = {name: binder.value_of(node) for name, node in given.items()}, tuple(variables)
    if "df" in options:
        if len(names) > 1 or len(options) > 1 or by is not None:
            raise BadValueError("`df` makes a smoothing spline of one variable, with no other option. Else use `k`.")
        if (df := scalar(options["df"], "df")) < 1:
            raise BadValueError("`df` must be at least 1, which is a straight line.")
        return Specification(deparse(call), "s", (Margin(names, "cr", None, (), False),), df=df), variables
    margins = (_isotropic(names, options),) if call.function == "s" else _tensor_margins(names, options)
    sp = tuple(vector(options["sp"]).tolist()) if "sp" in options else ()
    found = Specification(deparse(call), call.function, margins, None if by is None else deparse(by), sp)
    return found, variables | ({} if by is None else {deparse(by): by})


def _isotropic(names: tuple[str, ...], options: dict[str, Value]) -> Margin:
    (basis,) = _bases(options, "tp", 1)
    if len(names) > 1 and basis not in ("tp", "ts", "re"):
        raise BadValueError(f'the basis "{basis}" takes one variable. Use te() with it, or the default basis.')
    (k,) = _sizes(options, 1)
    return Margin(names, basis, k, _orders(vector(options.get("m", np.zeros(0)))), flag(options.get("fx"), "fx"))


def _tensor_margins(names: tuple[str, ...], options: dict[str, Value]) -> tuple[Margin, ...]:
    widths = [count(np.array([each]), "d") for each in vector(options.get("d", np.ones(len(names))))]
    if sum(widths) != len(names):
        raise BadValueError(f"`d` must add up to the number of variables, {len(names)}.")
    size, margins = len(widths), []
    orders, are_fixed = (
        _each(name, vector(options.get(name, np.full(1, math.nan))).tolist(), size) for name in ("m", "fx")
    )
    for width, basis, k, m, fx in zip(
        widths, _bases(options, "cr", size), _sizes(options, size), orders, are_fixed, strict=True
    ):
        if basis in ("ts", "cs"):
            raise BadValueError(f'a tensor product takes no basis "{basis}". To shrink it away, use select=True.')
        basis = "tp" if width > 1 and basis != "re" else basis
        margins.append(Margin(names[:width], basis, k or 5**width, _orders(np.array([m])), fx > 0))
        names = names[width:]
    return tuple(margins)


def _each(name: str, values: Sequence[Any], size: int) -> list[Any]:
    """An option for each margin."""
    if len(values) not in (1, size):
        raise BadValueError(f"`{name}` takes one value{f', or one for each of the {size} margins' * (size > 1)}.")
    return list(values) * (size // len(values))


def _bases(options: dict[str, Value], default: str, size: int) -> list[str]:
    names = texts(options["bs"], "bs") if "bs" in options else [default]
    if unknown := [name for name in names if name not in BASES]:
        raise BadValueError(f"there is no basis {listing(unknown)}. Choose `bs` from {listing(BASES, 9)}.")
    return _each("bs", names, size)


def _sizes(options: dict[str, Value], size: int) -> list[int | None]:
    """As in mgcv, -1 and NA ask for the default, and a fraction is rounded."""
    given = _each("k", vector(options.get("k", np.full(1, -1.0))).tolist(), size)
    return [count(np.round([k]), "k", most=limits.BASIS_SIZE) if k >= 0 else None for k in given]


def _orders(given: Floats) -> tuple[int, ...]:
    if np.isnan(given).all():
        return ()
    if len(given) > 2:
        raise BadValueError("`m` takes one order, or two.")
    return tuple(count(np.array([each]), "m", 0, 8) for each in given)
