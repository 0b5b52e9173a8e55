"""The fit and the summary of counts in two parts, in the layout of R's pscl."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from ..._support import limits
from ..._support.arguments import choose
from ..._support.errors import FormulapiError
from ..._support.pandas_objects import named_columns
from ..._support.signatures import spelled_out
from ...fits.fit import Fit
from ...fits.predictors import PredictorsFit
from ...fits.regression import QUARTILE_NAMES
from ...frame.assemble import new_frame
from ...inference.wald import summary_columns, uncertainty_of, wald_columns
from ...intervals.original_scale import prediction_type
from ...protocols.coverage import Interval
from ...report.layout import number_grid
from ...report.numbers import Cell, format_number
from ...report.printout import NamedTables, Part
from ...report.summaries import CoefficientSummary, coefficient_row, number_row
from ...report.tables import SIGNIFICANCE_LEGEND, Columns, coefficient_table
from ...vectors.inputs import as_numbers
from .model import NAMES, TwoPartModel
from .probabilities import COUNT

_LEGEND = SIGNIFICANCE_LEGEND.replace("‘", "'").replace("’", "'") + " "


@dataclass(frozen=True, eq=False, repr=False)
class _PartTables(NamedTables):
    _tables: Mapping[str, pd.DataFrame]

    def _members(self) -> Mapping[str, pd.DataFrame]:
        return self._tables

    def to_frame(self) -> pd.DataFrame:
        return pd.concat(self._tables)

    def _parts(self) -> list[Part]:
        return [part for name, table in self._tables.items() for part in (f"${name}", number_grid(table), "")]


@dataclass(frozen=True, eq=False, repr=False)
class TwoPartSummary(CoefficientSummary):
    """The summary of a fit from `zeroinfl` or `hurdle`.

    Attributes
    ----------
    coefficients : tables
        `count` and `zero`, each with a row for its log theta if it has one.
    loglik : float
    """

    loglik: float
    residual_quartiles: Sequence[float]
    _tables: Sequence[tuple[str, Sequence[str], Columns]]  # each part's title, rows and columns
    _footer: Sequence[str]

    @property
    def coefficients(self) -> Any:
        """The tables `count` and `zero`."""
        tables = (named_columns(columns, rows) for _, rows, columns in self._tables)
        return _PartTables(dict(zip(NAMES, tables, strict=True)))

    def _parts(self) -> list[Part]:
        quartiles = number_row(QUARTILE_NAMES, self.residual_quartiles)
        parts: list[Part] = [f"\nCall:\n{self.call}\n\nPearson residuals:\n{quartiles}"]
        has_stars = False
        for title, rows, columns in self._tables:
            grid, *legend = coefficient_table(rows, columns) if rows else ["No coefficients"]
            parts += [title if title.startswith("Zero hurdle") else f"\n{title}", grid]
            has_stars |= bool(legend)
        return [*parts, *[_LEGEND] * has_stars, *self._method_note, "", *self._footer]


class TwoPartFit(PredictorsFit):
    """The result of `zeroinfl` or `hurdle`. `predictor("count")` and `predictor("zero")` give its parts."""

    _model: TwoPartModel

    @property
    def theta(self) -> float:
        """The count part's theta: infinite for Poisson counts, and 1 for geometric ones."""
        return self._model.theta()

    @property
    def SE_logtheta(self) -> float:
        """The standard error of the log of `theta`; NaN unless that is estimated."""
        model = self._model
        return float(np.linalg.norm(model.root[len(self.coef)])) if model.parts.dist == "negbin" else np.nan

    @property
    def residuals(self) -> pd.Series:
        """The Pearson residuals, as in R."""
        return self.residuals_of("pearson")

    def residuals_of(self, type: Literal["pearson", "response"]) -> pd.Series:
        """The "pearson" or "response" residuals."""
        model = self._model
        if choose("type", type, ("pearson", "response")) == "response":
            return self._by_row(model.residuals())
        spreads = np.maximum(model.noise_sd(model.frame), 1e-8)
        return self._by_row(model.residuals() / spreads * np.sqrt(model.frame.weights_or_ones))

    @spelled_out(Fit.predict)
    def predict(
        self,
        newdata: Any = None,
        interval: Interval | Literal["none"] | None = None,
        level: float = 0.95,
        *,
        at: Any = None,
        **options: Any,
    ) -> Any:
        """Predict the mean, one of its factors or each count's probability, with any interval.

        Parameters
        ----------
        newdata, interval, level
            As for `glm`.
        at : list of int, optional
            The counts of type="prob"; by default, from 0 to the largest that was fitted.
        **options
            As for `glm`. `type` is "response" for the mean; "count" for the mean of the plain count; "zero" for the
            chance of an extra zero, or for a hurdle the ratio of those two means; or "prob".

        Examples
        --------
        >>> import formulapi as fp
        >>> fit = fp.hurdle("count ~ spray | 1", fp.data("InsectSprays"))
        >>> fit.predict({"spray": "C"}, type="prob", at=[0, 1]).round(2).to_numpy().tolist()
        [[0.03, 0.26]]
        """
        if prediction_type(self._model, options.get("type")) != "prob":
            if at is not None:
                raise FormulapiError('`at` names the counts of type="prob". Leave it out.')
            return super().predict(newdata, interval, level, **options)
        if interval not in (None, "none") or any(options.get(name) for name in ("se_fit", "method")):
            raise FormulapiError('type="prob" has no intervals or standard errors. Use type="response".')
        model = self._model
        frame = model.frame if newdata is None else new_frame(replace(model.frame.recipe, weights=None), newdata)
        counts = None if at is None else as_numbers("at", at).ravel()
        size = model.observed(model.frame).max() + 1 if counts is None else len(counts)
        if size * len(frame) > limits.MATRIX_SIZE:
            raise FormulapiError(f"That is over {limits.MATRIX_SIZE:,} probabilities. Name some counts with `at`.")
        counts = np.arange(size) if counts is None else counts
        if not (np.isfinite(counts) & (counts >= 0) & (counts == np.rint(counts))).all():
            raise FormulapiError("`at` must be whole numbers that are not negative.")
        return frame.rows.table(model.probabilities(frame, counts), [f"{count:.0f}" for count in counts])

    def summary(self, *, vcov: Any = None) -> TwoPartSummary:
        """The tests of both parts' coefficients. `vcov` is a robust covariance, as for `glm`."""
        model, uncertainty = self._model, uncertainty_of(self, vcov)
        columns, errors = summary_columns(self, uncertainty), np.linalg.norm(model.root[len(self.coef) :], axis=1)
        theta_dfs = np.array([uncertainty.least_df, np.inf])[model.parts.estimated_thetas]
        of_thetas = list(wald_columns(model.log_thetas, errors, theta_dfs).values())
        dfs, tables, start = columns.get("df"), [], 0
        for part, (title, predictor) in enumerate(zip(self._titles(), model.linear, strict=True)):
            rows = predictor.design.column_names
            own, start = slice(start, start + len(rows)), start + len(rows)
            cells: list[list[Cell]] = [each[own] for name, each in columns.items() if name != "df"]
            if part in model.parts.estimated_thetas:
                rows.append("Log(theta)")
                cells = [
                    [*x, y[model.parts.estimated_thetas.index(part)]] for x, y in zip(cells, of_thetas, strict=True)
                ]
            letter = "t" if dfs and part == COUNT else "z"
            headers = "Estimate", "Std. Error", f"{letter} value", f"Pr(>|{letter}|)"
            tables.append((title, rows, dict(zip(headers, cells, strict=True))))
        thetas = [f"{NAMES[part]} = {self._theta_text(part)}" for part in model.parts.estimated_thetas]
        line = f"Theta: {', '.join(thetas)}" if model.parts.zero_dist else f"Theta = {self._theta_text(COUNT)} "
        footer = [line] * bool(thetas) + [f"Number of Newton-Raphson Iterations: {model.iterations} "]
        footer.append(f"Log-likelihood: {self.loglik:5.4g} on {self.parameter_count} Df")
        quartiles = np.nanquantile(self.residuals, np.linspace(0, 1, 5)).tolist()
        shown = self.call.text(), list(self.coef.index), columns, self.loglik, quartiles, tables, footer
        return TwoPartSummary(*shown, _method_note=uncertainty.note)

    def _theta_text(self, part: int) -> str:
        return format_number(round(self._model.theta(part), 4))

    def _titles(self) -> list[str]:
        parts, link = self._model.parts, self._model.zero_link
        if parts.zero_dist is None:
            count, zero = parts.dist, "Zero-inflation model coefficients (binomial"
        else:
            count, censored = f"truncated {parts.dist}", "censored " * (parts.zero_dist != "binomial")
            zero = f"Zero hurdle model coefficients ({censored}{parts.zero_dist}"
        return [f"Count model coefficients ({count} with log link):", f"{zero} with {link} link):"]

    def _parts(self) -> list[Part]:
        model, lines = self._model, [f"\nCall:\n{self.call.text()}"]
        for part, values in enumerate(np.split(self.coef.to_numpy(), [model.factorization.width])):
            shown = pd.Series(values, model.linear[part].design.column_names)
            lines += ["", self._titles()[part], coefficient_row(shown) if len(shown) else "No coefficients"]
            lines += [f"Theta = {self._theta_text(part)} "] if part in model.parts.estimated_thetas else []
        return [*lines, ""]
