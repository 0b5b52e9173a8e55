"""Linear combinations of a model's coefficients: their values, errors, degrees of freedom and joint tests."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import linalg, sparse

from ..._support.arrays import Flags, Floats, Integers
from ..._support.errors import FormulapiError
from ...numerics.degrees_of_freedom import FixedDf
from ...protocols import Capability, LinearBasis, Parametric, RFunctions, Stratified, model_of
from ...protocols.uncertainty import wald_statistic
from ..wald import uncertainty_of

_BLOCK = 2**20  # numbers
_CANCELLED = 1e-12  # of the parts of a sum
_DEPENDENT = 1e-9  # of a row's length


def df_of(df: Any) -> float | None:
    if df is not None and not (isinstance(df, int | float | np.number) and df > 0):
        raise FormulapiError(f"`df` must be a positive number, or np.inf for z tests, not {df!r:.60}.")
    return None if df is None else float(df)


@dataclass(frozen=True, eq=False)
class CoefficientBasis:
    """Any model's coefficients, with the uncertainty that their combinations are to have."""

    model: Parametric

    @property
    def method_note(self) -> list[str]:
        """The line that names the method, except in R's own printouts."""
        return [] if self.model.small_sample is False else self.model.uncertainty.note_unless_given

    @property
    def whitener(self) -> Floats:
        """Rows times this are on a common scale."""
        return np.diag(np.nan_to_num(self.model.uncertainty.standard_errors))

    def coefficient_rows(self, rows: Floats) -> Floats:
        return rows

    def combinations(self, rows: Floats, offsets: Floats | float = 0.0, unit: float = 1.0) -> "LinearFunctions":
        """The linear functions with these rows. Those of a coefficient that has no finite estimate are NaN."""
        is_known, none = np.isfinite(coef := self.model.coef.to_numpy()), np.zeros((len(rows), 0))
        values = np.where(rows[:, ~is_known].any(axis=1), np.nan, rows[:, is_known] @ coef[is_known] + offsets)
        left = rows @ np.nan_to_num(self.model.uncertainty.covariance)
        return LinearFunctions(self, rows, values, left, rows, none, none, sparse.eye_array(len(rows), format="csr"))


@dataclass(frozen=True, eq=False)
class Basis(CoefficientBasis):
    """The working coefficients of one linear predictor, with the uncertainty that its means are to have."""

    model: LinearBasis

    @classmethod
    def of(cls, fit: Any, purpose: str, vcov: Any = None, df: Any = None, functions: RFunctions = "means") -> Self:
        if isinstance(found := model_of(fit, Capability, purpose), Stratified):
            if vcov is not None:
                raise FormulapiError("The means of Error() strata have their own covariance. Leave `vcov` out.")
            model = found.pooled()
            return cls(model.with_uncertainty(model.uncertainty.with_df(df_of(df))))
        model = model_of(fit, LinearBasis, purpose)
        if vcov is not None and model.divergence is not None:
            raise FormulapiError("Some coefficients are infinite, so `vcov` does not cover them all. Leave it out.")
        return cls(model.with_uncertainty(uncertainty_of(fit, vcov, functions).with_df(df_of(df))))

    @property
    def whitener(self) -> Floats:
        return self.model.predictor.factorization.root

    def coefficient_rows(self, rows: Floats) -> Floats:
        return self.model.coefficient_rows(rows)

    def combinations(self, rows: Floats, offsets: Floats | float = 0.0, unit: float = 1.0) -> "LinearFunctions":
        """The linear functions with these rows of shifted columns. Times `unit`, a row is of the size of the data's."""
        predictor, divergence = self.model.predictor, self.model.divergence
        has_root = self.model.uncertainty.matrix is None
        left = rows @ (self.model.predictor_root if has_root else self.model.predictor_covariance)
        escapes = np.zeros((rows.shape[1], 0))
        if divergence is not None:
            escapes = np.column_stack([divergence.direction, divergence.probe])
        return LinearFunctions(
            self,
            rows,
            rows @ predictor.working + offsets,
            left,
            left if has_root else rows,
            unit * rows @ predictor.factorization.null_probe,
            unit * rows @ escapes,
            sparse.eye_array(len(rows), format="csr"),
        )


class JointTest(NamedTuple):
    statistic: float  # F times the rank
    rank: int
    df: float
    has_dependent_rows: bool
    has_inestimable_rows: bool
    rows: Floats  # independent and estimable ones that span the hypothesis


@dataclass(frozen=True, eq=False)
class LinearFunctions:
    """Linear functions of the coefficients: `weights` times `rows`, a product that may be too large to hold."""

    basis: CoefficientBasis
    rows: Floats
    values: Floats
    left: Floats  # `left @ right.T` is the rows' covariance
    right: Floats
    probed: Floats  # the part that the data leave open
    escapes: Floats  # the way that a separated fit takes each row, then the part that has no finite estimate
    weights: Any  # sparse

    def __len__(self) -> int:
        return int(self.weights.shape[0])

    def combined(self, weights: Any) -> Self:
        product = sparse.csr_array(weights) @ self.weights
        product.eliminate_zeros()
        return replace(self, weights=product)

    def taken(self, places: Integers) -> Self:
        return replace(self, weights=self.weights[places])

    def mapped(self, values: Floats, derivatives: Floats) -> "LinearFunctions":
        """Smooth functions of the estimates, with these values and derivatives, by the delta method."""
        is_known = np.isfinite(self.estimates) & np.isfinite(derivatives)
        found = self.basis.combinations(
            (self.weights @ self.rows) * np.where(is_known, derivatives, 0)[:, None], unit=0
        )
        return replace(found, values=np.where(is_known, values, np.nan))

    @cached_property
    def estimates(self) -> Floats:
        """The estimates: NaN where not estimable, and infinite where a separated fit diverges."""
        values, way = self.weights @ self.values, (self.weights @ self.escapes[:, :1]).sum(axis=1)
        values[(self._errors == 0) & (np.abs(values) <= _CANCELLED * (abs(self.weights) @ np.abs(self.values)))] = 0
        limits = np.where(np.abs(way) > 1e-8 * np.abs(self.escapes[:, :1]).max(initial=0), way, np.nan) * np.inf
        values = np.where(self._exceeds(self.escapes[:, 1:]) & ~np.isnan(values), limits, values)
        return np.where(self._exceeds(self.probed), np.nan, values)

    @cached_property
    def errors(self) -> Floats:
        return np.where(np.isfinite(self.estimates), self._errors, np.nan)

    @cached_property
    def _errors(self) -> Floats:
        """The standard errors: exactly 0 where rows cancel, as an interaction contrast's do in an additive model."""

        def variances(weights: Any) -> Floats:
            left = weights @ self.left
            return np.einsum("ij,ij->i", left, left if self.right is self.left else weights @ self.right)

        found, own = self._by_blocks(variances), np.sqrt(np.abs(np.einsum("ij,ij->i", self.left, self.right)))
        with np.errstate(invalid="ignore"):
            return np.where(np.sqrt(np.abs(found)) <= _CANCELLED * (abs(self.weights) @ own), 0, np.sqrt(found))

    @cached_property
    def df(self) -> Floats:
        reference = self.basis.model.uncertainty.df

        def of_block(weights: Any) -> Floats:
            return reference.of_contrasts(self.basis.coefficient_rows(weights @ self.rows))

        with np.errstate(invalid="ignore", divide="ignore"):
            found = reference.value if isinstance(reference, FixedDf) else self._by_blocks(of_block)
        return np.where(np.isnan(self.estimates), np.nan, found)

    def covariance(self) -> Floats:
        return np.asarray((self.weights @ self.left) @ (self.weights @ self.right).T)

    def rank(self) -> int:
        return len(_independent(self.weights @ self.rows @ self.basis.whitener))

    def joint_test(self, null: Floats | float = 0.0) -> JointTest:
        """The Wald test that all equal `null`, reduced to the estimable part of that hypothesis."""
        reference, departures = self.basis.model.uncertainty.df, self.weights @ self.values - null
        whitener, known = self.basis.whitener, np.flatnonzero(~np.isnan(departures))
        tested = self.taken(known)
        open_parts = tested._per_unit(np.hstack([self.probed, self.escapes[:, 1:]]))
        rows = tested.weights @ self.rows
        mixtures = sparse.diags_array(1 / tested._sizes, format="csr")
        if is_reduced := bool((np.square(open_parts).sum(axis=1) > 1).any()):
            axes, sizes, _ = np.linalg.svd(open_parts)
            mixtures = sparse.csr_array(axes[:, (sizes > 1).sum() :].T) @ mixtures
        # What is left when rows cancel is rounding, however long it would be if it were scaled up.
        floors = _CANCELLED * (abs(mixtures @ tested.weights) @ np.linalg.norm(self.rows @ whitener, axis=1))
        whitened = mixtures @ rows @ whitener
        kept = _independent(whitened * (np.linalg.norm(whitened, axis=1) > floors)[:, None])
        rows = mixtures[kept] @ rows
        statistic = wald_statistic(mixtures[kept] @ departures[known], tested.combined(mixtures[kept]).covariance())
        if isinstance(reference, FixedDf):  # it reads only the number of rows
            df, scale = reference.of_joint_test(rows) if len(kept) else (reference.value, 1.0)
        else:
            df, scale = reference.of_joint_test(self.basis.coefficient_rows(rows)) if len(kept) else (np.nan, 1.0)
        return JointTest(
            scale * statistic, len(kept), df, len(kept) < len(whitened), is_reduced or len(known) < len(self), rows
        )

    @cached_property
    def _sizes(self) -> Floats:
        sizes = np.sqrt(self.weights.multiply(self.weights).sum(axis=1))
        return np.where(sizes > 0, sizes, 1)

    def _per_unit(self, probed: Floats) -> Floats:
        return np.asarray(self.weights @ probed / self._sizes[:, None])

    def _exceeds(self, probed: Floats) -> Flags:
        if not probed.size:
            return np.zeros(len(self), bool)
        return self._by_blocks(lambda weights: np.linalg.norm(weights @ probed, axis=1)) > self._sizes

    def _by_blocks(self, compute: Callable[[Any], Floats]) -> Floats:
        step = _BLOCK // max(self.rows.shape[1], 1)
        if len(self) <= step:
            return compute(self.weights)
        return np.concatenate([compute(self.weights[start : start + step]) for start in range(0, len(self), step)])


def _independent(rows: Floats) -> Integers:
    """The places of a largest linearly independent set of the rows."""
    lengths = np.linalg.norm(rows, axis=1)
    if not lengths.any():
        return np.zeros(0, int)
    upper, order = linalg.qr((rows / np.where(lengths > 0, lengths, 1)[:, None]).T, mode="r", pivoting=True)
    return np.sort(order[: (np.abs(upper.diagonal()) > _DEPENDENT).sum()])
