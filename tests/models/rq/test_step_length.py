"""The row at which a simplex step stops, against a full sort."""

import numpy as np
import pytest

from formulapi.models.rq.solver.simplex import _first_to_reach


@pytest.mark.parametrize("share", [0.001, 0.01, 0.5, 0.9999, 1.1])
def test_the_step_ends_where_the_sorted_costs_first_reach_the_total_or_else_at_the_last(share):
    """The nearest rows cost the least, so the first batch of them falls short."""
    keys = np.random.default_rng(0).permutation(1000).astype(float)
    costs = 1 + keys**3
    reached = np.cumsum(np.sort(costs)) >= share * costs.sum()
    assert keys[_first_to_reach(share * costs.sum(), keys, costs)] == (reached.argmax() if reached.any() else 999)
