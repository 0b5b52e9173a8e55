"""The fit on components, with the printouts of R's pls package."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from ..._support.arguments import choose, whole_number
from ..._support.arrays import Floats, rows_by_group
from ..._support.errors import FormulapiError
from ..._support.pandas_objects import named_series, named_table
from ...design.design import INTERCEPT
from ...fits.fit import Fit
from ...formula.nodes import Number
from ...frame.assemble import new_frame
from ...report.figures import canvas
from ...report.layout import number_grid
from ...report.printout import Part, Result
from ...report.tables import PrintedSummary
from .model import ComponentModel

Measure = Literal["RMSEP", "MSEP", "R2"]


def count_labels(counts: Any) -> list[str]:
    return [f"{count} comps" if count else INTERCEPT for count in counts]


@dataclass(frozen=True, eq=False, repr=False)
class ComponentValidation(Result):
    """The cross-validation of a fit on components.

    Attributes
    ----------
    pred : DataFrame
        The held-out predictions, with a column for each number of components.
    PRESS, adj : Series
        Their sums of squared errors; and the mean squared error of the segments' fits on all rows.
    PRESS0 : float
        The sum of squared errors of the mean alone.
    segments : tuple of tuples
        Each segment's rows, counted from 1.
    """

    pred: pd.DataFrame
    PRESS: pd.Series
    adj: pd.Series
    PRESS0: float
    segments: tuple[tuple[int, ...], ...]

    def _parts(self) -> list[Part]:
        return [f"Cross-validation by {len(self.segments)} segments", number_grid(self.PRESS.to_frame("PRESS").T)]


class ComponentFit(Fit):
    """The result of `pcr` or `plsr`. It predicts from all `ncomp` components, with conformal intervals."""

    _model: ComponentModel

    @property
    def ncomp(self) -> int:
        """The number of components."""
        return self._model.count

    @property
    def coef(self) -> pd.Series:
        """The intercept and the slopes, on the scale of the data."""
        return named_series(self._model.found.coefficients[:, self.ncomp], [INTERCEPT, *self._model.names])

    @property
    def loadings(self) -> pd.DataFrame:
        """The regressions of the scaled predictors on each component."""
        return self._by_component(self._model.found.loadings)

    @property
    def loading_weights(self) -> pd.DataFrame:
        """Each component's direction in what the earlier ones leave of the predictors."""
        return self._by_component(self._model.found.weights)

    @property
    def projection(self) -> pd.DataFrame:
        """The matrix that turns the centred, scaled predictors into scores."""
        return self._by_component(self._model.found.projection)

    @property
    def Yloadings(self) -> pd.Series:
        """The response's slope on each component."""
        return named_series(self._model.found.slopes[: self.ncomp].copy(), self._labels)

    @property
    def scores(self) -> pd.DataFrame:
        """The components in the fitted rows."""
        return self.scores_at(None)

    @property
    def explained_variance(self) -> pd.Series:
        """The percentage of the predictors' variance that each component explains."""
        found = self._model.found
        shares = np.square(found.loadings).sum(axis=0) * found.squares / found.totals[0]
        return named_series(100 * shares[: self.ncomp], self._labels)

    @property
    def validation(self) -> ComponentValidation | None:
        """The held-out predictions and their errors, if the fit was cross-validated."""
        model, names = self._model, count_labels(range(1, self.ncomp + 1))
        if model.segments is None or model.by_row is None:
            return None
        rows, press = model.frame.counted().rows, model.segments.held_out * self.nobs
        return ComponentValidation(
            rows.table(model.by_row[:, 2:], names),
            named_series(press[1:], names),
            named_series(model.segments.overall[1:], names),
            float(press[0]),
            tuple(tuple((own + 1).tolist()) for own in rows_by_group(model.by_row[:, 0].astype(int))),
        )

    def scores_at(self, newdata: Any) -> pd.DataFrame:
        """The components in the rows of `newdata`."""
        model, found = self._model, self._model.found
        frame = model.frame if newdata is None else new_frame(model.frame.recipe, newdata)
        return frame.rows.table(model.centred(frame) / found.scales @ found.projection[:, : self.ncomp], self._labels)

    def at(self, ncomp: int) -> Self:
        """The fit on the first `ncomp` components."""
        count, call = whole_number("ncomp", ncomp, 1, self.ncomp), self.call
        shown = {name: each for name, each in call.shown.items() if name != "validation"} | {"ncomp": Number(count)}
        call = replace(call, arguments={**call.arguments, "ncomp": count, "validation": "none"}, shown=shown)
        return replace(self, _model=replace(self._model, call=call, count=count, segments=None, by_row=None))

    def errors(self, measure: Measure = "RMSEP", newdata: Any = None) -> pd.DataFrame:
        """The error of prediction, with a column for each number of components from 0.

        Parameters
        ----------
        measure : {"RMSEP", "MSEP", "R2"}
            The root mean squared error, its square, or the share of the response's variance that is not error.
        newdata : table, optional
            Rows with the response, for the row "test". The others are "train" and, after cross-validation, "CV" and
            "adjCV", which is corrected for fitting to fewer rows.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.pcr("mpg ~ wt + hp + qsec", fp.data("mtcars"), scale=True).errors().round(2)
               (Intercept)  1 comps  2 comps  3 comps
        train         5.93     3.32     2.46     2.41
        """
        model, measure = self._model, choose("measure", measure, ("RMSEP", "MSEP", "R2"))
        errors = {"train": (train := model.training_errors)}
        totals = dict.fromkeys(("train", "CV", "adjCV"), train[0])
        if (segments := model.segments) is not None:
            errors["CV"] = segments.held_out
            errors["adjCV"] = segments.held_out + np.append(0, (train - segments.overall)[1:])
        if newdata is not None:
            if not len(frame := new_frame(model.frame.recipe, newdata, with_response=True)):
                raise FormulapiError("`newdata` has no complete row to test on.")
            misses = model.means_at(frame, np.arange(self.ncomp + 1)) - frame.numeric_response()[:, None]
            errors["test"], totals["test"] = np.square(misses).mean(axis=0), frame.net_response().var()
        table = np.array(list(errors.values()))
        if measure == "R2":
            table = 1 - table / np.array([[totals[name] or np.nan] for name in errors])
        return named_table(table**0.5 if measure == "RMSEP" else table, list(errors), count_labels(range(len(train))))

    def plot_validation(self, measure: Measure = "RMSEP", newdata: Any = None, *, ax: Any = None) -> Any:
        """Draw `errors` against the number of components."""
        return plot_errors(self.errors(measure, newdata), choose("measure", measure, ("RMSEP", "MSEP", "R2")), ax)

    def tidy(self) -> pd.DataFrame:
        """The coefficients as plain data. They are biased, and have no standard errors."""
        return self.coef.rename_axis("term").reset_index(name="estimate")

    def summary(self, digits: int = 4) -> PrintedSummary:
        """The cross-validated errors, and the variance that each number of components explains."""
        model, digits = self._model, whole_number("digits", digits, 1, 15)
        parts: list[Part] = [
            f"Data: \tX dimension: {self.nobs} {len(model.names)} \n\tY dimension: {self.nobs} 1",
            f"Fit method: {'kernelpls' if model.is_pls else 'svdpc'}\nNumber of components considered: {self.ncomp}",
        ]
        if model.segments is not None:
            errors = number_grid(self.errors().drop("train"), digits, gap=2)
            parts += ["\nVALIDATION: RMSEP", *self._validation_note, errors, ""]
        explained = [self.explained_variance.cumsum(), 100 * self.errors("R2").iloc[0, 1:]]
        table = named_table(np.array(explained), ["X", model.response_name], count_labels(range(1, self.ncomp + 1)))
        return PrintedSummary(
            [*parts, "TRAINING: % variance explained", number_grid(table, digits, gap=2)], self.tidy()
        )

    @property
    def _labels(self) -> list[str]:
        return [f"Comp {place + 1}" for place in range(self.ncomp)]

    @property
    def _validation_note(self) -> list[str]:
        segments = self._model.segments
        return [] if segments is None else [f"Cross-validated using {segments.description} segments."]

    def _by_component(self, values: Floats) -> pd.DataFrame:
        return named_table(values[:, : self.ncomp].copy(), self._model.names, self._labels)

    def _statistics(self) -> dict[str, float]:
        return {"ncomp": self.ncomp, "r_squared": self.errors("R2").iloc[0, -1], "nobs": self.nobs}

    def _parts(self) -> Sequence[Part]:
        title = "Principal component regression, fitted with the singular value decomposition algorithm."
        if self._model.is_pls:  # R's name for the method, whose components are those of NIPALS
            title = "Partial least squares regression, fitted with the kernel algorithm."
        return [title, *self._validation_note, f"Call:\n{self.call.text()}"]


def plot_errors(errors: pd.DataFrame, measure: str, ax: Any = None) -> Any:
    """A line for each row of a fit's `errors`, with its best point marked unless it is of the training rows."""
    (figure, ax), lines = canvas.single(ax), []
    counts = np.array([0 if label == INTERCEPT else int(label.split()[0]) for label in errors.columns])
    styles = {"train": (canvas.GUIDE, ":"), "CV": (canvas.FIT, "-"), "adjCV": (canvas.ACCENT, "--")}
    for name, values in zip(errors.index, errors.to_numpy(), strict=True):
        colour, dashes = styles.get(name, (canvas.COLOURS[2], "-"))
        lines += ax.plot(counts, values, color=colour, linestyle=dashes)
        if name in ("CV", "test"):
            best = (-values if measure == "R2" else values).argmin()
            ax.plot(counts[best], values[best], "o", color=colour)
    ax.xaxis.get_major_locator().set_params(integer=True, steps=[1, 2, 5, 10])
    canvas.legend(ax, lines, list(errors.index))
    canvas.label(ax, "number of components", measure)
    return figure
