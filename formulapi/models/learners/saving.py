"""A tree in a file, as its splits and leaves. The other learners are scikit-learn's objects, and have no form."""

import functools
from dataclasses import replace
from typing import NoReturn

import numpy as np

from ..._support.arrays import Floats, Integers
from ..._support.errors import FormulapiError
from ...frame.frame import Frame
from ...saving import (
    Context,
    Entry,
    Form,
    Restored,
    array,
    places,
    read_design,
    repeated,
    require,
    write_design,
    write_rows,
)
from .features import Features
from .learner import LearnerFit, LearnerModel
from .tree import Leaves, TreeFit, TreeModel, tree


def _write(model: TreeModel) -> Entry:
    nodes, leaves = model.trained.tree_, model.leaves
    is_split, cuts = nodes.children_left >= 0, np.full(nodes.node_count, np.nan)
    for node in np.flatnonzero(is_split):
        # A row goes left if its rank, as a float32, is at most the threshold.
        rank = np.float32(nodes.threshold[node])
        rank = rank if float(rank) <= nodes.threshold[node] else np.nextafter(rank, np.float32(-np.inf))
        values = model.features.distinct[nodes.feature[node]]
        cuts[node] = np.interp(float(rank) + float(np.spacing(rank)) / 2, np.arange(len(values)), values)
    is_own = leaves.of_node == np.arange(nodes.node_count)
    is_split &= is_own[nodes.children_left]  # a split that was undone shows nothing
    return {
        "design": write_design(model.features.design),
        "column": np.where(is_split, nodes.feature, -1),
        "cut": np.where(is_split, cuts, np.nan),
        "left": np.where(is_split, nodes.children_left, -1),
        "right": np.where(is_split, nodes.children_right, -1),
        "count": leaves.counts,
        "mean": leaves.means,
        "standard_error": leaves.errors,
    }


def _of_leaf(features: Features, splits: Entry, frame: Frame, *values: Floats) -> Floats:
    def leaves(inputs: Floats) -> Integers:
        nodes = np.zeros(len(inputs), int)
        while len(rows := np.flatnonzero(splits["column"][nodes] >= 0)):
            at = nodes[rows]
            goes_left = inputs[rows, splits["column"][at]] <= splits["cut"][at]
            nodes[rows] = np.where(goes_left, splits["left"][at], splits["right"][at])
        return nodes

    return features.apply(lambda inputs: np.column_stack(values)[leaves(inputs)], frame, len(values))


def _read(entry: Entry, context: Context) -> Restored:
    features, count = Features(read_design(entry["design"]), by_name=False), len(array(entry["cut"], None))
    is_split = array(places(entry["column"], len(features.names), -1), count, kinds="i") >= 0
    for side in ("left", "right"):
        require((places(entry[side], count, -1) > np.arange(count))[is_split].all(), "each node before its children")
    leaves = Leaves(np.arange(count), *(array(entry[name], count) for name in ("count", "mean", "standard_error")))
    return TreeModel, {"features": features, "leaves": leaves, "_of_leaf": functools.partial(_of_leaf, features, entry)}


def _with_rows(document: Entry, context: Context) -> TreeFit:
    """The halves were drawn from this state, whether or not the user gave a seed."""
    params = {**(context.call.arguments["params"] or {}), "random_state": document["rows"]["random_state"]}
    model = repeated(context.call, seed=None, params=params)._model
    return TreeFit(replace(model, call=replace(model.call, arguments=context.call.arguments)))


def _refuse(model: LearnerModel) -> NoReturn:
    raise FormulapiError(
        f"A fit from {model.title} holds a scikit-learn estimator, whose form is not ours to keep stable. Save "
        "`fit.estimator` with skops (skops.io.dump), or pickle the fit for these versions of the libraries."
    )


Form(
    "tree",
    TreeFit,
    (tree,),
    _write,
    _read,
    write_rows=lambda model: write_rows(model) | {"random_state": model.trained.random_state},
    with_rows=_with_rows,
)
Form("learner", LearnerFit, (), _refuse)
