"""The receiver operating characteristic curve, and the area under it."""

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
    auc_interval : tuple of float
        DeLong's interval, as in R's pROC; but NaN where the ranking is perfect, and the variance 0.
    auc_logit_interval : tuple of float
        The same on the logit scale, which holds its level with few cases or an area near 1. The plot shows this one.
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
    def auc_interval(self) -> tuple[float, float]:
        low, high = np.clip([self.auc - self._margin, self.auc + self._margin], 0, 1).tolist()
        return low, high

    @property
    def auc_logit_interval(self) -> tuple[float, float]:
        reach = self._margin / (self.auc * (1 - self.auc) or np.nan)
        low, high = special.expit(special.logit(self.auc) + np.array([-reach, reach])).tolist()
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
        low, high = self.auc_logit_interval
        name = f"{'' if label is None else f'{label}: '}AUC {self.auc:.3f} ({low:.3f} to {high:.3f})"
        colour = canvas.COLOURS[len(earlier) % len(canvas.COLOURS)]
        lines = earlier + ax.plot(1 - curve["specificity"], curve["sensitivity"], color=colour, gid="roc", label=name)
        canvas.legend(ax, lines, [line.get_label() for line in lines], loc="lower right")
        ax.set(xlim=(-0.01, 1.01), ylim=(-0.01, 1.01), aspect="equal")
        canvas.label(ax, "1 - specificity", "Sensitivity")
        return figure

    @property
    def _margin(self) -> float:
        return float(special.ndtri((1 + self.level) / 2)) * (self.auc_se or np.nan)

    def _parts(self) -> list[Part]:
        intervals = {"DeLong, logit scale": self.auc_logit_interval, "DeLong": self.auc_interval}
        lines = [f"{canvas.percent(self.level)} CI: {a:.4f} to {b:.4f} ({name})" for name, (a, b) in intervals.items()]
        return [
            f"ROC curve of {self.cases} cases and {self.controls} controls, {self._source}",
            f"Area under the curve: {self.auc:.4f}",
            *(lines if self.auc_se else ["DeLong's variance is 0, so there is no interval."]),
        ]


def roc(fit: Any, newdata: Any = None, *, level: float = 0.95) -> RocCurve:
    """The ROC curve and its area, with the interval of DeLong, DeLong and Clarke-Pearson (1988).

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
