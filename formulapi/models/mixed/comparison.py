"""The test of a mixed model against nested fits."""

from collections.abc import Sequence

from ..._support.caller import caller_name, warn
from ..._support.errors import FormulapiError
from ...formula.deparse import deparse
from ...inference.anova.ratios import LikelihoodRatios, by_maximum_likelihood, likelihoods_compare
from ...inference.anova.tables import check_comparable, model_list, numbered_table
from ...inference.anova.wald_tables import compare_means, f_columns, submodel_test
from ...inference.wald import warn_if_approximate
from ...protocols import Fitted, FTest, LinearBasis, model_of
from ...report.tables import AnovaTable, Columns
from ...structures.responses import Counts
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


def fixed_effects_test(fits: Sequence[Fitted], method: str) -> tuple[list[MixedModel], FTest]:
    """Two fits, the smaller first, and the larger one's F test of what the other lacks (Halekoh and Højsgaard 2014)."""
    models = [model for fit in fits if isinstance(model := model_of(fit, LinearBasis, "An F test"), MixedModel)]
    if len(models) != 2 or len(fits) != 2 or not all(method in model.df_methods for model in models):
        raise FormulapiError("An F test of fixed effects compares two fits from lmer. Leave `ddf` out.")
    check_comparable(models)
    smaller, larger = models = sorted(models, key=lambda model: model.rank)
    tested = larger.with_uncertainty(larger.uncertainty_by_df_method(method))
    has_one_random_part = len({frozenset(term.label for term in model.random.terms) for model in models}) == 1
    if not has_one_random_part or (test := submodel_test(tested, smaller.design, smaller.frame)) is None:
        raise FormulapiError("An F test needs nested fixed effects and the same random terms. Use anova without `ddf`.")
    return models, test


def f_comparison(fits: Sequence[Fitted], method: str) -> AnovaTable:
    models, test = fixed_effects_test(fits, method)
    heading = f"Analysis of Variance Table with {method.title()}'s method\n\n{model_list(models)}"
    return numbered_table(heading, {"npar": [model.parameter_count for model in models], **f_columns([None, test])})


def _distribution(model: LinearBasis) -> str:
    """Poisson counts are the limit of negative binomial ones."""
    family = model.response.family.family if isinstance(model.response, Counts) else "gaussian"
    return "poisson" if family.startswith("Negative Binomial") else family
