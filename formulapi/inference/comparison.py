"""Several fits side by side, as in the regression table of a paper."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..arguments import whole_number
from ..caller import caller_name
from ..errors import FormulapiError
from ..protocols import Capability, Estimated, Fitted, Restricted, model_of, parts_of
from ..report.layout import Grid
from ..report.numbers import Cell, format_number, stars
from ..report.printout import Part, TablePrintout
from ..report.tables import SIGNIFICANCE_LEGEND
from .wald import coefficient_columns

_STATISTICS = {
    "nobs": "n",
    "r_squared": "R²",
    "adj_r_squared": "Adjusted R²",
    "sigma": "Residual SD",
    "log_lik": "Log-likelihood",
    "aic": "AIC",
    "bic": "BIC",
}
_Term = tuple[str, int]  # a fit may have several coefficients of one name


@dataclass(frozen=True)
class _Model:
    response: str
    coefficients: dict[_Term, tuple[Cell, Cell, Cell]]  # estimate, standard error and p-value
    statistics: dict[str, float]


@dataclass(frozen=True, eq=False, repr=False)
class ModelComparison(TablePrintout):
    """What `compare_models` returns.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.lm("dist ~ speed", fp.data("cars"))
    >>> float(fp.compare_models(fit).to_frame().loc[("speed", "std_error"), "fit"].round(3))
    0.416
    """

    models: dict[str, _Model]
    digits: int

    def to_frame(self) -> pd.DataFrame:
        """The numbers, unrounded: a column for each fit, and rows labelled by term and statistic."""
        models, rows = self.models.values(), []
        for term in self._terms():
            for place, name in enumerate(("estimate", "std_error", "p_value")):
                rows.append(((term[0], name), [model.coefficients.get(term, (None,) * 3)[place] for model in models]))
        rows += [(("", name), [model.statistics.get(name) for model in models]) for name in self._statistics()]
        index = pd.MultiIndex.from_tuples([label for label, _ in rows], names=["term", "statistic"])
        return pd.DataFrame([cells for _, cells in rows], index, list(self.models), dtype=float)

    def _terms(self) -> list[_Term]:
        return list(dict.fromkeys(term for model in self.models.values() for term in model.coefficients))

    def _statistics(self) -> list[str]:
        return [name for name in _STATISTICS if any(name in model.statistics for model in self.models.values())]

    def _number(self, value: Cell) -> str:
        if value is None or not math.isfinite(value):
            return format_number(value)
        vanishes = 0 < abs(value) < 10.0**-self.digits
        return f"{value:.{max(self.digits - 1, 0)}e}" if vanishes or abs(value) >= 1e15 else f"{value:.{self.digits}f}"

    def _column(self, model: _Model) -> list[str]:
        """Each cell ends in four characters for stars or a bracket, so that the numbers line up."""
        cells = [(model.response, "")]
        for term in self._terms():
            estimate, error, p_value = model.coefficients.get(term, (None, None, None))
            cells.append((self._number(estimate) if term in model.coefficients else "", f" {stars(p_value)}"))
            cells.append(("", "") if error is None else (f"({self._number(error)}", ")"))
        for name in self._statistics():
            value = model.statistics.get(name)
            cells.append(("" if value is None else f"{value:.0f}" if name == "nobs" else self._number(value), ""))
        return [text + suffix.ljust(4) for text, suffix in cells]

    def _parts(self) -> list[Part]:
        terms = [label for name, _ in self._terms() for label in (name, "")]
        labels = ["Response", *terms, *(_STATISTICS[name] for name in self._statistics())]
        columns = [self._column(model) for model in self.models.values()]
        grid = Grid(labels, [name + " " * 4 for name in self.models], columns)
        return [grid, SIGNIFICANCE_LEGEND, "Standard errors in parentheses."] if terms else [grid]


def compare_models(
    *fits: Any, names: Sequence[str] | None = None, vcov: Any = None, digits: int = 3
) -> ModelComparison:
    """A table of several fits of any kind: estimates, standard errors and stars, then measures of fit.

    Parameters
    ----------
    *fits
        The fits. One without coefficients, such as a tree, gets only the measures. An `rq` of several
        tau gets a column for each.
    names : list of str, optional
        The columns' headings; by default, your variables' names.
    vcov : function, or list, optional
        A robust covariance for all fits, such as `vcov_hc`, or a matrix, function or None for each.
    digits : int
        The number of decimals. A number that would vanish is written with an exponent.

    Returns
    -------
    ModelComparison
        It prints as text, and has `to_frame`, `to_markdown`, `to_latex` and `to_html`.

    Examples
    --------
    >>> import formulapi as fp
    >>> mtcars = fp.data("mtcars")
    >>> small, large = fp.lm("mpg ~ wt", mtcars), fp.lm("mpg ~ wt + hp", mtcars)
    >>> fp.compare_models(small, large)
                     small       large
    Response           mpg         mpg
    (Intercept)     37.285 ***  37.227 ***
                    (1.878)     (1.599)
    wt              -5.344 ***  -3.878 ***
                    (0.559)     (0.633)
    hp                          -0.032 **
                                (0.009)
    n                   32          32
    R²               0.753       0.827
    ...
    """
    if not fits or not all(isinstance(fit, Fitted) for fit in fits):
        raise FormulapiError("compare_models takes fits, one argument each. For a list, write compare_models(*fits).")
    if names is None:
        names = [caller_name(fit, f"({number})") for number, fit in enumerate(fits, 1)]
        names = [f"({number})" if names.count(name) > 1 else name for number, name in enumerate(names, 1)]
    headings = [names] if isinstance(names, str) else [str(name) for name in names]
    if not len(set(headings)) == len(headings) == len(fits):
        raise FormulapiError(f"`names` needs a different name for each of the {len(fits)} fits.")
    covariances = list(vcov) if isinstance(vcov, list | tuple) else [vcov] * len(fits)
    if len(covariances) != len(fits) or (len(fits) > 1 and hasattr(vcov, "shape")):
        raise FormulapiError(f"`vcov` must be a function, or a list with an entry for each of the {len(fits)} fits.")
    columns = [column for each in zip(headings, fits, covariances, strict=True) for column in _columns(*each)]
    if len(models := dict(columns)) < len(columns):
        raise FormulapiError("One of `names` is also the heading of a quantile's column. Choose another.")
    return ModelComparison(models, whole_number("digits", digits, 0, 15))


def _columns(heading: str, fit: Fitted, vcov: Any) -> list[tuple[str, _Model]]:
    """One column, or one for each part of a stacked fit."""
    parts = parts_of(fit, "compare_models")
    if len(parts) > 1 and vcov is not None and not callable(vcov):
        raise FormulapiError(f"Each part of `{heading}` has its own covariance, so its `vcov` must be a function.")
    return [(f"{heading} {label}" if label else heading, _model(part, vcov)) for label, part in parts.items()]


def _model(fit: Fitted, vcov: Any) -> _Model:
    model, summary, seen = model_of(fit, Capability, "compare_models"), fit.glance().iloc[0], Counter[str]()
    statistics = {name: float(summary[name]) for name in _STATISTICS if pd.notna(summary.get(name))}
    rows: dict[_Term, tuple[Cell, Cell, Cell]] = {}
    if isinstance(model, Estimated):
        columns = coefficient_columns(fit, vcov)
        for name, estimate, error, _, p_value in zip(model.coef.index, *columns.values(), strict=True):
            seen[name] += 1
            rows[name, seen[name]] = estimate, error, p_value
        if not model.has_common_sigma:
            del statistics["sigma"]
    if isinstance(model, Restricted) and "log_lik" in statistics:  # the one from which the criteria come
        statistics["log_lik"] = model.parameter_count - model.aic / 2
    return _Model(model.response_name, rows, statistics)
