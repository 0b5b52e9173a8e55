"""Randomised quantile residuals (Dunn and Smyth 1996) by simulation, with Monte Carlo tests (Barnard 1963)."""

import functools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from ..._support import limits
from ..._support.arguments import random_generator, whole_number
from ..._support.arrays import Floats, Integers
from ..._support.errors import FormulapiError
from ...protocols import LatentEffects, Parametric, drawn_responses, model_of
from ...report.figures import canvas
from ...report.printout import Part
from ...report.tables import AnovaTable

_TIE = 1e-9  # in standard deviations
_MOST_DRAWN_POINTS = 2000  # beyond which they are drawn as an image


@dataclass(frozen=True, eq=False, repr=False)
class SimulatedResiduals(AnovaTable):
    """The tests of a fit against its own simulations.

    Attributes
    ----------
    residuals : Series
        Each response's quantile among its simulations. They are uniform between 0 and 1 if the model holds.
    fitted : Series
    """

    residuals: pd.Series = None
    fitted: pd.Series = None

    def _parts(self) -> list[Part]:
        return [*super()._parts(), "Monte Carlo tests; those of dispersion and zeros are two-sided."]

    def plot(self, ax: Any = None) -> Any:
        """Draw the residuals against uniform quantiles, and against the ranks of the fitted values.

        The lines of the second panel are the residuals' quartiles, which should follow the dashed ones.
        """
        known = self.residuals.notna().to_numpy()
        residuals, fitted = self.residuals.to_numpy()[known], self.fitted[known]
        count, (figure, (left, right)) = len(residuals), canvas.panels(2, ax)
        style = {"color": canvas.DATA, "s": 9, "linewidths": 0, "alpha": min(0.7, 15 / count**0.5)}
        style["rasterized"] = count > _MOST_DRAWN_POINTS
        left.scatter((np.arange(count) + 0.5) / count, np.sort(residuals), **style)
        left.plot([0, 1], [0, 1], color=canvas.ACCENT, linewidth=1)
        canvas.label(left, "Uniform quantile", "Quantile residual", "Distribution")
        ranks = (fitted.rank().to_numpy() - 0.5) / count
        right.scatter(ranks, residuals, **style)
        bins = pd.DataFrame({"rank": ranks, "residual": residuals}).groupby(ranks * np.clip(count // 40, 2, 10) // 1)
        for share in (0.25, 0.5, 0.75):
            right.axhline(share, color=canvas.GUIDE, linestyle="--", linewidth=1)
            right.plot(bins["rank"].mean(), bins["residual"].quantile(share), color=canvas.ACCENT, marker="o", ms=3)
        canvas.label(right, "Rank of the fitted value", "Quantile residual", "Against the fit")
        return figure


def simulated_residuals(fit: Any, n: int = 250, *, seed: Any = None) -> SimulatedResiduals:
    """Check a fit against responses simulated from it, after R's DHARMa.

    Parameters
    ----------
    fit : fit that has `simulate`
        For a mixed model, all simulations share one draw of the random effects given the data (Waagepetersen 2006).
    n : int
        The number of simulations.
    seed : int, optional

    Returns
    -------
    SimulatedResiduals
        It tests the residuals' uniformity by Kolmogorov's distance, the dispersion by the mean squared Pearson
        residual, and for counts the number of zeros. A `Ratio` above 1 says that the data have more than the model.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.glm("breaks ~ wool + tension", "poisson", fp.data("warpbreaks"))
    >>> bool(fp.simulated_residuals(fit, seed=1).loc["Dispersion", "Ratio"] > 3)
    True
    """
    model, random = model_of(fit, Parametric, "simulated_residuals"), random_generator(seed)
    if not model.response.is_exact:
        raise FormulapiError(f"Quantile residuals need numbers, and {model.title} has {model.response.described}.")
    if model.has_repeated_rows:
        raise FormulapiError(
            "These weights repeat rows, but each row has one residual. Fit a row for each individual, as in "
            "data.loc[data.index.repeat(counts)]."
        )
    frame = model.frame.counted()
    if (count := whole_number("n", n, 20)) * len(frame) > limits.SIMULATED_RESPONSES:
        raise FormulapiError(f"`n` times the rows must be at most {limits.SIMULATED_RESPONSES:,}. Lower `n`.")
    draw = model.drawn_given_data if isinstance(model, LatentEffects) else functools.partial(drawn_responses, model)
    values = np.vstack([model.observed(frame), draw(random, count)])  # if the model holds, its rows are exchangeable
    zeros = np.count_nonzero(values == 0, axis=1).astype(float)
    values -= values.mean(axis=0)
    variances = np.einsum("ij,ij->j", values, values) / len(values)
    if (df := len(frame) - model.rank) <= 0 or not (variances > 0).any():
        raise FormulapiError("The fit leaves no variation to simulate. Use fewer terms or more rows.")
    values /= np.sqrt(np.where(variances > 0, variances, 1))
    squares = np.einsum("ij,ij->i", values, values) / df
    squares[1:] *= df / len(frame)
    # The data's squares have only the residual df, so they vary more than a simulation's.
    spread = (expected := squares[1:].mean()) * _on_other_df(squares[0] / expected, df, len(frame))
    places = np.argsort((values + _TIE * random.random(values.shape)).T, axis=1)
    distances = _kolmogorov_distances(places)
    rows = {
        "Uniformity": (distances, np.mean(distances >= distances[0])),
        "Dispersion": (squares, _two_sided(np.append(spread, squares[1:]))),
    }
    if zeros.any():
        rows["Zeros"] = zeros, _two_sided(zeros)
    with np.errstate(divide="ignore"):
        cells = [(each[0], each[1:].mean(), each[0] / each[1:].mean(), p) for each, p in rows.values()]
    columns = dict(zip(("Observed", "Simulated", "Ratio", "Pr(sim)"), np.transpose(cells).tolist(), strict=True))
    residuals = np.full(len(model.frame), np.nan)
    residuals[model.frame.counted_rows] = (places.argmin(axis=1) + random.random(len(frame))) / len(values)
    heading = f"Quantile residuals from {count} simulations\n\nResponse: {model.response_name}"
    by_row = {"residuals": model.frame.rows.series(residuals), "fitted": model.frame.rows.series(model.fitted())}
    return SimulatedResiduals(heading, list(rows), columns, 4, **by_row)


def _on_other_df(mean_square: float, df: int, other: int) -> float:
    """The mean of squared standard normals that is as far out on the `other` df."""
    tail = np.clip(special.chdtrc(df, mean_square * df), 1e-15, 1 - 1e-15)
    return float(special.chdtri(other, tail) / other) if math.isfinite(mean_square) and tail > 1e-9 else mean_square


def _kolmogorov_distances(places: Integers) -> Floats:
    """How far each set's ranks are from uniform. A row of `places` lists the sets in the order of their values."""
    count, sets = places.shape
    tallies = np.bincount((places * sets + np.arange(sets)).ravel(), minlength=sets**2).reshape(sets, sets)
    return np.asarray(np.abs(tallies.cumsum(axis=1) / count - np.arange(1, sets + 1) / sets).max(axis=1))


def _two_sided(statistics: Floats) -> float:
    """The first statistic is the data's."""
    return min(1.0, 2 * float(min(np.mean(statistics >= statistics[0]), np.mean(statistics <= statistics[0]))))
