"""The analysis of variance of gls and lme, in nlme's layout."""

from collections.abc import Sequence

from ..._support.arguments import choose
from ..._support.caller import caller_name
from ..._support.errors import FormulapiError
from ...protocols import Fitted, StructuredErrors, model_of
from ...report import nlme
from ...report.numbers import Cell
from ...report.tables import AnovaTable
from ..wald import warn_if_approximate
from .ratios import LikelihoodRatios, with_comparable_likelihoods
from .tables import comparable
from .wald_tables import compare_means, term_tests


def nlme_anova(fit: Fitted, others: Sequence[Fitted], type: str, test: str | None) -> AnovaTable:
    """Wald F tests of the terms, or tests of the fit and nested `others`."""
    model = model_of(fit, StructuredErrors, "anova")
    if test is not None and choose("test", test, ("Chisq", "LRT")) and not others:
        raise FormulapiError('`test` compares several fits. For the terms of one, use drop1(fit, test="Chisq").')
    if others:
        models = comparable(model, others)
        if test is None and len({each.rank for each in models}) > 1:
            warn_if_approximate(max(models, key=lambda each: each.parameter_count))
        return (None if test else compare_means(models)) or _comparison([fit, *others], models)
    is_marginal = choose("type", type, ("sequential", "marginal")) == "marginal"
    tests, heading, has_one_df = term_tests(model, is_marginal), "", False
    if model.small_sample:
        heading = "\n".join(model.uncertainty.note)
    elif (dfs := model.term_dfs()) is not None:
        tests = {label: each._replace(denominator_df=dfs[label]) for label, each in tests.items()}
    else:
        heading, has_one_df = f"Denom. DF: {model.df_residual} ", True
    parts = {"numDF": "numerator_df", "denDF": "denominator_df", "F-value": "statistic", "p-value": "p_value"}
    columns = {header: [getattr(each, name) for each in tests.values()] for header, name in parts.items()}
    if has_one_df:
        del columns["denDF"]
    return nlme.GlsAnova(heading, list(tests), columns)


def _comparison(given: Sequence[Fitted], fitted: Sequence[StructuredErrors]) -> nlme.GlsAnova:
    models, note = with_comparable_likelihoods(fitted)
    ratios = LikelihoodRatios.of(models)
    criteria = ratios.criteria([model.bic_rows for model in models if isinstance(model, StructuredErrors)])
    columns: dict[str, Sequence[Cell]] = {"Model": range(1, len(models) + 1), "df": ratios.counts, **criteria}
    p_values = ratios.p_values()
    if any(p is not None for p in p_values):
        tests = zip(ratios.gains, p_values, strict=True)
        columns["L.Ratio"] = [None if p is None else abs(gain or 0.0) for gain, p in tests]
        columns["p-value"] = p_values
    names = [caller_name(fit, f"model {number}") for number, fit in enumerate(given, 1)]
    return nlme.GlsAnova(note.strip(), names, columns)
