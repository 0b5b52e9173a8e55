"""Analysis of deviance for generalised linear models."""

from collections.abc import Sequence
from typing import Any

from ...arguments import choose
from ...caller import warn
from ...design.design import Design
from ...design.predictor import identify
from ...errors import FormulapiError
from ...frame.frame import Frame
from ...inference.anova.sequential import change_tests, check_comparable, drops, model_list, response_text
from ...protocols import LeastSquares
from ...report.numbers import Cell
from ...report.tables import AnovaTable

_TITLE = "Analysis of Deviance Table\n\n"


def sequential_deviance(fit: LeastSquares, test: Any) -> AnovaTable:
    """Each term's drop in deviance given the terms before it."""
    design, (family, link) = fit.predictor.design, fit.family_name or ("", "")
    labels = [term.label for term in design.terms]
    steps = [labels[:count] for count in range(design.has_intercept, len(labels) + 1)]
    fit_terms = fit.submodels()
    models = [fit_terms(step) for step in steps]
    residual_dfs, deviances = [fit.nobs - model.rank for model in models], [model.deviance for model in models]
    columns: dict[str, Sequence[Cell]] = {
        "Df": drops(residual_dfs),
        "Deviance": [change and max(0.0, change) for change in drops(deviances)],
        "Resid. Df": residual_dfs,
        "Resid. Dev": deviances,
    }
    if (test := _chosen_test(test, fit)) == "Rao":
        scores = (
            _score(design.keeping(step), fit.frame, model) for step, model in zip(steps[1:], models, strict=False)
        )
        columns["Rao"] = [None, *scores]
    heading = (
        f"{_TITLE}Model: {family}, link: {link}\n\nResponse: {response_text(fit)}\n\n"
        "Terms added sequentially (first to last)\n\n"
    )
    return AnovaTable(heading, ["NULL", *design.labels], _with_test(columns, test, fit))


def compare_deviances(fits: Sequence[LeastSquares], test: Any) -> AnovaTable:
    """Each fit against the one before, judged by the dispersion of the largest."""
    check_comparable(fits)
    if len({(fit.family_name or "")[0] for fit in fits}) > 1:
        raise FormulapiError("The fits have different families, so their deviances cannot be compared. Use `aic`.")
    residual_dfs, deviances = [fit.df_residual for fit in fits], [fit.deviance for fit in fits]
    largest = min(fits, key=lambda fit: fit.df_residual)
    columns: dict[str, Sequence[Cell]] = {
        "Resid. Df": residual_dfs,
        "Resid. Dev": deviances,
        "Df": drops(residual_dfs),
        "Deviance": drops(deviances),
    }
    if (test := _chosen_test(test, largest)) == "Rao":
        columns["Rao"] = [None, *map(_score_between, fits, fits[1:])]
    rows = [str(number + 1) for number in range(len(fits))]
    return AnovaTable(_TITLE + model_list(fits), rows, _with_test(columns, test, largest))


def _chosen_test(test: Any, fit: LeastSquares) -> str | None:
    if test is None:
        return "Chisq" if fit.has_fixed_dispersion else "F"
    return None if test is False else choose("test", test, ("Chisq", "LRT", "F", "Rao", "Cp"))


def warn_if_f_is_unsuitable(fit: LeastSquares) -> None:
    if fit.has_fixed_dispersion:
        warn('The F test is for families whose dispersion is estimated. Use test="Chisq" or a quasi family.')


def _with_test(columns: dict[str, Sequence[Cell]], test: str | None, fit: LeastSquares) -> dict[str, Sequence[Cell]]:
    if test is None:
        return columns
    if test == "Cp":
        pairs = zip(columns["Resid. Dev"], columns["Resid. Df"], strict=True)
        return {
            **columns,
            "Cp": [(deviance or 0) + 2 * fit.dispersion * (len(fit.frame) - (df or 0)) for deviance, df in pairs],
        }
    if test == "F":
        warn_if_f_is_unsuitable(fit)
    scale_df = float("inf") if fit.has_fixed_dispersion else fit.df_residual
    return {
        **columns,
        **change_tests(test, columns["Df"], columns.get("Rao", columns["Deviance"]), fit.dispersion, scale_df),
    }


def _score(larger: Design, frame: Frame, smaller: Any) -> float:
    """Rao's statistic: what the larger design explains of the smaller fit's working residuals."""
    effects = identify(larger, frame, smaller.working_residuals, smaller.working_weights)[2].effects[
        larger.has_intercept :
    ]
    return float(effects @ effects)


def _score_between(first: LeastSquares, second: LeastSquares) -> float:
    smaller, larger = (first, second) if first.rank <= second.rank else (second, first)
    score = _score(larger.predictor.design, larger.frame, smaller)
    return score if smaller is first else -score
