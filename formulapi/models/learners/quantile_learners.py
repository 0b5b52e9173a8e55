"""Forests and boosting that estimate conditional quantiles."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from ..._support.arrays import Floats
from ..._support.extras import require
from ...frame.call import record
from ...frame.frame import Frame
from ...frame.recipe import NaAction
from ...protocols import Quantiles
from .learner import LearnerFit, LearnerModel
from .tree_setup import configured, prepare_for_trees

_QUANTILES = "the fit predicts the median, and `level` in `predict` sets the other quantiles. Use `learner` for more"
_ROWS_IN_BLOCK = 2_000


def quantile_forest(
    formula: str,
    data: Any = None,
    *,
    seed: int | None = None,
    params: Mapping[str, Any] | None = None,
    subset: Any = None,
    weights: Any = None,
    na_action: NaAction | None = None,
    env: Mapping[str, Any] | None = None,
) -> LearnerFit:
    """Fit a quantile regression forest (Meinshausen 2006). It predicts the median.

    Prediction intervals are its quantiles, conformalised; `method="quantile"` gives the raw ones,
    which cover too little.

    Parameters
    ----------
    formula, data, subset, weights, na_action, env
        As for `lm`.
    seed : int, optional
        Makes the fit reproducible.
    params : dict, optional
        Parameters of quantile-forest's `RandomForestQuantileRegressor`.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.quantile_forest("eruptions ~ waiting", fp.data("faithful"), seed=1, params={"n_estimators": 20})
    >>> fit.predict({"waiting": 80}, interval="prediction").shape
    (1, 3)
    """
    call = record(quantile_forest, locals())
    frame, features = prepare_for_trees(call)
    forest = require("quantile_forest", "trees").RandomForestQuantileRegressor(min_samples_leaf=_leaf_rows(frame, 10))
    reserved = {"default_quantiles": _QUANTILES}
    if frame.weights is not None:
        reserved |= dict.fromkeys(("monotonic_cst", "max_samples_leaf"), "it has no effect with `weights`. Drop one")
    return LearnerFit(ForestModel.estimate(call, frame, features, configured(forest, call, **reserved)))


def quantile_boost(
    formula: str,
    data: Any = None,
    *,
    seed: int | None = None,
    params: Mapping[str, Any] | None = None,
    subset: Any = None,
    weights: Any = None,
    na_action: NaAction | None = None,
    env: Mapping[str, Any] | None = None,
) -> LearnerFit:
    """Fit gradient boosting (Friedman 2001) of the median, and of other quantiles as intervals need them.

    Prediction intervals are conformalised, as for `quantile_forest`.

    Parameters
    ----------
    formula, data, seed, subset, weights, na_action, env
        As for `quantile_forest`.
    params : dict, optional
        Parameters of scikit-learn's `HistGradientBoostingRegressor`.

    Examples
    --------
    >>> import formulapi as fp
    >>> fit = fp.quantile_boost("eruptions ~ waiting", fp.data("faithful"), seed=1)
    >>> round(fit.predict({"waiting": 80})[0].item())
    4
    """
    call = record(quantile_boost, locals())
    frame, features = prepare_for_trees(call)
    booster = require("sklearn.ensemble", "trees").HistGradientBoostingRegressor(
        loss="quantile", quantile=0.5, max_leaf_nodes=8, min_samples_leaf=_leaf_rows(frame, 20)
    )
    booster = configured(
        booster,
        call,
        loss=_QUANTILES,
        quantile=_QUANTILES,
        categorical_features="the formula codes the factors. Write factor(x) in it",
        monotonic_cst="scikit-learn's quantile loss does not keep to it. Use `quantile_forest`",
    )
    return LearnerFit(BoostModel.estimate(call, frame, features, booster))


def _leaf_rows(frame: Frame, usual: int) -> int:
    """The fewest rows in a leaf. With the usual number, a small table could not be split at all."""
    return max(2, min(usual, frame.weighted_count // 6))


class Neighbours:
    """Meinshausen's (2006) quantiles with weights, which quantile-forest follows only in drawing its bootstrap.

    In each tree, a training row counts as its weight over the number of rows in its leaf.
    """

    def __init__(self, forest: Any, inputs: Floats, target: Floats, weights: Floats) -> None:
        order = np.argsort(target)
        self._forest, self._target = forest, target[order]
        self._starts = np.cumsum([0, *(tree.tree_.node_count for tree in forest.estimators_)])
        members = self._leaves(inputs[order])
        shares = members.multiply(weights[order, None]).multiply(1 / np.maximum(members.sum(axis=0), 1))
        self._shares = shares.T.tocsr()

    def quantiles(self, inputs: Floats, probabilities: Sequence[float]) -> Floats:
        """A row for each of `inputs`, and a column for each probability."""
        found = []
        for first in range(0, len(inputs), _ROWS_IN_BLOCK):
            near = (self._leaves(inputs[first : first + _ROWS_IN_BLOCK]) @ self._shares).sorted_indices()
            for start, end in zip(near.indptr[:-1], near.indptr[1:], strict=True):
                mass = near.data[start:end].cumsum()
                found.append(near.indices[start + mass.searchsorted(np.multiply(probabilities, mass[-1]))])
        return self._target[np.array(found)]

    def _leaves(self, inputs: Floats) -> Any:
        """The indicators of each row's leaf in each tree."""
        nodes = self._forest.apply(inputs) + self._starts[:-1]
        rows = np.arange(0, nodes.size + 1, nodes.shape[1])
        return sparse.csr_array((np.ones(nodes.size), nodes.ravel(), rows), (len(nodes), self._starts[-1]))


@dataclass(frozen=True, eq=False, repr=False)
class ForestModel(LearnerModel, Quantiles):
    @cached_property
    def _quantiles(self) -> Callable[[Floats, list[float]], Floats]:
        features, rows = self.features, self.frame.counted()
        if (weights := features.weights(rows)) is None:
            return self.trained.predict
        return Neighbours(self.trained, features.of(rows), features.target(rows), weights).quantiles

    def mean_at(self, frame: Frame) -> Floats:
        return self.quantiles_at(frame, [0.5])[0]

    def quantiles_at(self, frame: Frame, probabilities: Sequence[float]) -> Floats:
        wanted = list(probabilities)
        return self.features.predicted(lambda inputs: self._quantiles(inputs, wanted), frame, len(wanted))


@dataclass(frozen=True, eq=False, repr=False)
class BoostModel(LearnerModel, Quantiles):
    @cached_property
    def _boosters(self) -> dict[float, Any]:
        return {}

    def quantiles_at(self, frame: Frame, probabilities: Sequence[float]) -> Floats:
        for probability in set(probabilities) - self._boosters.keys():
            template = require("sklearn.base", "trees").clone(self.trained).set_params(quantile=probability)
            self._boosters[probability] = self.features.trained(template, self.frame)
        found = [self.features.predicted(self._boosters[each].predict, frame)[0] for each in probabilities]
        return np.sort(found, axis=0)
