"""The receiver operating characteristic curve, and the area under it."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from ..._support.arguments import proportion
from ...numerics.concordance import placements
from ...report.figures import canvas
from ...report.printout import Part, TablePrintout
from .outcomes import outcomes_of


@dataclass(frozen=True, eq=False, repr=False)
class RocCurve(TablePrintout):
    """The result of `roc`.

    Attributes
    ----------
    auc, auc_se : float
        The chance that a case is ranked above a control, with a tie counting half; and its standard error.
    corrected_interval : tuple of float
        The interval of the printout and the plot. Each limit is the further of Newcombe's (2006) score interval, which
        holds with few cases or an area near 1, and DeLong's on the logit scale, which holds in any large sample.
    auc_interval : tuple of float
        DeLong's, as in R's pROC, which covers too little; but NaN where the ranking is perfect, and the variance 0.
    curve : DataFrame
        The `sensitivity` and `specificity` of calling positive what reaches each `threshold`.
    cases, controls : int
    """

    auc: float
    auc_se: float
    level: float
    curve: pd.DataFrame
    cases: int
    controls: int
    _source: str

    @property
    def corrected_interval(self) -> tuple[float, float]:
        from scipy.optimize import brentq  # slow to import

        others, pairs = (self.cases + self.controls) / 2 - 1, self.cases * self.controls

        def excess(limit: float, area: float) -> float:
            """Newcombe's method 5: Hanley and McNeil's variance at the limit, for two groups of the mean size."""
            variance = limit * (1 - limit) * (1 + others * ((1 - limit) / (2 - limit) + limit / (1 + limit))) / pairs
            return area - limit - self._critical * math.sqrt(variance)

        def lower(area: float) -> float:
            top = min(area, math.nextafter(1, 0))  # 1 is a root too
            score = brentq(excess, 0, top, (area,)) if excess(top, area) < 0 else area
            reach = self._critical * self.auc_se / (area * (1 - area) or 1)
            return float(min(score, special.expit(special.logit(area) - reach)))

        return lower(self.auc), 1 - lower(1 - self.auc)

    @property
    def auc_interval(self) -> tuple[float, float]:
        margin = self._critical * (self.auc_se or np.nan)
        low, high = np.clip([self.auc - margin, self.auc + margin], 0, 1).tolist()
        return low, high

    def to_frame(self) -> pd.DataFrame:
        """The `curve`."""
        return self.curve

    def plot(self, ax: Any = None, *, label: str | None = None) -> Any:
        """Draw the curve, and return the figure. To compare curves, draw each on one `ax` with its `label`."""
        (figure, ax), curve = canvas.single(ax, (5.2, 5.0)), self.curve
        earlier = [line for line in ax.lines if line.get_gid() == "roc"]
        if not earlier:
            ax.plot([0, 1], [0, 1], color=canvas.GUIDE, linestyle="--", linewidth=1)
        low, high = self.corrected_interval
        name = f"{'' if label is None else f'{label}: '}AUC {self.auc:.3f} ({low:.3f} to {high:.3f})"
        colour = canvas.COLOURS[len(earlier) % len(canvas.COLOURS)]
        lines = earlier + ax.plot(1 - curve["specificity"], curve["sensitivity"], color=colour, gid="roc", label=name)
        canvas.legend(ax, lines, [line.get_label() for line in lines], loc="lower right")
        ax.set(xlim=(-0.01, 1.01), ylim=(-0.01, 1.01), aspect="equal")
        canvas.label(ax, "1 - specificity", "Sensitivity")
        return figure

    @property
    def _critical(self) -> float:
        return float(special.ndtri((1 + self.level) / 2))

    def _parts(self) -> list[Part]:
        (low, high), method = self.corrected_interval, "the further of Newcombe's and DeLong's logit limits"
        return [
            f"ROC curve of {self.cases} cases and {self.controls} controls, {self._source}",
            f"Area under the curve: {self.auc:.4f}",
            f"{canvas.percent(self.level)} CI: {low:.4f} to {high:.4f} ({method})",
        ]


def roc(fit: Any, newdata: Any = None, *, level: float = 0.95) -> RocCurve:
    """The ROC curve and its area, with the standard error of DeLong, DeLong and Clarke-Pearson (1988).

    Parameters
    ----------
    fit : a binomial fit or one of two classes; or a vector of outcomes
        The second class is the case. Weights and trials count individuals, who are taken to be independent.
    newdata : table, optional; or a vector of scores
        Rows with the response. By default the fitted rows, whose area is too high; `cross_validate` corrects that.
        After outcomes, any numbers that are higher for cases.
    level : float
        The confidence level.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.roc(fp.glm("case ~ spontaneous + induced", "binomial", fp.data("infert")))
    ROC curve of 83 cases and 165 controls, in the fitted rows, which flatter the model
    Area under the curve: 0.7286
    95% CI: ...
    """
    level, (scores, cases, controls, source) = proportion("level", level), outcomes_of(fit, newdata, "roc")
    thresholds, ranks = np.unique(scores, return_inverse=True)
    cases, controls = (np.bincount(ranks, each).astype(float) for each in (cases, controls))
    of_cases, of_controls = placements(thresholds, controls), 1 - placements(thresholds, cases)
    area = float(np.average(of_cases, weights=cases))
    pairs = ((cases, of_cases), (controls, of_controls))
    variance = sum(counts @ (own - area) ** 2 / (counts.sum() * (counts.sum() - 1)) for counts, own in pairs)
    missed, cleared = (np.append(0, np.cumsum(counts)) / counts.sum() for counts in (cases, controls))
    curve = pd.DataFrame(
        {"threshold": np.append(thresholds, np.inf), "sensitivity": 1 - missed, "specificity": cleared}
    )
    return RocCurve(area, float(np.sqrt(variance)), level, curve, int(cases.sum()), int(controls.sum()), source)
