"""nlme's `lmList`: a linear model for each group, with one pooled error variance."""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import pandas as pd

from .._support.errors import FormulapiError
from ..fits.many.fit import ManyFits
from ..formula.deparse import deparse
from ..formula.nodes import names_in, walk
from ..formula.parser import parse_expression
from ..inference.wald import two_sided_p
from ..models.linear.lm import lm
from ..report.layout import number_grid
from ..report.numbers import format_number
from ..report.printout import Part, TablePrintout
from ..vectors.inputs import as_switch


@dataclass(frozen=True, eq=False, repr=False)
class LmListSummary(TablePrintout):
    """`coefficients` has a row for each term and group. `RSE` is the pooled residual standard error."""

    call: str
    coefficients: pd.DataFrame
    RSE: float
    df_residual: int
    pool: bool

    def to_frame(self) -> pd.DataFrame:
        """The coefficient tables, under an outer index of the terms."""
        return self.coefficients

    def _parts(self) -> list[Part]:
        tables = self.coefficients.groupby(level=0, sort=False)
        parts = [part for term, table in tables for part in (f"   {term} ", number_grid(table.droplevel(0)))]
        footer = f"\nResidual standard error: {format_number(self.RSE)} on {self.df_residual} degrees of freedom"
        return [self.call, *parts, *[footer] * self.pool, ""]


@dataclass(frozen=True, eq=False, repr=False)
class LmList(ManyFits):
    """The result of `lmList`."""

    _heading: str
    _pool: bool

    @property
    def _index(self) -> pd.Index:
        return pd.Index(self._model.labels)

    def _pooled(self) -> tuple[float, int]:
        df = int(self.df_residual.sum())
        return float(np.sqrt(self.deviance.sum() / (df or np.nan))), df

    def summary(self, pool: bool | None = None) -> LmListSummary:  # type: ignore[override]
        """A table for each coefficient. With `pool`, its standard errors rest on the variance of all groups."""
        pool, found = self._pool if pool is None else as_switch("pool", pool), self._model.coefficients
        sigma, pooled_df = self._pooled()
        errors, df = found.error, np.full(len(found.df), float(pooled_df)) if pool else found.df
        with np.errstate(all="ignore"):
            if pool:
                own = self.sigma.to_numpy()[found.member]
                errors = errors / own * sigma
                for member in np.unique(found.member[~(own > 0)]):  # a group with no variance of its own
                    model, rows = self._model.fit_of(member)._model, found.member == member
                    errors[rows] = sigma * np.sqrt(np.diag(model.predictor.covariance(model.factorization.root)))
            values = found.estimate, errors, found.estimate / errors, two_sided_p(found.estimate / errors, df)
        headers = "Estimate", "Std. Error", "t value", "Pr(>|t|)"
        table = pd.DataFrame({name: self._by_term(each).unstack() for name, each in zip(headers, values, strict=True)})
        return LmListSummary(self._heading, table, sigma, pooled_df, pool)

    def _parts(self) -> list[Part]:
        sigma, df = self._pooled()
        footer = f"\nDegrees of freedom: {int(self.nobs.sum())} total; {df} residual\nResidual standard error: "
        return [self._heading, number_grid(self.coef), *[footer + format_number(sigma)] * self._pool]


def lmList(object: str, data: Any, *, subset: Any = None, na_action: Any = "na.fail", pool: bool = True) -> LmList:
    """`formulapi.lm` with `by`, for a formula such as `"y ~ x | g"`. Its summary pools the groups' variances.

    Examples
    --------
    >>> import formulapi as fp
    >>> round(lmList("mpg ~ wt | cyl", fp.data("mtcars")).summary().RSE, 4)
    2.4486
    """
    formula, _, groups = str(object).rpartition("|")
    if not formula or groups.count("(") != groups.count(")"):
        raise FormulapiError('lmList needs the groups after a bar, as in "y ~ x | g".')
    by = names_in(node := parse_expression(groups))
    if any(getattr(part, "function", "factor") not in ("factor", "as.factor") for part in walk(node)) or any(
        set(getattr(part, "operators", ())) - {"/", ":"} for part in walk(node)
    ):
        raise FormulapiError(f"The groups `{deparse(node)}` must be columns, as in g or g/h. Make them a column.")
    many = cast(ManyFits, lm(formula, data, subset=subset, na_action=na_action, by=by))._model
    model, table = f"{deparse(many.call.shown['formula'])} | {deparse(node)}", deparse(many.call.shown["data"])
    return LmList(many, f"Call:\n  Model: {model} \n   Data: {table} \n\nCoefficients:", as_switch("pool", pool))
