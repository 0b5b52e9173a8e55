"""Simultaneous tests and intervals for linear hypotheses (Hothorn, Bretz and Westfall 2008): multcomp's `glht`."""

import re
import string
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
import pandas as pd

from ..._support.arguments import choose, proportion
from ..._support.arrays import Floats
from ..._support.errors import FormulapiError, listing
from ...design.design import Design
from ...protocols import LinearBasis, Parametric, model_of
from ...protocols.uncertainty import f_tail
from ...report.layout import Grid, matrix_grid, number_grid
from ...report.numbers import as_character, format_number, format_numbers, format_p_values, missing_as_na
from ...report.printout import Part
from ...report.tables import StatisticsTable, coefficient_table, tidy_table
from ...tables.levels import codes_in
from ...vectors.inputs import as_numbers
from ..anova.hypotheses import as_table, restrictions_of
from ..anova.tables import chi_squared_tail
from ..classical.adjustments import ADJUSTMENTS, PAdjustment
from ..labelled_values import values_by_label
from ..wald import uncertainty_of
from .combinations import Basis, CoefficientBasis, df_of
from .contrasts import MINUS, Choices, contrasts_among
from .estimates import Estimates, Hypothesis, side_named
from .grid.axes import Axis
from .grid.reference import ReferenceGrid, grid_of_variables, predictor_named
from .grid.rows import marginal_rows
from .letters import shared_sets, spelled

_FAMILIES = ("Tukey", "Dunnett", "Sequen", "GrandMean")
Test = Literal["single-step", "univariate", "F", "Chisq", PAdjustment]
_TESTS: tuple[Test, ...] = get_args(Test)
_SIGNS = ("==", "<=", ">=")  # of the null hypothesis, by the side of the alternative


class FactorComparisons(NamedTuple):
    """The comparisons that `mcp` asks for, by factor."""

    by_factor: Mapping[str, Any]
    interaction_average: bool | None


class _Rows(NamedTuple):
    labels: list[str]
    matrix: Floats
    rhs: Floats
    signs: frozenset[str] = frozenset()  # of the inequalities


@dataclass(frozen=True, eq=False, repr=False)
class GeneralHypotheses(StatisticsTable):
    """The result of R's `glht`, and of its `summary()` and `confint()`, which add tests or intervals to the table."""

    _estimates: Estimates
    _call: str
    _family: str = ""
    _levels: Sequence[str] = ()  # if these are all their pairs
    _shows: str = "estimates"  # or "intervals", or one of the tests

    @property
    def coef(self) -> pd.Series:
        """The estimates."""
        return self["Estimate"]

    def summary(self, test: Test = "single-step") -> "GeneralHypotheses":
        """The tests: "single-step", "univariate", or by a method of `p_adjust`; or one "F" or "Chisq" test."""
        test = choose("test", test, _TESTS)
        adjust = "mvt" if test == "single-step" else test if test in ADJUSTMENTS else "none"
        return replace(self, _estimates=replace(self._estimates, adjust=adjust), _shows=test)

    def confint(
        self, level: float = 0.95, calpha: Literal["single-step", "univariate"] = "single-step"
    ) -> "GeneralHypotheses":
        """Simultaneous intervals, or with `calpha="univariate"` each on its own."""
        estimates = self.summary(choose("calpha", calpha, _TESTS[:2]))._estimates
        return replace(self, _estimates=replace(estimates, level=proportion("level", level)), _shows="intervals")

    def cld(self, level: float = 0.05) -> pd.Series:
        """The compact letter display of Tukey's contrasts: levels share a letter unless they differ."""
        if not self._levels:
            raise FormulapiError('Letters need all pairs of one factor\'s levels, as from mcp(group="Tukey").')
        differ = self._estimates.tests(self._estimates.families(0))[1] < proportion("level", level)
        first, second = np.triu_indices(len(self._levels), 1)
        sets = shared_sets(np.ones(len(self._levels), bool), zip(first[differ], second[differ], strict=True))
        return pd.Series(spelled(sets, string.ascii_letters, ""), self._levels)

    def plot(self, ax: Any = None) -> Any:
        """Draw the intervals, and return the figure."""
        return self._estimates.intervals().plot(ax)

    def to_frame(self) -> pd.DataFrame:
        """The table's numbers, unrounded, indexed by hypothesis."""
        estimates = self._estimates
        found, side = estimates.combinations, estimates.hypothesis.side
        columns = {"Estimate": found.estimates}
        if self._shows == "intervals":
            columns["lwr"], columns["upr"], _ = estimates.bounds()
        elif self._shows not in ("estimates", "F", "Chisq"):
            letter = "t" if np.isfinite(found.df).any() else "z"
            tail = (f">|{letter}|", f">{letter}", f"<{letter}")[side]
            columns["Std. Error"] = found.errors
            columns[f"{letter} value"], columns[f"Pr({tail})"] = estimates.tests(estimates.families(side))
        return pd.DataFrame(columns, estimates.axes["contrast"].labels)

    def tidy(self) -> pd.DataFrame:
        """The table as plain data, with the snake_case names of R's broom."""
        return tidy_table(self.to_frame(), "contrast").rename(columns={"p_value": "adj_p_value"})

    def _parts(self) -> list[Part]:
        note = [] if self._shows == "estimates" else self._estimates.combinations.basis.method_note
        return [*self._table_parts(), *note]

    def _table_parts(self) -> list[Part]:
        table, estimates = self.to_frame(), self._estimates
        sign = _SIGNS[estimates.hypothesis.side]
        table.index = [
            f"{label} {sign} {as_character(null)}" for label, null in zip(table.index, estimates.nulls(), strict=True)
        ]
        family = [f"Multiple Comparisons of Means: {self._family} Contrasts\n\n"] * bool(self._family)
        if self._shows in ("estimates", "F", "Chisq"):
            parts: list[Part] = [
                "\n\t General Linear Hypotheses\n",
                *family,
                "Linear Hypotheses:",
                number_grid(table, 4),
                "",
            ]
            return parts if self._shows == "estimates" else [*parts, "Global Test:", self._global_test()]
        fit = [*family, f"Fit: {self._call}\n"]
        if self._shows == "intervals":
            margins = np.fmin(table["upr"] - table["Estimate"], table["Estimate"] - table["lwr"])
            quantile = format_number(round((margins / estimates.combinations.errors).max(), 4))
            kind = "confidence" if estimates.adjust == "none" else "family-wise confidence"
            return [
                "\n\t Simultaneous Confidence Intervals\n",
                *fit,
                f"Quantile = {quantile}\n{format_number(100 * estimates.level)}% {kind} level\n \n\nLinear Hypotheses:",
                matrix_grid(table, _with_four_decimals),
            ]
        note = (
            "Univariate p values reported"
            if self._shows == "univariate"
            else f"Adjusted p values reported -- {self._shows} method"
        )
        tests = coefficient_table(list(table.index), {name: missing_as_na(table[name]) for name in table})
        return [
            "\n\t Simultaneous Tests for General Linear Hypotheses\n",
            *fit,
            "Linear Hypotheses:",
            *tests,
            f"({note})",
        ]

    def _global_test(self) -> Grid:
        statistic, rank, df, *_ = self._estimates.combinations.joint_test(self._estimates.nulls())
        if self._shows == "F":
            ratio = statistic / rank if rank else np.nan
            columns, p_value = {"F": ratio, "DF1": rank, "DF2": df}, f_tail(ratio, rank, df)
        else:
            columns, p_value = {"Chisq": statistic, "DF": rank}, chi_squared_tail(statistic, rank)
        cells = [*(format_numbers([value], 4) for value in columns.values()), format_p_values([p_value], 4)]
        return Grid(["1"], [*columns, f"Pr(>{self._shows})"], cells)


def _with_four_decimals(values: list[float]) -> list[str]:
    """The values with four decimals, or more if four significant digits need them."""
    cells = format_numbers(missing_as_na(values), 4)
    if any("e" in cell or len(cell.partition(".")[2]) >= 4 for cell in cells):
        return cells
    cells = [f"{value:.4f}" if np.isfinite(value) else cell for value, cell in zip(values, cells, strict=True)]
    width = max(map(len, cells))
    return [cell.rjust(width) for cell in cells]


def general_hypotheses(fit: Any, linfct: Any, alternative: Any, rhs: Any, vcov: Any, df: Any) -> GeneralHypotheses:
    model, df = model_of(fit, Parametric, "glht"), np.inf if df == 0 else df
    basis: CoefficientBasis
    family, levels = "", tuple[str, ...]()
    if not isinstance(linfct, FactorComparisons) and not isinstance(model, LinearBasis):
        basis = CoefficientBasis(model.with_uncertainty(uncertainty_of(fit, vcov, "wald").with_df(df_of(df))))
        rows = _given(linfct, model.coef)
    elif isinstance(linfct, FactorComparisons):
        design = (basis := Basis.of(fit, "mcp", vcov, df, "wald")).model.design
        grid = grid_of_variables(design, basis.model.frame)
        asked = {predictor_named(name, design.levels, "mcp"): each for name, each in linfct.by_factor.items()}
        parts = [
            _of_factor(grid, name, each, linfct.interaction_average, len(asked) > 1) for name, each in asked.items()
        ]
        rows = _stacked(parts)
        families = {each if isinstance(each, str) and each in _FAMILIES else "User-defined" for each in asked.values()}
        family = families.pop() if len(families) == 1 else "User-defined"
        levels = design.levels[next(iter(asked))] if family == "Tukey" and len(asked) == 1 else ()
    else:
        design = (basis := Basis.of(fit, "glht", vcov, df, "wald")).model.design
        coefficients, names = model.coef, design.column_names
        own = coefficients[coefficients.index.isin(names)]  # polr has no intercept, and its thresholds no columns
        rows = _given(linfct, own)
        matrix = np.zeros((len(rows.labels), len(names)))
        matrix[:, len(names) - len(own) :] = rows.matrix
        rows = rows._replace(matrix=_shifted(design, matrix))
    sides = {1 if sign == "<=" else -1 for sign in rows.signs}
    sides |= set() if alternative is None else {side_named(alternative)}
    if len(sides) > 1 or (rhs is not None and rows.rhs.any()):
        raise FormulapiError("The hypotheses need one direction and one right-hand side. Give each only once.")
    null = rows.rhs if rhs is None else as_numbers("rhs", values_by_label(rhs, "rhs", rows.labels))
    hypothesis = Hypothesis(null, next(iter(sides), 0))
    axes, codes = {"contrast": Axis.of_labels(rows.labels)}, {"contrast": np.arange(len(rows.labels))}
    found = basis.combinations(np.nan_to_num(rows.matrix), np.where(np.isnan(rows.matrix).any(axis=1), np.nan, 0))
    estimates = Estimates(found, axes, codes, "estimate", adjust="mvt", hypothesis=hypothesis)
    return GeneralHypotheses(estimates, basis.model.call.text(), family, levels)


def _shifted(design: Design, rows: Floats) -> Floats:
    """Rows of the columns that are solved for, from rows of R's."""
    return replace(design.shifts, amounts=-design.shifts.amounts).original_columns(rows)


def _stacked(parts: Sequence[_Rows]) -> _Rows:
    if not parts:
        raise FormulapiError('glht needs a hypothesis, such as mcp(group="Tukey") or "x = 0".')
    labels, matrices, values, signs = zip(*parts, strict=True)
    return _Rows(
        [x for each in labels for x in each], np.vstack(matrices), np.hstack(values), frozenset().union(*signs)
    )


def _given(linfct: Any, named: pd.Series) -> _Rows:
    """Equations in some names, or rows of weights for them. Unlike those of a joint test, they may be dependent."""
    if linfct is None:
        linfct = pd.DataFrame(np.eye(len(named)), named.index, named.index)[named.notna()]
    if isinstance(linfct, Mapping):
        rows = [(str(label), row) for label, row in linfct.items()]
    elif isinstance(table := as_table(linfct), pd.DataFrame):
        rows = [(str(label), row) for label, row in table.iterrows()]
    else:
        items = np.atleast_1d(np.asarray(linfct, object))
        is_text = all(isinstance(item, str) for item in items)
        rows = [(str(number), row) for number, row in enumerate(items if is_text else np.atleast_2d(items), 1)]
    parts = []
    for label, row in rows:
        signs = frozenset(re.findall(r"[<>]=(?=[^()]*$)", row) if isinstance(row, str) else ())
        if isinstance(row, str):
            row = re.sub(r"[<>=]?=(?=[^()=]*$)", "=", row)
            label = label if isinstance(linfct, Mapping) else row.rpartition("=")[0].strip() or row
        matrix, rhs = restrictions_of(row, None, named)
        parts.append(_Rows([label], matrix, rhs + 0.0, signs))
    return _stacked(parts)


def _of_factor(grid: ReferenceGrid, name: str, asked: Any, averages: bool | None, is_one_of_several: bool) -> _Rows:
    design, levels = grid.design, grid.design.levels[name]
    interactions = [term.label for term in design.terms if name in term.variables and len(term.pieces) > 1]
    if interactions and averages is None:
        raise FormulapiError(
            f"`{name}` is in the interaction {listing(interactions)}, so its differences depend on the other "
            "predictors. Give mcp interaction_average=True to average over them, or False for R's differences at "
            "their first levels and at 0; emmeans gives them at each level."
        )
    if averages is False:
        own = design.unshifted().keeping([name])
        if not own.terms:
            raise FormulapiError(f"`{name}` has no term of its own. Give mcp interaction_average=True.")
        means: Floats = np.zeros((len(levels), len(design.column_names)))
        means[:, design.columns[name]] = own.terms[0].pieces[0].contrast
        means = _shifted(design, means)
    else:
        means, offsets = marginal_rows(grid, {name: np.arange(len(levels))})
        means += offsets[:, None]
    if isinstance(asked, str) and "=" not in asked:
        counts = np.bincount(codes_in(grid.frame.value(name), levels, None))
        labels, weights = _family_weights(choose(name, asked, _FAMILIES), levels, counts)
        rows = _Rows(labels, weights, np.zeros(len(labels)))
    else:
        rows = _given(asked, pd.Series(0.0, levels))
    return rows._replace(
        labels=[f"{name}: " * is_one_of_several + label for label in rows.labels], matrix=rows.matrix @ means
    )


def _family_weights(family: str, levels: Sequence[str], counts: Any) -> tuple[list[str], Any]:
    if family == "GrandMean":
        return list(levels), np.eye(len(levels)) - counts / counts.sum()
    method = {"Tukey": "pairwise", "Dunnett": "trt.vs.ctrl", "Sequen": "consec"}[family]
    found = contrasts_among([str(place) for place in range(len(levels))], method, Choices())
    order = -1 if family == "Tukey" else 1
    return [
        " - ".join(levels[int(place)] for place in label.split(MINUS)[::order]) for label in found.labels
    ], order * found.weights
