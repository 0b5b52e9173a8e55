"""An honest regression tree (Athey and Imbens 2016).

Half of the rows choose the splits, and the other half estimate the leaf means. The second half had
no say in the tree, so ordinary t intervals for those means hold.
"""

import copy
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd

from ..._support.arrays import Floats, Integers
from ..._support.errors import FormulapiError
from ..._support.extras import require
from ...design.predictor import Estimate
from ...frame.call import ModelCall, record
from ...frame.frame import Frame
from ...frame.recipe import NaAction
from ...protocols import Band, Coverage
from ...report.layout import number_grid
from ...report.numbers import format_number
from ...report.printout import Part
from ...report.summaries import missing_note
from .features import Features
from .learner import LearnerFit, LearnerModel
from .tree_setup import TreeFeatures, configured, prepare_for_trees

_LEAST_ESTIMATING_ROWS = 3  # a split is undone if either side has fewer
_NO_CHILD, _NO_SPLIT = -1, -2  # scikit-learn's marks of a leaf


def tree(
    formula: str,
    data: Any = None,
    *,
    seed: int | None = None,
    cp: float = 0.005,
    params: Mapping[str, Any] | None = None,
    subset: Any = None,
    weights: Any = None,
    na_action: NaAction | None = None,
    env: Mapping[str, Any] | None = None,
) -> "TreeFit":
    """Fit a regression tree whose confidence intervals allow for its having been chosen from the data.

    A confidence interval covers the population's mean in the leaf, not the mean at one point in it.
    Prediction intervals are conformal.

    Parameters
    ----------
    formula, data, subset, weights, na_action, env
        As for `lm`.
    seed : int, optional
        Fixes which half of the rows chooses the splits.
    cp : float
        The share of the response's weighted variance that a split must explain to survive pruning.
    params : dict, optional
        Parameters of scikit-learn's `DecisionTreeRegressor`, such as `max_depth`.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.tree("eruptions ~ waiting", fp.data("faithful"), seed=1, params={"max_depth": 1})
    >>> fit.tidy().round(2)
                  term   n  estimate  std_error
    0  waiting <= 69.5  55      2.20       0.07
    1   waiting > 69.5  81      4.28       0.05
    """
    if not isinstance(cp, Real) or not 0 <= cp < 1:
        raise FormulapiError(f"`cp` must be a share of the variance, from 0 to 1, not {cp!r}.")
    call = record(tree, locals())
    frame, features = prepare_for_trees(call)
    if frame.offset is not None:
        raise FormulapiError("A tree takes no offset. Subtract it from the response, as in I(y - z) ~ x.")
    template = require("sklearn.tree", "trees").DecisionTreeRegressor(min_samples_leaf=5)
    template = configured(template, call, monotonic_cst="the leaf means come from other rows. Use `learner`")
    return TreeFit(TreeModel.estimate(call, frame, features, template))


@dataclass(frozen=True, eq=False)
class Leaves:
    """The leaf that each node of the grown tree ends in, and the estimating rows' statistics there."""

    of_node: Integers
    counts: Floats
    means: Floats
    errors: Floats


def prune(tree: Any, alpha: float) -> None:
    """Cut a scikit-learn `Tree` back to the smallest subtree with the least impurity plus `alpha` for each leaf.

    One pass does (Breiman et al. 1984, chapter 10); scikit-learn searches every node for each one that it removes.
    """
    left, right, weights = tree.children_left, tree.children_right, tree.weighted_n_node_samples
    costs, is_split = alpha + tree.impurity * weights / weights[0], np.zeros(tree.node_count, bool)
    for node in np.flatnonzero((left != _NO_CHILD) & (costs > 2 * alpha))[::-1]:  # children come after their parent
        if (of_children := costs[left[node]] + costs[right[node]]) < costs[node]:
            costs[node], is_split[node] = of_children, True
    depths = {0: 0}
    for node in np.flatnonzero(is_split).tolist():
        if node in depths:
            depths[left[node]] = depths[right[node]] = depths[node] + 1

    kept, state = np.array(sorted(depths)), tree.__getstate__()
    nodes = state["nodes"][kept]
    for child in ("left_child", "right_child"):
        nodes[child] = np.where(is_split[kept], kept.searchsorted(nodes[child]), _NO_CHILD)
    nodes["feature"][~is_split[kept]] = nodes["threshold"][~is_split[kept]] = _NO_SPLIT
    sizes = {"node_count": len(kept), "max_depth": max(depths.values())}
    tree.__setstate__(state | sizes | {"nodes": nodes, "values": state["values"][kept]})


def _halves(frame: Frame, seed: int) -> tuple[Frame, Frame]:
    """A row that a resample repeats stays in one half."""
    rows = frame.counted_rows
    distinct, places = np.unique(
        rows if frame.rows.positions is None else frame.rows.positions[rows], return_inverse=True
    )
    if len(distinct) < 4:
        raise FormulapiError("A tree needs at least 4 rows: half choose the splits and half estimate the means.")
    chooses = np.random.default_rng(seed).permutation(len(distinct))[places] % 2 == 1
    return frame.take(rows[chooses]), frame.take(rows[~chooses])


def _estimate_leaves(grown: Any, inputs: Floats, frame: Frame) -> Leaves:
    nodes, ends = grown.tree_, grown.apply(np.ascontiguousarray(inputs, np.float32), check_input=False)
    left, right, of_node = nodes.children_left, nodes.children_right, np.arange(nodes.node_count)
    splits, reached = np.flatnonzero(left != _NO_CHILD).tolist(), np.bincount(ends, minlength=nodes.node_count)
    for node in splits[::-1]:  # children come after their parent
        reached[node] = reached[left[node]] + reached[right[node]]
    for node in splits:
        if of_node[node] != node or min(reached[left[node]], reached[right[node]]) < _LEAST_ESTIMATING_ROWS:
            of_node[left[node]] = of_node[right[node]] = of_node[node]
    leaf, y = of_node[ends], frame.numeric_response()
    weights = frame.weights_or_ones

    def sums(values: Floats) -> Floats:
        return np.bincount(leaf, values, nodes.node_count).astype(float)

    with np.errstate(divide="ignore", invalid="ignore"):
        counts, means = sums(np.ones(len(y))), sums(weights * y) / sums(weights)
        errors = np.sqrt(sums((weights * (y - means[leaf])) ** 2) * counts / (counts - 1)) / sums(weights)
    return Leaves(of_node, counts, means, errors)


def _cut_text(values: Floats, rank: float) -> str:
    """The value at `rank`, with enough digits to part the rows as the split does."""
    cut, (below, above) = np.interp(rank, np.arange(len(values)), values), values[int(rank) : int(rank) + 2]
    texts = (format_number(cut, digits) for digits in range(4, 16))
    return next((text for text in texts if below <= float(text) < above), repr(float(cut)))


@dataclass(frozen=True, eq=False, repr=False)
class TreeModel(LearnerModel):
    features: TreeFeatures
    leaves: Leaves

    theory_intervals = ("confidence",)

    @classmethod
    def estimate(cls, call: ModelCall, frame: Frame, features: Features, template: Any) -> Self:
        assert isinstance(features, TreeFeatures)
        choosing, estimating = _halves(frame, template.random_state)
        template, rows = copy.copy(template), frame.counted()
        template.ccp_alpha = 0  # `set_params` inspects the class each time
        grown = features.trained(template, choosing)
        if alpha := call.arguments["cp"] * float(np.cov(features.target(rows), ddof=0, aweights=rows.weights)):
            grown.ccp_alpha = alpha
            prune(grown.tree_, alpha)
        return cls(call, frame, features, grown, _estimate_leaves(grown, features.of(estimating), estimating))

    def _of_leaf(self, frame: Frame, *values: Floats) -> Floats:
        by_node = np.column_stack(values)[self.leaves.of_node]
        return self.features.apply(lambda inputs: by_node[self.trained.apply(inputs)], frame, len(values))

    def mean_at(self, frame: Frame) -> Floats:
        return self._of_leaf(frame, self.leaves.means)[0]

    def estimate_at(self, frame: Frame) -> Estimate:
        return Estimate(*self._of_leaf(frame, self.leaves.means, self.leaves.errors))

    def theory_band(self, frame: Frame, coverage: Coverage) -> Band:
        mean, error, count = self._of_leaf(frame, self.leaves.means, self.leaves.errors, self.leaves.counts)
        return coverage.around(mean, error, count - 1)

    def rules(self) -> Iterator[tuple[int, list[str]]]:
        """Each leaf, with the conditions that lead to it."""
        nodes, features = self.trained.tree_, self.features
        pending: list[tuple[int, list[str]]] = [(0, [])]
        while pending:
            node, conditions = pending.pop()
            if self.leaves.counts[node]:
                yield node, conditions
                continue
            column = nodes.feature[node]
            name, cut = features.names[column], _cut_text(features.distinct[column], nodes.threshold[node])
            pending.append((nodes.children_right[node], [*conditions, f"{name} > {cut}"]))
            pending.append((nodes.children_left[node], [*conditions, f"{name} <= {cut}"]))


class TreeFit(LearnerFit):
    """The result of `tree`. It prints its leaves, and `tidy()` lists them."""

    _model: TreeModel

    def tidy(self) -> pd.DataFrame:
        """One row for each leaf: its rule, its estimating rows, its mean and that mean's standard error."""
        leaves = self._model.leaves
        rows = [
            (" & ".join(rule) or "all rows", int(leaves.counts[i]), leaves.means[i], leaves.errors[i])
            for i, rule in self._model.rules()
        ]
        return pd.DataFrame(rows, columns=["term", "n", "estimate", "std_error"])

    def _parts(self) -> list[Part]:
        table = self.tidy().set_index("term").set_axis(["n", "Mean", "Std. Error"], axis=1)
        return [
            f"\nCall:\n{self.call.text()}\n\nLeaves, estimated from the half of the rows that did not choose them:",
            number_grid(table, 4),
            *missing_note(self._model.frame.rows.missing_count),
            "",
        ]
