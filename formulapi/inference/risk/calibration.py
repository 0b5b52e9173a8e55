"""Whether predicted probabilities match observed proportions (Van Calster et al. 2016)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from ..._support.arguments import proportion, whole_number
from ..._support.arrays import Floats
from ..._support.errors import FormulapiError
from ...numerics.irls.distributions import Binomial
from ...numerics.irls.iteration import Control, GlmProblem
from ...numerics.irls.links import LINKS
from ...numerics.irls.separation import find_separation
from ...numerics.linear.blocks import array_matrix
from ...numerics.lowess import lowess
from ...report.figures import canvas
from ...report.layout import number_grid
from ...report.printout import Part, TablePrintout
from .outcomes import outcomes_of

_MOST_SLICES = 2000  # of equal size, through which the smooth curve is drawn


@dataclass(frozen=True, eq=False, repr=False)
class Calibration(TablePrintout):
    """The result of `calibration`.

    Attributes
    ----------
    groups : DataFrame
        By rising risk: the individuals `n`, their mean `predicted` probability, and the `observed` proportion with
        Clopper and Pearson's limits `lower` and `upper`.
    coefficients : DataFrame
        The `Intercept`, which is 0 if the risks are right on average, and the `Slope`, which is below 1 if they are
        too extreme (Cox 1958); each with Wald limits. NaN if it has no finite estimate, as when a probability of 0
        or 1 was wrong.
    brier : float
        The mean squared difference between outcome and probability.
    smooth : DataFrame
        The lowess curve of `observed` against `predicted`.
    """

    groups: pd.DataFrame
    coefficients: pd.DataFrame
    brier: float
    smooth: pd.DataFrame
    level: float
    _source: str

    def to_frame(self) -> pd.DataFrame:
        """The `groups`."""
        return self.groups

    def plot(self, ax: Any = None) -> Any:
        """Draw the groups and the smooth curve about the diagonal, with the spread of the predictions below."""
        (figure, ax), groups, (x, y) = canvas.single(ax, (5.2, 5.0)), self.groups, self.smooth.to_numpy().T
        top = min(1.0, 1.05 * max(x.max(), y.max(), groups["upper"].max()))
        (ideal,) = ax.plot([0, top], [0, top], color=canvas.GUIDE, linestyle="--", linewidth=1)
        (smooth,) = ax.plot(x, y, color=canvas.ACCENT, gid="smooth")
        ax.vlines(
            groups["predicted"], groups["lower"], groups["upper"], color=canvas.FIT, linewidth=1.2, gid="interval"
        )
        (points,) = ax.plot(groups["predicted"], groups["observed"], "o", color=canvas.FIT, gid="groups")
        heights, edges = np.histogram(x, 60, (0, top))
        ax.stairs(
            top * (0.06 * heights / heights.max() - 0.08), edges, baseline=-0.08 * top, fill=True, color=canvas.GUIDE
        )
        names = [f"Groups, with {canvas.percent(self.level)} intervals", "Lowess", "Ideal"]
        intercept, slope = self.coefficients["Estimate"].round(2) + 0.0
        canvas.legend(ax, [points, smooth, ideal], names, loc="upper left")
        ax.set_title(
            f"Intercept {intercept:.2f}, slope {slope:.2f}, Brier score {self.brier:.3f}", loc="left", size="small"
        )
        ax.set(xlim=(-0.02 * top, 1.02 * top), ylim=(-0.08 * top, 1.02 * top), aspect="equal")
        canvas.label(ax, "Predicted probability", "Observed proportion")
        return figure

    def _parts(self) -> list[Part]:
        return [
            f"Calibration of {self.groups['n'].sum()} individuals, {self._source}\n",
            number_grid(self.groups.round(4)),
            "",
            number_grid(self.coefficients.round(4) + 0.0),
            f"\nBrier score: {self.brier:.4f}",
        ]


def calibration(fit: Any, newdata: Any = None, *, groups: int = 10, level: float = 0.95) -> Calibration:
    """Compare predicted probabilities with observed proportions. The result's `plot()` is the calibration plot.

    Parameters
    ----------
    fit, newdata
        As for `roc`. In its own rows a logistic regression always has intercept 0 and slope 1, so use new rows, or
        pass the outcomes and the `predictions` of `cross_validate`.
    groups : int
        The number of groups, cut at quantiles of the predictions. Equal predictions stay together.
    level : float
        The confidence level.

    Examples
    --------
    >>> import formulapi as fp
    >>> infert = fp.data("infert")
    >>> fit = fp.glm("case ~ spontaneous + age", "binomial", infert[::2])
    >>> fp.calibration(fit, infert[1::2], groups=3)["n"].tolist()
    [41, 42, 41]
    """
    level, count = proportion("level", level), whole_number("groups", groups, 1, 1000)
    predicted, cases, controls, source = outcomes_of(fit, newdata, "calibration")
    if not 0 <= predicted.min() <= predicted.max() <= 1:
        raise FormulapiError('calibration needs probabilities, from 0 to 1. Predict with type="response".')
    chances, ranks = np.unique(predicted, return_inverse=True)
    cases, sizes = (np.bincount(ranks, each).astype(float) for each in (cases, cases + controls))
    brier = float((cases @ (1 - chances) ** 2 + (sizes - cases) @ chances**2) / sizes.sum())
    table, coefficients = _groups(chances, cases, sizes, count, level), _recalibration(chances, cases, sizes, level)
    return Calibration(table, coefficients, brier, _smooth(chances, cases, sizes), level, source)


def _groups(chances: Floats, cases: Floats, sizes: Floats, count: int, level: float) -> pd.DataFrame:
    labels = np.unique((np.cumsum(sizes) - sizes / 2) * count // sizes.sum(), return_inverse=True)[1]
    n, expected, events = (np.bincount(labels, each) for each in (sizes, sizes * chances, cases))
    lower = np.where(events > 0, special.betaincinv(events, n - events + 1, (1 - level) / 2), 0)
    upper = np.where(events < n, special.betaincinv(events + 1, n - events, (1 + level) / 2), 1)
    columns = {"n": n.astype(int), "predicted": expected / n, "observed": events / n, "lower": lower, "upper": upper}
    return pd.DataFrame(columns, pd.RangeIndex(1, len(n) + 1))


def _recalibration(chances: Floats, cases: Floats, sizes: Floats, level: float) -> pd.DataFrame:
    """Logistic regressions on the predicted log odds: as an offset, and as a predictor."""
    labels = ["Intercept", "Slope"], ["Estimate", "lower", "upper"]
    # No recalibration moves a certainty: a right one adds nothing, and a wrong one leaves no likelihood.
    is_certain = chances % 1 == 0
    if is_certain.all() or (cases != chances * sizes)[is_certain].any():
        return pd.DataFrame(np.nan, *labels)
    chances, cases, sizes = (each[~is_certain] for each in (chances, cases, sizes))
    log_odds, ones = special.logit(chances), np.ones((len(sizes), 1))
    normal, rows = special.ndtri((1 + level) / 2), []
    for columns, offset in ((ones, log_odds), (np.column_stack([ones, log_odds]), None)):
        problem = GlmProblem(array_matrix(columns, True), cases / sizes, sizes, offset, Binomial(), LINKS["logit"])
        # Twice, since a fit's information is that of the step before its last.
        state = problem.solve(Control(), problem.solve(Control()).coefficients)
        is_known = state.factorization.rank == columns.shape[1] and find_separation(problem, state) is None
        error = np.linalg.norm(state.factorization.root[-1]) if is_known else np.nan
        rows.append(state.coefficients[-1] + error * np.array([0, -normal, normal]))
    return pd.DataFrame(rows, *labels)


def _smooth(chances: Floats, cases: Floats, sizes: Floats) -> pd.DataFrame:
    """With no robustness steps, which would take the rarer outcome for outliers (Austin and Steyerberg 2014)."""
    ends = np.linspace(0, sizes.sum(), int(min(sizes.sum(), _MOST_SLICES)) + 1)
    before, events = (np.append(0, np.cumsum(each)) for each in (sizes, cases))
    middles = chances[np.searchsorted(before, (ends[1:] + ends[:-1]) / 2) - 1]
    x, y = lowess(middles, np.diff(np.interp(ends, before, events)) / ends[1], iterations=0)
    return pd.DataFrame({"predicted": x, "observed": y.clip(0, 1)})
