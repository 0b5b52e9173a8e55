"""The parts of a mixed model in lme4's own terms, for `getME`."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ..._support.arrays import Floats
from ..._support.pandas_objects import named_series
from ...design.blocks import dense_matrix
from .model import MixedModel


def _by_parameter(model: MixedModel, value: Callable[[Floats, int, int], float]) -> pd.Series:
    names, values = [], []
    for term, lower in zip(model.random.in_order(), model.random.lower_factors(model.parameters), strict=True):
        for b, a in itertools.combinations_with_replacement(range(len(lower)), 2):
            names.append(".".join([term.grouping.name, term.names[a], *[term.names[b]] * int(a != b)]))
            values.append(value(lower, a, b))
    return named_series(values, names)


def _lambda(model: MixedModel) -> Any:
    from scipy import sparse

    pairs = zip(model.random.in_order(), model.random.lower_factors(model.parameters), strict=True)
    return sparse.csc_array(sparse.block_diag([sparse.kron(sparse.identity(t.grouping.count), f) for t, f in pairs]))


def _z(model: MixedModel) -> Any:
    from scipy import sparse

    frame, blocks = model.frame.counted(), []
    for term in model.random.in_order():
        width = len(term.names)
        places = term.grouping.codes(frame, False)[:, None] * width + np.arange(width)
        entries = dense_matrix(term.design, frame).ravel(), places.ravel(), np.arange(len(frame) + 1) * width
        blocks.append(sparse.csr_array(entries, shape=(len(frame), term.grouping.count * width)))
    return sparse.csc_array(sparse.hstack(blocks))


def _spherical(model: MixedModel) -> Floats:
    pairs = zip(model.modes(), model.random.lower_factors(model.parameters), strict=True)
    return np.concatenate([(modes @ np.linalg.pinv(lower).T).ravel() for modes, lower in pairs])


def _factors(model: MixedModel) -> pd.DataFrame:
    frame, groupings = model.frame.counted(), dict.fromkeys(term.grouping for term in model.random.in_order())
    columns = {each.name: pd.Categorical.from_codes(each.codes(frame, False), each.labels()) for each in groupings}
    return pd.DataFrame(columns, frame.rows.index)


PARTS: dict[str, Callable[[MixedModel], Any]] = {
    "theta": lambda model: _by_parameter(model, lambda lower, a, b: lower[a, b]),
    "glmer.nb.theta": lambda model: getattr(model, "theta", np.nan),
    "lower": lambda model: _by_parameter(model, lambda _, a, b: 0 if a == b else -np.inf).to_numpy(),
    "beta": lambda model: model.coef.dropna().to_numpy(),
    "fixef": lambda model: model.coef.dropna(),
    "sigma": lambda model: model.sigma,
    "b": lambda model: np.concatenate([modes.ravel() for modes in model.modes()]),
    "u": _spherical,
    "X": lambda model: dense_matrix(model.design, model.frame.counted())[:, model.scaling.basis.kept],
    "Z": _z,
    "Zt": lambda model: _z(model).T,
    "Lambda": _lambda,
    "Lambdat": lambda model: _lambda(model).T,
    "y": lambda model: model.observed(model.frame.counted()).copy(),
    "mu": lambda model: model.mean_at(model.frame.counted()),
    "flist": _factors,
    "n": lambda model: model.nobs,
    "N": lambda model: model.nobs,
    "p": lambda model: model.rank,
    "q": lambda model: sum(modes.size for modes in model.modes()),
    "n_rtrms": lambda model: len(model.random.terms),
    "n_rfacs": lambda model: len(model.random.groupings),
}
