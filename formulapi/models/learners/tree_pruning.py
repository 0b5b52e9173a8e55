"""Cost-complexity pruning in one pass (Breiman, Friedman, Olshen and Stone 1984, chapter 10).

scikit-learn's gives the same tree, but searches every node for each one that it removes.
"""

from typing import Any

import numpy as np

_NO_CHILD, _NO_SPLIT = -1, -2  # scikit-learn's marks of a leaf


def prune(tree: Any, alpha: float) -> None:
    """Cut a scikit-learn `Tree` back to the smallest subtree with the least impurity plus `alpha` for each leaf."""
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
