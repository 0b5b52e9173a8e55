"""lda and qda, with the printouts of R's MASS package."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
import pandas as pd

from ..._support.arrays import Floats
from ..._support.errors import FormulapiError
from ..._support.pandas_objects import named_series, named_table
from ...design.prepare import prepare
from ...fits.classes import ClassifierFit
from ...frame.assemble import new_frame
from ...frame.call import record
from ...frame.recipe import NaAction
from ...report.figures import canvas
from ...report.layout import number_grid
from ...report.printout import Part
from ...report.summaries import number_row
from ...report.tables import PrintedSummary
from .model import DiscriminantModel, LinearDiscriminant, QuadraticDiscriminant, predictors_of

_MARKERS = "os^Dv"


def lda(
    formula: str,
    data: Any = None,
    *,
    prior: Any = None,
    method: Literal["moment", "mle"] = "moment",
    tol: float = 1e-4,
    subset: Any = None,
    weights: Any = None,
    na_action: NaAction | None = None,
    contrasts: Mapping[str, Any] | None = None,
    env: Mapping[str, Any] | None = None,
) -> "LinearDiscriminantFit":
    """Linear discriminant analysis: each class is normal, and all have one covariance.

    Parameters
    ----------
    formula : str
        The response is a factor, text or numbers that name classes.
    prior : list or dict, optional
        The classes' probabilities. By default, their shares of the rows.
    method : {"moment", "mle"}
        Whether the covariance is unbiased, or of maximum likelihood.
    tol : float
        A combination of the standardised predictors with a smaller standard deviation within classes is left out.
    weights : str or array, optional
        Frequencies: a row of weight 2 counts as two rows.
    data, subset, na_action, contrasts, env
        As for `lm`.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.lda("Species ~ .", fp.data("iris"))
    >>> fit.predict(type="probs").iloc[70].round(3).tolist()
    [0.0, 0.253, 0.747]
    """
    frame, design = prepare(call := record(lda, locals()))
    return LinearDiscriminantFit(LinearDiscriminant.estimate(call, frame, design.unshifted()))


def qda(
    formula: str,
    data: Any = None,
    *,
    prior: Any = None,
    method: Literal["moment", "mle"] = "moment",
    subset: Any = None,
    weights: Any = None,
    na_action: NaAction | None = None,
    contrasts: Mapping[str, Any] | None = None,
    env: Mapping[str, Any] | None = None,
) -> "QuadraticDiscriminantFit":
    """Quadratic discriminant analysis: each class is normal, with a covariance of its own.

    Parameters
    ----------
    formula, data, prior, method, subset, weights, na_action, contrasts, env
        As for `lda`.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.qda("Species ~ .", fp.data("iris")).predict(type="probs").iloc[70].round(3).tolist()
    [0.0, 0.336, 0.664]
    """
    frame, design = prepare(call := record(qda, locals()))
    return QuadraticDiscriminantFit(QuadraticDiscriminant.estimate(call, frame, design.unshifted()))


class DiscriminantFit(ClassifierFit):
    """A fit from `lda` or `qda`."""

    _model: DiscriminantModel

    @property
    def prior(self) -> pd.Series:
        """The classes' probabilities before the predictors are seen."""
        return named_series(self._model.groups.prior, self.lev)

    @property
    def counts(self) -> pd.Series:
        """The rows in each class."""
        sizes = named_series(self._model.groups.sizes, self.lev)
        return sizes.astype(int) if self._model.frame.weights is None else sizes

    @property
    def means(self) -> pd.DataFrame:
        """The predictors' means, with a row for each class."""
        return named_table(self._model.groups.means.copy(), self.lev, self._model.names)

    @property
    def N(self) -> int:
        """R's name for `nobs`."""
        return self.nobs

    def tidy(self) -> pd.DataFrame:
        """A row for each class and predictor, with its mean."""
        return self.means.stack().rename_axis(["class", "term"]).reset_index(name="mean")

    def summary(self) -> PrintedSummary:
        """The fit's printout, which says all there is."""
        return PrintedSummary(self._parts(), self.tidy())

    def _parts(self) -> list[Part]:
        prior = number_row(self.lev, self.prior.tolist(), digits=7)
        heading = f"Call:\n{self.call.text()}\n\nPrior probabilities of groups:\n{prior}\n\nGroup means:"
        return [heading, number_grid(self.means)]


class LinearDiscriminantFit(DiscriminantFit):
    """The result of `lda`."""

    _model: LinearDiscriminant

    @property
    def scaling(self) -> pd.DataFrame:
        """The discriminants' coefficients, also called `coef`. Each has a variance of 1 within classes."""
        return named_table(self._model.scaling.copy(), self._model.names, self._labels)

    coef = scaling

    @property
    def svd(self) -> Floats:
        """For each discriminant, its standard deviation between classes over that within them."""
        return self._model.ratios.copy()

    def scores(self, newdata: Any = None) -> pd.DataFrame:
        """The discriminants at the rows of `newdata`, or at the fitted ones: R's `predict(fit)$x`."""
        model = self._model
        frame = model.frame if newdata is None else new_frame(model.frame.recipe, newdata)
        return frame.rows.table(model.coordinates(predictors_of(model.design, frame), model.scaling), self._labels)

    def plot(self, *, dimen: int = 2, ax: Any = None) -> Any:  # type: ignore[override]
        """Draw the rows on the first two discriminants; if there is one, or `dimen` is 1, each class's histogram."""
        if dimen not in (1, 2):
            raise FormulapiError("`dimen` must be 1 or 2. To draw other discriminants, take them from scores().")
        model = self._model
        scores, counts = model.coordinates(predictors_of(model.design, model.frame), model.scaling), model.counts()
        if min(dimen, scores.shape[1]) == 1:
            return _histograms(scores[:, 0], counts, self.lev, ax)
        (figure, ax), handles = canvas.single(ax), []
        for place, own in enumerate(counts.T > 0):
            colour, marker = canvas.COLOURS[place % len(canvas.COLOURS)], _MARKERS[place % len(_MARKERS)]
            handles.append(ax.scatter(*scores[own, :2].T, 14, colour, marker=marker, alpha=0.7, linewidths=0))
        ax.set_aspect("equal", "datalim")  # distances are Mahalanobis distances
        canvas.legend(ax, handles, self.lev, model.response_name, **canvas.BESIDE)
        canvas.label(ax, "LD1", "LD2")
        return figure

    @property
    def _labels(self) -> list[str]:
        return [f"LD{place + 1}" for place in range(len(self._model.ratios))]

    def _parts(self) -> list[Part]:
        parts = [*super()._parts(), "\nCoefficients of linear discriminants:", number_grid(self.scaling)]
        if len(squares := self.svd**2) > 1:
            shares = number_row(self._labels, np.round(squares / squares.sum(), 4).tolist(), digits=7)
            parts.append(f"\nProportion of trace:\n{shares}")
        return parts


class QuadraticDiscriminantFit(DiscriminantFit):
    """The result of `qda`."""

    _model: QuadraticDiscriminant

    @property
    def scaling(self) -> Floats:
        """`scaling[:, :, k]` turns the predictors into ones whose covariance in class k is the identity."""
        return self._model.spherings.transpose(1, 2, 0).copy()

    @property
    def ldet(self) -> Floats:
        """The log determinant of each class's covariance."""
        return self._model.log_determinants.copy()


def _histograms(scores: Floats, counts: Floats, levels: list[str], ax: Any) -> Any:
    """The classes' densities on one axis, so that their overlap shows."""
    (figure, ax), handles = canvas.single(ax), []
    edges = np.histogram_bin_edges(scores, int(np.clip(2 * len(scores) ** 0.5, 5, 40)))
    for place, own in enumerate(counts.T):
        colour, heights = canvas.COLOURS[place % len(canvas.COLOURS)], np.histogram(scores, edges, weights=own)[0]
        heights = heights / own.sum() / np.diff(edges)
        ax.stairs(heights, edges, fill=True, color=colour, alpha=0.2)
        handles.append(ax.stairs(heights, edges, color=colour))
    canvas.legend(ax, handles, levels)
    canvas.label(ax, "LD1", "Density")
    return figure
