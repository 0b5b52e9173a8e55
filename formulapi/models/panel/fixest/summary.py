"""fixest's printout."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...._support.errors import UnknownNameError
from ....report.layout import Grid
from ....report.numbers import EPSILON, Cell, format_number, format_numbers, rounded, stars
from ....report.printout import Part
from ....report.summaries import CoefficientSummary
from ....report.tables import SIGNIFICANCE_LEGEND
from ..diagnostics import ChiSquared, Diagnostics

_DIGITS = 6
_VANISHED = "< 2.2e-16"


def _rounded(cells: Sequence[Cell]) -> list[Cell]:
    """To six decimals; or so that the smallest has six digits if it is over 1, and three if it would vanish."""
    smallest = min((abs(cell) for cell in cells if cell and math.isfinite(cell)), default=1)
    power = math.ceil(math.log10(smallest))
    return rounded(cells, max(_DIGITS - power, 1) if power > 0 else _DIGITS if power > -4 else 3 - power)


def _measure(value: float) -> str:
    if abs(value) >= 10 and math.isfinite(value):
        return f"{value:,.1f}"
    if 0 < abs(value) < 1e-3:
        return np.format_float_scientific(value, 3, unique=False, trim="-", exp_digits=1)
    return format_number(_rounded([value])[0])


def _column(labels: Sequence[str], values: Sequence[str]) -> list[str]:
    """Labels that end together, and values that start together, or with a sign before."""
    is_signed = any(value.startswith("-") for value in values)
    values = [value if value.startswith("-") or not is_signed else f" {value}" for value in values]
    width, room = max(map(len, labels)), max(map(len, values))
    return [f"{label:>{width}}: {value:<{room}}" for label, value in zip(labels, values, strict=True)]


def linear_measures(statistics: Mapping[str, float]) -> list[str]:
    left = f"RMSE: {_measure(statistics['rmse'])}   "
    shown = {"Adj. R2": "adj_r_squared", "Within R2": "within_r_squared"}
    shown = {label: _measure(statistics[name]) for label, name in shown.items() if name in statistics}
    return [
        (left if not place else " " * len(left)) + text
        for place, text in enumerate(_column(list(shown), list(shown.values())))
    ]


def glm_measures(statistics: Mapping[str, float]) -> list[str]:
    correlation = _measure(statistics["squared_correlation"])
    if math.isnan(statistics["log_lik"]):
        return ["", f"  Squared Cor.: {correlation}"]
    criteria = [f"{statistics[name]:,.1f}" for name in ("log_lik", "bic")]
    width = max(map(len, criteria))
    left = [f"{label:>14}: {text:>{width}}" for label, text in zip(["Log-Likelihood", "BIC"], criteria, strict=True)]
    right = _column(["Adj. Pseudo R2", "Squared Cor."], [_measure(statistics["adj_pseudo_r_squared"]), correlation])
    return list(map("   ".join, zip(left, right, strict=True)))


def _test_lines(tests: Diagnostics) -> list[str]:
    width = max(map(len, tests.first_stages))
    named = {f"F-test (1st stage), {name:<{width}}": test for name, test in tests.first_stages.items()}
    every = {**named, "Wu-Hausman": tests.wu_hausman, **({"Sargan": tests.sargan} if tests.sargan.numerator_df else {})}
    decimals = max(
        min(5 - math.ceil(math.log10(test.statistic or 1)), 5) if math.isfinite(test.statistic) else 0
        for test in every.values()
    )
    statistics = [f"{test.statistic:,.{max(decimals, 1)}f}" for test in every.values()]
    p_values = [_p_value(test.p_value) for test in every.values()]
    lines = []
    for (name, test), statistic, p_value in zip(every.items(), statistics, p_values, strict=True):
        second = "" if isinstance(test, ChiSquared) else f" and {round(test.denominator_df, 1):,.10g}"
        lines.append(
            f"{name:>{max(map(len, every))}}: stat = {statistic:>{max(map(len, statistics))}}, "
            f"p {p_value:<{max(map(len, p_values))}}, on {test.numerator_df}{second} DoF."
        )
    return lines


def _p_column(values: Sequence[float]) -> list[str]:
    """One layout for all but those that vanish."""
    cells = iter(format_numbers([value for value in values if not value < EPSILON], 5))
    return [_VANISHED if value < EPSILON else next(cells) for value in values]


def _p_value(value: float) -> str:
    if value < EPSILON:
        return _VANISHED
    return "= " + _measure(value)


@dataclass(frozen=True, eq=False, repr=False)
class FixestSummary(CoefficientSummary):
    """What `summary()` of a fit from `feols`, `fepois` or `feglm` returns. It prints as fixest does.

    Attributes
    ----------
    coefficients, coeftable : DataFrame
    statistics : dict
        The columns of `glance`, such as `within_r_squared`. Each is also an attribute.
    diagnostics : DataFrame or None
        The tests of the instruments, laid out as for `ivreg`.
    dropped : list of str
    """

    statistics: dict[str, float]
    dropped: list[str]
    _heading: list[str]
    _measures: list[str]
    _tests: Diagnostics | None
    _notes: list[str]

    @property
    def coeftable(self) -> pd.DataFrame:
        """fixest's name for `coefficients`."""
        return self.coefficients

    @property
    def diagnostics(self) -> pd.DataFrame | None:
        """The tests of the instruments."""
        return None if self._tests is None else self._tests.to_frame()

    def __getattr__(self, name: str) -> float:
        if name not in (statistics := vars(self).get("statistics", {})):
            raise UnknownNameError(f"A FixestSummary has no `{name}`. Its measures are {', '.join(statistics)}.")
        return float(statistics[name])

    def _parts(self) -> list[Part]:
        parts: list[Part] = [*self._heading]
        if self.names:
            parts += [self._grid(), *self._dropped_note(), SIGNIFICANCE_LEGEND.replace("‘", "'").replace("’", "'")]
        return [
            *parts,
            *self._method_note,
            *self._measures,
            *([] if self._tests is None else _test_lines(self._tests)),
            *self._notes,
        ]

    def _grid(self) -> Grid:
        *numbers, (_, last) = self.columns.items()
        p_values = [math.nan if cell is None else cell for cell in last]
        cells = [format_numbers(rounded(cells, 1) if name == "df" else _rounded(cells)) for name, cells in numbers]
        codes = list(map(stars, p_values))
        codes = [code.ljust(max(map(len, codes))) for code in codes]
        return Grid(self.names, [*self.columns, ""], [*cells, _p_column(p_values), codes])

    def _dropped_note(self) -> list[str]:
        if not (names := self.dropped):
            return []
        *first, last = names if len(names) < 4 else [*names[:2], f"{len(names) - 2} others [full set in .dropped]"]
        count = "1 variable was" if len(names) == 1 else f"{len(names)} variables were"
        return [f"... {count} removed because of collinearity ({' and '.join(filter(None, [', '.join(first), last]))})"]
