"""`tree` prunes in one pass, to the tree that scikit-learn's own pruning leaves."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.tree import DecisionTreeRegressor

import formulapi as fp
from formulapi.models.learners.tree import prune


@pytest.mark.parametrize("criterion", ["squared_error", "absolute_error"])
@pytest.mark.parametrize("alpha", [1e-4, 0.003, 0.03, 5])
@pytest.mark.parametrize("seed", range(4))
def test_the_tree_is_scikit_learns(seed, alpha, criterion):
    random = np.random.default_rng(seed)
    x = np.column_stack([random.random((400, 2)), random.integers(2, size=(400, 2))])
    y = (x[:, 2] != x[:, 3]) + np.sin(6 * x[:, 0]) + random.standard_t(3, 400) / 2
    weights = random.exponential(size=400) if seed % 2 else None
    template = DecisionTreeRegressor(criterion=criterion, random_state=0, max_leaf_nodes=40 if seed == 2 else None)
    expected, found = clone(template).set_params(ccp_alpha=alpha).fit(x, y, weights), template.fit(x, y, weights)
    prune(found.tree_, alpha)
    assert (found.get_n_leaves(), found.get_depth()) == (expected.get_n_leaves(), expected.get_depth())
    np.testing.assert_array_equal(np.sort(found.tree_.threshold), np.sort(expected.tree_.threshold))
    np.testing.assert_array_equal(found.predict(x), expected.predict(x))
    np.testing.assert_allclose(found.feature_importances_, expected.feature_importances_)


def test_the_estimator_of_a_fit_is_pruned():
    fit = fp.tree("eruptions ~ waiting", fp.data("faithful"), seed=1, cp=0.2)
    assert fit.estimator.get_n_leaves() == len(fit.tidy()) == 2
    assert fit.estimator.ccp_alpha > 0


def test_cp_is_a_share_of_the_weighted_variance():
    random = np.random.default_rng(0)
    x, is_noisy = random.random(400), random.random(400) < 0.5
    data = {"x": x, "y": np.where(is_noisy, 100 * random.normal(size=400), x > 0.5), "w": np.where(is_noisy, 1e-6, 1)}
    assert fp.tree("y ~ x", data, weights="w", seed=1).predict({"x": [0.2, 0.8]}).round(1).tolist() == [0, 1]
