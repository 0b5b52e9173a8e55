"""The fit of a curve by nonlinear least squares."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import special
from scipy.linalg import lapack

from ...arguments import proportion
from ...arrays import Floats
from ...design.predictor import Estimate
from ...errors import FormulapiError, listing
from ...evaluate.expression import blamed_on
from ...evaluate.functions.foreign import has_changed, looks_across_rows
from ...fits.estimated import EstimatedFit
from ...formula.deparse import wrapped
from ...formula.nodes import Formula, Number
from ...frame.call import ModelCall
from ...frame.frame import Frame
from ...inference.anova.sequential import change_tests, check_comparable, drops, model_list
from ...inference.wald import chosen_coefficients, correlation_of, interval_table, standard_errors, wald_columns
from ...intervals.request import Request
from ...report.numbers import Cell, format_number
from ...report.printout import Part
from ...report.summaries import number_row
from ...report.tables import AnovaTable
from ...solve.glm.distributions import gaussian_loglik
from ...solve.linear.aliasing import column_norms
from ...solve.nonlinear.differences import slopes_by
from ...solve.nonlinear.held_curve import held_curve
from ...solve.nonlinear.search import Control, Minimum, minimise
from ...solve.profile import profile_limit
from .arguments import control_of
from .curve import quietly
from .setup import CurveModel
from .summary import NonlinearSummary


@dataclass(frozen=True, eq=False, repr=False)
class NonlinearFit(EstimatedFit):
    """The result of `nls`. Its intervals for predictions come from the delta method.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.nls("rate ~ SSmicmen(conc, Vm, K)", fp.data("Puromycin"), subset='state == "treated"')
    >>> fit.predict({"conc": 0.5}, interval="prediction").round(1)
         fit    lwr    upr
    0  188.5  162.2  214.8
    """

    model: CurveModel
    minimum: Minimum

    @classmethod
    def estimate(
        cls,
        call: ModelCall,
        frame: Frame,
        model: CurveModel,
        start: Floats,
        control: Control,
        steps: Floats | None = None,
    ) -> Self:
        if frame.weighted_count < len(start):
            raise FormulapiError(
                f"{len(start)} parameters cannot be estimated from {frame.weighted_count} row(s). "
                "Use more rows or a simpler curve."
            )
        function, target = model.weighted(frame)
        with quietly():
            if not (is_finite := np.isfinite(function(start))).all():
                raise FormulapiError(
                    f"At the start, {_point(model, start)}, the curve is missing or infinite in the row "
                    f"{listing(frame.counted().rows.index[~is_finite][:7])}. "
                    "Choose another `start`, or leave out rows where the curve is not defined."
                )
            found = minimise(function, target, start, model.bounds, control, steps)
        if found.verdict != "converged":
            raise _failure(model, found)
        return cls(call, frame, model, found)

    def refit(self, frame: Frame) -> Self:
        control = control_of(self.call.arguments["control"])
        return self.estimate(self.call, frame, self.model, self.minimum.parameters, control, self.minimum.steps)

    def mean_at(self, frame: Frame) -> Floats:
        curve, parameters = self.model.curve, self.minimum.parameters
        with quietly():
            mean = curve.on(frame)(parameters)
            if curve.calls_foreign:
                function, target = self.model.weighted(self.frame)
                residual_norm = float(column_norms(target - function(parameters)))
                with blamed_on(curve.label):
                    if abs(residual_norm - self.minimum.residual_norm) > 1e-10 * column_norms(target):
                        raise has_changed()
                    if frame is not self.frame and not all(curve.is_by_row(f, parameters) for f in (self.frame, frame)):
                        raise looks_across_rows()
        return mean

    def estimate_at(self, frame: Frame, covariance: Floats | None = None) -> Estimate:
        mean, found = self.mean_at(frame), self.minimum
        with quietly():
            slopes = slopes_by(self.model.curve.on(frame), found.parameters, mean, found.steps, self.model.bounds)
            if covariance is None:
                return Estimate(mean, column_norms((slopes @ self._root).T))
            return Estimate(mean, np.sqrt(np.einsum("ij,ij->i", slopes @ covariance, slopes)))

    def _predict(self, newdata: Any, request: Request) -> Any:
        if self.call.formula.response == Number(0) and request.coverage and request.coverage.kind != "confidence":
            raise FormulapiError("A one-sided formula has no response to cover. Write the model as response ~ curve.")
        return super()._predict(newdata, request)

    @property
    def _root(self) -> Floats:
        return np.asarray(lapack.dtrtri(self.minimum.upper)[0] * self.sigma)

    @property
    def coef(self) -> pd.Series:
        """The estimates of the parameters."""
        return pd.Series(self.minimum.parameters, list(self.model.names), copy=True)

    @property
    def rank(self) -> int:
        """The number of parameters."""
        return len(self.model.names)

    @property
    def deviance(self) -> float:
        """The weighted residual sum of squares."""
        return self.minimum.residual_norm * self.minimum.residual_norm

    @property
    def sigma(self) -> float:
        """The residual standard deviation."""
        return self.minimum.residual_norm / math.sqrt(self.df_residual) if self.df_residual else math.nan

    @property
    def loglik(self) -> float:
        """The log-likelihood."""
        weights = self.frame.counted().weights
        return gaussian_loglik(self.deviance, self.nobs, 0.0 if weights is None else float(np.log(weights).sum()))

    def vcov(self) -> pd.DataFrame:
        """The covariance matrix of the parameters, from the linear approximation at the estimates.

        Examples
        --------
        >>> import formulapi as fp
        >>> round(float(fp.nls("rate ~ SSmicmen(conc, Vm, K)", fp.data("Puromycin")).vcov().loc["Vm", "Vm"]), 1)
        76.8
        """
        return pd.DataFrame(self._root @ self._root.T, list(self.model.names), list(self.model.names))

    def confint(
        self, parm: Any = None, level: float = 0.95, *, vcov: Any = None, method: str | None = None, **options: Any
    ) -> pd.DataFrame:
        """Profile confidence intervals for the parameters.

        Parameters
        ----------
        parm : str, int or list, optional
            The parameters' names, or their numbers counted from 1. By default, all.
        level : float
            The confidence level.
        vcov : matrix or function, optional
            A covariance, such as the fit's own `vcov()`, from which to make Wald intervals instead.
        method, **options
            "bootstrap" and its options, as for `predict`.

        Returns
        -------
        DataFrame
            A limit that the profile never reaches is infinite.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.nls("rate ~ SSmicmen(conc, Vm, K)", fp.data("Puromycin")).confint("Vm").round(1)
             2.5%  97.5%
        Vm  172.7  211.0
        """
        if vcov is None and method is None and not options:
            table = self._profiled(parm, level)
        else:
            table = super().confint(parm, level, vcov=vcov, method=method, **options)
        return table.rename(columns=lambda header: header.replace(" ", ""))

    def _profiled(self, parm: Any, level: float) -> pd.DataFrame:
        level = proportion("level", level)
        places = chosen_coefficients(self.model.names, parm)
        names, limits = [self.model.names[j] for j in places], np.full((2, len(places)), np.nan)
        if self.df_residual:
            best, bounds = self.minimum, self.model.bounds
            allowed = -special.stdtrit(self.df_residual, (1 - level) / 2) * self.sigma
            root, (function, target) = lapack.dtrtri(best.upper)[0], self.model.weighted(self.frame)
            with quietly():
                for row, j in enumerate(places):
                    held = held_curve(function, target, bounds, best, j, allowed)
                    margins = allowed * root @ (root[j] / column_norms(root[j]))
                    limits[:, row] = [
                        profile_limit(held, best.parameters, j, sign * margins, names[row], bound[j])
                        for sign, bound in zip((-1, 1), bounds, strict=True)
                    ]
        return interval_table(names, limits[0], limits[1], level)

    def anova(self, *others: "NonlinearFit") -> AnovaTable:
        """F tests of nested fits, each against the one before.

        Parameters
        ----------
        *others : NonlinearFit
            One or more fits to the same rows.

        Examples
        --------
        >>> import formulapi as fp
        >>> line = fp.nls("dist ~ a * speed", fp.data("cars"), {"a": 1})
        >>> power = line.update(". ~ a * speed^b", start={"a": 1, "b": 1})
        >>> float(line.anova(power)["F value"].iloc[1].round(2))
        9.1
        """
        if not others:
            raise FormulapiError("A nonlinear fit has no terms to test. Compare nested fits: small.anova(large).")
        fits = [self, *others]
        check_comparable(fits)
        residual_dfs, sums = [fit.df_residual for fit in fits], [fit.deviance for fit in fits]
        dfs, changes = drops(residual_dfs), drops(sums)
        statistics: list[Cell] = [None]
        p_values: list[Cell] = [None]
        for i in range(1, len(fits)):  # unlike lm's table, each pair is judged by the larger of the two
            larger = min(fits[i - 1 : i + 1], key=lambda fit: fit.df_residual)
            test = change_tests("F", [dfs[i]], [changes[i]], larger.sigma**2, larger.df_residual)
            statistics += test["F"]
            p_values += test["Pr(>F)"]
        return AnovaTable(
            f"Analysis of Variance Table\n\n{model_list(fits)}",
            [str(number + 1) for number in range(len(fits))],
            {
                "Res.Df": residual_dfs,
                "Res.Sum Sq": sums,
                "Df": dfs,
                "Sum Sq": changes,
                "F value": statistics,
                "Pr(>F)": p_values,
            },
        )

    def summary(self, *, vcov: Any = None, correlation: bool = False) -> NonlinearSummary:
        """R's summary: the table of parameters and the residual standard error.

        Parameters
        ----------
        vcov : matrix or function, optional
            Another covariance for the standard errors.
        correlation : bool
            Also print the correlations of the estimates.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.nls("rate ~ SSmicmen(conc, Vm, K)", fp.data("Puromycin")).summary().coefficients.round(3)
            Estimate  Std. Error  t value  Pr(>|t|)
        Vm   190.806       8.765   21.770       0.0
        K      0.060       0.011    5.608       0.0
        """
        return NonlinearSummary(
            call=self.call.text(),
            names=self.model.names,
            columns=wald_columns(self.minimum.parameters, standard_errors(self, vcov), self.df_residual),
            formula=wrapped(self.call.formula),
            sigma=self.sigma,
            df=(self.rank, self.df_residual),
            convergence=self._convergence(),
            missing_count=self.frame.rows.missing_count,
            has_given_covariance=vcov is not None,
            correlation=correlation_of(self, vcov) if correlation else None,
        )

    def _convergence(self) -> str:
        return (
            f"Number of iterations to convergence: {self.minimum.iterations} \n"
            f"Achieved convergence tolerance: {format_number(self.minimum.relative_offset, 4)}"
        )

    def _tidied(self, formula: Formula) -> Formula:
        return formula

    def _statistics(self) -> dict[str, Any]:
        return {"sigma": self.sigma, "deviance": self.deviance} | super()._statistics()

    def _parts(self) -> list[Part]:
        weights, table = self.frame.weights, self.call.table
        is_weighted = weights is not None and np.ptp(weights) > 0
        return [
            "Nonlinear regression model",
            f"  model: {wrapped(self.call.formula).replace(chr(10), '')}",
            f"   data: {'parent.frame()' if table is None else table.name}",
            number_row(self.model.names, self.minimum.parameters.tolist()),
            f" {'weighted ' if is_weighted else ''}residual sum-of-squares: {format_number(self.deviance, 4)}\n",
            self._convergence(),
        ]


def _point(model: CurveModel, parameters: Floats) -> str:
    shown = [f"{name} = {value:.4g}" for name, value in zip(model.names, parameters, strict=True)]
    return ", ".join(shown[:8] + ["..."] * (len(shown) > 8))


def _failure(model: CurveModel, found: Minimum) -> FormulapiError:
    where = _point(model, found.parameters)
    other_causes = (
        "If an estimate is running away, the data call for a simpler curve. If it stopped on a corner or jump of "
        "the curve, such as a break at an observed x, there is no gradient: write that value in the formula."
    )
    if found.verdict == "singular":
        return FormulapiError(
            f"The gradient is singular at {where}, so the fit cannot determine "
            f"{listing(np.array(model.names)[found.undetermined])}. Remove a parameter that others can stand in "
            f"for, try another `start`, or centre a predictor that lies far from zero. {other_causes}"
        )
    more = ', or more iterations with control={"maxiter": ...}' if found.verdict == "exhausted" else ""
    return FormulapiError(
        f"nls did not converge: after {found.iterations} iteration(s) it stopped at {where}, with a relative "
        f"offset of {found.relative_offset:.3g}. Try a `start` nearer the answer, `lower` and `upper`{more}. "
        f"{other_causes}"
    )
