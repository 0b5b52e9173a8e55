"""mgcv's printouts of an additive model: its summary, and its tests of terms."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..._support.pandas_objects import named_columns
from ...formula.deparse import wrapped
from ...inference.wald import wald_columns
from ...protocols.uncertainty import f_tail
from ...report.layout import Grid
from ...report.numbers import format_general, format_number, format_numbers, missing_as_na
from ...report.printout import Part, TablePrintout
from ...report.summaries import CoefficientSummary
from ...report.tables import Columns, statistics_table
from .model import GamModel
from .term_tests import smooth_tests

_SMOOTH_TITLE = "Approximate significance of smooth terms:"


def heading(model: GamModel) -> str:
    return f"{model.family!r}\nFormula:\n{wrapped(model.call.formula)}"


def shown_rank(model: GamModel) -> tuple[int, int]:
    """The rank and the number of coefficients, not counting what a surface shares with the curves within it."""
    surfaces = [model.design.columns[each.label] for each in model.smooths if len(each.specification.variables) > 1]
    shared = sum(len(np.setdiff1d(own, model.factorization.kept)) for own in surfaces)
    return model.rank, model.factorization.width - shared


@dataclass(frozen=True, eq=False)
class TermTable:
    """Tests whose last two columns are the statistic and the p-value."""

    rows: Sequence[str]
    columns: Columns

    def to_frame(self) -> pd.DataFrame:
        return named_columns(self.columns, self.rows)

    def parts(self, title: str, has_stars: bool) -> list[Part]:
        if not self.rows:
            return []
        grid, *legend = table_of_tests(self.rows, self.columns, 4)
        if has_stars or not isinstance(grid, Grid):
            return [title, grid, *legend]
        return [title, Grid(self.rows, list(self.columns), grid.columns[: len(self.columns)])]


def table_of_tests(rows: Sequence[str], columns: Columns, digits: int, na: str = "NA") -> list[Part]:
    """Degrees of freedom, a statistic and a p-value with its stars, whatever their headers are."""
    *dfs, statistic, _ = columns
    renamed = dict(zip([*dfs, statistic, "Pr("], columns.values(), strict=True))
    grid, *legend = statistics_table(
        rows, renamed, digits, estimates=dfs * (len(dfs) > 1), statistics=[statistic], na=na
    )
    assert isinstance(grid, Grid)
    return [Grid(rows, [*columns, *[""] * len(legend)], grid.columns), *legend]


def _statistic_columns(
    model: GamModel, squares: Sequence[float], dfs: Sequence[float], tails: Sequence[float]
) -> Columns:
    if model.setting.scale:
        return {"Chi.sq": missing_as_na(squares), "p-value": missing_as_na(tails)}
    ratios = [each / df if df else math.nan for each, df in zip(squares, dfs, strict=True)]
    return {"F": missing_as_na(ratios), "p-value": missing_as_na(tails)}


def smooth_table(model: GamModel) -> TermTable:
    with np.errstate(all="ignore"):
        tests = np.array(smooth_tests(model)).reshape(-1, 4)
    edf, dfs, squares, tails = tests.T.tolist()
    columns = {"edf": edf, "Ref.df": dfs, **_statistic_columns(model, squares, dfs, tails)}
    return TermTable([each.label for each in model.smooths], columns)


def parametric_table(model: GamModel) -> TermTable:
    """Wald's test of each parametric term, given all others."""
    labels, uncertainty, estimates = model.parametric.labels, model.uncertainty, model.coef.to_numpy()
    places = [np.intersect1d(model.design.columns[label], model.factorization.kept) for label in labels]
    squares = [uncertainty.wald_statistic(np.eye(len(estimates))[own], estimates[own]) for own in places]
    dfs = [len(own) for own in places]
    tails = [
        f_tail(each / df, df, uncertainty.least_df) if df else math.nan for each, df in zip(squares, dfs, strict=True)
    ]
    return TermTable(labels, {"df": dfs, **_statistic_columns(model, squares, dfs, tails)})


def adjusted_r_squared(model: GamModel) -> float:
    used = model.frame.counted_rows
    y, weights = model.y[used], model.frame.weights_or_ones[used]
    left, whole = (
        np.var(np.sqrt(weights) * (y - each)) for each in (model.fitted()[used], np.average(y, weights=weights))
    )
    return float(1 - left * (len(y) - 1) / (whole * model.df_residual)) if whole else math.nan


@dataclass(frozen=True, eq=False, repr=False)
class GamSummary(CoefficientSummary):
    """The summary of an additive model, in mgcv's layout.

    Attributes
    ----------
    p_table, s_table, pTerms_table : DataFrame
        The tests of the parametric coefficients, of the smooths, and of the parametric terms.
    edf, s_pv : Series
        Each smooth's effective degrees of freedom and p-value.
    r_sq, dev_expl, scale, sp_criterion, residual_df : float
    n, rank, np : int
    method : str
    """

    r_sq: float
    dev_expl: float
    scale: float
    sp_criterion: float
    residual_df: float
    n: int
    rank: int
    np: int
    method: str
    _smooths: TermTable
    _terms: TermTable

    @property
    def p_table(self) -> pd.DataFrame:
        """The tests of the parametric coefficients."""
        return self.to_frame()

    @property
    def p_coeff(self) -> pd.Series:
        """The parametric coefficients."""
        return self.to_frame().iloc[:, 0]

    @property
    def p_pv(self) -> pd.Series:
        """The p-values of the parametric coefficients."""
        return self.to_frame().iloc[:, -1]

    @property
    def s_table(self) -> pd.DataFrame:
        """The tests of the smooths."""
        return self._smooths.to_frame()

    @property
    def pTerms_table(self) -> pd.DataFrame:
        """The tests of the parametric terms."""
        return self._terms.to_frame()

    @property
    def edf(self) -> pd.Series:
        """The effective degrees of freedom of each smooth."""
        return self.s_table["edf"]

    @property
    def s_pv(self) -> pd.Series:
        """The p-value of each smooth."""
        return self.s_table["p-value"]

    @property
    def dispersion(self) -> float:
        """Another name for `scale`."""
        return self.scale

    def _parts(self) -> list[Part]:
        note = len(self._method_note)
        coefficients = self._table_parts("\nParametric coefficients:") if self.names else []
        return [
            self.call,
            *coefficients[: len(coefficients) - note],
            *(self._smooths.parts(f"\n{_SMOOTH_TITLE}", True) or [""]),
            "",
            *[f"Rank: {self.rank}/{self.np}"] * (self.rank < self.np),
            f"R-sq.(adj) =  {format_general(self.r_sq, 3).strip():>5}   "
            f"Deviance explained = {format_general(100 * self.dev_expl, 3):>4}%",
            f"{self.method} = {format_general(self.sp_criterion, 5):>6}  "
            f"Scale est. = {format_general(self.scale, 5).strip():<8}  n = {self.n}",
            *self._method_note,
        ]


def summary_of(model: GamModel) -> GamSummary:
    names, uncertainty, name = model.parametric.column_names, model.uncertainty, model.setting.criterion_name
    own = slice(len(names))
    return GamSummary(
        heading(model),
        names,
        wald_columns(model.coef.to_numpy()[own], uncertainty.standard_errors[own], uncertainty.least_df),
        adjusted_r_squared(model),
        1 - model.deviance / model.null_deviance if model.null_deviance else math.nan,
        model.dispersion,
        model.estimates.score,
        model.df_residual,
        model.nobs,
        *shown_rank(model),
        f"-{name}" if name in ("REML", "ML") else name,
        smooth_table(model),
        parametric_table(model),
        _method_note=uncertainty.note,
    )


@dataclass(frozen=True, eq=False, repr=False)
class GamAnova(TablePrintout):
    """The test of each term of an additive model, given all others.

    Attributes
    ----------
    pTerms_table, s_table : DataFrame
        The tests of the parametric terms, and of the smooths.
    """

    _heading: str
    _terms: TermTable
    _smooths: TermTable
    _note: Sequence[str]

    @property
    def pTerms_table(self) -> pd.DataFrame:
        """The tests of the parametric terms."""
        return self._terms.to_frame()

    @property
    def s_table(self) -> pd.DataFrame:
        """The tests of the smooths."""
        return self._smooths.to_frame()

    def to_frame(self) -> pd.DataFrame:
        """Both tables in one. A parametric term's `edf` and `Ref.df` are its df."""
        (_, dfs), *tests = self._terms.columns.items()
        first: Mapping[str, Any] = {"edf": dfs, "Ref.df": dfs, **dict(tests)}
        columns = {name: [*first[name], *cells] for name, cells in self._smooths.columns.items()}
        return named_columns(columns, [*self._terms.rows, *self._smooths.rows])

    def tidy(self) -> pd.DataFrame:
        """The table as plain data."""
        return tidy_tests(self.to_frame())

    def _parts(self) -> list[Part]:
        tables = self._terms.parts("\nParametric Terms:", False) + self._smooths.parts(f"\n{_SMOOTH_TITLE}", False)
        return [self._heading, *tables, *self._note]


def tidy_tests(table: pd.DataFrame) -> pd.DataFrame:
    return table.set_axis(["edf", "ref_df", "statistic", "p_value"], axis=1).reset_index(names="term")


def printed(model: GamModel) -> list[Part]:
    """What the fit itself prints."""
    total, (rank, width) = float(model.edf.sum()), shown_rank(model)
    score = f"\n{model.setting.criterion_name} score: {format_number(model.estimates.score)}     "
    score += f"rank: {rank}/{width}" * (rank < width)
    if not model.smooths:
        return [heading(model), f"Total model degrees of freedom {format_number(total)} ", score]
    each = format_numbers(
        [round(float(model.edf[model.design.columns[one.label]].sum()), 4) for one in model.smooths], 3
    )
    lines = "\n".join(
        " ".join(each[start : start + 7]) + " " * (len(each) >= start + 7) for start in range(0, len(each) + 1, 7)
    )
    ending = f"{' ' * bool(len(each) % 7)} total = {format_number(round(total, 2))} "
    return [heading(model), f"\nEstimated degrees of freedom:\n{lines}{ending}", score]
