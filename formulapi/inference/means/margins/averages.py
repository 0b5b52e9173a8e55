"""The effects on the predictions and their gradients, summed over blocks of rows."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property

import numpy as np

from ...._support.arrays import Floats
from ....frame.raw_columns import RawColumn
from ....tables.values import Value, take, vector
from ..classes import ClassBasis
from ..combinations import Basis, LinearFunctions
from ..grid.reference import ReferenceGrid
from ..grid.steps import STEP
from ..scales import Scale
from .changes import Block, Change, Effect, names_read

_BLOCK = 2**18  # numbers


def average_effects(
    basis: Basis,
    scale: Scale | None,
    grid: ReferenceGrid,
    columns: Mapping[str, RawColumn],
    effects: Sequence[Effect],
    settings: Sequence[Mapping[str, Value]],
    weighted: bool,
) -> LinearFunctions:
    """For each setting of some columns, each effect, and within that each class, if the model has classes."""
    frame, reads = grid.frame, names_read(grid)
    given = [vector(frame.evaluate(bound)) for label, bound in frame.recipe.offsets.items() if label not in reads]
    offset, shares = sum(given, np.zeros(len(frame))), frame.weights_or_ones
    shares = shares / shares.sum() if weighted else np.full(len(frame), 1 / len(frame))
    rows, step = np.arange(len(frame)), max(_BLOCK // max(len(grid.design.column_names), 1), 1000)
    random = None if scale is None else basis.model.random_coefficients()
    sums: Floats = np.zeros(1)
    for part in np.split(rows, np.arange(step, len(rows), step)):
        values, found = {name: take(column.value, part) for name, column in columns.items()}, []
        for setting in settings:
            with np.errstate(all="ignore"):
                block = Block(grid, reads, {**values, **setting}, offset[part])
                if isinstance(basis, ClassBasis):
                    found += _effects(block, _Chances(basis, block, shares[part]), effects)
                elif random is None:
                    found += _effects(block, _Means(basis, scale, block, shares[part]), effects)
                else:
                    each = (_OverGroups(basis, scale, block, shares[part], root) for root in random.roots)
                    own, *moved = (np.array(_effects(block, means, effects)) for means in each)
                    found.append(np.column_stack([own, *(other[:, 0] - own[:, 0] for other in moved)]))
        sums = sums + np.vstack(found)
    is_known = np.asarray(np.isfinite(sums).all(axis=1))
    estimates, gradients = np.where(is_known, sums[:, 0], np.nan), np.where(is_known[:, None], sums[:, 1:], 0)
    if isinstance(basis, ClassBasis):
        return basis.combinations(gradients, estimates)
    gradients, link_rows, by_variances = np.split(gradients, len(grid.design.column_names) * np.array([1, 2]), axis=1)
    linear = basis.combinations(link_rows * np.tile([effect.unit for effect in effects], len(settings))[:, None])
    result = replace(basis.combinations(gradients), values=estimates, probed=linear.probed, escapes=linear.escapes)
    if random is None or result.left is not result.right:
        return result
    root = by_variances @ random.loadings
    root[:, : result.left.shape[1]] += result.left
    return replace(result, left=root, right=root)


def _effects(block: Block, means: "_Means | _OverGroups | _Chances", effects: Sequence[Effect]) -> list[Floats]:
    starts: dict[str, Floats] = {}
    found = []
    for effect in effects:
        if effect.start is None or effect.end is None:
            found.append(means.slope(block.slopes(effect), effect.unit))
            continue
        if effect.name not in starts:
            starts[effect.name] = means.after(block.set_to(effect.name, effect.start))
        found.append(means.after(block.set_to(effect.name, effect.end)) - starts[effect.name])
    return found


class _Means:
    """A block's share of an average: its value, its gradient, and its row on the link scale, to test estimability."""

    def __init__(self, basis: Basis, scale: Scale | None, block: Block, shares: Floats) -> None:
        self.matrix, self.shares, self.working = block.matrix, shares, basis.model.predictor.working
        self.eta = block.matrix @ self.working + block.offset
        transform = scale and scale.transform
        self.inverse = transform.inverse if transform else np.positive
        self.derivative = transform.derivative if transform else np.ones_like

    def slope(self, slopes: Change, unit: float) -> Floats:
        rise = np.zeros(len(self.eta)) + slopes.offset
        for columns, part in slopes.parts:
            rise += part @ self.working[columns]
        first, second = self._derivatives
        gradient, row = (second * rise) @ self.matrix if second.any() else 0 * self.working, 0 * self.working
        for columns, part in slopes.parts:
            gradient[columns] += _weighted_sum(first, part)
            row[columns] += _weighted_sum(self.shares, part)
        return np.concatenate([[first @ rise], gradient, row])

    def after(self, change: Change) -> Floats:
        eta = self.eta + change.offset
        for columns, part in change.parts:
            eta += part @ self.working[columns] - self.matrix[:, columns] @ self.working[columns]
        weights = self.shares * self.derivative(eta)
        gradient, row = weights @ self.matrix, 0 * self.working
        for columns, part in change.parts:
            gradient[columns], row[columns] = _weighted_sum(weights, part), _weighted_sum(self.shares, part)
        return np.concatenate([[self.shares @ self.inverse(eta)], gradient, row])

    @cached_property
    def _derivatives(self) -> tuple[Floats, Floats]:
        """The first and second derivatives of the mean in the linear predictor, times the rows' shares."""
        step = STEP * np.maximum(np.abs(self.eta), 1e-3 * np.abs(self.eta).mean() or 1.0)
        second = (self.derivative(self.eta + step) - self.derivative(self.eta - step)) / (2 * step)
        return self.shares * self.derivative(self.eta), self.shares * second


class _OverGroups:
    """`_Means`, integrated over normal random effects (Zeger, Liang and Albert 1988) by the trapezoidal rule."""

    def __init__(self, basis: Basis, scale: Scale | None, block: Block, shares: Floats, root: Floats) -> None:
        self.matrix, self.root, self.loadings = block.matrix, root, block.matrix @ root
        self.deviations = np.maximum(np.linalg.norm(self.loadings, axis=1), np.finfo(float).tiny)
        self.typical = _Means(basis, scale, block, shares)
        widest = np.ceil(np.clip(np.nan_to_num(self.deviations).max(), 1, 20))
        self.nodes = np.arange(-6 - widest, 6 + widest, 0.7 / widest)
        self.masses = np.exp(-(self.nodes**2) / 2) * (0.7 / widest / np.sqrt(2 * np.pi))

    def slope(self, slopes: Change, unit: float) -> Floats:
        moves = sum(part @ self.root[columns] for columns, part in slopes.parts)
        rise = (self.loadings * moves).sum(axis=1) / self.deviations
        found = [self._at(z).slope(slopes._replace(offset=slopes.offset + z * rise), unit) for z in self.nodes]
        return self.masses @ found

    def after(self, change: Change) -> Floats:
        moves = sum((part - self.matrix[:, columns]) @ self.root[columns] for columns, part in change.parts)
        deviations = np.linalg.norm(self.loadings + moves, axis=1)
        found = [self.typical.after(change._replace(offset=change.offset + z * deviations)) for z in self.nodes]
        return self.masses @ found

    def _at(self, node: float) -> _Means:
        means = copy(self.typical)
        means.eta = means.eta + node * self.deviations
        return means


class _Chances:
    """A block's share of each class's average probability, and of its gradient."""

    def __init__(self, basis: ClassBasis, block: Block, shares: Floats) -> None:
        self.basis, self.block, self.shares = basis, block, shares

    def slope(self, slopes: Change, unit: float) -> Floats:
        step, rise = STEP * unit, np.zeros_like(self.block.matrix)
        for columns, part in slopes.parts:
            rise[:, columns] += part
        above, below = (self._at(self.block.matrix + each * rise, each * slopes.offset) for each in (step, -step))
        return (above - below) / (2 * step)

    def after(self, change: Change) -> Floats:
        matrix = self.block.matrix.copy()
        for columns, part in change.parts:
            matrix[:, columns] = part
        return self._at(matrix, change.offset)

    def _at(self, matrix: Floats, rise: Floats | float) -> Floats:
        return self.shares @ self.basis.classes.linearised(matrix, self.block.offset + rise)


def _weighted_sum(weights: Floats, rows: Floats) -> Floats:
    """The weighted sum of the rows; a single row stands for all."""
    return weights.sum() * rows[0] if len(rows) == 1 else weights @ rows
