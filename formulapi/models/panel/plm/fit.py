"""What users see of a fit from plm."""

import math
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from ...._support.arguments import choose, instance_of
from ...._support.arrays import Floats
from ...._support.caller import caller_name
from ...._support.errors import FormulapiError
from ...._support.pandas_objects import named_table
from ....evaluate.expression import columns_in
from ....formula.deparse import deparse
from ....frame.assemble import new_table
from ....inference.wald import is_matrix, summary_columns, uncertainty_of
from ....intervals.request import Request
from ....protocols import FTest, Uncertainty
from ....report.htest import HypothesisTest
from ....report.printout import Part
from ....report.summaries import number_row
from ..diagnostics import first_stage_tests, model_based
from ..fit import EffectsFit, specification
from ..predictor import EffectsPredictor
from . import choice
from .covariance import Cluster, Method, Type
from .model import PanelModel
from .summary import PanelSummary, components_text, residuals_text, shape_lines, title_lines


class PanelFit(EffectsFit):
    """The result of `plm`. Predictions include fixed effects, but not random ones."""

    _model: PanelModel

    @property
    def residuals(self) -> pd.Series:
        """As in R, those of the transformed rows: quasi-demeaned, differences, or the groups' means."""
        return self._by_transformed_row(self._model.regression.residuals())

    @property
    def fitted(self) -> pd.Series:
        """The predictions of the fitted rows; for first differences and between models, of the transformed rows."""
        if self._model.by_row.rows is None:
            return super().fitted
        found = self._model.regression
        return self._by_transformed_row(found.table[:, -1] - found.residuals())

    @property
    def deviance(self) -> float:
        """The weighted sum of squares of the residuals."""
        return self._model.regression.residual_sum

    @property
    def components(self) -> pd.Series:
        """The variances of the idiosyncratic errors and of the random effects."""
        if self._model.components is None:
            raise FormulapiError('Only a fit with model="random" has variance components.')
        return pd.Series(self._model.components.variances)

    def fixef(
        self,
        effect: Literal["individual", "time", "twoways"] | None = None,
        type: Literal["level", "dfirst", "dmean"] = "level",
    ) -> pd.Series:
        """The fixed effects of a within model.

        Parameters
        ----------
        effect : {"individual", "time", "twoways"}, optional
            For a two-way model: one kind, at the first level of the other; or their sum in each row.
        type : {"level", "dfirst", "dmean"}
            As they are, less the first, or less their mean over the rows.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.plm("uptake ~ log(conc)", fp.data("CO2"), index="Plant").fixef(type="dmean").head(2).round(1).to_dict()
        {'Qn1': 6.0, 'Qn2': 7.9}
        """
        model, type = self._model, choose("type", type, ("level", "dfirst", "dmean"))
        if not model.linear.effects:
            raise FormulapiError('Only a fit with model="within" has fixed effects.')
        effects = dict(zip(model.setting.dimensions, model.linear.effects, strict=True))
        name = choose("effect", effect or next(iter(effects)), [*effects, *["twoways"] * (len(effects) == 2)])
        if name == "twoways":
            found = self._by_row(
                np.sum([effects[each].values[codes.of_row] for each, codes in model.factors.items()], 0)
            )
            centre = found.mean()
        else:
            values = effects[name].values + sum(each.values[0] for other, each in effects.items() if other != name)
            found, centre = pd.Series(values, effects[name].groups.labels()), values[model.factors[name].of_row].mean()
        return found.iloc[1:] - found.iloc[0] if type == "dfirst" else found - centre * (type == "dmean")

    def robust_vcov(
        self,
        method: Method = "arellano",
        type: Type = "HC0",
        cluster: Cluster | None = None,
        *,
        maxlag: int | None = None,
    ) -> pd.DataFrame:
        """One of plm's robust covariances. With few individuals, vcov="~ firm" holds its level and these do not.

        Parameters
        ----------
        method : {"arellano", "white1", "white2", "driscoll_kraay", "newey_west", "double", "beck_katz"}
            The first three are plm's `vcovHC`; the others `vcovSCC`, `vcovNW`, `vcovDC` and `vcovBK`.
        type : {"HC0", "sss", "HC1", "HC2", "HC3", "HC4"}
            The correction of the residuals; "sss" is Stata's.
        cluster : {"group", "time"}, optional
            By default "group", or "time" for the methods that have lags.
        maxlag : int, optional
            By default, the fourth root of the number of periods.

        Examples
        --------
        >>> import formulapi as fp
        >>> fit = fp.plm("uptake ~ log(conc)", fp.data("CO2"), index="Plant")
        >>> float(fit.robust_vcov(type="HC1").iloc[0, 0].round(2))
        0.94
        """
        matrix, kind, count = self._model.robust.of(method, type, cluster, maxlag)
        table = named_table(matrix, self.coef.index)
        table.attrs |= {"kind": kind, "clusters": count}
        return table

    def summary(self, vcov: Any = None) -> PanelSummary:
        """R's summary. `vcov` is a matrix, a function, a type of `robust_vcov`, "hetero", or clusters as in "~ firm".

        Examples
        --------
        >>> import formulapi as fp
        >>> round(fp.plm("uptake ~ log(conc)", fp.data("CO2"), index="Plant").summary("~ Plant").r_squared, 3)
        0.703
        """
        model, note = self._model, []
        if vcov is not None and not isinstance(vcov, str):
            note = ["", f"Note: Coefficient variance-covariance matrix supplied: {_name_of(vcov)}"]
            vcov = vcov(self) if callable(vcov) else vcov
        uncertainty, statistics = uncertainty_of(self, vcov), self._statistics()
        clusters = vcov.attrs.get("clusters") if isinstance(vcov, pd.DataFrame) else None
        joint = (
            uncertainty.with_df(clusters - 1)
            if clusters and (model.small_sample or not uncertainty.is_normal)
            else uncertainty
        )
        uncertainty = joint if model.small_sample else uncertainty
        letter, y = "z" if uncertainty.is_normal else "t", model.regression.table[:, -1]
        columns = summary_columns(self, uncertainty)
        method = uncertainty.note_unless_given or [f"Standard errors are {uncertainty.kind}."] * bool(
            isinstance(vcov, str) and uncertainty.kind
        )
        return PanelSummary(
            call=self.call.text(),
            names=list(self.coef.index),
            columns={name.replace(f"{letter} value", f"{letter}-value"): cells for name, cells in columns.items()},
            _method_note=method,
            r_squared=statistics["r_squared"],
            adj_r_squared=statistics["adj_r_squared"],
            total_sum=float(np.square(y - y.mean()).sum()),
            residual_sum=self.deviance,
            fstatistic=self._slopes_test(joint),
            _title=[*title_lines(model), *note],
            _body=[*shape_lines(model), *components_text(model), residuals_text(model.regression.weighted_residuals())],
        )

    def f_test(self, smaller: "PanelFit | None" = None) -> HypothesisTest:
        """The F test of a within model's effects, against pooling or a `smaller` fit: plm's `pFtest`.

        Examples
        --------
        >>> import formulapi as fp
        >>> round(fp.plm("uptake ~ log(conc)", fp.data("CO2"), index="Plant").f_test().statistic, 2)
        21.83
        """
        other = self._as("pooling") if smaller is None else smaller
        return choice.f_test(self._model, _panel_model(other))

    def multiplier_test(
        self, effect: Literal["individual", "time", "twoways"] = "individual", type: choice.LmType = "honda"
    ) -> HypothesisTest:
        """A Lagrange multiplier test of random effects, from the pooling model's residuals: plm's `plmtest`.

        Parameters
        ----------
        effect : {"individual", "time", "twoways"}
        type : {"honda", "bp", "ghm", "kw"}

        Examples
        --------
        >>> import formulapi as fp
        >>> round(fp.plm("uptake ~ log(conc)", fp.data("CO2"), index="Plant").multiplier_test().statistic, 2)
        11.65
        """
        return choice.multiplier_test(self._as("pooling")._model, effect, type)

    def hausman_test(
        self, other: "PanelFit | None" = None, method: Literal["chisq", "aux"] | None = None, *, vcov: Any = None
    ) -> HypothesisTest:
        """Hausman's test that two models estimate the same slopes: plm's `phtest`.

        Parameters
        ----------
        other : PanelFit, optional
            By default the model of random effects; for that, the within model.
        method : {"chisq", "aux"}, optional
            Hausman's quadratic form, or a Wald test in an auxiliary regression. That is the default with a `vcov`, and
            for within and random models with `small_sample`, where it is an F test.
        vcov : str or function, optional
            A robust covariance, such as "~ firm".

        Examples
        --------
        >>> import formulapi as fp
        >>> fit = fp.plm("weight ~ Time", fp.data("ChickWeight"), index="Chick")
        >>> round(fit.hausman_test().p_value, 2)
        0.34
        """
        first = self._model
        second = _panel_model(self._as("within" if first.components else "random") if other is None else other)
        within, random = sorted([first, second], key=lambda each: each.components is not None)
        is_usual = (within.setting.model, random.setting.model) == ("within", "random") and within.has_same_rows(random)
        default = "aux" if vcov is not None or (first.small_sample and is_usual) else "chisq"
        if choose("method", method or default, ("chisq", "aux")) == "chisq":
            if vcov is not None:
                raise FormulapiError('Only the test with method="aux" can take a robust `vcov`.')
            return choice.hausman(first, second)
        if is_matrix(vcov):
            raise FormulapiError('The test fits another regression, so `vcov` must be a function or a name: "~ firm".')
        solved, names = choice.with_within_columns(within, random)
        found = solved.regression
        linear = EffectsPredictor(random.design, names, found.factorization, found.coefficients)
        wider = PanelFit(replace(random, linear=linear, by_row=solved, supplied=None))
        if not len(rows := np.eye(found.rank)[found.factorization.kept >= random.rank]):
            raise FormulapiError("No regressor varies both within and between the groups, so the two models agree.")
        uncertainty = wider._model.uncertainty if vcov is None else uncertainty_of(wider, vcov)
        test = uncertainty.f_test(rows, uncertainty.wald_statistic(rows, rows @ wider.coef.to_numpy()))
        test = test if first.small_sample or isinstance(vcov, str) else test._replace(denominator_df=math.inf)
        return choice.regression_hausman(deparse(self.call.formula), test, "" if vcov is None else _name_of(vcov))

    def _as(self, model: str) -> "PanelFit":
        """The fit of another model to the same rows."""
        own = self._model
        if model == own.setting.model:
            return self
        if "within" in (model, own.setting.model) and not own.reading.terms(own.call)[0].has_intercept:
            raise FormulapiError("The formula has no intercept, so fit the other model too, and pass it.")
        return self.update(model=model)

    def _slopes_test(self, uncertainty: Uncertainty) -> FTest | None:
        coefficients = self.coef
        rows = np.eye(len(coefficients))[coefficients.index != "(Intercept)"]
        return (
            uncertainty.f_test(rows, uncertainty.wald_statistic(rows, rows @ coefficients.to_numpy()))
            if len(rows)
            else None
        )

    def _by_transformed_row(self, values: Floats) -> pd.Series:
        model = self._model
        if (rows := model.by_row.rows) is None:
            return self._by_row(values)
        is_between = model.setting.model == "between"
        return pd.Series(
            values,
            model.by_row.panel.groups[model.setting.effect].labels() if is_between else model.frame.rows.index[rows],
        )

    def _predicted(self, newdata: Any, request: Request) -> pd.Series | pd.DataFrame:
        """Lags are taken within the new data."""
        if newdata is not None and (shifts := self._model.setting.shifts).columns:
            recipe = self._model.recipe_for(None)
            needed = {column.name for column in recipe.predictors()}
            for name, shift in reversed(list(shifts.columns.items())):
                needed |= {column.name for column in columns_in(shift.inner) if name in needed}
            newdata = shifts.added_to(new_table(recipe, newdata), needed)
        return super()._predicted(newdata, request)

    def _parts(self) -> list[Part]:
        row = number_row(list(self.coef.index), self.coef.tolist(), 5)
        return [f"\nModel Formula: {self.formula}\n\nCoefficients:\n{row}\n"]

    def _specification(self, vcov: Any) -> dict[str, float]:
        model, name = self._model, vcov if isinstance(vcov, str) else "iid"
        kind = {"within": "Fixed", "random": "Random"}.get(model.setting.model)
        effects = [f"{kind} effects: {model.by_row.panel.groups[each].name}" for each in model.factors if kind]
        errors = model.errors_named(name)
        clusters = {model.setting.variables[0]: model.robust.individual} if errors is None else errors.clusters
        covariance = (
            model_based(model.effect_count)
            if name == "iid"
            else lambda found: model.uncertainty_of_auxiliary(found, name)
        )
        return specification(effects, clusters, first_stage_tests(model.regression, model.names, covariance))

    def _statistics(self) -> dict[str, float]:
        """As in R, R² is the squared correlation of the transformed response and its fitted values."""
        found = self._model.regression
        y, fitted = (each - each.mean() for each in (found.table[:, -1], found.table[:, -1] - found.residuals()))
        has_slopes = self.rank > self._model.design.has_intercept
        share = float(y @ fitted) ** 2 / (float(y @ y) * float(fitted @ fitted) or math.nan) if has_slopes else 0.0
        adjusted = 1 - (1 - share) * (self.nobs - 1) / (self.df_residual if self.df_residual > 0 else math.nan)
        within = {"within_r_squared": share} if self._model.setting.model == "within" else {}
        return {"r_squared": share, "adj_r_squared": adjusted} | within | super()._statistics()


def _panel_model(fit: Any) -> PanelModel:
    return instance_of(PanelFit, fit, "This test", "plm")._model


def _name_of(vcov: Any) -> str:
    return vcov if isinstance(vcov, str) else getattr(vcov, "__name__", None) or caller_name(vcov, "vcov")
