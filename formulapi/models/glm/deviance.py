"""Analysis of deviance for generalised linear models."""

from collections.abc import Sequence
from typing import Any, Literal, get_args

from ..._support.arguments import choose
from ..._support.errors import FormulapiError
from ...inference.anova.score_statistic import score_statistic
from ...inference.anova.tables import change_tests, model_list, numbered_table, step_columns, warn_if_f_is_unsuitable
from ...numerics.irls.distributions import NegativeBinomial
from ...protocols import Submodel
from ...report.numbers import Cell
from ...report.tables import AnovaTable
from .model import GlmModel

DevianceTest = Literal["Chisq", "LRT", "F", "Rao", "Cp"]
_HEADERS = ("Resid. Df", "Resid. Dev", "Df", "Deviance")
_TITLE = "Analysis of Deviance Table\n\n"


def sequential_deviance(model: GlmModel, test: Any) -> AnovaTable:
    """Each term's drop in deviance given the terms before it."""
    design, family = model.predictor.design, model.family
    labels = [term.label for term in design.terms]
    steps = [labels[:count] for count in range(design.has_intercept, len(labels) + 1)]
    submodel, test = model.submodels(model.frame, design), _chosen_test(test, model)
    null = submodel(steps[0]) if test == "Rao" else Submodel(model.null_deviance, design.has_intercept)
    fitted = [null, *map(submodel, steps[1:-1]), Submodel(model.deviance, model.rank)][: len(steps)]
    dfs, deviances = [model.nobs - each.size for each in fitted], [each.deviance for each in fitted]
    found = step_columns(_HEADERS, dfs, deviances)
    found["Deviance"] = [change and max(0.0, change) for change in found["Deviance"]]
    columns = {"Df": found["Df"], "Deviance": found["Deviance"], **found}
    if test == "Rao":
        scores = (
            score_statistic(design.keeping(step), model.frame, each)
            for step, each in zip(steps[1:], fitted, strict=False)
        )
        columns["Rao"] = [None, *scores]
    heading = (
        f"{_TITLE}Model: {family.family}, link: {family.link}\n\nResponse: {model.response_name}\n\n"
        "Terms added sequentially (first to last)\n\n"
    )
    return AnovaTable(heading, ["NULL", *design.labels], _with_test(columns, test, model))


def compare_deviances(models: Sequence[GlmModel], test: Any) -> AnovaTable:
    """Each fit against the one before, judged by the dispersion of the largest."""
    if len({(model.family.family, type(model.family.distribution)) for model in models}) > 1:
        raise FormulapiError("The fits have different families, so their deviances cannot be compared. Use `aic`.")
    columns = step_columns(_HEADERS, [model.df_residual for model in models], [model.deviance for model in models])
    largest = min(models, key=lambda model: model.df_residual)
    if (test := _chosen_test(test, largest)) == "Rao":
        columns["Rao"] = [None, *map(_score_between, models, models[1:])]
    return numbered_table(_TITLE + model_list(models), _with_test(columns, test, largest))


def _chosen_test(test: Any, model: GlmModel) -> str | None:
    if test is None and not model.has_fixed_dispersion:  # R leaves it open whether a given theta fixes the dispersion
        return None if isinstance(model.family.distribution, NegativeBinomial) else "F"
    if test is None:
        return "Chisq"
    return None if test is False else choose("test", test, get_args(DevianceTest))


def _with_test(columns: dict[str, Sequence[Cell]], test: str | None, model: GlmModel) -> dict[str, Sequence[Cell]]:
    if test is None:
        return columns
    if test == "Cp":
        pairs = zip(columns["Resid. Dev"], columns["Resid. Df"], strict=True)
        penalty, count = 2 * model.dispersion, len(model.frame)
        return {**columns, "Cp": [(deviance or 0) + penalty * (count - (df or 0)) for deviance, df in pairs]}
    if test == "F":
        warn_if_f_is_unsuitable(model)
    scale_df = float("inf") if model.has_fixed_dispersion else model.df_residual
    changes = columns.get("Rao", columns["Deviance"])
    return {**columns, **change_tests(test, columns["Df"], changes, model.dispersion, scale_df)}


def _score_between(first: GlmModel, second: GlmModel) -> float:
    smaller, larger = (first, second) if first.rank <= second.rank else (second, first)
    score = score_statistic(larger.predictor.design, larger.frame, smaller)
    return score if smaller is first else -score
