"""The fit of a generalised additive model."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np
import pandas as pd

from ..._support.arguments import choose
from ..._support.errors import FormulapiError, UnknownNameError, listing
from ..._support.pandas_objects import named_series
from ..._support.signatures import spelled_out
from ...fits.estimated import DesignFit
from ...fits.fit import Fit
from ...fits.regression import ResidualType
from ...frame.display import frame_table
from ...inference.anova.tables import comparable
from ...inference.diagnostics.term_effects import partial_residuals
from ...numerics.irls.distributions import NegativeBinomial
from ...protocols.coverage import Interval
from ...report.printout import Part
from ...report.tables import AnovaTable
from ...structures.families import Family
from .basis_check import BasisCheck, basis_check
from .comparison import compare_gams
from .model import GamModel
from .spline_summary import SplineSummary, spline_anova, spline_printout, spline_summary
from .summary import (
    GamAnova,
    GamSummary,
    adjusted_r_squared,
    heading,
    parametric_table,
    printed,
    smooth_table,
    summary_of,
    tidy_tests,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class GamFit(DesignFit):
    """The result of `gam`, whose `residuals` are deviance residuals. As for a glm, `predict` is on the link scale."""

    _model: GamModel

    @property
    def family(self) -> Family:
        """The family and its link."""
        return self._model.family

    @property
    def theta(self) -> float:
        """The theta of a negative binomial family."""
        if not isinstance(distribution := self.family.distribution, NegativeBinomial):
            raise UnknownNameError(f"The {self.family.family} family has no `theta`.")
        return distribution.theta

    @property
    def edf(self) -> pd.Series:
        """The effective degrees of freedom of each smooth."""
        model, labels = self._model, [each.label for each in self._model.smooths]
        return named_series([model.edf[model.design.columns[label]].sum() for label in labels], labels)

    @property
    def sp(self) -> pd.Series:
        """The smoothing parameter of each penalty, on mgcv's scale."""
        counts = {each.label: len(each.diagonals) for each in self._model.smooths}
        names = [label + str(j + 1) * (count > 1) for label, count in counts.items() for j in range(count)]
        return named_series(self._model.estimates.sp.copy(), names)

    @property
    def method(self) -> str:
        """The criterion that chose the smoothing parameters: "GCV", "UBRE", "REML" or "ML"."""
        return self._model.setting.criterion_name

    @property
    def gcv_ubre(self) -> float:
        """The least value of the criterion that chose the smoothness."""
        return self._model.estimates.score

    @property
    def dispersion(self) -> float:
        """The scale, also called `scale` and `sig2`: Pearson's estimate with Fletcher's correction, unless known."""
        return self._model.dispersion

    scale = sig2 = dispersion

    @property
    def deviance(self) -> float:
        """The residual deviance, without the penalty."""
        return self._model.deviance

    @property
    def null_deviance(self) -> float:
        """The deviance of the intercept and the offset alone."""
        return self._model.null_deviance

    @property
    def linear_predictors(self) -> pd.Series:
        """The fitted values on the link scale."""
        return self._by_row(self._model.eta)

    @property
    def y(self) -> pd.Series:
        """The response as numbers; for binomial, proportions."""
        return self._by_row(self._model.y)

    @property
    def residuals(self) -> pd.Series:
        """The deviance residuals."""
        return self._by_row(self._model.deviance_residuals)

    @property
    def model(self) -> pd.DataFrame:
        """R's model frame: the response, the variables and the weights, in the rows that were used."""
        frame, smooths = self._model.frame, {each.label for each in self._model.smooths}
        stores = {label: store for label, store in frame.stores.items() if label not in smooths}
        return frame_table(replace(frame, stores=stores), self.call.formula)

    def residuals_of(self, type: ResidualType | Literal["scaled.pearson"]) -> pd.Series | pd.DataFrame:
        """Residuals of a type: "deviance", "pearson", "scaled.pearson", "working", "response" or "partial".

        Examples
        --------
        >>> import formulapi as fp
        >>> fit = fp.gam("stations ~ s(mag)", "poisson", fp.data("quakes"))
        >>> float(fit.residuals_of("pearson")[0].round(2))
        0.77
        """
        model, kind = self._model, choose("type", type, (*get_args(ResidualType), "scaled.pearson"))
        if kind == "partial":
            return partial_residuals(self)
        if kind == "scaled.pearson":
            return self._by_row(model.pearson_residuals / model.sigma)
        return self._by_row(model.y - model.fitted() if kind == "response" else getattr(model, f"{kind}_residuals"))

    @spelled_out(Fit.predict)
    def predict(
        self,
        newdata: Any = None,
        interval: Interval | Literal["none"] | None = None,
        level: float = 0.95,
        *,
        exclude: Any = None,
        **options: Any,
    ) -> pd.Series | pd.DataFrame:
        """Predict, with any kind of interval.

        Parameters
        ----------
        newdata, interval, level, **options
            As for `Fit.predict`. A random effect is zero at a level without data, and its variance widens a prediction
            interval there. Such a level is any text, or one of the fitted column's categories.
        exclude : str or list of str, optional
            Smooths to take as zero, such as a random effect. New rows still need their variables.

        Examples
        --------
        >>> import formulapi as fp
        >>> fit = fp.gam('weight ~ s(Time, k = 4) + s(Chick, bs = "re")', data=fp.data("ChickWeight"))
        >>> fit.predict({"Time": 10, "Chick": "1"}, exclude="s(Chick)").round().tolist()
        [108.0]
        """
        if exclude is None:
            return super().predict(newdata, interval, level, **options)
        if interval not in (None, "none", "confidence") or options.get("vcov") is not None:
            raise FormulapiError(
                "`exclude` leaves out a part of the mean, so it takes only a confidence interval, without `vcov`."
            )
        return GamFit(self._model.excluding(self._smooths_named(exclude))).predict(newdata, interval, level, **options)

    def _smooths_named(self, terms: Any) -> list[str]:
        """By label or by number, counted from 1."""
        labels = [each.label for each in self._model.smooths]
        known = {label.replace(" ", ""): label for label in labels} | dict(enumerate(labels, 1))
        wanted = [
            each.replace(" ", "") if isinstance(each, str) else each for each in np.ravel(np.array(terms, object))
        ]
        if unknown := [each for each in wanted if each not in known]:
            raise FormulapiError(
                f"The fit has no smooth {listing(unknown)}. Its smooths are {listing(labels, 12) or 'none'}."
            )
        return [known[each] for each in wanted]

    def summary(self) -> GamSummary | SplineSummary:
        """mgcv's summary, a `GamSummary`; if every smooth has a `df`, the package gam's, a `SplineSummary`.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.gam("dist ~ s(speed)", data=fp.data("cars"), small_sample=False).summary().s_table.round(2)
                   edf  Ref.df      F  p-value
        s(speed)  1.63    2.04  45.49      0.0
        """
        return spline_summary(self._model) if self._model.has_smoothing_splines else summary_of(self._model)

    def anova(
        self, *others: "GamFit", test: Literal["F", "Chisq", "LRT", False] | None = None
    ) -> GamAnova | AnovaTable:
        """The test of each term given all others, or the comparison of this fit with nested `others`.

        Parameters
        ----------
        *others : GamFit
            Fits to the same rows.
        test : {"F", "Chisq", "LRT", False}, optional
            For a comparison; by default "F" if the scale is estimated.

        Examples
        --------
        >>> import formulapi as fp
        >>> line = fp.gam("dist ~ speed", data=fp.data("cars"))
        >>> float(line.anova(line.update("dist ~ s(speed, 3)"), test="F")["Pr(>F)"].iloc[1].round(2))
        0.16
        """
        model = self._model
        if others:
            return compare_gams(comparable(model, others), test)
        if model.has_smoothing_splines:
            return spline_anova(model)
        return GamAnova(heading(model), parametric_table(model), smooth_table(model), model.uncertainty.note)

    @property
    def smooth_tests(self) -> pd.DataFrame:
        """The approximate test of each smooth, as plain data."""
        return tidy_tests(smooth_table(self._model).to_frame())

    def tidy(
        self,
        conf_int: bool = False,
        conf_level: float = 0.95,
        *,
        exponentiate: bool = False,
        vcov: Any = None,
        parametric: bool | None = None,
    ) -> pd.DataFrame:
        """The coefficients as plain data; with `parametric`, only those that are; if it is False, the smooths' tests.

        Examples
        --------
        >>> import formulapi as fp
        >>> list(fp.gam("dist ~ s(speed)", data=fp.data("cars")).tidy(parametric=False))
        ['term', 'edf', 'ref_df', 'statistic', 'p_value']
        """
        if parametric is False:
            return self.smooth_tests
        table = super().tidy(conf_int, conf_level, exponentiate=exponentiate, vcov=vcov)
        return table.iloc[: len(self._model.parametric.column_names)] if parametric else table

    def k_check(self, n_rep: int = 400, seed: Any = 0) -> BasisCheck:
        """Whether each basis is large enough: do neighbours' residuals differ less than any two do?

        Parameters
        ----------
        n_rep : int
            The number of permutations behind the p-values.
        seed : int, optional

        Returns
        -------
        BasisCheck
            Its `plot()` draws the residuals. A low p-value with `edf` close to `k'` asks for a larger `k`.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.gam("dist ~ s(speed)", data=fp.data("cars")).k_check().to_frame().iloc[:, :3].round(2)
                   k'   edf  k-index
        s(speed)  9.0  1.63     0.89
        """
        return basis_check(self._model, n_rep, seed)

    def plot(  # type: ignore[override]
        self,
        select: Any = None,
        *,
        se: bool = True,
        level: float = 0.95,
        residuals: bool = False,
        rug: bool = True,
        all_terms: bool | None = None,
        with_mean: bool | None = None,
        same_scale: bool = True,
        ax: Any = None,
    ) -> "Figure":
        """Draw each smooth with its band; a surface as contours, and a random effect against normal quantiles.

        Parameters
        ----------
        select : str, int or list, optional
            The smooths' labels, or their numbers counted from 1.
        se, level
            Whether to draw the bands, and their level.
        residuals, rug : bool
            Add the partial residuals; mark the variable's values.
        all_terms : bool, optional
            Draw the parametric terms too. By default, only beside the smoothing splines of the package gam.
        with_mean : bool, optional
            Let a band include the uncertainty of the overall mean, without which that of a straight smooth has no
            width at its centre (Marra and Wood 2012). By default, with `small_sample`.
        same_scale : bool
            Give the curves one vertical axis.
        ax : matplotlib Axes or list of them, optional

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.gam("dist ~ s(speed)", data=fp.data("cars")).plot(residuals=True).axes[0].get_ylabel()
        's(speed,1.63)'
        """
        from .plot import SmoothStyle, plot_terms  # here, so that a script that draws nothing starts sooner

        model = self._model
        labels = list(self.edf.index) if select is None else self._smooths_named(select)
        adds_terms = model.has_smoothing_splines and select is None if all_terms is None else all_terms
        style = SmoothStyle(se, level, residuals, rug, bool(model.small_sample) if with_mean is None else with_mean)
        return plot_terms(self, labels, adds_terms or not labels, style, same_scale, ax)

    def _statistics(self) -> dict[str, float]:
        _sigma, *criteria, df, nobs = super()._statistics().items()
        first, r_squared = ("df", float(self._model.edf.sum())), ("adj_r_squared", adjusted_r_squared(self._model))
        return dict([first, *criteria, ("deviance", self.deviance), df, nobs, r_squared])

    def _parts(self) -> list[Part]:
        return spline_printout(self._model) if self._model.has_smoothing_splines else printed(self._model)
