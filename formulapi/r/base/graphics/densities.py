"""R's kernel density estimate."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...._support.arguments import choose, whole_number
from ...._support.arrays import Floats
from ...._support.caller import caller_arguments
from ...._support.errors import FormulapiError
from ....numerics.quantiles import quantiles_of
from ....report.numbers import format_general
from ....report.printout import Part, Result
from ....vectors.inputs import as_number, as_switch
from ..generics.extractors import summary
from ..statements.inputs import numbers_of
from .axes import finish, new_axes
from .coordinates import typed_names
from .marks import draw
from .parameters import Parameters

# Each kernel on (-1, 1), and its variance there.
_BOUNDED = {
    "epanechnikov": (lambda u: 0.75 * (1 - u * u), 1 / 5),
    "rectangular": (lambda u: 0.5, 1 / 3),
    "triangular": (lambda u: 1 - np.abs(u), 1 / 6),
    "biweight": (lambda u: 15 / 16 * (1 - u * u) ** 2, 1 / 7),
    "cosine": (lambda u: (1 + np.cos(np.pi * u)) / 2, 1 / 3 - 2 / np.pi**2),
    "optcosine": (lambda u: np.pi / 4 * np.cos(np.pi * u / 2), 1 - 8 / np.pi**2),
}
_FACTORS = {"nrd0": 0.9, "nrd": 1.06}  # Silverman (1986), equation 3.31; Scott (1992)
_LEAST_GRID, _GRID_MARGIN = 512, 4


@dataclass(frozen=True, eq=False, repr=False)
class Density(Result):
    """The estimate `y` at the points `x`, from `n` values with the bandwidth `bw`."""

    x: Floats
    y: Floats
    bw: float
    n: int
    call: str
    data_name: str

    def _parts(self) -> list[Part]:
        data = f"Data: {self.data_name} ({self.n} obs.);\tBandwidth 'bw' = {format_general(self.bw, 4).strip()}"
        return [f"\nCall:\n\t{self.call}\n\n{data}\n", *summary(pd.DataFrame({"x": self.x, "y": self.y}))._parts()]

    def plot(self, **parameters: Any) -> Any:
        """Draw the estimate, with the parameters of `plot`."""
        below = f"N = {self.n}   Bandwidth = {self.bw:.4g}"
        given = Parameters.of("plot", parameters, type="l", main=self.call, xlab=below, ylab="Density")
        ax = new_axes(given)
        ax.axhline(0, color="0.75", linewidth=0.5)
        draw(ax, self.x, self.y, given)
        return finish(ax, given)


def density(
    x: Any,
    bw: float | str = "nrd0",
    adjust: float = 1,
    kernel: str = "gaussian",
    *,
    n: int = 512,
    from_: float | None = None,
    to: float | None = None,
    cut: float = 3,
    na_rm: bool = False,
) -> Density:
    """Estimate a density as R does: bin the values linearly, and convolve them with the kernel (Silverman 1982).

    Parameters
    ----------
    x : array_like
    bw, adjust
        The kernel's standard deviation is their product. `bw` may be the rule "nrd0" or "nrd".
    kernel : str
        "gaussian", "epanechnikov", "rectangular", "triangular", "biweight", "cosine" or "optcosine".
    n, from_, to, cut
        The number of points and their ends, by default `cut` bandwidths beyond the values.
    na_rm : bool

    Returns
    -------
    Density
        `plot`, `lines` and `polygon` draw it.

    Examples
    --------
    >>> round(density([1, 2, 4, 8]).bw, 4)
    1.6543
    """
    every, count = numbers_of("x", x).ravel(), whole_number("n", n, 1, 2**20)
    if np.isnan(every).any() and not as_switch("na_rm", na_rm):
        raise FormulapiError("`x` has missing values. Pass na_rm=True to leave them out.")
    values, total = every[np.isfinite(every)], int(np.count_nonzero(~np.isnan(every)))
    if len(values) < 1 + isinstance(bw, str):
        raise FormulapiError("A density needs two finite values, or one and a number for `bw`.")
    width = as_number("adjust", adjust) * (_bandwidth(values, bw) if isinstance(bw, str) else as_number("bw", bw))
    reach = as_number("cut", cut) * width
    start = values.min() - reach if from_ is None else as_number("from_", from_)
    stop = values.max() + reach if to is None else as_number("to", to)
    if not (width > 0 and start <= stop):
        raise FormulapiError("The bandwidth must be positive, and `from_` at most `to`.")
    size = max(_LEAST_GRID, 1 << (count - 1).bit_length())
    grid, step = np.linspace(start - _GRID_MARGIN * width, stop + _GRID_MARGIN * width, size, retstep=True)
    shares, cells = np.modf(np.clip((values - grid[0]) / step + 1, 0, size + 1))  # with a spare cell at each end
    masses = sum(np.bincount(cells.astype(int) + up, part, size + 3) for up, part in enumerate((1 - shares, shares)))
    lags = step * np.r_[: size + 1, size - 1 : 0 : -1] / width
    heights = _kernel(choose("kernel", kernel, ("gaussian", *_BOUNDED)), lags) / (width * total)
    estimate = np.fft.irfft(np.fft.rfft(np.asarray(masses)[1:-2], 2 * size) * np.fft.rfft(heights))[:size]
    points, (name,) = np.linspace(start, stop, count), typed_names("density", x=x)
    typed = {"x": name} | caller_arguments(
        "density", ("x", "bw", "adjust", "kernel", "n", "from_", "to", "cut", "na_rm")
    )
    listed = ", ".join(f"{key.rstrip('_').replace('_', '.')} = {text}" for key, text in typed.items())
    return Density(points, np.interp(points, grid, estimate.clip(0)), width, total, f"density.default({listed})", name)


def _bandwidth(values: Floats, rule: str) -> float:
    rule, sd = choose("bw", rule.lower(), _FACTORS), np.std(values, ddof=1)
    spread = min(sd, np.ptp(quantiles_of(np.sort(values), np.array([0.25, 0.75]))) / 1.34)
    return float(
        _FACTORS[rule] * (spread if rule == "nrd" else spread or sd or abs(values[0]) or 1) * len(values) ** -0.2
    )


def _kernel(name: str, z: Floats) -> Floats:
    """The kernel with a variance of 1."""
    if name == "gaussian":
        return np.exp(-z * z / 2) / np.sqrt(2 * np.pi)
    shape, variance = _BOUNDED[name]
    return np.where(z * variance**0.5 < 1, shape(z * variance**0.5) * variance**0.5, 0)
