"""The variances of a panel's error components, and the transformation that makes its errors independent.

Each method equates quadratic forms in a first fit's residuals to their expectations (Baltagi 2021, chapters 2, 3 and
9): Swamy and Arora (1972), Amemiya (1971), Wallace and Hussain (1969). Nerlove's (1971) takes the effects' variance.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from ...._support import limits
from ...._support.arrays import Floats
from ...._support.errors import FormulapiError
from ....numerics.degrees_of_freedom import Satterthwaite
from ..solver.absorber import Absorber, Projection
from ..solver.codes import Codes
from ..solver.regression import Columns, Regression, negligible_sizes

Method = Literal["swar", "amemiya", "walhus", "nerlove"]
IDIOSYNCRATIC = "idiosyncratic"


class _Form(NamedTuple):
    """A projection A, whose quadratic form is taken."""

    apply: Callable[[Floats], Floats]
    traces: Floats  # of A times the covariance pattern of each component


@dataclass(frozen=True, eq=False)
class Components:
    variances: dict[str, float]  # the idiosyncratic one, then "individual", "time" or both
    between_df: list[int]  # of each factor's means

    def thetas(self, factors: Mapping[str, Codes]) -> pd.DataFrame:
        """For each row, the share of each factor's mean that the transformation takes out; and of the overall mean."""
        ratios = {name: self._ratios(name, factor)[factor.of_row] for name, factor in factors.items()}
        found = {name: 1 - (1 + ratio) ** -0.5 for name, ratio in ratios.items()}
        if len(found) == 2:
            found["total"] = sum(found.values()) + (1 + sum(ratios.values())) ** -0.5 - 1
        return pd.DataFrame(found)

    def _ratios(self, name: str, factor: Codes) -> Floats:
        return factor.totals() * self.variances[name] / self.variances[IDIOSYNCRATIC]

    def whiten(self, table: Floats, factors: Mapping[str, Codes]) -> None:
        """Multiplies the columns by an inverse root of the errors' correlation pattern (Fuller and Battese 1974).

        After the larger factor the pattern is I + rUU', with U the other's transformed dummies, whose root comes from
        the eigenvalues of U'U (Wansbeek and Kapteyn 1989).
        """
        (name, main), *others = sorted(factors.items(), key=lambda item: -item[1].size)
        theta = 1 - (1 + self._ratios(name, main)) ** -0.5

        def quasi_demeaned(values: Floats) -> Floats:
            return values - (theta[:, None] * main.means(values))[main.of_row]

        table[:] = quasi_demeaned(table)
        for name, other in others:
            if other.size > limits.DENSE_EFFECTS:
                raise FormulapiError(
                    f"Two-way random effects take at most {limits.DENSE_EFFECTS:,} periods or as many individuals. "
                    'Use model="within".'
                )
            cross = sparse.csr_array(
                (np.sqrt((2 - theta) * theta / main.totals())[main.of_row], (main.of_row, other.of_row))
            )
            squares, axes = np.linalg.eigh(np.diag(other.totals()) - (cross.T @ cross).toarray())
            ratio = self.variances[name] / self.variances[IDIOSYNCRATIC]
            roots = np.sqrt(1 + ratio * np.maximum(squares, 0))
            effects = axes * (ratio / roots / (1 + roots)) @ (axes.T @ other.totals(quasi_demeaned(table)))
            table -= quasi_demeaned(effects[other.of_row])

    def satterthwaite(self, found: Regression, factors: Mapping[str, Codes], within_df: int) -> Satterthwaite:
        """The information in each stratum is as uncertain as its mean square, which is exact for a balanced panel."""
        columns, shares = found.orthonormal(), []
        for place, factor in enumerate(factors.values()):
            sums = factor.totals(columns - columns.mean(axis=0) if place else columns)
            shares.append(sums.T @ (sums / factor.totals()[:, None]))
        shares.append(np.eye(found.rank) - sum(shares))
        dfs = np.maximum([*self.between_df, within_df], 1)
        return Satterthwaite(found.root, np.array(shares) * np.sqrt(2 / dfs)[:, None, None])


def estimate_components(
    table: Floats, columns: Columns, factors: Mapping[str, Codes], method: str
) -> tuple[Components, int]:
    """With the degrees of freedom of the within fit."""
    codes, count, floors = list(factors.values()), len(table), negligible_sizes(table, None)
    absorber, swept = Absorber(codes), np.array(table, order="F")
    stacked = Projection(absorber, None).absorb(swept)
    within = Regression.of(swept, None, columns._replace(has_intercept=False), floors)
    betweens = [Regression.of(each.means(table), each.totals(), columns, floors) for each in codes]
    within_df, between_df = count - absorber.rank - within.rank, [each.nobs - each.rank for each in betweens]
    if within_df < 1 or min(between_df if method == "swar" else [each.size - 1 for each in codes]) < 1:
        raise FormulapiError(
            "The panel has too few individuals or periods beside its regressors to estimate the variance of the "
            'effects. Use fewer terms, random_method="walhus" or model="within".'
        )
    is_balanced = all(np.ptp(each.totals()) == 0 for each in codes) and (
        len(codes) == 1 or count == codes[0].size * codes[1].size
    )
    if method == "amemiya" and within.rank < Regression.of(table, None, columns).rank - columns.has_intercept:
        raise FormulapiError(
            'random_method="amemiya" would count a regressor that the effects explain as part of their variance. '
            'Use "swar" or "walhus".'
        )
    if method == "nerlove":
        effects = absorber.split(stacked @ within.residual_loadings)
        spreads = [
            np.cov(own, aweights=each.totals(), ddof=0) * each.size / (each.size - 1)
            for own, each in zip(effects, codes, strict=True)
        ]
        found = np.array([within.residual_sum / count, *spreads])
    else:
        found = _equated(table, columns, absorber, within, betweens, method, is_balanced)
    if not found[0] > 1e-26 * table[:, -1].var():
        raise FormulapiError(
            'The effects and regressors leave no idiosyncratic variance. Use model="between" or "within".'
        )
    return Components(
        dict(zip([IDIOSYNCRATIC, *factors], np.maximum(found, 0).tolist(), strict=True)), between_df
    ), within_df


def _equated(
    table: Floats,
    columns: Columns,
    absorber: Absorber,
    within: Regression,
    betweens: list[Regression],
    method: str,
    is_balanced: bool,
) -> Floats:
    codes, count = absorber.factors, len(table)

    def swept(values: Floats) -> Floats:
        Projection(absorber, None).absorb(values := np.array(values, order="F"))
        return values

    def between(factor: Codes) -> _Form:
        traces = np.array([factor.size, *(count if each is factor else factor.size for each in codes)], float)
        if method != "amemiya" or is_balanced:
            return _Form(lambda values: factor.means(values)[factor.of_row], traces)
        overall = np.array([1, *(np.square(each.totals()).sum() / count for each in codes)])
        return _Form(lambda values: (factor.means(values) - values.mean(axis=0))[factor.of_row], traces - overall)

    forms = [_Form(swept, np.array([count - absorber.rank, *[0] * len(codes)], float)), *map(between, codes)]
    if method == "swar":
        firsts = [(fit, form.apply) for fit, form in zip([within, *betweens], forms, strict=True)]
    elif method == "amemiya":
        firsts = [(within, swept)] * len(forms)
    else:
        firsts = [(Regression.of(table, None, columns), np.asarray)] * len(forms)
    squares, expectations = [], []
    for form, (fit, project) in zip(forms, firsts, strict=True):
        residuals = table @ fit.residual_loadings
        residuals -= residuals.mean() if method == "amemiya" else 0
        squares.append(np.square(form.apply(residuals[:, None])).sum())
        if is_balanced and method != "swar":  # as published, these ignore the first fit's coefficients
            expectations.append(form.traces)
        else:
            basis = table @ (fit.regressors @ fit.factorization.root)
            expectations.append(form.traces + _correction(form.apply(basis), project(basis), codes))
    return np.asarray(np.linalg.solve(expectations, squares))


def _correction(formed: Floats, projected: Floats, codes: list[Codes]) -> Floats:
    """What estimating the coefficients adds to each trace.

    The residuals are (I - XX'G)u, where X'GX = I. With AX `formed` and GX `projected`, a component of pattern ZZ'
    adds tr(X'AX X'GZZ'GX) - 2 tr(X'GZZ'AX).
    """
    inner = formed.T @ formed
    pairs = [(formed, projected), *((each.totals(formed), each.totals(projected)) for each in codes)]
    return np.array([np.sum(inner * (g.T @ g)) - 2 * np.sum(a * g) for a, g in pairs])
