"""Classes whose predictors are normal, with one covariance or one each (Ripley 1996, sections 2.2 and 3.1)."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import linalg, special

from ..._support import limits
from ..._support.arguments import choose, proportion
from ..._support.arrays import Floats, Integers, float_errors
from ..._support.caller import silenced, warn
from ..._support.errors import FormulapiError, listing
from ...design.blocks import model_matrix
from ...design.design import Design
from ...design.predictor import Estimate
from ...frame.call import ModelCall
from ...frame.frame import Frame
from ...intervals.frequency_weights import tally_of
from ...numerics.linear.aliasing import column_norms
from ...numerics.linear.axes import householder_triangle, principal_axes
from ...protocols import Classifier
from ...structures.class_responses import rows_by_class
from ...tables.levels import label_of
from ...vectors.inputs import as_numbers

_ROUNDING = 1e-12  # a spread over its column's size, at which it is only rounding
_COLLINEAR = 1e-7  # the share of a column's length that the earlier ones leave


def predictors_of(design: Design, frame: Frame) -> Floats:
    return model_matrix(design, frame).dense()[:, design.has_intercept :]


def prior_of(given: Any, levels: tuple[str, ...]) -> Floats:
    """A user's probabilities of the classes: by name, or in the order of the levels."""
    if isinstance(given, Mapping) or (isinstance(given, pd.Series) and not isinstance(given.index, pd.RangeIndex)):
        named = {label_of(level): value for level, value in given.items()}
        given = [named[level] for level in levels] if named.keys() == set(levels) else []
    prior = as_numbers("prior", given)
    if len(prior) != len(levels) or not (prior > 0).all() or not abs(prior.sum() - 1) < 1e-5:
        raise FormulapiError(f"`prior` must be positive and sum to 1, with a number for each of {listing(levels)}.")
    return prior


def softmax(scores: Floats) -> Floats:
    """Probabilities from their logs up to a constant, with a row for each class."""
    odds = np.exp(scores - scores.max(axis=0))
    return odds / odds.sum(axis=0)


@dataclass(frozen=True, eq=False)
class Groups:
    """The classes, with a row of `means` for each."""

    levels: tuple[str, ...]
    sizes: Floats
    prior: Floats
    means: Floats
    lost_df: int  # for each mean, in the divisor of a covariance: 1, or 0 for maximum likelihood


@dataclass(frozen=True, eq=False, repr=False)
class DiscriminantModel(Classifier):
    design: Design
    groups: Groups

    theory_intervals = ("confidence",)

    @classmethod
    def estimate(cls, call: ModelCall, frame: Frame, design: Design) -> Self:
        if not design.labels or frame.offset is not None:
            raise FormulapiError("Discriminant analysis needs predictors on the right of the ~, and takes no offset.")
        rows, classes = rows_by_class(frame)
        if (count := len(classes.levels)) > limits.CLASSES:
            raise FormulapiError(
                f"`{frame.recipe.response_label}` has {count:,} classes, and the limit is {limits.CLASSES}. "
                "Merge classes, or for a measurement use lm."
            )
        columns, codes, weights = predictors_of(design, rows), classes.codes, rows.weights
        sizes = np.bincount(codes, weights).astype(float)
        sums = [np.bincount(codes, column if weights is None else column * weights) for column in columns.T]
        means, given = np.transpose(sums) / sizes[:, None], call.arguments["prior"]
        prior = sizes / sizes.sum() if given is None else prior_of(given, classes.levels)
        is_unbiased = choose("method", call.arguments["method"], ("moment", "mle")) == "moment"
        columns -= means.T.take(codes, axis=1).T
        if weights is not None:
            columns *= np.sqrt(weights)[:, None]
        groups = Groups(classes.levels, sizes, prior, means, int(is_unbiased))
        return cls(call, frame, design, groups, *cls.sphered(call, design, groups, columns, codes))

    @staticmethod
    @abstractmethod
    def sphered(call: ModelCall, design: Design, groups: Groups, deviations: Floats, codes: Integers) -> Any:
        """The model's further fields, from the rows' weighted deviations from their classes' means."""

    @abstractmethod
    def log_densities(self, columns: Floats) -> Floats:
        """For each class and row, up to a constant of the row."""

    @abstractmethod
    def variance_of(self, columns: Floats, shares: Floats) -> Floats:
        """The sampling variance of each row's sum of `shares` times `log_densities`. Its shares sum to 0."""

    @abstractmethod
    def held_out_log_densities(self, columns: Floats, is_own: Floats) -> Floats:
        """`log_densities` of the fitted rows, each without itself (Ripley 1996, section 3.3)."""

    @property
    def levels(self) -> tuple[str, ...]:
        return self.groups.levels

    @property
    def individuals(self) -> float:
        return float(self.groups.sizes.sum())

    @property
    def names(self) -> list[str]:
        return _names(self.design)

    def refit(self, frame: Frame) -> Self:
        with silenced():
            return self.with_all_classes(self.estimate(self.call, frame, self.design))

    def tally(self) -> Frame | None:
        return tally_of(rows_by_class(self.frame)[0])

    @float_errors(all="ignore")
    def posterior(self, log_densities: Floats, prior: Floats | None = None) -> Floats:
        return softmax(log_densities + np.log(self.groups.prior if prior is None else prior)[:, None]).T

    @float_errors(all="ignore")
    def mean_at(self, frame: Frame) -> Floats:
        return self.posterior(self.log_densities(predictors_of(self.design, frame)))

    @float_errors(all="ignore")
    def log_odds_at(self, frame: Frame, place: int) -> Estimate:
        """The delta method, in which the means, the covariances and the classes' sizes are independent."""
        columns = predictors_of(self.design, frame)
        scores = self.log_densities(columns) + np.log(self.groups.prior)[:, None]
        others = np.delete(scores, place, axis=0)
        shares = np.insert(-softmax(others), place, 1, axis=0)
        variances = self.variance_of(columns, shares)
        if self.call.arguments["prior"] is None:
            variances += 1 / self.groups.sizes @ shares**2
        return Estimate(scores[place] - special.logsumexp(others, axis=0), np.sqrt(variances))


def _names(design: Design) -> list[str]:
    return design.column_names[design.has_intercept :]


def _refuse_constant(design: Design, spreads: Floats, means: Floats, where: str) -> None:
    if (is_constant := ~(spreads > _ROUNDING * np.abs(means))).any():
        raise FormulapiError(
            f"{listing(np.array(_names(design))[is_constant].tolist())} is constant within {where}, and so has no "
            "normal distribution there. Leave it out, or use multinom."
        )


@dataclass(frozen=True, eq=False, repr=False)
class LinearDiscriminant(DiscriminantModel):
    sphering: Floats  # of the covariance within classes
    scaling: Floats  # a column for each discriminant
    ratios: Floats  # of each one's standard deviations between and within classes

    @staticmethod
    def sphered(call: ModelCall, design: Design, groups: Groups, deviations: Floats, codes: Integers) -> Any:
        """Sphere the rows, then take the principal axes of the means (Venables and Ripley 2002, section 12.1)."""
        tolerance, total, count = proportion("tol", call.arguments["tol"]), groups.sizes.sum(), len(groups.levels)
        if total <= count:
            raise FormulapiError("lda needs more rows than classes. Merge classes, or for a measurement use lm.")
        spreads = column_norms(deviations) / np.sqrt(total - 1)
        _refuse_constant(design, spreads, np.abs(groups.means).max(axis=0), "the classes")
        sizes, axes = principal_axes(deviations / (spreads * np.sqrt(total - groups.lost_df * count)))
        if (rank := int(np.sum(sizes > tolerance))) < len(spreads):
            warn(f"The predictors are collinear within classes, so only {rank} of {len(spreads)} directions are used.")
        sphering = axes[:, :rank] / sizes[:rank] / spreads[:, None]
        roots = np.sqrt(total * groups.prior / (count - groups.lost_df))
        ratios, axes = principal_axes(roots[:, None] * (groups.means - groups.prior @ groups.means) @ sphering)
        if not (rank := min(int(np.sum(ratios > max(tolerance * ratios[0], _ROUNDING))), count - 1)):
            raise FormulapiError("The classes have the same means, so no line separates them. Try qda.")
        return sphering, sphering @ axes[:, :rank], ratios[:rank]

    def coordinates(self, columns: Floats, axes: Floats) -> Floats:
        return (columns - self.groups.prior @ self.groups.means) @ axes

    def log_densities(self, columns: Floats, dimensions: int | None = None) -> Floats:
        axes = self.scaling[:, :dimensions]
        centres = self.coordinates(self.groups.means, axes)
        return centres @ self.coordinates(columns, axes).T - np.square(centres).sum(axis=1)[:, None] / 2

    def variance_of(self, columns: Floats, shares: Floats) -> Floats:
        """With z a sphered row less a mean, the covariance adds tr(A²) / 2 df, where A is the sum of shares × zz'."""
        rows, centres = (self.coordinates(each, self.sphering) for each in (columns, self.groups.means))
        along, among, lengths = centres @ rows.T, centres @ centres.T, np.square(rows).sum(axis=1)
        # The inverse of an estimated covariance varies as if each column had cost a degree of freedom.
        variances, df = np.zeros(len(rows)), max(self.individuals - len(centres) - rows.shape[1], 1)
        for place, share in enumerate(shares):
            products = lengths - along[place] - along + among[place][:, None]
            of_mean = share * products[place] / self.groups.sizes[place]
            variances += share * (of_mean + (shares * products**2).sum(axis=0) / (2 * df))
        return np.maximum(variances, 0)

    def held_out_log_densities(self, columns: Floats, is_own: Floats) -> Floats:
        rows, centres = (self.coordinates(each, self.sphering) for each in (columns, self.groups.means))
        df, size = self.individuals - self.groups.lost_df * len(centres), self.groups.sizes @ is_own
        residuals, stretch = rows - is_own.T @ centres, size / (size - 1)
        gain, distances = stretch / (df - stretch * np.square(residuals).sum(axis=1)), []
        for centre, own in zip(centres, is_own, strict=True):  # the Sherman-Morrison formula
            gaps = np.where(own[:, None], stretch[:, None] * residuals, rows - centre)
            distances.append(np.square(gaps).sum(axis=1) + gain * (gaps * residuals).sum(axis=1) ** 2)
        return np.array(distances) * (1 - df) / (2 * df)


@dataclass(frozen=True, eq=False, repr=False)
class QuadraticDiscriminant(DiscriminantModel):
    spherings: Floats  # for each class, a triangle
    log_determinants: Floats

    @staticmethod
    def sphered(call: ModelCall, design: Design, groups: Groups, deviations: Floats, codes: Integers) -> Any:
        width, triangles = deviations.shape[1], []
        for place, (level, size) in enumerate(zip(groups.levels, groups.sizes, strict=True)):
            own = deviations.T.compress(codes == place, axis=1).T
            if min(len(own), size) <= width:
                raise FormulapiError(
                    f"qda needs more rows in each class than its {width} columns, but {listing([level])} has "
                    f"{min(len(own), size):g}. Use fewer predictors, or lda."
                )
            triangles.append(triangle := householder_triangle(own) / np.sqrt(size - groups.lost_df))
            _refuse_constant(design, spreads := column_norms(triangle), groups.means[place], listing([level]))
            if (is_collinear := np.abs(triangle.diagonal()) < _COLLINEAR * spreads).any():
                raise FormulapiError(
                    f"Within {listing([level])}, `{_names(design)[is_collinear.argmax()]}` is collinear with the "
                    "columns before it. Leave it out, or use lda."
                )
        spherings = np.array([linalg.solve_triangular(each, np.eye(width)) + 0.0 for each in triangles])
        return spherings, np.array([2 * np.log(np.abs(each.diagonal())).sum() for each in triangles])

    def distances(self, columns: Floats) -> Floats:
        """The squared Mahalanobis distance of each row from each class."""
        pairs = zip(self.groups.means, self.spherings, strict=True)
        gaps = (sphering.T @ (columns - mean).T for mean, sphering in pairs)
        return np.array([np.einsum("ij,ij->j", each, each) for each in gaps])

    def log_densities(self, columns: Floats) -> Floats:
        return -(self.distances(columns) + self.log_determinants[:, None]) / 2

    def variance_of(self, columns: Floats, shares: Floats) -> Floats:
        distances, sizes = self.distances(columns), self.groups.sizes[:, None]
        of_covariance = ((distances - 1) ** 2 + columns.shape[1] - 1) / (2 * (sizes - 1))
        return (shares**2 * (distances / sizes + of_covariance)).sum(axis=0)

    def held_out_log_densities(self, columns: Floats, is_own: Floats) -> Floats:
        distances, sizes = self.distances(columns), self.groups.sizes[:, None]
        df, stretch = sizes - self.groups.lost_df, sizes / (sizes - 1)
        left = 1 - stretch * distances / df  # of the determinant of the sums of squares
        own = stretch**2 * distances / left * (df - 1) / df + np.log(left) + columns.shape[1] * np.log(df / (df - 1))
        return -(np.where(is_own, own, distances) + self.log_determinants[:, None]) / 2
