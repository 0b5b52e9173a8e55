"""Covariances of slopes beside absorbed effects: by fixest's rules, or corrected for few clusters."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..._support.arrays import Floats
from ..._support.errors import FormulapiError
from ...frame.frame import Frame
from ...inference.covariance.cluster_df import BellMcCaffrey, LeastDf
from ...inference.covariance.clusters import Spectra, cluster_spectra, spectra_of_products
from ...numerics.degrees_of_freedom import NORMAL, DegreesOfFreedom, FixedDf
from ...numerics.linear.triangle import triangle_of
from ...protocols import Scores, Uncertainty, sum_of_squares
from .solver.absorber import Absorber, Projection
from .solver.codes import Codes, crossed
from .solver.regression import Regression

_FEW_CLUSTERS, _FEW_LEVELS, _SMALL_TABLE = 100, 200, 2_000_000  # for CR2 with the dummies of crossing factors
_FULL_LEVERAGE = 1 - 1e-10
_NARROW = 4  # columns, whose products are summed by cluster sooner than the rows are sorted


class Corrections(NamedTuple):
    """The choices of fixest's `ssc`."""

    K_adj: bool = True
    K_fixef: str = "nonnested"
    K_exact: bool = False
    G_adj: bool = True
    G_df: str = "min"
    t_df: str | float = "min"


class Errors(NamedTuple):
    """A kind of covariance: "iid", "hetero", "HC0" to "HC3", or "cluster"."""

    kind: str = "iid"
    clusters: Mapping[str, Codes] = {}

    @property
    def label(self) -> str:
        """As fixest prints it."""
        known = {"iid": "IID", "cluster": f"Clustered ({' & '.join(self.clusters)})"}
        return "Heteroskedasticity-robust" if self.kind in ("hetero", "HC1") else known.get(self.kind, self.kind)


class _FrugalDf(BellMcCaffrey):
    """Where the exact df would take far longer than the fit, an approximation that is off by a slight leverage."""

    @cached_property
    def _moments(self) -> Floats | None:
        count, width = self._cluster_count, self.root.shape[1]
        return None if count * width > 1e5 and count * width**4 > 1e9 else super()._moments


@dataclass(frozen=True, eq=False)
class Covariances:
    """The rules for one fit, which also serve its auxiliary regressions."""

    frame: Frame
    absorber: Absorber | None
    effects: Sequence[Sequence[str]]  # the variables of each absorbed factor
    small_sample: bool
    corrections: Corrections = field(default_factory=Corrections)
    is_glm: bool = False
    has_fixed_dispersion: bool = False
    bias: Floats | None = None  # of the slopes, which makes each covariance a mean squared error

    @property
    def _factors(self) -> list[Codes]:
        return [] if self.absorber is None else self.absorber.factors

    @cached_property
    def effect_count(self) -> int:
        """By default fixest supposes that each factor after the first has just one redundant level."""
        if self.absorber is None:
            return 0
        if self.small_sample or self.corrections.K_exact:
            return self.absorber.rank
        return self.absorber.starts[-1] - len(self._factors) + 1

    def counted_effects(self, clusters: Mapping[str, Codes]) -> int:
        """A factor that is nested in the clusters costs no degrees of freedom (Cameron and Miller 2015)."""
        if (rule := self.corrections.K_fixef) != "nonnested" or not clusters or self.absorber is None:
            return 0 if rule == "none" else self.effect_count
        if not self.small_sample and set(clusters) <= set(map("^".join, self.effects)):  # fixest then goes by name
            is_nested = [any(set(name.split("^")) <= set(each) for name in clusters) for each in self.effects]
        else:
            is_nested = [any(map(factor.is_nested_in, clusters.values())) for factor in self._factors]
        crossing = sum(factor.size - 1 for factor, nested in zip(self._factors, is_nested, strict=True) if not nested)
        return min(1 + crossing, self.effect_count)

    def of(self, regression: Regression, errors: Errors) -> Uncertainty:
        found, bias = self._without_bias(regression, errors), self.bias
        if bias is None:
            return found
        if found.matrix is not None:
            return replace(found, matrix=found.matrix + np.outer(bias, bias))
        return replace(found, root=triangle_of([np.vstack([found.root.T, bias])], len(bias)).T)

    def _without_bias(self, regression: Regression, errors: Errors) -> Uncertainty:
        if errors.kind == "iid" or not 0 < regression.rank < regression.nobs - self.effect_count:
            return self.model_based(regression, self.counted_effects({}))
        for name, codes in errors.clusters.items():
            if codes.size < 2:
                raise FormulapiError(f"`{name}` has the same value in all the fit's rows. Two clusters are the least.")
        columns, residuals = regression.orthonormal(), regression.weighted_residuals()
        if self.small_sample and self.corrections == Corrections() and errors.kind in ("hetero", "cluster"):
            if errors.clusters:
                return self._cr2(regression, columns, residuals, errors.clusters)
            return self._hc2(regression, columns, residuals)
        if errors.clusters:
            return self._clustered(regression, columns, residuals, errors.clusters)
        count, df = regression.nobs, regression.nobs - regression.rank - self.counted_effects({})
        if (kind := errors.kind.replace("hetero", "HC1")) in ("HC2", "HC3"):  # MacKinnon and White (1985)
            leverages = np.einsum("ij,ij->i", columns, columns) + self._effect_leverages(regression)
            residuals = _discounted(residuals, leverages, 0.5 if kind == "HC2" else 1)
        columns *= residuals[:, None]
        meat = columns.T @ columns * (_ratio(count, df) if kind == "HC1" and self.corrections.K_adj else 1)
        return _sandwich(regression, meat, self._df(df), f"heteroskedasticity-robust ({kind})")

    def model_based(self, regression: Regression, effect_count: int) -> Uncertainty:
        count, df = regression.nobs, regression.nobs - regression.rank - effect_count
        adjustment = _ratio(count - 1, df) if self.corrections.K_adj else 1
        if self.is_glm:  # fixest adjusts a glm's covariance as it does a linear model's
            variance = self.dispersion(regression) * (1 if self.small_sample else adjustment)
        else:
            variance = _ratio(regression.residual_sum, count - 1) * adjustment
        return Uncertainty(self._df(df), root=regression.root * variance**0.5)

    def dispersion(self, regression: Regression) -> float:
        df = regression.nobs - regression.rank - self.effect_count
        return 1.0 if self.has_fixed_dispersion else _ratio(regression.residual_sum, df)

    def _df(self, df: float) -> DegreesOfFreedom:
        if not isinstance(chosen := self.corrections.t_df, str):
            return FixedDf(chosen)
        return NORMAL if self.has_fixed_dispersion else FixedDf(df)

    def _effect_leverages(self, regression: Regression) -> Floats | float:
        if self.absorber is None:
            return 0.0
        variances = Projection(self.absorber, regression.weights).variances([each.of_row for each in self._factors])
        return variances if regression.weights is None else variances * regression.weights

    def _clustered(
        self, regression: Regression, columns: Floats, residuals: Floats, clusters: Mapping[str, Codes]
    ) -> Uncertainty:
        """Liang and Zeger (1986); in several ways, Cameron, Gelbach and Miller (2011)."""
        rules, fewest = self.corrections, min(codes.size for codes in clusters.values())
        columns *= residuals[:, None]
        meat = np.zeros((regression.rank,) * 2)
        for sign, codes in _crossings(clusters):
            sums, size = codes.totals(columns), fewest if rules.G_df == "min" else codes.size
            meat += sign * (size / (size - 1) if rules.G_adj else 1) * sums.T @ sums
        residual_df = regression.nobs - regression.rank - self.counted_effects(clusters)
        meat *= _ratio(regression.nobs - 1, residual_df) if rules.K_adj else 1
        df = residual_df if rules.t_df == "conventional" else fewest - 1
        chosen = FixedDf(df) if self.small_sample and isinstance(rules.t_df, str) else self._df(df)
        return self._in_ways(regression, meat, chosen, f"clustered by {' + '.join(clusters)}", len(clusters))

    def _in_ways(self, regression: Regression, meat: Floats, df: DegreesOfFreedom, kind: str, ways: int) -> Uncertainty:
        """Several ways may give negative eigenvalues, which become zero (Cameron, Gelbach and Miller 2011, 2.3).

        fixest takes those of the coefficients' covariance, which depend on the regressors' units. The meat's do not.
        """
        if ways == 1 or not np.isfinite(meat).all() or np.linalg.eigvalsh(meat)[0] >= 0:
            return _sandwich(regression, meat, df, kind)
        root = regression.root
        matrix = root @ _positive_part(meat) @ root.T if self.small_sample else _positive_part(root @ meat @ root.T)
        matrix[np.diag_indices_from(matrix)] = np.where(matrix.diagonal() > 0, matrix.diagonal(), np.nan)
        return Uncertainty(df, matrix=(matrix + matrix.T) / 2, kind=kind)

    def _hc2(self, regression: Regression, columns: Floats, residuals: Floats) -> Uncertainty:
        """Bell and McCaffrey (2002), as Imbens and Kolesár (2016) advise.

        Beside the largest factor, many effects share their leverage among the rows that link them. A level's residuals
        sum to zero, and so have fewer df than rows: half as many, with two periods.
        """
        leverages, absorber, weights = np.einsum("ij,ij->i", columns, columns), self.absorber, regression.weights
        if absorber is None or absorber.other_count <= _FEW_LEVELS:
            whole = leverages + self._effect_leverages(regression)
        else:
            main = absorber.main
            whole = leverages + (1 if weights is None else weights) / main.totals(weights)[main.of_row]
            moves = main.totals(np.sum([main.differs_within(each) for each in self._factors], axis=0, dtype=float)) > 0
            room = (1 - whole) * moves[main.of_row]
            whole += room * min((self.effect_count - main.size) / (room.sum() or 1), 1)
        scores, is_free = columns * _discounted(residuals, whole, 0.5)[:, None], whole < _FULL_LEVERAGE
        slack, by_effects = (np.where(is_free, 1 - each, 1)[:, None] for each in (leverages, whole - leverages))
        rows = Spectra((columns * is_free[:, None])[:, None], slack, residuals[:0], 1 / by_effects)
        df = LeastDf([_FrugalDf(regression.root, [rows])])
        found = _sandwich(regression, scores.T @ scores, df, "heteroskedasticity-robust (HC2)")
        return replace(found, method="HC2, with Bell-McCaffrey df")

    def _cr2(
        self, regression: Regression, columns: Floats, residuals: Floats, clusters: Mapping[str, Codes]
    ) -> Uncertainty:
        """Bell and McCaffrey (2002). Nested factors may stay absorbed: Pustejovsky and Tipton (2018), theorem 2."""
        rank, ways, meat = regression.rank, [], np.zeros((regression.rank,) * 2)
        for place, (sign, codes) in enumerate(_crossings(clusters)):
            further, inflation = self._crossing_effects(regression, columns, codes)
            spectra = self._spectra(np.hstack([columns, further]) if further.size else columns, residuals, codes)
            meat += sign * inflation @ sum_of_squares((each.sums(0.5)[:, :rank] for each in spectra), rank) @ inflation
            ways += [_FrugalDf(regression.root @ np.eye(rank, rank + further.shape[1]), spectra)] * (
                place < len(clusters)
            )
        df, kind = LeastDf(ways), f"clustered by {' + '.join(clusters)} (CR2, Bell-McCaffrey df)"
        method = f"CR2, with {'the least ' * (len(clusters) > 1)}Bell-McCaffrey df"
        return replace(self._in_ways(regression, meat, df, kind, len(clusters)), method=method)

    def _spectra(self, columns: Floats, residuals: Floats, clusters: Codes) -> list[Spectra]:
        (count, width), every = columns.shape, [*columns.T, residuals]
        if width > min(_NARROW, count / clusters.size):
            rows, unit = replace(self.frame, weights=None).take(np.arange(count)), np.eye(width)
            return list(cluster_spectra(Scores.of_array(rows, columns, unit, unit, residuals), clusters.of_row))
        products = np.empty((clusters.size, width + 1, width + 1))
        for i, j in itertools.combinations_with_replacement(range(width + 1), 2):
            products[:, i, j] = products[:, j, i] = clusters.totals(every[i] * every[j])
        return [spectra_of_products(products)]

    def _crossing_effects(self, regression: Regression, columns: Floats, clusters: Codes) -> tuple[Floats, Floats]:
        """For factors that cross the clusters: orthonormal dummies, or if those are many, the scores' inflation."""
        nested, crossing = list[Codes](), list[Codes]()
        for factor in self._factors:
            (nested if factor.is_nested_in(clusters) else crossing).append(factor)
        count, size, weights = regression.nobs, sum(factor.size for factor in crossing), regression.weights
        if not crossing or clusters.size > _FEW_CLUSTERS or size > _FEW_LEVELS or count * size > _SMALL_TABLE:
            return np.zeros((count, 0)), self._inflation(regression, columns, clusters, crossing)
        dummies = np.asfortranarray(np.hstack([np.eye(factor.size)[factor.of_row] for factor in crossing]))
        lengths = np.concatenate([factor.totals(weights) for factor in crossing]) ** 0.5
        if nested:
            Projection(Absorber(nested), weights).absorb(dummies)
        dummies *= (1 if weights is None else np.sqrt(weights)[:, None]) / lengths
        squares, axes = np.linalg.eigh(dummies.T @ dummies)
        return dummies @ (axes[:, squares > 1e-10] / np.sqrt(squares[squares > 1e-10])), np.eye(regression.rank)

    def _inflation(self, regression: Regression, columns: Floats, clusters: Codes, crossing: list[Codes]) -> Floats:
        """Makes up for the variance that crossing effects take from the clusters' scores under independent errors.

        The largest factor's part is exact, since its levels may differ much in size. The others count by their df.
        """
        kept, weights = np.eye(regression.rank), regression.weights
        if not crossing or self.absorber is None:
            return kept
        main = self.absorber.main
        if len(others := [each for each in crossing if each is not main]) < len(crossing):
            cells = clusters if clusters.is_nested_in(main) else crossed([main, clusters])
            sums = cells.totals(columns if weights is None else columns * np.sqrt(weights)[:, None])
            kept -= sums.T @ (sums / main.totals(weights)[cells.some_value(main.of_row), None])
        spanning = sum(
            int(np.count_nonzero(np.bincount(each.of_row[each.differs_within(clusters)]))) for each in others
        )
        df = regression.nobs - regression.rank - self.effect_count
        shares, axes = np.linalg.eigh(
            kept * df / (df + min(max(spanning - len(others), 0), self.effect_count - main.size))
        )
        return np.asarray(axes / np.sqrt(shares) @ axes.T)


def _ratio(numerator: float, df: float) -> float:
    return numerator / df if df > 0 else math.nan


def _discounted(residuals: Floats, leverages: Floats, power: float) -> Floats:
    """A row of leverage 1 has no residual."""
    return residuals / np.where(leverages < _FULL_LEVERAGE, 1 - leverages, np.inf) ** power


def _crossings(clusters: Mapping[str, Codes]) -> Iterator[tuple[int, Codes]]:
    """Each way of clustering and then their overlaps, with the signs of inclusion and exclusion."""
    for size in range(1, len(clusters) + 1):
        for chosen in itertools.combinations(clusters.values(), size):
            yield 1 if size % 2 else -1, crossed(chosen)


def _positive_part(matrix: Floats) -> Floats:
    variances, axes = np.linalg.eigh(matrix)
    return np.asarray(axes * np.maximum(variances, 0) @ axes.T)


def _sandwich(regression: Regression, meat: Floats, df: DegreesOfFreedom, kind: str) -> Uncertainty:
    matrix = regression.root @ meat @ regression.root.T
    return Uncertainty(df, matrix=(matrix + matrix.T) / 2, kind=kind)
