"""The psi functions of rlm, and the reading of its options."""

import inspect
import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from ..._support.arguments import choose, proportion, whole_number
from ..._support.errors import FormulapiError, listing
from ...evaluate.expression import blamed_on
from ...frame.call import ModelCall
from ...tables.columns import as_array
from ...tables.decode import decode
from ...tables.values import vector
from .solver.m_estimation import Bisquare, Hampel, Huber, Psi

_MOST_ITERATIONS = 2000


def psi_huber(u: Any, k: float = 1.345, deriv: int = 0) -> Any:
    """The weight that Huber's function gives a scaled residual; with `deriv=1`, the function's derivative.

    Examples
    --------
    >>> psi_huber([1, 2.69]).tolist()
    [1.0, 0.5]
    """
    return _evaluated(Huber(k), u, deriv)


def psi_bisquare(u: Any, c: float = 4.685, deriv: int = 0) -> Any:
    """The weight that Tukey's bisquare gives a scaled residual, which is zero beyond `c`; or its derivative.

    Examples
    --------
    >>> psi_bisquare([0, 5]).tolist()
    [1.0, 0.0]
    """
    return _evaluated(Bisquare(c), u, deriv)


def psi_hampel(u: Any, a: float = 2, b: float = 4, c: float = 8, deriv: int = 0) -> Any:
    """The weight or derivative of Hampel's function, which is level from `a` to `b` and falls to zero at `c`.

    Examples
    --------
    >>> psi_hampel([1, 4, 9]).tolist()
    [1.0, 0.5, 0.0]
    """
    return _evaluated(Hampel(a, b, c), u, deriv)


def _evaluated(psi: Psi, u: Any, deriv: int) -> Any:
    with blamed_on("u"):
        return (psi.derivative if deriv else psi.weight)(vector(decode(as_array(np.atleast_1d(u)))))


_PSIS: dict[str, tuple[type[Psi], str]] = {
    "huber": (Huber, "k"),
    "bisquare": (Bisquare, "c"),
    "hampel": (Hampel, "abc"),
}


@dataclass(frozen=True)
class RobustSetting:
    psi: Psi
    start: str  # "ls", "lts", or "S", which also gives the scale
    accuracy: float
    most_iterations: int


def setting_of(call: ModelCall) -> RobustSetting:
    given = call.arguments
    is_mm = choose("method", given["method"], ("M", "MM")) == "MM"
    psi = _psi_of(given["psi"] or ("bisquare" if is_mm else "huber"), {name: given[name] for name in "kabc"})
    if is_mm and (given["init"] is not None or not isinstance(psi, Bisquare)):
        raise FormulapiError('method="MM" has its own start and uses the bisquare. Leave `init` and `psi` out.')
    return RobustSetting(
        psi,
        "S" if is_mm else choose("init", "ls" if given["init"] is None else given["init"], ("ls", "lts")),
        proportion("acc", given["acc"]),
        _MOST_ITERATIONS if given["maxit"] is None else whole_number("maxit", given["maxit"]),
    )


def _psi_of(given: Any, constants: dict[str, Any]) -> Psi:
    is_ours = inspect.isfunction(given) and inspect.unwrap(given) in (psi_huber, psi_bisquare, psi_hampel)
    name = given.__name__ if is_ours else given
    name = choose("psi", name.replace(".", "_").removeprefix("psi_") if isinstance(name, str) else name, _PSIS)
    kind, known = _PSIS[name]
    constants = {key: value for key, value in constants.items() if value is not None}
    for key, value in constants.items():
        if key not in known or not (isinstance(value, Real) and 0 < float(value) < math.inf):
            raise FormulapiError(f"The {name} function takes positive {listing(list(known))}, not {key}={value!r}.")
    psi = kind(**constants)
    if isinstance(psi, Hampel) and not psi.a <= psi.b < psi.c:
        raise FormulapiError("Hampel's function needs a <= b < c. By default they are 2, 4 and 8.")
    return psi
