"""A regression on some components of the predictors, and the cross-validation of their number."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ..._support.arguments import choose, whole_number
from ..._support.arrays import Floats, Integers, rows_by_group
from ..._support.errors import FormulapiError
from ...design.blocks import model_matrix
from ...design.design import Design
from ...design.predictor import Estimate
from ...design.prepare import prepare
from ...design.relearn import to_relearn
from ...frame.call import ModelCall
from ...frame.frame import Frame
from ...inference.selection.folds import assign_folds, fold_fits
from ...numerics.linear.aliasing import column_norms
from ...numerics.linear.axes import householder_triangle
from ...probability.random import sample_int
from ...protocols import Model
from ...vectors.inputs import as_switch
from .solver import Components, triangles_without

_UNLIKE_UNITS = 1e10  # a ratio of spreads from which a lost component need not be collinearity


@dataclass(frozen=True, eq=False)
class Segments:
    """Mean squared errors of the fits without each segment, for each number of components from 0."""

    description: str
    held_out: Floats
    overall: Floats  # of all rows, which corrects for fitting to fewer (Mevik and Cederkvist 2004)


@dataclass(frozen=True, eq=False, repr=False)
class ComponentModel(Model):
    design: Design
    is_pls: bool
    count: int  # of the components that predict
    found: Components
    segments: Segments | None = None
    by_row: Floats | None = None  # each counted row's segment, then its held-out predictions

    resamplings = ()  # a bootstrap cannot see the bias of leaving components out

    @classmethod
    def estimate(cls, call: ModelCall, is_pls: bool, relearns: bool = True) -> Self:
        """Unless it `relearns`, all segments share the knots, means and the like that the formula learned."""
        (frame, design), given = prepare(call), call.arguments["ncomp"]
        if not design.labels or frame.weighted_count < 2:
            raise FormulapiError("Components need two rows, and at least one predictor on the right of the ~.")
        design = design.unshifted()
        most = min(frame.weighted_count - 1, len(design.column_names) - design.has_intercept)
        count = most if given is None else whole_number("ncomp", given, 1, most)
        rows = _rows(design, frame.counted())
        model = cls(call, frame, design, is_pls, count, _components(call, frame.counted(), rows, count, is_pls))
        kind = choose("validation", call.arguments["validation"], ("none", "CV", "LOO"))
        return model if kind == "none" else model._validated(rows, kind, relearns)

    def refit(self, frame: Frame) -> Self:
        found = _components(self.call, frame.counted(), _rows(self.design, frame.counted()), self.count, self.is_pls)
        return replace(self, frame=frame, found=found, segments=None, by_row=None)

    @property
    def names(self) -> list[str]:
        return self.design.column_names[self.design.has_intercept :]

    def centred(self, frame: Frame) -> Floats:
        return model_matrix(self.design, frame).dense()[:, self.design.has_intercept :] - self.found.means[:-1]

    def means_at(self, frame: Frame, counts: Any) -> Floats:
        """A column of predictions for each of some numbers of components."""
        means = self.centred(frame) @ self.found.coefficients[1:, counts] + self.found.means[-1]
        return means if frame.offset is None else means + frame.offset[:, None]

    def mean_at(self, frame: Frame) -> Floats:
        return self.means_at(frame, [self.count])[:, 0]

    def estimate_at(self, frame: Frame) -> Estimate:
        raise FormulapiError('These estimates are biased, so have no standard errors. Ask for interval="prediction".')

    @property
    def training_errors(self) -> Floats:
        """The mean squared residual, for each number of components from 0."""
        explained = np.cumsum(np.append(0, self.found.slopes**2 * self.found.squares)[: self.count + 1])
        return np.maximum(self.found.totals[1] - explained, 0) / self.nobs

    def _validated(self, rows: Floats, kind: str, relearns: bool) -> Self:
        labels, description = self._labels(kind)
        sizes, frame = np.bincount(labels), self.frame.counted()
        if (count := min(self.count, len(labels) - sizes.max() - 1)) < 1:
            raise FormulapiError("A segment leaves too few rows to fit a component. Use more segments.")
        model, shares = replace(self, count=count), _shares(frame)
        if relearns and to_relearn(frame):
            predictions, overall = model._by_refits(labels, shares)
        else:
            predictions, overall = model._by_triangles(rows, labels, shares)
        held_out = shares @ (predictions - frame.numeric_response()[:, None]) ** 2 / len(rows)
        # As in R, the mean alone is always validated by leaving out one row.
        held_out[0] = shares @ ((rows[:, -1] - self.found.means[-1]) / (1 - shares / len(rows))) ** 2 / len(rows)
        segments = Segments(f"{len(sizes)} {description}", held_out, overall)
        return replace(model, segments=segments, by_row=np.column_stack([labels, predictions]))

    def _labels(self, kind: str) -> tuple[Integers, str]:
        """Each counted row's segment. Random ones are R's: a permutation from its stream, dealt out in turn."""
        given, places = self.call.arguments["segments"], np.arange(self.nobs)
        if kind == "CV" and isinstance(given, list | tuple) and any(map(np.ndim, given)):
            rows = np.concatenate([np.ravel(each) for each in given])
            if len(given) < 2 or not all(map(np.size, given)) or not np.array_equal(np.sort(rows), places + 1):
                raise FormulapiError(f"Two or more `segments` must hold each of the rows 1 to {self.nobs} once.")
            return np.repeat(np.arange(len(given)), list(map(np.size, given)))[np.argsort(rows)], "given"
        if kind == "CV" and np.ndim(given):
            return assign_folds(self, given, None), "given"
        count = self.nobs if kind == "LOO" else whole_number("segments", given, 2, self.nobs)
        kind = choose("segment_type", self.call.arguments["segment_type"], ("random", "consecutive", "interleaved"))
        if count == self.nobs:
            return places, "leave-one-out"
        if kind == "random":
            return np.argsort(sample_int(self.nobs)) % count, kind
        return (places % count if kind == "interleaved" else np.sort(places % count)), kind

    def _by_triangles(self, rows: Floats, labels: Integers, shares: Floats) -> tuple[Floats, Floats]:
        ones = np.column_stack([np.ones(len(rows)), rows - self.found.means])
        places = rows_by_group(labels)
        blocks = [ones[own] for own in places]
        parts = [householder_triangle(b * np.sqrt(shares[own, None])) for b, own in zip(blocks, places, strict=True)]
        whole, scale = householder_triangle(np.concatenate(parts)), self.call.arguments["scale"]
        predictions, overall = np.empty((len(rows), self.count + 1)), np.zeros(self.count + 1)
        for own, block, triangle in zip(places, blocks, triangles_without(parts), strict=True):
            coefficients = Components.of_triangle(triangle, self.count, scale, self.is_pls).coefficients
            predictions[own] = block[:, :-1] @ coefficients
            overall += shares[own].sum() * np.square(whole[:, :-1] @ coefficients - whole[:, -1:]).sum(axis=0)
        offset = self.frame.counted().offset
        return predictions + self.found.means[-1] + (0 if offset is None else offset[:, None]), overall / len(rows) ** 2

    def _by_refits(self, labels: Integers, shares: Floats) -> tuple[Floats, Floats]:
        counts, response = np.arange(self.count + 1), self.frame.counted().numeric_response()[:, None]
        predictions, overall = np.empty((len(labels), len(counts))), np.zeros(len(counts))

        def means(model: Model, frame: Frame) -> Floats:
            assert isinstance(model, ComponentModel)
            return model.means_at(frame, counts)

        for own, fold in fold_fits(self, labels, whole_table=True):
            if fold is None or np.isnan(found := fold.at_rows(self.frame.counted_rows, means)).any():
                raise FormulapiError("What the formula learns from the other segments is undefined in one. Use others.")
            predictions[own] = found[own]
            overall += shares[own].sum() * (shares @ (found - response) ** 2)
        return predictions, overall / len(labels) ** 2


def _shares(frame: Frame) -> Floats:
    """The weights, scaled to a mean of 1."""
    return frame.weights_or_ones / frame.weights_or_ones.mean()


def _rows(design: Design, frame: Frame) -> Floats:
    """The predictors, then the response."""
    columns = model_matrix(design, frame).dense()[:, design.has_intercept :]
    return np.vstack([columns.T, frame.net_response()]).T


def _components(call: ModelCall, frame: Frame, rows: Floats, count: int, is_pls: bool) -> Components:
    shares = _shares(frame)
    means = shares @ rows / len(rows)
    centred: Floats = (rows - means) * np.sqrt(shares)[:, None]
    centred = householder_triangle(centred) if len(rows) > 2 * rows.shape[1] else centred
    found = Components.of(centred, means, len(rows), count, as_switch("scale", call.arguments["scale"]), is_pls)
    if not (found.totals[0] and np.ptp(rows[:, -1])):
        raise FormulapiError("The response, or every predictor, is constant, so there is nothing to fit.")
    spreads = (column_norms(centred[:, :-1]) / found.scales)[np.isfinite(found.scales)]
    if not found.squares.all() and spreads.max() > _UNLIKE_UNITS * spreads.min():
        raise FormulapiError(
            "The predictors' units differ so much that the small ones are lost in the rounding of the large ones. "
            "Pass scale=True, or a smaller `ncomp`."
        )
    return found
