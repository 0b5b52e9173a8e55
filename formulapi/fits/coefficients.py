"""What users read from any fit with coefficients, whether of a formula or of a series."""

import math
from typing import Any, Unpack

import numpy as np
import pandas as pd

from .._support.signatures import spelled_out
from ..inference.simultaneous import Adjustment
from ..inference.wald import coefficient_columns, uncertainty_of
from ..intervals.methods.coefficients import coefficient_limits
from ..intervals.request import Options
from ..protocols import Estimated, Fitted, Restricted
from .foreign_names import OF_COEFFICIENTS
from .options import DrawOptions, LimitsMethod


class CoefficientFit(Fitted):
    """A fit with coefficients, their covariance and a likelihood."""

    _model: Estimated
    _foreign_names = OF_COEFFICIENTS

    @property
    def coef(self) -> pd.Series:
        """The coefficients, also called `coefficients`. Those that are aliased are NaN."""
        return self._model.coef

    coefficients = coef

    @property
    def nobs(self) -> int:
        """The number of observations in the likelihood."""
        return self._model.nobs

    @property
    def sigma(self) -> float:
        """The residual standard deviation; for a glm, the root of the dispersion."""
        return self._model.sigma

    @property
    def loglik(self) -> float:
        """The log-likelihood; NaN if there is none."""
        return self._model.loglik

    @property
    def parameter_count(self) -> float:
        """The degrees of freedom of the likelihood."""
        return self._model.parameter_count

    @property
    def aic(self) -> float:
        """Akaike's information criterion. After REML it is by maximum likelihood, so that it compares any means."""
        return self._model.aic

    @property
    def bic(self) -> float:
        """The Bayesian information criterion."""
        return self.aic + (math.log(self.nobs) - 2) * self.parameter_count

    def vcov(self) -> pd.DataFrame:
        """The covariance matrix of the coefficients."""
        return self._model.vcov()

    @spelled_out(Options)
    def confint(
        self,
        parm: Any = None,
        level: float = 0.95,
        *,
        vcov: Any = None,
        method: LimitsMethod | None = None,
        simultaneous: Adjustment | None = None,
        **options: Unpack[DrawOptions],
    ) -> pd.DataFrame:
        """Confidence intervals for the coefficients.

        Parameters
        ----------
        parm : str, int or list, optional
            The coefficients' names, or their numbers counted from 1. By default, all.
        level : float
            The confidence level.
        vcov : matrix or function, optional
            A robust covariance, such as `vcov_hc`.
        method : {"wald", "profile", "bootstrap", "bayes"}, optional
            By default, the model's own theory: the profile for glm and nls, whose limit is infinite if the data
            set none, and otherwise Student's t. "wald" is R's `confint.default` for glm. "bayes" is for lm.
        simultaneous : {"bonferroni", "scheffe", "mvt"}, optional
            Make the chosen intervals hold together. The last two are Wald intervals; the first suits any method.
        **options
            `n_boot`, `seed`, `resample`, `bca` and `prior`, as for `predict`.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.lm("dist ~ speed", fp.data("cars")).confint("speed").round(3)
               2.5 %  97.5 %
        speed  3.097   4.768
        """
        return coefficient_limits(self, parm, level, vcov, method, simultaneous, options)

    def tidy(
        self, conf_int: bool = False, conf_level: float = 0.95, *, exponentiate: bool = False, vcov: Any = None
    ) -> pd.DataFrame:
        """The coefficient table as plain data.

        Parameters
        ----------
        conf_int, conf_level
            Add `conf_low` and `conf_high` at this level.
        exponentiate : bool
            Give the estimates and bounds as ratios, as after a log or logit link.
        vcov : matrix or function, optional
            A robust covariance, such as `vcov_hc`.

        Examples
        --------
        >>> import formulapi as fp
        >>> fp.lm("dist ~ speed", fp.data("cars")).tidy().round(3)
                  term  estimate  std_error  statistic  p_value
        0  (Intercept)   -17.579      6.758     -2.601    0.012
        1        speed     3.932      0.416      9.464    0.000
        """
        uncertainty = uncertainty_of(self, vcov)
        headers = "estimate", "std_error", "statistic", "p_value"
        columns = coefficient_columns(self, uncertainty).values()
        table = {header: np.array(cells, float) for header, cells in zip(headers, columns, strict=True)}
        terms = self._model.coef.index
        if conf_int:
            limits = self.confint(range(1, len(terms) + 1), conf_level, vcov=None if vcov is None else uncertainty)
            table["conf_low"], table["conf_high"] = limits.to_numpy().T
        if exponentiate:
            with np.errstate(over="ignore"):
                table |= {name: np.exp(table[name]) for name in table.keys() & {"estimate", "conf_low", "conf_high"}}
        return pd.DataFrame({"term": terms.array, **table})

    def _statistics(self) -> dict[str, float]:
        is_refitted = isinstance(self._model, Restricted) and self._model.small_sample  # as its criteria are
        loglik = self.parameter_count - self.aic / 2 if is_refitted else self.loglik
        scale = {"sigma": self.sigma} if hasattr(self._model, "sigma") else {}
        return scale | {"log_lik": loglik, "aic": self.aic, "bic": self.bic, "nobs": self.nobs}
