"""plm's printout."""

import math
from dataclasses import dataclass

import numpy as np

from ...._support.arrays import Floats
from ...._support.pandas_objects import named_table
from ....protocols import FTest
from ....report.layout import Grid, named_vector, number_grid
from ....report.numbers import format_number, format_numbers, format_p_values, rounded, significant, zap_small
from ....report.printout import Part
from ....report.summaries import CoefficientSummary, number_row
from ....report.tables import coefficient_table
from .model import PanelModel

_EFFECTS = {"individual": "Oneway (individual) effect", "time": "Oneway (time) effect", "twoways": "Twoways effects"}
_MODELS = {"within": "Within", "random": "Random Effect", "between": "Between", "fd": "First-Difference"}
_AUTHORS = {"swar": "Swamy-Arora", "amemiya": "Amemiya", "walhus": "Wallace-Hussain", "nerlove": "Nerlove"}
_SIX_NUMBERS = ["Min.", "1st Qu.", "Median", "Mean", "3rd Qu.", "Max."]


def title_lines(model: PanelModel) -> list[str]:
    kind, effect, method, *_ = model.setting
    lines = ["Pooling Model" if kind == "pooling" else f"{_EFFECTS[effect]} {_MODELS[kind]} Model"]
    lines += [f"   ({_AUTHORS[method]}'s transformation)"] * (kind == "random")
    return lines + ["Instrumental variable estimation"] * bool(model.call.formula.parts)


def _is_balanced(model: PanelModel) -> bool:
    return math.prod(codes.size for codes in model.by_row.panel.codes.values()) == len(model.frame)


def shape_lines(model: PanelModel) -> list[str]:
    sizes = model.by_row.panel.codes["individual"].totals().astype(int)
    kind, periods = ("Balanced", sizes[0]) if _is_balanced(model) else ("Unbalanced", f"{sizes.min()}-{sizes.max()}")
    used = [] if model.by_row.rows is None else [f"Observations used in estimation: {model.nobs}"]
    return [f"{kind} Panel: n = {len(sizes)}, T = {periods}, N = {len(model.frame)}", *used]


def _significant(value: float, digits: int) -> str:
    return format_number(significant(value, digits))


def _six_numbers(values: Floats) -> list[float]:
    return np.insert(np.quantile(values, np.arange(5) / 4), 3, values.mean()).tolist()


def _summary_text(values: Floats, digits: int, shown: int) -> str:
    return named_vector(_SIX_NUMBERS, format_numbers(zap_small(_six_numbers(values), digits), shown))


def components_text(model: PanelModel) -> list[str]:
    if model.components is None:
        return []
    variances = np.array(list(model.components.variances.values()))
    both = format_numbers(rounded([*variances, *variances**0.5], _decimals(np.sqrt(variances))), 4)
    columns = [both[: len(variances)], both[len(variances) :], format_numbers(rounded(variances / variances.sum(), 3))]
    table = Grid(
        list(model.components.variances),
        ["var", "std.dev", "share"],
        columns,
    ).text()
    thetas = model.components.thetas(model.factors).rename(columns={"individual": "id"})
    if _is_balanced(model):
        cells = [
            format_number(theta, 4) + f" ({name})" * (thetas.shape[1] > 1) for name, theta in thetas.iloc[0].items()
        ]
        return [f"\nEffects:\n{table}\ntheta: {' '.join(cells)}"]
    if thetas.shape[1] == 1:
        return [f"\nEffects:\n{table}\ntheta:\n{_summary_text(thetas.to_numpy()[:, 0], 7, 4)}"]
    rows = named_table(np.array([_six_numbers(each) for each in thetas.to_numpy().T]), list(thetas), _SIX_NUMBERS)
    return [f"\nEffects:\n{table}\ntheta:\n{number_grid(rows).text()}"]


def _decimals(deviations: Floats) -> int:
    smallest = min(np.min(deviations[deviations > 0]), np.min(deviations[deviations > 0]) ** 2)
    return max(1, 3 - math.floor(math.log10(smallest)))


def residuals_text(residuals: Floats) -> str:
    """With their mean, unless that is zero."""
    if abs(residuals.mean()) > 1e-8 * np.abs(residuals).max():
        return f"\nResiduals:\n{_summary_text(residuals, 7, 3)}"
    names, values = _SIX_NUMBERS[:3] + _SIX_NUMBERS[4:], np.quantile(residuals, np.arange(5) / 4).tolist()
    return f"\nResiduals:\n{number_row(names, values, 5)}"


@dataclass(frozen=True, eq=False, repr=False)
class PanelSummary(CoefficientSummary):
    """What `summary()` of a `plm` fit returns. It prints as R does.

    Attributes
    ----------
    r_squared, adj_r_squared, total_sum, residual_sum : float
        Of the transformed rows.
    fstatistic : (statistic, numerator_df, denominator_df), with a `p_value`
        Where R prints a chi-squared test, its statistic is the product of the first two.
    """

    r_squared: float
    adj_r_squared: float
    total_sum: float
    residual_sum: float
    fstatistic: FTest | None
    _title: list[str]
    _body: list[str]

    def _parts(self) -> list[Part]:
        total, left = (_significant(each, 5) for each in (self.total_sum, self.residual_sum))
        parts: list[Part] = [
            *self._title,
            f"\nCall:\n{self.call}\n",
            *self._body,
            "\nCoefficients:",
            *coefficient_table(self.names, self.columns, 5),
            *self._method_note,
            f"\nTotal Sum of Squares:    {total}\nResidual Sum of Squares: {left}",
            f"R-Squared:      {format_number(self.r_squared, 5)}",
            f"Adj. R-Squared: {format_number(self.adj_r_squared, 5)}",
        ]
        if (test := self.fstatistic) is None:
            return parts
        statistic, count, df = test
        if df == math.inf:
            result = f"Chisq: {_significant(statistic * count, 6)} on {count} DF"
        else:
            result = f"F-statistic: {_significant(statistic, 6)} on {count} and {format_number(round(df, 2))} DF"
        return [*parts, f"{result}, p-value: {format_p_values([test.p_value], 5)[0]}"]
