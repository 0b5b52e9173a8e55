"""A panel's linear model, as least squares on transformed rows (Croissant and Millo 2008)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from ...._support.arrays import Floats, Integers
from ...._support.errors import FormulapiError
from ....design.design import Design
from ....design.prepare import Reading
from ....formula.nodes import Number, Part
from ....formula.terms import Terms, terms_of_parts
from ....frame.call import ModelCall
from ....frame.frame import Frame
from ....numerics.degrees_of_freedom import NORMAL, DegreesOfFreedom, FixedDf, excess_size
from ....numerics.irls.distributions import gaussian_loglik
from ....protocols import GaussianNoise, RFunctions, Uncertainty
from ....tables.values import vector
from ..clusters import clusters_named
from ..covariance import Covariances, Errors
from ..diagnostics import model_based
from ..formulas import terms_with_instruments
from ..groups import Groups
from ..model import EffectsModel
from ..predictor import EffectsPredictor, effects_of
from ..solver.absorber import Absorber, Projection
from ..solver.codes import Codes
from ..solver.regression import Regression, negligible_sizes
from ..tables import filled_table
from .components import IDIOSYNCRATIC, Components, estimate_components
from .covariance import PanelCovariances
from .index import Shifts, earlier_rows, refuse_duplicates
from .periods import in_order

STEP = "(step)"  # the variable that counts the periods, for first differences


class PanelReading(Reading):
    def terms(self, call: ModelCall) -> tuple[Terms, dict[str, Terms]]:
        terms_of_parts(call.formula)  # refuses an offset there
        last = [Number(1)] * (call.arguments["model"] == "within")  # the effects hold an intercept
        instruments = [each for _, node in call.formula.parts for each in (node, *last)]
        return terms_with_instruments(call.formula, [call.formula.predictors, *last], instruments)


class Setting(NamedTuple):
    model: str
    effect: str
    method: str  # for the variance components
    variables: tuple[str, str]  # the labels of the individual and the period
    shifts: Shifts

    @property
    def dimensions(self) -> list[str]:
        return ["individual", "time"] if self.effect == "twoways" else [self.effect]


class Panel(NamedTuple):
    groups: dict[str, Groups]  # for "individual" and "time"
    codes: dict[str, Codes]

    @classmethod
    def of(cls, frame: Frame, index: Sequence[str]) -> "Panel":
        groups, codes = zip(*(Groups.learned([label], frame, in_order=True) for label in index), strict=True)
        refuse_duplicates(codes[0], codes[1], (frame.value(index[0]), frame.value(index[1])))
        return cls(*(dict(zip(("individual", "time"), each, strict=True)) for each in (groups, codes)))


class Solved(NamedTuple):
    regression: Regression
    panel: Panel
    absorber: Absorber | None
    rows: Integers | None  # for first differences, the later row of each; for means, a row of each group


@dataclass(frozen=True, eq=False, repr=False)
class PanelModel(EffectsModel, GaussianNoise):  # type: ignore[override]
    setting: Setting
    names: list[str]  # of the regressors and the further instruments
    components: Components | None
    within_df: int  # of random effects
    by_row: Solved

    reading = PanelReading(parts=(Part("instruments", "columns"),))
    hc_type = "HC0"

    @classmethod
    def estimate(cls, call: ModelCall, frame: Frame, design: Design, setting: Setting) -> Self:
        panel, weights = Panel.of(frame, setting.variables), frame.weights
        table, columns = filled_table(design, frame, frame.net_response())
        factors = {name: panel.codes[name] for name in setting.dimensions}
        floors = negligible_sizes(table, weights) if setting.model in ("within", "fd", "between") else None
        absorber, rows, components, within_df, stacked = None, None, None, 0, table[:0]
        if setting.model == "within":  # R weights the rows only after it has taken out their plain means
            absorber = Absorber(list(factors.values()))
            stacked = Projection(absorber, weights if call.arguments["small_sample"] else None).absorb(table)
        elif setting.model == "between":
            (factor,) = factors.values()
            table, rows = factor.means(table), factor.some_value(np.arange(len(frame)))
        elif setting.model == "fd":
            table, rows = _differences(table, frame, panel, setting, np.array(columns.names) == "(Intercept)")
        elif setting.model == "random":
            components, within_df = estimate_components(table, columns, factors, setting.method)
            components.whiten(table, factors)
        floors = None if floors is None else floors * (len(table) / len(frame)) ** 0.5
        found, count = Regression.of(table, weights, columns, floors), columns.regressor_count
        groups, levels = [panel.groups[name] for name in factors], [np.arange(each.size) for each in factors.values()]
        effects = effects_of(groups, levels, absorber, stacked[:, :count], stacked @ found.residual_loadings)
        linear = EffectsPredictor(design, list(columns.names[:count]), found.factorization, found.coefficients, effects)
        solved = Solved(found, panel, absorber, rows)
        return cls(call, frame, linear, setting, list(columns.names), components, within_df, solved)

    def refit(self, frame: Frame) -> Self:
        return self.estimate(self.call, frame.counted(), self.design, self.setting)

    @property
    def advice(self) -> str:
        return ' For robust standard errors, pass vcov="~ firm" or fit.robust_vcov().'

    @property
    def regression(self) -> Regression:
        return self.by_row.regression

    @property
    def absorber(self) -> Absorber | None:
        return self.by_row.absorber

    @property
    def absorbed(self) -> object:
        return self.setting.model, self.setting.effect, self.setting.variables

    @property
    def factors(self) -> dict[str, Codes]:
        """The factors that have effects."""
        return {name: self.by_row.panel.codes[name] for name in self.setting.dimensions}

    @property
    def nobs(self) -> int:
        return self.regression.nobs

    @property
    def effect_count(self) -> int:
        return 0 if self.absorber is None else self.absorber.rank

    @property
    def df_residual(self) -> int:
        return self.nobs - self.rank - self.effect_count

    @property
    def parameter_count(self) -> int:
        return self.rank + self.effect_count + 1

    @property
    def sigma(self) -> float:
        return math.sqrt(self.regression.residual_sum / self.df_residual) if self.df_residual > 0 else math.nan

    @property
    def loglik(self) -> float:
        if self.setting.model not in ("within", "pooling") or self.regression.instruments is not None:
            return math.nan
        return gaussian_loglik(self.regression.residual_sum, self.nobs, float(np.log(self.frame.weights_or_ones).sum()))

    # Uncertainty

    def estimate_uncertainty(self) -> Uncertainty:
        own = model_based(self.effect_count)(self.regression)
        if self.components is not None and self.small_sample:
            df = self.components.satterthwaite(self.regression, self.factors, self.within_df)
            return replace(own, df=df, method="Satterthwaite's df")
        is_normal = self.components is not None or self.regression.instruments is not None
        return replace(own, df=NORMAL) if is_normal and not self.small_sample else own

    def uncertainty_in_r(self, functions: RFunctions) -> Uncertainty:
        return self.uncertainty.with_df(self.df_residual)

    def limits(self, places: Sequence[int], level: float) -> tuple[Floats, Floats]:
        """R's are normal, whatever its tests are."""
        return self.wald_limits(places, level, self.uncertainty.with_df(None if self.small_sample else math.inf))

    @property
    def df_of_given_covariance(self) -> DegreesOfFreedom | None:
        return super().df_of_given_covariance if self.small_sample else None

    def _in_transformed_rows(self, codes: Codes) -> Codes:
        return codes if self.by_row.rows is None else codes.take(self.by_row.rows)

    @cached_property
    def robust(self) -> PanelCovariances:
        if self.setting.model == "between":
            raise FormulapiError('A between model has one row for each group. Pass vcov="hetero".')
        individual, time = map(self._in_transformed_rows, self.by_row.panel.codes.values())
        rows = time.some_value(np.arange(len(self.frame)) if self.by_row.rows is None else self.by_row.rows)
        return PanelCovariances(self.regression, individual, time, self.frame.value(self.setting.variables[1], rows))

    @cached_property
    def covariances(self) -> Covariances:
        absorbed = [each.groups.variables for each in self.linear.effects]
        return Covariances(self.frame, self.absorber, absorbed, small_sample=True)

    def errors_named(self, name: str) -> Errors | None:
        """None for one of plm's own types."""
        if "~" not in name:
            return Errors(name) if name in ("iid", "hetero") else Errors() if name == "const" else None
        clusters = clusters_named(name, self.call, self.frame)
        if self.setting.model == "between" and not all(
            map(self.factors[self.setting.effect].is_nested_in, clusters.values())
        ):
            raise FormulapiError("A between model's clusters must each hold whole groups. Choose others.")
        return Errors("cluster", {label: self._in_transformed_rows(codes) for label, codes in clusters.items()})

    def named_uncertainty(self, name: str) -> Uncertainty:
        return self.uncertainty_of_auxiliary(self.regression, name)

    def uncertainty_of_auxiliary(self, regression: Regression, name: str) -> Uncertainty:
        """A named covariance, for any regression among the transformed rows."""
        if (errors := self.errors_named(name)) is not None:
            return self.covariances.of(regression, errors)
        type = {"hc": "HC0", "sss": "sss"}.get(name.lower(), name.upper())
        matrix, kind, count = replace(self.robust, regression=regression).of("arellano", type, None, None)
        return Uncertainty(FixedDf(count - 1 if self.small_sample else self.df_residual), matrix=matrix, kind=kind)

    @property
    def poor_approximation(self) -> str:
        return "" if self.components is None else excess_size(math.inf, min(self.components.between_df), 1)

    # Predictions

    def link_at(self, frame: Frame) -> Floats:
        if self.setting.model == "fd":
            raise FormulapiError(
                'First differences leave the levels unknown, so they predict none. Use model="within".'
            )
        return super().link_at(frame)

    def noise_sd(self, frame: Frame) -> Floats:
        """A random effect is part of a new row's error."""
        if self.setting.model == "between":
            raise FormulapiError('A between model knows only the spread of group means. Use interval="confidence".')
        variances = {IDIOSYNCRATIC: 1.0} if self.components is None else self.components.variances
        return super().noise_sd(frame) * (sum(variances.values()) / variances[IDIOSYNCRATIC]) ** 0.5


def _differences(
    table: Floats, frame: Frame, panel: Panel, setting: Setting, is_intercept: np.ndarray
) -> tuple[Floats, Integers]:
    """From one period to the next; or as in R, without STEP, from each of an individual's rows to the next."""
    individual = panel.codes["individual"]
    if STEP in frame.stores:
        earlier = earlier_rows(individual, vector(frame.value(STEP)).astype(np.int64), 1)
    else:
        time = in_order(frame.value(setting.variables[1]))
        order, earlier = np.argsort(individual.of_row * time.size + time.of_row), np.full(len(frame), -1)
        earlier[order[1:]] = np.where(np.diff(individual.of_row[order]) == 0, order[:-1], -1)
    if not len(later := np.flatnonzero(earlier >= 0)):
        raise FormulapiError(
            "No individual has rows in two periods in a row, so there are no differences. Check `index`."
        )
    differences = np.asfortranarray(table[later] - table[earlier[later]])
    differences[:, np.flatnonzero(is_intercept)] = 1  # it stands for a trend
    return differences, later
