"""The parts of fits, summaries and tests under R's names, where ours hold the same numbers."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd

from ...._support.argument_names import python_spelling
from ...._support.errors import FormulapiError, listing
from ....vectors.labelled import LabelledMatrix
from .cells import as_r_list, cells_of, giving_matrix

_OF_ANY_FIT = "-call -terms -xlevels -contrasts -na.action"
# By our class: R's names, with - before those that we lack. Up to the bar they stand in R's order. All are listed,
# since they decide what an abbreviation means.
FIELDS = {
    "LinearFit": "coefficients residuals | -effects rank fitted.values -assign -qr df.residual -xlevels -call -terms "
    "model weights -contrasts -na.action -offset -x -y",
    "GlmFit": "coefficients residuals fitted.values | -effects -R rank -qr -family linear.predictors deviance aic "
    "null.deviance -iter weights prior.weights df.residual df.null y -converged boundary model -formula -data "
    f"-offset -control -method theta SE.theta twologlik {_OF_ANY_FIT}",
    "RobustFit": "coefficients residuals | -wresid -effects rank fitted.values -assign -qr -df.residual w s -psi -k2 "
    f"-weights -conv -converged -x model {_OF_ANY_FIT}",
    "GlsFit": "| coefficients sigma fitted residuals -logLik -varBeta -modelStruct",
    "QuantileFit": "coefficients | residuals fitted.values tau rho -dual",
    "OrdinalFit": "coefficients zeta deviance fitted.values lev | df.residual edf",
    "ArimaFit": "coef sigma2 | -var.coef loglik aic residuals",
    "PenaltyPath": "a0 beta df | -dim lambda dev.ratio",
    "DiscriminantFit": "prior counts means scaling | lev svd N ldet -call -terms -xlevels",
    "Classification": "class posterior x |",
    "ComponentFit": "| ncomp scores loadings loading.weights projection Yloadings validation -coefficients",
    "ComponentErrors": "val | -type -comps",
    "CoxFit": "coefficients | -var -loglik -residuals -linear.predictors",
    "CoxSummary": "| coefficients conf.int n nevent loglik logtest sctest waldtest concordance rsq",
    "LogRankTest": "n obs exp var chisq pvalue |",
    "SurvivalCurves": "| time n.risk n.event n.censor surv lower upper cumhaz",
    "CurvesSummary": "| time n.risk n.event surv std.err lower upper",
    "GamFit": "| -coefficients -residuals fitted.values linear.predictors deviance null.deviance aic df.residual",
    "SplineFit": "x y w yin | lev cv.crit df spar lambda",
    "LoessFit": "-n fitted residuals enp s | -one.delta -two.delta -trace.hat -divisor -robust -pars -kd -x -y",
    "LinearSummary": "-call -terms residuals coefficients aliased sigma df r.squared adj.r.squared fstatistic "
    "cov.unscaled | correlation -weights -na.action",
    "GlmSummary": "| -call -terms -family deviance aic -contrasts df.residual null.deviance df.null -iter "
    "deviance.resid coefficients aliased dispersion -df cov.unscaled cov.scaled correlation",
    "NonlinearSummary": "| -formula -residuals sigma df -cov.unscaled -call -convInfo coefficients parameters",
    "SubsetsSummary": "which rsq rss adjr2 cp bic outmat | -obj",
    "HypothesisTest": "statistic parameter p.value | conf.int estimate null.value stderr alternative method -data.name "
    "observed expected residuals stdres",
    "VarianceScoreTest": "| ChiSquare Df p -formula -test",
    "PairwiseTests": "method -data.name p.value p.adjust.method |",
    "PowerCalculation": "| n delta sd sig.level power alternative -note method groups between.var within.var",
    "RowInfluence": "hat coefficients sigma | wt.res dev.res pear.res",
    "InfluenceMeasures": "infmat is.inf | -call",
    "BoxCox": "x y |",
    "Smooth": "x y |",
    "Histogram": "breaks counts density mids | -xname equidist",
    "Boxes": "stats n conf out group names |",
    "Boot": "t0 t R | -data -seed -statistic sim -call -stype -strata -weights",
    "SimpleNamespace": "-call K delta | -seed",  # cv.glm's
    "CrossValidatedFit": "lambda cvm cvsd cvup cvlo nzero | -call -name glmnet.fit lambda.min lambda.1se -index",
    "AnnotatedTable": "fit se.fit df residual.scale |",  # predict's, with standard errors
}
FIELDS["AovFit"] = FIELDS["LinearFit"]
FIELDS["LinearFits"] = FIELDS["LinearFit"].replace("rank", "-rank").replace("model weights", "-model -weights")

_PADDING = ("LinearFit", "LinearFits", "AovFit", "GlmFit", "RobustFit", "LinearSummary")
_BY_ROW = ("residuals", "fitted.values", "linear.predictors", "weights", "prior.weights", "y")

# Parts that our attribute of that name does not hold as R does.
CONVERTED: dict[tuple[str, str], Callable[[Any], Any]] = {
    ("GlmFit", "residuals"): lambda fit: fit._formula_field("residuals"),
    ("GlmFit", "weights"): lambda fit: fit._formula_field("weights"),
    ("AnnotatedTable", "df"): lambda table: None if getattr(table, "is_glm", False) else getattr(table, "df", None),
    ("Classification", "class"): lambda found: found.class_.array,
    **{("Classification", name): giving_matrix(attrgetter(name)) for name in ("posterior", "x")},
    ("LinearFits", "residuals"): giving_matrix(attrgetter("residuals")),
    ("LinearFits", "fitted.values"): giving_matrix(attrgetter("fitted_values")),
    ("CoxSummary", "waldtest"): lambda summary: summary.waldtest.mask(
        lambda x: x.index == "test", lambda x: x.round(2)
    ),
    ("ArimaFit", "sigma2"): lambda fit: fit.sigma**2,
    ("AnnotatedTable", "fit"): lambda table: table.drop(columns="se_fit") if "lwr" in table else table["fit"],
    **{("SubsetsSummary", name): attrgetter(f"{name}.values") for name in ("rsq", "rss", "adjr2", "cp", "bic")},
}


def field_named(kind: str, name: str, is_partial: bool) -> str | None:
    """R's full name of the part, or None if R has none of that name."""
    known = {each.lstrip("-"): each for each in FIELDS[kind].split() if each != "|"}
    meant = [name] if name in known else [each for each in known if is_partial and each.startswith(name)]
    if len(meant) > 1 or (meant and known[meant[0]].startswith("-")):
        raise FormulapiError(f"The part {listing(meant)} of this result has no counterpart that is known to be R's.")
    return meant[0] if meant else None


@dataclass(frozen=True)
class Fields:
    """A result, read as the list that it is in R."""

    result: Any
    kind: str

    def names(self) -> list[str]:
        listed = [each for each in FIELDS[self.kind].split() if each != "|"]
        return [each.lstrip("-") for each in listed if each[0] == "-" or self.get(each) is not None]

    def get(self, key: Any, is_partial: bool = False) -> Any:
        name = field_named(self.kind, key if isinstance(key, str) else self._name_at(int(key)), is_partial)
        if name is None:
            return None
        convert = CONVERTED.get((self.kind, name))
        value = convert(self.result) if convert else getattr(self.result, python_spelling(name), None)
        if name in _BY_ROW and self.kind in _PADDING and isinstance(value, pd.Series | pd.DataFrame):
            value = value.dropna()  # under na.exclude, R pads only what its functions give
        if isinstance(value, pd.DataFrame) and name != "model":
            return LabelledMatrix(value)
        if isinstance(value, pd.Series):
            return value.rename(None)
        return np.array(value) if isinstance(value, tuple | list) else value

    def picked(self, subscript: Any) -> Any:
        keys = cells_of(subscript).values.tolist()
        return as_r_list([(key if isinstance(key, str) else self._name_at(int(key)), self.get(key)) for key in keys])

    def _name_at(self, position: int) -> str:
        ordered = [each.lstrip("-") for each in FIELDS[self.kind].partition("|")[0].split()]
        if getattr(self.result, "is_weighted", False):
            ordered.insert(2, "weights")
        if self.kind == "HypothesisTest" and self.result.parameter is None:
            ordered = ordered[: self.result.statistic is not None]
        if not 1 <= position <= len(ordered):
            raise FormulapiError(f"Part {position} of this result depends on how it was made. Give its name.")
        return ordered[position - 1]


@dataclass(frozen=True)
class _Tables(Fields):
    """A result that is a list of tables in R, such as TukeyHSD's or the summary of an aov."""

    def names(self) -> list[str]:
        return list(self.result)

    def get(self, key: Any, is_partial: bool = False) -> Any:
        if not isinstance(key, str):
            return self.result[self._name_at(int(key))]
        meant = [key] if key in self.result else [name for name in self.result if is_partial and name.startswith(key)]
        return self.result[meant[0]] if len(meant) == 1 else None

    def _name_at(self, position: int) -> str:
        if not 1 <= position <= len(self.result):
            raise FormulapiError(f"There is no table {position} among {len(self.result)}.")
        return self.names()[position - 1]


def fields_of(x: Any) -> Fields | None:
    if type(x) in (np.ndarray, pd.Series, pd.DataFrame, dict, list):
        return None
    kinds = [kind.__name__ for kind in type(x).__mro__]
    if "TukeyIntervals" in kinds:
        return _Tables({name: LabelledMatrix(x[name]) for name in x}, "")
    if "AnovaTable" in kinds and not x.heading:
        return _Tables({"": x.to_frame()}, "")
    return next((Fields(x, kind) for kind in kinds if kind in FIELDS), None)
