"""Tests that choose between a panel's models."""

import math
from typing import Literal, get_args

import numpy as np
import pandas as pd
from scipy import special

from ...._support.arguments import choose
from ...._support.errors import FormulapiError
from ....formula.deparse import deparse
from ....protocols import FTest
from ....report.htest import HypothesisTest
from ..solver.regression import Columns, Regression
from .model import PanelModel, Solved

LmType = Literal["honda", "bp", "ghm", "kw"]
_AUTHORS = {"honda": "Honda", "bp": "Breusch-Pagan", "kw": "King and Wu", "ghm": "Gourieroux, Holly and Monfort"}
_EFFECTS = {"individual": "", "time": " - time effects", "twoways": " - two-ways effects"}
_SIGNIFICANT, _INCONSISTENT = "significant effects", "one model is inconsistent"


def _require_same_rows(first: PanelModel, second: PanelModel, test: str) -> None:
    own, other = (np.sort(each.observed(each.frame)) for each in (first, second))
    if not np.array_equal(own, other):
        raise FormulapiError(f"{test} compares fits of one response to the same rows. Fit both to those.")


def f_test(within: PanelModel, smaller: PanelModel) -> HypothesisTest:
    """The F test of fixed effects, against pooling or against fewer effects."""
    _require_same_rows(within, smaller, "The F test of effects")
    count, df = smaller.df_residual - within.df_residual, within.df_residual
    is_linear = within.regression.instruments is None and smaller.regression.instruments is None
    if (
        within.setting.model != "within"
        or smaller.setting.model not in ("pooling", "within")
        or min(count, df) < 1
        or not is_linear
    ):
        raise FormulapiError(
            "The F test of effects takes a within model and then a pooling model, without instruments."
        )
    left = within.regression.residual_sum
    test = FTest((smaller.regression.residual_sum - left) / count / (left / df) if left else math.inf, count, df)
    dfs = pd.Series({"df1": count, "df2": df})
    method = f"F test for {within.setting.effect} effects"
    return HypothesisTest(method, deparse(within.call.formula), "F", test.statistic, test.p_value, dfs, _SIGNIFICANT)


def multiplier_test(pooled: PanelModel, effect: str, type: str) -> HypothesisTest:
    """Breusch and Pagan (1980), Honda (1985), King and Wu (1997), or Gourieroux, Holly and Monfort (1982).

    In the forms for unbalanced panels of Baltagi, Chang and Li (1998).
    """
    effect, type = choose("effect", effect, _EFFECTS), choose("type", type, get_args(LmType))
    if type == "ghm" and effect != "twoways":
        raise FormulapiError('type="ghm" tests both effects at once, so pass effect="twoways".')
    residuals, codes = pooled.regression.weighted_residuals(), pooled.by_row.panel.codes
    factors = list(codes.values()) if effect == "twoways" else [codes[effect]]
    pairs = np.array([np.square(each.totals()).sum() - len(residuals) for each in factors])
    if not (pairs.all() and residuals.any()):
        raise FormulapiError("The test needs residuals, and an individual or period with several rows. Check `index`.")
    excess = np.array([np.square(each.totals(residuals)).sum() for each in factors]) / (residuals @ residuals) - 1
    scores = len(residuals) * excess / np.sqrt(2 * pairs)
    method, name = (
        f"Lagrange Multiplier Test{_EFFECTS[effect] or ' -'} ({_AUTHORS[type]})",
        deparse(pooled.call.formula),
    )
    if type == "bp":
        statistic = float(scores @ scores)
        p_value = float(special.chdtrc(len(scores), statistic))
        return HypothesisTest(method, name, "chisq", statistic, p_value, len(scores), _SIGNIFICANT)
    if type == "ghm":
        statistic = float(np.square(np.maximum(scores, 0)).sum())
        p_value = float((statistic == 0) / 4 + special.chdtrc(1, statistic) / 2 + special.chdtrc(2, statistic) / 4)
        mixture = pd.Series([0, 1, 2, 0.25, 0.5, 0.25], ["df0", "df1", "df2", "w0", "w1", "w2"])
        return HypothesisTest(method, name, "chibarsq", statistic, p_value, mixture, _SIGNIFICANT)
    shares = pairs / pairs.sum() if type == "kw" else np.full(len(scores), 1 / len(scores))
    statistic = float(np.sqrt(shares) @ scores)
    return HypothesisTest(method, name, "normal", statistic, float(special.ndtr(-statistic)), None, _SIGNIFICANT)


def hausman(first: PanelModel, second: PanelModel) -> HypothesisTest:
    """Hausman (1978), on the slopes that both fits have. As in R, the sign of the statistic is dropped."""
    _require_same_rows(first, second, "Hausman's test")
    names = [name for name in first.coef.index if name in second.coef.index and name != "(Intercept)"]
    differences = (first.coef[names] - second.coef[names]).to_numpy()
    errors = np.sqrt(np.diag(first.vcov().loc[names, names]))
    covariance = (first.vcov().loc[names, names] - second.vcov().loc[names, names]).to_numpy() / np.outer(
        errors, errors
    )
    if not names or not np.isfinite(covariance).all() or np.linalg.matrix_rank(covariance, 1e-13) < len(names):
        raise FormulapiError(
            'The fits share no slopes, or are equally precise in some. Use two models, or method="aux".'
        )
    statistic = abs(float(differences / errors @ np.linalg.solve(covariance, differences / errors)))
    p_value = float(special.chdtrc(len(names), statistic))
    return HypothesisTest(
        "Hausman Test", deparse(first.call.formula), "chisq", statistic, p_value, len(names), _INCONSISTENT
    )


def with_within_columns(within: PanelModel, random: PanelModel) -> tuple[Solved, list[str]]:
    """Mundlak's (1978) regression: that of random effects, with the within model's columns added."""
    if (within.setting.model, random.setting.model) != (
        "within",
        "random",
    ) or within.regression.instruments is not None:
        raise FormulapiError('method="aux" takes a within model and a model of random effects, without instruments.')
    if not within.has_same_rows(random):
        raise FormulapiError("Hausman's test compares fits of one response to the same rows, in the same order.")
    own, added = random.regression.table, within.regression.table[:, within.coef_columns]
    table = np.asfortranarray(np.column_stack([own[:, random.coef_columns], added, own[:, -1]]))
    if random.design.has_intercept and not within.small_sample:  # R's constant is not transformed
        table[:, 0] = 1
    names = [*random.coef.index, *(f"within {name}" for name in within.coef.index)]
    found = Regression.of(table, None, Columns(names, len(names), None, random.design.has_intercept))
    return random.by_row._replace(regression=found), names


def regression_hausman(name: str, test: FTest, covariance: str) -> HypothesisTest:
    """Wooldridge (2010), section 10.7.3."""
    method, (statistic, count, df) = f"Regression-based Hausman test{f', vcov: {covariance}' * bool(covariance)}", test
    if df == math.inf:
        return HypothesisTest(method, name, "chisq", statistic * count, test.p_value, count, _INCONSISTENT)
    return HypothesisTest(
        method, name, "F", statistic, test.p_value, pd.Series({"df1": count, "df2": df}), _INCONSISTENT
    )
