"""The test of a mixed model against nested fits."""

from collections.abc import Sequence

from ..._support.caller import caller_name, warn
from ..._support.errors import FormulapiError
from ...formula.deparse import deparse
from ...inference.anova.ratios import LikelihoodRatios, by_maximum_likelihood, likelihoods_compare
from ...inference.anova.tables import check_comparable
from ...inference.anova.wald_tables import compare_means
from ...inference.wald import warn_if_approximate
from ...protocols import Fitted, LinearBasis, model_of
from ...report.tables import AnovaTable, Columns
from ...structures.families import family_of
from .generalised import GeneralisedMixedModel
from .model import MixedModel


def comparison_table(fits: Sequence[Fitted], refit: bool, allows_f: bool) -> AnovaTable:
    """The fits in order of size, each against the one before."""
    models = [model_of(fit, LinearBasis, "anova, whose type is chosen by name as in type=...,") for fit in fits]
    check_comparable(models)
    names = [caller_name(fit, f"Model {number}") for number, fit in enumerate(fits, 1)]
    names = names if len(set(names)) == len(names) else [f"Model {number + 1}" for number in range(len(fits))]
    if len({_distribution(model) for model in models}) > 1:
        raise FormulapiError("The fits have different families, so no test compares them. Use `aic`.")
    if len({model.by_row.points > 1 for model in models if isinstance(model, GeneralisedMixedModel)}) > 1:
        models = [model.by_laplace() if isinstance(model, GeneralisedMixedModel) else model for model in models]
        warn("Only some of the fits use quadrature, so all are compared by Laplace's approximation.")
    if allows_f and (by_f := compare_means(sorted(models, key=lambda model: model.parameter_count))):
        return by_f
    if isinstance(first := models[0], MixedModel) and len({model.rank for model in models}) > 1:
        warn_if_approximate(first, first.few_groups)
    if not (refit or likelihoods_compare(models)):
        raise FormulapiError("REML compares only fits by REML with the same fixed effects. Leave out refit=False.")
    order = sorted(range(len(models)), key=lambda place: models[place].parameter_count)
    names, models = [names[place] for place in order], [models[place] for place in order]
    ratios = LikelihoodRatios.of(by_maximum_likelihood(models) if refit else models)
    columns: Columns = {
        "npar": ratios.counts,
        **ratios.criteria([model.nobs for model in models]),
        "-2*log(L)": [-2 * loglik for loglik in ratios.logliks],
        "Chisq": [gain and max(gain, 0) for gain in ratios.gains],
        "Df": ratios.dfs,
        "Pr(>Chisq)": ratios.p_values(if_worse=1.0),
    }
    table = models[0].call.table
    lines = [f"Data: {'NULL' if table is None else table.name}", "Models:"]
    lines += [f"{name}: {deparse(model.call.formula)}" for name, model in zip(names, models, strict=True)]
    return AnovaTable("\n".join(lines), names, columns)


def _distribution(model: LinearBasis) -> str:
    return family_of(model.call.arguments.get("family", "gaussian")).family
