"""The influence measures of a fit together, and the test of its largest residuals."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from ..._support.arguments import whole_number
from ..._support.arrays import Floats
from ..._support.errors import FormulapiError, escaped
from ..._support.pandas_objects import index_of, named_series
from ...numerics.linear.aliasing import DEFAULT_TOLERANCE
from ...protocols import LeastSquares, Regression, model_of
from ...report.abbreviation import abbreviated
from ...report.layout import Grid, matrix_grid, named_vector, number_grid
from ...report.numbers import format_number, format_numbers, missing_as_na, rounded, significant
from ...report.printout import Part, TablePrintout
from ...tables.pairing import printed_labels
from ...vectors.inputs import as_number, as_switch
from ..classical.samples import matrix_of
from .influence import Influence


@dataclass(frozen=True, eq=False, repr=False)
class InfluenceMeasures(TablePrintout):
    """The result of `influence_measures`.

    Attributes
    ----------
    infmat : DataFrame
        Each row's `dfbetas`, `dffits`, `covratio`, Cook's distance and leverage.
    is_inf : DataFrame
        Whether each of those is large.
    call : str
    """

    infmat: pd.DataFrame
    is_inf: pd.DataFrame
    call: str
    _are_numbered: bool
    _is_summary: bool = False

    def to_frame(self) -> pd.DataFrame:
        """The measures, unrounded."""
        return self.infmat

    def summary(self) -> "InfluenceMeasures":
        """The rows that have a large measure, each of which prints with a mark."""
        flagged = (is_large := self.is_inf).any(axis=1).to_numpy()
        return replace(self, infmat=self.infmat[flagged], is_inf=is_large[flagged], _is_summary=True)

    def _parts(self) -> list[Part]:
        table = _as_printed(self.infmat, self._are_numbered)
        if self._is_summary:
            heading = f"Potentially influential observations of\n\t {self.call} :"
            return [heading + "\n", matrix_grid(table, self._marked)] if len(table) else [heading, "NONE"]
        grid, marks = number_grid(table, 3), ["*" if flag else " " for flag in self.is_inf.any(axis=1)]
        marked = Grid(grid.row_labels, [*grid.headers, "inf"], [*grid.columns, marks])
        return [f"Influence measures of\n\t {self.call} :\n", marked]

    def _marked(self, values: list[float]) -> list[str]:
        flags = self.is_inf.to_numpy().T.ravel().tolist()
        return [text + "_*" * flag for text, flag in zip(format_numbers(rounded(values, 2), 2), flags, strict=True)]


@dataclass(frozen=True, eq=False, repr=False)
class RowInfluence(TablePrintout):
    """The result of `influence`: what leaving out each row does.

    Attributes
    ----------
    hat : Series
    coefficients : DataFrame or None
        As from `dfbeta`.
    sigma : Series
        The residual standard deviation without the row.
    wt_res, dev_res, pear_res : Series
        The weighted residuals, which for a glm are the deviance residuals; those again; and Pearson's.
    """

    hat: pd.Series
    coefficients: pd.DataFrame | None
    sigma: pd.Series
    wt_res: pd.Series
    dev_res: pd.Series
    pear_res: pd.Series
    _are_numbered: bool
    _printed_residuals: tuple[str, ...]

    def to_frame(self) -> pd.DataFrame:
        """The measures that have one number for each row."""
        return pd.DataFrame({name: getattr(self, name) for name in ("hat", "sigma", *self._printed_residuals)})

    def _grids(self) -> list[Grid]:
        return [number_grid(self.to_frame())]

    def _parts(self) -> list[Part]:
        parts: list[Part] = []
        for name in ("hat", "coefficients", "sigma", *self._printed_residuals):
            if (values := getattr(self, name)) is None:
                continue
            values, title = _as_printed(values, self._are_numbered), "$" + name.replace("_", ".")
            if isinstance(values, pd.DataFrame):
                parts += [title, number_grid(values), ""]
            else:
                parts += [title, named_vector(list(map(str, values.index)), format_numbers(missing_as_na(values))), ""]
        return parts


@dataclass(frozen=True, eq=False, repr=False)
class OutlierTest(TablePrintout):
    """The result of `outlier_test`.

    Attributes
    ----------
    rstudent, p, bonf_p : Series
        The studentized residuals, their p-values, and those times the number of rows: NaN where that is above 1.
    signif : bool
        Whether any is within `cutoff`. If not, the largest residual is shown.
    cutoff : float
    """

    rstudent: pd.Series
    p: pd.Series
    bonf_p: pd.Series
    signif: bool
    cutoff: float
    _are_numbered: bool

    def to_frame(self) -> pd.DataFrame:
        """The table's numbers, unrounded."""
        values = np.column_stack([self.rstudent, self.p, self.bonf_p])
        return pd.DataFrame(values, self.rstudent.index, ["rstudent", "unadjusted p-value", "Bonferroni p"])

    def _parts(self) -> list[Part]:
        table = _as_printed(self.to_frame(), self._are_numbered)
        table.iloc[:, 1:] = table.iloc[:, 1:].map(lambda p: significant(p, 5))
        none = f"No Studentized residuals with Bonferroni p < {format_number(self.cutoff)}\nLargest |rstudent|:"
        return [number_grid(table)] if self.signif else [none, number_grid(table)]


def influence_measures(model: Any) -> InfluenceMeasures:
    """All the influence measures of an lm or glm in one table, with the large ones marked: R's `influence.measures`.

    With k coefficients and n rows, large is a `dfbetas` beyond 1, a `dffits` beyond 3 sqrt(k / (n - k)), a
    `covratio` further than 3 k / (n - k) from 1, a Cook's distance above the median of F, or a leverage above 3 k / n.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.influence_measures(fp.lm("dist ~ speed", fp.data("cars"))).infmat.loc[[48]].round(2)
        dfb.1_  dfb.sped  dffit  cov.r  cook.d   hat
    48   -0.58      0.77    0.9   0.76    0.34  0.07
    """
    found = Influence(model_of(model, Regression, "influence_measures"))
    size, rows = found.model.rank, np.count_nonzero(found.hat)
    if not 0 < size < rows:
        raise FormulapiError("influence_measures needs a fit with coefficients, and more rows than those.")
    names = abbreviated(["1_" if name == "(Intercept)" else name for name in found.coefficient_names])
    headers = [*(f"dfb.{name}" for name in names), "dffit", "cov.r", "cook.d", "hat"]
    others = found.fitted_changes(), found.covariance_ratios(), found.cooks_distance(), found.hat
    measures = np.column_stack([found.scaled_coefficient_changes(), *others])
    values, index = found.reported(measures, missing=[*[0] * size, np.nan, 1, np.nan, 0])
    share = size / (rows - size)
    limits = [*[1] * size, 3 * math.sqrt(share), 3 * share, special.fdtri(size, rows - size, 0.5), 3 * size / rows]
    is_large = np.abs(values - [header == "cov.r" for header in headers]) > limits
    tables = (pd.DataFrame(each, index.view(), index_of(headers), copy=False) for each in (values, is_large))
    call = escaped(found.model.call.text().replace("\n", " "))
    return InfluenceMeasures(next(tables), next(tables), call, found.model.frame.rows.are_numbered)


def influence(model: Any, do_coef: bool = True) -> RowInfluence:
    """The parts from which the influence measures of an lm or glm are made: R's `influence` and `lm.influence`.

    Parameters
    ----------
    model : fit from lm, aov or glm
    do_coef : bool
        Include the changes in the coefficients.

    Examples
    --------
    >>> import formulapi as fp
    >>> float(fp.influence(fp.lm("dist ~ speed", fp.data("cars"))).hat.max().round(3))
    0.115
    """
    found = Influence(model_of(model, Regression, "influence"))
    residuals = found.labelled(found.model.deviance_residuals)
    whole_sigma = math.sqrt(found.model.deviance / found.model.df_residual) if found.model.df_residual else math.nan
    return RowInfluence(
        found.labelled(found.hat, missing=0),
        found.labelled(found.coefficient_changes(), missing=0) if as_switch("do_coef", do_coef) else None,
        found.labelled(found.deleted_sigma, missing=whole_sigma),
        residuals,
        residuals.copy(),
        found.labelled(found.model.pearson_residuals),
        found.model.frame.rows.are_numbered,
        ("wt_res",) if isinstance(found.model, LeastSquares) else ("dev_res", "pear_res"),
    )


def hat(x: Any, intercept: bool = True) -> Floats:
    """The leverages of the rows of a matrix.

    Parameters
    ----------
    x : matrix, DataFrame or array
    intercept : bool
        Add a column of ones, which does no harm if there is one.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.hat([1, 2, 6]).round(3).tolist()
    [0.619, 0.405, 0.976]
    """
    from scipy import linalg

    columns = matrix_of(x, "x")
    if not columns.size or np.isnan(columns).any():
        raise FormulapiError("`x` needs numbers, and none that is missing. Leave out the incomplete rows.")
    if intercept := as_switch("intercept", intercept):
        columns = columns - columns[0]
        columns -= columns.mean(axis=0)
    norms = np.linalg.norm(columns, axis=0)
    basis, triangle, _ = linalg.qr(columns / np.where(norms, norms, 1), mode="economic", pivoting=True)
    basis = basis[:, np.abs(triangle.diagonal()) > DEFAULT_TOLERANCE]
    return np.asarray(np.einsum("ij,ij->i", basis, basis) + intercept / len(columns))


def outlier_test(model: Any, cutoff: float = 0.05, n_max: float = 10, order: bool = True) -> OutlierTest:
    """Test the largest studentized residuals, with Bonferroni's correction: `outlierTest` of R's car.

    Parameters
    ----------
    model : fit from lm, aov or glm
    cutoff : float
        The largest corrected p-value to show. With `np.inf` here and for `n_max`, every row is shown.
    n_max : int
        The most rows to show.
    order : bool
        Put the largest residuals first.

    Examples
    --------
    >>> import formulapi as fp
    >>> fp.outlier_test(fp.lm("dist ~ speed", fp.data("cars")))
    No Studentized residuals with Bonferroni p < 0.05
    Largest |rstudent|:
       rstudent unadjusted p-value Bonferroni p
    49 3.184993          0.0025707      0.12853
    """
    found = Influence(model_of(model, Regression, "outlier_test"))
    cutoff = cutoff if _is_infinity(cutoff) else as_number("cutoff", cutoff)
    most = None if _is_infinity(n_max) else whole_number("n_max", n_max)
    order = as_switch("order", order)
    residuals, index = found.reported(found.studentized())
    sizes, count = np.abs(residuals), np.count_nonzero(~np.isnan(residuals))
    if not count:
        raise FormulapiError("The fit has no studentized residuals. Use more rows or fewer terms.")
    df = found.model.df_residual - 1 if isinstance(found.model, LeastSquares) else math.inf
    rows = np.flatnonzero(sizes >= -special.stdtrit(df, np.clip(cutoff / count / 2, 1e-300, 0.5)))
    shown = (
        (rows[np.argsort(-sizes[rows], kind="stable")] if order else rows)[:most]
        if len(rows)
        else [np.nanargmax(sizes)]
    )
    labels, p_values = index[shown], 2 * special.stdtr(df, -sizes[shown])
    corrected = np.where(count * p_values <= 1, count * p_values, np.nan)
    shown_residuals, p, bonf_p = (named_series(each, labels) for each in (residuals[shown], p_values, corrected))
    return OutlierTest(shown_residuals, p, bonf_p, len(rows) > 0, cutoff, found.model.frame.rows.are_numbered)


def _as_printed(values: Any, are_numbered: bool) -> Any:
    return values.set_axis(printed_labels(values.index, are_numbered))


def _is_infinity(given: object) -> bool:
    return isinstance(given, float) and given == math.inf
