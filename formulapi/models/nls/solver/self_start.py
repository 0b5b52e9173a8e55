"""The curves of R's self-starting models, as their help pages define them, and starting values for each.

A start is the best of a grid of shapes that spans the data. The parameters that enter linearly need no
grid: each shape gets their least squares values.
"""

import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from ...._support.arrays import Floats

_MOST_ROWS = 200  # that judge the grid
Shapes = Iterable[Sequence[float]]


@dataclass(frozen=True)
class SelfStarting:
    curve: Callable[..., Floats]  # of the inputs, then the parameters
    linear: tuple[int, ...]  # the places of the parameters in which the curve is linear
    shapes: Callable[[Floats], Shapes]  # values of the others, from the last input
    input_count: int = 1
    from_linear: Callable[[Floats], Floats] = np.asarray  # for a parameter that is linear on another scale
    linear_curve: Callable[..., Floats] | None = None  # the curve on that scale

    def start(self, inputs: Sequence[Floats], response: Floats, weights: Floats) -> Floats | None:
        """Starting values, or None if no shape gives a finite curve."""
        order = np.argsort(inputs[-1])
        order = order[np.isfinite(inputs[-1][order])]
        if not len(order) or inputs[-1][order[0]] == inputs[-1][order[-1]]:
            return None
        rows = order[np.linspace(0, len(order) - 1, min(len(order), _MOST_ROWS)).astype(int)]
        inputs, roots = [each[rows] for each in inputs], np.sqrt(weights[rows])
        target, curve = response[rows] * roots, self.linear_curve or self.curve
        with np.errstate(all="ignore"):
            shapes = np.array(list(self.shapes(inputs[-1])))
            grid = np.zeros((len(shapes), shapes.shape[1] + len(self.linear)))
            grid[:, np.setdiff1d(np.arange(grid.shape[1]), self.linear)] = shapes
            units = np.eye(grid.shape[1])[list(self.linear)]
            bases = np.stack([curve(*inputs, *(grid + unit).T[:, :, None]) * roots for unit in units], axis=2)
            usable = np.isfinite(bases).all(axis=(1, 2))
            grid, bases = grid[usable], bases[usable]
            solved = np.linalg.pinv(bases) @ target
            misfits = np.hypot.reduce(np.einsum("gij,gj->gi", bases, solved) - target, axis=1)
            grid[:, self.linear] = self.from_linear(solved)
        usable = np.isfinite(grid).all(axis=1) & np.isfinite(misfits)
        return grid[usable][misfits[usable].argmin()] if usable.any() else None


def _logistic(input: Floats, asym: Floats, xmid: Floats, scal: Floats) -> Floats:
    return asym * special.expit((input - xmid) / scal)


def _four_parameter_logistic(input: Floats, a: Floats, b: Floats, xmid: Floats, scal: Floats) -> Floats:
    return a + _logistic(input, b - a, xmid, scal)


def _michaelis_menten(input: Floats, vm: Floats, k: Floats) -> Floats:
    return vm * input / (k + input)


def _asymptotic(input: Floats, asym: Floats, r0: Floats, lrc: Floats) -> Floats:
    return asym + (r0 - asym) * np.exp(-np.exp(lrc) * input)


def _asymptotic_through_origin(input: Floats, asym: Floats, lrc: Floats) -> Floats:
    return -asym * np.expm1(-np.exp(lrc) * input)


def _asymptotic_with_offset(input: Floats, asym: Floats, lrc: Floats, c0: Floats) -> Floats:
    return _asymptotic_through_origin(input - c0, asym, lrc)


def _biexponential(input: Floats, a1: Floats, lrc1: Floats, a2: Floats, lrc2: Floats) -> Floats:
    return a1 * np.exp(-np.exp(lrc1) * input) + a2 * np.exp(-np.exp(lrc2) * input)


def _gompertz(x: Floats, asym: Floats, b2: Floats, b3: Floats) -> Floats:
    return asym * np.exp(-b2 * b3**x)


def _weibull(x: Floats, asym: Floats, drop: Floats, lrc: Floats, pwr: Floats) -> Floats:
    return asym - drop * np.exp(-np.exp(lrc) * x**pwr)


def _first_order(dose: Floats, input: Floats, lke: Floats, lka: Floats, lcl: Floats) -> Floats:
    return _first_order_by_factor(dose, input, lke, lka, np.exp(-lcl))


def _first_order_by_factor(dose: Floats, input: Floats, lke: Floats, lka: Floats, factor: Floats) -> Floats:
    elimination, absorption = np.exp(lke), np.exp(lka)
    difference = np.exp(-elimination * input) - np.exp(-absorption * input)
    return factor * dose * elimination * absorption * difference / (absorption - elimination)


def _midpoints(x: Floats) -> Floats:
    beyond = np.ptp(x) * np.array([0.1, 0.3])
    return np.concatenate([x[0] - beyond, np.quantile(x, np.linspace(0, 1, 13)), x[-1] + beyond])


def _widths(x: Floats) -> Floats:
    return np.ptp(x) * np.geomspace(0.01, 1, 9)


def _signed_widths(x: Floats) -> Floats:
    return np.append(_widths(x), -_widths(x))


def _lengths(x: Floats) -> Floats:
    """Distances over which a curve may level off: from below the first gap to beyond the range."""
    return np.geomspace(np.diff(np.unique(x))[0] / 2, 5 * np.ptp(x), 24)


def _log_rates(x: Floats) -> Floats:
    """The logarithms of the rates that go with `_lengths`, in falling order."""
    return -np.log(_lengths(x))


def _gompertz_shapes(x: Floats) -> Shapes:
    return ((np.exp(middle / width), np.exp(-1 / width)) for middle in _midpoints(x) for width in _signed_widths(x))


def _weibull_shapes(x: Floats) -> Shapes:
    return ((-power * np.log(middle), power) for middle in _midpoints(x) for power in np.geomspace(0.3, 12, 10))


SELF_STARTING = {
    "SSlogis": SelfStarting(_logistic, (0,), lambda x: itertools.product(_midpoints(x), _signed_widths(x))),
    "SSfpl": SelfStarting(_four_parameter_logistic, (0, 1), lambda x: itertools.product(_midpoints(x), _widths(x))),
    "SSmicmen": SelfStarting(_michaelis_menten, (0,), lambda x: zip(_lengths(x))),
    "SSasymp": SelfStarting(_asymptotic, (0, 1), lambda x: zip(_log_rates(x))),
    "SSasympOrig": SelfStarting(_asymptotic_through_origin, (0,), lambda x: zip(_log_rates(x))),
    "SSasympOff": SelfStarting(
        _asymptotic_with_offset, (0,), lambda x: itertools.product(_log_rates(x), _midpoints(x))
    ),
    "SSbiexp": SelfStarting(_biexponential, (0, 2), lambda x: itertools.combinations(_log_rates(x), 2)),
    "SSgompertz": SelfStarting(_gompertz, (0,), _gompertz_shapes),
    "SSweibull": SelfStarting(_weibull, (0, 1), _weibull_shapes),
    "SSfol": SelfStarting(
        _first_order,
        (2,),
        lambda x: itertools.combinations(_log_rates(x)[::-1], 2),
        input_count=2,
        from_linear=lambda factor: -np.log(factor),
        linear_curve=_first_order_by_factor,
    ),
}
