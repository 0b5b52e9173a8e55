"""Nearest neighbours, with the votes and ties of R's class package."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import spatial

from .._support.arguments import whole_number
from .._support.arrays import Floats, Integers
from .._support.errors import FormulapiError
from .._support.pandas_objects import index_of
from ..tables.categorical import TextCategorical
from ..tables.levels import as_factor, codes_in
from ..tables.pairing import paired_with
from ..tables.values import Factor
from .base.statements.inputs import value_of
from .classifiers import largest_at_random

_TIED_DISTANCE = 1e-12  # a squared distance's relative rounding error
_NEAR_DISTANCE = 1e-4  # within which R also lets up to k - 1 further rows vote
_BLOCK_NUMBERS = 2**19
_TREE_COLUMNS = 10  # with more, a k-d tree visits most rows anyway


class Votes(pd.Series):
    """The classes from `knn`, with the winners' shares of the votes as `prob`."""

    _metadata: ClassVar[list[str]] = [*pd.Series._metadata, "prob"]


def knn(train: Any, test: Any, cl: Any, k: int = 1, l: int = 0, prob: bool = False) -> pd.Series:  # noqa: E741
    """Classify each row by a vote of its nearest neighbours (Fix and Hodges 1951), as R's class package does.

    Parameters
    ----------
    train, test : matrix or table
        Numbers, with the same columns. Distances are Euclidean, so put the columns on one scale first.
    cl : factor
        The classes of `train`.
    k : int
        The number of neighbours. All that tie with the last also vote. Tied votes are broken on R's random stream.
    l : int
        The fewest votes that decide; with fewer the class is missing. Each further neighbour from a tie adds one.
    prob : bool
        Give the result an attribute `prob`, the winners' shares of the votes.

    Examples
    --------
    >>> knn([[1], [2], [8], [9]], [[3], [7]], ["low", "low", "high", "high"], k=3).tolist()
    ['low', 'high']
    """
    old = _points("train", train)
    new, classes = _points("test", test, old.shape[1]), as_factor(value_of("cl", paired_with(train, cl, "cl")))
    names = [list(each) for each in (train, test) if isinstance(each, pd.DataFrame)]
    if len(names) == 2 and set(names[0]) == set(names[1]) and names[0] != names[1]:
        raise FormulapiError("`test` has the columns of `train` in another order. Pass test[train.columns].")
    if new.shape[1] != old.shape[1] or len(classes.codes) != len(old) or (classes.codes < 0).any():
        raise FormulapiError("`test` must have the columns of `train`, and `cl` a class for each row of `train`.")
    if classes.is_text:
        classes = Factor(codes_in(classes, classes.in_order(), None), classes.in_order())
    k = whole_number("k", k, 1, len(old))
    votes = _votes(old, new, classes.codes, len(classes.levels), k)
    total, most = votes.sum(axis=1), votes.max(axis=1)
    least = (l + total - k) * (whole_number("l", l, 0) > 0)
    # Doubt leads at first. In R the classes without a vote tie with it, which uses up random numbers.
    codes = largest_at_random(np.column_stack([np.maximum(least - 1, 0), votes]), 0, l) - 1
    is_labelled = isinstance(test, pd.Series | pd.DataFrame) and len(test) == len(new)
    found = Votes(TextCategorical.from_codes(codes, index_of(classes.levels)), test.index if is_labelled else None)
    found.prob = most / total if prob else None
    return found


def _points(name: str, given: Any, width: int = 1) -> Floats:
    """A vector is one column of `train`, and so one row of a `test` that has several."""
    try:
        points = np.asarray(given.to_numpy() if hasattr(given, "to_numpy") else given, float)
    except (TypeError, ValueError):
        points = np.array(np.nan)
    if points.ndim > 2 or not points.size or not (np.abs(points) < 1e150).all():
        raise FormulapiError(f"`{name}` must be a matrix of finite numbers. Drop missing rows, and code factors.")
    return points if points.ndim == 2 else points.reshape((-1, 1) if width == 1 else (1, -1))


def _votes(old: Floats, new: Floats, codes: Integers, count: int, k: int) -> Floats:
    """For each new row, its neighbours in each class."""
    votes, open_rows = np.zeros((len(new), count)), np.arange(len(new))
    if old.shape[1] <= _TREE_COLUMNS and k < len(old):
        distances, places = spatial.KDTree(old, balanced_tree=False).query(new, k + 1)
        np.add.at(votes, (open_rows[:, None], codes[places[:, :k]]), 1)
        open_rows = np.flatnonzero(distances[:, k] <= distances[:, k - 1] * (1 + _NEAR_DISTANCE))
    if not len(open_rows):
        return votes
    centre, step = old.mean(axis=0), max(int((len(old) / k) ** 0.5 / 4), 1)
    lengths = np.square(centred := old - centre).sum(axis=1)
    extended = np.vstack([-2 * centred.T, lengths])
    for rows in np.array_split(open_rows, 1 + len(open_rows) * len(old) // _BLOCK_NUMBERS):
        # One product finds the candidates, whose distances are then worked out exactly.
        rough = np.column_stack([own := new[rows] - centre, np.ones(len(rows))]) @ extended
        last = np.partition(rough[:, ::step], k - 1, axis=1)[:, k - 1]  # of some rows, and so no nearer than of all
        lengths_of_new = np.square(own).sum(axis=1)
        reach = last + _NEAR_DISTANCE * (last + lengths_of_new) + 1e-10 * (lengths.max() + lengths_of_new)
        row, place = np.divmod(np.flatnonzero(rough <= reach[:, None]), len(old))
        squares = np.square(new[rows[row]] - old[place]).sum(axis=1)
        order, starts = np.lexsort((squares, row)), np.searchsorted(row, row)
        squares, place, has_room = squares[order], place[order], np.arange(len(row)) - starts < 2 * k - 1
        is_near = squares <= squares[starts + k - 1] * (1 + np.where(has_room, _NEAR_DISTANCE, _TIED_DISTANCE))
        votes[rows] = np.bincount((row * count + codes[place])[is_near], minlength=len(rows) * count).reshape(-1, count)
    return votes
