"""Multivariate analysis of variance: four tests from the eigenvalues of a hypothesis against the residuals."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Literal, SupportsFloat, get_args

import numpy as np
from scipy.linalg import lapack

from ..._support.arguments import choose
from ..._support.arrays import Floats
from ..._support.errors import FormulapiError
from ...design.design import INTERCEPT
from ...numerics.linear.aliasing import column_norms
from ...protocols import Responses
from ...protocols.uncertainty import f_tail
from ...report.numbers import Cell
from ...report.tables import AnovaTable, Columns
from .tables import check_comparable, drops, model_list, numbered_table, ratio

MultivariateTest = Literal["Pillai", "Wilks", "Hotelling-Lawley", "Roy"]
TESTS = get_args(MultivariateTest)
_DEPENDENT = 1e-7  # the share of a response's residuals that the earlier ones leave, at which it adds nothing
_ROUNDING = 1e-14  # of the part of a response that is explained


def _test(name: str, roots: Floats, df: int, residual_df: float) -> list[Cell]:
    """The statistic, and its approximate F test (Rencher 2002, section 6.1). `roots` has one for each response."""
    value: SupportsFloat
    bottom: float
    size = len(roots)
    least, most = sorted((size, df))
    if name == "Pillai":
        value, top, bottom = np.sum(roots / (1 + roots)), size * df, least * (residual_df - size + least)
        odds = ratio(float(value), np.sum(1 / (1 + np.sort(roots)[-least:])))
    elif name == "Wilks":
        power = math.sqrt((size**2 * df**2 - 4) / (size**2 + df**2 - 5)) if size**2 + df**2 > 5 else 1
        value, odds, top = np.prod(1 / (1 + roots)), np.expm1(np.log1p(roots).sum() / power), size * df
        bottom = (residual_df - (size - df + 1) / 2) * power - top / 2 + 1
    elif name == "Roy":
        value, odds, top, bottom = roots.max(), roots.max(), most, residual_df - most + df
    else:
        value, odds, top, bottom = roots.sum(), roots.sum() / least, size * df, least * (residual_df - size - 1) + 2
    statistic = float(odds * bottom / top) if bottom > 0 else math.nan
    return [float(value), statistic, top, bottom, f_tail(statistic, top, bottom)]


def _columns(name: str, rows: Sequence[Sequence[Cell] | None]) -> dict[str, Sequence[Cell]]:
    headers = name, "approx F", "num Df", "den Df", "Pr(>F)"
    return {header: [row[place] if row else None for row in rows] for place, header in enumerate(headers)}


def _standardised(model: Responses, rows: Floats) -> Floats:
    """Rows with an entry for each response, in the units in which the residuals are orthonormal."""
    upper = model.residual_upper
    explained = np.array([column_norms(part.predictor.factorization.effects) for part in model.parts.values()])
    floors = np.maximum(_DEPENDENT * column_norms(upper), _ROUNDING * explained)
    if model.first.df_residual < len(upper) or (np.abs(upper.diagonal()) <= floors).any():
        raise FormulapiError(
            f"The residuals of the {len(upper)} responses are linearly dependent, so there is no multivariate test. "
            "Leave out a response that the others or the predictors fix, or use more rows."
        )
    return lapack.dtrtrs(upper, rows.T, trans=1)[0].T if len(rows) else rows


def _effects(model: Responses) -> Floats:
    """The orthogonal effects Q'Y, standardised: a row for each estimated column, and a column for each response."""
    return _standardised(model, np.column_stack([part.solution.effects for part in model.parts.values()]))


def _test_of_effects(name: str, effects: Floats, model: Responses) -> list[Cell] | None:
    roots = np.linalg.eigvalsh(effects.T @ effects).clip(0)
    return _test(name, roots, len(effects), model.first.df_residual) if len(effects) else None


def sequential_manova(model: Responses, test: str, intercept: bool, heading: str = "") -> AnovaTable:
    """Multivariate tests of each term, given the terms before it."""
    name, effects, found = choose("test", test, TESTS), _effects(model), model.first.predictor.factorization
    terms = {label: effects[found.places(columns)] for label, columns in model.first.design.columns.items()}
    terms = {label: own for label, own in terms.items() if len(own) and (intercept or label != INTERCEPT)}
    tests = _columns(name, [*(_test_of_effects(name, own, model) for own in terms.values()), None])
    dfs = [*map(len, terms.values()), model.first.df_residual]
    return AnovaTable(heading, [*terms, "Residuals"], {"Df": dfs, **tests})


def partial_manova(model: Responses, hypotheses: Mapping[str, Collection[str]], test: str, numeral: str) -> AnovaTable:
    """Multivariate tests of each term, in the model that lacks the terms listed for it."""
    name, effects, first = choose("test_statistic", test, TESTS), _effects(model), model.first
    root, places, tested = first.predictor.factorization.original_root, first.design.columns, []
    for label, left_out in hypotheses.items():
        rows = root[np.concatenate([places[each] for each in (*left_out, label)])]
        tested.append((np.linalg.qr(rows.T)[0].T @ effects)[-len(places[label]) :])
    tests = _columns("test stat", [_test_of_effects(name, own, model) for own in tested])
    heading = f"\nType {numeral} MANOVA Tests: {name} test statistic"
    return AnovaTable(heading, list(hypotheses), {"Df": list(map(len, tested)), **tests})


def compare_responses(models: Sequence[Responses], test: str) -> AnovaTable:
    """Multivariate tests of each fit against the one before, with the error matrix of the largest."""
    check_comparable(models)
    name, dfs = choose("test", test, TESTS), [model.first.df_residual for model in models]
    largest, changes = models[dfs.index(min(dfs))], [None if drop is None else -drop for drop in drops(dfs)]
    products = [(upper := _standardised(largest, model.residual_upper)).T @ upper for model in models]
    tests = [
        _test(name, np.linalg.eigvalsh(np.sign(df) * (products[at] - products[at - 1])).clip(0), int(abs(df)), min(dfs))
        if df
        else None
        for at, df in enumerate(changes)
    ]
    spreads = [math.exp(2 * np.log(np.abs(model.residual_upper.diagonal())).mean()) for model in models]
    columns: Columns = {"Res.Df": dfs, "Df": changes, "Gen.var.": list(map(ratio, spreads, dfs))}
    return numbered_table(f"Analysis of Variance Table\n\n{model_list(models)}", {**columns, **_columns(name, tests)})
