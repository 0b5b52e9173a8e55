"""What trees, forests and boosting share: their parameters and the columns that they split."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np

from ..._support import limits
from ..._support.arguments import random_generator
from ..._support.errors import FormulapiError, listing
from ...design.prepare import Reading
from ...design.variables import Categorical, Survey
from ...evaluate.contrasts import Contrast
from ...frame.call import ModelCall
from ...frame.frame import Frame
from ...tables.values import Matrix
from .tree_features import TreeFeatures

_IN_UNITS = "the response is rescaled. Use `max_depth` or `min_samples_leaf`, or for a tree, `cp`"


def configured(estimator: Any, call: ModelCall, **reserved: str) -> Any:
    """The estimator with the call's `seed` and `params`. `reserved` says of some parameters why they cannot be set."""
    params, seed = call.arguments["params"], call.arguments["seed"]
    if not isinstance(params := {} if params is None else params, Mapping):
        raise FormulapiError(f'`params` must be a dict such as {{"max_depth": 3}}, not {params!r:.60}.')
    if unknown := params.keys() - estimator.get_params().keys():
        raise FormulapiError(f"{type(estimator).__name__} has no parameter {listing(sorted(map(str, unknown)))}.")
    reserved |= {"ccp_alpha": _IN_UNITS, "min_impurity_decrease": _IN_UNITS}
    if seed is not None or not isinstance(params.get("random_state"), Integral):
        reserved["random_state"] = "`seed` sets it. Pass only `seed`"
    if params.get("criterion") == "poisson":
        reserved["criterion"] = "the response is centred, which 'poisson' does not allow. Use `learner`"
    for name in params:
        if name in reserved:
            raise FormulapiError(f"`params` cannot set `{name}` here: {reserved[name]}.")
    return estimator.set_params(**{"random_state": int(random_generator(seed).integers(2**31)), **params})


def _codings(call: ModelCall, found: Survey) -> dict[str, Contrast]:
    """A tree can split off any level, so each gets a column; an ordered factor gets one of its ranks."""
    codings = {}
    for label, variable in found.items():
        if isinstance(variable, Categorical):
            levels = variable.like.in_order(variable.counts)
            if variable.like.is_ordered:
                codings[label] = Contrast(Matrix(np.arange(1.0, len(levels) + 1)[:, None], ("",)), width=1)
            elif 2 < len(levels) <= limits.COLUMNS + 1:  # the design refuses more
                codings[label] = Contrast(Matrix(np.eye(len(levels)), levels), width=len(levels))
    return codings


def prepare_for_trees(call: ModelCall) -> tuple[Frame, TreeFeatures]:
    frame, design = Reading(contrasts=_codings).prepare(call)
    return frame, TreeFeatures.learned(design, frame)
